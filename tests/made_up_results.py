"""Results that no training made, for tests of the analysis and the report."""

import importlib
import json
import zlib
from pathlib import Path

import numpy as np
import pyarrow as pa

from rollbench.analysis.results import Results
from rollbench.prepared import Prepared
from rollbench.job import Job
from rollbench.storage import KEYS, write_table

CLEAN, NOISY = ("clean", 0.0), ("symmetric", 0.2)
LOSSES = ("roll-aoc", "roll-tpr", "bce", "focal", "asl", "gce", "mae", "libauc", "pairwise-sigmoid")
ANALYSIS = {"alpha": 0.05, "resamples": 500, "noise_rate": 0.2, "margin": 0.01, "tracking_gap": 0.05}
OUTPUTS = {
    "analysis.aggregate": "metrics.parquet",
    "reporting.tables": "tables/degradation.parquet",
    "reporting.figures": "figures",
    "reporting.page": "report.html",
}


def grid(
    datasets=("pima",),
    losses=("roll-aoc", "bce"),
    protocols=("controlled",),
    conditions=(CLEAN, NOISY),
    seeds=3,
):
    """The settings of one job for each protocol, data set and loss."""
    block = {"seeds": list(range(seeds)), "conditions": [list(condition) for condition in conditions]}
    return [
        {"protocol": protocol, "dataset": dataset, "loss": loss, **block}
        for protocol in protocols
        for dataset in datasets
        for loss in losses
    ]


def _benchmark(dataset):
    return (
        dataset
        if dataset in ("cifar10n", "chestxray14")
        else "table"
        if dataset.startswith(("my", "mine"))
        else "keel"
    )


def make_plan(jobs, studies=()):
    def distinct(key):
        return list(dict.fromkeys(job[key] for job in jobs))

    def protocols_of(dataset):
        return [job["protocol"] for job in jobs if job["dataset"] == dataset]

    return {
        "scope": "all",
        "command": "snakemake --cores 2",
        "datasets": [
            {
                "name": name,
                "benchmark": _benchmark(name),
                "prepared": dict.fromkeys(protocols_of(name), f"results/prepared/{number}.npz"),
                "model": dict.fromkeys(protocols_of(name), "mlp"),
            }
            for number, name in enumerate(distinct("dataset"))
        ],
        "losses": [
            {
                "name": name,
                "method": "made-up",
                "citation": "Nobody",
                "params": {},
                "main": name.count("-") < 2,
            }
            for name in distinct("loss")
        ],
        "protocols": [
            {"name": name, "description": f"About {name}", "extends": None, "main": "ladder" not in name}
            for name in distinct("protocol")
        ],
        "studies": list(studies),
        "jobs": [
            {"folder": f"results/runs/{n}", "settings": job, "code": "c0de"} for n, job in enumerate(jobs)
        ],
        "analysis": ANALYSIS,
        "gradients": None,
    }


def _runs(job):
    for seed in job["seeds"]:
        for noise, rate in job["conditions"]:
            yield dict(
                zip(KEYS, (job["protocol"], job["dataset"], job["loss"], noise, rate, seed), strict=True)
            )


def _generator(*words):
    return np.random.default_rng(zlib.crc32(repr(words).encode()))


def _recorded(run):
    return {
        **{
            "status": "ok",
            "setting": '{"learning_rate":0.01}',
            "learning_rate": 0.01,
            "diverged_settings": 0,
        },
        **{"epoch": 20, "epochs_trained": 30, "validation_auc": 0.8, "train_fpr_at_tpr90": 0.2},
        **{"test_auc_by_loss": 0.8, "test_auc_by_auc": 0.8, "step_microseconds": 50.0 + 9 * len(run["loss"])},
        **dict.fromkeys(("flip_rate", "flipped_positives", "flipped_negatives"), run["noise_rate"]),
        **{"train_flip_rate": run["noise_rate"], "n_train": 100, "n_validation": 40, "n_test": 60},
        "seconds": 0.1,
    }


