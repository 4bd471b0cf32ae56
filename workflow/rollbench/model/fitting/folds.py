"""The runs of a cross-validation. Each tests on its own rows, and neither trains nor validates on them."""

import numpy as np

from rollbench.base.errors import UserError
from rollbench.base.mixed import Mixed, dense_of
from rollbench.base.randomness import stream
from rollbench.learners.data import TEST, TRAIN, UNUSED, VALIDATION, Run
from rollbench.tables.table import Table

_FOLDS = 5
#: Past this many cells a fit is slow, and differs little from the next.
_LARGE, _LARGE_FOLDS = 2_000_000, 3
#: One of so many parts of a run's other rows chooses its settings.
_INNER_FOLDS = 5
#: Each run forward in time trains on this share of the rarer class's rows, and tests up to the next.
_PASTS = (0.4, 0.6, 0.8)


def fold_count(table: Table) -> int:
    terms = table.inputs.sparse.nnz // 2 if isinstance(table.inputs, Mixed) else 0
    return _LARGE_FOLDS if dense_of(table.inputs).size + terms > _LARGE else _FOLDS


def _deal(table: Table, rows: np.ndarray, count: int, seed: int) -> np.ndarray:
    """A fold for each of `rows`. Classes are spread evenly, groups stay whole, and so do periods."""
    groups = rows if table.groups is None else table.groups[rows]
    _, group_of_row, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    strata = np.full(len(sizes), -1, dtype=np.int8)
    np.maximum.at(strata, group_of_row, np.where(table.counts > 0, table.best_labels, -1)[rows])
    order = stream(seed, "folds").permutation(len(sizes))
    if table.times is not None:
        times = np.bincount(group_of_row, weights=table.times[rows]) / sizes
        order = order[np.argsort(times[order], kind="stable")]
    folds = np.empty(len(sizes), dtype=np.intp)
    for stratum in np.unique(strata):
        members = order[strata[order] == stratum]
        folds[members] = np.arange(len(members)) * count // len(members)
    return folds[group_of_row]


def _run(table: Table, seen: np.ndarray, test: np.ndarray, seed: int) -> Run | None:
    """None unless both classes can train and validate. Where there are times, the latest rows validate."""
    seen = seen[table.counts[seen] > 0]
    inner = _deal(table, seen, _INNER_FOLDS, seed)
    for last in reversed(range(_INNER_FOLDS)):
        parts = np.full(len(table.labels), UNUSED, dtype=np.int8)
        parts[seen] = np.where(inner == last, VALIDATION, TRAIN)
        parts[test] = TEST
        if (run := Run(seed, parts, table.best_labels)).has_both_classes():
            return run
    return None


def folds(table: Table, repeat: int) -> list[Run]:
    """Each row is tested once."""
    rows = np.arange(len(table.labels))
    dealt = _deal(table, rows, fold_count(table), repeat)
    runs = [
        _run(table, rows[dealt != fold], rows[dealt == fold], _FOLDS * repeat + fold)
        for fold in np.unique(dealt).tolist()
    ]
    if None in runs:
        raise UserError("The rarer class is in too few rows or groups to fit a model and check it.")
    return [run for run in runs if run]


def forward_folds(table: Table, repeat: int) -> list[Run]:
    """Each run trains on the past and tests on the next period, without the groups that it has seen."""
    assert table.times is not None
    times, labels = table.times, table.best_labels
    starts = np.unique(np.quantile(times[labels == np.bincount(labels).argmin()], _PASTS, method="higher"))
    runs = []
    for number, (start, end) in enumerate(zip(starts, [*starts[1:], np.inf], strict=True)):
        is_past, is_next = times < start, (times >= start) & (times < end)
        if table.groups is not None:
            is_next &= ~np.isin(table.groups, table.groups[is_past])
        run = _run(table, np.flatnonzero(is_past), np.flatnonzero(is_next), _FOLDS * repeat + number)
        if run and is_next.any():
            runs.append(run)
    if len({label for run in runs for label in labels[run.parts == TEST].tolist()}) < 2:
        raise UserError(
            f"--time cannot split the rows by {table.about.options.time!r}: training, validation and a later "
            "test each need both classes, and no group may be in two of them."
        )
    return runs
