"""Ranks, and the AUC and the average precision of one ranking under many weightings of its rows."""

from typing import Literal

import numpy as np

Metric = Literal["auc", "average_precision"]


def ranks_of(scores: np.ndarray) -> np.ndarray:
    """The share of rows that score lower, with ties counted half."""
    _, score_of_row, ties = np.unique(scores, return_inverse=True, return_counts=True)
    return (ties.cumsum() - ties / 2)[score_of_row] / len(scores)


class Ranking:
    """It sorts once, so a resampling costs no more than a few sums. A label may be a chance."""

    def __init__(self, scores: np.ndarray, labels: np.ndarray) -> None:
        negated, self._place = np.unique(-scores, return_inverse=True)
        self._labels = labels
        #: Each distinct score, from the highest down.
        self.thresholds = -negated

    def counts(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The weight of the positives and of the negatives at each of the `thresholds`."""
        positives = np.bincount(self._place, weights * self._labels)
        return positives, np.bincount(self._place, weights) - positives

    def measure(self, metric: Metric, weights: np.ndarray) -> float:
        """NaN if a class has no weight."""
        positives, negatives = self.counts(weights)
        found, mistaken = positives.cumsum(), negatives.cumsum()
        if min(found[-1], mistaken[-1]) < 1e-9:
            return np.nan
        if metric == "auc":
            return float(negatives @ (found - positives / 2) / (found[-1] * mistaken[-1]))
        return float(positives @ (found / np.maximum(found + mistaken, 1e-300)) / found[-1])
