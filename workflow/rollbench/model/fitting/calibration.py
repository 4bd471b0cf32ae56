"""From out-of-fold scores to probabilities, and the probability from which a row is called positive."""

import numpy as np
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression

from rollbench.model.predicting.saved import Calibration

_KNOTS = 100
#: With this many rows of the rarer class, the flexible fit counts as much as the smooth one.
_EVEN_AT = 100
_LEAST_SLOPE = 1e-3
#: The threshold leaves one half only if that promises so much more F1.
_WORTH_MOVING = 0.005


def calibrate(scores: np.ndarray, labels: np.ndarray, counts: np.ndarray) -> Calibration:
    """A mix of two fits. A logistic curve needs few rows, but wrong labels hold the true curve away from 0
    and 1, which only isotonic regression can follow. A label may be a chance, between 0 and 1."""
    even = np.linspace(0, 1, _KNOTS)
    knots = np.unique([*np.quantile(scores, even), *(scores.min() + (np.ptp(scores) or 1) * even)])
    weights = np.stack([1 - labels, labels], axis=1) * counts[:, None]
    rows, outcomes = np.nonzero(weights)
    platt = LogisticRegression(C=10).fit(scores[rows, None], outcomes, sample_weight=weights[rows, outcomes])
    logits = platt.decision_function(knots[:, None])
    if platt.coef_.item() < _LEAST_SLOPE:  # scores that say nothing must not be turned upside down
        logits = np.diff(np.log(weights.sum(0))) + _LEAST_SLOPE * (knots - scores.mean())
    smooth = (1 + np.tanh(logits / 2)) / 2
    steps = IsotonicRegression(out_of_bounds="clip").fit(scores, labels, counts).predict(knots)
    rarer = weights.sum(0).min()
    probabilities = smooth + rarer / (rarer + _EVEN_AT) * (steps - smooth)
    return Calibration(scores=knots.tolist(), probabilities=np.maximum.accumulate(probabilities).tolist())


def f1_threshold(probabilities: np.ndarray, counts: np.ndarray) -> float:
    """Half the best F1 that the probabilities promise, which is the threshold that attains it. Trying each
    threshold against the labels would pick a lucky one. Where that gains nothing, the likelier class wins."""
    order = np.argsort(-probabilities)
    found = (probabilities * counts)[order].cumsum()
    promised = np.append(0, 2 * found / (counts[order].cumsum() + found[-1]))
    at_one_half = promised[(probabilities >= 0.5).sum()]
    return float(promised.max() / 2) if promised.max() > at_one_half + _WORTH_MOVING else 0.5
