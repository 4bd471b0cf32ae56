"""What a training job is asked for. Light enough to import while the Snakefile is parsed."""

from collections.abc import Mapping
from pathlib import Path

from rollbench.base.errors import UserError
from rollbench.base.files import fingerprint
from rollbench.base.settings import Settings
from rollbench.learners.switches import Resources, Training


class Order(Settings):
    """One learner of a job."""

    loss: str
    training: Training
    #: Digests of our code that it uses, and of the user's own.
    code: str
    own_code: str = ""
    #: Which of its protocol's recipes `training` has, if any.
    recipe: str = ""

    def identity(self, data_checksum: str, device: str) -> str:
        """Equal for two orders if, on the same rows and labels, they train the same model."""
        training = self.training.model_dump(mode="json", exclude_defaults=True)
        return fingerprint([training, self.code, self.own_code, data_checksum, device])


class Yardstick(Settings):
    """The data and splits of published runs, on which a job's own must train too."""

    #: The `identity` of the data.
    data: str
    #: The checksum of each run's rows and labels, by its name.
    splits: dict[str, str]

    def check(self, dataset: str, identity: str, splits: Mapping[str, str]) -> None:
        if identity != self.data:
            differs = "its rows or features differ"
        elif not splits or not splits.items() <= self.splits.items():
            differs = "its splits, seeds or noise differ"
        else:
            return
        raise UserError(
            f"{dataset} cannot be set against the published results: {differs} from theirs. "
            "Leave `sources`, `dataset_settings` and `targets` as they come, or train every learner yourself."
        )


class TrainingJob(Settings):
    """Some learners on one data set under one protocol, for a block of runs."""

    protocol: str
    dataset: str
    collection: str
    sampling: str
    block: str
    prepared: str
    task: str = ""
    splits: str
    orders: list[Order]
    resources: Resources
    published: Yardstick | None = None

    @property
    def version(self) -> str:
        return fingerprint(
            [self.model_dump(mode="json", exclude={"resources", "published"}), self.resources.device]
        )

    def folder(self, order: Order) -> Path:
        return Path("results/runs", self.protocol, self.dataset, order.loss, self.block)
