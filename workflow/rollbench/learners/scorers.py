"""Scorers made of plain arrays, which is how a model is saved. None needs scikit-learn or torch."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rollbench.learners.interface import Scorer


@dataclass(frozen=True)
class Linear:
    #: Stands in for each feature's missing values.
    means: np.ndarray
    weights: np.ndarray
    bias: float

    def score(self, features: np.ndarray) -> np.ndarray:
        return np.where(np.isnan(features), 0, features - self.means) @ self.weights + self.bias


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
