"""What is asked of a learner, be it a network with some loss or a forest."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar, Protocol, TypeVar

import numpy as np
from pydantic import JsonValue, ValidationError

from rollbench.base.errors import UserError, suggest
from rollbench.base.settings import Settings
from rollbench.learners.data import Arrays, Run
from rollbench.learners.switches import Grid, Resources, Training

#: One value for each name of the tuning grid.
Point = dict[str, JsonValue]
_Params = TypeVar("_Params", bound=Settings)


class Scorer(Protocol):
    def score(self, features: np.ndarray) -> np.ndarray:
        """Higher for rows that look more positive. The features are as prepared: unscaled, with NaN."""


@dataclass(frozen=True)
class Fitted:
    """One run, at the point of the grid that its validation part chose."""

    #: Both are None if the run diverged at every point, or failed.
    scorer: Scorer | None
    test_scores: np.ndarray | None
    point: Point
    validation_auc: float
    #: Spent on this run, over all points. On a CPU it is processor time, which other jobs do not inflate.
    seconds: float
    diverged_settings: int = 0
    #: Those of `epoch`, `epochs_trained`, `train_fpr_at_tpr90`, `test_auc_by_loss`, `test_auc_by_auc` and
    #: `step_microseconds` that this kind of learner has.
    measured: Mapping[str, float] = field(default_factory=dict)
    #: `epoch`, `validation_auc`, `validation_loss` and `flipped_gradient_share`, for each recorded epoch.
    history: Mapping[str, np.ndarray] = field(default_factory=dict)
    #: Why it failed, where the learner raised an error or gave no usable scores.
    reason: str = ""
    #: What each of the learner's `members` gave by itself.
    members: Mapping[str, "Fitted"] = field(default_factory=dict)

    def without_scorers(self) -> "Fitted":
        return replace(self, scorer=None, members={})


class Learner(ABC):
    """A module of this package names its subclass `Method`. Building one checks its parameters."""

    Params: ClassVar[type[Settings]] = Settings
    #: What it ran on, once `fit` has started: `cpu`, or a GPU's name.
    device_name = "cpu"

    def __init__(self, training: Training, resources: Resources) -> None:
        self.training, self.resources = training, resources
        #: The learners that it trains on its way, by their methods.
        self.members: dict[str, Learner] = {}

    @abstractmethod
    def fit(self, data: Arrays, runs: Sequence[Run]) -> Iterator[tuple[Run, Fitted]]:
        """Train every run, in any order. Test rows, of which there may be none, choose nothing."""


def grid_points(grid: Grid) -> list[Point]:
    names = sorted(grid)
    return [dict(zip(names, values, strict=True)) for values in itertools.product(*(grid[n] for n in names))]


def read_params(kind: type[_Params], values: Mapping[str, JsonValue], method: str) -> _Params:
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        faults = error.errors()
    where = faults[0]["loc"][:1]
    name = f"The parameter {where[0]!r}" if where else "The `params`"
    if faults[0]["type"] == "extra_forbidden":
        raise UserError(f"{name} is unknown to the method {method}. {suggest(where[0], kind.model_fields)}")
    reasons = [f["msg"].removeprefix("Value error, ") for f in faults if f["loc"][:1] == where]
    found = f" is {values[str(where[0])]!r}" if where and where[0] in values else ""
    raise UserError(f"{name} of the method {method}{found}: {'; or '.join(reasons)}.")
