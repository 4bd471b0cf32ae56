"""Adding learners to a published part, whose other runs stay as they are."""

import functools
import operator
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from rollbench.base.errors import UserError
from rollbench.bench.planning.plan import Plan, PlannedDataset
from rollbench.bench.planning.published import entry_in

_SPLIT = ["protocol", "dataset", "noise", "noise_rate", "seed", "split_checksum"]


def _distinct(table: pa.Table, columns: list[str]) -> set[tuple]:
    return set(zip(*table.select(columns).to_pydict().values(), strict=True))


def refuse_other_splits(published: pa.Table, new: pa.Table, part: str) -> None:
    if strange := _distinct(new, _SPLIT) - _distinct(published, _SPLIT):
        protocol, dataset, *_ = min(strange)
        raise UserError(f"On {dataset} under {protocol}, these runs have splits that the part {part} lacks.")


def same_learners(new: pa.Table) -> pc.Expression:
    """Selects the runs that these replace: those of the same learners under the same protocols."""
    pairs = _distinct(new, ["protocol", "loss"])
    each = [(pc.field("protocol") == protocol) & (pc.field("loss") == loss) for protocol, loss in pairs]
    return functools.reduce(operator.or_, each)


def _with_credits(dataset: PlannedDataset, new: Plan) -> PlannedDataset:
    credits = (
        about.credit for one in new.datasets if one.name == dataset.name for about in one.about.values()
    )
    if credit := next(credits, None):
        abouts = {protocol: about.but(credit=credit) for protocol, about in dataset.about.items()}
        return dataset.model_copy(update={"about": abouts})
    return dataset


def _joined_config(old: Plan, new: Plan, ranked: list[str]) -> dict[str, Any]:
    """A config that gives all the runs, old and new."""
    config: dict[str, Any] = dict(old.config)
    entries = {loss.name: entry for loss in new.losses if (entry := entry_in(new, loss.name))}
    stated = {name: entry.model_dump(mode="json", exclude_defaults=True) for name, entry in entries.items()}
    config["loss_settings"] = config.get("loss_settings", {}) | stated
    if old.is_of_a_named_target:
        return config | {old.scope: config.get(old.scope, {}) | {"losses": ranked}}
    return config | {"losses": ranked}


def joined_plans(old: Plan, new: Plan) -> Plan:
    """A learner is ranked if it was before, or has now run under a protocol that is."""
    main_protocols = {protocol.name for protocol in old.protocols if protocol.main}
    is_ranked = any(protocol.name in main_protocols for protocol in new.protocols)
    losses = {loss.name: loss for loss in old.losses}
    for loss in new.losses:
        was_ranked = loss.name in losses and losses[loss.name].main
        losses[loss.name] = loss.model_copy(update={"main": was_ranked or (is_ranked and loss.main)})
    ranked = [name for name, loss in losses.items() if loss.main]
    update = {
        "losses": list(losses.values()),
        "datasets": [_with_credits(dataset, new) for dataset in old.datasets],
        "config": _joined_config(old, new, ranked),
    }
    return old.model_copy(update=update)
