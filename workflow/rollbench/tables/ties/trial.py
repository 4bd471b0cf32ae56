"""The one test that every doubtful tie must pass: does a quick model's score fall when it is held out?"""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from rollbench.base.mixed import Inputs, dense_of, sparse_of
from rollbench.base.randomness import stream
from rollbench.tables.ties.groups import renumbered
from rollbench.tables.ties.likeness import ranks
from rollbench.tables.ties.split import Split

_FOLDS, _PERIODS, _TREES = 3, 5, 16
_MOST_ROWS, _MOST_COLUMNS, _BINS = 2000, 32, 8
#: A sample takes this many rows of a group, or of a stretch of time, before it goes on to the next.
_RUN = 20
#: A fall counts from so many of its standard errors.
_ERRORS = 2.5


@dataclass(frozen=True)
class Trial:
    """Each method gives the AUC that is lost, or 0 if chance could explain the loss."""

    inputs: Inputs
    #: 1 for the rarer class.
    labels: np.ndarray
    #: What is held out together already.
    split: Split
    _known: dict[bytes, np.ndarray] = field(default_factory=dict)

    def fall_for_new(self, split: Split, tie: np.ndarray) -> float:
        """`split` also holds out the groups of `tie`."""
        rows = _sample(tie, self.labels)
        known, new = self._as_usual(rows), self._scores(rows, split)
        labels = self.labels[rows]
        return _fall(_placements(known, labels), _placements(new, labels), labels)

    def fall_for_later(self, times: np.ndarray, with_trend: bool) -> float:
        """`with_trend` also counts what the model gains from telling whole periods apart."""
        rows = _sample(np.argsort(np.argsort(times, kind="stable")) // _RUN, self.labels)
        labels = self.labels[rows]
        periods = (pd.Series(times[rows]).rank(method="min").to_numpy(int) - 1) * _PERIODS // len(rows)
        later = _held_out_scores(self.inputs[rows], labels, Split(periods), periods)
        known = _placements(self._as_usual(rows), labels, None if with_trend else periods)
        return _fall(known, _placements(later, labels, periods), labels)

    def fall_from(self, inputs: Inputs) -> float:
        """From what these other inputs score."""
        rows = _sample(np.arange(len(self.labels)), self.labels)
        higher, labels = Trial(inputs, self.labels, self.split)._as_usual(rows), self.labels[rows]
        return _fall(_placements(higher, labels), _placements(self._as_usual(rows), labels), labels)

    def _as_usual(self, rows: np.ndarray) -> np.ndarray:
        if (key := rows.tobytes()) not in self._known:
            self._known[key] = self._scores(rows, self.split)
        return self._known[key]

    def _scores(self, rows: np.ndarray, split: Split) -> np.ndarray:
        labels, own = self.labels[rows], split[rows]
        return _held_out_scores(self.inputs[rows], labels, own, own.folds(labels, _FOLDS, 0))


def _sample(units: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Rows of a large table, taken so that those of one unit come together and positives are not scarce."""
    if len(units) <= _MOST_ROWS:
        return np.arange(len(units))
    generator = stream(0, "rows")
    shuffled = generator.permutation(len(units))
    turns = pd.Series(units[shuffled]).groupby(units[shuffled]).cumcount().to_numpy() // _RUN
    runs = renumbered(units[shuffled] * len(units) + turns)
    has_positive = np.bincount(runs, weights=labels[shuffled]) > 0
    places = generator.random(len(has_positive)) * np.where(has_positive, has_positive.mean(), 1)
    return np.sort(shuffled[np.argsort(places[runs], kind="stable")[:_MOST_ROWS]])


def _held_out_scores(inputs: Inputs, labels: np.ndarray, split: Split, folds: np.ndarray) -> np.ndarray:
    """Trees, which can learn a row or a moment by heart, and a linear model, which can an id or a word."""
    from scipy.sparse.linalg import LinearOperator, lsqr
    from sklearn.tree import ExtraTreeRegressor

    dense, terms = _most_telling(dense_of(inputs), labels), sparse_of(inputs)
    width = dense.shape[1]
    scaled = (dense - dense.mean(axis=0)) / dense.std(axis=0) * np.sqrt(2 / max(width, 1))
    generator = np.random.RandomState(0)

    def linear(rows: np.ndarray) -> LinearOperator:
        left, right = scaled[rows], terms[rows]
        return LinearOperator(
            (len(left), width + terms.shape[1]),
            matvec=lambda weights: left @ weights[:width] + right @ weights[width:],
            rmatvec=lambda errors: np.concatenate([errors @ left, errors @ right]),
            dtype=float,
        )

    scores = np.zeros(len(labels))
    for fold in np.unique(folds):
        if not (seen := split.apart_from(test := folds == fold)).any():
            continue
        # Centred, or a fold with many positives would get low scores from the few that are left.
        centred = labels[seen] - labels[seen].mean()
        if width + terms.shape[1]:
            scores[test] = linear(test) @ lsqr(linear(seen), centred, damp=1, iter_lim=10)[0]
        for _ in range(_TREES if width else 0):
            tree = ExtraTreeRegressor(min_samples_leaf=2, max_features=min(width, 8), random_state=generator)
            tree.fit(dense[seen], centred, check_input=False)
            scores[test] += tree.predict(dense[test], check_input=False) / _TREES
    return scores


def _most_telling(dense: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The ranks of the columns along which the share of positives varies most."""
    ranked = ranks(dense)
    ranked = ranked[:, np.ptp(ranked, axis=0) > 0]
    if ranked.shape[1] <= _MOST_COLUMNS:
        return ranked
    bins, centred = (
        np.ceil(ranked * _BINS).clip(0).astype(np.int8),
        (labels - labels.mean()).astype(np.float32),
    )
    spread = sum((centred @ (bins == own)) ** 2 / ((bins == own).sum(axis=0) + 1) for own in range(_BINS + 1))
    return ranked[:, np.argsort(-spread, kind="stable")[:_MOST_COLUMNS]]


def _placements(scores: np.ndarray, labels: np.ndarray, strata: np.ndarray | None = None) -> np.ndarray:
    """The share of its stratum's other class that each row is on the right side of. Their mean is an AUC."""
    shares, strata = np.full(len(labels), np.nan), np.zeros(len(labels)) if strata is None else strata
    for stratum in np.unique(strata):
        for label, sign in ((0, -1), (1, 1)):
            own = (strata == stratum) & (labels == label)
            if len(others := np.sort(sign * scores[(strata == stratum) & ~own])):
                below = sum(others.searchsorted(sign * scores[own], side) for side in ("left", "right"))
                shares[own] = below / 2 / len(others)
    return shares


def _fall(before: np.ndarray, after: np.ndarray, labels: np.ndarray) -> float:
    """From one set of placements to another, by DeLong's paired test."""
    changes = before - after
    of_classes = [changes[np.isfinite(changes) & (labels == label)] for label in (0, 1)]
    if min(map(len, of_classes)) < 2:
        return 0
    fall, error = of_classes[1].mean(), np.sqrt(sum(each.var(ddof=1) / len(each) for each in of_classes))
    return float(fall) if fall > _ERRORS * error else 0
