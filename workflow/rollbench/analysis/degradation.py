"""How one loss does under one condition, and the table of all of them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rollbench.analysis.results import Condition, Panel, Results
from rollbench.analysis.statistics import Estimate, mean_of

#: The `dataset` of a row that pools the KEEL sets. No data set can have this name.
POOLED = "(KEEL mean)"


@dataclass(frozen=True)
class Degradation:
    loss: str
    #: How many data sets have a run that did not fail.
    datasets: int
    runs: int
    failed: int
    #: Seeds, over all data sets, at which neither this run nor its baseline failed.
    pairs: int
    baseline_auc: float
    auc: Estimate
    change: Estimate
    #: The standard deviation of AUC over seeds, averaged over data sets.
    spread: float


def deviations(table: np.ndarray) -> np.ndarray:
    """Each run less its data set's mean, scaled so that the mean square is the unbiased variance."""
    counts = (~np.isnan(table)).sum(1, keepdims=True)
    return (table - mean_of(table, 1)[:, None]) * np.sqrt(counts / np.where(counts > 1, counts - 1, np.nan))


def degradation(panel: Panel, loss: str, condition: Condition) -> Degradation:
    auc, baseline = panel.values(loss, condition), panel.values(loss, panel.baseline)
    failed = panel.values(loss, condition, "failed")
    return Degradation(
        loss=loss,
        datasets=int((~np.isnan(auc)).any(1).sum()),
        runs=int((~np.isnan(failed)).sum()),
        failed=int(np.nansum(failed)),
        pairs=int((~np.isnan(auc - baseline)).sum()),
        baseline_auc=panel.mean(baseline),
        auc=panel.sample(auc).estimate.clipped(),
        change=panel.sample(auc - baseline).estimate,
        spread=float(mean_of(np.sqrt(mean_of(deviations(auc) ** 2, 1)))),
    )


def step_cost(panel: Panel, loss: str) -> float:
    """Microseconds for one step of one run, on the labels as they come."""
    return panel.mean(panel.values(loss, panel.baseline, "step_microseconds"))


def _row(panel: Panel, loss: str, condition: Condition) -> dict[str, Any]:
    found = degradation(panel, loss, condition)
    return {
        "protocol": panel.protocol,
        "dataset": POOLED if panel.is_pooled else panel.datasets[0],
        "loss": loss,
        "noise": condition.noise,
        "noise_rate": condition.rate,
        "is_sample": panel.is_sample,
        **{name: getattr(found, name) for name in ("datasets", "runs", "failed", "pairs", "baseline_auc")},
        **{
            "auc": found.auc.mean,
            "auc_low": found.auc.low,
            "auc_high": found.auc.high,
            "auc_sd": found.spread,
        },
        **{"change": found.change.mean, "change_low": found.change.low, "change_high": found.change.high},
    }


def degradation_rows(results: Results) -> list[dict[str, Any]]:
    rows = []
    for protocol in results.plan.protocols:
        for whole in results.panels_under(protocol.name):
            for panel in [whole, *whole.singles] if whole.is_pooled else [whole]:
                cells = [(loss, condition) for loss in panel.losses for condition in panel.conditions]
                rows += [_row(panel, *cell) for cell in cells if cell in panel.cells]
    return rows
