"""The default learners with a column of scores for each class, at little more than the cost of one column.

They take the settings of their namesakes in `learners`. Cross-entropy on the validation rows chooses.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import cycle
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax
from sklearn import config_context

from rollbench.learners.classical import Rows
from rollbench.learners.data import TEST, TRAIN, VALIDATION, Arrays, Run
from rollbench.learners.interface import Fitted, Learner, Point, Scorer
from rollbench.learners.scorers import Summarised
from rollbench.model.fitting.joint import smooth, summaries, trees
from rollbench.model.fitting.joint.task import Task
from rollbench.model.predicting.joint_scorers import JointAverage
from rollbench.stats.auc import auc

#: From the settings of a grid to the scorers among which validation chooses.
_CANDIDATES: dict[str, Callable[[Sequence[Any], Task], Iterator[Scorer]]] = {
    "logistic": smooth.lines,
    "forest": trees.forests,
    "boosting": trees.boosted,
}
METHODS = (*_CANDIDATES, "blend")
#: How hard a blend's weights are drawn towards equal ones, in the cross-entropy of so many rows.
_PULL = 10
#: The summaries of a run and their scores, which all its learners share.
_summarised: WeakKeyDictionary[Run, tuple[Any, np.ndarray]] = WeakKeyDictionary()


def is_summary_alone(learner: Learner, data: Arrays) -> bool:
    """A summary is a linear model already, so `logistic` has nothing to add to a single one."""
    return learner.training.method == "logistic" and summaries.is_one_summary(data)


def fit_jointly(learner: Learner, data: Arrays, run: Run, class_count: int) -> Fitted:
    test = run.rows(TEST)
    if is_summary_alone(learner, data):
        (design,), seen = summaries.designs(data), np.flatnonzero(np.isin(run.parts, (TRAIN, VALIDATION)))
        summary = summaries.fit_summary(data, design, seen, run.labels[seen], class_count)
        return Fitted(summary, summary.score(data.inputs[test]), {}, np.nan, 0)

    if run not in _summarised:
        _summarised[run] = summaries.fit_summaries(data, run, class_count)
    (fitted_summaries, scores), kept = _summarised[run], summaries.plain_columns(data)
    features = np.hstack([data.features[:, kept], scores]) if fitted_summaries else data.features
    train, validation = (
        Rows(features[rows], run.labels[rows], weights=data.weights_of(rows))
        for rows in map(run.rows, (TRAIN, VALIDATION))
    )
    task = Task(train, validation, class_count, run.seed)

    def tested(scorer: Scorer, point: Point) -> Fitted:
        whole = Summarised(kept, fitted_summaries, scorer) if fitted_summaries else scorer
        validated = mean_auc(scorer.score(validation.features), validation.labels)
        return Fitted(whole, scorer.score(features[test]), point, validated, 0)

    with config_context(skip_parameter_validation=True):
        if learner.training.method != "blend":
            return tested(*_tuned(learner, task))
        members = {name: _tuned(member, task) for name, member in learner.members.items()}
        scorers = [scorer for scorer, _ in members.values()]
        if (grid := learner.params.members.get("networks")) is not None:  # type: ignore[attr-defined]
            rates = grid.get("learning_rate", [0.01])
            scorers.append(_best(smooth.networks(rates, task), [{}], task)[0])
    point = {key: value for _, own in members.values() for key, value in own.items()}
    blend = tested(_blended(scorers, task), point)
    return replace(blend, members={name: tested(*member) for name, member in members.items()})


def _tuned(learner: Any, task: Task) -> tuple[Scorer, Point]:
    return _best(_CANDIDATES[learner.training.method](learner.settings, task), learner.points, task)


def _best(scorers: Iterator[Scorer], points: Sequence[Point], task: Task) -> tuple[Scorer, Point]:
    pairs = zip(scorers, cycle(points))
    return min(pairs, key=lambda pair: task.loss(pair[0].score(task.validation.features)))


def _blended(scorers: Sequence[Scorer], task: Task) -> JointAverage:
    """With the weights under which the validation labels are likeliest."""
    scores = np.array([scorer.score(task.validation.features) for scorer in scorers], dtype=float)
    labels, equal = task.validation.labels, np.full(len(scorers), 1 / len(scorers))
    counts = np.ones(len(labels)) if task.validation.weights is None else task.validation.weights
    targets, pull = np.eye(task.class_count)[labels], _PULL / counts.sum()

    def objective(weights: np.ndarray) -> tuple[float, np.ndarray]:
        blend = np.tensordot(weights, scores, 1)
        errors = (softmax(blend, axis=1) - targets) * counts[:, None] / counts.sum()
        gap = weights - equal
        return task.loss(blend) + pull * gap @ gap, np.tensordot(scores, errors) + 2 * pull * gap

    weights = minimize(objective, equal, jac=True, bounds=[(0, None)] * len(scorers)).x
    useful = np.flatnonzero(weights > 0) if weights.any() else np.arange(len(weights))
    return JointAverage(tuple(scorers[place] for place in useful.tolist()), weights[useful], 0)


def mean_auc(scores: np.ndarray, labels: np.ndarray) -> float:
    present = np.unique(labels)
    return float(auc(scores.T[present], labels == present[:, None]).mean())
