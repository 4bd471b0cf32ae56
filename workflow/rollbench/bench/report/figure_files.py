"""The figures job: every figure that the results allow, as SVG and PDF."""

import shutil
import tempfile
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

import matplotlib as mpl

from rollbench.bench.analysis.ranking import Ranking
from rollbench.bench.analysis.real_noise import RealNoise
from rollbench.bench.analysis.results import Results
from rollbench.bench.analysis.situations import rarity_sweep
from rollbench.bench.analysis.studies import variant_studies
from rollbench.bench.jobs.job import Job
from rollbench.bench.planning.plan import ReportJob
from rollbench.bench.report.figures import benchmark_figures, real_figures, study_figures
from rollbench.bench.report.figures.canvas import STYLE, Canvas
from rollbench.bench.report.palette import THESIS_EFFECT, file_name, gains_name
from rollbench.bench.thesis.effect import effects
from rollbench.bench.thesis.ladder import climb


def _of_ranking(ranking: Ranking) -> Iterator[tuple[str, Canvas | None]]:
    panel = ranking.panel
    if len(panel.conditions) > 1:
        yield "degradation", benchmark_figures.degradation(ranking)
    if not ranking.conditions[0].is_baseline:
        yield "change", benchmark_figures.change(ranking)
        yield from study_figures.training(ranking)
    if panel.switches.model.kind != "mlp":
        yield from study_figures.learning_curves(ranking)
    yield "roc", benchmark_figures.roc(ranking)
    yield "cost", benchmark_figures.cost(ranking)
    if ranking.mean_ranks:
        yield "ranks", benchmark_figures.ranks(ranking)
    if panel.has_several and len(ranking.scored) > 1:
        yield "heat-map", benchmark_figures.heat_map(ranking)


def _of_studies(results: Results) -> Iterator[tuple[str, Canvas]]:
    if sweep := rarity_sweep(results):
        yield "rarity", study_figures.rarity(sweep)
    if ladder := climb(results):
        yield from study_figures.ladder(ladder)
    if variants := [variant for _, found in variant_studies(results) for variant in found]:
        yield "variants", study_figures.variants(variants)
    if results.gradients:
        yield "gradients", study_figures.gradients(results, results.gradients)


def _draw(results: Results) -> Iterator[tuple[str, Canvas | None]]:
    if results.plan.real_noise:
        yield from real_figures.draw(RealNoise(results))
    for panel in results.panels:
        ranking = Ranking(panel)
        yield gains_name(panel), benchmark_figures.gains(ranking)
        if ranking.scored:
            yield from ((file_name(kind, panel), canvas) for kind, canvas in _of_ranking(ranking))
    yield from ((file_name(kind, results), canvas) for kind, canvas in _of_studies(results))


def draw_all(parts: Sequence[Results], folder: Path, formats: Sequence[str] = ("svg", "pdf")) -> None:
    folder.mkdir()
    with mpl.rc_context(STYLE):
        if found := effects(parts):
            study_figures.thesis_effect(found).save(folder, THESIS_EFFECT, formats)
        for name, canvas in chain.from_iterable(map(_draw, parts)):
            if canvas:
                canvas.save(folder, name, formats)


def run(settings: ReportJob, job: Job) -> None:
    job.output.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=job.output.parent) as scratch:
        draw_all(Results.parts(settings.folder), folder := Path(scratch, "figures"))
        shutil.rmtree(job.output, ignore_errors=True)
        folder.replace(job.output)
