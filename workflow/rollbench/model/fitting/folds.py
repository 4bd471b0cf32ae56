"""The runs of a cross-validation. Each tests on its own rows, and sees nothing that is tied to them."""

from dataclasses import dataclass

import numpy as np

from rollbench.base.errors import UserError
from rollbench.base.mixed import Mixed, dense_of
from rollbench.learners.data import TEST, TRAIN, UNUSED, VALIDATION, Run
from rollbench.model.fitting.futures import Future, futures
from rollbench.tables.table import Table
from rollbench.tables.ties.split import dealt

_FOLDS = 5
#: Past this many cells a fit is slow, and differs little from the next.
_LARGE, _LARGE_FOLDS = 2_000_000, 3
#: One of so many parts of a run's other rows chooses its settings.
_INNER_FOLDS = 5
#: Each run forward in time trains on this share of the rarer class's rows, and tests up to the next.
_PASTS = (0.4, 0.6, 0.8)
#: If fewer of a period's rows are of groups that it is the first to see, some old groups are held out too.
_ENOUGH_NEW = 0.25


@dataclass(frozen=True)
class Plan:
    #: The first of the futures that the rows are enough to test. It decides the learner and the threshold.
    future: Future
    #: The runs whose average is the model.
    members: list[Run]
    #: For each repeat, the runs that judge the learners. Without times, the first are the members.
    trials: list[list[Run]]
    #: The other futures, with the runs that give each its figure.
    others: list[tuple[Future, list[Run]]]

    @classmethod
    def of(cls, table: Table, repeats: int) -> "Plan":
        tested = [(future, runs) for future in futures(table) if (runs := _trial(table, future, 0))]
        if not tested and table.times is not None:
            raise UserError(
                f"--time cannot split the rows by {table.about.options.time!r}: training, validation and a "
                "later test each need both classes, and no group may be in two of them."
            )
        for place, (future, runs) in enumerate(tested):
            if members := runs if future.times is None else folds(table, 0, future):
                again = [_trial(table, future, repeat) for repeat in range(1, repeats)]
                return cls(future, members, [runs, *filter(None, again)], tested[place + 1 :])
        raise UserError("The rarer class is in too few rows or groups to fit a model and check it.")


def _trial(table: Table, future: Future, repeat: int) -> list[Run]:
    return (folds if future.times is None else forward_folds)(table, repeat, future)


def fold_count(table: Table) -> int:
    terms = table.inputs.sparse.nnz // 2 if isinstance(table.inputs, Mixed) else 0
    return _LARGE_FOLDS if dense_of(table.inputs).size + terms > _LARGE else _FOLDS


def _run(table: Table, is_seen: np.ndarray, is_test: np.ndarray, seed: int) -> Run | None:
    """None unless both classes can train and validate. Where times were given, the latest rows validate.

    Only what is certain is held out from the rows that validate. So a model learns what an id or a period
    tells, and serves every future.
    """
    if not len(seen := np.flatnonzero(is_seen & (table.counts > 0))):
        return None
    for times in [None] if table.times is None else [table.times[seen], None]:
        inner = dealt(table.certain.groups[seen], table.best_labels[seen], _INNER_FOLDS, seed, times)
        for last in reversed(range(_INNER_FOLDS)):
            parts = np.where(is_test, TEST, UNUSED).astype(np.int8)
            parts[seen] = np.where(inner == last, VALIDATION, TRAIN)
            if (run := Run(seed, parts, table.best_labels)).has_both_classes():
                return run
    return None


def folds(table: Table, repeat: int, future: Future | None = None) -> list[Run]:
    """Each row is tested once, with its period if it can be. Empty if a class is in too few groups."""
    future = future or futures(table)[0]
    labels, split = np.where(table.counts > 0, table.best_labels, -1), future.split
    for times in [None] if future.times is None else [future.times, None]:
        fold_of_row = split.folds(labels, fold_count(table), repeat, times)
        tests = {fold: fold_of_row == fold for fold in np.unique(fold_of_row).tolist()}
        runs = [
            _run(table, split.apart_from(test), test, _FOLDS * repeat + fold) for fold, test in tests.items()
        ]
        if all(runs):
            return [run for run in runs if run]
    return []


def forward_folds(table: Table, repeat: int, future: Future | None = None) -> list[Run]:
    """Each run trains on the past and tests on the next period. Empty unless one tests both classes."""
    future = future or futures(table)[0]
    assert future.times is not None
    times, split, labels = future.times, future.split, table.best_labels
    starts = np.unique(np.quantile(times[labels == np.bincount(labels).argmin()], _PASTS, method="higher"))
    fold_of_row, runs = split.folds(labels, len(_PASTS), repeat), []
    for number, (start, end) in enumerate(zip(starts, [*starts[1:], np.inf], strict=True)):
        is_past, is_next = times < start, (times >= start) & (times < end)
        is_test = is_next & split.apart_from(is_past)
        if is_test.sum() < _ENOUGH_NEW * is_next.sum():
            is_test |= is_next & (fold_of_row == number)
        run = _run(table, is_past & split.apart_from(is_test), is_test, _FOLDS * repeat + number)
        if run and is_test.any():
            runs.append(run)
    return runs if any(np.ptp(labels[run.parts == TEST]) for run in runs) else []
