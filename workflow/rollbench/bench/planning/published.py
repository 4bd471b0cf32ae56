"""The published results as a yardstick: for one's own losses, and for a rerun. They come in parts."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from statistics import median
from typing import NamedTuple

from rollbench.base.errors import UserError, require, suggest
from rollbench.base.layers import layered, lineage
from rollbench.base.locations import PUBLISHED
from rollbench.base.stamped import read_stamp, read_table
from rollbench.bench.conditions.condition import Condition
from rollbench.bench.experiment.catalogue import Catalogue
from rollbench.bench.planning.plan import Plan, PlannedDataset, plans_in
from rollbench.bench.runs.keys import run_name
from rollbench.bench.runs.orders import Yardstick
from rollbench.learners.named import LossEntry


def entry_in(plan: Plan, loss: str) -> LossEntry | None:
    """What a learner's name meant in a plan's own config."""
    stated = plan.config.get("loss_settings")
    if not (isinstance(stated, dict) and any(learner.name == loss for learner in plan.losses)):
        return None
    entries = {name: LossEntry.model_validate(entry) for name, entry in stated.items()}
    return layered(LossEntry, *lineage("loss", entries, loss))


class Part(NamedTuple):
    name: str
    plan: Plan

    @property
    def datasets(self) -> dict[str, PlannedDataset]:
        """Those on which its learners are ranked."""
        return {data.name: data for data in self.plan.datasets if data.main and not data.left_out}

    def without_left_out(self, datasets: list[str]) -> list[str]:
        left_out = {data.name for data in self.plan.datasets if data.left_out}
        return [name for name in datasets if name not in left_out]

    @property
    def losses(self) -> list[str]:
        return [loss.name for loss in self.plan.losses if loss.main]

    def has_runs_of(self, loss: str, entry: LossEntry) -> bool:
        theirs = entry_in(self.plan, loss) if loss in self.losses else None
        return bool(theirs and theirs.trains_like(entry))

    def protocols(self, wanted: list[str]) -> list[str]:
        """Those of the wanted ones that it has, or else its first."""
        own = [protocol.name for protocol in self.plan.protocols if protocol.main]
        whole = [*own, *map(self.plan.plain_protocol, own)]
        return [name for name in wanted if name in whole] or own[:1]


@cache
def parts() -> dict[str, Part]:
    return {name: Part(name, plan) for name, plan in plans_in(read_stamp(PUBLISHED)).items()}


def named_part(name: str) -> Part:
    require("part of the published results", name, parts())
    return parts()[name]


def part_with(datasets: list[str], name: str | None, protocols: Sequence[str] = ()) -> Part:
    """The part of that name, or else the first with all these data sets, if possible under `protocols`."""
    candidates = [named_part(name)] if name else list(parts().values())
    candidates.sort(key=lambda part: all(one.name not in protocols for one in part.plan.protocols))
    for part in candidates:
        if part.datasets.keys() >= set(datasets):
            return part
    published = [dataset for part in candidates for dataset in part.datasets]
    left_out = {
        data.name: data.left_out for part in candidates for data in part.plan.datasets if data.left_out
    }
    for dataset in datasets:
        if dataset in left_out:
            raise UserError(f"The published results leave {dataset} out. {left_out[dataset]}")
        if dataset not in published:
            among = f" in the part {name!r}" if name else ""
            raise UserError(
                f"There are no published results on {dataset}{among}. {suggest(dataset, published)}"
            )
    raise UserError(
        "These data sets lie in different parts of the published results, which are ranked apart. "
        "Put those of one part in `versus.datasets`."
    )


@cache
def _splits() -> dict[tuple[str, str], dict[tuple[str, float, int], str]]:
    """By protocol and data set, and then by noise, rate and seed: the checksum of the rows and labels."""
    columns = ["protocol", "dataset", "noise", "noise_rate", "seed", "split_checksum"]
    found: dict = defaultdict(dict)
    distinct = read_table(PUBLISHED, columns)[0].group_by(columns).aggregate([]).select(columns)
    for protocol, dataset, *run, checksum in zip(*distinct.to_pydict().values(), strict=True):
        found[protocol, dataset][tuple(run)] = checksum
    return found


def seeds_and_conditions(protocol: str, dataset: str) -> tuple[int, list[Condition]]:
    if not (runs := _splits().get((protocol, dataset))):
        raise UserError(f"There are no published results on {dataset} under the protocol {protocol!r}.")
    conditions = sorted({Condition.of(noise, rate) for noise, rate, _ in runs}, key=lambda c: c.reading_order)
    return 1 + max(seed for *_, seed in runs), conditions


def yardstick(protocol: str, dataset: str) -> Yardstick:
    abouts = (part.datasets[dataset].about for part in parts().values() if dataset in part.datasets)
    identity = next((about[protocol].identity for about in abouts if protocol in about), "")
    runs = sorted(_splits().get((protocol, dataset), {}).items())
    return Yardstick(data=identity, splits={run_name(*run): checksum for run, checksum in runs})


@cache
def _seconds() -> dict[tuple[str, str, bool], list[float]]:
    """Each learner's mean for one setting of a run, by protocol, data set and whether it is a network."""
    keys = ["part", "protocol", "dataset", "loss"]
    means = read_table(PUBLISHED, [*keys, "seconds"])[0].group_by(keys).aggregate([("seconds", "mean")])
    learners = {(name, one.name): one for name, part in parts().items() for one in part.plan.losses}
    found = defaultdict(list)
    for row in means.to_pylist():
        learner = learners[row["part"], row["loss"]]
        found[row["protocol"], row["dataset"], learner.is_network].append(
            row["seconds_mean"] / learner.settings
        )
    return found


def seconds_a_setting(protocol: str, dataset: str, is_network: bool) -> float:
    """The median of the published learners of that kind or, where a part has none, of the others."""
    alike, others = (_seconds().get((protocol, dataset, kind)) for kind in (is_network, not is_network))
    return median(alike or others or [0])


def losses_to_train(catalogue: Catalogue, part: Part, protocols: list[str], datasets: list[str]) -> list[str]:
    """Those of `losses` that are not published. A comparison that would not be like for like is refused."""
    recipes = {protocol.name: protocol.recipes for protocol in part.plan.protocols}
    for dataset in datasets:
        for protocol in protocols:
            ours = catalogue.shared_switches(protocol, dataset), catalogue.protocols[protocol].recipes
            if ours != (part.datasets[dataset].switches.get(protocol), recipes.get(protocol)):
                raise UserError(
                    f"On {dataset}, the protocol {protocol!r} is not the one behind the published results. "
                    "Leave `protocol_settings`, `dataset_settings` and `targets` as they come, or train "
                    "every learner yourself."
                )
    own = [name for name in catalogue.config.losses if not part.has_runs_of(name, catalogue.losses[name])]
    if not own:
        raise UserError(
            "Every loss in `losses` is published already. Name your own there, with --configfile."
        )
    return own
