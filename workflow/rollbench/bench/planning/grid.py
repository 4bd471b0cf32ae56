"""The grid of runs: which seeds and conditions a data set gets, and how they are packed into jobs."""

import math
from collections.abc import Iterator
from functools import cache
from importlib import metadata
from typing import NamedTuple

from rollbench.base.errors import UserError, require
from rollbench.base.files import checksum, fingerprint
from rollbench.base.locations import PUBLISHED
from rollbench.bench.conditions.condition import MATCHED, Condition
from rollbench.bench.conditions.drawing import SplitJob
from rollbench.bench.experiment.catalogue import Catalogue
from rollbench.bench.experiment.config import CollectionOverrides, TargetEntry, injected
from rollbench.bench.experiment.preparations import prepared_file
from rollbench.bench.jobs.digest import code_digest, installed_version
from rollbench.bench.planning import published
from rollbench.bench.planning.reproduction import reproduction
from rollbench.bench.runs.bundle import Bundle, wanted_bundle
from rollbench.bench.runs.orders import Order, TrainingJob
from rollbench.learners.loading import modules_of
from rollbench.learners.switches import Resources, Training

_FEWEST_JOBS = 4
#: The learners of a job name a folder.
_LONGEST_NAME = 240

#: A sampling names a job's seeds and conditions. `main` is the config's own, and `study` a part of that.
#: `rerun` is the published one, with no more seeds than `main` has. Any other names an entry of `targets`.
MAIN, STUDY, RERUN = "main", "study", "rerun"
#: In front of a sampling, this asks for the very data and splits of the published runs.
AGAINST = "against-"
#: In front of the name of an entry of `published.parts`, this is that part's own sampling.
OF_PART = "part-"


class Packet(NamedTuple):
    """The wildcards of a training job."""

    protocol: str
    dataset: str
    sampling: str
    block: str
    #: Their names, joined by "+".
    learners: str


def digest_of(training: Training) -> str:
    """Of our code. What prepares and splits the data is left out: a run has checksums of what that made."""
    ours = [module for module in modules_of(training) if module.startswith("rollbench.")]
    return code_digest(*ours)


