"""What the names in a config mean: data sets, learners and protocols, and their joint settings."""

import math
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from rollbench.base.errors import UserError, require
from rollbench.base.layers import layered, lineage
from rollbench.base.settings import Settings
from rollbench.bench.conditions.drawing import Drawing
from rollbench.bench.experiment.config import Config, Study, TargetEntry, Versus, load_config
from rollbench.bench.experiment.entries import (
    CollectionLayer,
    DatasetEntry,
    DatasetLayer,
    MethodLayer,
    ProtocolEntry,
    SwitchLayer,
)
from rollbench.bench.jobs.digest import find_module
from rollbench.bench.runs.keys import WITH, without_recipe
from rollbench.bench.sources.collection import Collection, Places, TaskCollection
from rollbench.bench.sources.registry import check_places, collections, loaders, members
from rollbench.learners.loading import methods
from rollbench.learners.named import LossEntry, built_in, resolved
from rollbench.learners.switches import ExactGrid, Switches, Training

#: A protocol that extends no other must state these, lest a default pass for a choice.
_REQUIRED_OF_PROTOCOL = {"split", "model", "batch", "optimiser", "grid", "epochs", "patience", "choose_by"}
_NO_COLLECTION, _NO_DATASET, _NO_METHOD = CollectionLayer(), DatasetLayer(), MethodLayer()


@cache
def _built_in(loss: str) -> LossEntry | None:
    entries = load_config().loss_settings
    return resolved(entries, loss) if loss in entries else None


