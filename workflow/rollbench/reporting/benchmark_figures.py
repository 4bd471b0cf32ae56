"""The figures of a panel: the answer, degradation, ranks, the heat map, ROC curves and cost."""

import math
from collections.abc import Sequence
from itertools import groupby

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes

from rollbench.analysis.curves import FPR_GRID, mean_roc
from rollbench.analysis.degradation import step_cost
from rollbench.analysis.literature import published_changes
from rollbench.analysis.ranking import Ranking
from rollbench.analysis.results import Condition, Panel
from rollbench.reporting.canvas import FAINT, INK, Canvas, name_rows, zero_line
from rollbench.reporting.summary import confidence
from rollbench.reporting.text import number, p_equals

_PUBLISHED = {
    "color": INK,
    "marker": "|",
    "markersize": 13,
    "markeredgewidth": 2,
    "linestyle": "",
    "zorder": 5,
}
_HOLLOW = {"markerfacecolor": "white", "linestyle": ""}


def _figures_column(axes: Axes, texts: Sequence[str]) -> None:
    for place, words in enumerate(texts):
        axes.text(1.02, place, words, transform=axes.get_yaxis_transform(), va="center", fontsize=9.5)


def _answer_row(canvas: Canvas, row_of_axes: np.ndarray, ranking: Ranking) -> None:
    panel, left = ranking.panel, row_of_axes[0]
    name_rows(left, [row.loss + (f" ({row.failed} failed)" if row.failed else "") for row in ranking.rows])
    _figures_column(left, [number(row.auc.mean) for row in ranking.rows])
    level = f"{confidence(panel.results)} interval"
    if panel.headline.is_baseline:
        left.set_title(f"{panel.protocol}: test AUC, with its {level}")
        for place, row in enumerate(ranking.rows):
            canvas.interval(left, place, row.auc, row.loss)
        return
    right, published = row_of_axes[1], published_changes(panel, panel.headline)
    left.set_title(f"{panel.protocol}: test AUC")
    right.set_title(f"Change, with its {level}")
    zero_line(right)
    _figures_column(right, [number(row.change.mean, signed=True) for row in ranking.rows])
    for place, row in enumerate(ranking.rows):
        left.plot(
            [row.auc.mean, row.baseline_auc],
            [place] * 2,
            **canvas.mark(row.loss, markevery=[0], markersize=7),
        )
        left.plot(row.baseline_auc, place, **canvas.mark(row.loss, **_HOLLOW, zorder=5))
        canvas.interval(right, place, row.change, row.loss)
        right.plot(published.get(row.loss, math.nan), place, **_PUBLISHED)


def answer(rankings: Sequence[Ranking]) -> Canvas:
    """The same data and noise under each protocol."""
    panel, sizes = rankings[0].panel, [len(ranking.rows) + 1 for ranking in rankings]
    noisy = not panel.headline.is_baseline
    title, height = f"{panel.subject}, with {panel.headline}", 0.9 + sum(0.35 + 0.24 * n for n in sizes)
    canvas = Canvas(
        panel.results,
        title,
        height,
        len(rankings),
        1 + noisy,
        sharex="col",
        sharey="row",
        height_ratios=sizes,
    )
    for row_of_axes, ranking in zip(canvas.axes, rankings, strict=True):
        _answer_row(canvas, row_of_axes, ranking)
    for axes in canvas.axes.flat:
        axes.tick_params(labelbottom=True)
    if noisy:
        keys = {
            str(panel.headline): canvas.mark(None, linestyle=""),
            str(panel.baseline): canvas.mark(None, **_HOLLOW),
        }
        if published_changes(panel, panel.headline):
            keys["the thesis's figure"] = _PUBLISHED
        canvas.legend(others=keys)
    return canvas


def _by_condition(canvas: Canvas, axes: Axes, panel: Panel, change: bool) -> None:
    """A line joins the rates of one kind of noise, or the label sets. The baseline starts the first."""
    conditions, losses = panel.conditions, panel.main_losses
    kinds = [condition.noise if condition.is_injected else "" for condition in conditions]
    kinds[0] = kinds[:2][-1]
    lines = [list(places) for _, places in groupby(range(len(kinds)), kinds.__getitem__)]
    for position, loss in enumerate(losses):
        tables = [(panel.change if change else panel.values)(loss, condition) for condition in conditions]
        x = np.arange(len(conditions)) + (position - (len(losses) - 1) / 2) * min(0.06, 0.55 / len(losses))
        y = np.array([panel.mean(table) for table in tables])
        for places in lines:
            axes.plot(x[places], y[places], **canvas.mark(loss, markersize=5, linewidth=1.1))
        if change:
            ends = [(estimate.low, estimate.high) for estimate in (panel.sample(t).estimate for t in tables)]
            axes.vlines(x, *np.transpose(ends), color=canvas.looks[loss][0], linewidth=0.8, alpha=0.7)
    ticks = [f"{100 * c.rate:.3g}%\n{c.short_kind}" if not c.is_baseline else c.noise for c in conditions]
    axes.set_xticks(range(len(conditions)), ticks, fontsize=9 if len(conditions) < 7 else 7)
    axes.set_xlim(-0.5, len(conditions) - 0.5)
    axes.grid(False, axis="x")
    axes.set_title(f"Change, with its {confidence(panel.results)} interval" if change else "Test AUC")


