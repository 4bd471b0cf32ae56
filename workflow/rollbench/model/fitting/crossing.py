"""Train every learner on every run, on several cores. Which fits are made never depends on their number."""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from rollbench.base.randomness import stream
from rollbench.learners.classical import Classical
from rollbench.learners.data import TEST, Run
from rollbench.learners.interface import Fitted, Scorer
from rollbench.learners.scorers import Average
from rollbench.model.fitting.classes import fit_classes
from rollbench.model.fitting.contenders import Contender
from rollbench.model.fitting.joint.learners import is_summary_alone
from rollbench.model.predicting.joint_scorers import JointAverage, JointSummary
from rollbench.tables.table import Table

#: Takes the number of fits that are done, and of all.
Progress = Callable[[int, int], None]
_REFERENCE_ROWS = 2000


@dataclass(frozen=True)
class Fits:
    """Of one learner, by run. Their scorers and test scores are all on one scale."""

    of_run: dict[Run, Fitted]
    #: Whether the scores treat the classes as about equally common, as those of a text alone do.
    balanced: bool = False

    @property
    def failure(self) -> str | None:
        failed = (fit.reason or "it diverged" for fit in self.of_run.values() if fit.test_scores is None)
        return next(failed, None)

    def test_scores(self, runs: Sequence[Run]) -> np.ndarray:
        """For each row of the table, with NaN where none of these runs tests it."""
        columns = np.shape(self.of_run[runs[0]].test_scores)[1:]  # type: ignore[arg-type]
        scores = np.full((len(runs[0].parts), *columns), np.nan)
        for run in runs:
            scores[run.parts == TEST] = self.of_run[run].test_scores
        return scores

    def average(self, runs: Sequence[Run]) -> Average:
        parts = [scorer for run in runs if isinstance(scorer := self.of_run[run].scorer, Average)]
        weights = np.concatenate([part.weights for part in parts]) / len(parts)
        members = tuple(member for part in parts for member in part.members)
        return type(parts[0])(members, weights, np.mean([part.bias for part in parts], axis=0).tolist())


def _standardised(scorer: Scorer, reference: Any) -> Average:
    """Several columns keep their sizes beside each other."""
    if isinstance(scorer, JointSummary):  # It has set its own scale and level.
        return JointAverage((scorer,), np.ones(1), 0)
    scores = scorer.score(reference)
    if scores.ndim == 1:
        return Average.of([scorer], [scores])
    centred = scores - (means := scores.mean(0, dtype=float))
    spread = max(float((centred - centred.mean(1, keepdims=True)).std()), 1e-9)
    return JointAverage((scorer,), np.array([1 / spread]), -means / spread)


def _is_member(guest: Contender, host: Contender) -> bool:
    """Whether a member of `host` fits just as `guest` does, so that `guest` need not be trained."""
    own = guest.learner
    member = host.learner.members.get(own.training.method)
    return isinstance(member, Classical) and isinstance(own, Classical) and member.settings == own.settings


def cross(
    table: Table,
    contenders: Sequence[Contender],
    runs: Sequence[Run],
    kept: Sequence[Run],
    cores: int,
    progress: Progress,
    weights: Mapping[Run, np.ndarray] | None = None,
) -> dict[str, Fits]:
    """Only the runs that are `kept` keep their scorers. A run may have `weights` of its own for the rows."""
    hosts = {guest: host for guest in contenders for host in contenders if _is_member(guest, host)}
    data = table.arrays
    # Standardised on its own test rows, a fold that is one safe site would look as risky as any other.
    reference = table.inputs[stream(0, "folds").permutation(len(table.labels))[:_REFERENCE_ROWS]]

    def on_one_scale(run: Run, fitted: Fitted) -> Fitted:
        if fitted.scorer is None or fitted.test_scores is None:
            return fitted.without_scorers()
        scorer = _standardised(fitted.scorer, reference)
        scores = scorer.combine(fitted.test_scores[None])
        return replace(fitted, scorer=scorer if run in kept else None, test_scores=scores, members={})

    def train(contender: Contender, some: Sequence[Run]) -> list[tuple[str, Run, Fitted]]:
        guests = [guest for guest, host in hosts.items() if host is contender]
        found = []
        weighted = replace(data, weights=weights[some[0]]) if weights else data
        for run, fitted in fit_classes(contender.learner, weighted, some, table.class_count, reference):
            of_guests = {guest.name: fitted.members[guest.learner.training.method] for guest in guests}
            for name, own in (of_guests | {contender.name: fitted}).items():
                found.append((name, run, on_one_scale(run, own)))
        return found

    def tasks(some: Sequence[Contender]) -> Iterator[tuple[Contender, Sequence[Run]]]:
        for contender in some:
            # Networks train many runs in little more time than one.
            shares = [runs] if contender.entry.is_network and not weights else [[run] for run in runs]
            yield from ((contender, share) for share in shares)

    trained = [contender for contender in contenders if contender not in hosts]
    ours = [contender for contender in trained if not contender.entry.outside_code]
    # Other people's code may not bear threads.
    outside = (train(*task) for task in tasks([each for each in trained if each not in ours]))
    fits: dict[str, dict[Run, Fitted]] = {contender.name: {} for contender in contenders}
    progress(0, total := len(contenders) * len(runs))
    # Both settings belong to the process, so a thread that restored one would take it from the others.
    with threadpool_limits(1), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        parallel = Parallel(cores, backend="threading", return_as="generator_unordered", batch_size=1)
        for found in chain(parallel(delayed(train)(*task) for task in tasks(ours)), outside):
            for name, run, fitted in found:
                fits[name][run] = fitted
            progress(sum(map(len, fits.values())), total)
    return {
        each.name: Fits(
            {run: fits[each.name][run] for run in runs},
            table.class_count > 2 and bool(data.terms) and is_summary_alone(each.learner, data),
        )
        for each in contenders
    }
