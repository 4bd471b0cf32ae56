"""The two classes of each column as weighted samples, with degenerate columns made harmless."""

import torch
from torch import Tensor

from roll.batch import Batch, widest_float
from roll.constants import WIDTH_PER_GAP


class Sample:
    """Weighted samples along the last axis. Statistics keep that axis, with length 1."""

    def __init__(self, scores: Tensor, weights: Tensor) -> None:
        self.scores = scores
        self.mass = weights / weights.sum(-1, keepdim=True)
        concentration = self.mass.square().sum(-1, keepdim=True)
        self.count = 1 / concentration
        self._unbiasing = (1 - concentration).clamp(min=1e-12)
        self.present = weights != 0
        self.lowest = torch.where(self.present, scores.detach(), torch.inf).amin(-1, keepdim=True)
        self.highest = torch.where(self.present, scores.detach(), -torch.inf).amax(-1, keepdim=True)

    def average(self, values: Tensor) -> Tensor:
        return (self.mass * values).sum(-1, keepdim=True)

    def mean_and_deviation(self) -> tuple[Tensor, Tensor]:
        """The deviation has divisor n - 1. It is exactly 0, with no gradient, for constant scores."""
        mean = self.average(self.scores)
        variance = self.average((self.scores - mean).square()) / self._unbiasing
        constant = (self.lowest == self.highest) | (variance == 0)
        return mean, torch.where(constant, 0.0, torch.where(constant, 1.0, variance).sqrt())

    def extent(self) -> Tensor:
        """The range of the two samples that lie along the first axis."""
        return self.highest.amax(0) - self.lowest.amin(0)

    def stand_in(self, widths: Tensor) -> Tensor:
        """The width for a class whose own is 0: the other's, or else a share of the gap, or else 1."""
        other, gap = widths.detach().sum(0), self.extent()
        return torch.where(other == 0, torch.where(gap > 0, WIDTH_PER_GAP * gap, 1.0), other)


class Classes(Sample):
    """Scores (columns, rows) with masses (2, columns, rows): negatives first."""

    def __init__(self, batch: Batch) -> None:
        scores = batch.scores.to(widest_float(batch.scores.device)).contiguous()
        if batch.weight is not None:
            scores = torch.where(batch.weight > 0, scores, 0.0)
        finite = scores.isfinite().all(-1, keepdim=True)
        # Added to the loss, this gives a column with a bad score a NaN value and a NaN gradient.
        self.poison = (scores * torch.where(finite, 0.0, torch.nan)).sum(-1)
        weights = batch.class_weights(scores.dtype).contiguous()
        self.has_both = (weights.sum(-1, keepdim=True) > 0).all(0)
        super().__init__(
            torch.where(finite & self.has_both, scores, 0.0), torch.where(self.has_both, weights, 1.0)
        )

    def finish(self, losses: Tensor) -> Tensor:
        """Give degenerate columns their defined values."""
        return torch.where(self.has_both[:, 0], losses.clamp(0, 1), 0.0) + self.poison
