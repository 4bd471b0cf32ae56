"""The figures job: every figure that the results allow, as SVG and PDF."""

import shutil
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import matplotlib as mpl

from rollbench.bench.analysis.backbones import Backbones
from rollbench.bench.analysis.ranking import Ranking
from rollbench.bench.analysis.real_noise import RealNoise
from rollbench.bench.analysis.results import Results
from rollbench.bench.analysis.situations import rarity_sweep
from rollbench.bench.analysis.studies import variant_studies
from rollbench.bench.jobs.job import Job
from rollbench.bench.planning.plan import ReportJob
from rollbench.bench.report.figures import benchmark_figures, real_figures, study_figures
from rollbench.bench.report.figures.canvas import STYLE, Canvas
from rollbench.bench.report.palette import BACKBONES, THESIS_EFFECT, file_name, gains_name
from rollbench.bench.thesis.effect import effects
from rollbench.bench.thesis.ladder import climb


def _of_ranking(ranking: Ranking) -> Iterator[tuple[str, Canvas | None]]:
    if not ranking.conditions[0].is_baseline:
        yield "change", benchmark_figures.change(ranking)
    if ranking.panel.switches.model.kind != "mlp":
        yield from study_figures.learning_curves(ranking)


def _in_full(ranking: Ranking) -> Iterator[tuple[str, Canvas | None]]:
    panel = ranking.panel
    yield from _of_ranking(ranking)
    if len(panel.conditions) > 1:
        yield "degradation", benchmark_figures.degradation(ranking)
    if not ranking.conditions[0].is_baseline:
        yield from study_figures.training(ranking)
    yield "roc", benchmark_figures.roc(ranking)
    if ranking.mean_ranks:
        yield "ranks", benchmark_figures.ranks(ranking)


def _of_studies(results: Results) -> Iterator[tuple[str, Canvas]]:
    if sweep := rarity_sweep(results):
        yield "rarity", study_figures.rarity(sweep)
    if ladder := climb(results):
        yield "ladder", study_figures.ladder(ladder)
    if variants := [variant for _, found in variant_studies(results) for variant in found]:
        yield "variants", study_figures.variants(variants)
    if results.gradients:
        yield "gradients", study_figures.gradients(results, results.gradients)


def _of_part(results: Results, brief: bool) -> Iterator[tuple[str, Canvas | None]]:
    if results.plan.real_noise:
        yield from real_figures.draw(RealNoise(results))
    for ranking in map(Ranking, results.panels):
        if not ranking.panel.is_sample:
            yield gains_name(ranking.panel), benchmark_figures.gains(ranking)
        if ranking.scored:
            figures = _of_ranking(ranking) if brief else _in_full(ranking)
            yield from ((file_name(kind, ranking.panel), canvas) for kind, canvas in figures)
    yield from ((file_name(kind, results), canvas) for kind, canvas in _of_studies(results))


def _of_all(parts: Sequence[Results], brief: bool) -> Iterator[tuple[str, Canvas | None]]:
    if found := effects(parts):
        yield THESIS_EFFECT, study_figures.thesis_effect(found)
    if backbones := Backbones.among(parts):
        yield BACKBONES, study_figures.backbones(backbones)
    for results in parts:
        yield from _of_part(results, brief)


def draw_all(parts: Sequence[Results], folder: Path, brief: bool = False) -> None:
    """A brief page has only the main figures, and no PDFs."""
    folder.mkdir()
    with mpl.rc_context(STYLE):
        for name, canvas in _of_all(parts, brief):
            if canvas:
                canvas.save(folder, name, ["svg"] if brief else ["svg", "pdf"])


def run(settings: ReportJob, job: Job) -> None:
    job.output.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=job.output.parent) as scratch:
        draw_all(Results.parts(settings.folder), folder := Path(scratch, "figures"))
        shutil.rmtree(job.output, ignore_errors=True)
        folder.replace(job.output)
