"""Results that no training made, for tests of the analysis and the report."""

import importlib
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from rollbench.base.stamped import write_table
from rollbench.bench.analysis.results import Results
from rollbench.bench.jobs.job import Job
from rollbench.bench.metrics.curves import CurveCollector
from rollbench.bench.planning.plan import Plan, ReportJob
from rollbench.bench.runs.keys import KEYS
from rollbench.stats.roc import RocCurves

CLEAN, NOISY = ("clean", 0.0), ("symmetric", 0.2)
LOSSES = ("roll-aoc", "roll-tpr", "bce", "focal", "asl", "gce", "mae", "libauc", "pairwise-sigmoid")
TREES = ("logistic", "forest", "boosting")
OUTPUTS = {"table_files": "tables/degradation.parquet", "figure_files": "figures", "page": "report.html"}
_COLLECTIONS = {
    "keel": {"title": "KEEL", "pooled": True, "thesis_benchmark": "keel"},
    "packaged": {"title": "Packaged tables", "pooled": True},
    "jira": {"title": "Jira defects", "pooled": True},
    "cifar10n": {"title": "CIFAR-10N", "pooled": False, "thesis_benchmark": "cifar10n", "task_noun": "class"},
    "chestxray14": {
        "title": "ChestX-ray14",
        "pooled": False,
        "thesis_benchmark": "chestxray14",
        "task_noun": "finding",
    },
    "own": {"title": "Your data", "pooled": False, "own": True},
}
#: A made-up data set's name says which collection it is in. Any other is in `keel`.
_PREFIXES = {"my": "own", "mine": "own", "table": "packaged", "jira": "jira"} | {n: n for n in _COLLECTIONS}


def grid(
    datasets=("pima",),
    losses=("roll-aoc", "bce"),
    protocols=("controlled",),
    conditions=(CLEAN, NOISY),
    seeds=3,
):
    """The keys of every run."""
    return [
        dict(zip(KEYS, (protocol, dataset, loss, *condition, seed), strict=True))
        for protocol in protocols
        for dataset in datasets
        for loss in losses
        for seed in range(seeds)
        for condition in conditions
    ]


def tables(count, prefix="table"):
    return [f"{prefix}{number}" for number in range(count)]


def _generator(*words):
    return np.random.default_rng(zlib.crc32(repr(words).encode()))


def _dataset(name, protocols, about):
    """`table0@0.01` is table0, thinned to 1% positives. The glass sets are a family.

    `cifar10n:cat` is a task, and `cifar10n` has an image network.
    """
    whole, _, share = name.partition("@")
    positives = int(_generator(whole).choice([20, 100, 300]))
    about = {"rows": 1000, "positives": positives, "shape": [3], "checksum": "da7a", **about}
    return {
        "name": name,
        "collection": next((found for start, found in _PREFIXES.items() if name.startswith(start)), "keel"),
        "family": "glass" if name.startswith("glass") else whole.partition(":")[0],
        "tasks_of": f"{name.partition(':')[0]}-tasks" if ":" in name else None,
        "switches": {
            protocol: {"model": {"kind": "small"}, "epochs": 10, "patience": None}
            if name == "cifar10n"
            else {}
            for protocol in protocols
        },
        "about": dict.fromkeys(protocols, {} if name == "mislaid" else about),  # its prepared file is gone
        **({"main": False, "thins": whole, "positive_share": float(share)} if share else {}),
    }


def _learner(name):
    kind = {"own": name.startswith("my"), "is_network": name not in TREES, "main": name.count("-") < 2}
    return {"name": name, "method": "made-up", "description": f"About {name}.", "settings": 3, **kind}


def _protocol(name, others):
    """`budgeted+decay` extends `budgeted`, and only a study uses it or a rung of the ladder."""
    if name == "tuned":
        return {"name": name, "description": "About tuned.", "recipes": ["budgeted", "budgeted-decay"]}
    base, plus, _ = name.partition("+")
    kind = {"extends": base if plus else None, "main": not plus and "ladder" not in name}
    kind["main"] &= "tuned" not in others
    return {"name": name, "description": f"About {name}.", **kind}


def make_plan(runs, about=None, learners=None, analysis=None, **changes):
    keys = pd.DataFrame(runs)
    datasets = [
        _dataset(name, list(own.unique()), (about or {}).get(name, {}))
        for name, own in keys.groupby("dataset", sort=False).protocol
    ]
    used = dict.fromkeys(dataset["collection"] for dataset in datasets)
    return Plan(
        **{"scope": "all", "command": "snakemake --cores 2", "version": "9.9", "date": "2001-02-03"}
        | changes,
        collections=[{"name": name, **_COLLECTIONS[name]} for name in used],
        datasets=datasets,
        losses=[_learner(name) | (learners or {}).get(name, {}) for name in keys.loss.unique()],
        protocols=[_protocol(name, set(keys.protocol)) for name in keys.protocol.unique()],
        analysis={"resamples": 500, **(analysis or {})},
        config={"seeds": 3},
    )


