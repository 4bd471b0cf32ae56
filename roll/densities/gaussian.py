import torch
from torch import Tensor

from roll.batch import Batch
from roll.densities.base import Density
from roll.points import OperatingPoints
from roll.portable.classes import Classes


class Gaussian(Density):
    """A normal distribution with each class's mean and standard deviation (divisor n - 1)."""

    def miss_rate(self, batch: Batch, points: OperatingPoints) -> Tensor:
        classes = Classes(batch)
        mean, deviation = classes.mean_and_deviation()
        deviation = torch.where(deviation == 0, classes.stand_in(deviation), deviation)
        quantiles = -torch.special.ndtri(points.rates).to(mean, non_blocking=True)
        miss_rates = torch.special.ndtr((mean[0] - mean[1] + deviation[0] * quantiles) / deviation[1])
        return classes.finish((miss_rates * points.shares.to(mean, non_blocking=True)).sum(-1))

    def __repr__(self) -> str:
        return "Gaussian()"
