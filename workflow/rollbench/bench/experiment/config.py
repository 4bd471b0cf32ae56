"""The typed config. Its comments become the descriptions of its schema."""

from collections.abc import Iterable, Mapping
from functools import cache
from itertools import chain
from typing import Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field

from rollbench.base.errors import require
from rollbench.base.layers import layered, merged, read_layer
from rollbench.base.locations import ROOT
from rollbench.base.mistakes import validated
from rollbench.base.settings import Count, Many, NonNegative, Settings, Share, Text, as_list
from rollbench.bench.conditions.condition import Condition, NoiseKind
from rollbench.bench.experiment.entries import DatasetEntry, ProtocolEntry
from rollbench.learners import named
from rollbench.learners.named import LossEntry
from rollbench.tables.reading.options import TableOptions

DEFAULT_CONFIG = ROOT / "config.yaml"
#: With the positives weighted up. It is what most people would train with.
CROSS_ENTROPY = "bce"
#: Keys that say where things are on this machine, how jobs run, or which parts are made now.
_DECIDING_NOTHING: dict[str, Any] = {
    **dict.fromkeys(("sources", "mirrors", "loss_path"), True),
    **dict.fromkeys(("checkpoint_seconds", "jobs_per_gpu", "learners_per_job"), True),
    "published": {"only"},
}


_Item = TypeVar("_Item")


def unique(*lists: Iterable[_Item]) -> list[_Item]:
    return list(dict.fromkeys(chain(*lists)))


def _each_once(names: list[str]) -> list[str]:
    if repeated := [name for name in names if names.count(name) > 1]:
        raise ValueError(f"names {repeated[0]!r} twice")
    return names


Names = Annotated[list[Text], AfterValidator(_each_once)]
SomeNames = Annotated[Names, Field(min_length=1)]
FolderName = Annotated[str, Field(pattern="^[A-Za-z0-9][A-Za-z0-9_.-]*$", max_length=100)]
Seeds = Annotated[int, Field(ge=1, le=1000)]
Noise = dict[NoiseKind, Annotated[list[Share], Field(max_length=20), BeforeValidator(as_list)]]


def injected(noise: Noise) -> list[Condition]:
    return [Condition(kind, rate) for kind in sorted(noise) for rate in sorted(set(noise[kind])) if rate]


class Analysis(Settings):
    #: The level of every test. Intervals are at 1 - alpha.
    alpha: Annotated[float, Field(gt=0, lt=1)] = 0.05
    #: Of the bootstrap.
    resamples: Annotated[int, Field(ge=100, le=100_000)] = 2000
    #: The rate of symmetric noise at which learners are ranked and claims are judged.
    noise_rate: Share = 0.2
    #: A difference that is too small to matter.
    margin: Share = 0.01
    #: How near to 1 - AUC a loss must stay to count as tracking it.
    tracking_gap: Share = 0.05
    #: What learners are ranked and advised by. The thesis's claims always use AUC.
    metric: Annotated[str, Field(pattern="^(auc|average_precision)$")] = "auc"


class TargetEntry(Settings):
    """A benchmark. What it does not state is as at the top of the config."""

    description: str = ""
    datasets: Names = []
    losses: Names = []
    protocols: Names = []
    #: These run beside those of the config's `studies` that name it as their `target`.
    studies: Names = []
    #: Whether its four lists are added to the config's, in place of replacing them.
    adds: bool = False
    seeds: Seeds | None = None
    #: Replaces the whole of the config's `noise`.
    noise: Noise = {}
    #: Which sets of real wrong labels run, in place of those under `benchmarks`.
    label_sets: Names = []
    #: How many seeds train side by side in one job. More are quicker on small tables.
    seeds_per_job: Seeds = 10
    #: In place of injected noise, each data set trains on its reference labels, on its real wrong ones and on
    #: as many random flips. A source that is not at hand is left out.
    real_noise: bool = False
    #: Whether it first says what disk and how many hours it needs, and refuses a disk that is too small.
    forecast: bool = False

    @property
    def has_own_sampling(self) -> bool:
        given = {"noise", "label_sets", "seeds_per_job"} & self.model_fields_set
        return self.real_noise or bool(self.seeds) or bool(given)


class Published(Settings):
    #: Each is like an entry of `targets`. One with the name of a target states only what it adds to that.
    parts: dict[FolderName, TargetEntry] = {}
    #: The parts to make again. The others stay as they are stored. By default, all.
    only: Names = []


class Versus(Settings):
    datasets: Names = []
    #: A part of the published results. By default, the first that has all of `datasets`.
    against: Text | None = None
    #: The learner that gains are measured from: a published one, or one of your own.
    baseline: Text = CROSS_ENTROPY


class ChosenRecipes(Settings):
    #: The choices hold for a protocol that offers just these `recipes`.
    among: Names = []
    #: By loss. A built-in loss whose settings you change is offered every recipe again.
    losses: dict[str, Text] = {}
    #: By loss, and then by family of data.
    exceptions: dict[str, dict[str, Text]] = {}

    def of(self, loss: str, family: str, offered: list[str]) -> str | None:
        chosen = self.exceptions.get(loss, {}).get(family, self.losses.get(loss))
        return chosen if set(offered) == set(self.among) else None


