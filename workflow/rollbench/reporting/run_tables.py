"""The page's tables of runs and data: metrics, label sets, failures and provenance."""

import json
import math
from collections import defaultdict

import numpy as np

from rollbench.analysis.degradation import degradation
from rollbench.analysis.results import Condition, Panel, Results
from rollbench.keys import KEYS
from rollbench.reporting import text
from rollbench.reporting.text import Cell, Row

_METRICS = {
    "pAUC to 0.1": "partial_auc_fpr10",
    "TPR at 0.01": "tpr_at_fpr01",
    "TPR at 0.05": "tpr_at_fpr05",
    "TPR at 0.1": "tpr_at_fpr10",
    "FPR at TPR 0.9": "fpr_at_tpr90",
    "Average precision": "average_precision",
}
_FLIPS = {"All rows": "all", "Positives": "positives", "Negatives": "negatives"}
_FLIP_COLUMNS = ("flip_rate", "flipped_positives", "flipped_negatives")


def auc_table(panel: Panel) -> list[Row]:
    """Test AUC under every condition, and against the experts' labels where there are any."""
    table = []
    has_experts = any(not np.isnan(panel.values(*cell, "expert_auc")).all() for cell in panel.cells)
    for loss in panel.main_losses:
        row: Row = {"Loss": text.loss_cell(loss)}
        cells = {condition: degradation(panel, loss, condition) for condition in panel.conditions}
        for condition, found in cells.items():
            heading = str(condition).removesuffix(" noise")
            spread = "" if math.isnan(found.spread) else f"± {text.number(found.spread)}"
            row[heading] = Cell(text.number(found.auc.mean), found.auc.mean, spread)
            if has_experts:
                expert = panel.sample(panel.values(loss, condition, "expert_auc")).estimate.clipped()
                row[f"{heading}, scored against radiologists"] = text.estimate_cell(expert)
        if not panel.headline.is_baseline:
            change = cells[panel.headline].change
            row[f"Change at {str(panel.headline).removesuffix(' noise')}"] = text.estimate_cell(
                change, signed=True
            )
        row["Failed"] = text.failed_cell(
            sum(c.failed for c in cells.values()), sum(c.runs for c in cells.values())
        )
        table.append(row)
    return table


def metrics_table(panel: Panel) -> list[Row]:
    def means(loss: str) -> Row:
        tables = {name: panel.values(loss, panel.headline, column) for name, column in _METRICS.items()}
        return {name: text.number_cell(panel.mean(table)) for name, table in tables.items()}

    return [{"Loss": text.loss_cell(loss), **means(loss)} for loss in panel.main_losses]


def flip_table(panel: Panel) -> list[Row]:
    """The measured share of wrong labels: the source's own figures, then those of the injected noise."""
    stated = panel.abouts[0].get("flip_rates", {})
    rates = {
        str(Condition(name, 0)): [found[key] for key in _FLIPS.values()] for name, found in stated.items()
    }
    for condition in panel.conditions[1:]:
        loss = next(loss for loss in panel.losses if (loss, condition) in panel.cells)
        rates.setdefault(
            str(condition), [panel.mean(panel.values(loss, condition, c)) for c in _FLIP_COLUMNS]
        )

    def cell(rate: float | None) -> Cell:
        return Cell(text.MISSING) if rate is None else Cell(text.percent(rate), rate)

    return [
        {"Labels": name, **dict(zip(_FLIPS, map(cell, found), strict=True))} for name, found in rates.items()
    ]


def _subject(results: Results, protocol: str, dataset: str) -> str:
    return Panel(results, protocol, (dataset,)).subject


def failure_table(results: Results) -> list[Row]:
    seeds = defaultdict(list)
    failed = results.metrics.select([*KEYS, "status"]).filter(results.column("failed") > 0)
    for run in failed.to_pylist():
        condition = Condition(run["noise"], run["noise_rate"])
        seeds[run["protocol"], run["dataset"], run["loss"], condition, run["status"]].append(run["seed"])
    return [
        {
            "Protocol": protocol,
            "Data": _subject(results, protocol, dataset),
            "Loss": text.loss_cell(loss),
            "Labels": str(condition),
            "Status": status,
            "Runs": text.failed_cell(len(own), len(results.rows[protocol, dataset][loss, condition])),
            "Seeds": ", ".join(map(str, own)),
        }
        for (protocol, dataset, loss, condition, status), own in seeds.items()
    ]


def _distinct(results: Results, *columns: str) -> list[dict]:
    table = (
        results.metrics.select(columns)
        .group_by(list(columns), use_threads=False)
        .aggregate([([], "count_all")])
    )
    return table.to_pylist()


def loss_table(results: Results) -> list[Row]:
    digests = _distinct(results, "loss", "code_digest")
    return [
        {
            "Loss": text.loss_cell(loss.name),
            "Parameters": ", ".join(f"{name}: {value}" for name, value in loss.params.items()),
            "Source": loss.citation or "",
            "Code digest": ", ".join(row["code_digest"] for row in digests if row["loss"] == loss.name),
        }
        for loss in results.plan.losses
    ]


def data_table(results: Results) -> list[Row]:
    models = {
        dataset.name: {p: s.model.kind for p, s in dataset.switches.items()}
        for dataset in results.plan.datasets
    }
    protocols = defaultdict(list)
    for (protocol, dataset), about in results.about.items():
        model = " on ".join(filter(None, [models[dataset].get(protocol), about.get("backbone")]))
        protocols[dataset, about["checksum"], model].append(protocol)
    return [
        {
            "Data": _subject(results, own[0], dataset),
            "Model": model,
            "Checksum": checksum[:12],
            "Protocols": ", ".join(own),
        }
        for (dataset, checksum, model), own in protocols.items()
    ]


def software_table(results: Results) -> list[Row]:
    return [
        {
            "Device": row["device"],
            "Versions": ", ".join(
                f"{name} {version}" for name, version in json.loads(row["versions"]).items()
            ),
            "Runs": Cell(f"{row['count_all']:,}", row["count_all"]),
        }
        for row in _distinct(results, "device", "versions")
    ]
