"""The job that stores, for each seed, the parts and the labels under each condition.

It also decides which data sets are used. It goes by counts of labels alone, so no result has a say.
"""

from collections.abc import Sequence
from itertools import islice

import numpy as np

from rollbench.base.stamped import write_arrays
from rollbench.base.wording import counted
from rollbench.bench.conditions.drawing import Split, SplitJob
from rollbench.bench.conditions.runs import NoisyRun, draw_runs
from rollbench.bench.conditions.splits import TooFewError
from rollbench.bench.jobs.job import Job
from rollbench.bench.prepared import Prepared, tasks_in
from rollbench.learners.data import TEST, TRAIN, UNUSED, VALIDATION


def _share_of_positives(data: Prepared) -> float:
    return float((data.labels if data.cuts is None else data.labels[data.cuts[0] != UNUSED]).mean())


def _check_counts(data: Prepared, runs: Sequence[NoisyRun], split: Split) -> None:
    if split.most_positives and (share := _share_of_positives(data)) > split.most_positives:
        raise TooFewError(
            f"Positives are not rare in it: {share:.0%} of rows, and the limit is {split.most_positives:.0%}."
        )

    def to_learn_from(run: NoisyRun) -> int:
        # Injected noise may take any number of positives away, and must not decide what is left out.
        labels = run.labels if run.noise in data.label_sets else data.labels
        return int(labels[np.isin(run.parts, (TRAIN, VALIDATION))].sum())

    seen, tested = min(map(to_learn_from, runs)), min(run.labels[run.parts == TEST].sum() for run in runs)
    if min(seen, tested) < (fewest := split.fewest_positives or 0):
        raise TooFewError(
            f"It has {seen:,} positives to learn from and {tested:,} to test on, and needs {fewest} of each."
        )


def _counted_runs(data: Prepared, settings: SplitJob) -> list[NoisyRun]:
    runs = draw_runs(data, settings.drawing, settings.seeds, settings.conditions)
    _check_counts(data, runs, settings.drawing.split)
    return runs


def _has_enough(data: Prepared, settings: SplitJob) -> bool:
    given = [condition for condition in settings.conditions if not condition.is_injected]
    try:
        return bool(_counted_runs(data, settings.model_copy(update={"conditions": given})))
    except TooFewError:
        return False


def _check_rarity(settings: SplitJob, most: int) -> None:
    """Ties go to the task whose name comes first."""
    tasks = {
        task: Prepared.load(settings.prepared, task, with_features=False)
        for task in tasks_in(settings.prepared)
    }
    order = sorted(tasks, key=lambda task: (_share_of_positives(tasks[task]), task))
    rarer = (task for task in order[: order.index(settings.task)] if _has_enough(tasks[task], settings))
    if len(list(islice(rarer, most))) == most:
        raise TooFewError(f"Its source gives only {counted(most, 'task')}: those with the rarest positives.")


def runs_if_chosen(data: Prepared, settings: SplitJob) -> list[NoisyRun]:
    """A `TooFewError` says why a data set is left out."""
    runs = _counted_runs(data, settings)
    if settings.task and (most := settings.drawing.split.most_tasks):
        _check_rarity(settings, most)
    return runs


def run(settings: SplitJob, job: Job) -> None:
    seeds, conditions, split = settings.seeds, settings.conditions, settings.drawing.split
    data = Prepared.load(settings.prepared, settings.task, with_features="region" in dict(conditions))
    try:
        runs = runs_if_chosen(data, settings)
    except TooFewError as reason:
        if not (split.fewest_positives or split.most_positives or split.most_tasks):
            raise
        write_arrays(job.output, {}, {"left_out": str(reason)})
        return
    arrays = {
        "parts": np.array([run.parts for run in runs[:: len(conditions)]]),
        "labels": np.array([run.labels for run in runs]).reshape(len(seeds), len(conditions), -1),
    }
    rates = [run.noise_rate for run in runs[: len(conditions)]]
    write_arrays(job.output, arrays, {"seeds": seeds, "conditions": conditions, "rates": rates})
