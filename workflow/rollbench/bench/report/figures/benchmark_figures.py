"""The figures of a ranking: gains, degradation, ranks and ROC curves."""

import math

import numpy as np

from rollbench.bench.analysis.ranking import Ranking
from rollbench.bench.conditions.condition import Condition
from rollbench.bench.metrics.curves import FPR_GRID, ROC
from rollbench.bench.report import names
from rollbench.bench.report.figures.canvas import FAINT, INK, Canvas, Interval
from rollbench.bench.report.figures.in_page import bars
from rollbench.bench.report.palette import Look, drawn
from rollbench.bench.report.tables.ranking_tables import time_cell
from rollbench.bench.report.text import METRICS, confidence, number, p_equals
from rollbench.stats.paired import Estimate

_TOP, _BEHIND = "* the leader and its ties", "shown to be behind"


def _title(ranking: Ranking) -> str:
    return f"{names.setting(ranking.panel)}, with {names.labels(ranking)}"


def _star(ranking: Ranking, loss: str) -> str:
    return "*" if loss in ranking.starred else ""


def _by_standing(canvas: Canvas, ranking: Ranking, estimates: dict[str, Estimate]) -> None:
    intervals = [
        Interval(loss, estimate, _TOP if loss in ranking.starred else _BEHIND)
        for loss, estimate in estimates.items()
    ]
    canvas.intervals(intervals, {_TOP: Look(INK, "o"), _BEHIND: Look(FAINT, "D")})


def gains(ranking: Ranking) -> Canvas:
    results, shown, paired = ranking.panel.results, bars(ranking), bool(ranking.gains)
    metric = METRICS[ranking.metric]
    what = f"Gain in test {metric} over {ranking.comparator}" if paired else f"Test {metric}"
    canvas = Canvas.of_rows(
        results, _title(ranking), f"{what}, with its {confidence(results)} interval", len(shown)
    )
    if paired:
        canvas.zero_line()
    _by_standing(canvas, ranking, {bar.loss: bar.estimate for bar in shown})
    figures = [number(bar.estimate.mean, paired) + _star(ranking, bar.loss) for bar in shown]
    canvas.column(figures, "Gain" if paired else "Score")
    times = [str(time_cell(ranking, bar.loss)).replace(":", "") for bar in shown]
    canvas.column(times, "Time", points=56)
    return canvas


def change(ranking: Ranking) -> Canvas:
    panel, metric, losses = ranking.panel, METRICS[ranking.metric], ranking.scored
    xlabel = f"Change in test {metric} from {panel.baseline}, with its {confidence(panel.results)} interval"
    canvas = Canvas.of_rows(panel.results, _title(ranking), xlabel, len(losses))
    canvas.zero_line()
    changes = {loss: panel.change(loss, *ranking.conditions, column=ranking.metric) for loss in losses}
    canvas.intervals([Interval(loss, panel.estimate(changes[loss]), loss) for loss in losses])
    canvas.column([f"to {number(row.score.mean)}" for row in ranking.rows if row.covered])
    return canvas


def _joined(conditions: list[Condition]) -> list[str]:
    """The same name for those that a line joins: the rates of one kind of noise, or the label sets."""
    kinds = [condition.noise if condition.is_injected else "label sets" for condition in conditions]
    noisy = kinds[1:]
    # The baseline starts the first line, unless that would suggest an order among kinds of noise.
    starts_first = len(set(noisy[:2])) == 1
    return [noisy[0] if starts_first else "baseline", *noisy]


def degradation(ranking: Ranking) -> Canvas:
    panel, losses = ranking.panel, drawn(ranking, ranking.scored)
    conditions = [condition for condition in panel.conditions if panel.having(condition) is panel]
    panel = panel.paired(losses, conditions)
    canvas = Canvas(panel.results, names.setting(panel), ylabel=f"Test {METRICS[ranking.metric]}", height=3.3)
    # Each learner stands a little aside, so that equal scores stay visible.
    shifts = 0.06 * (np.arange(len(losses)) - (len(losses) - 1) / 2)
    curves = {
        loss: (
            np.arange(len(conditions)) + shift,
            [panel.mean_score(loss, condition, column=ranking.metric) for condition in conditions],
        )
        for loss, shift in zip(losses, shifts, strict=True)
    }
    canvas.lines(curves, units=_joined(conditions))
    ticks = [names.labels_in(panel, condition).removesuffix(" noise") for condition in conditions]
    is_crowded = len(ticks) > 2
    canvas.axes.set_xticks(
        range(len(ticks)), ticks, rotation=25 * is_crowded, ha="right" if is_crowded else "center"
    )
    canvas.axes.set_xlim(-0.5, len(conditions) - 0.5)
    canvas.axes.grid(False, axis="x")
    return canvas


def roc(ranking: Ranking) -> Canvas | None:
    """None where no learner's curve is at hand."""
    panel, condition = ranking.panel, ranking.conditions[0]
    found = {loss: panel.curve(loss, condition, ROC) for loss in drawn(ranking, ranking.scored)}
    if not (curves := {loss: (FPR_GRID, curve) for loss, curve in found.items() if curve is not None}):
        return None
    title = f"{names.setting(panel)}, with {names.labels_in(panel, condition)}"
    canvas = Canvas(panel.results, title, "False-positive rate", "True-positive rate")
    canvas.axes.axline((0, 0), slope=1, color=FAINT, linewidth=0.8, linestyle=":")
    canvas.lines(curves, markevery=[12, 22])
    canvas.axes.set(xlim=(-0.01, 1), ylim=(0, 1.02))
    return canvas


def ranks(ranking: Ranking) -> Canvas:
    order = sorted(ranking.mean_ranks, key=ranking.mean_ranks.__getitem__)
    tested = "" if math.isnan(ranking.friedman) else f" (Friedman's test: {p_equals(ranking.friedman)})"
    canvas = Canvas.of_rows(ranking.panel.results, _title(ranking), f"Mean rank{tested}", len(order))
    places = {loss: Estimate(ranking.mean_ranks[loss], math.nan, math.nan) for loss in order}
    _by_standing(canvas, ranking, places)
    canvas.column([number(places[loss].mean, places=1) + _star(ranking, loss) for loss in order])
    return canvas
