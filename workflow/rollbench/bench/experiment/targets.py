"""What each target selects: its data sets, learners, protocols and studies, and so its training jobs."""

import itertools
from collections.abc import Iterable
from functools import cached_property
from typing import TypeVar

from rollbench.base.errors import UserError, require
from rollbench.base.wording import listed
from rollbench.bench.experiment.at_hand import how_to_get
from rollbench.bench.experiment.budgets import check_equal_budgets
from rollbench.bench.experiment.config import Study
from rollbench.bench.experiment.grid import Grid, Packet
from rollbench.bench.experiment.plan import REAL, WIDE
from rollbench.bench.experiment.published import Part, losses_to_train, named_part, part_with
from rollbench.bench.sources.collection import Collection

FOLDERS = {"all": "results"} | {
    name: f"results/{name}" for name in ("starter", "quick", "wide", "real", "versus", "everything")
}
#: These hold a folder for each data set.
SLICES, RERUNS = "results/slices", "results/reruns"
REPORT_FOLDER = f"{SLICES}/[^/]+|{RERUNS}/[^/]+|" + "|".join(sorted(FOLDERS.values(), reverse=True))
GRADIENTS = "results/studies/gradients.parquet"

_Item = TypeVar("_Item")


def unique(*lists: Iterable[_Item]) -> list[_Item]:
    return list(dict.fromkeys(itertools.chain(*lists)))


