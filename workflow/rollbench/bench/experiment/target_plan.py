"""The plan of a target: all that the analysis and the report will know of it."""

from rollbench.bench.experiment.budgets import grid_size
from rollbench.bench.experiment.config import unique
from rollbench.bench.experiment.describing import (
    describe_collections,
    describe_dataset,
    describe_learner,
    describe_protocol,
    switches_of,
)
from rollbench.bench.experiment.plan import Plan, PlannedStudy
from rollbench.bench.experiment.preparations import prepared_file
from rollbench.bench.experiment.targets import Target
from rollbench.bench.runs.orders import without_recipe

#: Keys that say where things are on this machine, and decide no result.
_PLACES = {"sources", "mirrors", "loss_path", "checkpoint_seconds", "jobs_per_gpu", "learners_per_job"}


def plan_of(target: Target) -> Plan:
    catalogue = target.catalogue
    jobs = [target.grid.training_job(*packet) for packet in target.packets]
    collections = catalogue.members([job.dataset for job in jobs]) | target.datasets
    protocols: dict[str, list[str]] = {}
    settings = dict.fromkeys(unique(target.losses, *(study.losses for study in target.studies.values())), 1)
    for job in jobs:
        protocols[job.dataset] = unique(protocols.get(job.dataset, []), [job.protocol])
        for order in job.orders:
            loss = without_recipe(order.loss)
            settings[loss] = max(settings[loss], grid_size(order.training.grid))
    return Plan(
        scope=target.scope,
        command=target.command,
        collections=describe_collections(collections.values()),
        datasets=[
            describe_dataset(catalogue, name, collections[name], name in target.datasets).model_copy(
                update={
                    "switches": {p: switches_of(catalogue, p, name) for p in own},
                    "prepared": {p: prepared_file(catalogue, p, name) for p in own},
                }
            )
            for name, own in protocols.items()
        ],
        losses=[describe_learner(catalogue, name, name in target.losses, n) for name, n in settings.items()],
        protocols=[
            describe_protocol(catalogue, name, name in target.protocols)
            for name in unique(*protocols.values())
        ],
        studies=[
            PlannedStudy(name=name, **study.model_dump(exclude={"target"}))
            for name, study in target.studies.items()
        ],
        comparator=target.comparator,
        skipped=target.skipped,
        real_noise=target.entry.real_noise,
        absent=target.absent,
        analysis=catalogue.config.analysis,
        gradients=next(iter(target.gradients), None),
        config=catalogue.config.model_dump(mode="json", exclude_unset=True, exclude=_PLACES),
    )
