"""The published results as a yardstick: for one's own losses, and for a rerun. They come in parts."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import product
from typing import Any, NamedTuple

from rollbench.base.errors import UserError, require, suggest
from rollbench.base.layers import layered, lineage, merged
from rollbench.base.locations import PUBLISHED
from rollbench.base.stamped import read_stamp, read_table
from rollbench.bench.conditions.condition import Condition
from rollbench.bench.experiment.catalogue import Catalogue
from rollbench.bench.experiment.config import changes, checked, load_config, stated
from rollbench.bench.planning.plan import Plan, PlannedDataset, plans_in
from rollbench.bench.runs.keys import WITH, run_name
from rollbench.bench.runs.orders import Yardstick
from rollbench.learners.named import LossEntry, built_in


def entry_in(plan: Plan, loss: str) -> LossEntry | None:
    """What a learner's name meant in a plan's own config."""
    stored = plan.config.get("loss_settings")
    if not (isinstance(stored, dict) and any(learner.name == loss for learner in plan.losses)):
        return None
    entries = {name: LossEntry.model_validate(entry) for name, entry in stored.items()}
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


def part_of(protocol: str, dataset: str) -> Part:
    for part in parts().values():
        if any(data.name == dataset and protocol in data.switches for data in part.plan.datasets):
            return part
    raise UserError(f"There are no published results on {dataset} under the protocol {protocol!r}.")


@cache
def _config_of(part: str) -> dict[str, Any]:
    """config.yaml, with what said how learners train when that part was made."""
    today, then = stated(load_config()), dict[str, Any](named_part(part).plan.config)
    entries = {key: today[key] | then.get(key, {}) for key in ("protocol_settings", "dataset_settings")}
    config = today | entries | {key: then[key] for key in ("chosen_recipes", "epoch_by_loss") if key in then}
    unchosen = built_in().keys() - config["chosen_recipes"]["losses"].keys()
    return merged(config, {"chosen_recipes": {"exceptions": _recipes_taken(named_part(part), unchosen)}})


def _distinct(*columns: str) -> Iterator[tuple]:
    """The combinations of values that the published runs have in these columns."""
    table = read_table(PUBLISHED, list(columns))[0].group_by(columns).aggregate([])
    return zip(*table.select(columns).to_pydict().values(), strict=True)


def _recipes_taken(part: Part, losses: set[str]) -> dict[str, dict[str, str]]:
    """By loss and family. They were chosen after training, on other data sets, which a rerun lacks."""
    datasets, taken = part.datasets, defaultdict[str, dict[str, str]](dict)
    for name, dataset, loss, recipe in _distinct("part", "dataset", "loss", "recipe"):
        if name == part.name and recipe and dataset in datasets and loss in losses:
            taken[loss][datasets[dataset].family] = recipe
    return dict(taken)


@cache
def packaged_as_published(part: str) -> Catalogue:
    return Catalogue(checked(_config_of(part)))


@cache
def as_published(catalogue: Catalogue, part: str) -> Catalogue:
    """With the user's own changes over it."""
    places = catalogue.config.model_dump(mode="json", include={"sources", "loss_path"})
    return Catalogue(checked(merged(_config_of(part), changes(catalogue.config), places)))


def older_settings(part: Part, protocols: list[str], datasets: list[str]) -> list[str]:
    """Its learners that config.yaml has since given other settings."""
    today, then = Catalogue(load_config()), packaged_as_published(part.name)

    def trains_alike(protocol: str, dataset: str, loss: str) -> bool:
        taken = f"{loss}{WITH}{then.recipe(protocol, dataset, loss)}"
        learner = taken if taken in today.other_recipes(protocol, dataset, loss) else loss
        return today.training(protocol, dataset, learner) == then.training(protocol, dataset, loss)

    def differs(loss: str) -> bool:
        runs = product(protocols, datasets, [loss])
        return not (part.has_runs_of(loss, today.losses[loss]) and all(trains_alike(*run) for run in runs))

    return [loss for loss in part.losses if loss in today.losses and differs(loss)]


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
    for protocol, dataset, *run, checksum in _distinct(*columns):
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


def losses_to_train(catalogue: Catalogue, part: Part, protocols: list[str], datasets: list[str]) -> list[str]:
    """Those of `losses` that are not published. A comparison that would not be like for like is refused."""
    recipes = {protocol.name: protocol.recipes for protocol in part.plan.protocols}
    catalogue = as_published(catalogue, part.name)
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
