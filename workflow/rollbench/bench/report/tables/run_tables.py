"""The page's tables of data and provenance: wrong labels, failures, learners, budgets and machines."""

import json
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from rollbench.base.wording import counted
from rollbench.bench.about import About
from rollbench.bench.analysis.agreement import Agreement
from rollbench.bench.analysis.panel import Panel
from rollbench.bench.analysis.results import Results
from rollbench.bench.conditions.condition import Condition
from rollbench.bench.report import names, text
from rollbench.bench.report.palette import anchor, file_name
from rollbench.bench.report.sentences import Fact, said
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
    caption = Fact(
        "caption.changed_labels" if panel.is_own else "caption.wrong_labels", panel=panel.checked or panel
    )
    return Table(file_name("wrong-labels", panel), said(caption), rows)


def failure_table(results: Results) -> Table:
    seeds = defaultdict(list)
    columns = [name for name in (*KEYS, "status", "reason") if name in results.metrics.column_names]
    for run in results.metrics.select(columns).filter(results.column("failed") > 0).to_pylist():
        panel = Panel(results, run["protocol"], (run["dataset"],))
        status = run["status"], run.get("reason") or ""
        seeds[panel, run["loss"], Condition.of(run["noise"], run["noise_rate"]), status].append(run["seed"])
    rows = [
        {
            "Data": Cell(names.dataset(panel)),
            "Protocol": Cell(panel.protocol),
            "Learner": Cell(loss),
            "Labels": Cell(names.labels_in(panel, condition)),
            "Status": Cell(status, note=reason),
            "Runs": text.share_cell(
                len(own), len(results.rows[panel.protocol, panel.datasets[0]][loss, condition])
            ),
            "Seeds": Cell(", ".join(map(str, own))),
        }
        for (panel, loss, condition, (status, reason)), own in seeds.items()
    ]
    return Table(file_name("failed-runs", results), said(Fact("caption.failures")), rows)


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
    return Table(file_name("learners", results), said(Fact("caption.learners")), rows)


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
    return Table(file_name("recipes", results), said(Fact("caption.recipes")), rows)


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
            model = names.network(switches)
            if backbone := names.backbone(dataset.about.get(protocol, About())):
                model += f", on {backbone} features"
            source = "" if results.collection_of(dataset.name).pooled else dataset.tasks_of or dataset.name
            alike[protocol, source, model, _budget(switches)].append(dataset.name)
    rows = [
        {
            "Protocol": Cell(protocol, note=results.protocols[protocol].description),
            "Data": Cell(names.subject(Panel(results, protocol, tuple(datasets)))),
            "Model": Cell(capital(network)),
            "Budget": Cell(capital(budget)),
        }
        for (protocol, _, network, budget), datasets in alike.items()
    ]
    return Table(file_name("budgets", results), said(Fact("caption.budgets")), rows)


def data_table(results: Results) -> Table:
    alike = defaultdict(list)
    for protocol, name in results.rows:
        panel = Panel(results, protocol, (name,))
        if panel.abouts[0].rows:
            alike[name, panel.abouts[0].checksum].append(panel)
    linked = {name for panel in results.panels if not panel.is_sample for name in panel.datasets}
    rows = [
        {
            "Data set": Cell(names.dataset(first), link=anchor(first) if name in linked else ""),
            "Collection": Cell(first.collections[0].title),
            "Rows": Cell(f"{first.abouts[0].rows:,}", first.abouts[0].rows),
            "Positives": Cell(f"{first.abouts[0].positives:,}", first.abouts[0].positives),
            "Checksum": Cell(checksum[:12]),
            "Protocols": Cell(", ".join(panel.protocol for panel in (first, *others))),
        }
        for (name, checksum), (first, *others) in alike.items()
    ]
    return Table(file_name("data", results), said(Fact("caption.data")), rows)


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
    return Table(file_name("machines", results), said(Fact("caption.machines")), rows)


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
            "Commit": Cell(results.plan.commit or "not recorded"),
        }

    return Table("parts", said(Fact("caption.parts")), list(map(row, parts)))


def agreement_table(found: Agreement) -> Table:
    rows = [
        {
            "Learner": Cell(one.loss),
            "Here": text.number_cell(one.here, places=4),
            "Published": text.number_cell(one.published, places=4),
            "Difference": text.number_cell(one.here - one.published, signed=True, places=4),
            "Largest in one run": text.number_cell(one.largest, places=4),
        }
        for one in found.distances
    ]
    return Table("agreement", said(Fact("caption.agreement")), rows)
