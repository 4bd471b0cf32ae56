"""Set a refitted model's probabilities and threshold for the truth, and say how well it will then do."""

from dataclasses import replace

import numpy as np

from rollbench.bench.analysis.checked_labels import Promise
from rollbench.model.calibration import calibrate, f1_threshold
from rollbench.model.held_out import HeldOut
from rollbench.model.review.strata import Strata
from rollbench.model.review.truth import Truth
from rollbench.model.saved import Calibration

_FOLDS = 5


def for_the_truth(
    rows: HeldOut, checked: np.ndarray, weights: np.ndarray, generator: np.random.Generator
) -> tuple[Calibration, Promise]:
    """`rows` hold the new model's out-of-fold scores, so no row's check has trained its own score.

    Nor does it set its own threshold: the promise judges each fold by what the others' checks would set.
    """
    strata = Strata.cut(rows)

    def fit(hidden: np.ndarray) -> tuple[Calibration, float]:
        truth = Truth(strata, np.where(hidden, -1, checked), weights * ~hidden, generator)
        calibration = calibrate(rows.scores, truth.chances())
        return calibration, f1_threshold(calibration(rows.scores))

    folds = generator.permutation(len(checked)) % _FOLDS
    flagged = np.zeros(len(checked), dtype=bool)
    for fold in (folds == number for number in range(_FOLDS)):
        calibration, threshold = fit(hidden=fold)
        flagged[fold] = calibration(rows.scores[fold]) >= threshold
    judged = Truth(Strata.cut(replace(rows, flagged=flagged)), checked, weights, generator)
    precision, recall = judged.on_new_rows()
    calibration, threshold = fit(hidden=np.zeros_like(flagged))
    return calibration, Promise(threshold=threshold, precision=precision, recall=recall)
