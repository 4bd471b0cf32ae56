"""Scorers made of plain arrays, which is how a model is saved. None needs scikit-learn or torch."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rollbench.base.mixed import Inputs, dense_of, sparse_of
from rollbench.learners.interface import Scorer

_COSINES_AT_ONCE = 1 << 22
#: Where more rows than are wanted lie equally near, they all have this say.
_LEAST_WEIGHT = 1e-6


@dataclass(frozen=True)
class Linear:
    #: Stands in for each feature's missing values.
    means: np.ndarray
    weights: np.ndarray
    bias: float

    def score(self, features: np.ndarray) -> np.ndarray:
        return np.where(np.isnan(features), 0, features - self.means) @ self.weights + self.bias


def directions(rows: np.ndarray) -> np.ndarray:
    """Each row at length 1, or 0 if it has none."""
    lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    return np.divide(rows, lengths, out=np.zeros_like(rows), where=lengths > 0).astype(np.float32)


@dataclass(frozen=True)
class Neighbours:
    """The share of positives among the training rows that are nearest by cosine.

    A neighbour weighs as much as it is nearer than the first row that is left out, so scores seldom tie.
    """

    means: np.ndarray
    scales: np.ndarray
    #: The `directions` of the standardised training rows.
    rows: np.ndarray
    labels: np.ndarray
    count: int

    def score(self, features: np.ndarray) -> np.ndarray:
        scores, count = np.empty(len(features)), min(self.count, len(self.rows) - 1)
        step = max(1, _COSINES_AT_ONCE // len(self.rows))
        for start in range(0, len(features), step):
            some = features[start : start + step]
            cosines = directions(np.where(np.isnan(some), 0, some - self.means) * self.scales) @ self.rows.T
            edge = np.partition(cosines, -count - 1, axis=1)[:, -count - 1, None]
            weights = np.where(cosines >= edge, cosines - edge + _LEAST_WEIGHT, 0)
            scores[start : start + step] = weights @ self.labels.astype(np.float32) / weights.sum(1)
        return scores


@dataclass(frozen=True)
class Average:
    """A weighted sum of scorers."""

    members: tuple[Scorer, ...]
    weights: np.ndarray
    bias: float

    def score(self, features: np.ndarray) -> np.ndarray:
        return self.combine(np.array([member.score(features) for member in self.members]))

    def combine(self, scores: np.ndarray) -> np.ndarray:
        """From the members' scores, one row for each."""
        return self.weights @ scores + self.bias

    @classmethod
    def of(
        cls, members: Sequence[Scorer], held_out: Sequence[np.ndarray], shares: np.ndarray | None = None
    ) -> "Average":
        """Learners score on scales of their own, so each is standardised by its scores on held-out rows."""
        means = np.array([scores.mean(dtype=np.float64) for scores in held_out])
        spreads = np.array([scores.std(dtype=np.float64) for scores in held_out])
        weights = np.ones(len(members)) if shares is None else shares
        weights = weights / weights.sum() / np.where(spreads > 1e-9, spreads, 1)
        return cls(tuple(members), weights, float(-weights @ means))


@dataclass(frozen=True, eq=False)
class Summary:
    """A linear score of some sparse features and some dense ones. A missing value adds nothing."""

    sparse_columns: np.ndarray
    sparse_weights: np.ndarray
    dense_columns: np.ndarray
    means: np.ndarray
    dense_weights: np.ndarray
    bias: float

    def score(self, inputs: Inputs) -> np.ndarray:
        sparse = sparse_of(inputs)
        weights = np.zeros(sparse.shape[1], dtype=np.float32)
        weights[self.sparse_columns] = self.sparse_weights
        centred = np.nan_to_num(dense_of(inputs)[:, self.dense_columns] - self.means)
        return sparse @ weights + centred @ self.dense_weights + self.bias


@dataclass(frozen=True, eq=False)
class Summarised:
    """A scorer that first sums up wide blocks of features in a few numbers."""

    #: The dense features that `scorer` takes. The summaries' scores follow them.
    kept: np.ndarray
    summaries: tuple[Summary, ...]
    scorer: Scorer

    def score(self, features: Inputs) -> np.ndarray:
        scores = [summary.score(features) for summary in self.summaries]
        return self.scorer.score(
            np.column_stack([dense_of(features)[:, self.kept], *scores]).astype(np.float32)
        )
