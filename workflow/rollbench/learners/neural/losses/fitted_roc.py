"""The thesis's ROLL losses. A stack is scored in one call, with a column for each run."""

import math
from typing import Annotated, Any, Literal, Self

from pydantic import Field
from torch import Tensor

import roll
from rollbench.base.errors import UserError
from rollbench.base.settings import LARGEST, Count, Share
from rollbench.learners.neural.objective import Context, Objective
from rollbench.learners.switches import Training

_Thresholds = Annotated[int, Field(ge=1, le=10_000)]
_OBJECTIVES: dict[str, tuple[Any, tuple[str, ...]]] = {
    "aoc": (roll.AOCLoss, ("thresholds", "fpr_range")),
    "tpr-at-fpr": (roll.TPRAtFPRLoss, ("fpr", "spread")),
    "fpr-at-tpr": (roll.FPRAtTPRLoss, ("tpr", "spread")),
}


class Method(Objective):
    class Params(Objective.Params):
        #: `aoc` takes `thresholds` and `fpr_range`; `tpr-at-fpr` takes `fpr`, and `fpr-at-tpr` takes `tpr`,
        #: each with `spread`.
        objective: Literal["aoc", "tpr-at-fpr", "fpr-at-tpr"]
        density: Literal["kde", "gaussian", "beta"] = "kde"
        #: This and the next two are a KDE's.
        bandwidth: Literal["isj", "silverman"] | float = "isj"
        bandwidth_scale: float = 1
        adaptive: bool = False
        thresholds: _Thresholds | None = None
        fpr_range: tuple[float, float] | None = None
        fpr: float | None = None
        tpr: float | None = None
        spread: float | None = None
        #: The schedule starts from this multiple of the bandwidth, and from the next two.
        start_multiplier: float = 32
        start_thresholds: _Thresholds | None = None
        start_spread: float | None = None
        #: The share of the epochs that it lasts, unless `schedule_epochs` is given. Training must outlast it.
        schedule_share: Share = 0.333
        schedule_epochs: Annotated[int, Field(ge=0, le=LARGEST)] | None = None
        #: It moves every so many epochs.
        schedule_every: Count = 1
        #: Where `schedule_share` comes to more steps than this, a network would underfit. The schedule then
        #: lasts the whole epochs that fit in these steps, at least one, and the bandwidth is halved.
        longest_schedule: Count | None = 200

        def schedule(self, epochs: int) -> int:
            return self.schedule_epochs or round(self.schedule_share * epochs)

        def for_length(self, training: Training, rows: int) -> Self:
            batch = training.batch
            whole_pass = max(rows // batch.size, 1) if batch.drop_remainder else math.ceil(rows / batch.size)
            steps = batch.per_epoch or whole_pass
            is_long = self.schedule(training.epochs) * steps > (self.longest_schedule or math.inf)
            if self.schedule_epochs or self.density != "kde" or not is_long:
                return self
            epochs = max((self.longest_schedule or 0) // steps, 1)
            return self.model_copy(
                update={"schedule_epochs": epochs, "bandwidth_scale": self.bandwidth_scale / 2}
            )

    params: Params

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.params = self.params.for_length(context.training, context.training_rows)
        # Validation uses the loss as the schedule leaves it, so that epochs can be compared.
        self.scheduled, self.final = _loss(self.params), _loss(self.params)
        self.scheduler = _scheduler(self.scheduled, self.params, context.training)
        if self.params.density == "beta":
            self.why_eager = "the beta density is fitted on the CPU"

    @classmethod
    def check(cls, training: Training, params: Params) -> None:
        own = _OBJECTIVES[params.objective][1]
        for name in (name for _, names in _OBJECTIVES.values() for name in names if name not in own):
            if getattr(params, name) is not None:
                raise UserError(f"ROLL's objective {params.objective} takes {' and '.join(own)}, not {name}.")
        try:
            _scheduler(_loss(params), params, training)
        except (TypeError, ValueError) as error:
            raise UserError(f"The `params` of a ROLL loss are wrong: {error}") from None
        earliest_stop = min(training.epochs, training.first_epoch + (training.patience or math.inf))
        if (schedule := params.schedule(training.epochs)) > earliest_stop:
            raise UserError(
                f"ROLL's schedule takes {schedule} epochs, but `epochs` and `patience` may end training "
                f"after {earliest_stop}."
            )

    def losses(self, scores: Tensor, labels: Tensor) -> Tensor:
        return self.scheduled(scores.T, labels.T).reshape(-1)

    def validation_losses(self, scores: Tensor, labels: Tensor) -> Tensor:
        return self.final(scores.T, labels.T).reshape(-1)

    def end_epoch(self, epoch: int, scores: Tensor, labels: Tensor) -> None:
        self.scheduler.step()

    def state_dict(self) -> dict[str, Any]:
        return self.scheduler.state_dict()

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.scheduler.load_state_dict(state)


def _loss(params: Method.Params) -> Any:
    density: Any
    if params.density == "kde":
        density = roll.KDE(params.bandwidth, params.adaptive, scale=params.bandwidth_scale)
    else:
        density = roll.Gaussian() if params.density == "gaussian" else roll.Beta()
    kind, names = _OBJECTIVES[params.objective]
    return kind(density=density, reduction="none", **params.model_dump(include=set(names), exclude_none=True))


def _scheduler(loss: Any, params: Method.Params, training: Training) -> roll.Scheduler:
    moves: dict[str, Any] = {"bandwidth": (params.start_multiplier, 1)} if params.density == "kde" else {}
    if params.start_thresholds is not None:
        moves["thresholds"] = (params.start_thresholds, params.thresholds)
    if params.start_spread is not None:
        moves["spread"] = (params.start_spread, params.spread)
    steps = max(params.schedule(training.epochs), 1)
    return roll.Scheduler(loss, steps, every=params.schedule_every, **moves)
