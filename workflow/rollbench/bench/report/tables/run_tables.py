"""The page's tables of data and provenance: wrong labels, failures, learners, budgets and machines."""

import json
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from rollbench.base.wording import counted, listed
from rollbench.bench.about import About
from rollbench.bench.analysis.results import Panel, Results
from rollbench.bench.conditions.condition import Condition
from rollbench.bench.report import text
from rollbench.bench.report.palette import anchor, file_name
from rollbench.bench.report.text import Cell, Row, Table, capital
from rollbench.bench.runs.keys import KEYS
from rollbench.learners.switches import Switches
from rollbench.stats.paired import mean_of

_FLIPS = {"All rows": "all", "Positives": "positives", "Negatives": "negatives"}
_FLIP_COLUMNS = ("flip_rate", "flipped_positives", "flipped_negatives")

PLAIN = "plain"


def flip_table(panel: Panel) -> Table:
    """The measured share of wrong labels: one source's own figures, then those of the runs."""
    stated = defaultdict(list)
    for about in [] if panel.is_pooled else panel.abouts:
        for name, found in about.flip_rates.items():
            stated[Condition(name)].append([getattr(found, key) for key in _FLIPS.values()])
    rates = {condition: list(mean_of(np.array(own, dtype=float), 0)) for condition, own in stated.items()}
    for condition in panel.conditions[1:]:
        loss = next(loss for loss in panel.losses if (loss, condition) in panel.cells)
        rates.setdefault(
            condition, [panel.mean(panel.values(loss, condition, column=c)) for c in _FLIP_COLUMNS]
        )

    def cell(rate: float) -> Cell:
        return Cell(text.MISSING) if np.isnan(rate) else Cell(text.percent(rate), rate)

    rows = [
        {"Labels": Cell(capital(str(condition))), **dict(zip(_FLIPS, map(cell, found), strict=True))}
        for condition, found in rates.items()
    ]
    measured = panel.checked or panel
    changed = "that the noise changed" if panel.is_own else "that are wrong"
    return Table(
        file_name("wrong-labels", panel), f"{measured.subject}: the measured share of labels {changed}.", rows
    )


def failure_table(results: Results) -> Table:
    seeds = defaultdict(list)
    columns = [name for name in (*KEYS, "status", "reason") if name in results.metrics.column_names]
    for run in results.metrics.select(columns).filter(results.column("failed") > 0).to_pylist():
        panel = Panel(results, run["protocol"], (run["dataset"],))
        status = run["status"], run.get("reason") or ""
        seeds[panel, run["loss"], Condition.of(run["noise"], run["noise_rate"]), status].append(run["seed"])
    rows = [
        {
            "Data": Cell(panel.subject),
            "Protocol": Cell(panel.protocol),
            "Learner": Cell(loss),
            "Labels": Cell(panel.name_of(condition)),
            "Status": Cell(status, note=reason),
            "Runs": text.share_cell(
                len(own), len(results.rows[panel.protocol, panel.datasets[0]][loss, condition])
            ),
            "Seeds": Cell(", ".join(map(str, own))),
        }
        for (panel, loss, condition, (status, reason)), own in seeds.items()
    ]
    return Table(file_name("failed-runs", results), "The runs that failed.", rows)


def _distinct(results: Results, *columns: str) -> list[dict]:
    groups = results.metrics.select(columns).group_by(list(columns), use_threads=False)
    return groups.aggregate([([], "count_all")]).to_pylist()


def learner_table(results: Results) -> Table:
    digests = _distinct(results, "loss", "code_digest")
    rows = [
        {
            "Learner": Cell(learner.name, note=learner.description),
            "Parameters": Cell(", ".join(f"{name}: {value}" for name, value in learner.params.items())),
            "Settings tried": text.number_cell(learner.settings, places=0),
            "Source": Cell(learner.citation),
            "Code digest": Cell(
                ", ".join(row["code_digest"] for row in digests if row["loss"] == learner.name)
            ),
        }
        for learner in results.plan.losses
    ]
    return Table(
        file_name("learners", results), "Each learner, and the digest of the code that trained it.", rows
    )


def recipe_name(results: Results, protocol: str, recipe: str) -> str:
    """Such as `decay` for `budgeted-decay`. The first recipe is the plain one."""
    plain = next(iter(results.protocols[protocol].recipes), "")
    return PLAIN if recipe == plain else recipe.removeprefix(f"{plain}-")


def recipe_table(results: Results) -> Table:
    """Empty unless a protocol offers recipes."""
    chosen = defaultdict(list)
    if "recipe" in results.metrics.column_names:
        for row in _distinct(results, "protocol", "loss", "recipe", "dataset"):
            if row["recipe"]:
                chosen[row["protocol"], row["loss"], row["recipe"]].append(row["dataset"])
    rows = [
        {
            "Loss": Cell(loss),
            "Protocol": Cell(protocol),
            "Recipe": Cell(recipe),
            "Data sets": text.number_cell(len(datasets), places=0),
        }
        for (protocol, loss, recipe), datasets in sorted(chosen.items())
    ]
    caption = (
        "The recipe that each loss took, named after the protocol whose optimiser it has. On each data set, "
        "that is the one which did best on the other families of data."
    )
    return Table(file_name("recipes", results), caption, rows)


