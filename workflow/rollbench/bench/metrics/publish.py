"""`python -m rollbench.bench.metrics.publish METRICS [PART]` adds or replaces one published part."""

import argparse
import shutil
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rollbench.base.errors import UserError, require
from rollbench.base.files import atomic
from rollbench.base.locations import PUBLISHED
from rollbench.base.stamped import read_stamp, read_table, write_table
from rollbench.bench.metrics.additions import joined_plans, refuse_other_splits, same_learners
from rollbench.bench.metrics.curves import FILE as CURVES
from rollbench.bench.planning.plan import Plan, plans_in
from rollbench.bench.runs.keys import KEYS, PART

GRADIENTS = "gradients.parquet"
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


def _with_part(path: Path, rows: pa.Table | None, part: str, replaced: pc.Expression) -> pa.Table | None:
    """The rows of a published file that are not replaced, as they are, and these."""
    tables = [read_table(path)[0].filter(~replaced)] if path.exists() else []
    if rows is not None:
        tables.append(rows.append_column(PART, pa.repeat(part, len(rows))))
    return pa.concat_tables(tables, promote_options="default").sort_by(PART) if tables else None


def _refuse_shared_runs(metrics: pa.Table) -> None:
    """`versus` finds a published run by its keys alone."""
    parts = metrics.group_by(["protocol", "dataset"]).aggregate([(PART, "distinct")]).to_pylist()
    for row in parts:
        if len(names := sorted(row[f"{PART}_distinct"])) > 1:
            raise UserError(
                f"The parts {' and '.join(names)} would both have {row['dataset']} under {row['protocol']}. "
                "Name the part that these runs replace."
            )


def _gradient_study(metrics: Path, plan: Plan) -> Path | None:
    """Its path starts at the folder that holds `results`."""
    if not plan.gradients:
        return None
    for folder in metrics.absolute().parents:
        if (folder / plan.gradients).exists():
            return folder / plan.gradients
    raise UserError(f"{plan.gradients} is missing. Run the target again, which trains nothing.")


def publish(metrics: Path, part: str | None = None, output: Path = PUBLISHED, add: bool = False) -> None:
    if not metrics.is_file():
        raise UserError(f"There is no file {metrics}.")
    table, stamp = read_table(metrics)
    if "plan" not in stamp or pc.any(table["published"]).as_py():
        raise UserError(f"{metrics} holds runs that are published already, or is from version 0.1.0.")
    plan = Plan.model_validate(stamp["plan"])
    if any(collection.own for collection in plan.collections):
        raise UserError(f"{metrics} has results on your own tables, which nobody else could rerun.")
    if not (part or plan.is_of_a_named_target):
        raise UserError("These runs are of no entry of `targets`, so name their part, such as keel.")
    part = part or plan.scope
    study = _gradient_study(metrics, plan)
    plans = plans_in(read_stamp(output)) if output.exists() else {}
    replaced = pc.field(PART) == part
    if add:
        require("part of the published results", part, plans)
        refuse_other_splits(read_table(output)[0].filter(replaced), table, part)
        replaced &= same_learners(table)
        plan = joined_plans(plans[part], plan)
    everything = _with_part(output, _smaller_metrics(table), part, replaced)
    assert everything is not None
    _refuse_shared_runs(everything)

    own_curves = metrics.with_name(CURVES)
    curves = _smaller_curves(read_table(own_curves)[0], plan) if own_curves.exists() else None
    if all_curves := _with_part(output.with_name(CURVES), curves, part, replaced):
        write_table(output.with_name(CURVES), all_curves, {})
    if study:
        with atomic(output.with_name(GRADIENTS)) as scratch:
            shutil.copyfile(study, scratch)
    # As pairs, which keep their order.
    stored = {name: _smaller_plan(own) for name, own in (plans | {part: plan}).items()}
    write_table(output, everything, {"parts": list(stored.items())})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("metrics", type=Path, help="the metrics.parquet of a finished target")
    parser.add_argument("part", nargs="?", help="its name among the published, if that is not its target's")
    parser.add_argument("--add", action="store_true", help="keep the part, and add these learners to it")
    options = parser.parse_args()
    try:
        publish(options.metrics, options.part, add=options.add)
    except UserError as error:
        sys.exit(f"Error: {error}")
