"""Set a refitted model's probabilities and threshold for the truth, and not for the labels."""

import numpy as np

from rollbench.model.fitting.calibration import calibrate, f1_threshold
from rollbench.model.fitting.columns import Threshold, flags
from rollbench.model.fitting.held_out import HeldOut
from rollbench.model.predicting.saved import Calibration
from rollbench.model.review.estimating.tallies import Tallies
from rollbench.model.review.estimating.truth import Truth
from rollbench.model.review.sampling.claims import Claims
from rollbench.model.review.sampling.strata import Strata

_FOLDS = 5


def for_the_truth(
    rows: HeldOut,
    counts: np.ndarray,
    checked: np.ndarray,
    weights: np.ndarray,
    generator: np.random.Generator,
) -> tuple[Calibration, Threshold, np.ndarray]:
    """The calibration, the threshold, and the alarms by which to judge the model.

    `rows` hold the new model's out-of-fold scores, so no row's check has trained its own score. Nor does it
    set its own threshold: each fold's alarms are those that the others' checks would set.
    """

    def fit(hidden: np.ndarray) -> tuple[Calibration, Threshold]:
        chances, stands_for = _chances(rows, np.where(hidden, -1, checked), weights * ~hidden, generator)
        calibration = calibrate(rows.scores, chances, counts * stands_for)
        return calibration, f1_threshold(calibration(rows.scores), counts)

    folds = generator.permutation(len(checked)) % _FOLDS
    flagged = np.zeros_like(rows.flagged, dtype=bool)
    for fold in (folds == number for number in range(_FOLDS)):
        calibration, threshold = fit(hidden=fold)
        flagged[fold] = flags(calibration(rows.scores[fold]), threshold)
    return *fit(hidden=np.zeros(len(checked), dtype=bool)), flagged


def _chances(
    rows: HeldOut, checked: np.ndarray, weights: np.ndarray, generator: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Of the truth, in the shape of the scores. And how many rows each row stands for."""
    if rows.class_count == 2:
        return Truth(Strata.cut(rows), checked, weights, generator).chances(), np.ones(len(checked))
    chances, stands_for = Tallies(Claims.of(rows), checked, weights, generator).chances()
    return chances[:, : rows.class_count] * rows.learnable(checked), stands_for
