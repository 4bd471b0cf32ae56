"""The metrics of whatever runs a folder holds, from any released version, with no config to go by."""

from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from rollbench.base.errors import DamagedError
from rollbench.base.layers import layered
from rollbench.base.stamped import Stamp, read_stamp
from rollbench.bench.experiment.catalogue import Catalogue, grid_size
from rollbench.bench.experiment.config import load_config, unique
from rollbench.bench.metrics.aggregate import folder_rows, without_features, write_metrics
from rollbench.bench.metrics.curves import CurveCollector
from rollbench.bench.planning import describing
from rollbench.bench.planning.grid import digest_of
from rollbench.bench.planning.plan import Plan, PlannedDataset, PlannedLearner, PlannedProtocol, PlannedStudy
from rollbench.bench.runs.keys import KEYS, WITH, without_recipe
from rollbench.bench.sources.registry import collections
from rollbench.learners.loading import methods
from rollbench.learners.switches import Switches, Training


def job_settings(stamp: Stamp) -> dict[str, Any]:
    """What a stamp of any released format says, in today's words."""
    settings: dict[str, Any] = {"task": ""} | stamp["settings"]
    return _from_version_1(settings) if stamp["format_version"] == 1 else settings


def _from_version_1(settings: dict[str, Any]) -> dict[str, Any]:
    training = dict(settings["training"])
    training["method"] = settings["method"].rpartition(".")[2]
    training["import_path"] = training.pop("import", None)
    # It named no collection. Its prepared file's name tells, and only ChestX-ray14's labels were `nlp`.
    images = "chestxray14" if settings["conditions"][0][0] == "nlp" else "cifar10n"
    kind = Path(settings["prepared"]).name.partition("-")[0]
    collection = {"table": "table", "data": images}.get(kind, "keel")
    return settings | {"training": training, "collection": collection}


class Found(NamedTuple):
    """A folder of runs, as its stamp describes it."""

    folder: Path
    protocol: str
    dataset: str
    loss: str
    collection: str
    prepared: Path
    task: str
    training: Training
    other_code: bool


def _found(results: Path, folder: Path) -> Found:
    stamp = read_stamp(folder / "runs.parquet")
    settings = job_settings(stamp)
    prepared = results.joinpath(*Path(settings["prepared"]).parts[1:])
    typed = Training.model_validate(settings["training"])
    is_known = typed.method in methods()
    other_code = not is_known or stamp["code_digest"] != digest_of(typed)
    names = {key: settings[key] for key in ("protocol", "dataset", "loss", "collection")}
    return Found(
        folder,
        **names,
        prepared=prepared,
        task=settings["task"],
        training=typed,
        other_code=other_code,
    )


def _plan_from_names(found: list[Found]) -> Plan:
    """Names mean what config.yaml says of them, as far as it knows them."""
    catalogue = Catalogue(load_config())
    config = catalogue.config
    pairs = {(one.protocol, one.loss) for one in found}
    compared = {*config.losses, *config.protocols}
    compared |= {name for entry in config.targets.values() for name in (*entry.losses, *entry.protocols)}
    # Without runs under recipes, those under the plain protocol are the benchmark, and no study of it.
    with_recipes = {name: entry.recipes[0] for name, entry in catalogue.protocols.items() if entry.recipes}
    if with_recipes.keys().isdisjoint(protocol for protocol, _ in pairs):
        compared |= set(with_recipes.values())
    studies, only_studied = [], set()
    for name, study in config.study_settings.items():
        protocols = config.protocols_of(study)
        own = {*study.losses, *protocols} - compared
        if own and pairs >= {(protocol, loss) for protocol in protocols for loss in study.losses}:
            only_studied |= own
            datasets = unique(one.dataset for one in found if not own.isdisjoint((one.protocol, one.loss)))
            described = study.model_dump(include={"description", "losses", "timed"})
            studies.append(PlannedStudy(name=name, protocols=protocols, datasets=datasets, **described))

    datasets_by_name, losses, protocols_by_name = {}, {}, {}
    for one in found:
        collection, training = collections()[one.collection], one.training
        datasets_by_name[one.dataset] = (
            describing.describe_dataset(
                catalogue, one.dataset, collection, not catalogue.datasets[one.dataset].positive_share
            )
            if one.dataset in catalogue.datasets and not collection.own
            else PlannedDataset(name=one.dataset, collection=collection.name, family=one.dataset)
        )
        losses[one.loss] = (
            describing.describe_learner(
                catalogue, one.loss, one.loss not in only_studied, grid_size(training.grid)
            )
            if one.loss in catalogue.losses and catalogue.losses[one.loss].method == training.method
            else PlannedLearner(
                name=one.loss,
                method=training.method,
                params=training.params,
                own=bool(training.import_path),
                is_network=methods().get(training.method, True),
                settings=grid_size(training.grid),
            )
        )
        protocols_by_name[one.protocol] = (
            describing.describe_protocol(catalogue, one.protocol, one.protocol not in only_studied)
            if one.protocol in catalogue.protocols
            else PlannedProtocol(name=one.protocol)
        )
    return Plan(
        scope="folder",
        command="roll-bench report results",
        collections=describing.describe_collections(collections()[one.collection] for one in found),
        datasets=list(datasets_by_name.values()),
        losses=[
            losses[name] for name in unique([name for name in catalogue.losses if name in losses], losses)
        ],
        protocols=list(protocols_by_name.values()),
        studies=studies,
    )


