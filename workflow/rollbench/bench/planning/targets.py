"""What each target selects: its data sets, learners, protocols and studies, and so its training jobs."""

import itertools
import json
import shlex
from functools import cached_property

from rollbench.base.errors import UserError, require
from rollbench.base.wording import listed
from rollbench.bench.experiment.catalogue import check_equal_budgets
from rollbench.bench.experiment.config import CROSS_ENTROPY, Config, Study, TargetEntry, changes, unique
from rollbench.bench.planning.at_hand import how_to_get
from rollbench.bench.planning.grid import AGAINST, MAIN, OF_PART, RERUN, STUDY, Grid, Packet
from rollbench.bench.planning.published import Part, losses_to_train, named_part, older_settings, part_with
from rollbench.bench.sources.collection import Collection

#: These hold a folder for each data set.
SLICES, RERUNS = "results/slices", "results/reruns"
#: This holds one for each part that the target `published` has trained.
PARTS = "results/parts"
GRADIENTS = "results/studies/gradients.parquet"
#: What else lies in results/, and the names that the workflow has given a meaning.
_TAKEN = {
    *("checkpoints", "checks", "downloads", "embeddings", "figures", "logs", "parts", "prepared"),
    *("reruns", "runs", "slices", "splits", "studies", "superseded", "tables", "trained"),
    *("all", "folder", "slice", MAIN, STUDY, RERUN, *Config.model_fields),
}
#: What `versus` takes unless it is told: the tables that need no download.
_AT_HAND = "packaged"


def folders(config: Config) -> dict[str, str]:
    """Where each target that has a name writes."""
    for name in config.targets:
        if name in _TAKEN or name.startswith((AGAINST, OF_PART)) or "." in name or "_" in name:
            raise UserError(
                f"A target cannot be called {name!r}. Use letters, digits and '-', and a word that the "
                "workflow does not use itself."
            )
    return {"all": "results"} | {name: f"results/{name}" for name in (*config.targets, "versus")}


def folder_pattern(config: Config) -> str:
    within = [f"{parent}/[^/]+" for parent in (SLICES, RERUNS, PARTS)]
    return "|".join([*within, *sorted(folders(config).values(), reverse=True)])


