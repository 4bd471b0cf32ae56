"""The settings that decide how a learner trains. Light enough to import while the Snakefile is parsed."""

from typing import Annotated, Literal

from pydantic import Field

from rollbench.base.files import canonical_json
from rollbench.base.settings import LARGEST, Count, ExactParam, Many, NonNegative, Param, Settings

_Dropout = Annotated[float, Field(ge=0, lt=1)]
_Width = Annotated[int, Field(ge=1, le=16_384)]
Grid = dict[str, Many[Param]]
ExactGrid = dict[str, Many[ExactParam]]


class Network(Settings):
    #: An `mlp` takes features, and the others take images. `small` is the thesis's convolutional network.
    kind: Literal["mlp", "small", "resnet18"] = "mlp"
    #: The widths of the hidden layers. `input` is as wide as the features.
    hidden: list[_Width | Literal["input"]] = [32, 32]
    #: Of the `small` network's convolutions.
    channels: Annotated[list[_Width], Field(min_length=1, max_length=5)] = [32, 64, 64]
    input_dropout: _Dropout = 0.1
    dropout: _Dropout = 0
    #: How many MLPs train from different initial weights, to have their standardised scores averaged.
    averaged: Annotated[int, Field(ge=1, le=100)] = 1


class Batching(Settings):
    size: Annotated[int, Field(ge=2, le=LARGEST)] = 1024
    drop_remainder: bool = False
    #: A fixed number of batches, in place of one pass over the rows.
    per_epoch: Count | None = None
    #: Without it, batches do not depend on the labels, so that all runs of a seed can share them.
    stratified: bool = True


class Optimising(Settings):
    #: LibAUC keeps its PESG whatever this says.
    name: Literal["adam", "rmsprop"] = "adam"
    weight_decay: NonNegative = 1e-5
    #: As in AdamW: each step shrinks the weights by this times the learning rate.
    decoupled_weight_decay: NonNegative = 0
    #: Halve the learning rate every so many epochs.
    halve_every: Count | None = None
    #: The learning rate falls geometrically to `decay_to` times itself, over `decay_share` of the epochs.
    decay_to: Annotated[float, Field(gt=0, le=1)] = 1
    decay_share: Annotated[float, Field(gt=0, le=1)] = 0.333


class Switches(Settings):
    """What a protocol or a data set may say about training."""

    #: The rows from which the features are standardised.
    standardise: Literal["training", "all"] = "training"
    #: Replace each feature by its rank among those same rows, before it is standardised.
    rank_features: bool = False
    #: From the noisy training labels, or from all the clean ones.
    class_weight: Literal["noisy", "clean"] = "noisy"
    model: Network = Network()
    #: Leave dropout on for validation and test.
    dropout_when_scoring: bool = False
    batch: Batching = Batching()
    optimiser: Optimising = Optimising()
    #: Lists of `learning_rate` and of a loss's parameters. Every combination is trained.
    grid: Grid = {}
    epochs: Count = 300
    #: How many epochs may pass after the best one. With null, nothing stops early.
    patience: Count | None = 100
    #: The first that may be chosen.
    first_epoch: Count = 1
    validate_every: Count = 5
    #: How many epochs pass between two rows of the history.
    record_every: Count = 5
    #: Whether validation AUC or validation loss picks the epoch.
    choose_by: Literal["auc", "loss"] = "auc"
    #: They show in the last bits, so they are a setting and do not follow `--cores`.
    threads: Annotated[int, Field(ge=1, le=1024)] = 1


class Training(Switches):
    """All that decides how one learner trains on one data set under one protocol."""

    #: A module of learners/ or of learners/neural/losses/.
    method: str
    params: dict[str, ExactParam] = {}
    grid: ExactGrid = {}
    #: `module:name` of the loss or the class, where `method` is `imported` or `estimator`.
    import_path: str | None = None

    @property
    def as_member(self) -> str:
        """Equal for a learner and for another's member, if they fit alike."""
        return canonical_json([self.method, self.params, self.grid])


class Resources(Settings):
    """Where a learner runs."""

    device: str = "cpu"
    jobs_per_gpu: Count = 4
    #: Where unfinished training waits, under a name that follows from all that decides it.
    checkpoint: str | None = None
    checkpoint_seconds: NonNegative = 120
    #: Folders from which a user's own loss or estimator may be imported.
    loss_path: list[str] = []
