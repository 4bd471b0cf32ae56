"""Strata: sets of rows that are alike in their given label, their alarm and their score.

Checks are drawn at random within each, so a stratum's checked rows can stand for its other rows.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import logit

from rollbench.model.fitting.held_out import HeldOut
from rollbench.model.review.sampling.claims import question_of
from rollbench.model.review.sampling.question import Question, alarms_of, first_guess
from rollbench.stats.ranking import ranks_of

_STRATA = 20


@dataclass(frozen=True)
class Strata:
    rows: Question
    #: Numbered by group, by label, then by score. A trusted row is known for certain, and has -1.
    of_row: np.ndarray

    @classmethod
    def cut(cls, held_out: HeldOut, about: int = _STRATA) -> "Strata":
        """Into `about` so many strata, which deserve about equally many checks."""
        rows = question_of(held_out)
        unknown = rows.trusted < 0
        worth = rows.worth(first_guess(rows)) * unknown
        of_row = np.full(len(worth), -1)
        order = np.argsort(rows.scores, kind="stable")
        cells = _kinds(rows) * 2 ** len(alarms_of(rows)) + _patterns(rows)
        for cell in np.unique(cells[unknown]):
            members = order[(unknown & (cells == cell))[order]]
            count = np.ceil(about * worth[members].sum() / worth.sum())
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
            self.total(each) / self.sizes for each in (_kinds(self.rows), _patterns(self.rows))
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


def _patterns(rows: HeldOut) -> np.ndarray:
    """A number for each row, whose bits are the models' alarms."""
    return np.sum([flagged * 2**model for model, flagged in enumerate(alarms_of(rows))], axis=0)


def _kinds(rows: Question) -> np.ndarray:
    """A number for each row's group and label."""
    return rows.groups.astype(int) * 3 + rows.labels % 3