def network_words(switches: Switches, backbone: str) -> str:
    model = switches.model
    layers = f"a network with hidden layers of {listed(list(map(str, model.hidden)))} units"
    if set(model.hidden) == {"input"}:
        layers = f"a network with {counted(len(model.hidden), 'hidden layer')} as wide as its input"
    words = {"mlp": layers if model.hidden else "a linear model", "small": "a small convolutional network"}
    return words.get(model.kind, model.kind) + (
        f", on {backbone.partition('@')[0]} embeddings" if backbone else ""
    )


def _budget(switches: Switches) -> str:
    steps = switches.batch.per_epoch
    length = counted(switches.epochs * steps, "step") if steps else counted(switches.epochs, "epoch")
    return f"up to {length}, in batches of up to {switches.batch.size:,} rows"


def budget_table(results: Results) -> Table:
    alike = defaultdict(list)
    for dataset in results.plan.datasets:
        for protocol, switches in dataset.switches.items():
            if (protocol, dataset.name) not in results.rows:
                continue
            backbone = dataset.about.get(protocol, About()).backbone
            source = "" if results.collection_of(dataset.name).pooled else dataset.tasks_of or dataset.name
            alike[protocol, source, network_words(switches, backbone), _budget(switches)].append(dataset.name)
    rows = [
        {
            "Protocol": Cell(protocol, note=results.protocols[protocol].description),
            "Data": Cell(Panel(results, protocol, tuple(names)).subject),
            "Model": Cell(capital(network)),
            "Budget": Cell(capital(budget)),
        }
        for (protocol, _, network, budget), names in alike.items()
    ]
    return Table(
        file_name("budgets", results),
        "The model that the losses train, and its budget. The config has any exceptions.",
        rows,
    )


def data_table(results: Results) -> Table:
    alike = defaultdict(list)
    for protocol, name in results.rows:
        panel = Panel(results, protocol, (name,))
        if panel.abouts[0].rows:
            alike[name, panel.abouts[0].checksum].append(panel)
    linked = {name for panel in results.panels for name in panel.datasets}
    rows = [
        {
            "Data set": Cell(first.subject, link=anchor(first) if name in linked else ""),
            "Collection": Cell(first.collections[0].title),
            "Rows": Cell(f"{first.abouts[0].rows:,}", first.abouts[0].rows),
            "Positives": Cell(f"{first.abouts[0].positives:,}", first.abouts[0].positives),
            "Checksum": Cell(checksum[:12]),
            "Protocols": Cell(", ".join(panel.protocol for panel in (first, *others))),
        }
        for (name, checksum), (first, *others) in alike.items()
    ]
    return Table(file_name("data", results), "Each data set, and the checksum of its prepared form.", rows)


def machine_table(results: Results) -> Table:
    # A run lists only the packages that its job had loaded.
    machines: dict[tuple[str, str, bool], tuple[dict[str, set[str]], list[int]]] = {}
    for row in _distinct(results, "processor", "device", "published", "versions"):
        key = (row["processor"] or "not recorded", row["device"], row["published"])
        software, counts = machines.setdefault(key, ({}, []))
        counts.append(row["count_all"])
        for name, version in json.loads(row["versions"]).items():
            software.setdefault(name, set()).add(version)
    is_mixed = len({published for *_, published in machines}) > 1
    rows = [
        {
            "Processor": Cell(processor),
            "Device": Cell(device),
            "Software": Cell(
                ", ".join(f"{name} {' or '.join(sorted(software[name]))}" for name in sorted(software))
            ),
            "Runs": Cell(f"{sum(counts):,}", sum(counts), "published, not rerun" * (published and is_mixed)),
        }
        for (processor, device, published), (software, counts) in machines.items()
    ]
    return Table(file_name("machines", results), "Where the runs were trained.", rows)


def parts_table(parts: Sequence[Results]) -> Table:
    def row(results: Results) -> Row:
        machines = _distinct(results, "processor", "device")
        hardware = dict.fromkeys(m["processor"] if m["device"] == "cpu" else m["device"] for m in machines)
        return {
            "Part": Cell(results.part),
            "Runs": Cell(f"{len(results.metrics):,}", len(results.metrics)),
            "Failed": text.number_cell(results.failed, places=0),
            "Minutes of training": text.number_cell(np.nansum(results.column("seconds")) / 60, places=0),
            "Hardware": Cell(", ".join(sorted(map(str, hardware)))),
            "Version": Cell(results.plan.version),
        }

    caption = (
        "The parts of the published results. Minutes are those of one core, or of the GPU, summed over the "
        "runs. The version is that of roll-bench."
    )
    return Table("parts", caption, list(map(row, parts)))
