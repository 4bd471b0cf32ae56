"""Running a target's jobs in this process and the working folder, which spares Snakemake's time."""

import re
from pathlib import Path

import pandas as pd
from image_fixtures import embed_parts

from rollbench.base.files import write_text
from rollbench.bench.conditions import split_job
from rollbench.bench.experiment.catalogue import Catalogue
from rollbench.bench.experiment.config import load_config
from rollbench.bench.experiment.preparations import preparation_of
from rollbench.bench.jobs import digest
from rollbench.bench.jobs.job import Job
from rollbench.bench.launch.reports import Reports
from rollbench.bench.metrics import aggregate, trainer_check
from rollbench.bench.planning import published
from rollbench.bench.planning.grid import Grid
from rollbench.bench.planning.reproduction import reproduction
from rollbench.bench.runs import train
from rollbench.bench.sources import jobs, prepare
from rollbench.bench.sources.fetching import inputs


def new_grid(*layers, **config):
    """As a new call of Snakemake would see things."""
    for module in (inputs, jobs, published, aggregate):
        for function in vars(module).values():
            if getattr(function, "__module__", None) == module.__name__ and hasattr(function, "cache_clear"):
                function.cache_clear()
    return Grid(Catalogue(load_config(*layers, config)))


def forget_code():
    for function in vars(digest).values():
        if hasattr(function, "cache_clear"):
            function.cache_clear()


def run_target(*layers, folder="results", check_trainer=False, **config):
    """Run what is missing up to the metrics, and return those. `versus`'s slow check runs on request."""
    grid = new_grid(*layers, **config)
    reports, catalogue = Reports(grid, will_run=lambda: True), grid.catalogue
    for packet, bundle in zip(reports.target(folder).packets, reports.bundles(folder), strict=True):
        job = grid.training_job(*packet)
        if not Path(job.prepared).exists():
            preparation = preparation_of(catalogue, job.protocol, job.dataset)
            embed_parts(preparation, catalogue.places)
            prepare.run(preparation, Job(Path(job.prepared)))
        if not Path(job.splits).exists():
            split_job.run(grid.split_job(*packet[:4]), Job(Path(job.splits)))
        if not bundle.file("json").exists():
            train.run(job, Job(bundle.file("json")))
    for file in reports.trainer_check(folder):
        if check_trainer:
            trainer_check.run(reproduction(reports.target(folder).protocols[0]), Job(Path(file)))
        else:
            write_text(file, "{}")
    write_text(reports.plan_file(folder), reports.aggregation(folder).model_dump_json())
    aggregate.run(reports.aggregate_job(folder), Job(Path(folder, "metrics.parquet")))
    return pd.read_parquet(f"{folder}/metrics.parquet")


def runs_trained(log):
    """By learner, from what training jobs have logged."""
    counts = {}
    for loss, count in re.findall(r"(\S+): \d+ runs are finished, and ([1-9]\d*) to train", log):
        counts[loss] = counts.get(loss, 0) + int(count)
    return counts
