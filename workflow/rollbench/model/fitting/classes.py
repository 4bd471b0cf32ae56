"""Any learner on any number of classes: each class against the rest, on the same runs."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from rollbench.learners.data import TEST, TRAIN, VALIDATION, Arrays, Run
from rollbench.learners.interface import Fitted, Learner
from rollbench.learners.scorers import Average
from rollbench.learners.summarising import fit_runs
from rollbench.model.fitting.columns import classes_scored
from rollbench.model.fitting.joint import learners as joint
from rollbench.model.predicting.joint_scorers import JointSummary, SideBySide


def fit_classes(
    learner: Learner, data: Arrays, runs: Sequence[Run], class_count: int, reference: Any
) -> Iterator[tuple[Run, Fitted]]:
    """As `fit_runs`, with a column of scores for each of `classes_scored`.

    Columns that are fitted apart are standardised by their scores for the `reference` rows.
    """
    scored = classes_scored(class_count)
    if len(scored) == 1:
        yield from fit_runs(learner, data, runs)
    elif learner.training.method in joint.METHODS:
        yield from ((run, joint.fit_jointly(learner, data, run, class_count)) for run in runs)
    else:
        columns = [_against_the_rest(learner, data, runs, label) for label in scored]
        for run in runs:
            yield run, _side_by_side([_standardised(own.get(run), reference) for own in columns], run)


def _against_the_rest(learner: Learner, data: Arrays, runs: Sequence[Run], label: int) -> dict[Run, Fitted]:
    """A run that has too few rows of the class is left out."""
    originals = {own: run for run in runs if (own := _of_class(run, label)).has_both_classes()}
    data = replace(data, labels=(data.labels == label).astype(np.int8))
    fits = fit_runs(learner, data, list(originals)) if originals else ()
    return {originals[own]: fitted for own, fitted in fits}


def _of_class(run: Run, label: int) -> Run:
    """If no row of a rare class validates, one that would have trained does."""
    is_positive, parts = run.labels == label, run.parts.copy()
    if not is_positive[parts == VALIDATION].any():
        parts[np.flatnonzero(is_positive & (parts == TRAIN))[:1]] = VALIDATION
    return Run(run.seed, parts, is_positive.astype(np.int8))


def _standardised(fitted: Fitted | None, reference: Any) -> Fitted | None:
    if not fitted or not fitted.scorer or fitted.test_scores is None:
        return fitted
    scorer = Average.of([fitted.scorer], [fitted.scorer.score(reference)])
    return replace(fitted, scorer=scorer, test_scores=scorer.combine(fitted.test_scores[None]))


def _side_by_side(columns: Sequence[Fitted | None], run: Run) -> Fitted:
    fits = [fitted for fitted in columns if fitted]
    if failed := [fitted for fitted in fits if fitted.test_scores is None]:
        return failed[0]
    if not fits:
        return Fitted(None, None, {}, np.nan, 0, reason="no class has enough rows")
    zeros = np.zeros(len(run.rows(TEST)))
    scorers = [fitted.scorer if fitted else _silent() for fitted in columns]
    return Fitted(
        SideBySide(tuple(filter(None, scorers))) if all(scorers) else None,
        np.column_stack([zeros if not fitted else np.asarray(fitted.test_scores) for fitted in columns]),
        {},
        float(np.mean([fitted.validation_auc for fitted in fits])),
        sum(fitted.seconds for fitted in fits),
    )


def _silent() -> JointSummary:
    """It gives every row 0."""
    none = np.empty(0, dtype=np.int32)
    return JointSummary(none, none, np.empty(0), np.empty(0), np.zeros(1))
