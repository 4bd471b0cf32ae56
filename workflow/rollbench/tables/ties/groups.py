"""Groups of tied rows. A grouping is an array with a number for each row, which tied rows share."""

from collections.abc import Sequence

import numpy as np

#: What more of the table has in common is a state, such as "no activity", and ties no rows together.
LARGEST_SHARE = 0.1
#: No split can hold out a group that has more of a class than this.
_MOST_OF_A_CLASS = 0.4
#: Chains from one tie to another must not gather more of a class than this in one group.
_LONGEST_CHAIN = 0.15
#: With fewer rows of a class than this, chance may explain any tie or leak, and only copies are looked for.
FEW_ROWS = 10


def renumbered(keys: np.ndarray) -> np.ndarray:
    return np.unique(keys, return_inverse=True)[1]


def sizes_of(groups: np.ndarray) -> np.ndarray:
    """For each row, how many rows its group has."""
    return np.bincount(groups)[groups]


def surplus(groups: np.ndarray) -> int:
    """How many rows are not the first of their group."""
    return len(groups) - int(np.count_nonzero(np.bincount(groups)))


def released(groups: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """With each of the marked rows on its own."""
    return renumbered(np.where(rows, -1 - np.arange(len(groups)), groups))


def linked(rows: int, pairs: np.ndarray) -> np.ndarray:
    """The groups that chains of `pairs`, of shape (2, pairs), hold together."""
    if not pairs.size:
        return np.arange(rows)
    from scipy.sparse import coo_array, csgraph

    graph = coo_array((np.ones(pairs.shape[1], dtype=bool), tuple(pairs)), shape=(rows, rows))
    return csgraph.connected_components(graph, directed=False)[1].astype(np.int64)


def pairs_in(groups: np.ndarray) -> np.ndarray:
    """Enough pairs to link each group."""
    order = np.argsort(groups, kind="stable")
    return np.array([order[:-1], order[1:]])[:, np.diff(groups[order]) == 0]


def joined(*groupings: np.ndarray) -> np.ndarray:
    return linked(len(groupings[0]), np.hstack([pairs_in(groups) for groups in groupings]))


def _class_shares(groups: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """For each row, the largest share of a class that its group holds. A single row counts as 0.

    Of many classes, a tiny one is not worth cutting a group for.
    """
    classes, sizes = np.unique(labels, return_counts=True)
    shares = np.zeros(groups.max() + 1)
    for label in classes[sizes >= min(FEW_ROWS, np.sort(sizes)[-2:][0])]:
        count = np.bincount(groups[labels == label], minlength=len(shares))
        shares = np.maximum(shares, np.where(count > 1, count / count.sum(), 0))
    return shares[groups]


def too_large(groups: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The rows whose group no split can hold out."""
    return _class_shares(groups, labels) > _MOST_OF_A_CLASS


def chained(both: np.ndarray, parts: Sequence[np.ndarray], labels: np.ndarray) -> np.ndarray:
    """The rows whose group in `both` has grown large only because its `parts` were joined."""
    largest = max(_LONGEST_CHAIN, *(_class_shares(groups, labels).max() for groups in parts))
    return _class_shares(both, labels) > largest


def firsts_of(groups: np.ndarray) -> np.ndarray:
    """The first row of each group, in the order of the rows."""
    return np.sort(np.unique(groups, return_index=True)[1])
