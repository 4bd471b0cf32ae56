"""A random forest, regularised by hierarchical shrinkage (Agarwal et al. 2022).

Each split moves the score only part of the way from its parent's share of positives to its own, and the
fewer rows it saw, the less. That does what a larger leaf size does, but after the trees are grown, so one
forest serves every setting of the grid.
"""

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from rollbench.base.settings import Count, NonNegative, Settings
from rollbench.learners.classical import Classical, Rows
from rollbench.learners.trees import Trees, tree_nodes

#: Leaves grow on a large table, so that no tree has more than this many and a saved model stays small.
_MOST_LEAVES = 4000


def shrunk(forest: RandomForestClassifier, shrinkage: float) -> Trees:
    grown = [estimator.tree_ for estimator in forest.estimators_]
    sizes = [tree.node_count for tree in grown]
    roots = np.cumsum([0, *sizes[:-1]], dtype=np.int64)

    def joined(field: str) -> np.ndarray:
        return np.concatenate([getattr(tree, field) for tree in grown])

    left, right, shares = joined("children_left"), joined("children_right"), joined("value")[:, 0, 1]
    root, splits = roots.repeat(sizes), np.flatnonzero(left >= 0)
    ancestor = root.copy()
    ancestor[(root + left)[splits]] = ancestor[(root + right)[splits]] = splits
    moved = (shares - shares[ancestor]) / (1 + shrinkage / joined("n_node_samples")[ancestor])
    # Sum the moves along every path from the root, doubling the stretch that is covered each time.
    while (ancestor != root).any():
        moved, ancestor = moved + moved[ancestor], ancestor[ancestor]
    nodes = tree_nodes(
        left < 0,
        joined("threshold"),
        feature=joined("feature"),
        left=left,
        right=right,
        value=(shares[root] + moved) * (1 / len(grown)),
        missing_left=joined("missing_go_to_left"),
    )
    return Trees(nodes, roots)


class Method(Classical):
    class Params(Settings):
        #: A split of this many distinct rows counts half.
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
        ).fit(train.features, train.labels, train.weights)

    def train(self, params: Params, train: Rows, validation: Rows, seed: int) -> Trees:
        return shrunk(self.grow(params, train, seed), params.shrinkage)

    def candidates(self, train: Rows, validation: Rows, seed: int) -> list[Trees]:
        shapes = [params.model_copy(update={"shrinkage": 0}) for params in self.settings]
        forests = {shape: self.grow(shape, train, seed) for shape in set(shapes)}
        return [
            shrunk(forests[shape], own.shrinkage) for shape, own in zip(shapes, self.settings, strict=True)
        ]
