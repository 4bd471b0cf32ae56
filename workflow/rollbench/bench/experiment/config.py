"""The typed config. Its comments become the descriptions of its schema."""

from collections.abc import Mapping
from functools import cache
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from rollbench.base.layers import merged, read_layer
from rollbench.base.locations import ROOT
from rollbench.base.mistakes import validated
from rollbench.base.settings import Count, Many, NonNegative, Settings, Share, Text, as_list
from rollbench.bench.conditions.condition import Condition, NoiseKind
from rollbench.bench.experiment.layers import DatasetEntry, ProtocolEntry
from rollbench.bench.experiment.plan import Analysis
from rollbench.learners import named
from rollbench.learners.named import LossEntry
from rollbench.tables.reading.options import TableOptions

DEFAULT_CONFIG = ROOT / "config.yaml"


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


class Selection(Settings):
    datasets: Names = []


class Versus(Selection):
    #: A part of the published results. By default, the first that has all of `datasets`.
    against: Text | None = None


class Additions(Selection):
    protocols: Names = []


class Contest(Additions):
    losses: Names = []
    seeds: Seeds = 3


class Benchmark(Contest):
    """A target that states a whole grid of its own."""

    noise: Noise = {}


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
    #: With `wide`, it takes that target's data sets, seeds and noise. Otherwise a learner that only studies
    #: need runs on clean labels and at `analysis.noise_rate`, or else the highest symmetric rate.
    target: Literal["wide"] | None = None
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

    #: This and the next five say what the targets of those names run.
    quick: Selection = Selection()
    everything: Additions = Additions()
    starter: Benchmark = Benchmark()
    wide: Benchmark = Benchmark()
    real: Contest = Contest()
    versus: Versus = Versus()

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
    analysis: Analysis = Analysis()

    def protocols_of(self, study: Study) -> list[str]:
        return study.protocols or (self.wide.protocols if study.target else ["controlled"])


def checked(config: Mapping[str, Any]) -> Config:
    return validated(Config, merged({"loss_settings": named.built_in()}, config))


@cache
def _default_config() -> dict[str, Any]:
    return read_layer(DEFAULT_CONFIG)


def load_config(*layers: Mapping[str, Any]) -> Config:
    """config.yaml, with these layers over it."""
    return checked(merged(_default_config(), *layers))