class Target:
    """Only with `ask_hosts` does it use the network, to leave out the sources that cannot be downloaded."""

    def __init__(self, grid: Grid, folder: str, ask_hosts: bool = False) -> None:
        self.grid, self.catalogue, self.folder = grid, grid.catalogue, folder
        parent, _, name = folder.rpartition("/")
        config = grid.config
        scopes = {own: target for target, own in folders(config).items()}
        self.scope = {SLICES: "slice", RERUNS: "rerun", PARTS: "published"}.get(parent) or scopes[folder]
        #: The part of the published results that its runs are set against.
        self.part: Part | None = None
        #: None where each learner has the config's.
        self._sampling: str | None = None
        self.comparator = CROSS_ENTROPY
        self.entry = self._entry(name)

        datasets, losses, self.protocols = (
            config.selected(self.entry, key) for key in ("datasets", "losses", "protocols")
        )
        of_config = [one for one in config.studies if config.study_settings[one].target == self.scope]
        studies = unique(self.entry.studies, config.studies if self.entry.adds else of_config)
        #: A target's own list is a wish, but a learner that the user names in `losses` must be there.
        wished = unique(losses, *(config.study_settings[one].losses for one in studies))
        self.skipped = [loss for loss in wished if not self.catalogue.losses[loss].is_installed]
        self.skipped = [loss for loss in self.skipped if loss not in config.losses]
        self.losses = [loss for loss in losses if loss not in self.skipped]
        if not (datasets and self.losses and self.protocols):
            raise UserError(
                "The config selects no data: name a data set in `datasets`, or a table in `tables`."
            )
        #: Each with the collection in which it is reported.
        self.datasets: dict[str, Collection] = self.catalogue.members(datasets)
        #: The sources that are not at hand, each with how to get it.
        self.absent: dict[str, str] = {}
        if self.entry.real_noise:
            # A part is published whole or not at all, so a host that does not answer must fail its job.
            self._leave_out_the_absent(ask_hosts and self.scope != "published")
        completed = {one: self._completed(config.study_settings[one]) for one in studies}
        self.studies = {one: study for one, study in completed.items() if study.datasets}

    def _entry(self, name: str) -> TargetEntry:
        """The config's own, or one that says the same of a target that the workflow defines."""
        config = self.grid.config
        match self.scope:
            case "all":
                return TargetEntry(adds=True)
            case "slice":
                studies = [one for one in config.studies if not config.study_settings[one].target]
                return TargetEntry(datasets=[self._dataset(name)], studies=studies)
            case "rerun":
                return self._rerun(self._dataset(name))
            case "versus":
                return self._versus()
            case "published":
                entry, is_own = config.part(name), config.published.parts[name].has_own_sampling
                self._sampling = OF_PART + name if is_own else self._sampling_of(name)
                return entry
        self._sampling = self._sampling_of(name)
        return config.targets[name]

    def _dataset(self, name: str) -> str:
        require("data set", name := self.catalogue.known_as(name), self.catalogue.datasets)
        return name

    def _sampling_of(self, target: str | None) -> str | None:
        entry = self.grid.config.targets.get(target or "")
        return target if entry and entry.has_own_sampling else None

    def _rerun(self, dataset: str) -> TargetEntry:
        config, members = self.grid.config, list(self.catalogue.members([dataset]))
        self.part = part = part_with(members, config.versus.against, config.protocols)
        self._sampling = RERUN
        return TargetEntry(datasets=[dataset], losses=part.losses, protocols=part.protocols(config.protocols))

    def _versus(self) -> TargetEntry:
        """A part that is an entry of `targets` too has that entry's protocols, seeds and noise."""
        config, datasets = self.grid.config, self._versus_datasets()
        members = list(self.catalogue.members(datasets))
        self.part = part = part_with(members, config.versus.against)
        self._sampling = AGAINST + (self._sampling_of(part.name) or RERUN)
        protocols = config.targets.get(part.name, TargetEntry()).protocols or part.protocols(config.protocols)
        losses = losses_to_train(self.catalogue, part, protocols, members)
        self.comparator = config.versus.baseline
        require("learner in `versus.baseline`:", self.comparator, [*part.losses, *losses])
        return TargetEntry(
            datasets=datasets, losses=losses, protocols=protocols, real_noise=part.plan.real_noise
        )

    def _versus_datasets(self) -> list[str]:
        versus = self.grid.config.versus
        if not versus.against:
            return versus.datasets or [_AT_HAND]
        part, chosen = named_part(versus.against), []
        for name in versus.datasets:
            # A source's name stands for those of its tasks that were not left out.
            members = list(self.catalogue.members([name]))
            kept = part.without_left_out(members)
            chosen += kept if 0 < len(kept) < len(members) else [name]
        return unique(chosen or part.datasets)

    def _leave_out_the_absent(self, ask_hosts: bool) -> None:
        missing: dict[tuple[str, str], list[str]] = {}
        for name, collection in self.datasets.items():
            if not collection.real_labels:
                raise UserError(f"{name} has no labels that were really got wrong, which this target needs.")
            if remedy := how_to_get(self.catalogue, self.protocols[0], name, ask_hosts):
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
        words = [target, *(self._config_options() if self.scope == "published" else ())]
        return f"snakemake --cores 2 {shlex.join(filter(None, words))}".strip()

    def _config_options(self) -> list[str]:
        own = {key: value for key, value in changes(self.grid.config).items() if key != "device"}
        return ["--config", *(f"{key}={json.dumps(value)}" for key, value in own.items())] if own else []

    @cached_property
    def older_settings(self) -> list[str]:
        return older_settings(self.part, self.protocols, list(self.datasets)) if self.part else []

    def _sampling_for(self, study: Study) -> str | None:
        """None leaves it to the config. A part's `losses` are not the config's, so a part decides itself."""
        if study.target or self.scope != "published":
            return self._sampling_of(study.target)
        return self._sampling if study.timed else STUDY

    def _completed(self, study: Study) -> Study:
        config = self.grid.config
        pooled = [name for name, its in self.datasets.items() if its.pooled and not its.own]
        usual = config.selected(config.targets[study.target], "datasets") if study.target else pooled
        datasets = self.catalogue.members(study.datasets or usual)
        losses = [loss for loss in study.losses if loss not in self.skipped]
        return study.model_copy(
            update={"datasets": list(datasets), "protocols": config.protocols_of(study), "losses": losses}
        )

    @cached_property
    def packets(self) -> list[Packet]:
        grids = [(self.protocols, list(self.datasets), self.losses, self._sampling)]
        grids += [
            (study.protocols, study.datasets, study.losses, self._sampling_for(study))
            for study in self.studies.values()
        ]
        samplings: dict[tuple[str, str, str], str] = {}
        for protocols, datasets, losses, sampling in grids:
            can_choose = len(set(map(self.catalogue.family, datasets))) > 1
            for protocol, dataset in itertools.product(protocols, datasets):
                catalogue = self.grid.catalogue_for(protocol, dataset, sampling)
                check_equal_budgets(catalogue, protocol, dataset, losses)
                for loss in losses:
                    others = catalogue.other_recipes(protocol, dataset, loss) if can_choose else []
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