def _informed_by(plan: Plan, metrics: Path) -> Plan:
    """The folder's last report knew the user's own config: its descriptions, studies and analysis."""
    try:
        earlier = Plan.model_validate(read_stamp(metrics)["plan"])
    except (FileNotFoundError, DamagedError, KeyError):
        return plan
    update: dict[str, object] = {"analysis": earlier.analysis, "config": earlier.config}
    for key in ("datasets", "losses", "protocols"):
        known = {entry.name: entry for entry in getattr(earlier, key)}
        update[key] = [known.get(entry.name, entry) for entry in getattr(plan, key)]
    for key in ("collections", "studies"):
        update[key] = list(
            {entry.name: entry for entry in (*getattr(plan, key), *getattr(earlier, key))}.values()
        )
    plan = plan.model_copy(update=update)
    names = {dataset.name for dataset in plan.datasets}
    left_out = [dataset for dataset in earlier.datasets if dataset.left_out and dataset.name not in names]
    return plan.model_copy(update={"datasets": [*plan.datasets, *left_out]})


def _each_run_once(runs: pa.Table) -> pa.Table:
    """Targets that differ in `seeds_per_job` put one seed in different blocks."""
    first: dict[tuple, int] = {}
    for row, key in enumerate(zip(*runs.select(KEYS).to_pydict().values(), strict=True)):
        first.setdefault(key, row)
    return runs.take(list(first.values()))


def aggregate_found(results: Path, output: Path) -> list[Found]:
    found = [_found(results, file.parent) for file in sorted(results.glob("runs/*/*/*/*/runs.parquet"))]
    named = [one for one in found if WITH not in one.loss]
    # A stopped workflow may have trained another recipe of a loss, and not yet the first.
    begun = {(one.protocol, one.dataset, one.loss) for one in named}
    found = [one for one in found if (one.protocol, one.dataset, without_recipe(one.loss)) in begun]
    plan = _informed_by(_plan_from_names(named), results / "metrics.parquet")
    datasets = []
    for dataset in plan.datasets:
        own = [one for one in found if one.dataset == dataset.name]
        # Prepared files may have been deleted for their space. The report then says less of the data.
        prepared = {one.protocol: one.prepared.as_posix() for one in own if one.prepared.exists()}
        switches = {one.protocol: layered(Switches, one.training) for one in own} | dataset.switches
        task = next((one.task for one in own if one.task), dataset.task)
        update = {"prepared": prepared, "switches": switches, "task": task}
        datasets.append(dataset.model_copy(update=update))
    gradients = results / "studies/gradients.parquet"
    plan = plan.model_copy(
        update={"datasets": datasets, "gradients": gradients.as_posix() if gradients.exists() else None}
    )
    tables, curves = [], CurveCollector()
    for one in found:
        data = without_features(one.prepared.as_posix(), one.task) if one.prepared.exists() else None
        tables.append(folder_rows(one.folder, data, curves, one.other_code))
    write_metrics(output, [_each_run_once(pa.concat_tables(tables))], curves, plan)
    return found
