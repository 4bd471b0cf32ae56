"""The loss of a whole epoch."""

import torch
from torch import Tensor

from roll.base_loss import ROLLLoss
from roll.batch import as_columns


class EpochLoss:
    """Collects batches, and gives the loss of all their rows together.

    The mean of the batches' losses is no substitute: a batch without positives counts as perfect.
    """

    def __init__(self, loss: ROLLLoss) -> None:
        if not isinstance(loss, ROLLLoss):
            raise ValueError(f"`loss` must be one of roll's losses; found {type(loss).__name__}.")
        self.loss = loss
        self._batches: list[tuple[Tensor, Tensor, Tensor]] = []
        self._flat = False

    def update(self, scores: Tensor, labels: Tensor, sample_weight: Tensor | None = None) -> None:
        """Keep a copy of a batch, given as to the loss."""
        columns, labels, weight = as_columns(scores, labels, sample_weight)
        if self._batches and len(columns) != (earlier := len(self._batches[0][0])):
            raise ValueError(f"The epoch holds {earlier} columns of scores; found {len(columns)}.")
        weight = torch.ones_like(columns) if weight is None else weight.clone()
        self._batches.append((columns.detach().clone(), labels.detach().clone(), weight))
        self._flat = scores.ndim == 1

    def compute(self) -> Tensor:
        """The loss, in evaluation mode, of the rows so far. With `gather=True`, every process must ask."""
        if not self._batches:
            raise ValueError("The epoch has no batches. Call `update(scores, labels)` first.")
        joined = (torch.cat(parts, 1) for parts in zip(*self._batches, strict=True))
        training = self.loss.training
        try:
            return self.loss.eval()(*(part[0] if self._flat else part.T for part in joined))
        finally:
            self.loss.train(training)

    def reset(self) -> None:
        self._batches.clear()
