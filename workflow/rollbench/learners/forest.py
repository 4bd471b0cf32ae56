"""A random forest, regularised by hierarchical shrinkage (Agarwal et al. 2022).

Each split moves the score only part of the way from its parent's share of positives to its own, and the
fewer rows it saw, the less. That does what a larger leaf size does, but after the trees are grown, so one
forest serves every setting of the grid.
"""

from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from rollbench.learners.classical import Classical, Rows
from rollbench.learners.trees import Trees, tree_nodes
from rollbench.settings import Count, NonNegative, Settings

#: Leaves grow on a large table, so that no tree has more than this many and a saved model stays small.
_MOST_LEAVES = 4000


def _shrunk(tree: Any, shrinkage: float, weight: float) -> np.ndarray:
    is_leaf = tree.children_left < 0
    splits = np.flatnonzero(~is_leaf)
    ancestor = np.zeros(tree.node_count, dtype=np.intp)
    ancestor[tree.children_left[splits]] = ancestor[tree.children_right[splits]] = splits
    shares = tree.value[:, 0, 1]
    moved = (shares - shares[ancestor]) / (1 + shrinkage / tree.n_node_samples[ancestor])
    # Sum the moves along every path from the root, doubling the stretch that is covered each time.
    while ancestor.any():
        moved, ancestor = moved + moved[ancestor], ancestor[ancestor]
    return tree_nodes(
        is_leaf,
        tree.threshold,
        feature=tree.feature,
        left=tree.children_left,
        right=tree.children_right,
        value=weight * (shares[0] + moved),
        missing_left=tree.missing_go_to_left,
    )


class Method(Classical):
    class Params(Settings):
        #: A split of this many rows counts half.
        shrinkage: NonNegative = 25
        trees: Count = 100
        leaf_size: Count = 1
        rows_per_tree: Count = 20_000

    def grow(self, params: Params, train: Rows, seed: int) -> RandomForestClassifier:
        rows = min(len(train.labels), params.rows_per_tree)
        return RandomForestClassifier(
            params.trees,
            criterion="entropy",
            min_samples_leaf=max(params.leaf_size, rows // _MOST_LEAVES),
            max_samples=rows,
            n_jobs=self.training.threads,
            random_state=seed,
        ).fit(train.features, train.labels)

    def train(self, params: Params, train: Rows, validation: Rows, seed: int) -> Trees:
        return _as_trees(self.grow(params, train, seed), params)

    def candidates(self, train: Rows, validation: Rows, seed: int) -> list[Trees]:
        shapes = [params.model_copy(update={"shrinkage": 0}) for params in self.settings]
        forests = {shape: self.grow(shape, train, seed) for shape in set(shapes)}
        return [
            _as_trees(forests[shape], params) for shape, params in zip(shapes, self.settings, strict=True)
        ]


def _as_trees(forest: RandomForestClassifier, params: Method.Params) -> Trees:
    return Trees.of([_shrunk(tree.tree_, params.shrinkage, 1 / params.trees) for tree in forest.estimators_])