def results_in_memory(jobs, effect=lambda run: {}, jitter=0.002, studies=(), about=None):
    """Results with chosen metrics: `effect(run)` is added to the numbers, or sets the status."""
    rows = []
    for run in (run for job in jobs for run in _runs(job)):
        shared = _generator(run["dataset"]).uniform(0.75, 0.9) - 0.2 * run["noise_rate"]
        row = run | _recorded(run) | {"test_auc": shared, "partial_auc_fpr20": shared, "fpr_at_tpr90": 0.3}
        row |= {"flipped_gradient_share": 0.3, "loss_auc_gap": 0.05, "step_microseconds": 100.0}
        wobble = _generator(run)
        for name, value in row.items():
            if isinstance(value, float) and name not in KEYS:
                row[name] += jitter * wobble.normal()
        row["test_flip_rate"] = 0.0
        for name, value in effect(run).items():
            row[name] = value if name == "status" else row[name] + value
        if row["status"] != "ok":
            row["test_auc"] = np.nan
        rows.append(row)
    abouts = {(job["protocol"], job["dataset"]): (about or {}).get(job["dataset"], {}) for job in jobs}
    return Results(make_plan(jobs, studies), pa.Table.from_pylist(rows), abouts)


def _long(run, **columns):
    length = len(next(iter(columns.values())))
    return pa.table({key: [value] * length for key, value in run.items()} | columns)


def _write_job(planned, status):
    rows, scores, history = [], [], []
    for run in _runs(planned["settings"]):
        rows.append(run | _recorded(run) | {"status": status(run)})
        shared, own = _generator(run["dataset"], run["seed"]), _generator(run)
        labels = (np.arange(60) % 4 == 0).astype(np.int8)
        separation = _generator(run["dataset"]).uniform(1.2, 2.4) * (1 - run["noise_rate"])
        # Rounding makes ties.
        values = (separation * labels + shared.normal(size=60) + 0.3 * own.normal(size=60)).round(1)
        columns = {"row": np.arange(60), "label": labels, "score": values.astype(np.float32)}
        if run["dataset"] == "chestxray14":
            columns["expert_label"] = np.where(np.arange(60) % 3 == 0, labels, -1).astype(np.int8)
        auc = np.linspace(0.6, 0.8, 3) + 0.01 * own.normal(size=3)
        records = {"validation_auc": auc, "validation_loss": 1.03 - auc}
        records["flipped_gradient_share"] = run["noise_rate"] * own.uniform(1, 2, 3)
        kept = None if rows[-1]["status"] == "ok" else 0
        scores.append(_long(run, **columns)[:kept])
        history.append(_long(run, epoch=[10, 20, 30], **records)[:kept])
    stamp = {"settings": planned["settings"], "code_digest": planned["code"], "data_checksum": "da7a"}
    stamp |= {"versions": {"python": "3.12", "torch": "2.9"}, "device": "cpu"}
    for name, table in (("scores", pa.concat_tables(scores)), ("history", pa.concat_tables(history))):
        write_table(Path(planned["folder"], f"{name}.parquet"), table, stamp)
    write_table(Path(planned["folder"], "runs.parquet"), pa.Table.from_pylist(rows), stamp)


def write_plan(plan):
    Path("plan.json").write_text(json.dumps(plan))


def write_results(jobs, status=lambda run: "ok", studies=(), about=None):
    """Write the plan, the prepared data and each job's three tables into the current folder."""
    plan = make_plan(jobs, studies)
    for dataset in plan["datasets"]:
        labels = (np.arange(200) % 4 == 0).astype(np.int8)
        data = Prepared(np.zeros((200, 3), np.float32), labels, about=(about or {}).get(dataset["name"], {}))
        data.save(next(iter(dataset["prepared"].values())))
    for planned in plan["jobs"]:
        _write_job(planned, status)
    write_plan(plan)
    return plan


def run_jobs(*modules):
    """Run the named jobs, or else all four, in the current folder."""
    for module in modules or OUTPUTS:
        job = Job({"plan": "plan.json", "folder": "results"}, Path("results", OUTPUTS[module]))
        importlib.import_module(f"rollbench.{module}").run(job)
