"""Rows that are copies of each other, as after oversampling. A model tested on one has seen the answer."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

#: Equal rows are copies if, from how common their values are, fewer such rows than this were to be expected.
_EXPECTED_BY_CHANCE = 0.5
#: A row that makes up more of the table is a state that many share, such as "no activity".
_LARGEST_SHARE = 0.1


def copy_groups(columns: Sequence[np.ndarray]) -> np.ndarray:
    """A number for each row, which it shares with its copies alone.

    Where columns are few and have few values, rows are equal by chance. New rows will be too, so those count
    as different.
    """
    table = pd.DataFrame(dict(enumerate(columns)), copy=False)
    rows = len(table)
    hashes = pd.util.hash_pandas_object(table, index=False).to_numpy()
    _, firsts, set_of_row, sizes = np.unique(
        hashes, return_index=True, return_inverse=True, return_counts=True
    )
    if len(firsts) == rows:
        return np.arange(rows)

    expected = np.full(len(firsts), float(rows))
    for values in columns:
        codes, _ = pd.factorize(values, use_na_sentinel=False)
        expected *= np.bincount(codes)[codes[firsts]] / rows
    is_unusual = (expected < _EXPECTED_BY_CHANCE) & (sizes <= _LARGEST_SHARE * rows)
    # Among many unusual rows, some still meet their like by chance.
    by_chance = (expected * sizes)[is_unusual].sum()
    if sizes[is_unusual & (sizes > 1)].sum() < 2 * by_chance + 4 * np.sqrt(by_chance):
        return np.arange(rows)
    originals = np.where(is_unusual[set_of_row], firsts[set_of_row], np.arange(rows))
    return np.unique(originals, return_inverse=True)[1]
