"""Refit with the checked labels, and take the new model unless the checks show it to be worse."""

from dataclasses import replace

import numpy as np

from rollbench.base.randomness import stream
from rollbench.model.audit.labellings import Labellings
from rollbench.model.audit.measuring import measures
from rollbench.model.audit.scored import Scored
from rollbench.model.fitting.fit import refit, shown_as
from rollbench.model.fitting.held_out import HeldOut
from rollbench.model.folder.study import Study
from rollbench.model.predicting.saved import Model
from rollbench.model.review.estimating.classing import tallies_of
from rollbench.model.review.estimating.findings import Interval
from rollbench.model.review.ledger import Ledger
from rollbench.model.review.refit.class_teaching import ClassTeacher
from rollbench.model.review.refit.recalibration import for_the_truth
from rollbench.model.review.refit.teaching import BaseTeacher, Likeness, Teacher
from rollbench.model.review.sampling import design
from rollbench.model.review.sampling.strata import Strata
from rollbench.stats.ranking import ranks_of
from rollbench.tables.table import Table

#: The whole interval of the refit's gain must lie this far below nothing.
_BEHIND = 0.005


def refitted(study: Study, ledger: Ledger, cores: int) -> tuple[Model, HeldOut, int | None]:
    """With the number of unchecked labels that were changed, or None if the mistakes show no pattern."""
    table = ledger.trusted_in(study.table)
    teacher = teacher_of(table, study.first, ledger)
    lesson = teacher.lesson if (table.known < 0)[table.counts > 0].any() else None
    with shown_as(f"Refitting {study.card.learner}") as progress:
        model, rows = refit(table, study.choices, study.card.learner, cores, progress, lesson)
    model, rows = set_for_the_truth(model, replace(rows, trusted=study.first.trusted), table.counts, ledger)
    return model, rows, int(teacher.relabelled.sum()) if teacher.saw_a_pattern else None


def teacher_of(table: Table, first: HeldOut, ledger: Ledger) -> BaseTeacher:
    return (Teacher if table.class_count == 2 else ClassTeacher)(
        Likeness(table.inputs), first, ledger.checked
    )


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
    """By an audit of both models, in F1 or in AUC, or in macro F1. Resampling the checks would be too sure
    of itself where a few of them stand for many rows."""
    if new.class_count > 2:
        tallies = tallies_of(ledger, new, old)
        return Interval.of(tallies.measures(0).less(tallies.measures(1)).macro_f1).high < -_BEHIND
    # Each fold had a threshold of its own, so the alarms are lifted above all other rows.
    scores = np.array([ranks_of(model.scores) + model.flagged for model in (new, old)])
    scored = Scored(["new", "old"], scores, np.ones(2), old.labels)
    known, weights = (
        np.maximum(ledger.checked, ledger.strata.rows.trusted),
        design.weights(ledger.strata, ledger.checked),
    )
    truth = Labellings(scored, Strata.cut(scored.as_one()), known, weights, stream(0, "review"))
    ours, theirs = measures(truth, scored)
    return any(Interval.of(ours[name] - theirs[name]).high < -_BEHIND for name in ("f1", "auc"))
