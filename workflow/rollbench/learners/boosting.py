"""Gradient-boosted trees. Validation AUC chooses the number of rounds, as it chooses a network's epoch."""

from typing import Annotated

import numpy as np
from pydantic import Field
from sklearn.ensemble import HistGradientBoostingClassifier

from rollbench.base.settings import Count, NonNegative, Settings
from rollbench.learners.classical import Classical, Rows
from rollbench.learners.trees import Trees, tree_nodes
from rollbench.stats.auc import auc


def boost(
    params: "Method.Params", train: Rows, seed: int
) -> tuple[HistGradientBoostingClassifier, np.ndarray]:
    """The model, and the columns that it was given."""
    rows = len(train.labels)
    leaf_size = min(params.leaf_size, max(rows // 8, 1))  # or a tiny table could not be split at all
    # A column that is zero or missing in nearly every row cannot fill a leaf, yet costs as much as any.
    alike = np.maximum((train.features == 0).sum(0), np.isnan(train.features).sum(0))
    columns = np.flatnonzero(rows - alike >= leaf_size)
    features = train.features[:, columns] if len(columns) else np.zeros((rows, 1))
    model = HistGradientBoostingClassifier(
        learning_rate=params.step,
        max_iter=params.rounds,
        max_leaf_nodes=params.leaves,
        min_samples_leaf=leaf_size,
        l2_regularization=params.ridge,
        max_features=params.feature_share,
        max_bins=params.bins if ((features != 0) & (features != 1)).any() else 2,  # empty bins cost too
        early_stopping=False,
        random_state=seed,
    )
    model.fit(features, train.labels, sample_weight=train.weights)
    return model, columns if len(columns) else np.zeros(1, dtype=np.intp)


def rounds_of(model: HistGradientBoostingClassifier, columns: np.ndarray) -> list[np.ndarray]:
    """scikit-learn has no public view of these trees, so a test holds them to its own scores."""
    return [
        tree_nodes(
            tree.nodes["is_leaf"] == 1,
            tree.nodes["num_threshold"],
            feature=columns[tree.nodes["feature_idx"]],
            missing_left=tree.nodes["missing_go_to_left"],
            **{name: tree.nodes[name] for name in ("left", "right", "value")},
        )
        for (tree,) in model._predictors
    ]


class Method(Classical):
    class Params(Settings):
        leaves: Annotated[int, Field(ge=2, le=4096)] = 6
        rounds: Annotated[int, Field(ge=1, le=10_000)] = 80
        validate_every: Count = 5
        step: Annotated[float, Field(gt=0)] = 0.15
        leaf_size: Count = 20
        #: On the leaves' values, and the share of features that a split may use. Both resist wrong labels.
        ridge: NonNegative = 5
        feature_share: Annotated[float, Field(gt=0, le=1)] = 0.3
        bins: Annotated[int, Field(ge=2, le=255)] = 64

    def train(self, params: Params, train: Rows, validation: Rows, seed: int) -> Trees:
        trees, every = rounds_of(*boost(params, train, seed)), params.validate_every
        stretches = [Trees.of(trees[start : start + every]) for start in range(0, len(trees), every)]
        scores = np.cumsum([stretch.score(validation.features) for stretch in stretches], axis=0)
        return Trees.of(trees[: every * (int(auc(scores, validation.labels).argmax()) + 1)])