class CollectionOverrides(Settings):
    seeds: Seeds | None = None
    #: Replaces the whole of the config's `noise`.
    noise: Noise = {}
    #: Which of its sets of real wrong labels run.
    label_sets: Names = []


class Study(Settings):
    description: str = ""
    losses: SomeNames
    #: By default `controlled`, or those of its target.
    protocols: Names = []
    #: With one of `targets`, it takes that target's data sets, seeds and noise. Otherwise a learner that only
    #: studies need runs on clean labels and at `analysis.noise_rate`, or else the highest symmetric rate.
    target: Text | None = None
    #: By default, the selected tables.
    datasets: Names = []
    #: Adds the figure of ROLL's gradient against the score.
    gradient_profile: bool = False
    #: Runs under all the noise, since step times compare only between stacks of one size.
    timed: bool = False


class Config(Settings):
    """The config of roll-bench."""

    #: Collections or their sets, any two-class KEEL set, a task such as `cifar10n-cat` or all of a source's,
    #: or entries of `dataset_settings`.
    datasets: Names = []
    #: The learners that run, as entries of `loss_settings`.
    losses: SomeNames
    #: Entries of `protocol_settings`.
    protocols: SomeNames
    #: Entries of `study_settings`.
    studies: Names = []
    #: How many, from seed 0.
    seeds: Seeds = 10
    #: Rates of injected noise, by kind. The labels as they come always run too.
    noise: Noise = {}
    device: str = Field(
        "auto", pattern="^(auto|cpu|cuda(:[0-9]+)?)$", description="auto, cpu, cuda or cuda:N"
    )
    #: Your own data. Every table joins `datasets`.
    tables: dict[FolderName, TableOptions] = {}

    #: Each is a target of Snakemake, and writes to results/NAME. A key `NAME` at the top of a config is short
    #: for `targets.NAME`.
    targets: dict[FolderName, TargetEntry] = {}
    versus: Versus = Versus()
    published: Published = Published()

    #: Local copies, which spare a download.
    sources: dict[str, Text | None] = {}
    #: Other URLs for a download.
    mirrors: dict[str, Many[Text]] = {}
    #: Folders that hold your own losses and estimators, besides the working folder.
    loss_path: Names = []
    #: How often a training job saves its progress.
    checkpoint_seconds: NonNegative = 120
    #: How many training jobs share a card.
    jobs_per_gpu: Count = 4
    #: By default a job trains all learners of a data set, to save start-up time. Fewer suit many cores.
    learners_per_job: Count | None = None

    #: Overrides for all data sets that one collection loads. Your own are `table`.
    benchmarks: dict[str, CollectionOverrides] = {}
    #: This and the next three give names their meaning.
    dataset_settings: dict[FolderName, DatasetEntry] = {}
    loss_settings: dict[FolderName, LossEntry] = {}
    protocol_settings: dict[FolderName, ProtocolEntry]
    study_settings: dict[FolderName, Study] = {}
    chosen_recipes: ChosenRecipes = ChosenRecipes()
    #: The methods whose epoch validation loss picks, under `choose_by: suited`.
    epoch_by_loss: Names = []
    analysis: Analysis = Analysis()

    def part(self, name: str) -> TargetEntry:
        require("part in `published.parts`:", name, self.published.parts)
        return layered(TargetEntry, self.targets.get(name, TargetEntry()), self.published.parts[name])

    def selected(self, entry: TargetEntry, key: Literal["datasets", "losses", "protocols"]) -> list[str]:
        usual = [*self.datasets, *self.tables] if key == "datasets" else getattr(self, key)
        if key not in entry.model_fields_set:
            return usual
        return unique(usual if entry.adds else [], getattr(entry, key))

    def protocols_of(self, study: Study) -> list[str]:
        usual = self.selected(self.targets[study.target], "protocols") if study.target else ["controlled"]
        return study.protocols or usual


def checked(config: Mapping[str, Any]) -> Config:
    own = config.get("targets")
    targets = {*_default_config()["targets"], *(own if isinstance(own, Mapping) else ())}
    for key in config:
        require("config key", key, [*Config.model_fields, *targets])
    settings = {key: value for key, value in config.items() if key in Config.model_fields}
    in_short = {key: value or {} for key, value in config.items() if key not in settings}
    layers = [{"loss_settings": named.built_in()}, settings, {"targets": in_short} if in_short else {}]
    return validated(Config, merged(*layers))


@cache
def _default_config() -> dict[str, Any]:
    return read_layer(DEFAULT_CONFIG)


@cache
def _packaged() -> dict[str, Any]:
    return stated(load_config())


def stated(config: Config) -> dict[str, Any]:
    """What it states that may decide a result."""
    return config.model_dump(mode="json", exclude_unset=True, exclude=_DECIDING_NOTHING)


def _differences(own: Mapping[str, Any], usual: Mapping[str, Any]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in own.items():
        if isinstance(value, dict) and isinstance(usual.get(key), dict):
            found |= {key: inner} if (inner := _differences(value, usual[key])) else {}
        elif key not in usual or value != usual[key]:
            found[key] = value
    return found


def changes(config: Config) -> dict[str, Any]:
    """The layer that the user has laid over config.yaml."""
    return _differences(stated(config), _packaged())


def load_config(*layers: Mapping[str, Any]) -> Config:
    """config.yaml, with these layers over it."""
    return checked(merged(_default_config(), *layers))
