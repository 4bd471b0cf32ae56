"""From a target and its catalogue's names to the plan: all that the analysis and the report will know."""

from collections import defaultdict
from collections.abc import Iterable

from rollbench.bench.experiment.catalogue import Catalogue, grid_size
from rollbench.bench.experiment.config import stated, unique
from rollbench.bench.experiment.preparations import prepared_file
from rollbench.bench.planning.plan import (
    Plan,
    PlannedCollection,
    PlannedDataset,
    PlannedLearner,
    PlannedProtocol,
    PlannedStudy,
)
from rollbench.bench.planning.targets import Target
from rollbench.bench.runs.keys import without_recipe
from rollbench.bench.sources.collection import Collection, TaskCollection
from rollbench.learners.switches import Switches


def describe_collections(collections: Iterable[Collection]) -> list[PlannedCollection]:
    return [
        PlannedCollection(
            name=name,
            title=collection.title,
            pooled=collection.pooled,
            own=collection.own,
            thesis_benchmark=name if collection.in_thesis else None,
            task_noun=collection.task_noun if isinstance(collection, TaskCollection) else "",
        )
        for name, collection in {collection.name: collection for collection in collections}.items()
    ]


def describe_dataset(catalogue: Catalogue, name: str, collection: Collection, main: bool) -> PlannedDataset:
    entry = catalogue.datasets[name]
    tasks_of, loader = catalogue.tasks_of.get(name), catalogue.loader(name)
    if isinstance(loader, TaskCollection) and loader.sources:  # Only one source's tasks share their rows.
        tasks_of = tasks_of and catalogue.source(name)
    return PlannedDataset(
        name=name,
        collection=collection.name,
        family=catalogue.family(name),
        main=main,
        task=catalogue.task(name),
        tasks_of=tasks_of,
        positive_share=entry.positive_share,
        thins=entry.keel_set if entry.positive_share and entry.keel_set != name else None,
    )


def describe_learner(catalogue: Catalogue, name: str, main: bool, settings: int) -> PlannedLearner:
    entry = catalogue.losses[name]
    kind = "estimator" if entry.estimator else "loss"
    return PlannedLearner(
        name=name,
        method=str(entry.method),
        description=entry.description or (f"Your own {kind}, {entry.outside_code}" if entry.is_users else ""),
        citation=entry.citation,
        extends=entry.extends,
        params=entry.params,
        main=main,
        own=entry.is_users,
        is_network=catalogue.is_network(name),
        settings=settings,
    )


def describe_protocol(catalogue: Catalogue, name: str, main: bool) -> PlannedProtocol:
    entry = catalogue.protocols[name]
    return PlannedProtocol(
        name=name, description=entry.description, extends=entry.extends, main=main, recipes=entry.recipes
    )


def plan_of(target: Target) -> Plan:
    catalogue = target.catalogue
    jobs = [target.grid.training_job(*packet) for packet in target.packets]
    collections = catalogue.members([job.dataset for job in jobs]) | target.datasets
    settings = dict.fromkeys(unique(target.losses, *(study.losses for study in target.studies.values())), 1)
    switches: dict[str, dict[str, Switches]] = defaultdict(dict)
    for job in jobs:
        names = target.grid.catalogue_for(job.protocol, job.dataset, job.sampling)
        switches[job.dataset][job.protocol] = names.shared_switches(job.protocol, job.dataset)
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
                    "switches": own,
                    "prepared": {p: prepared_file(catalogue, p, name) for p in own},
                }
            )
            for name, own in switches.items()
        ],
        losses=[describe_learner(catalogue, name, name in target.losses, n) for name, n in settings.items()],
        protocols=[
            describe_protocol(catalogue, name, name in target.protocols)
            for name in unique(*switches.values())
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
        config=stated(catalogue.config),
        older_settings=target.older_settings,
    )
