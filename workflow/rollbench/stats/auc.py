"""The AUC by which settings and epochs are chosen. scikit-learn's checks would cost more than a small fit."""

import numpy as np


def auc(scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Along the last axis, with ties counting a half."""
    order, size = scores.argsort(), scores.shape[-1]
    ordered = np.take_along_axis(scores, order, -1)
    positive = np.take_along_axis(np.broadcast_to(labels, scores.shape), order, -1) == 1
    place, edges = np.arange(size), np.ones((*scores.shape[:-1], size + 1), dtype=bool)
    edges[..., 1:-1] = ordered[..., 1:] != ordered[..., :-1]
    first_tied = np.maximum.accumulate(np.where(edges[..., :-1], place, 0), -1)
    last_tied = np.minimum.accumulate(np.where(edges[..., 1:], place, size)[..., ::-1], -1)[..., ::-1]
    positives = positive.sum(-1)
    wins = ((first_tied + last_tied) * positive).sum(-1) - positives * (positives - 1)
    return np.asarray(wins / (2 * positives * (size - positives)))
