"""What the trainer asks of a method.

A method is a module of this package with a subclass of `Objective` named `Method`, and constants that are
read without importing it: `CITATION`, and the names of its `params` in `PARAMS` and any `OPTIONAL_PARAMS`.
A parameter takes numbers, unless `CHOICES` lists its values.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from rollbench.learners.neural.optimisers import Optimiser, standard_optimiser


@dataclass(frozen=True)
class Context:
    #: The job's training settings, with one point of the tuning grid filled in.
    settings: Mapping[str, Any]
    #: One for each run of the stack.
    seeds: list[int]
    #: Negatives over positives, shaped (runs, 1), in the dtype and on the device of the scores.
    positive_weight: Tensor


class Objective:
    """A loss and its optimiser, over a stack of runs. Scores and labels are shaped (runs, rows)."""

    def __init__(self, context: Context) -> None:
        self.settings = context.settings
        self.params = context.settings["params"]
        self.positive_weight = context.positive_weight

    def losses(self, scores: Tensor, labels: Tensor) -> Tensor:
        """One loss a run, each from its own row alone."""
        raise NotImplementedError

    def validation_losses(self, scores: Tensor, labels: Tensor) -> Tensor:
        return self.losses(scores, labels)

    def optimiser(self, parameters: list[Tensor]) -> Optimiser:
        return standard_optimiser(parameters, self.settings)

    def end_epoch(self) -> None:
        """Move whatever follows a schedule."""

    def keep(self, runs: Tensor) -> None:
        """Forget all but these positions of the stack."""
        self.positive_weight = self.positive_weight[runs]

    def state_dict(self) -> dict[str, Any]:
        return {}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Continue from a checkpoint."""


class PerRow(Objective):
    """A mean of losses of single rows, with positives weighted by negatives over positives."""

    def row_losses(self, margins: Tensor, labels: Tensor) -> Tensor:
        """`margins` are the logits of the given labels."""
        raise NotImplementedError

    def losses(self, scores: Tensor, labels: Tensor) -> Tensor:
        weights = torch.addcmul(1 - labels, labels, self.positive_weight)
        return (self.row_losses(scores * (2 * labels - 1), labels) * weights).mean(1)
