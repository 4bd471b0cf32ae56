"""Refit with the checked labels, and take the new model unless the checks show it to be worse."""

from dataclasses import replace

import numpy as np

from rollbench.base.randomness import stream
from rollbench.model.fitting.fit import refit, shown_as
from rollbench.model.fitting.held_out import HeldOut
from rollbench.model.folder.study import Study
from rollbench.model.predicting.saved import Model
from rollbench.model.review import design
from rollbench.model.review.ledger import Ledger
from rollbench.model.review.recalibration import for_the_truth
from rollbench.model.review.teaching import Teacher
from rollbench.stats.ranking import Ranking

_RESAMPLINGS = 400
#: The share of them in which the refit must be behind, and by how much, to be shown worse.
_SURE, _BEHIND = 0.95, 0.005


def refitted(study: Study, ledger: Ledger, cores: int) -> tuple[Model, HeldOut, int | None]:
    """With the number of unchecked labels that were changed, or None if the mistakes show no pattern."""
    table = replace(study.table, trusted=np.maximum(study.table.known, ledger.checked))
    teacher = Teacher(table.inputs, study.first, ledger.checked)
    lesson = teacher.lesson if (table.known < 0).any() and teacher.sees_a_pattern else None
    with shown_as(f"Refitting {study.card.learner}") as progress:
        model, rows = refit(table, study.choices, study.card.learner, cores, progress, lesson)
    model, rows = set_for_the_truth(model, replace(rows, trusted=study.first.trusted), table.counts, ledger)
    return model, rows, teacher.relabelled() if lesson else None


def set_for_the_truth(
    model: Model, rows: HeldOut, counts: np.ndarray, ledger: Ledger
) -> tuple[Model, HeldOut]:
    weights = design.weights(ledger.strata, ledger.checked)
    calibration, threshold, flagged = for_the_truth(
        rows, counts, ledger.checked, weights, stream(0, "review")
    )
    rows = replace(rows, probabilities=calibration(rows.scores), flagged=flagged)
    return replace(model, calibration=calibration, threshold=threshold), rows


def is_worse(new: HeldOut, old: HeldOut, ledger: Ledger) -> bool:
    """By F1 or by AUC on the checked rows, each of which stands for its share of its stratum."""
    strata, generator = ledger.strata, stream(0, "review")
    known = np.maximum(ledger.checked, strata.rows.trusted)
    rows = np.flatnonzero(known >= 0)
    labels, stands_for = known[rows], (design.weights(strata, ledger.checked) + 1)[rows]

    def merits(model: HeldOut, ranking: Ranking, weights: np.ndarray) -> np.ndarray:
        flagged = model.flagged[rows]
        f1 = 2 * weights @ (labels * flagged) / (weights @ labels + weights @ flagged)
        return np.array([f1, ranking.measure("auc", weights)])

    ours, theirs = (Ranking(model.scores[rows], labels) for model in (new, old))
    resampled = stands_for * generator.exponential(size=(_RESAMPLINGS, len(rows)))
    gains = np.array([merits(new, ours, weights) - merits(old, theirs, weights) for weights in resampled])
    return bool(((gains < -_BEHIND).mean(0) >= _SURE).any())
