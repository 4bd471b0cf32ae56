"""Strata: sets of rows that are alike in their given label, their alarm and their score.

Checks are drawn at random within each, so a stratum's checked rows can stand for its other rows. In an audit
a row may have no label, which is -1, and `flagged` has a column for each model.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import logit

from rollbench.model.fitting.held_out import HeldOut

_STRATA = 20
#: Beyond what the model sees, so many labels may be wrong each way, for each positive label.
_HIDDEN_MISTAKES = 0.25
#: An error in the recall counts this much beside one in the precision, and so does one in the wrong labels.
_RECALL_COUNTS, _WRONG_LABELS_COUNT = 1.8, 4.0
#: And one in the difference of two models' F1.
_DIFFERENCE_COUNTS = 2.5


@dataclass(frozen=True)
class Strata:
    rows: HeldOut
    #: Numbered by label, then by score. A trusted row is known for certain, and has -1.
    of_row: np.ndarray

    @classmethod
    def cut(cls, rows: HeldOut) -> "Strata":
        """Into strata that deserve about equally many checks."""
        unknown = rows.trusted < 0
        worth = worth_of_checks(rows, first_guess(rows)) * unknown
        of_row = np.full(len(worth), -1)
        order = np.argsort(rows.scores, kind="stable")
        cells = (rows.labels % 3).astype(int) * 2 ** len(alarms_of(rows)) + _patterns(rows)
        for cell in np.unique(cells[unknown]):
            members = order[(unknown & (cells == cell))[order]]
            count = np.ceil(_STRATA * worth[members].sum() / worth.sum())
            # Equal scores share a stratum, which would otherwise depend on the order of the rows.
            first_equal = np.searchsorted(rows.scores[members], rows.scores[members])
            before = (worth[members].cumsum() - worth[members])[first_equal] / worth[members].sum()
            of_row[members] = of_row.max() + 1 + np.unique(np.floor(count * before), return_inverse=True)[1]
        return cls(rows, of_row)

    def total(self, values: np.ndarray) -> np.ndarray:
        """The sum of the rows' values in each stratum."""
        return np.bincount(self.of_row + 1, values)[1:]

    def spread(self, values: np.ndarray) -> np.ndarray:
        """Each row gets its stratum's value, and a trusted row 0."""
        return np.append(values, 0)[self.of_row]

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.of_row + 1)[1:]

    @cached_property
    def labels(self) -> np.ndarray:
        return self.total(self.rows.labels) > 0

    @cached_property
    def flagged(self) -> np.ndarray:
        return self.total(self.rows.flagged) > 0

    @cached_property
    def chains(self) -> list[np.ndarray]:
        """Strata that differ in their score alone, from the one that is most in doubt outwards.

        Where models disagree, which of them is right is the very question, so no other rows speak for those.
        """
        labels, patterns = (
            self.total(each) / self.sizes for each in (self.rows.labels % 3, _patterns(self.rows))
        )
        all_flag = 2 ** len(alarms_of(self.rows)) - 1
        kinds = labels * all_flag + patterns % all_flag
        chains = [np.flatnonzero(kinds == kind) for kind in np.unique(kinds)]
        return [chain if self.labels[chain[0]] else chain[::-1] for chain in chains]

    @cached_property
    def heights(self) -> np.ndarray:
        """How high each stratum scores, in log odds: by its rank, and by the model's probability.

        Wrong labels flatten the probabilities at both ends, and ranks miss a gap between the classes.
        """
        probabilities = np.clip(self.total(self.rows.probabilities) / self.sizes, 0.01, 0.99)
        return logit(self.total(ranks_of(self.rows.scores)) / self.sizes) + logit(probabilities)


def ranks_of(scores: np.ndarray) -> np.ndarray:
    """The share of rows that score lower, with ties counted half."""
    _, score_of_row, ties = np.unique(scores, return_inverse=True, return_counts=True)
    return (ties.cumsum() - ties / 2)[score_of_row] / len(scores)


def alarms_of(rows: HeldOut) -> np.ndarray:
    """(models, rows)."""
    return np.atleast_2d(rows.flagged.T)


def _patterns(rows: HeldOut) -> np.ndarray:
    """A number for each row, whose bits are the models' alarms."""
    return np.sum([flagged * 2**model for model, flagged in enumerate(alarms_of(rows))], axis=0)


def first_guess(rows: HeldOut) -> np.ndarray:
    """Each row's chance of being positive, before any check. It steers the draw, and no estimate."""
    labels = np.where(rows.labels < 0, rows.probabilities >= 0.5, rows.labels)
    share = np.where(rows.labels < 0, rows.probabilities, rows.labels).mean()
    doubt = np.minimum(
        np.abs(labels - rows.probabilities) + _HIDDEN_MISTAKES * np.where(labels, 1, share), 0.5
    )
    return np.where(rows.trusted < 0, np.abs(labels - doubt), rows.trusted)


def worth_of_checks(rows: HeldOut, chances: np.ndarray) -> np.ndarray:
    """How far each row's unknown truth moves the estimates. Neyman: check rows in proportion to that."""
    flagged, positives = alarms_of(rows), max(chances.sum(), 1)
    alarms, found = np.maximum(flagged.sum(1, keepdims=True), 1), (flagged @ chances)[:, None]
    on_precision, on_recall = flagged / alarms, (flagged - found / positives) / positives
    on_f1 = 2 * (flagged - found / (alarms + positives)) / (alarms + positives)
    leverage = np.sqrt(
        (on_precision**2).sum(0)
        + ((_RECALL_COUNTS * on_recall) ** 2).mean(0)
        + (_DIFFERENCE_COUNTS * np.ptp(on_f1, axis=0)) ** 2
        + (_WRONG_LABELS_COUNT * (rows.labels >= 0) / len(chances)) ** 2
    )
    return leverage * np.sqrt(chances * (1 - chances))
