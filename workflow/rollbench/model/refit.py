"""Refit one learner on a user's whole table: the model to save, and every row's out-of-fold probability."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rollbench.base.errors import UserError
from rollbench.bench.conditions.own_splits import with_trusted_labels
from rollbench.bench.prepared import Prepared
from rollbench.learners.interface import Learner
from rollbench.learners.summarising import fit_runs
from rollbench.model.alignment import on_one_scale
from rollbench.model.calibration import calibrate, f1_threshold
from rollbench.model.folds import member_folds, scoring_folds
from rollbench.model.packing import UnsavableError, pack
from rollbench.model.reasons import with_influence
from rollbench.model.saved import Model
from rollbench.tables.columns.encoder import Encoder


@dataclass(frozen=True)
class Refit:
    model: Model
    #: For each row, from a fit that neither trained nor validated on it. They are on the model's scale.
    scores: np.ndarray
    probabilities: np.ndarray
    #: Of the threshold on those rows. There is no precision if it flags none.
    precision: float | None
    recall: float


def refit(
    name: str, learner: Learner, table: Prepared, progress: Callable[[int, int], None], brief: bool = False
) -> Refit:
    """If `brief`, the fits that score the rows are the model's members too, which halves the time."""
    data = with_trusted_labels(table)
    scoring = scoring_folds(data)
    members = scoring if brief else member_folds(data)
    if not scoring or not members:
        raise UserError("The rarer class is in too few rows or groups to fit a model and check it.")
    runs = list(dict.fromkeys(fold.run for fold in scoring + members))
    scorers = {}
    progress(0, len(runs))
    for run, fitted in fit_runs(learner, data.arrays, runs):
        if fitted.scorer is None:
            raise UnsavableError("it diverged on the whole table")
        pack(fitted.scorer)  # refuses now, rather than after every fit
        scorers[run] = fitted.scorer
        progress(len(scorers), len(runs))

    out_of_fold, scorer = on_one_scale(data.inputs, scoring, members, scorers)
    calibration = calibrate(out_of_fold, data.labels)
    probabilities = calibration(out_of_fold)
    negative, positive = data.about.label_names
    model = Model(
        learner=name,
        labels=(negative, positive),
        threshold=f1_threshold(probabilities),
        encoder=Encoder.model_validate(data.about.encoder),
        calibration=calibration,
        scorer=scorer,
        label_type=data.about.label_type,
    )
    model = with_influence(model, data.inputs)
    flagged, labels = probabilities >= model.threshold, data.labels
    precision = float(labels[flagged].mean()) if flagged.any() else None
    return Refit(model, out_of_fold, probabilities, precision, recall=float(flagged[labels == 1].mean()))
