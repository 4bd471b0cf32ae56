"""Joining a user's runs to the published ones of the same splits."""

import pyarrow as pa
import pyarrow.compute as pc

from rollbench.base.locations import PUBLISHED
from rollbench.base.stamped import read_table
from rollbench.bench.conditions.condition import Condition
from rollbench.bench.planning.plan import Plan
from rollbench.bench.planning.published import named_part, yardstick
from rollbench.bench.runs.keys import KEYS

#: The columns that a rerun's metrics have besides the usual ones.
PUBLISHED_AUC, AS_PUBLISHED = "published_auc", "as_published"


def among_the_published(own: pa.Table, plan: Plan, part: str) -> tuple[pa.Table, Plan]:
    """Add the published learners, on the very runs that the user's own were trained on."""
    trained = [loss.model_copy(update={"own": True}) for loss in plan.losses]
    names = {loss.name for loss in trained}
    others = [loss for loss in named_part(part).plan.losses if loss.main and loss.name not in names]
    shared = [key for key in KEYS if key != "loss"]
    rows = read_table(PUBLISHED)[0].filter(pc.field("loss").isin([loss.name for loss in others]))
    rows = rows.join(own.select(shared), shared, join_type="left semi")
    both = pa.concat_tables([own, rows], promote_options="permissive").select(own.column_names)
    return both, plan.model_copy(update={"losses": trained + others})


def beside_the_published(own: pa.Table, plan: Plan) -> pa.Table:
    """Give each run its published AUC, and say whether it had the same data, rows and labels."""
    columns = {**{key: key for key in KEYS}, "test_auc": PUBLISHED_AUC, "split_checksum": "published_split"}
    published = read_table(PUBLISHED, list(columns))[0].rename_columns(list(columns.values()))
    # A label set's rate follows from the data, which may be other data.
    keys = [key for key in KEYS if key != "noise_rate"] + ["injected_rate"]
    joined = _with_injected_rate(own).join(_with_injected_rate(published).drop_columns("noise_rate"), keys)
    same_data = {
        (protocol, dataset.name): about.identity == yardstick(protocol, dataset.name).data
        for dataset in plan.datasets
        for protocol, about in dataset.about.items()
    }
    rows = joined.select(["protocol", "dataset", "split_checksum", "published_split"]).to_pydict().values()
    alike = [
        same_data[protocol, name] and ours == theirs
        for protocol, name, ours, theirs in zip(*rows, strict=True)
    ]
    return joined.select([*own.column_names, PUBLISHED_AUC]).append_column(AS_PUBLISHED, pa.array(alike))


def _with_injected_rate(table: pa.Table) -> pa.Table:
    conditions = map(Condition.of, table["noise"].to_pylist(), table["noise_rate"].to_pylist())
    return table.append_column("injected_rate", pa.array([condition.rate for condition in conditions]))