def _roc(canvas: Canvas, axes: Axes, panel: Panel, condition: Condition) -> None:
    axes.plot([0, 1], [0, 1], color=FAINT, linewidth=0.8, linestyle=":")
    for position, loss in enumerate(panel.main_losses):
        style = canvas.mark(loss, markevery=[14 + position % 12 * 2], markersize=5, linewidth=1.1)
        axes.plot(FPR_GRID, mean_roc(panel, loss, condition), **style)
    axes.set(xlim=(-0.01, 1), ylim=(0, 1.02), xlabel="False-positive rate", ylabel="True-positive rate")
    axes.set_title(f"Mean ROC, {condition}")
    axes.set_box_aspect(0.8)


def _with_legend(panel: Panel, columns: int = 2) -> Canvas:
    canvas = Canvas(
        panel.results, panel.title, 3.9 + 0.2 * math.ceil(len(panel.main_losses) / 5), columns=columns
    )
    canvas.legend(panel.main_losses)
    return canvas


def degradation(panel: Panel) -> Canvas:
    canvas = _with_legend(panel)
    for axes, change in zip(canvas.axes[0], (False, True), strict=True):
        _by_condition(canvas, axes, panel, change)
    return canvas


def roc(panel: Panel) -> Canvas:
    conditions = list(dict.fromkeys([panel.baseline, panel.headline]))
    canvas = _with_legend(panel, len(conditions))
    for axes, condition in zip(canvas.axes[0], conditions, strict=True):
        _roc(canvas, axes, panel, condition)
    return canvas


def profile(panel: Panel) -> Canvas:
    """One of the pooled data sets, in one figure."""
    canvas = _with_legend(panel)
    _by_condition(canvas, canvas.axes[0, 0], panel, change=False)
    _roc(canvas, canvas.axes[0, 1], panel, panel.headline)
    return canvas


def ranks(ranking: Ranking) -> Canvas:
    # Slow to import, and a single table never needs it.
    from scikit_posthocs import critical_difference_diagram

    panel, losses = ranking.panel, ranking.scored
    # The diagram reads p-values, and joins the losses whose p-value is high.
    joined = pd.DataFrame(1.0, losses, losses)
    for (higher, lower), finding in ranking.pairs.items():
        joined.loc[higher, lower] = joined.loc[lower, higher] = float(finding.side == 0)
    canvas = Canvas(panel.results, panel.title, 1.7 + 0.15 * len(losses), columns=1)
    axes = canvas.axes[0, 0]
    axes.grid(False)
    axes.locator_params(axis="x", nbins=10)
    critical_difference_diagram(
        *(ranking.mean_ranks, joined),
        ax=axes,
        color_palette={loss: canvas.looks[loss][0] for loss in losses},
        **{"label_fmt_left": "{label} ({rank:.1f})\u00a0", "label_fmt_right": "\u00a0({rank:.1f}) {label}"},
    )
    for label in axes.texts:
        label.set_color(INK)
    tested = "" if math.isnan(ranking.friedman) else f" (Friedman's test: {p_equals(ranking.friedman)})"
    axes.set_title(f"Mean rank by AUC with {panel.headline}{tested}", loc="center")
    return canvas


def heat_map(ranking: Ranking) -> Canvas:
    panel, losses = ranking.panel, ranking.scored
    names = [single.subject for single in panel.singles]
    auc = pd.DataFrame({loss: panel.units(panel.values(loss, panel.headline)) for loss in losses}, names)
    maps = {f"Test AUC with {panel.headline}": auc}
    if not panel.headline.is_baseline:
        changes = {loss: panel.units(panel.change(loss, panel.headline)) for loss in losses}
        maps[f"Change from {panel.baseline}"] = pd.DataFrame(changes, names)
    canvas = Canvas(panel.results, panel.title, 0.4 + len(maps) * (1.1 + 0.24 * len(names)), len(maps), 1)
    for axes, (title, shown) in zip(canvas.axes[:, 0], maps.items(), strict=True):
        # Data sets differ far more than losses do, so colour compares within a row.
        shade = shown.sub(shown.mean(axis=1), axis=0)
        reach = max(np.nan_to_num(shade.abs().to_numpy()).max(), 0.01)
        sns.heatmap(
            shade,
            **{"annot": shown.map(number), "fmt": "", "annot_kws": {"fontsize": 8.5}, "linewidths": 0.5},
            **{
                "cmap": "RdBu",
                "vmin": -reach,
                "vmax": reach,
                "cbar_kws": {"label": "less the row's mean", "pad": 0.01},
            },
            **{"xticklabels": False, "yticklabels": False, "ax": axes},
        )
        axes.set_xticks(
            np.arange(len(losses)) + 0.5, [loss.replace("-", "-\n", len(loss) > 9) for loss in losses]
        )
        axes.set_yticks(np.arange(len(names)) + 0.5, names)
        axes.grid(False)
        axes.set_title(title)
    return canvas


def cost(panel: Panel) -> Canvas:
    costs = sorted((step_cost(panel, loss), loss) for loss in panel.main_losses if step_cost(panel, loss) > 0)
    canvas = Canvas(panel.results, panel.title, 1.2 + 0.24 * len(costs), columns=1)
    axes = canvas.axes[0, 0]
    axes.barh(
        range(len(costs)),
        [value for value, _ in costs],
        0.7,
        color=[canvas.looks[loss][0] for _, loss in costs],
    )
    name_rows(axes, [loss for _, loss in costs])
    _figures_column(axes, [f"{value:,.0f}" for value, _ in costs])
    axes.set_xlabel("Microseconds for one step of one run")
    axes.grid(False, axis="y")
    return canvas
