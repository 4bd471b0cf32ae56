"""Mean curves, read from the training jobs' own files: ROC, and the course of training."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from rollbench.analysis.metrics import RocCurves
from rollbench.analysis.records import stacked_runs
from rollbench.analysis.results import Condition, Panel
from rollbench.analysis.statistics import mean_of

#: Denser at low rates, where a curve bends.
FPR_GRID = np.linspace(0, 1, 51) ** 2
PROGRESS_GRID = np.linspace(0.05, 1, 20)


def _runs(panel: Panel, loss: str, condition: Condition, table: str) -> Iterator[dict[str, np.ndarray]]:
    """The stored columns of a single data set's runs, as (runs, length) matrices."""
    rows = panel.results.rows[panel.protocol, panel.datasets[0]].get((loss, condition), [])
    for folder in sorted(set(panel.results.column("folder")[rows]) - {None}):
        if not Path(folder, f"{table}.parquet").exists():
            continue
        for keys, columns in stacked_runs(Path(folder, f"{table}.parquet")):
            wanted = np.array([key[:2] == condition for key in keys])
            yield {name: values[wanted] for name, values in columns.items()}


def mean_roc(panel: Panel, loss: str, condition: Condition) -> np.ndarray:
    """TPR on FPR_GRID, averaged over seeds and then over data sets."""
    if panel.is_pooled:
        return mean_of(np.array([mean_roc(single, loss, condition) for single in panel.singles]), 0)
    stacks = [
        RocCurves(columns["score"], columns["label"]) for columns in _runs(panel, loss, condition, "scores")
    ]
    curves = [np.interp(FPR_GRID, *run) for roc in stacks for run in zip(roc.fpr, roc.tpr, strict=True)]
    return mean_of(np.reshape(curves, (-1, len(FPR_GRID))), 0)


def mean_history(panel: Panel, loss: str, condition: Condition, names: tuple[str, ...]) -> np.ndarray:
    """History as (names, PROGRESS_GRID). Runs stop at different epochs, so each has its own clock."""
    if panel.is_pooled:
        return mean_of(
            np.array([mean_history(single, loss, condition, names) for single in panel.singles]), 0
        )
    curves = [
        [np.interp(PROGRESS_GRID, epochs / epochs[-1], columns[name][run]) for name in names]
        for columns in _runs(panel, loss, condition, "history")
        for run, epochs in enumerate(columns["epoch"])
    ]
    return mean_of(np.reshape(curves, (-1, len(names), len(PROGRESS_GRID))), 0)
