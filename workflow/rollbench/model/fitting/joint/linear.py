"""Two linear models for many features, each of which serves all classes in one pass over the rows."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import softmax

#: Each class has so much of every term before any row is seen.
_SMOOTHING = 0.1
_ROUNDS = 4
#: A column stops once its squared residual has fallen so far. More steps would blow up its rounding errors.
_CONVERGED = 1e-10
#: In the log odds of a row's class: the weight of a standard deviation of its scores, and of its label.
_OF_SCORES, _OF_LABEL = 3, 2.5


@dataclass(frozen=True)
class Features:
    """A matrix whose first columns are sparse."""

    terms: sparse.csr_array
    dense: np.ndarray

    def times(self, weights: np.ndarray) -> np.ndarray:
        of_terms, of_dense = np.split(weights, [self.terms.shape[1]])
        return np.asarray(self.terms @ of_terms + self.dense @ of_dense)

    def transposed_times(self, values: np.ndarray) -> np.ndarray:
        return np.vstack([self.terms.T @ values, self.dense.T @ values])


def ridge(
    features: Features, targets: np.ndarray, counts: np.ndarray, penalty: float, steps: int
) -> tuple[np.ndarray, np.ndarray]:
    """Weights and biases for all columns of `targets`, by conjugate gradients.

    SciPy's take one column at a time, and would read the rows once for each.
    """
    shares, counts = (counts / counts.sum()).astype(np.float32), counts.astype(np.float32)[:, None]

    def pulled(values: np.ndarray) -> np.ndarray:
        return features.transposed_times(counts * (values - shares @ values))

    def dots(left: np.ndarray, right: np.ndarray) -> np.ndarray:
        return np.maximum(np.einsum("ij,ij->j", left, right), np.float32(1e-20))

    residual = pulled(targets)
    weights, direction, size = np.zeros_like(residual), residual.copy(), dots(residual, residual)
    enough = np.maximum(_CONVERGED * size, 1e-15)
    for _ in range(steps):
        direction *= size > enough
        bent = pulled(features.times(direction)) + penalty * direction
        step = size / dots(direction, bent)
        weights += step * direction
        residual -= step * bent
        size, before = dots(residual, residual), size
        direction = residual + size / before * direction
    return weights, shares @ (targets - features.times(weights))


def naive_bayes(
    terms: sparse.csr_array, targets: np.ndarray, counts: np.ndarray, folds: np.ndarray
) -> np.ndarray:
    """Weights for classes that are equally common. The labels are only evidence of the classes.

    A rule labels by a few words, which a regression learns. Here every word has its say. Each round shares
    a row out among the classes, by its label and by what the other `folds` make of its words.
    """
    parts = [(rows := np.flatnonzero(folds == fold), terms[rows]) for fold in np.unique(folds)]
    chances, counts, scores = targets, counts.astype(np.float32)[:, None], np.zeros_like(targets)
    is_absent = ~targets.any(0)
    for _ in range(_ROUNDS):
        sums = [own.T @ (counts * chances)[rows] for rows, own in parts]
        total = np.sum(sums, axis=0)
        for (rows, own), of_fold in zip(parts, sums, strict=True):
            scores[rows] = own @ _log_ratios(np.maximum(total - of_fold, 0))
        log_odds = _OF_SCORES * scores / (scores.std() or 1) + _OF_LABEL * targets
        chances = softmax(np.where(is_absent, -np.inf, log_odds), axis=1)
    return _log_ratios(terms.T @ (counts * chances))


def _log_ratios(sums: np.ndarray) -> np.ndarray:
    masses = sums.sum(0) + np.float32(1e-6)
    logs = np.log(sums * (masses.mean() / masses) + np.float32(_SMOOTHING))
    return np.asarray(logs - logs.mean(1, keepdims=True))
