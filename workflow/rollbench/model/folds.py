"""The runs that refit a learner: some to score every row out of fold, and some whose average is saved."""

from typing import NamedTuple

import numpy as np

from rollbench.base.randomness import stream
from rollbench.bench.prepared import Prepared
from rollbench.learners.data import TEST, TRAIN, VALIDATION, Run

_FOLDS = 5
#: Past this many cells a fit is slow, and differs little from the next, so there are fewer of both kinds.
_LARGE, _LARGE_FOLDS, _LARGE_MEMBERS = 2_000_000, 3, 2


class Fold(NamedTuple):
    run: Run
    #: Rows that the run does not train on.
    held_out: np.ndarray


def _is_large(data: Prepared) -> bool:
    return data.features.size + (0 if data.sparse is None else data.sparse.nnz // 2) > _LARGE


def _deal(data: Prepared, rows: np.ndarray, count: int) -> np.ndarray:
    """A fold for each of `rows`. Classes are spread evenly, groups stay whole, and so do periods."""
    groups = rows if data.groups is None else data.groups[rows]
    _, group_of_row, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    strata = np.zeros(len(sizes), dtype=np.int8)
    np.maximum.at(strata, group_of_row, data.labels[rows])
    order = stream(0, "folds").permutation(len(sizes))
    if data.times is not None:
        times = np.bincount(group_of_row, weights=data.times[rows]) / sizes
        order = order[np.argsort(times[order], kind="stable")]
    folds = np.empty(len(sizes), dtype=np.intp)
    for stratum in np.unique(strata):
        members = order[strata[order] == stratum]
        folds[members] = np.arange(len(members)) * count // len(members)
    return folds[group_of_row]


def _run(data: Prepared, seed: int, validation: np.ndarray, test: np.ndarray) -> Run:
    parts = np.full(len(data.labels), TRAIN, dtype=np.int8)
    parts[validation] = VALIDATION
    parts[test] = TEST
    return Run(seed, parts, data.labels)


def _can_train(run: Run) -> bool:
    return all(len(np.unique(run.labels[run.parts == part])) == 2 for part in (TRAIN, VALIDATION))


def scoring_folds(data: Prepared) -> list[Fold]:
    """Each row is held out once, from both training and validation. Empty if that cannot be done."""
    rows = np.arange(len(data.labels))
    outer = _deal(data, rows, _LARGE_FOLDS if _is_large(data) else _FOLDS)
    folds = []
    for fold in np.unique(outer).tolist():
        test, others = rows[outer == fold], rows[outer != fold]
        inner = _deal(data, others, _FOLDS)
        runs = (_run(data, fold, others[inner == last], test) for last in reversed(range(_FOLDS)))
        if not (run := next(filter(_can_train, runs), None)):
            return []
        folds.append(Fold(run, test))
    return folds


def member_folds(data: Prepared) -> list[Fold]:
    """Each run validates on its own fifth of the rows and trains on the rest, so all rows train."""
    rows = np.arange(len(data.labels))
    dealt = _deal(data, rows, _FOLDS)
    fifths = [rows[dealt == fold] for fold in range(_FOLDS)]
    folds = [Fold(_run(data, _FOLDS + n, fifth, rows[:0]), fifth) for n, fifth in enumerate(fifths)]
    folds = [fold for fold in folds if _can_train(fold.run)]
    return folds[:_LARGE_MEMBERS] if _is_large(data) else folds