def _row(run, effect, jitter, level):
    auc = (level or _generator(run["dataset"]).uniform(0.75, 0.9)) - 0.2 * run["noise_rate"]
    numbers = {
        **dict.fromkeys(("test_auc", "partial_auc_fpr10", "partial_auc_fpr20", "validation_auc"), auc),
        **dict.fromkeys(("average_precision", "tpr_at_fpr01", "tpr_at_fpr05", "tpr_at_fpr10"), auc - 0.3),
        **{"fpr_at_tpr90": 0.3, "train_fpr_at_tpr90": 0.2, "seconds": 0.5},
        "expert_auc": auc if run["dataset"].startswith("chestxray14") else np.nan,
    }
    of_networks = {"test_auc_by_loss": 0.8, "test_auc_by_auc": 0.8, "step_microseconds": 100.0}
    of_networks |= {"flipped_gradient_share": 0.3, "loss_auc_gap": 0.05, "loss_auc_correlation": 0.9}
    numbers |= dict.fromkeys(of_networks, np.nan) if run["loss"] in TREES else of_networks
    wobble = jitter * _generator(run).normal(size=len(numbers))
    flips = ("flip_rate", "flipped_positives", "flipped_negatives", "train_flip_rate")
    row = {
        **run,
        **dict(zip(numbers, wobble + list(numbers.values()), strict=True)),
        **dict.fromkeys(flips, run["noise_rate"]),
        **{"status": "ok", "diverged_settings": 0, "test_flip_rate": 0.0},
        **{"n_train": 100, "n_validation": 40, "n_test": 60, "folder": None, "code_digest": "c0de"},
        **{"versions": '{"python":"3.12","torch":"2.9"}', "device": "cpu", "processor": "Made-up 9000"},
        **{"published": False, "other_code": False, "split_checksum": "5p117"},
        "recipe": "",
    }
    if run["protocol"] == "tuned" and run["loss"] not in TREES:
        row["recipe"] = "budgeted-decay" if run["loss"] == "bce" else "budgeted"
    for name, value in effect(run).items():
        row[name] = value if isinstance(value, str | bool) else row[name] + value
    return row if row["status"] == "ok" else row | {"test_auc": np.nan}


def results_in_memory(runs, effect=lambda run: {}, jitter=0.002, level=None, **plan):
    """Results with chosen metrics: `effect(run)` is added to the numbers, and replaces anything else.

    Each data set has a clean AUC of its own, unless `level` gives one for all.
    """
    return Results(
        make_plan(runs, **plan), pa.Table.from_pylist([_row(run, effect, jitter, level) for run in runs])
    )


def _curves(runs):
    collector, labels = CurveCollector(), (np.arange(60) % 4 == 0).astype(np.int8)
    for run in runs[KEYS].to_dict("records"):
        keys, noise, auc = [tuple(run.values())], _generator(run).normal(size=60), np.linspace(0.6, 0.8, 3)
        collector.add_roc(keys, RocCurves((2 * labels + noise)[None], labels[None]))
        history = {
            "epoch": np.array([10, 20, 30]),
            "validation_auc": auc,
            "validation_loss": 1.03 - auc + 0.01 * noise[:3],
            "flipped_gradient_share": run["noise_rate"] * (1.5 + 0.1 * noise[:3]),
        }
        if run["loss"] not in TREES:
            collector.add_history(keys, {name: values[None] for name, values in history.items()})
    return collector.table()


def write_results(results, folder="results", curves=True):
    """Store the metrics and, for runs that are not published, their curves."""
    frame = results.metrics.to_pandas()
    write_table(
        Path(folder, "curves.parquet"), _curves(frame[~frame.published & (frame.status == "ok") & curves]), {}
    )
    write_table(
        Path(folder, "metrics.parquet"), results.metrics, {"plan": results.plan.model_dump(mode="json")}
    )


def run_jobs(*modules, folder="results"):
    """Run the named jobs of `rollbench.bench.report`, or else all three."""
    for module in modules or OUTPUTS:
        job = Job(Path(folder, OUTPUTS[module]))
        importlib.import_module(f"rollbench.bench.report.{module}").run(ReportJob(folder=str(folder)), job)
