"""The figures job: every figure that the results allow, as SVG and PDF."""

import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

import matplotlib as mpl

from rollbench.analysis.ladder import climb
from rollbench.analysis.ranking import Ranking
from rollbench.analysis.results import Results
from rollbench.analysis.variants import variant_studies
from rollbench.experiment.plan import ReportJob
from rollbench.job import Job
from rollbench.reporting import benchmark_figures, study_figures
from rollbench.reporting.canvas import STYLE, Canvas
from rollbench.reporting.palette import figure_name


def _of_panel(ranking: Ranking) -> Iterator[tuple[str, Canvas]]:
    panel = ranking.panel
    if len(panel.conditions) > 1:
        yield figure_name("degradation", panel), benchmark_figures.degradation(panel)
        yield figure_name("training", panel), study_figures.training(panel)
    yield figure_name("roc", panel), benchmark_figures.roc(panel)
    yield figure_name("cost", panel), benchmark_figures.cost(panel)
    if ranking.mean_ranks:
        yield figure_name("ranks", panel), benchmark_figures.ranks(ranking)
    if panel.is_pooled:
        yield figure_name("heat-map", panel), benchmark_figures.heat_map(ranking)
        for single in panel.singles:
            yield figure_name("profile", single), benchmark_figures.profile(single)


def _draw(results: Results) -> Iterator[tuple[str, Canvas]]:
    rankings = [Ranking(panel) for panel in results.panels]
    lead = rankings[0].panel
    alike = [r for r in rankings if (r.panel.datasets, r.panel.headline) == (lead.datasets, lead.headline)]
    yield "answer", benchmark_figures.answer(alike)
    for ranking in rankings:
        if ranking.scored:
            yield from _of_panel(ranking)
    if ladder := climb(results):
        yield "ladder", study_figures.ladder(ladder)
    if variants := [variant for _, found in variant_studies(results) for variant in found]:
        yield "variants", study_figures.variants(variants)
    if results.plan.gradients:
        yield "gradients", study_figures.gradients(results)


def run(settings: ReportJob, job: Job) -> None:
    results = Results.load(settings.folder)
    job.output.parent.mkdir(parents=True, exist_ok=True)
    with (
        tempfile.TemporaryDirectory(prefix=".partial-", dir=job.output.parent) as scratch,
        mpl.rc_context(STYLE),
    ):
        folder = Path(scratch, "figures")
        folder.mkdir()
        for name, canvas in _draw(results):
            # Laid out once, where each `savefig` would do it again.
            canvas.figure.get_layout_engine().execute(canvas.figure)  # type: ignore[union-attr]
            canvas.figure.set_layout_engine(None)
            canvas.figure.savefig(folder / f"{name}.svg", metadata={"Date": None})
            canvas.figure.savefig(folder / f"{name}.pdf", metadata={"CreationDate": None})
        shutil.rmtree(job.output, ignore_errors=True)
        folder.replace(job.output)
