"""Columns that separate the classes by themselves, as one that is filled in after the outcome does."""

import numpy as np
import pandas as pd

from rollbench.base.mixed import Inputs
from rollbench.tables.columns.encoder import Encoder

#: One exception is allowed for this many rows of the rarer class, since some labels are wrong.
_ROWS_FOR_AN_EXCEPTION = 30
#: Values that each hold one class say nothing if there are many, or if they have few rows each.
_MOST_VALUES, _LEAST_ROWS_A_VALUE = 32, 3


def separating_columns(encoder: Encoder, features: Inputs, labels: np.ndarray) -> list[str]:
    is_rare = labels == np.bincount(labels).argmin()
    exceptions = int(is_rare.sum()) // _ROWS_FOR_AN_EXCEPTION
    return [
        name
        for name, values in encoder.by_column(features)
        if _by_threshold(values, is_rare, exceptions)
        or _by_value(values, is_rare, exceptions)
        or _by_value(np.isnan(values), is_rare, exceptions)
    ]


def _by_threshold(values: np.ndarray, is_rare: np.ndarray, exceptions: int) -> bool:
    """Among the rows that have a value, which must be at least half of each class."""
    known = ~np.isnan(values)
    rare, common = values[known & is_rare], values[known & ~is_rare]
    if len(rare) < is_rare.sum() / 2 or len(common) < (~is_rare).sum() / 2:
        return False

    def is_below(lower: np.ndarray, higher: np.ndarray) -> bool:
        highest = np.partition(lower, -1 - exceptions)[-1 - exceptions]
        return bool(highest < np.partition(higher, exceptions)[exceptions])

    return is_below(rare, common) or is_below(common, rare)


def _by_value(values: np.ndarray, is_rare: np.ndarray, exceptions: int) -> bool:
    """Whether each value, and the lack of one, goes with one class."""
    codes, distinct = pd.factorize(values, use_na_sentinel=False)
    if len(distinct) > _MOST_VALUES:
        return False
    rare, common = (np.bincount(codes[rows], minlength=len(distinct)) for rows in (is_rare, ~is_rare))
    has_enough_rows = rare.sum() >= _LEAST_ROWS_A_VALUE * np.count_nonzero(rare)
    return bool(has_enough_rows and np.minimum(rare, common).sum() <= exceptions)
