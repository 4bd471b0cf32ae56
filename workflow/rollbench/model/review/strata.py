"""Strata: sets of rows that are alike in their given label, their alarm and their score.

Checks are drawn at random within each, so a stratum's checked rows can stand for its other rows.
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
        cells = 2 * rows.labels + rows.flagged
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
    def heights(self) -> np.ndarray:
        """How high each stratum scores, in log odds: by its rank, and by the model's probability.

        Wrong labels flatten the probabilities at both ends, and ranks miss a gap between the classes.
        """
        _, score_of_row, ties = np.unique(self.rows.scores, return_inverse=True, return_counts=True)
        ranks = (ties.cumsum() - ties / 2)[score_of_row] / len(self.of_row)
        probabilities = np.clip(self.total(self.rows.probabilities) / self.sizes, 0.01, 0.99)
        return logit(self.total(ranks) / self.sizes) + logit(probabilities)


def first_guess(rows: HeldOut) -> np.ndarray:
    """Each row's chance of being positive, before any check. It steers the draw, and no estimate."""
    hidden = _HIDDEN_MISTAKES * np.where(rows.labels == 1, 1, rows.labels.mean())
    doubt = np.minimum(np.abs(rows.labels - rows.probabilities) + hidden, 0.5)
    return np.where(rows.trusted < 0, np.abs(rows.labels - doubt), rows.trusted)


def worth_of_checks(rows: HeldOut, chances: np.ndarray) -> np.ndarray:
    """How far each row's unknown truth moves the estimates. Neyman: check rows in proportion to that."""
    positives, alarms = max(chances.sum(), 1), max(rows.flagged.sum(), 1)
    recall = chances[rows.flagged].sum() / positives
    leverage = np.sqrt(
        (rows.flagged / alarms) ** 2
        + (_RECALL_COUNTS * (rows.flagged - recall) / positives) ** 2
        + (_WRONG_LABELS_COUNT / len(chances)) ** 2
    )
    return leverage * np.sqrt(chances * (1 - chances))