class Grid:
    def __init__(self, catalogue: Catalogue) -> None:
        self.catalogue, self.config = catalogue, catalogue.config

    def sampling_of(self, protocol: str, loss: str) -> str:
        """This follows from the config alone, never from the target, so that all targets share their runs."""
        config = self.config
        alike = [entry for entry in (TargetEntry(), *config.targets.values()) if not entry.has_own_sampling]
        is_compared = any(
            loss in config.selected(entry, "losses") and protocol in config.selected(entry, "protocols")
            for entry in alike
        )
        timed = [study for study in config.study_settings.values() if study.timed]
        is_timed = any(loss in s.losses and protocol in config.protocols_of(s) for s in timed)
        return MAIN if is_compared or is_timed else STUDY

    def _entry(self, sampling: str) -> TargetEntry:
        config, sampling = self.config, sampling.removeprefix(AGAINST)
        if sampling.startswith(OF_PART):
            return config.part(sampling.removeprefix(OF_PART))
        require("sampling", sampling, [MAIN, STUDY, RERUN, *config.targets])
        return config.targets.get(sampling, TargetEntry())

    def _seeds_and_conditions(
        self, protocol: str, dataset: str, sampling: str
    ) -> tuple[int, list[Condition]]:
        config, collection = self.config, self.catalogue.loader(dataset)
        own = config.benchmarks.get(collection.name, CollectionOverrides())
        sampling, target = sampling.removeprefix(AGAINST), self._entry(sampling)
        seeds = target.seeds or own.seeds or config.seeds
        if sampling == RERUN:
            most, conditions = published.seeds_and_conditions(protocol, dataset)
            return min(seeds, most), conditions
        if target.real_noise:
            has_reference = collection.real_labels != collection.as_given
            names = [collection.as_given, *([str(collection.real_labels), MATCHED] if has_reference else [])]
            return seeds, [Condition(name) for name in names]
        stated = (layer.noise for layer in (target, own) if "noise" in layer.model_fields_set)
        noise = injected(next(stated, config.noise))
        if sampling == STUDY:
            symmetric = [condition for condition in noise if condition.noise == "symmetric"]
            noise = [c for c in symmetric if c.rate == config.analysis.noise_rate] or symmetric[-1:]
        label_sets = own.label_sets if "label_sets" in own.model_fields_set else collection.default_label_sets
        if "label_sets" in target.model_fields_set:
            label_sets = target.label_sets
            for name in label_sets:
                require(
                    f"label set of {collection.name}:", name, (collection.as_given, *collection.label_sets)
                )
        given = [collection.as_given, *sorted(set(label_sets) - {collection.as_given})]
        return seeds, [Condition(name) for name in given] + noise

    def blocks(
        self, protocol: str, dataset: str, sampling: str
    ) -> dict[str, tuple[list[int], Condition | None]]:
        """By name, the seeds of a job and, for an image network, its one condition."""
        seeds, conditions = self._seeds_and_conditions(protocol, dataset, sampling)
        if self.catalogue.switches(protocol, dataset).model.kind == "mlp":
            size = self._entry(sampling).seeds_per_job
            firsts = enumerate(range(0, seeds, size))
            return {f"block-{n}": (list(range(seeds)[first:][:size]), None) for n, first in firsts}
        return {
            f"seed-{seed}-{kind}" + (f"-{rate}" if rate else ""): ([seed], Condition(kind, rate))
            for seed in range(seeds)
            for kind, rate in conditions
        }

    def _block(
        self, protocol: str, dataset: str, sampling: str, block: str
    ) -> tuple[list[int], Condition | None]:
        require("protocol", protocol, self.catalogue.protocols)
        require("data set", dataset, self.catalogue.datasets)
        require("block", block, blocks := self.blocks(protocol, dataset, sampling))
        return blocks[block]

    def split_job(self, protocol: str, dataset: str, sampling: str, block: str) -> SplitJob:
        seeds, only = self._block(protocol, dataset, sampling, block)
        return SplitJob(
            prepared=prepared_file(self.catalogue, protocol, dataset),
            task=self.catalogue.task(dataset),
            drawing=self.catalogue_for(protocol, dataset, sampling).drawing(protocol, dataset),
            seeds=seeds,
            conditions=[only] if only else self._seeds_and_conditions(protocol, dataset, sampling)[1],
        )

    @cache  # noqa: B019  (a grid lives as long as its process)
    def splits_file(self, protocol: str, dataset: str, sampling: str, block: str) -> str:
        job = self.split_job(protocol, dataset, sampling, block).model_dump(mode="json")
        version = fingerprint([job, code_digest("rollbench.bench.conditions.split_job")])
        return f"results/splits/{protocol}/{dataset}/{sampling}/{block}/{version}.npz"

    def catalogue_for(self, protocol: str, dataset: str, sampling: str | None) -> Catalogue:
        """Beside published runs, learners train as those did, even where config.yaml has moved on since."""
        if sampling == RERUN or (sampling or "").startswith(AGAINST):
            return published.as_published(self.catalogue, published.part_of(protocol, dataset).name)
        return self.catalogue

    def _order(self, protocol: str, dataset: str, sampling: str, loss: str) -> Order:
        catalogue = self.catalogue_for(protocol, dataset, sampling)
        training, module = catalogue.training(protocol, dataset, loss), catalogue.own_module(loss)
        if training.model.kind != "mlp" and not catalogue.is_network(loss):
            raise UserError(f"{loss} needs features, and {dataset} has images. Give that a `backbone`.")
        own_code = self._outside_digest(module, loss) if module else ""
        if catalogue.loader(dataset).own:
            own_code += code_digest("rollbench.learners.summarising")
        return Order(
            loss=loss,
            training=training,
            code=digest_of(training),
            own_code=own_code,
            recipe=catalogue.recipe(protocol, dataset, loss),
        )

    def _outside_digest(self, module: str, loss: str) -> str:
        folders = self.catalogue.loss_folders
        library = installed_version(module, folders) if self.catalogue.entry(loss).estimator else None
        return library or code_digest(module, folders=folders)

    @cache  # noqa: B019
    def training_job(
        self, protocol: str, dataset: str, sampling: str, block: str, learners: str
    ) -> TrainingJob:
        config, splits = self.config, self.splits_file(protocol, dataset, sampling, block)
        return TrainingJob(
            protocol=protocol,
            dataset=dataset,
            collection=self.catalogue.loader(dataset).name,
            sampling=sampling,
            block=block,
            prepared=prepared_file(self.catalogue, protocol, dataset),
            task=self.catalogue.task(dataset),
            splits=splits,
            orders=[self._order(protocol, dataset, sampling, loss) for loss in learners.split("+")],
            resources=Resources(
                device=config.device,
                jobs_per_gpu=config.jobs_per_gpu,
                checkpoint_seconds=config.checkpoint_seconds,
                loss_path=list(self.catalogue.loss_folders),
            ),
            published=published.yardstick(protocol, dataset) if sampling.startswith(AGAINST) else None,
        )

    def threads(self, protocol: str, dataset: str) -> int:
        return self.catalogue.switches(protocol, dataset).threads

    @cache  # noqa: B019
    def trainer_check_file(self, protocol: str) -> str:
        wanted = reproduction(protocol)
        code = [
            code_digest("rollbench.bench.metrics.trainer_check"),
            *map(digest_of, wanted.trainings.values()),
        ]
        libraries = [metadata.version(name) for name in ("torch", "numpy", "scikit-learn")]
        deciding = [wanted.model_dump(mode="json"), code, libraries, checksum(PUBLISHED)]
        return f"results/checks/{protocol}/{fingerprint(deciding)}.json"

    def checks_before(self, protocol: str, sampling: str) -> list[str]:
        return [self.trainer_check_file(protocol)] if sampling.startswith(AGAINST) else []

    @cache  # noqa: B019
    def bundle(self, packet: Packet) -> Bundle:
        return wanted_bundle(f"results/trained/{'/'.join(packet)}/{self.training_job(*packet).version}")

    def packets(self, wanted: dict[tuple[str, str, str], list[str]]) -> Iterator[Packet]:
        """Jobs for the learners that are wanted, by protocol, data set and sampling.

        Starting torch takes seconds, so learners share a job, as long as some jobs can run side by side.
        """
        for (protocol, dataset, sampling), losses in wanted.items():
            # Code that is not ours trains apart, so that a fault in it stops nothing else.
            packs = [[loss] for loss in losses if self.catalogue.entry(loss).outside_code]
            ours = [loss for loss in losses if [loss] not in packs]
            is_slow = self.catalogue.loader(dataset).images and dataset not in self.catalogue.tasks_of
            size = self.config.learners_per_job or (1 if is_slow else None)
            count = (
                math.ceil(len(ours) / size) if size else min(len(ours), math.ceil(_FEWEST_JOBS / len(wanted)))
            )
            while any(len("+".join(ours[first::count])) > _LONGEST_NAME for first in range(count)):
                count += 1
            packs += [ours[first::count] for first in range(count)]
            for block in self.blocks(protocol, dataset, sampling):
                yield from (Packet(protocol, dataset, sampling, block, "+".join(pack)) for pack in packs)
