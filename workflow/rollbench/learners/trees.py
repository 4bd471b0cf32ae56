"""Decision trees as plain arrays, for the forest and for boosting."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec

import numpy as np

#: A row goes to `left` if its feature is at most `threshold`. A leaf has a `feature` of -1.
NODE = np.dtype(
    [
        ("feature", "<i4"),
        ("threshold", "<f4"),
        ("left", "<i4"),
        ("right", "<i4"),
        ("value", "<f4"),
        ("missing_left", "<i4"),
    ]
)


def _add_leaves(nodes: np.ndarray, roots: np.ndarray, features: np.ndarray, totals: np.ndarray) -> None:
    # Blocks of rows, so that they and one tree stay in the cache together.
    for start in range(0, len(features), 512):
        for root in roots:
            for row in range(start, min(start + 512, len(features))):
                node = nodes[root]
                while node.feature >= 0:
                    x = features[row, node.feature]
                    goes_left = node.missing_left != 0 if np.isnan(x) else x <= node.threshold
                    node = nodes[root + (node.left if goes_left else node.right)]
                totals[row] += node.value


def _add_leaves_level_by_level(
    nodes: np.ndarray, roots: np.ndarray, features: np.ndarray, totals: np.ndarray
) -> None:
    """The same sums in NumPy alone, some times slower."""
    for root in roots:
        at, moving = np.full(len(features), root), np.arange(len(features))
        while len(moving := moving[nodes["feature"][at[moving]] >= 0]):
            node = nodes[at[moving]]
            x = features[moving, node["feature"]]
            goes_left = np.where(np.isnan(x), node["missing_left"] != 0, x <= node["threshold"])
            at[moving] = root + np.where(goes_left, node["left"], node["right"])
        totals += nodes["value"][at]


@cache
def _walk() -> Callable[..., None]:
    """The serving install leaves Numba out, which with its compiler takes 200 MB."""
    if not find_spec("numba"):
        return _add_leaves_level_by_level
    from rollbench.learners.compiling import compiled

    return compiled(_add_leaves)


@dataclass(frozen=True)
class Trees:
    """Scores a row by the sum of its leaves' values. Children are counted from their tree's root."""

    nodes: np.ndarray
    roots: np.ndarray

    @classmethod
    def of(cls, trees: Sequence[np.ndarray]) -> "Trees":
        return cls(np.concatenate(trees), np.cumsum([0, *map(len, trees[:-1])], dtype=np.int64))

    def check(self) -> None:
        """The compiled loop checks no index, so stored trees are checked before they reach it."""
        count = len(self.nodes)
        sizes = np.diff(self.roots, append=count)
        if self.nodes.dtype != NODE or self.roots[0] != 0 or sizes.min() < 1:
            raise ValueError("These are no trees.")
        place, splits = np.arange(count) - self.roots.repeat(sizes), self.nodes["feature"] >= 0
        for child in (self.nodes["left"], self.nodes["right"]):
            if (splits & ((child <= place) | (child >= sizes.repeat(sizes)))).any():
                raise ValueError("A node's child must follow it, in the same tree.")

    def score(self, features: np.ndarray) -> np.ndarray:
        if self.nodes["feature"].max() >= features.shape[1]:
            raise ValueError(f"The trees were grown on more than {features.shape[1]} features.")
        totals = np.zeros(len(features))
        _walk()(self.nodes, self.roots, np.ascontiguousarray(features, np.float32), totals)
        return totals


def tree_nodes(is_leaf: np.ndarray, threshold: np.ndarray, **fields: np.ndarray) -> np.ndarray:
    nodes = np.empty(len(is_leaf), NODE)
    for name, values in fields.items():
        nodes[name] = values
    nodes["feature"][is_leaf] = -1
    # Rounded down, so that every float32 feature falls on the side that it did in training.
    with np.errstate(over="ignore"):  # a split on missing values alone has a huge threshold
        rounded = threshold.astype(np.float32)
    nodes["threshold"] = np.where(rounded > threshold, np.nextafter(rounded, np.float32(-np.inf)), rounded)
    return nodes
