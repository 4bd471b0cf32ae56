"""The entries of a config that give names a meaning. Each states only what it changes, so they are layers."""

from typing import Annotated, Literal

from pydantic import Field

from rollbench.base.layers import Extending
from rollbench.base.settings import Count, Param, Settings, Text
from rollbench.bench.conditions.drawing import Drawing
from rollbench.learners.switches import ExactGrid, Grid, Optimising, Switches


class MethodLayer(Settings):
    """What a protocol says to all losses of one method."""

    params: dict[str, Param] = {}
    optimiser: Optimising = Optimising()
    grid: Grid = {}
    epochs: Count = 300
    patience: Count | None = None


class SwitchLayer(Switches, Drawing):
    #: KEEL's raw features, or the thesis's discretised ones.
    features: Literal["raw", "discretised"] = "raw"
    #: If false, a loss's own grid is ignored.
    tune: bool = True
    #: Whether validation AUC or validation loss picks the epoch. `suited` is the loss for the methods in
    #: `epoch_by_loss`, and AUC for all others.
    choose_by: Literal["auc", "loss", "suited"] = "auc"  # type: ignore[assignment]
    #: By built-in learner, values to tune in place of its usual ones, unless you change that learner.
    learner_grids: dict[str, ExactGrid] = {}


class CollectionLayer(SwitchLayer):
    """What a protocol says to all data sets of one collection."""

    methods: dict[str, MethodLayer] = {}


class ProtocolEntry(CollectionLayer, Extending):
    description: str = ""
    benchmarks: dict[str, CollectionLayer] = {}
    #: Other protocols. Each loss takes the `optimiser` of the one that suits it best on other data.
    recipes: list[Text] = []


class DatasetLayer(SwitchLayer):
    #: The frozen model that embeds its images or texts.
    backbone: Text | None = None
    image_size: Annotated[int, Field(ge=32, le=1024)] | None = None


class DatasetEntry(DatasetLayer, Extending):
    #: The collection that loads it, and its name there.
    benchmark: Text | None = None
    keel_set: Text | None = None
    #: The class of CIFAR-10N that is positive.
    positive: Text | None = None
    #: The finding of ChestX-ray14 that is positive.
    finding: Text | None = None
    #: Whether it stands for every task of its source, as `cifar10n-classes` does. Each is then NAME-TASK.
    every_task: bool = False
    #: Switches that hold under one protocol only.
    protocols: dict[str, DatasetLayer] = {}
