"""The job that stores, for each seed, the parts and the labels under each condition."""

import numpy as np

from rollbench.base.stamped import write_arrays
from rollbench.bench.conditions.choice import runs_if_chosen
from rollbench.bench.conditions.drawing import SplitJob
from rollbench.bench.conditions.splits import TooFewError
from rollbench.bench.jobs.job import Job
from rollbench.bench.prepared import Prepared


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
