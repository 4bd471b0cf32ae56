"""Scorers with a column for each class. Like those of one column, they are plain arrays."""

from dataclasses import dataclass

import numpy as np

from rollbench.base.mixed import Inputs, dense_of, sparse_of
from rollbench.learners.interface import Scorer
from rollbench.learners.neural.networks import ranked
from rollbench.learners.scorers import Average
from rollbench.learners.trees import Trees


class JointAverage(Average):
    """Its bias may have a value for each column."""

    def combine(self, scores: np.ndarray) -> np.ndarray:
        return np.asarray(np.tensordot(self.weights, scores, 1) + self.bias)


@dataclass(frozen=True)
class SideBySide:
    """A scorer of one column for each class."""

    columns: tuple[Scorer, ...]

    def score(self, features: np.ndarray) -> np.ndarray:
        return np.column_stack([scorer.score(features) for scorer in self.columns])


@dataclass(frozen=True, eq=False)
class JointSummary:
    """Linear scores of some sparse features and some dense ones. A missing value adds nothing."""

    sparse_columns: np.ndarray
    dense_columns: np.ndarray
    means: np.ndarray
    #: (features, classes), with the sparse features first.
    weights: np.ndarray
    bias: np.ndarray

    def score(self, features: Inputs) -> np.ndarray:
        of_sparse, of_dense = np.split(self.weights, [len(self.sparse_columns)])
        centred = np.nan_to_num(dense_of(features)[:, self.dense_columns] - self.means)
        return np.asarray(
            sparse_of(features)[:, self.sparse_columns] @ of_sparse + centred @ of_dense + self.bias
        )


@dataclass(frozen=True, eq=False)
class JointTrees:
    """The sum of the values of a row's leaves."""

    #: One tree each, which scores a row by the number of its leaf.
    trees: tuple[Trees, ...]
    #: For each tree, (leaves, classes).
    values: tuple[np.ndarray, ...]
    #: Whether the sums are probabilities. Their logarithms are then the scores.
    are_probabilities: bool = False

    def score(self, features: np.ndarray) -> np.ndarray:
        features = np.ascontiguousarray(features, np.float32)
        totals = np.zeros((len(features), self.values[0].shape[1]), np.float32)
        for tree, values in zip(self.trees, self.values, strict=True):
            totals += values[tree.score(features).astype(np.intp)]
        return np.log(totals) if self.are_probabilities else totals


@dataclass(frozen=True, eq=False)
class JointNetwork:
    """A ReLU network on the features' ranks, among which a missing value is 0."""

    #: (features, knots) each.
    knots: np.ndarray
    ranks: np.ndarray
    #: For each layer: (inputs, outputs), and (outputs,).
    matrices: tuple[np.ndarray, ...]
    biases: tuple[np.ndarray, ...]

    def score(self, features: np.ndarray) -> np.ndarray:
        values: np.ndarray = np.nan_to_num(ranked(features, self.knots, self.ranks))
        for layer, (matrix, bias) in enumerate(zip(self.matrices, self.biases, strict=True)):
            values = (np.maximum(values, 0) if layer else values) @ matrix + bias
        return values
