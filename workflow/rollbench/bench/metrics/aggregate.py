"""The aggregation job: one row of metrics for each run. docs/outputs.md describes the columns."""

import json
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from functools import lru_cache
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rollbench.base.errors import DamagedError, UserError
from rollbench.base.files import canonical_json
from rollbench.base.release import VERSION
from rollbench.base.stamped import Stamp, read_table, write_table
from rollbench.bench.about import About
from rollbench.bench.jobs.job import Job
from rollbench.bench.metrics.against_published import among_the_published, beside_the_published
from rollbench.bench.metrics.chosen_recipes import with_recipes_chosen
from rollbench.bench.metrics.curves import FILE as CURVES
from rollbench.bench.metrics.curves import CurveCollector
from rollbench.bench.planning.plan import AggregateJob, Aggregation, Plan
from rollbench.bench.prepared import Prepared
from rollbench.bench.runs.bundle import Bundle
from rollbench.bench.runs.keys import KEYS
from rollbench.bench.runs.run_records import RUN_COLUMNS
from rollbench.bench.runs.shelf import TABLES, damaged_files
from rollbench.stats.roc import METRICS, RocCurves

#: A file holds runs of one protocol and one data set, so these identify a run in it.
RUN_KEYS = KEYS[2:]
KeyInFile = tuple[str, str, float, int]

#: The most values in one matrix, which bounds the memory that metrics take.
_CELLS = 1 << 20


def run_keys(table: pa.Table) -> list[KeyInFile]:
    return list(zip(*(table[key].to_pylist() for key in RUN_KEYS), strict=True))


def _codes(column: pa.ChunkedArray) -> np.ndarray:
    if pa.types.is_dictionary(column.type):
        return np.asarray(column.unify_dictionaries().combine_chunks().indices.to_numpy())
    return np.asarray(column.to_numpy())