class Target:
    def __init__(self, grid: Grid, folder: str) -> None:
        self.grid, self.catalogue, self.folder = grid, grid.catalogue, folder
        parent, _, only = folder.rpartition("/")
        scopes = {own: name for name, own in FOLDERS.items()}
        self.scope = {SLICES: "slice", RERUNS: "rerun"}.get(parent) or scopes[folder]
        #: The part of the published results that its runs are set against.
        self.part: Part | None = None
        config = grid.config
        datasets, studies = [*config.datasets, *config.tables], config.studies
        self.losses, self.protocols = config.losses, config.protocols
        match self.scope:
            case "quick":
                datasets, studies = config.quick.datasets, []
            case "slice":
                datasets = [self.catalogue.known_as(only)]
                require("data set", datasets[0], self.catalogue.datasets)
                studies = [name for name in studies if not config.study_settings[name].target]
            case "everything":
                datasets += config.everything.datasets
                self.protocols = unique(config.protocols, config.everything.protocols)
                studies = unique([name for name, s in config.study_settings.items() if not s.target], studies)
            case "starter" | "wide":
                own = config.starter if self.scope == "starter" else config.wide
                datasets, self.losses, self.protocols = own.datasets, own.losses, own.protocols
                studies = [name for name in studies if config.study_settings[name].target == self.scope]
            case "real":
                datasets, studies = config.real.datasets, []
                self.losses, self.protocols = config.real.losses, config.real.protocols
            case "versus":
                datasets, studies = self._versus_datasets(), []
                members = list(self.catalogue.members(datasets))
                self.part = part_with(members, config.versus.against, wide_first=True)
                is_wide = self.part.name == WIDE
                self.protocols = config.wide.protocols if is_wide else self.part.protocols(config.protocols)
                self.losses = losses_to_train(self.catalogue, self.part, self.protocols, members)
            case "rerun":
                datasets, studies = [self.catalogue.known_as(only)], []
                require("data set", datasets[0], self.catalogue.datasets)
                members = list(self.catalogue.members(datasets))
                self.part = part_with(members, config.versus.against, wide_first=False)
                self.losses, self.protocols = self.part.losses, self.part.protocols(config.protocols)
        #: A target's own list is a wish, but a learner that the user names in `losses` must be there.
        wished = unique(self.losses, *(config.study_settings[name].losses for name in studies))
        self.skipped = [loss for loss in wished if not self.catalogue.losses[loss].is_installed]
        self.skipped = [loss for loss in self.skipped if loss not in config.losses]
        self.losses = [loss for loss in self.losses if loss not in self.skipped]
        if not (datasets and self.losses and self.protocols):
            raise UserError(
                "The config selects no data: name a data set in `datasets`, or a table in `tables`."
            )
        #: Each with the collection in which it is reported.
        self.datasets: dict[str, Collection] = self.catalogue.members(datasets)
        #: The sources that are not at hand, each with how to get it.
        self.absent: dict[str, str] = {}
        if self.has_real_noise:
            self._leave_out_the_absent()
        completed = {name: self._completed(config.study_settings[name]) for name in studies}
        self.studies = {name: study for name, study in completed.items() if study.datasets}

    @property
    def has_real_noise(self) -> bool:
        return (self.part.name if self.part and self.scope == "versus" else self.scope) == REAL

    def _leave_out_the_absent(self) -> None:
        missing: dict[tuple[str, str], list[str]] = {}
        for name, collection in self.datasets.items():
            if not collection.real_labels:
                raise UserError(f"{name} has no labels that were really got wrong, so `real` cannot use it.")
            if remedy := how_to_get(self.catalogue, self.protocols[0], name):
                missing.setdefault((collection.name, remedy), []).append(name)
        for (collection_name, remedy), names in missing.items():
            self.datasets = {name: its for name, its in self.datasets.items() if name not in names}
            is_whole = all(its.name != collection_name for its in self.datasets.values())
            self.absent[
                collection_name if is_whole else listed(unique(map(self.catalogue.family, names)))
            ] = remedy
        if not self.datasets:
            reasons = (f"{source}: {remedy}" for source, remedy in self.absent.items())
            raise UserError("\n  ".join(["None of the sources is at hand.", *reasons]))

    @property
    def command(self) -> str:
        target = f"{self.folder}/report.html" if self.scope in ("slice", "rerun") else self.scope
        target = "" if self.scope == "all" else target
        return f"snakemake --cores 2 {target}".strip()

    def _versus_datasets(self) -> list[str]:
        """By default the tables of `wide` that need no download, or all data sets of another part."""
        versus = self.grid.config.versus
        if versus.against == REAL and versus.datasets:
            # A source's name stands for those of its tasks that were not left out.
            ranked, named = named_part(REAL).datasets, map(self.catalogue.known_as, versus.datasets)
            return unique(
                *(
                    [one for one in self.catalogue.members([name]) if one in ranked] or [name]
                    for name in named
                )
            )
        if versus.datasets or versus.against in (None, WIDE):
            return versus.datasets or ["packaged"]
        return list(named_part(str(versus.against)).datasets)

    @property
    def _own_sampling(self) -> str | None:
        if self.scope == "versus" and self.part and self.part.name != WIDE:
            return "published"
        return self.scope if self.scope in ("starter", "wide", "real", "versus", "rerun") else None

    def _completed(self, study: Study) -> Study:
        config = self.grid.config
        pooled = [name for name, its in self.datasets.items() if its.pooled and not its.own]
        usual = config.wide.datasets if study.target else pooled
        datasets = self.catalogue.members(study.datasets or usual)
        losses = [loss for loss in study.losses if loss not in self.skipped]
        return study.model_copy(
            update={"datasets": list(datasets), "protocols": config.protocols_of(study), "losses": losses}
        )

    @cached_property
    def packets(self) -> list[Packet]:
        grids = [(self.protocols, list(self.datasets), self.losses, self._own_sampling)]
        grids += [
            (study.protocols, study.datasets, study.losses, study.target) for study in self.studies.values()
        ]
        samplings: dict[tuple[str, str, str], str] = {}
        for protocols, datasets, losses, sampling in grids:
            can_choose = len(set(map(self.catalogue.family, datasets))) > 1
            for protocol, dataset in itertools.product(protocols, datasets):
                check_equal_budgets(self.catalogue, protocol, dataset, losses)
                for loss in losses:
                    others = self.catalogue.other_recipes(protocol, dataset, loss) if can_choose else []
                    for learner in (loss, *others):
                        samplings.setdefault(
                            (protocol, dataset, learner), sampling or self.grid.sampling_of(protocol, loss)
                        )
        wanted: dict[tuple[str, str, str], list[str]] = {}
        for (protocol, dataset, loss), sampling in samplings.items():
            wanted.setdefault((protocol, dataset, sampling), []).append(loss)
        return list(self.grid.packets(wanted))

    @property
    def gradients(self) -> list[str]:
        return [GRADIENTS] if any(study.gradient_profile for study in self.studies.values()) else []
