import torch
from torch import Tensor

from roll.batch import Batch
from roll.densities.base import Density, Phase
from roll.points import OperatingPoints
from roll.portable.classes import Classes


class Gaussian(Density):
    """A normal distribution with each class's mean and standard deviation (divisor n - 1)."""

    def miss_rate(self, batch: Batch, points: OperatingPoints, phase: Phase) -> Tensor:
        classes = Classes(batch)
        mean, deviation = classes.mean_and_deviation()
        deviation = torch.where(deviation == 0, classes.stand_in(deviation), deviation)
        # A copy, since a scheduler may change the points before the backward pass.
        _, shares, quantiles = points.rows(mean.device).to(mean.dtype, copy=True)
        miss_rates = torch.special.ndtr((mean[0] - mean[1] + deviation[0] * quantiles) / deviation[1])
        return classes.finish((miss_rates * shares).sum(-1))

    def __repr__(self) -> str:
        return "Gaussian()"