def runs_as_matrices(path: Path) -> Iterator[tuple[list[KeyInFile], dict[str, np.ndarray]]]:
    """Yield runs of equal length: their keys, and each other column as a (runs, length) matrix."""
    table = read_table(path, as_categories=KEYS[:4])[0]
    if not len(table):
        return
    starts_run = np.zeros(len(table), dtype=bool)
    starts_run[0] = True
    for key in RUN_KEYS:
        starts_run[1:] |= np.diff(_codes(table[key])) != 0
    starts = np.flatnonzero(starts_run)
    keys, lengths = run_keys(table.select(RUN_KEYS).take(starts)), np.diff(starts, append=len(table))
    columns = {name: table[name].to_numpy() for name in table.column_names if name not in KEYS}
    for length in np.unique(lengths):
        alike, at_once = np.flatnonzero(lengths == length), max(_CELLS // length, 1)
        for chunk in np.split(alike, range(at_once, len(alike), at_once)):
            rows = starts[chunk, None] + np.arange(length)
            yield [keys[run] for run in chunk], {name: values[rows] for name, values in columns.items()}


_FROM_HISTORY = ("flipped_gradient_share", "loss_auc_gap", "loss_auc_correlation")
_COMPUTED = (*METRICS, "expert_auc", "test_flip_rate", *_FROM_HISTORY)


def _score_metrics(
    roc: RocCurves, columns: dict[str, np.ndarray], data: Prepared | None
) -> dict[str, np.ndarray]:
    metrics = roc.metrics()
    if data is not None:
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


@lru_cache(maxsize=1)
def without_features(path: str, task: str) -> Prepared:
    return Prepared.load(path, task, with_features=False)


def _computed(
    runs: pa.Table, files: Mapping[str, Path], data: Prepared | None, curves: CurveCollector
) -> dict[str, pa.Array]:
    """The status of each run, and all that follows from its scores and its history."""
    position = {key: index for index, key in enumerate(run_keys(runs))}
    where = (runs["protocol"][0].as_py(), runs["dataset"][0].as_py())
    computed = {name: np.full(len(runs), np.nan) for name in _COMPUTED}
    status = np.array(runs["status"].to_pylist(), dtype=object)
    for keys, columns in runs_as_matrices(files["scores.parquet"]):
        rows, roc = np.array([position[key] for key in keys]), RocCurves(columns["score"], columns["label"])
        for metric, values in _score_metrics(roc, columns, data).items():
            computed[metric][rows] = values
        curves.add_roc([where + key for key in keys], roc)
        # Training sees no test row, so it cannot know that a model overflows on one.
        status[rows[~np.isfinite(columns["score"]).all(1)]] = "diverged"
    for keys, columns in runs_as_matrices(files["history.parquet"]):
        for metric, values in _history_metrics(columns).items():
            computed[metric][[position[key] for key in keys]] = values
        curves.add_history([where + key for key in keys], columns)
    status[(status == "ok") & np.isnan(computed["test_auc"])] = "lost-class"
    numbers = {name: pa.array(values, mask=np.isnan(values)) for name, values in computed.items()}
    return {"status": pa.array(status, pa.string()), **numbers}


def _provenance(stamp: Stamp, folder: Path, data: Prepared | None, other_code: bool) -> dict[str, object]:
    return {
        "recipe": stamp["settings"].get("recipe", ""),
        "is_sample": bool(data and data.about.sample),
        "folder": folder.as_posix(),
        "format_version": stamp["format_version"],
        "job_settings": canonical_json(stamp["settings"]),
        "code_digest": stamp["code_digest"],
        "data_checksum": stamp["data_checksum"],
        "published": False,
        "other_code": other_code,
    }


def _rows(runs: pa.Table, computed: dict[str, pa.Array], provenance: Mapping[str, dict]) -> pa.Table:
    """`provenance` is by learner."""
    described = pa.Table.from_pylist([provenance[loss] for loss in runs["loss"].to_pylist()])
    measured = {
        name: runs[name] if name in runs.column_names else pa.nulls(len(runs), kind)
        for name, kind in RUN_COLUMNS.items()
        if name not in (*KEYS, "status")
    }
    keys = {key: runs[key] for key in KEYS}
    return pa.table(keys | computed | measured | {name: described[name] for name in described.column_names})


def folder_rows(folder: Path, data: Prepared | None, curves: CurveCollector, other_code: bool) -> pa.Table:
    """The metrics of one learner's folder on the shelf. Any released format will do."""
    if damaged := damaged_files(folder):
        raise DamagedError(damaged[0])
    runs, stamp = read_table(folder / "runs.parquet")
    # Format version 1 has these in the stamp alone.
    older = {"versions": canonical_json(stamp["versions"]), "device": stamp["device"]}
    for name in older.keys() - set(runs.column_names):
        runs = runs.append_column(name, pa.repeat(older[name], len(runs)))
    computed = _computed(runs, {name: folder / name for name in TABLES}, data, curves)
    return _rows(runs, computed, {stamp["settings"]["loss"]: _provenance(stamp, folder, data, other_code)})


def bundle_rows(bundle: Bundle, data: Prepared, curves: CurveCollector) -> pa.Table:
    """The metrics of one training job's runs."""
    runs, stamp = read_table(bundle.file("runs.parquet"))
    folders = {Path(folder).parent.name: Path(folder) for folder in bundle.manifest().trainings}
    provenance = {
        loss: _provenance(own, folders[loss], data, False) for loss, own in stamp["learners"].items()
    }
    return _rows(
        runs, _computed(runs, {name: bundle.file(name) for name in TABLES}, data, curves), provenance
    )


def _with_abouts(plan: Plan) -> Plan:
    datasets, illustrated = [], set()
    for dataset in plan.datasets:
        about = dict.fromkeys(dataset.switches, About())
        about |= {
            protocol: without_features(file, dataset.task).about.but(encoder={})  # which may be large
            for protocol, file in dataset.prepared.items()
        }
        # The report shows the mislabelled images of one task of a source.
        if dataset.tasks_of in illustrated:
            about = {protocol: own.but(examples=[]) for protocol, own in about.items()}
        elif dataset.tasks_of and any(own.examples for own in about.values()):
            illustrated.add(dataset.tasks_of)
        datasets.append(dataset.model_copy(update={"about": about}))
    return plan.model_copy(update={"datasets": datasets})


def _commits(runs: pa.Table) -> str:
    """Of the runs that were trained here."""
    found = set(runs.filter(~pc.field("published"))["commit"].unique().to_pylist())
    return ", ".join(sorted(commit or "unrecorded" for commit in found)) if any(found) else ""


def write_metrics(path: Path, tables: Sequence[pa.Table], curves: CurveCollector, plan: Plan) -> None:
    """With the plan and what the data says of itself, so that a report needs no other file but the curves."""
    families = {dataset.name: dataset.family for dataset in plan.datasets}
    table = with_recipes_chosen(pa.concat_tables(tables), curves, families)
    table = table.combine_chunks().sort_by([(key, "ascending") for key in KEYS])
    made = {"version": VERSION, "date": date.today().isoformat(), "commit": _commits(table)}
    plan = _with_abouts(plan).model_copy(update=made)
    write_table(path.with_name(CURVES), curves.table(), {})
    write_table(path, table, {"plan": plan.model_dump(mode="json")})


def run(settings: AggregateJob, job: Job) -> None:
    wanted = Aggregation.model_validate_json(Path(settings.plan).read_bytes())
    datasets = {dataset.name: dataset for dataset in wanted.plan.datasets}
    tables, curves = [], CurveCollector()
    for bundle in map(Bundle, wanted.bundles):
        if damaged := bundle.damaged_files():
            raise DamagedError(damaged[0])
        protocol, name = Path(bundle.stem).parts[2:4]
        if reason := bundle.manifest().left_out:
            datasets[name] = datasets[name].model_copy(update={"left_out": reason})
        else:
            data = without_features(datasets[name].prepared[protocol], datasets[name].task)
            tables.append(bundle_rows(bundle, data, curves))
    if not tables:
        first = next(iter(datasets.values()))
        raise UserError(f"There is nothing to report, since {first.name} is left out. {first.left_out}")
    plan, own = wanted.plan.model_copy(update={"datasets": list(datasets.values())}), pa.concat_tables(tables)
    if wanted.trainer_check:
        plan = plan.model_copy(update={"drift": json.loads(Path(wanted.trainer_check).read_bytes())})
    if wanted.part and plan.scope == "versus":
        own, plan = among_the_published(own, plan, wanted.part)
    elif wanted.part:
        own = beside_the_published(own, _with_abouts(plan))
    write_metrics(job.output, [own], curves, plan)
