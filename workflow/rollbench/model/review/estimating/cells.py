"""Sets of unchecked rows that are alike in their stratum, and in every class that is claimed for them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from rollbench.model.review.sampling.claims import Claims
from rollbench.model.review.sampling.strata import Strata

#: A hundred classes can make so many cells that a sample of them has to do.
_MOST_CELLS = 6000


@dataclass(frozen=True)
class Cells:
    #: -1 for a row whose class is known, or whose cell is not in the sample.
    of_row: np.ndarray
    #: One row of each.
    rows: np.ndarray
    sizes: np.ndarray
    #: Above 1 for a small cell that also stands for others, which are not in the sample.
    weights: np.ndarray

    @classmethod
    def of(cls, claims: Claims, strata: Strata, is_open: np.ndarray) -> "Cells":
        places, keys = np.flatnonzero(is_open), np.zeros(is_open.sum(), int)
        for own in (*claims.predicted, claims.labels, claims.candidates[1], strata.of_row):
            keys = pd.factorize(keys * 256 + own[places] + 1, sort=True)[0]
        sizes = np.bincount(keys)
        rows = np.zeros_like(sizes)
        rows[keys] = places
        chances = _chances_of_staying(sizes * strata.rows.leverage[rows])
        # A systematic sample along the sorted cells keeps each class's share.
        stays = np.diff(np.floor(0.5 + chances.cumsum()), prepend=0) > 0
        of_row = np.full(len(is_open), -1)
        of_row[places] = np.where(stays, stays.cumsum() - 1, -1)[keys]
        return cls(of_row, rows[stays], sizes[stays], 1 / chances[stays])

    def by_class(self, classes: np.ndarray, class_count: int) -> np.ndarray:
        """(cells, classes): each cell's weight, under the class that its rows have in `classes`."""
        return (classes[self.rows, None] == np.arange(class_count)) * self.weights[:, None]


def _chances_of_staying(worth: np.ndarray) -> np.ndarray:
    if len(worth) <= _MOST_CELLS:
        return np.ones(len(worth))
    for _ in range(10):
        worth = np.minimum(worth * _MOST_CELLS / worth.sum(), 1)
    return worth
