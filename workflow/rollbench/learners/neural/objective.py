"""What the trainer asks of a loss.

A module of losses/ names its subclass of `Objective` `Method`. On a GPU a step is recorded once and replayed,
so `step_losses` must read no value on the host, and must change its state in place.
"""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from rollbench.base.settings import Settings
from rollbench.learners.neural.optimisers import Optimiser, keep_rows
from rollbench.learners.switches import Training


@dataclass(frozen=True)
class Context:
    training: Training
    #: The method's `Params`, at one point of the tuning grid.
    params: Settings
    #: One for each run of the stack.
    seeds: list[int]
    learning_rates: list[float]
    #: Negatives over positives, shaped (runs, 1), in the dtype and on the device of the scores.
    positive_weight: Tensor
    training_rows: int


class Objective:
    """A loss and its optimiser, over a stack of runs. Scores and labels are shaped (runs, rows)."""

    class Params(Settings):
        pass

    #: Those that are tried unless the `grid` names others.
    learning_rates = (0.001, 0.005, 0.025)
    #: Why a step with this loss must not be replayed, if there is a reason.
    why_eager: str | None = None
    #: Epochs that only teach the loss something. The network then starts again from its initial weights.
    trial_epochs = 0

    def __init__(self, context: Context) -> None:
        self.context, self.params = context, context.params
        self.positive_weight = context.positive_weight
        #: What the loss remembers from step to step, with runs first.
        self.carried: list[Tensor] = []

    @classmethod
    def check(cls, training: Training, params: Any) -> None:
        """Raise a `UserError` for what `Params` alone cannot refuse."""

    def losses(self, scores: Tensor, labels: Tensor) -> Tensor:
        """One loss a run, each from its own row alone."""
        raise NotImplementedError

    def step_losses(self, scores: Tensor, labels: Tensor, indices: Tensor) -> Tensor:
        """As `losses`, in training. `indices` say where each row stands in the training part."""
        return self.losses(scores, labels)

    def validation_losses(self, scores: Tensor, labels: Tensor) -> Tensor:
        return self.losses(scores, labels)

    def optimiser(self, parameters: list[Tensor]) -> Optimiser:
        return Optimiser(parameters, self.context.training, self.context.learning_rates)

    def end_step(self) -> None:
        """Use the gradients of the loss's own parameters."""

    def end_epoch(self, epoch: int, scores: Tensor, labels: Tensor) -> None:
        """Move whatever follows a schedule. The scores and labels are those of the last batch."""

    def keep(self, runs: Tensor) -> None:
        """Forget all but these positions of the stack."""
        keep_rows([self.positive_weight, *self.carried], runs)

    def state_dict(self) -> dict[str, Any]:
        return {"carried": self.carried}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        for tensor, saved in zip(self.carried, state["carried"], strict=True):
            tensor.copy_(saved)


class PerRow(Objective):
    """A mean of losses of single rows."""

    class Params(Objective.Params):
        #: Weight the positives by negatives over positives.
        weighted: bool = True

    params: Params

    def row_losses(self, margins: Tensor, labels: Tensor) -> Tensor:
        """`margins` are the logits of the given labels."""
        raise NotImplementedError

    def losses(self, scores: Tensor, labels: Tensor) -> Tensor:
        return self.mean(self.row_losses(scores * (2 * labels - 1), labels), labels)

    def mean(self, values: Tensor, labels: Tensor) -> Tensor:
        if self.params.weighted:
            values = values * torch.addcmul(1 - labels, labels, self.positive_weight)
        return values.mean(1)
