"""Many ways in which the truth might class every row, where there are more than two classes.

A row's candidates are its label and the models' classes, and they take turns. The rows that none of them gets
right are strays, which are shared out among the other classes. All measures come from the same draws.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rollbench.model.review.estimating.arranging import arranged
from rollbench.model.review.estimating.cells import Cells
from rollbench.model.review.estimating.turns import DRAWS, Turns
from rollbench.model.review.sampling.claims import Claims
from rollbench.tables.columns.targets import SPLITS

#: The shape of the gamma priors for how strongly a class attracts all strays, and those of one label.
_ATTRACTION = 0.4


class Draws(NamedTuple):
    """Draws of one model's measures, or of the difference between two models'."""

    accuracy: np.ndarray
    macro_f1: np.ndarray
    #: (draws, classes).
    precision: np.ndarray
    recall: np.ndarray
    f1: np.ndarray
    #: For each class, the rows that are predicted as it.
    predicted: np.ndarray

    def less(self, other: "Draws") -> "Draws":
        return Draws(*(ours - theirs for ours, theirs in zip(self, other, strict=True)))


class Tallies:
    """Draws of how many rows each class truly has, and how many of them the labels and each model give it."""

    def __init__(
        self, claims: Claims, checked: np.ndarray, weights: np.ndarray, generator: np.random.Generator
    ) -> None:
        """`weights` say how many rows each check stands for. A check may name a class that no claim has."""
        self._known = known = np.maximum(checked, claims.trusted)
        claims = replace(claims, class_count=max(claims.class_count, int(known.max()) + 1))
        claims, self._strata = arranged(claims)
        self._claims, self._generator = claims, generator
        self._cells = cells = Cells.of(claims, self._strata, known < 0)

        #: (sources, classes): the rows that the labels, and then each model, give to each class.
        self._claimed = np.array(
            [self._count(own[known >= 0]) + cells.sizes @ self._by_class(own) for own in claims.sources]
        )
        #: (sources, draws, classes): those of them that truly are of that class.
        self._right = np.array(
            [np.tile(self._count(own[own == known]), (DRAWS, 1)) for own in claims.sources]
        )
        #: (draws, classes).
        self.true = np.tile(self._count(known), (DRAWS, 1))
        #: (cells, classes): the mean over the draws.
        self._expected = np.zeros((len(cells.rows), claims.class_count))
        left = self._take_turns(Turns(claims, self._strata, cells, checked, weights, generator))
        self._share_out(left, checked)

    def wrong_labels(self) -> np.ndarray:
        """As a share of the rows that have a label."""
        return 1 - self._right[0].sum(1) / self._claimed[0].sum()

    def measures(self, model: int, on_new_rows: bool = False) -> Draws:
        """The table is itself a sample, so the measures `on_new_rows` are less sure than its own."""
        right, claimed = self._right[1 + model], self._claimed[1 + model]
        false, missed = (np.maximum(whole - right, 0) for whole in (claimed, self.true))
        if on_new_rows:
            right, false, missed = (self._generator.gamma(count) for count in (right, false, missed))
        f1 = _ratio(2 * right, 2 * right + false + missed)
        counts = self._are_classes() & (self.true > 0)
        return Draws(
            right.sum(1) / (right + false).sum(1),
            _ratio((f1 * counts).sum(1), counts.sum(1)),
            _ratio(right, right + false),
            _ratio(right, right + missed),
            f1,
            self._claims.counts[1 + model],
        )

    def chances(self) -> tuple[np.ndarray, np.ndarray]:
        """Each row's chance of each class, and how many rows it stands for."""
        cells, is_known = self._cells, self._known >= 0
        chances = np.pad(self._expected / cells.sizes[:, None], ((0, 1), (0, 0)))[cells.of_row]
        chances[is_known, self._known[is_known]] = 1
        return chances, np.append(cells.weights, 0)[cells.of_row] + is_known

    def _are_classes(self) -> np.ndarray:
        """A misspelt label or a single odd row is no class that a model could be asked to find.

        Nor is a model's answer such as "unsure", which the labels and checks of its rows never bear out.
        """
        best = np.where(self._known < 0, self._claims.labels, self._known)
        labelled, judged = self._count(best), self._count(self._claims.predicted[:, best >= 0].ravel())
        sizes = np.maximum(labelled, self._claims.counts[1:].max(0) * ((labelled > 0) | (judged < 2)))
        return sizes >= min(SPLITS, sizes.max())

    def _count(self, classes: np.ndarray) -> np.ndarray:
        return np.bincount(classes[classes >= 0], minlength=self._claims.class_count).astype(float)

    def _by_class(self, classes: np.ndarray) -> np.ndarray:
        return self._cells.by_class(classes, self._claims.class_count)

    def _take_turns(self, turns: Turns) -> np.ndarray:
        """(draws, cells): the strays."""
        claims, cells = self._claims, self._cells
        left = np.tile(cells.sizes, (DRAWS, 1))
        for number, candidate in enumerate(claims.candidates):
            found = self._generator.binomial(left, turns.chances(number, left.mean(0)))
            left -= found
            found, by_class = found.astype(float), self._by_class(candidate)
            self._expected += found.mean(0)[:, None] * (by_class > 0)
            self.true += found @ by_class
            for right, source in zip(self._right, claims.sources, strict=True):
                right += found @ (by_class * (source == candidate)[cells.rows, None])
        return left

    def _share_out(self, strays: np.ndarray, checked: np.ndarray) -> None:
        """They go where the checked strays went, and above all those with the same first candidate."""
        claims, cells, generator = self._claims, self._cells, self._generator
        first, checks = claims.candidates[0], claims.stray_rows(checked)
        seen, awaited = claims.strays(checked), np.zeros((claims.class_count, claims.class_count))
        shares = self._before_any_check(np.append(cells.rows, checks))
        np.add.at(awaited, first[checks], shares[len(cells.rows) :])
        overall = generator.gamma(
            _ATTRACTION + seen.sum(0), 1 / (_ATTRACTION + awaited.sum(0)), self.true.shape
        )
        shared = np.zeros_like(overall)
        for label in np.unique(first[cells.rows]):
            own = np.flatnonzero(first[cells.rows] == label)
            rates = _ATTRACTION + awaited[label] * overall
            attraction = overall * generator.gamma(_ATTRACTION + seen[label], 1 / rates)
            scaled = _ratio(strays[:, own], attraction @ shares[own].T)
            shared += attraction * ((scaled * cells.weights[own]) @ shares[own])
            self._expected[own] += shares[own] * (scaled.T @ attraction) / DRAWS
        self.true += generator.multinomial(shared.sum(1).round().astype(int), _as_shares(shared))

    def _before_any_check(self, rows: np.ndarray) -> np.ndarray:
        """(rows, classes): a stray goes where the models send such rows, to a large class, or anywhere."""
        count, (first, rival) = self._claims.class_count, self._strata.rows.meanings.astype(int).T
        pairs = np.bincount(first * count + rival.clip(0), rival >= 0, count**2).reshape(count, count)
        prior = _as_shares(pairs) + _as_shares(self._count(first)) + 1 / count
        is_possible = (self._claims.candidates[:, rows, None] != np.arange(count)).all(0)
        return _as_shares(prior[first[rows]] * is_possible)


def _ratio(parts: np.ndarray, wholes: np.ndarray) -> np.ndarray:
    """0 where the whole is."""
    return parts / np.where(wholes > 0, wholes, np.inf)


def _as_shares(amounts: np.ndarray) -> np.ndarray:
    return _ratio(amounts, amounts.sum(-1, keepdims=True))
