"""How a data set is prepared for a protocol: which features, and in which file."""

from functools import cache

from rollbench.base.errors import UserError, require
from rollbench.bench.experiment.catalogue import Catalogue
from rollbench.bench.experiment.entries import DatasetEntry
from rollbench.bench.sources.collection import DataSettings, TaskCollection
from rollbench.bench.sources.embedding.backbones import as_folder, find_backbone, from_folder, hub_model
from rollbench.bench.sources.jobs import OWN_SIZE, Preparation, plan_preparation
from rollbench.bench.sources.registry import collections


def form_of(catalogue: Catalogue, protocol: str, dataset: str) -> str:
    """A name for the features that a protocol asks of a data set. `preparation` reads it back."""
    switches, has_images = catalogue.switches(protocol, dataset), catalogue.loader(dataset).images
    if (switches.model.kind == "mlp") != (not has_images or bool(switches.backbone)):
        kind = switches.model.kind
        takes = "features: give it a `backbone`" if kind == "mlp" else "CIFAR images, without a `backbone`"
        raise UserError(f"The model of the data set {dataset!r} is {kind!r}, which takes {takes}.")
    if catalogue.loader(dataset).kind == "table":
        return switches.features
    if not switches.backbone:
        return "raw"
    find_backbone(switches.backbone)
    if not (switches.image_size or hub_model(switches.backbone)):
        raise UserError(f"The data set {dataset!r} has a backbone, so it needs an `image_size`.")
    return f"{as_folder(switches.backbone)}@{switches.image_size or OWN_SIZE}"


@cache
def preparation(catalogue: Catalogue, source: str, form: str) -> Preparation:
    backbone, embedded, size = form.partition("@")
    features: dict[str, object] = {"features": form}
    if embedded:
        features = {"backbone": from_folder(backbone), "image_size": None if size == OWN_SIZE else size}
    with_tasks = (one for one in collections().values() if isinstance(one, TaskCollection))
    if owner := next((one for one in with_tasks if source in (one.sources or [one.name])), None):
        entry = DatasetEntry(benchmark=owner.name)
    else:
        require("data set", source, catalogue.datasets)
        entry = catalogue.datasets[source]
    name = entry.keel_set or source
    described = {"collection": entry.benchmark, "name": name, "table": catalogue.config.tables.get(name)}
    return plan_preparation(DataSettings.model_validate(described | features), catalogue.places)


def preparation_of(catalogue: Catalogue, protocol: str, dataset: str) -> Preparation:
    return preparation(catalogue, catalogue.source(dataset), form_of(catalogue, protocol, dataset))


def prepared_file(catalogue: Catalogue, protocol: str, dataset: str) -> str:
    version = preparation_of(catalogue, protocol, dataset).version
    source, form = catalogue.source(dataset), form_of(catalogue, protocol, dataset)
    return f"results/prepared/{source}/{form}/{version}.npz"