class Catalogue:
    """Building one checks every name in the config."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self.places = Places(sources=config.sources, mirrors=config.mirrors, device=config.device)
        check_places(self.places)
        self.loss_folders = tuple(str(Path(folder).expanduser()) for folder in (*config.loss_path, "."))
        self.losses = {name: resolved(config.loss_settings, name) for name in config.loss_settings}
        self.protocols = {name: self._protocol(name) for name in config.protocol_settings}
        #: For each task that has a name of its own, the entry that stands for it and its siblings.
        self.tasks_of: dict[str, str] = {}
        self.datasets = self._datasets()
        self._check_selections()

    def _protocol(self, name: str) -> ProtocolEntry:
        layers = lineage("protocol", self.config.protocol_settings, name)
        entry = layered(ProtocolEntry, *layers, description=layers[-1].description)
        if missing := _REQUIRED_OF_PROTOCOL - entry.model_fields_set:
            raise UserError(f"The protocol {name!r} lacks {min(missing)!r}. Give it `extends: controlled`.")
        for recipe in entry.recipes:
            require(f"recipe of the protocol {name!r}:", recipe, self.config.protocol_settings)
        for collection in entry.benchmarks:
            require(f"collection in the protocol {name!r}:", collection, collections())
        for layer in (entry, *entry.benchmarks.values()):
            for method in layer.methods:
                require(f"method in the protocol {name!r}:", method, methods())
        return entry

    def _datasets(self) -> dict[str, DatasetEntry]:
        entries = {
            name: DatasetEntry(benchmark=collection.name, keel_set=name)
            for name, collection in loaders(self.places).items()
        }
        tasks = self._tasks(self._wholes(entries))
        entries |= tasks
        for name, entry in self.config.dataset_settings.items():
            entries[name] = layered(DatasetEntry, entries[name], entry) if name in entries else entry
        for name in self.config.tables:
            # A table may take the name of a set of the wide benchmark, as long as that is not selected too.
            if name in self.config.dataset_settings or (
                name in entries and collections()[str(entries[name].benchmark)].in_thesis
            ):
                raise UserError(f"The table {name!r} has the name of another data set. Give it its own.")
            own = next(collection for collection in collections().values() if collection.own)
            entries[name] = DatasetEntry(benchmark=own.name, keel_set=name)
        for name in (*self.config.dataset_settings, *tasks):
            entry = layered(DatasetEntry, *lineage("data set", entries, name))
            if not entry.benchmark:
                raise UserError(f"The data set {name!r} needs `benchmark`, or `extends` and another's name.")
            require(f"collection of the data set {name!r}:", entry.benchmark, collections())
            for protocol in entry.protocols:
                require("protocol", protocol, self.protocols)
            entries[name] = entry
        return entries

    def _tasks(self, wholes: dict[str, TaskCollection]) -> dict[str, DatasetEntry]:
        """An entry for each task of each source, unless the user has given its name another meaning."""
        stated, entries = self.config.dataset_settings, {}
        for whole, source in wholes.items():
            is_usual = whole == source.all_tasks
            for task in source.tasks:
                name = source.dataset_of(task)
                name = name if is_usual else whole + name.removeprefix(source.name)
                own = stated.get(name, DatasetEntry())
                if not (own.extends or own.benchmark or name in self.config.tables):
                    entry = {"extends": source.entry_of(task) if is_usual else whole, source.task_key: task}
                    entries[name], self.tasks_of[name] = DatasetEntry.model_validate(entry), whole
        return entries

    def _wholes(self, loaded: dict[str, DatasetEntry]) -> dict[str, TaskCollection]:
        """The entries that stand for all tasks of a source."""
        stated = self.config.dataset_settings
        sources = {name: one for name, one in collections().items() if isinstance(one, TaskCollection)}
        wholes = {source.all_tasks: source for source in sources.values() if source.all_tasks in stated}
        for name in (name for name, entry in stated.items() if entry.every_task):
            benchmark = str(layered(DatasetEntry, *lineage("data set", loaded | stated, name)).benchmark)
            require(f"collection with tasks, for `every_task` of {name!r}:", benchmark, sources)
            wholes[name] = sources[benchmark]
        return wholes

    def known_as(self, name: str) -> str:
        """A task's name may spell its class or finding as the source does."""
        plain = name.lower().replace("_", "-")
        return plain if name not in self.datasets and plain in self.tasks_of else name

    def _check_selections(self) -> None:
        config = self.config
        selections: list[Config | TargetEntry | Versus | Study] = [config, config.versus]
        selections += map(config.part, [*config.published.parts, *config.published.only])
        for selection in (*selections, *config.targets.values(), *config.study_settings.values()):
            for name in map(self.known_as, selection.datasets):
                require(
                    "data set", name, [*self.datasets, *(c.name for c in collections().values() if c.members)]
                )
            for key, kind in (("losses", "loss"), ("protocols", "protocol")):
                for name in getattr(selection, key, ()):
                    require(kind, name, getattr(self, key))
            for name in getattr(selection, "studies", ()):
                require("study", name, config.study_settings)
        for name, study in config.study_settings.items():
            if study.target:
                require(f"target of the study {name!r}:", study.target, config.targets)
        chosen = config.chosen_recipes
        for choices in (chosen.losses, *chosen.exceptions.values()):
            for recipe in choices.values():
                require("recipe in `chosen_recipes`:", recipe, chosen.among)
        for loss in (*chosen.losses, *chosen.exceptions):
            require("loss in `chosen_recipes`:", loss, self.losses)
        for method in config.epoch_by_loss:
            require("method in `epoch_by_loss`:", method, methods())
        for layer in self._every_layer():
            for loss in layer.learner_grids:
                require("learner in `learner_grids`:", loss, built_in())
        for name, overrides in config.benchmarks.items():
            require("collection in `benchmarks`:", name, collections())
            collection = collections()[name]
            for label_set in overrides.label_sets:
                require(f"label set of {name}:", label_set, (collection.as_given, *collection.label_sets))

    def _every_layer(self) -> Iterator[SwitchLayer]:
        for protocol in self.config.protocol_settings.values():
            yield from (protocol, *protocol.benchmarks.values())
        for dataset in self.config.dataset_settings.values():
            yield from (dataset, *dataset.protocols.values())

    def members(self, names: list[str]) -> dict[str, Collection]:
        """The data sets that these names select, each with the collection in which it is reported."""
        chosen: dict[str, Collection] = {}
        for name in map(self.known_as, names):
            if tasks := [task for task, whole in self.tasks_of.items() if whole == name]:
                chosen |= dict.fromkeys(tasks, self.loader(name))
            elif name in self.datasets:
                chosen.setdefault(name, self.loader(name))
            else:
                chosen |= dict.fromkeys(own := members(name, self.places), collections()[name])
                if clash := set(own) & set(self.config.tables):
                    raise UserError(
                        f"The table {min(clash)!r} has the name of a set of {name}. Give it its own."
                    )
        return chosen

    def loader(self, dataset: str) -> Collection:
        return collections()[str(self.datasets[dataset].benchmark)]

    def task(self, dataset: str) -> str:
        """Which of its source's tasks a data set is. Empty where the source has none."""
        if not isinstance(source := self.loader(dataset), TaskCollection):
            return ""
        task = str(getattr(self.datasets[dataset], source.task_key))
        require(f"{source.task_noun} of {source.title}", task, source.tasks)
        return task

    def source(self, dataset: str) -> str:
        """The name of its prepared files, which the tasks of one source share."""
        source = self.loader(dataset)
        return source.source_of(self.task(dataset)) if isinstance(source, TaskCollection) else dataset

    def family(self, dataset: str) -> str:
        if self.task(dataset):
            return self.source(dataset)
        return self.loader(dataset).family(self.datasets[dataset].keel_set or dataset)

    def entry(self, learner: str) -> LossEntry:
        require("loss", loss := without_recipe(learner), self.losses)
        return self.losses[loss]

    def is_network(self, learner: str) -> bool:
        return self.entry(learner).is_network

    def _is_changed(self, loss: str) -> bool:
        """Whether it is a built-in learner to which the user has given other settings."""
        usual = _built_in(loss)
        return bool(usual and not usual.trains_like(self.losses[loss]))

    def chosen_recipe(self, protocol: str, dataset: str, loss: str) -> str | None:
        """None where the config has no choice that holds."""
        if self._is_changed(loss):
            return None
        return self.config.chosen_recipes.of(loss, self.family(dataset), self.protocols[protocol].recipes)

    @cache  # noqa: B019  (a catalogue lives as long as its process)
    def recipe(self, protocol: str, dataset: str, learner: str) -> str:
        """Empty where the protocol offers none, or the learner is no network."""
        if not ((offered := self.protocols[protocol].recipes) and self.is_network(learner)):
            return ""
        loss, _, named = learner.partition(WITH)
        if named:
            require(f"recipe of the protocol {protocol!r}:", named, offered)
        return named or self.chosen_recipe(protocol, dataset, loss) or offered[0]

    def other_recipes(self, protocol: str, dataset: str, loss: str) -> list[str]:
        """The learners that must train beside a loss, so that a recipe can be chosen for it afterwards."""
        if not self.recipe(protocol, dataset, loss) or self.chosen_recipe(protocol, dataset, loss):
            return []
        return [f"{loss}{WITH}{recipe}" for recipe in self.protocols[protocol].recipes[1:]]

    def _layers(self, protocol: str, dataset: str) -> tuple[list[CollectionLayer], list[DatasetLayer]]:
        general, data = self.protocols[protocol], self.datasets[dataset]
        scopes = [general, general.benchmarks.get(str(data.benchmark), _NO_COLLECTION)]
        return scopes, [data, data.protocols.get(protocol, _NO_DATASET)]

    @cache  # noqa: B019
    def switches(self, protocol: str, dataset: str) -> DatasetLayer:
        """What holds for every learner: the protocol's switches, then the data set's."""
        scopes, data = self._layers(protocol, dataset)
        return layered(DatasetLayer, *scopes, *data)

    def shared_switches(self, protocol: str, dataset: str) -> Switches:
        """Those of `switches` that say how learners train, as a user's own learner gets them."""
        shared = self.switches(protocol, dataset)
        return layered(Switches, shared, choose_by=self._epoch_choice(shared))

    def _epoch_choice(self, shared: SwitchLayer, method: str | None = None) -> str:
        if shared.choose_by != "suited":
            return shared.choose_by
        return "loss" if method in self.config.epoch_by_loss else "auc"

    def drawing(self, protocol: str, dataset: str) -> Drawing:
        drawing = layered(Drawing, self.switches(protocol, dataset))
        shares = drawing.split.shares
        has_test_set = self.loader(dataset).has_official_test and drawing.split.official_test == "use"
        if 0 in shares[: 2 if has_test_set else 3]:
            raise UserError(
                f"For {dataset} under {protocol}, `split.shares` is {shares}, which leaves a part empty."
            )
        return drawing

    @cache  # noqa: B019
    def training(self, protocol: str, dataset: str, loss: str) -> Training:
        """Every switch of one learner, laid in the order that docs/configuration.md gives."""
        (general, collection), data = self._layers(protocol, dataset)
        own, shared = self.entry(loss), self.switches(protocol, dataset)
        for_method = [scope.methods.get(str(own.method), _NO_METHOD) for scope in (general, collection)]
        # Rates that suit Adam must never displace those of a method with an optimiser of its own.
        grid = (shared.grid if self.is_network(loss) else {}) | for_method[0].grid | for_method[1].grid
        name = without_recipe(loss)
        own_grid = own.grid | ({} if self._is_changed(name) else shared.learner_grids.get(name, {}))
        if shared.tune:
            grid |= own_grid
        elif not self.is_network(loss):
            grid |= {key: [values[len(values) // 2]] for key, values in own_grid.items()}
        layers: list[Settings] = [general, for_method[0], collection, for_method[1], *data]
        if recipe := self.recipe(protocol, dataset, loss):
            layers.append(MethodLayer(optimiser=self.protocols[recipe].optimiser))
        choice = self._epoch_choice(shared, own.method)
        training = layered(Training, *layers, method=own.method, choose_by=choice)
        params = training.params | own.params
        params |= {} if self.loader(dataset).kind == "table" else own.params_on_embeddings
        changes = {"grid": grid, "params": params, "import_path": own.outside_code}
        return training.model_copy(update=changes)

    def own_module(self, loss: str) -> str | None:
        """The module of a loss or an estimator that is not ours, which must be there."""
        entry = self.entry(loss)
        module = (entry.outside_code or "").partition(":")[0]
        entry.require_installed(loss)
        if module and not find_module(module, self.loss_folders) and not find_spec(module.partition(".")[0]):
            raise UserError(
                f"The loss {loss!r} needs the module {module!r}, which is not installed, in the working "
                "folder or in a folder of `loss_path`."
            )
        return module or None


def grid_size(grid: ExactGrid) -> int:
    return math.prod(map(len, grid.values()))


def check_equal_budgets(catalogue: Catalogue, protocol: str, dataset: str, losses: list[str]) -> None:
    """Every learner is tuned over as many settings. A user's may try more, and the report then says so."""
    # A user's estimator may also try fewer: it has no learning rates to be crossed with.
    entries = catalogue.losses
    held = [loss for loss in losses if not (entries[loss].is_users and entries[loss].estimator)]
    grids = {loss: catalogue.training(protocol, dataset, loss).grid for loss in held}
    sizes = {loss: grid_size(grid) for loss, grid in grids.items() if grid}
    ours = [loss for loss in sizes if not entries[loss].is_users]
    fewest, most = (
        min(sizes, key=sizes.__getitem__, default=""),
        max(ours, key=sizes.__getitem__, default=""),
    )
    if most and sizes[fewest] != sizes[most]:
        raise UserError(
            f"Under {protocol!r}, {most} would be tuned over {sizes[most]} settings and {fewest} over "
            f"{sizes[fewest]}. Every loss must get the same number: a loss's `grid` is crossed with the "
            "protocol's learning rates, unless it names `learning_rate` itself."
        )
