"""Planning a target: which jobs it selects, and the steps from their results to its report."""

import itertools
import json
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from rollbench.errors import UserError
from rollbench.files import checksum, fingerprint, write_text
from rollbench.locations import ROOT
from rollbench.experiment.catalogue import Catalogue, require
from rollbench.digest import code_digest
from rollbench.experiment.jobs import training_steps
from rollbench.experiment.steps import Step

FOLDERS = {"all": "results", "quick": "results/quick", "everything": "results/everything"}
SLICES = "results/slices"
REPORT_FOLDER = f"{SLICES}/[^/]+|" + "|".join(sorted(FOLDERS.values(), reverse=True))
GRADIENTS = "results/studies/gradients.parquet"


@dataclass(frozen=True)
class Selection:
    scope: str
    folder: str
    datasets: list[str]
    protocols: list[str]
    studies: list[str]


def _unique(*lists: Any) -> list[Any]:
    return list(dict.fromkeys(itertools.chain(*lists)))


def select(catalogue: Catalogue, folder: str) -> Selection:
    config = catalogue.config
    datasets, protocols, studies = (
        _unique(config["datasets"], config["tables"]),
        config["protocols"],
        config["studies"],
    )
    scope = next((name for name, own in FOLDERS.items() if own == folder), "slice")
    if scope == "quick":
        datasets, studies = config["quick"]["datasets"], []
    elif scope == "everything":
        datasets = _unique(datasets, config["everything"]["datasets"])
        protocols, studies = _unique(protocols, config["everything"]["protocols"]), list(catalogue.studies)
    elif scope == "slice":
        datasets = [folder.removeprefix(f"{SLICES}/")]
        require("data set", datasets[0], catalogue.datasets)
    if not datasets:
        raise UserError("The config selects no data: name a data set in `datasets`, or a table in `tables`.")
    return Selection(scope, folder, datasets, protocols, studies)


def _studies(catalogue: Catalogue, selection: Selection) -> list[dict[str, Any]]:
    keel = [name for name in selection.datasets if catalogue.datasets[name]["benchmark"] == "keel"]
    studies = [{"description": "", **catalogue.studies[name], "name": name} for name in selection.studies]
    return [study | {"datasets": keel} for study in studies if keel]


def _training(catalogue: Catalogue, grids: list[dict[str, Any]]) -> list[Step]:
    triples = []
    for grid in grids:
        for protocol, dataset in itertools.product(grid["protocols"], grid["datasets"]):
            catalogue.check_equal_budgets(protocol, dataset, grid["losses"])
            triples += [(protocol, dataset, loss) for loss in grid["losses"]]
    return [step for triple in _unique(triples) for step in training_steps(catalogue, *triple)]


def _describe(catalogue: Catalogue, selection: Selection, jobs: list[Step]) -> dict[str, Any]:
    """All that the analysis and the report know of the experiment."""
    config = catalogue.config
    datasets = {
        name: {"name": name, "benchmark": catalogue.datasets[name]["benchmark"], "prepared": {}, "model": {}}
        for name in selection.datasets
    }
    for job in jobs:
        entry, protocol = datasets[job.settings["dataset"]], job.settings["protocol"]
        entry["prepared"][protocol] = job.settings["prepared"]
        entry["model"][protocol] = job.settings["training"]["model"]["kind"]
    target = {"all": "", "slice": f"{selection.folder}/report.html"}.get(selection.scope, selection.scope)
    return {
        "scope": selection.scope,
        "command": f"snakemake --cores 2 {target}".strip(),
        "datasets": list(datasets.values()),
        "losses": [
            {key: catalogue.losses[name][key] for key in ("method", "citation", "params")}
            | {"name": name, "main": name in config["losses"]}
            for name in _unique(job.settings["loss"] for job in jobs)
        ],
        "protocols": [
            {key: catalogue.protocols[name].get(key) for key in ("description", "extends")}
            | {"name": name, "main": name in selection.protocols}
            for name in _unique(job.settings["protocol"] for job in jobs)
        ],
        "jobs": [
            {"folder": str(PurePosixPath(job.output).parent), "settings": job.settings, "code": job.code}
            for job in jobs
        ],
        "analysis": config["analysis"],
    }


def _plan_file(plan: dict[str, Any]) -> Step:
    # Kept in .snakemake, so that deleting that folder makes aggregation check every result again.
    path = Path(".snakemake/plans", f"{fingerprint(plan)}.json")
    if not path.exists():
        write_text(path, json.dumps(plan, sort_keys=True))
    return Step("", {}, path.as_posix())


def _step(module: str, settings: dict[str, Any], output: str, *needs: Step) -> Step:
    return Step(module, settings, output, code_digest(module), needs)


def gradients_step() -> Step:
    return _step("rollbench.analysis.gradients", {}, GRADIENTS)


def report_step(catalogue: Catalogue, folder: str) -> Step:
    selection = select(catalogue, folder)
    studies = _studies(catalogue, selection)
    main = {
        "protocols": selection.protocols,
        "datasets": selection.datasets,
        "losses": catalogue.config["losses"],
    }
    jobs = _training(catalogue, [main, *studies])
    extras = [gradients_step()] if any(study.get("gradient_profile") for study in studies) else []
    additions = {"studies": studies, "gradients": GRADIENTS if extras else None}
    plan = _plan_file(_describe(catalogue, selection, jobs) | additions)

    settings = {"plan": plan.output, "folder": folder}
    prepared = {job.needs[0].output: job.needs[0] for job in jobs}.values()
    metrics = _step(
        "rollbench.analysis.aggregate", settings, f"{folder}/metrics.parquet", plan, *jobs, *prepared
    )
    tables = _step("rollbench.reporting.tables", settings, f"{folder}/tables/degradation.parquet", metrics)
    figures = _step("rollbench.reporting.figures", settings, f"{folder}/figures", metrics, *extras)
    templates = fingerprint(
        [checksum(file) for file in sorted((ROOT / "report").rglob("*")) if file.is_file()]
    )
    settings = settings | {"templates": templates}
    return _step("rollbench.reporting.page", settings, f"{folder}/report.html", metrics, tables, figures)
