"""The ROLL losses. A stack is scored in one call, as a multilabel problem with a column for each run."""

from typing import Any

from torch import Tensor

import roll
from rollbench.errors import UserError
from rollbench.learners.neural.losses.base import Context, Objective

CITATION = "ROLL; the thesis's experiments are in anerisgreat/roll_impl on GitHub"
PARAMS = ("objective", "density", "bandwidth", "bandwidth_scale", "start_multiplier", "schedule_every")
OPTIONAL_PARAMS = (
    "adaptive",
    "thresholds",
    "fpr_range",
    "fpr",
    "tpr",
    "spread",
    "start_thresholds",
    "start_spread",
    "schedule_share",
    "schedule_epochs",
)
CHOICES = {
    "objective": ("aoc", "tpr-at-fpr", "fpr-at-tpr"),
    "density": ("kde", "gaussian", "beta"),
    "bandwidth": ("isj", "silverman", "a number"),
}

_OBJECTIVES: dict[str, tuple[Any, tuple[str, ...]]] = {
    "aoc": (roll.AOCLoss, ("thresholds", "fpr_range")),
    "tpr-at-fpr": (roll.TPRAtFPRLoss, ("fpr", "spread")),
    "fpr-at-tpr": (roll.FPRAtTPRLoss, ("tpr", "spread")),
}


class Method(Objective):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        params = self.params
        own = _OBJECTIVES[params["objective"]][1]
        for name in {name for _, names in _OBJECTIVES.values() for name in names if name not in own}:
            if name in params:
                raise UserError(
                    f"ROLL's objective {params['objective']} takes {' and '.join(own)}, not {name}."
                )
        moves: dict[str, Any] = {}
        if params["density"] == "kde":
            moves["bandwidth"] = (params["start_multiplier"], 1)
        for name in ("thresholds", "spread"):
            if f"start_{name}" in params:
                moves[name] = (params[f"start_{name}"], params.get(name))
        steps = params.get("schedule_epochs") or round(params["schedule_share"] * self.settings["epochs"])
        try:
            # Validation uses the loss as the schedule leaves it, so that epochs can be compared.
            self.scheduled, self.final = self._loss(), self._loss()
            self.scheduler = roll.Scheduler(
                self.scheduled, max(steps, 1), every=params["schedule_every"], **moves
            )
        except (TypeError, ValueError) as error:
            raise UserError(f"The `params` of a ROLL loss are wrong: {error}") from None

    def _loss(self) -> Any:
        params = self.params
        density: Any
        if params["density"] == "kde":
            density = roll.KDE(
                params["bandwidth"], params.get("adaptive", False), scale=params["bandwidth_scale"]
            )
        else:
            density = roll.Gaussian() if params["density"] == "gaussian" else roll.Beta()
        kind, names = _OBJECTIVES[params["objective"]]
        return kind(
            density=density, reduction="none", **{name: params[name] for name in names if name in params}
        )

    def losses(self, scores: Tensor, labels: Tensor) -> Tensor:
        return self.scheduled(scores.T, labels.T).reshape(-1)

    def validation_losses(self, scores: Tensor, labels: Tensor) -> Tensor:
        return self.final(scores.T, labels.T).reshape(-1)

    def end_epoch(self) -> None:
        self.scheduler.step()

    def state_dict(self) -> dict[str, Any]:
        return self.scheduler.state_dict()

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.scheduler.load_state_dict(state)
