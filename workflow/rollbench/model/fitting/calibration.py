"""From out-of-fold scores to probabilities, and the probability from which a class is predicted."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression

from rollbench.model.fitting.columns import Threshold, as_columns, flags
from rollbench.model.predicting.saved import Calibration, Contrast
from rollbench.tables.columns.targets import SPLITS

_KNOTS = 100
#: With this many rows of the rarer class, the flexible fit counts as much as the smooth one.
_EVEN_AT = 100
_LEAST_SLOPE = 1e-3
#: The threshold leaves one half only if that promises so much more F1.
_WORTH_MOVING = 0.005
_LEAST_THRESHOLD = 1e-6
#: How hard a class's slope is drawn to that of all, and its offset to its share, in the rows' log likelihood.
_SLOPE_PULL, _OFFSET_PULL = 5, 0.05
#: The many scores of many classes are pooled into so many bins before the curve is fitted.
_BINS = 2000


def calibrated(
    scores: np.ndarray, chances: np.ndarray, counts: np.ndarray, balanced: bool
) -> tuple[Calibration, Threshold]:
    """Scores that treat the classes as about equally common are `balanced`. They get no thresholds, which
    would bring back the labels' shares of the classes."""
    calibration = calibrate(scores, chances, counts)
    return calibration, () if balanced else f1_threshold(calibration(scores), counts)


def calibrate(scores: np.ndarray, chances: np.ndarray, counts: np.ndarray) -> Calibration:
    """`chances` are the labels in the shape of the scores, and may lie between 0 and 1.

    Several columns are first set against each other. One curve then serves them all.
    """
    if scores.ndim == 1:
        return _curve(scores, chances, counts)
    contrast = _contrast(scores, chances, counts)
    log_odds, weights = contrast(scores).ravel(), counts.repeat(len(contrast.classes))
    bins = ((log_odds - log_odds.min()) * _BINS / (np.ptp(log_odds) or 1)).astype(np.intp)
    sizes, sums, found = (
        np.bincount(bins, weights * each) for each in (1, log_odds, chances[:, contrast.classes].ravel())
    )
    filled = sizes > 0
    curve = _curve(sums[filled] / sizes[filled], (found[filled] / sizes[filled]).clip(0, 1), sizes[filled])
    return curve.model_copy(update={"contrast": contrast})


def _contrast(scores: np.ndarray, chances: np.ndarray, counts: np.ndarray) -> Contrast:
    """A softmax with a slope and an offset for each class. With a weight for each pair of classes, it would
    learn which are mistaken for which, and repeat the mistakes."""
    sizes = chances[counts > 0].sum(0)
    classes = np.flatnonzero(sizes >= min(SPLITS - 0.5, np.sort(sizes)[-2]))
    scores, targets = scores[:, classes], chances[:, classes] * counts[:, None]
    scores, counts = scores - scores.mean(1, keepdims=True), targets.sum(1, keepdims=True)
    means = scores.mean(0)
    spread = float((scores - means).std()) or 1
    standard, log_shares = (scores - means) / spread, np.log(targets.sum(0) + 0.1)
    # In these units each parameter moves the likelihood about as much, and few steps are needed.
    units = 1 / np.sqrt(
        np.concatenate([[counts.sum()], np.exp(log_shares) + _SLOPE_PULL, np.exp(log_shares)])
    )

    def objective(scaled: np.ndarray) -> tuple[float, np.ndarray]:
        slope, own, offsets = np.split(scaled * units, [1, len(classes) + 1])
        logs = log_softmax(standard * (slope * (1 + own)) + offsets + log_shares, axis=1)
        errors = np.exp(logs) * counts - targets
        along = np.einsum("ij,ij->j", errors, standard)
        penalty = _SLOPE_PULL * own @ own + _OFFSET_PULL * (offsets @ offsets + slope @ slope)
        gradient = [
            along @ (1 + own) + 2 * _OFFSET_PULL * slope,
            along * slope + 2 * _SLOPE_PULL * own,
            errors.sum(0) + 2 * _OFFSET_PULL * offsets,
        ]
        return penalty - float(np.vdot(logs, targets)), np.concatenate(gradient) * units

    # Scores that say nothing must not be turned upside down.
    lowest = np.concatenate([[_LEAST_SLOPE], np.full(len(classes), -0.9), np.full(len(classes), -np.inf)])
    start, bounds = np.eye(len(units))[0] / units, [(low, None) for low in lowest / units]
    best = minimize(objective, start, jac=True, bounds=bounds, options={"ftol": 1e-6, "maxiter": 50}).x
    slope, own, offsets = np.split(best * units, [1, len(classes) + 1])
    slopes = slope * (1 + own) / spread
    return Contrast(
        classes=classes.tolist(),
        slopes=slopes.tolist(),
        offsets=(offsets + log_shares - slopes * means).tolist(),
    )


def _curve(scores: np.ndarray, labels: np.ndarray, counts: np.ndarray) -> Calibration:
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


def f1_threshold(probabilities: np.ndarray, counts: np.ndarray) -> Threshold:
    """For each column, half the best F1 that its probabilities promise, which is the threshold that attains
    it. Trying each threshold against the labels would pick a lucky one. Where that gains nothing, the
    likeliest class wins."""
    columns = as_columns(probabilities)

    def promised(thresholds: np.ndarray) -> float:
        flagged = as_columns(flags(probabilities, thresholds))
        sizes = counts @ (columns + flagged)
        return float(np.mean(2 * counts @ (columns * flagged) / np.maximum(sizes, 1e-300)))

    halves = np.array([max(_best_f1(column, counts) / 2, _LEAST_THRESHOLD) for column in columns.T])
    if promised(halves) <= promised(even := np.full(len(halves), 0.5)) + _WORTH_MOVING:
        halves = even
    return tuple(halves.tolist()) if len(halves) > 1 else halves.item()


def _best_f1(probabilities: np.ndarray, counts: np.ndarray) -> float:
    order = np.argsort(-probabilities)
    found = (probabilities * counts)[order].cumsum()
    return float(np.max(2 * found / np.maximum(counts[order].cumsum() + found[-1], 1e-300)))
