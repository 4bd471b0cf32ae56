"""From a catalogue's names to what a plan says of them."""

from collections.abc import Iterable

from rollbench.base.layers import layered
from rollbench.bench.experiment.catalogue import Catalogue
from rollbench.bench.experiment.plan import PlannedCollection, PlannedDataset, PlannedLearner, PlannedProtocol
from rollbench.bench.sources.collection import Collection, TaskCollection
from rollbench.learners.switches import Switches


def switches_of(catalogue: Catalogue, protocol: str, dataset: str) -> Switches:
    return layered(Switches, catalogue.switches(protocol, dataset))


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
