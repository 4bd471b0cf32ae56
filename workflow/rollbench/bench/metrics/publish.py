"""Joining finished parts into the published results, in as few bytes as they need."""

import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rollbench.base.errors import UserError
from rollbench.base.files import atomic
from rollbench.base.stamped import read_stamp, read_table, write_table
from rollbench.bench.experiment.config import unique
from rollbench.bench.metrics.curves import FILE as CURVES
from rollbench.bench.planning.plan import Plan, plans_in
from rollbench.bench.runs.keys import KEYS, PART

METRICS, GRADIENTS = "metrics.parquet", "gradients.parquet"
#: These point at files that are not published, or repeat the plan's config.
_EMPTIED = ("folder", "job_settings")
#: Decimals that are kept: far below the noise between seeds, in half the bytes.
_DECIMALS, _OTHER_DECIMALS = {"test_auc": 5, "average_precision": 5}, 4


def _smaller_metrics(table: pa.Table) -> pa.Table:
    columns = {}
    for name, column in zip(table.column_names, table.columns, strict=True):
        if name in _EMPTIED:
            column = pa.nulls(len(table), column.type)
        elif name == "published":
            column = pa.repeat(True, len(table))
        elif pa.types.is_floating(column.type) and name not in KEYS:
            column = pc.round(column, _DECIMALS.get(name, _OTHER_DECIMALS))
        columns[name] = column
    return pa.table(columns)


def _smaller_curves(table: pa.Table, plan: Plan) -> pa.Table:
    """Only the main learners under the main protocols are drawn."""
    losses, protocols = (
        [entry.name for entry in entries if entry.main] for entries in (plan.losses, plan.protocols)
    )
    table = table.filter(pc.field("loss").isin(losses) & pc.field("protocol").isin(protocols))
    rounded = [np.round(values, _OTHER_DECIMALS) for values in table["values"].to_pylist()]
    return table.drop_columns("values").append_column("values", pa.array(rounded, table["values"].type))


def _smaller_plan(plan: Plan) -> dict[str, Any]:
    """Without the paths and the device of one machine, or any of the data itself."""
    stored = plan.model_dump(mode="json", exclude_defaults=True)
    stored.get("config", {}).pop("device", None)
    if plan.gradients:
        stored["gradients"] = GRADIENTS
    for dataset in stored["datasets"]:
        dataset.pop("prepared", None)
        for about in dataset.get("about", {}).values():
            about.pop("feature_names", None)
            about.pop("examples", None)
    return stored


def _joined(stored: Path, new: Mapping[str, pa.Table]) -> pa.Table:
    """The rows of these parts, and those of the stored file's other parts as they are."""
    tables = [read_table(stored)[0].filter(~pc.field(PART).isin(list(new)))] if stored.exists() else []
    tables += [rows.append_column(PART, pa.repeat(part, len(rows))) for part, rows in new.items()]
    return pa.concat_tables(tables, promote_options="default").sort_by(PART)


def _refuse_shared_runs(metrics: pa.Table) -> None:
    """`versus` finds a published run by its keys alone."""
    parts = metrics.group_by(["protocol", "dataset"]).aggregate([(PART, "distinct")]).to_pylist()
    for row in parts:
        if len(names := sorted(row[f"{PART}_distinct"])) > 1:
            raise UserError(
                f"The parts {' and '.join(names)} would both have {row['dataset']} under {row['protocol']}. "
                "Take it out of one of them."
            )


def publish(folders: Mapping[str, str], stored: Path, output: Path, order: Sequence[str] = ()) -> None:
    """Write to `output` the parts in `stored`, with those of `folders` added or replaced. All are folders."""
    before = stored / METRICS
    plans, metrics, curves = plans_in(read_stamp(before)) if before.exists() else {}, {}, {}
    gradients = stored / GRADIENTS
    for part, folder in folders.items():
        table, stamp = read_table(Path(folder, METRICS))
        plans[part] = plan = Plan.model_validate(stamp["plan"])
        if any(collection.own for collection in plan.collections):
            raise UserError(f"The part {part} has results on your own tables, which nobody else could rerun.")
        metrics[part] = _smaller_metrics(table)
        curves[part] = _smaller_curves(read_table(Path(folder, CURVES))[0], plan)
        gradients = Path(plan.gradients) if plan.gradients else gradients
    _refuse_shared_runs(everything := _joined(before, metrics))

    write_table(output / CURVES, _joined(stored / CURVES, curves), {})
    if gradients.exists():
        with atomic(output / GRADIENTS) as scratch:
            shutil.copyfile(gradients, scratch)
    # As pairs, which keep their order.
    pairs = [(name, _smaller_plan(plans[name])) for name in unique(order, plans) if name in plans]
    write_table(output / METRICS, everything, {"parts": pairs})
