"""Rows that are copies of each other, as after oversampling. A model tested on one has seen the answer."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from rollbench.base.randomness import stream
from rollbench.tables.ties.groups import (
    LARGEST_SHARE,
    joined,
    pairs_in,
    released,
    renumbered,
    sizes_of,
    surplus,
)
from rollbench.tables.ties.likeness import by_distance, by_shared_cells, most_holders, ranks, rare_ratio

#: Equal rows are copies if, from how common their values are, fewer such rows than this were to be expected.
_EXPECTED_BY_CHANCE = 0.5
#: In a table with a row for each rater, at least this share of the rows rate an earlier row's item.
_LEAST_RATED_AGAIN = 0.4
#: Near copies are looked for in the columns with the most values, and in no more than these.
_MOST_COLUMNS = 64
#: The bounds on how near a row's near copies are, beside the next row. It depends on the number of columns.
_ROW_RATIOS = (0.3, 0.7)
_PAIRS_LOOKED_AT = 1000
#: A column goes with a key if, beyond chance, this share of the pairs that have one key agree in it.
_LEAST_AGREEMENT = 0.1


def equal_rows(columns: Sequence[np.ndarray]) -> np.ndarray:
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
    is_unusual = (expected < _EXPECTED_BY_CHANCE) & (sizes <= LARGEST_SHARE * rows)
    # Among many unusual rows, some still meet their like by chance.
    by_chance = (expected * sizes)[is_unusual].sum()
    if sizes[is_unusual & (sizes > 1)].sum() < 2 * by_chance + 4 * np.sqrt(by_chance):
        return np.arange(rows)
    originals = np.where(is_unusual[set_of_row], firsts[set_of_row], np.arange(rows))
    return np.unique(originals, return_inverse=True)[1]


def rated_rows(columns: Sequence[np.ndarray], raters: Sequence[int]) -> np.ndarray:
    """Rows that are equal but for who labelled them, which one of the columns at `raters` may say."""
    rows = len(columns[0])
    weights = stream(0, "weights").integers(2**63, size=len(columns), dtype=np.uint64) * 2 + 1

    def share_of_hash(place: int) -> np.ndarray:
        return pd.util.hash_array(columns[place]) * weights[place]

    whole = sum(map(share_of_hash, range(len(columns)))) if raters else 0
    for place in raters:
        items = pd.factorize(whole - share_of_hash(place))[0]
        if surplus(items) - surplus(pd.factorize(whole)[0]) >= _LEAST_RATED_AGAIN * rows:
            return equal_rows([*columns[:place], *columns[place + 1 :]])
    return np.arange(rows)


def near_rows(columns: Sequence[np.ndarray], ordered: Sequence[bool]) -> tuple[np.ndarray, np.ndarray]:
    """Two groupings: of rows that agree in a fixed set of columns, and of those that differ little at all."""
    codes = [pd.factorize(values, use_na_sentinel=False)[0].astype(np.int32) for values in columns]
    chance = np.array([_chance_of_agreeing(each) for each in codes])
    chosen = np.argsort(chance, kind="stable")[:_MOST_COLUMNS]
    cells = np.column_stack([codes[place] for place in chosen])
    close = by_shared_cells(cells)
    if measured := [columns[place] for place in chosen if ordered[place]]:
        ratio = np.clip(rare_ratio(len(measured)), *_ROW_RATIOS)
        close = joined(close, by_distance(ranks(np.column_stack(measured)), ratio))
    return _by_constant_columns(cells, chance[chosen]), close


def _chance_of_agreeing(codes: np.ndarray) -> float:
    counts = np.bincount(codes)
    return float(counts @ (counts - 1) / len(codes) / (len(codes) - 1))


def _by_constant_columns(cells: np.ndarray, chance: np.ndarray) -> np.ndarray:
    """A patient's height, weight and year of birth come back together at every visit, whatever else changes.

    The key starts as the two columns that agree together most surprisingly, and grows while another does.
    """
    rows, width = cells.shape

    def best_addition(key: np.ndarray, taken: list[int]) -> tuple[float, int]:
        pairs = pairs_in(key)
        one, other = pairs[:, :: pairs.shape[1] // _PAIRS_LOOKED_AT + 1]
        if not len(one):
            return 0, 0
        agreeing = (cells[one] == cells[other]).mean(axis=0)
        is_beyond = agreeing - chance > (_LEAST_AGREEMENT + 2 / np.sqrt(len(one))) * (1 - chance)
        is_beyond[taken] = False
        surprise = is_beyond * agreeing * np.log((agreeing + 1 / rows) / (chance + 1 / rows))
        return float(surprise.max() * pairs.shape[1]), int(surprise.argmax())

    first = max(range(width), key=lambda place: best_addition(cells[:, place], [place]))
    key, taken = cells[:, first].astype(np.int64), [first]
    # Past this point no two rows have one key by chance, and more columns could only part true copies.
    while chance[taken].prod() * rows**2 > 1 and (best := best_addition(key, taken))[0] > 0:
        key = renumbered(key * rows + cells[:, best[1]])
        taken.append(best[1])
    is_chance = len(taken) < 2 or _chance_of_agreeing(key) < 2 * chance[taken].prod()
    return released(key, is_chance | (sizes_of(key) > most_holders(rows)))
