"""The figures of the studies: the ladder, the course of training, gradients, and ROLL's variants."""

import math
from collections.abc import Sequence

from matplotlib.ticker import PercentFormatter

from rollbench.analysis.curves import PROGRESS_GRID, mean_history
from rollbench.analysis.ladder import Ladder
from rollbench.analysis.results import Condition, Panel, Results
from rollbench.analysis.variants import Variant
from rollbench.reporting.canvas import FAINT, INK, Canvas, name_rows, zero_line
from rollbench.reporting.summary import confidence
from rollbench.storage import read_table

_DASHED = {"color": INK, "linestyle": "--", "linewidth": 1}


def ladder(found: Ladder) -> Canvas:
    first = found.rungs[0].panel
    title = (
        f"From {first.protocol} to {found.rungs[-1].panel.protocol}: {first.subject}, with {found.condition}"
    )
    canvas = Canvas(first.results, title, 2 + 0.56 * len(found.rungs), 2, 2, sharey=True)
    (auc, change), (auc_advantage, change_advantage) = canvas.axes
    places, panels = range(len(found.rungs)), [rung.panel for rung in found.rungs]
    for loss in found.losses:
        auc.plot([p.mean(p.values(loss, found.condition)) for p in panels], places, **canvas.mark(loss))
        change.plot([p.mean(p.change(loss, found.condition)) for p in panels], places, **canvas.mark(loss))
    for place, rung in enumerate(found.rungs):
        canvas.interval(auc_advantage, place, rung.auc_advantage, "roll-aoc")
        canvas.interval(change_advantage, place, rung.change_advantage, "roll-aoc")
    auc.set_title("Test AUC under noise")
    change.set_title("Change from clean labels")
    for axes, name in ((auc_advantage, "AUC"), (change_advantage, "change")):
        axes.set_title(f"roll-aoc's {name} less the others' mean")
        zero_line(axes)
    name_rows(auc, [panel.protocol for panel in panels])
    canvas.legend(found.losses)
    return canvas


def training(panel: Panel) -> Canvas:
    """Where the gradient goes, and how the validation loss follows the AUC."""
    condition, losses = panel.headline, panel.main_losses
    canvas = Canvas(panel.results, f"{panel.title}, with {condition}", 3.9 + 0.2 * math.ceil(len(losses) / 5))
    shares, tracking = canvas.axes[0]
    names = ("flipped_gradient_share", "validation_loss", "validation_auc")
    for loss in losses:
        share, value, auc = mean_history(panel, loss, condition, names)
        style = canvas.mark(loss, markersize=5, linewidth=1.1, markevery=4)
        shares.plot(PROGRESS_GRID, share, **style)
        tracking.plot(PROGRESS_GRID, value - (1 - auc), **style)
    shares.axhline(panel.mean(panel.values(losses[0], condition, "train_flip_rate")), **_DASHED)
    tracking.axhline(0, **_DASHED)
    shares.set_title("Share of the gradient on flipped rows")
    shares.yaxis.set_major_formatter(PercentFormatter(1))
    tracking.set_title("Validation loss less (1 - validation AUC)")
    for axes in (shares, tracking):
        axes.set_xlabel("Share of the run's epochs")
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    canvas.legend(losses)
    return canvas


def gradients(results: Results) -> Canvas:
    table = read_table(results.plan.gradients)[0].to_pandas()
    canvas = Canvas(
        results, "Gradient against score, on one batch from two Gaussians", 3.4, sharex=True, sharey=True
    )
    for axes, ((thresholds, loss), rows) in zip(
        canvas.axes[0], table.groupby(["thresholds", "loss"]), strict=True
    ):
        for label, own in rows.sort_values("score").groupby("label"):
            pull = own["gradient"].abs() * len(own)
            axes.plot(own["score"], pull, **canvas.mark(loss, marker="", linestyle="-" if label else "--"))
        axes.set(title=f"{loss}: {thresholds} threshold{'s' * (thresholds > 1)}", xlabel="Score")
    canvas.axes[0, 0].set_ylabel("|gradient| \u00d7 class size")
    canvas.legend(others={"positives": {"color": INK}, "negatives": _DASHED})
    return canvas


def variants(found: Sequence[Variant]) -> Canvas:
    panel = found[0].panel
    conditions: list[Condition] = list(found[0].differences)
    title = f"Test AUC of each variant less that of its reference: {panel.subject}"
    canvas = Canvas(
        panel.results, title, 1.4 + 0.3 * len(found), columns=len(conditions), sharex=True, sharey=True
    )
    margin = panel.results.settings.margin
    for axes, condition in zip(canvas.axes[0], conditions, strict=True):
        axes.axvspan(-margin, margin, color=FAINT, alpha=0.15, linewidth=0)
        zero_line(axes)
        for place, variant in enumerate(found):
            if condition in variant.differences:
                canvas.interval(axes, place, variant.differences[condition], variant.loss)
        axes.set(
            title=f"With {condition}", xlabel=f"Difference, with its {confidence(panel.results)} interval"
        )
    several = len({variant.panel.protocol for variant in found}) > 1
    names = [f"{v.loss} vs {v.reference}" + f"\n({v.panel.protocol})" * several for v in found]
    name_rows(canvas.axes[0, 0], names)
    return canvas
