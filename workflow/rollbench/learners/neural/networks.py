"""Trained MLPs as plain arrays, which score rows without torch."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

_ROWS_AT_ONCE = 8192


def ranked(features: np.ndarray, knots: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    """Interpolate each column between its `knots`, which stand at `ranks`. NaN stays NaN."""
    values = np.empty(features.shape, dtype=np.float32)
    for column, (known, rank) in enumerate(zip(knots, ranks, strict=True)):
        values[:, column] = np.interp(features[:, column], known, rank)
    return values


@dataclass(frozen=True, eq=False)
class Networks:
    """The mean score of ReLU networks on scaled features."""

    #: (features, knots) each, for `ranked`. They are empty unless the features are ranked.
    knots: np.ndarray
    ranks: np.ndarray
    #: (features,) each. A value becomes (value - mean) * scale, and a missing one 0.
    mean: np.ndarray
    scale: np.ndarray
    #: The width of each layer, from the features to the one score.
    widths: np.ndarray
    #: A row for each network: every layer's matrix (outputs, inputs), and then its biases.
    weights: np.ndarray
    #: (networks,) each. A network's score counts as (score - centre) / spread.
    centres: np.ndarray
    spreads: np.ndarray

    def score(self, features: np.ndarray) -> np.ndarray:
        starts = range(0, max(len(features), 1), _ROWS_AT_ONCE)
        return np.concatenate([self._score(features[start : start + _ROWS_AT_ONCE]) for start in starts])

    def _score(self, features: np.ndarray) -> np.ndarray:
        if self.knots.size:
            features = ranked(features, self.knots, self.ranks)
        values, rest = np.nan_to_num((features - self.mean) * self.scale).T, self.weights
        for layer, (n, m) in enumerate(pairwise(self.widths)):
            matrix, bias, rest = np.split(rest, [n * m, n * m + m], axis=1)
            values = matrix.reshape(-1, m, n) @ (np.maximum(values, 0) if layer else values) + bias[..., None]
        return np.asarray(((values[:, 0].T - self.centres) / self.spreads).mean(1))
