"""Groups of rows that are nearly alike, found by sorting and never by comparing all rows with all."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from rollbench.base.randomness import stream
from rollbench.stats.ranking import ranks_of
from rollbench.tables.ties.groups import LARGEST_SHARE, linked, sizes_of

if TYPE_CHECKING:
    from scipy.sparse import csr_array

#: Rows are near copies if they share this much of what either has, and may be from the second share on.
CLOSE_SHARE, LOOSE_SHARE = 0.5, 0.25
#: The same for how far they lie apart, beside the distance to the next row.
CLOSE_RATIO, LOOSE_RATIO = 0.6, 0.8
#: Where a bar chains too many rows together, the next higher one is tried on them.
_BARS = (0.5, 0.7, 0.9, np.inf)
_SORTS, _COLUMNS_A_SORT, _PAIRS_AT_ONCE = 32, 8, 20_000
#: Points are compared within cells of at most this many, which random planes cut out several times over.
_CELL, _CUTTINGS = 256, 4
_MOST_DIMENSIONS, _MOST_COPIES = 128, 40
_BY_CHANCE = 0.002


def most_holders(rows: int) -> float:
    """What more rows than this have in common is no sign of a copy."""
    return max(LARGEST_SHARE * rows, 3)


def ranks(columns: np.ndarray) -> np.ndarray:
    """From 0 to 1, so that no unit and no outlier decides a distance. An empty cell lies below them all."""
    ranked = np.full(columns.shape, -0.5, dtype=np.float32)
    for place, column in enumerate(columns.T):
        known = ~np.isnan(column)
        ranked[known, place] = ranks_of(column[known]) + 0.5 / max(known.sum(), 1)
    return ranked


def by_shared_cells(cells: np.ndarray, least: float = CLOSE_SHARE) -> np.ndarray:
    """`cells` has a whole number for each row and column, or -1. A value weighs more the rarer it is."""
    rows = len(cells)
    weights, marks = np.zeros(cells.shape, dtype=np.float32), np.zeros(cells.shape, dtype=np.uint8)
    for place, column in enumerate(cells.T):
        codes = pd.factorize(column)[0]
        holders = sizes_of(codes)
        telling = (column >= 0) & (holders <= most_holders(rows))
        weights[:, place] = telling * np.log(rows / holders)
        marks[:, place] = telling * (1 + codes % 255)

    pairs = _sorted_neighbours(marks, least)
    likeness = np.zeros(pairs.shape[1])
    for start in range(0, len(likeness), _PAIRS_AT_ONCE):
        one, other = pairs[:, start : start + _PAIRS_AT_ONCE]
        shared = (weights[one] * (cells[one] == cells[other])).sum(axis=1)
        either = np.maximum(weights[one], weights[other]).sum(axis=1)
        # Among rows² pairs, some share less than this by chance.
        likeness[start : start + len(one)] = np.where(shared > 2 * np.log(rows), shared / (either + 1e-9), 0)
    return _without_chains(rows, pairs, likeness, least)


def _sorted_neighbours(marks: np.ndarray, least: float) -> np.ndarray:
    """Pairs that lie side by side when sorted by a few random columns, and that agree in many others."""
    generator, (rows, width), found = stream(0, "rows"), marks.shape, []
    filled = np.count_nonzero(marks, axis=1)
    for _ in range(_SORTS):
        keys = np.zeros(rows, dtype=np.uint64)
        for place in generator.permutation(width)[:_COLUMNS_A_SORT]:
            keys = keys << 8 | marks[:, place]
        order = np.argsort(keys, kind="stable")
        ordered = marks.take(order, axis=0)
        agreeing = np.einsum("ij->i", (ordered[1:] == ordered[:-1]) & (ordered[1:] > 0), dtype=np.int16)
        close = np.flatnonzero(agreeing > 0.8 * least * filled[order[1:]])
        found.append(order[close] * rows + order[close + 1])
    return np.array(np.divmod(np.unique(np.concatenate(found)), rows))


def _without_chains(rows: int, pairs: np.ndarray, likeness: np.ndarray, least: float) -> np.ndarray:
    kept, chained = np.ones(len(likeness), dtype=bool), np.ones(rows, dtype=bool)
    for bar in (least, *(bar for bar in _BARS if bar > least)):
        kept &= ~chained[pairs[0]] | (likeness >= bar)
        groups = linked(rows, pairs[:, kept])
        if not (chained := sizes_of(groups) > most_holders(rows)).any():
            break
    return groups


def by_embedding(vectors: "np.ndarray | csr_array", ratio: float = CLOSE_RATIO) -> np.ndarray:
    from scipy.sparse import csr_array

    if (width := vectors.shape[1]) > _MOST_DIMENSIONS:
        # Sums of the dimensions, with random signs, keep the distances.
        signs = stream(0, "weights").choice([-1, 1], width).astype(np.float32)
        vectors = vectors @ csr_array((signs, (np.arange(width), np.arange(width) % _MOST_DIMENSIONS)))
    points = vectors if isinstance(vectors, np.ndarray) else vectors.toarray()
    return by_distance(points, min(ratio, rare_ratio(width)))


def rare_ratio(dimensions: int) -> float:
    """In d dimensions, a ratio of r comes about by chance for r to the power d of the points."""
    return _BY_CHANCE ** (1 / dimensions)


def by_distance(points: np.ndarray, ratio: float) -> np.ndarray:
    """A point's copies are at most `ratio` times as far from it as the next point is. NaN is near nothing."""
    generator, rows = stream(0, "rows"), len(points)
    points = np.ascontiguousarray(points)  # Rows are gathered, again and again.
    known = np.flatnonzero(np.isfinite(points).all(axis=1))
    most = min(_MOST_COPIES, len(known) // 20)
    if not most:
        return np.arange(rows)

    # Equal points count once, so that a heap of them hides no near copy and passes for no neighbourhood.
    hashes = pd.util.hash_pandas_object(pd.DataFrame(points[known]), index=False).to_numpy()
    _, firsts, which = np.unique(hashes, return_index=True, return_inverse=True)
    pairs, ratios = [np.array([known, known[firsts][which]])], [np.zeros(len(known))]
    cells = [known[firsts]] * (_CUTTINGS if len(firsts) > _CELL else 1)
    while cells:
        cell = cells.pop()
        if len(cell) > _CELL:
            one, other = points[generator.choice(cell, 2, replace=False)]
            cells += np.array_split(cell[np.argsort(points[cell] @ (one - other))], 2)
        elif len(cell) > 2:
            near, gaps = _set_apart(points[cell], min(most, len(cell) - 2), ratio)
            pairs.append(cell[near])
            ratios.append(gaps)
    return _without_chains(rows, np.hstack(pairs), 1 - np.concatenate(ratios) / ratio / 2, 0.5)


def _set_apart(points: np.ndarray, most: int, ratio: float) -> tuple[np.ndarray, np.ndarray]:
    """Each point with the up to `most` that lie before a gap in its distances, and the ratio at that gap."""
    points = points.astype(np.float64) - points.mean(axis=0)
    lengths = (points**2).sum(axis=1)
    squares = -2 * points @ points.T
    squares += lengths[:, None]
    squares += lengths
    np.maximum(squares, 1e-12 * lengths.mean() + 1e-300, out=squares)
    np.fill_diagonal(squares, np.inf)
    nearest = np.sort(squares, axis=1)[:, : most + 1]
    steps = np.sqrt(nearest[:, :-1] / nearest[:, 1:])
    last = most - 1 - (steps <= ratio)[:, ::-1].argmax(axis=1)
    gaps, reach = (values[np.arange(len(points)), last] for values in (steps, nearest))
    apart = np.flatnonzero(gaps <= ratio)
    among_apart, others = np.nonzero(squares[apart] <= reach[apart, None])
    return np.array([apart[among_apart], others]), gaps[apart[among_apart]]
