"""How one learner does under one condition, and the table of all of them."""

from dataclasses import dataclass

import numpy as np

from rollbench.bench.analysis.panel import Panel
from rollbench.bench.analysis.results import Results
from rollbench.bench.conditions.condition import Condition
from rollbench.stats.paired import Estimate, mean_of


@dataclass(frozen=True)
class Degradation:
    #: How many data sets have a run that did not fail.
    datasets: int
    runs: int
    failed: int
    #: Seeds, over all data sets, at which neither this run nor its baseline failed.
    pairs: int
    baseline_auc: float
    auc: Estimate
    change: Estimate
    spread: float


def deviations(table: np.ndarray) -> np.ndarray:
    """Each run less the mean over seeds, scaled so that the mean square is the unbiased variance."""
    counts = (~np.isnan(table)).sum(2, keepdims=True)
    return (table - mean_of(table, 2)[..., None]) * np.sqrt(counts / np.where(counts > 1, counts - 1, np.nan))


def spread(panel: Panel, table: np.ndarray) -> float:
    """The standard deviation over seeds. Of several data sets, the mean of theirs."""
    return panel.mean(np.sqrt(mean_of(deviations(table) ** 2, 2))[..., None])


def degradation(panel: Panel, loss: str, condition: Condition) -> Degradation:
    auc, baseline = panel.values(loss, condition), panel.values(loss, panel.baseline)
    failed = panel.values(loss, condition, column="failed")
    # A seed that only other learners ran would narrow the interval.
    own_seeds = panel.paired([loss], [condition])
    return Degradation(
        datasets=int((~np.isnan(auc)).any(2).sum()),
        runs=int((~np.isnan(failed)).sum()),
        failed=int(np.nansum(failed)),
        pairs=int((~np.isnan(auc - baseline)).sum()),
        baseline_auc=own_seeds.mean_score(loss, panel.baseline),
        auc=own_seeds.estimate(own_seeds.scores(loss, condition)).clipped(),
        change=panel.estimate(auc - baseline),
        spread=spread(panel, auc),
    )


def step_cost(panel: Panel, loss: str) -> float:
    """Microseconds for one step of one run, on the labels as they come."""
    return panel.mean(panel.values(loss, panel.baseline, column="step_microseconds"))


def stored_name(panel: Panel) -> str:
    """A panel's `dataset` in the stored tables. No data set's own name has brackets."""
    pool = panel.collections[0].title if len(panel.collections) == 1 else "pooled"
    return f"({panel.tasks_of or pool} mean)" if panel.has_several else panel.datasets[0]


def _row(name: str, panel: Panel, loss: str, condition: Condition) -> dict[str, object]:
    found = degradation(panel, loss, condition)
    return {
        "protocol": panel.protocol,
        "dataset": name,
        "loss": loss,
        "noise": condition.noise,
        "noise_rate": round(panel.mean(panel.values(loss, condition, column="noise_rate")), 12),
        "is_sample": panel.is_sample,
        **{name: getattr(found, name) for name in ("datasets", "runs", "failed", "pairs", "baseline_auc")},
        "auc": found.auc.mean,
        "auc_low": found.auc.low,
        "auc_high": found.auc.high,
        "auc_sd": found.spread,
        "change": found.change.mean,
        "change_low": found.change.low,
        "change_high": found.change.high,
    }


def degradation_rows(results: Results) -> list[dict[str, object]]:
    """Each data set under each protocol, after the rows that pool them."""
    panels = [p for name in results.protocols for p in results.panels_under(name) if p.has_several]
    panels += [Panel(results, protocol, (dataset,)) for protocol, dataset in results.rows]
    return [
        _row(stored_name(panel), panel.having(condition), loss, condition)
        for panel in panels
        for condition in panel.conditions
        for loss in panel.losses
        if (loss, condition) in panel.cells
    ]
