"""Ranking metrics of many runs at once. They equal scikit-learn's, which takes one run a call."""

import numpy as np

METRICS = (
    *("test_auc", "partial_auc_fpr10", "partial_auc_fpr20"),
    *("tpr_at_fpr01", "tpr_at_fpr05", "tpr_at_fpr10", "fpr_at_tpr90", "average_precision"),
)


class RocCurves:
    """One curve for each row of (runs, rows) arrays. A label of -1 is passed over.

    A run that lacks a class, or has a score that is not finite, has NaN for every metric.
    """

    def __init__(self, scores: np.ndarray, labels: np.ndarray) -> None:
        order = np.argsort(-scores, axis=1)
        ordered, labels = np.take_along_axis(scores, order, 1), np.take_along_axis(labels, order, 1)
        ends_tie = np.ones(scores.shape, dtype=bool)
        ends_tie[:, :-1] = ordered[:, 1:] != ordered[:, :-1]

        def counts(label: int) -> np.ndarray:
            # Inside a tie the curve waits at its last point, so that all curves have one length.
            reached = np.maximum.accumulate(np.cumsum(labels == label, axis=1) * ends_tie, axis=1)
            return np.concatenate([np.zeros((len(scores), 1), dtype=np.int64), reached], axis=1)

        self._true, self._false = counts(1), counts(0)
        defined = (self._true[:, -1] > 0) & (self._false[:, -1] > 0) & np.isfinite(scores).all(1)
        self._positives = np.where(defined, self._true[:, -1], np.nan)
        self._negatives = np.where(defined, self._false[:, -1], np.nan)
        self.tpr = self._true / self._positives[:, None]
        self.fpr = self._false / self._negatives[:, None]

    def auc(self) -> np.ndarray:
        # Whole numbers until the last division, so that equal rankings give equal bits.
        doubled = (np.diff(self._false) * (self._true[:, 1:] + self._true[:, :-1])).sum(1)
        return doubled / (2 * self._positives * self._negatives)

    def partial_auc(self, limit: float) -> np.ndarray:
        """McClish's standardised area up to an FPR of `limit`: 0.5 by chance, 1 at best."""
        whole, inside = np.diff(self.fpr), np.diff(np.minimum(self.fpr, limit))
        share = np.divide(inside, whole, out=np.zeros_like(whole), where=whole > 0)
        area = (inside * (self.tpr[:, :-1] + share * np.diff(self.tpr) / 2)).sum(1)
        chance = limit**2 / 2
        return (1 + (area - chance) / (limit - chance)) / 2

    def tpr_at(self, fpr: float) -> np.ndarray:
        return np.where(self.fpr > fpr, 0, self.tpr).max(1)

    def fpr_at(self, tpr: float) -> np.ndarray:
        return np.where(self.tpr < tpr, 1, self.fpr).min(1)

    def average_precision(self) -> np.ndarray:
        precision = self._true / np.maximum(self._true + self._false, 1)
        return (np.diff(self.tpr) * precision[:, 1:]).sum(1)

    def metrics(self) -> dict[str, np.ndarray]:
        values = (
            *(self.auc(), self.partial_auc(0.1), self.partial_auc(0.2)),
            *(
                self.tpr_at(0.01),
                self.tpr_at(0.05),
                self.tpr_at(0.1),
                self.fpr_at(0.9),
                self.average_precision(),
            ),
        )
        return dict(zip(METRICS, values, strict=True))
