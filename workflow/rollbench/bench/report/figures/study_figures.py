"""The figures of the studies: rarity, the ladder, the course of training, gradients, and ROLL's variants."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import cycle
from pathlib import Path

import numpy as np
import seaborn as sns
from matplotlib.ticker import MaxNLocator, PercentFormatter

from rollbench.base.stamped import read_table
from rollbench.bench.analysis.backbones import Backbones
from rollbench.bench.analysis.panel import Panel
from rollbench.bench.analysis.ranking import Ranking
from rollbench.bench.analysis.results import THESIS, Results
from rollbench.bench.analysis.studies import Variant
from rollbench.bench.conditions.condition import Condition
from rollbench.bench.metrics.curves import HISTORY, PROGRESS_GRID
from rollbench.bench.report import names
from rollbench.bench.report.figures.canvas import FAINT, INK, Canvas, Interval
from rollbench.bench.report.palette import Look, drawn
from rollbench.bench.report.tables.study_tables import backbone_changes
from rollbench.bench.report.text import METRICS, confidence, number, percent
from rollbench.bench.thesis.effect import Effect
from rollbench.bench.thesis.ladder import Ladder
from rollbench.bench.thesis.literature import NOISE, RIVALS, claimed_advantages, has_its_tables
from rollbench.stats.paired import Estimate

_FIRST, _SECOND = Look(INK, "o"), Look(FAINT, "D")
_OURS = [Look("#CC6677", "s"), Look("#0077BB", "o"), Look("#44AA99", "^"), Look("#997700", "v")]


def rarity(sweep: Mapping[float, Panel]) -> Canvas:
    rankings = [Ranking(panel) for panel in sweep.values()]
    first, places = rankings[0], range(len(sweep))
    title, ylabel = (
        f"{names.setting(first.panel)}, with {names.labels(first)}",
        f"Test {METRICS[first.metric]}",
    )
    canvas = Canvas(first.panel.results, title, "Positives among the training rows", ylabel)
    means = {
        loss: [one.panel.mean_score(loss, *one.conditions, column=one.metric) for one in rankings]
        for loss in drawn(first, first.scored)
    }
    canvas.lines({loss: (places, own) for loss, own in means.items()})
    canvas.axes.set_xticks(places, list(map(percent, sweep)))
    return canvas


def _setting_of(effect: Effect) -> str:
    panel = effect.panel
    how = "The thesis's settings" if panel.protocol == THESIS else "Trained alike"
    data = f"its {len(panel.datasets)} tables" if has_its_tables(panel) else names.subject(panel)
    return f"{how},\non {data}"


def thesis_effect(effects: Sequence[Effect]) -> Canvas:
    """What the thesis claims, and under it what we find under each protocol."""
    first, results = effects[0], effects[0].panel.results
    claimed = claimed_advantages(NOISE)
    rows = {
        "The thesis's claim": {
            rival: Estimate(claimed[rival], math.nan, math.nan) for rival in first.by_rival
        }
    }
    for effect in effects:
        name = _setting_of(effect) + f"\n({effect.panel.protocol})" * (_setting_of(effect) in rows)
        rows[name] = {rival: item.finding.sample.estimate for rival, item in effect.by_rival.items()}
    title = (
        f"How much better does ROLL withstand {percent(NOISE.rate)} flipped labels than three rival losses?"
    )
    xlabel = f"Test score (AUC) that ROLL saves, with its {confidence(results)} interval"
    canvas = Canvas.of_rows(results, title, xlabel, 2.6 * len(rows))
    canvas.zero_line()
    intervals = [
        Interval(row, own[rival], f"against {RIVALS[rival]}") for row, own in rows.items() for rival in own
    ]
    canvas.intervals(intervals, dict(zip(sorted({one.kind for one in intervals}), cycle(_OURS))), apart=True)
    canvas.column(map(number, [first.claimed, *(effect.mean.estimate.mean for effect in effects)]), "Mean")
    return canvas


def backbones(found: Backbones) -> Canvas:
    """The backbone, the labels and the loss on one scale."""
    panel, changes = found.panels[0], backbone_changes(found)
    labels = names.labels_in(panel, *found.conditions)
    title = f"What does each change add to {found.comparator}, on {names.subject(panel)} with {labels}?"
    xlabel = f"Gain in test {METRICS[found.metric]}, with its {confidence(panel.results)} interval"
    canvas = Canvas.of_rows(panel.results, title, xlabel, 1.4 * (len(found.losses) + 2))
    canvas.zero_line()
    intervals = [Interval(name, gain, start) for start, own in changes.items() for name, gain in own.items()]
    canvas.intervals(intervals, dict(zip(changes, cycle(_OURS))), apart=True)
    return canvas


def ladder(found: Ladder) -> Canvas:
    panels = [rung.panel for rung in found.rungs]
    results, rungs = panels[0].results, [panel.protocol for panel in panels]
    title = f"From {rungs[0]} to {rungs[-1]}: {names.subject(panels[0])}, with {found.condition}"
    xlabel = f"roll-aoc minus the others' mean, with its {confidence(results)} interval"
    canvas = Canvas.of_rows(results, title, xlabel, 1.5 * len(rungs))
    canvas.zero_line()
    intervals = [Interval(rung.panel.protocol, rung.auc_advantage, "in AUC") for rung in found.rungs]
    intervals += [
        Interval(rung.panel.protocol, rung.change_advantage, "in the change") for rung in found.rungs
    ]
    canvas.intervals(intervals, {"in AUC": _FIRST, "in the change": _SECOND}, apart=True)
    return canvas


def _histories(ranking: Ranking, condition: Condition, name: str) -> dict[str, np.ndarray]:
    found = {loss: ranking.panel.curve(loss, condition, name) for loss in drawn(ranking, ranking.networks)}
    return {loss: curve for loss, curve in found.items() if curve is not None}


def learning_curves(ranking: Ranking) -> Iterator[tuple[str, Canvas]]:
    """Of an image network: on the labels as they come, and on those by which it is ranked."""
    panel = ranking.panel
    conditions = {"learning": panel.baseline}
    if ranking.conditions[0] != panel.baseline:
        conditions["learning-noisy"] = ranking.conditions[0]
    # Runs that may stop early each have their own clock.
    epochs = None if panel.switches.patience else panel.switches.epochs
    clock = np.arange(1, epochs + 1) if epochs else PROGRESS_GRID
    for name, condition in conditions.items():
        if curves := _histories(ranking, condition, "validation_auc"):
            xlabel, title = (
                "Epoch" if epochs else "Share of the run's training",
                f"{names.setting(panel)}, with {condition}",
            )
            canvas = Canvas(panel.results, title, xlabel, "Validation AUC")
            progress = clock / (epochs or 1)
            canvas.lines(
                {loss: (clock, np.interp(progress, PROGRESS_GRID, own)) for loss, own in curves.items()}
            )
            if epochs:
                canvas.axes.xaxis.set_major_locator(MaxNLocator(integer=True))
            yield name, canvas


def training(ranking: Ranking) -> Iterator[tuple[str, Canvas]]:
    """Where the gradient goes, and how the validation loss follows the AUC. Nothing without histories."""
    panel, condition = ranking.panel, ranking.conditions[0]
    shares, values, aucs = (_histories(ranking, condition, name) for name in HISTORY)
    if not shares:
        return
    flipped = panel.mean(panel.values(ranking.networks[0], condition, column="train_flip_rate"))
    gaps = {loss: values[loss] - (1 - aucs[loss]) for loss in values}
    for name, ylabel, curves, level in (
        ("training", "Gradient on flipped rows", shares, flipped),
        ("tracking", "Validation loss minus (1 - AUC)", gaps, 0),
    ):
        canvas = Canvas(
            panel.results, f"{names.setting(panel)}, with {condition}", "Share of the run's training", ylabel
        )
        canvas.lines({loss: (PROGRESS_GRID, curve) for loss, curve in curves.items()}, markevery=4)
        canvas.axes.axhline(level, color=INK, linestyle="--", linewidth=1)
        canvas.axes.xaxis.set_major_formatter(PercentFormatter(1))
        if name == "training":
            canvas.axes.yaxis.set_major_formatter(PercentFormatter(1))
        # One loss on a scale of its own would flatten the others.
        canvas.axes.set_ylim(np.clip(canvas.axes.get_ylim(), -1.5, 1.5).tolist())
        yield name, canvas


def gradients(results: Results, path: Path) -> Canvas:
    table = read_table(path)[0].to_pandas()
    table["pull"] = table["gradient"].abs() * table.groupby(["loss", "label"])["score"].transform("size")
    table["line"] = table["loss"] + ", " + table["label"].map({0: "negatives", 1: "positives"})
    first = table.drop_duplicates("line").set_index("line")
    title = "Gradient against score, on one batch from two Gaussians"
    canvas = Canvas(results, title, "Score", "|gradient| \u00d7 class size")
    sns.lineplot(
        table,
        x="score",
        y="pull",
        hue="line",
        style="line",
        palette={
            line: INK if row.thresholds > 1 else canvas.looks[row.loss].colour
            for line, row in first.iterrows()
        },
        dashes={line: "" if row.label else (4, 2) for line, row in first.iterrows()},
        estimator=None,
        ax=canvas.axes,
    )
    return canvas


def variants(found: Sequence[Variant]) -> Canvas:
    panel = found[0].panel
    # Two studies may set one learner against different first ones.
    repeated = len({(variant.loss, variant.panel.protocol) for variant in found}) < len(found)
    xlabel = f"Gain in test AUC over the study's first learner, with its {confidence(panel.results)} interval"
    canvas = Canvas.of_rows(
        panel.results, f"Studies of variants, on {names.subject(panel)}", xlabel, 1.5 * len(found)
    )
    margin = panel.results.settings.margin
    canvas.axes.axvspan(-margin, margin, color=FAINT, alpha=0.15, linewidth=0)
    canvas.zero_line()
    intervals = []
    for variant in found:
        protocol = f" ({variant.panel.protocol})" * (variant.panel.protocol != panel.protocol)
        name = variant.loss + protocol + f" - {variant.reference}" * repeated
        intervals.append(Interval(name, variant.without_noise, "without noise"))
        intervals.append(Interval(name, variant.with_noise, "with noise"))
    canvas.intervals(intervals, {"without noise": _SECOND, "with noise": _FIRST}, apart=True)
    return canvas
