"""All that the analysis and the report know of an experiment. It is stored in metrics.parquet's stamp."""

from collections.abc import Mapping
from typing import Any

from pydantic import JsonValue

from rollbench.base.settings import Settings
from rollbench.bench.about import About
from rollbench.bench.experiment.config import CROSS_ENTROPY, Analysis
from rollbench.learners.switches import Switches


class PlannedCollection(Settings):
    name: str
    title: str
    #: Whether its data sets are tables that are ranked together.
    pooled: bool
    #: The user's own tables, whose labels are not known to be right.
    own: bool = False
    #: Keys of the thesis's benchmarks that it stands for, if any: `keel`, `cifar10n` or `chestxray14`.
    thesis_benchmark: str | None = None
    #: What one of its tasks is called, if it has tasks.
    task_noun: str = ""


class PlannedDataset(Settings):
    name: str
    collection: str
    #: Data sets of one family share rows, and count once.
    family: str
    #: False where only a study uses it.
    main: bool = True
    #: For a thinned variant: its share of positives, and the data set that it thins.
    positive_share: float | None = None
    thins: str | None = None
    #: Of a source with tasks: which one, and the name under which it is reported with the others.
    task: str = ""
    tasks_of: str | None = None
    #: Why it has no runs, if it has none.
    left_out: str = ""
    #: By protocol: the switches in force, and what the prepared data says of itself.
    switches: dict[str, Switches] = {}
    about: dict[str, About] = {}
    prepared: dict[str, str] = {}


class PlannedLearner(Settings):
    name: str
    method: str
    #: One line for a reader who is new here.
    description: str = ""
    citation: str = ""
    extends: str | None = None
    params: dict[str, JsonValue] = {}
    main: bool = True
    #: The user's own loss or estimator.
    own: bool = False
    is_network: bool = True
    #: How many settings it was tuned over, at most.
    settings: int = 1


class PlannedProtocol(Settings):
    name: str
    description: str = ""
    extends: str | None = None
    main: bool = True
    recipes: list[str] = []


class PlannedStudy(Settings):
    name: str
    description: str = ""
    losses: list[str]
    protocols: list[str]
    datasets: list[str]
    timed: bool = False
    gradient_profile: bool = False


class Plan(Settings):
    #: The target's name, `slice`, `rerun`, or `folder` for whatever runs a folder holds.
    scope: str
    command: str
    collections: list[PlannedCollection]
    datasets: list[PlannedDataset]
    losses: list[PlannedLearner]
    protocols: list[PlannedProtocol]
    studies: list[PlannedStudy] = []
    analysis: Analysis = Analysis()
    #: The learner that gains are measured from.
    comparator: str = CROSS_ENTROPY
    #: The file of the gradient study, if one is selected.
    gradients: str | None = None
    #: The whole config, for the reader to download. Empty where a folder's is not known.
    config: dict[str, JsonValue] = {}
    #: Learners of the target that did not run, since their extra is not installed.
    skipped: list[str] = []
    #: Whether these runs, or those that they are set against, have real noise. They get their own report.
    real_noise: bool = False
    #: The sources of the target that were not at hand, each with how to get it.
    absent: dict[str, str] = {}
    #: Beside published runs: the learners whose runs today's code does not reproduce, and by how much.
    drift: dict[str, float] = {}
    #: Beside published runs: the learners that config.yaml now trains with other settings than those had.
    older_settings: list[str] = []
    #: The version of roll-bench that aggregated the runs, and the day.
    version: str = ""
    date: str = ""
    #: The commit that trained them, or several with commas between. Empty if no run recorded one.
    commit: str = ""

    def plain_protocol(self, name: str) -> str:
        """That of its first recipe, if a study ran under it. Otherwise the protocol itself."""
        protocols = {protocol.name: protocol for protocol in self.protocols}
        plain = next(iter(protocols[name].recipes), name)
        return plain if plain in protocols and not protocols[plain].main else name


def plans_in(stamp: Mapping[str, Any]) -> dict[str, Plan]:
    """The plan of each part of a metrics file. Only the published one has parts with names."""
    stored = stamp["parts"] if "parts" in stamp else [("", stamp["plan"])]
    return {part: Plan.model_validate(plan) for part, plan in stored}


class ReportJob(Settings):
    """The settings of the tables, figures and page jobs, which read `metrics.parquet` in that folder."""

    folder: str
    #: A fingerprint of the job's code and templates, whose change reruns it.
    code: str = ""


class Aggregation(Settings):
    plan: Plan
    #: The stem of each training job's files.
    bundles: list[str]
    #: The part of the published results that the runs are set against, and the checksum of their file.
    part: str | None = None
    published: str | None = None
    #: The file that says whether today's code still gives some of that part's runs.
    trainer_check: str | None = None


class Publication(Settings):
    #: The folder of each part that is replaced, by its name.
    folders: dict[str, str]
    #: The names of all parts, in the order in which they are stored.
    order: list[str]
    #: What decides those folders' metrics, and the code and templates that show them.
    version: str = ""


class AggregateJob(Settings):
    #: A file that holds an `Aggregation`, which is too long for a command line.
    plan: str
    code: str = ""
