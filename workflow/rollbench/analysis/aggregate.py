"""The aggregation job: one row of metrics for each run. docs/statistics.md describes the columns."""

import json
from functools import cache, partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from rollbench.analysis.freshness import fresh_stamps
from rollbench.analysis.metrics import METRICS, RocCurves
from rollbench.analysis.records import run_keys, stacked_runs
from rollbench.prepared import Prepared
from rollbench.files import canonical_json
from rollbench.job import Job
from rollbench.storage import KEYS, Stamp, write_table

_FROM_HISTORY = ("flipped_gradient_share", "loss_auc_gap", "loss_auc_correlation")
_COMPUTED = (*METRICS, "expert_auc", "test_flip_rate", *_FROM_HISTORY)


def _score_metrics(data: Prepared, columns: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    metrics = RocCurves(columns["score"], columns["label"]).metrics()
    metrics["test_flip_rate"] = (columns["label"] != data.labels[columns["row"]]).mean(1)
    if "expert_label" in columns:
        metrics["expert_auc"] = RocCurves(columns["score"], columns["expert_label"]).auc()
    return metrics


def _history_metrics(columns: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    share, loss = columns["flipped_gradient_share"].astype(float), columns["validation_loss"].astype(float)
    error = 1 - columns["validation_auc"].astype(float)
    with np.errstate(invalid="ignore", divide="ignore"):
        x, y = loss - loss.mean(1, keepdims=True), error - error.mean(1, keepdims=True)
        values = (
            np.nansum(share, 1) / (~np.isnan(share)).sum(1),
            np.abs(loss - error).mean(1),
            (x * y).sum(1) / np.sqrt((x * x).sum(1) * (y * y).sum(1)),
        )
    return dict(zip(_FROM_HISTORY, values, strict=True))


def _job_rows(folder: Path, stamp: Stamp, data: Prepared) -> pa.Table:
    with pq.ParquetFile(folder / "runs.parquet") as file:
        runs = file.read(use_threads=False)
    position = {key: index for index, key in enumerate(run_keys(runs))}
    computed = {name: np.full(len(runs), np.nan) for name in _COMPUTED}
    status = np.array(runs["status"].to_pylist(), dtype=object)
    for name, measure in (("scores", partial(_score_metrics, data)), ("history", _history_metrics)):
        for keys, columns in stacked_runs(folder / f"{name}.parquet"):
            rows = np.array([position[key] for key in keys])
            for metric, values in measure(columns).items():
                computed[metric][rows] = values
            if name == "scores":
                # Training sees no test row, so it cannot know that a model overflows on one.
                status[rows[~np.isfinite(columns["score"]).all(1)]] = "diverged"
    status[(status == "ok") & np.isnan(computed["test_auc"])] = "lost-class"

    provenance = {
        "is_sample": bool(data.about.get("sample")),
        "folder": folder.as_posix(),
        "format_version": stamp["format_version"],
        "job_settings": canonical_json(stamp["settings"]),
        "code_digest": stamp["code_digest"],
        "data_checksum": stamp["data_checksum"],
        "versions": canonical_json(stamp["versions"]),
        "device": stamp["device"],
    }
    return pa.table(
        {key: runs[key] for key in KEYS}
        | {"status": pa.array(status, pa.string())}
        | {name: pa.array(values, mask=np.isnan(values)) for name, values in computed.items()}
        | {name: runs[name] for name in runs.column_names if name not in (*KEYS, "status")}
        | {name: pa.repeat(value, len(runs)) for name, value in provenance.items()}
    )


def run(job: Job) -> None:
    plan = json.loads(Path(job.settings["plan"]).read_text(encoding="utf-8"))
    stamps = fresh_stamps(plan, job.output.with_name("stale.txt"))
    prepared = {dataset["name"]: dataset["prepared"] for dataset in plan["datasets"]}

    load = cache(partial(Prepared.load, with_features=False))
    tables = []
    for planned, stamp in zip(plan["jobs"], stamps, strict=True):
        data = load(prepared[stamp["settings"]["dataset"]][stamp["settings"]["protocol"]])
        tables.append(_job_rows(Path(planned["folder"]), stamp, data))
    table = pa.concat_tables(tables).combine_chunks().sort_by([(key, "ascending") for key in KEYS])
    write_table(job.output, table, {"code_digest": job.code})
