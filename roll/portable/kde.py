"""The KDE loss and its gradient, in a fixed number of tensor operations."""

from collections.abc import Iterator

import torch
from torch import Tensor

from roll import constants
from roll.autograd import KnownDerivatives
from roll.batch import Batch
from roll.points import OperatingPoints
from roll.portable.bandwidth import estimate
from roll.portable.classes import Classes, Sample
from roll.portable.far_scores import pulled_in

# Bisection narrows the bracket to a fraction of a kernel's scale, and Newton's steps finish from there.
_BISECTIONS = 12
_NEWTON_STEPS = 3
# Points are taken in chunks, so that no tensor of (point, score) pairs exceeds this size.
_MOST_PAIRS = 2**24


class _Mixture:
    """Logistic kernels of shape (columns, rows), evaluated at points of shape (columns, points)."""

    def __init__(self, scores: Tensor, mass: Tensor, scale: Tensor) -> None:
        self.scores, self.mass, self.scale = scores, mass, scale.expand_as(scores)

    def cdf(self, points: Tensor) -> Tensor:
        return torch.cat([(z.sigmoid() * self.mass.unsqueeze(1)).sum(-1) for z in self._distances(points)], 1)

    def density(self, points: Tensor) -> Tensor:
        return torch.cat([part.sum(-1) for part in self._kernels(points)], 1)

    def pull(self, points: Tensor, weights: Tensor) -> Tensor:
        """For each score, the weighted sum over points of its part in the density."""
        total = torch.zeros_like(self.scores)
        for part, chunk in zip(self._kernels(points), self._chunks(weights), strict=True):
            total = total + (part * chunk.unsqueeze(-1)).sum(1)
        return total

    def adapted(self) -> "_Mixture":
        """The same kernels, widened by Abramson's factors from this mixture as the pilot."""
        log_pilot = self.density(self.scores).clamp(min=torch.finfo(self.scores.dtype).tiny).log()
        factors = (((self.mass * log_pilot).sum(-1, keepdim=True) - log_pilot) / 2).exp()
        trimmed = factors.clamp(1 / constants.ADAPTIVE_TRIM, constants.ADAPTIVE_TRIM)
        return _Mixture(self.scores, self.mass, self.scale * trimmed)

    def quantiles(self, levels: Tensor) -> Tensor:
        # Each root is within the kernels' reach of the scores' own quantile.
        cumulative = self.mass.cumsum(-1)
        ranks = torch.searchsorted(cumulative, levels * cumulative[:, -1:])
        points = self.scores.gather(-1, ranks.clamp(max=self.scores.shape[-1] - 1))
        radius = constants.KERNEL_REACH * self.scale.amax(-1, keepdim=True)
        for _ in range(_BISECTIONS):
            radius = radius / 2
            points = points + torch.where(self.cdf(points) < levels, radius, -radius)
        for _ in range(_NEWTON_STEPS):
            step = (levels - self.cdf(points)) / self.density(points)
            points = points + step.nan_to_num(0.0).clamp(-radius, radius)
        return points

    def _chunks(self, values: Tensor) -> tuple[Tensor, ...]:
        if values.shape[1] * self.scores.numel() <= _MOST_PAIRS:
            return (values,)
        return values.split(max(1, _MOST_PAIRS // self.scores.numel()), 1)

    def _distances(self, points: Tensor) -> Iterator[Tensor]:
        for chunk in self._chunks(points):
            yield (chunk.unsqueeze(-1) - self.scores.unsqueeze(1)) / self.scale.unsqueeze(1)

    def _kernels(self, points: Tensor) -> Iterator[Tensor]:
        height = (self.mass / self.scale).unsqueeze(1)
        for z in self._distances(points):
            tail = (-z.abs()).sigmoid()
            yield tail * (1 - tail) * height


def miss_rates(
    batch: Batch, points: OperatingPoints, factor: Tensor, fixed: bool, use_isj: bool, adaptive: bool
) -> Tensor:
    """Each column's loss, with the implicit gradient attached. A `fixed` bandwidth is part of `factor`."""
    classes = Classes(batch)
    factor = factor.to(classes.scores.dtype)
    scores = pulled_in(classes.scores.detach(), classes.present.any(0), factor if fixed else 0.0)
    scores, order = scores.sort(-1)
    mass = classes.mass.gather(-1, order.expand(2, -1, -1))
    median = (mass[0].cumsum(-1) < 0.5).sum(-1, keepdim=True)
    scores = scores - scores.gather(-1, median)

    sample = Sample(scores, mass)
    widths = torch.ones_like(sample.count) if fixed else estimate(sample, use_isj)
    widths = torch.where(widths == 0, sample.stand_in(widths), widths) * factor
    scales = constants.LOGISTIC_SCALE * widths.maximum(constants.RESOLUTION * sample.extent())
    negatives, positives = _Mixture(scores, mass[0], scales[0]), _Mixture(scores, mass[1], scales[1])
    if adaptive:
        negatives, positives = negatives.adapted(), positives.adapted()

    rates, shares, _ = points.rows(scores.device).to(scores.dtype)
    margin = max(constants.LEVEL_MARGIN, 16 * torch.finfo(scores.dtype).eps)
    smallest = max(constants.SMALLEST_LEVEL, 2 * margin)
    levels = (1 - rates).clamp(smallest, 1 - smallest)
    edges = negatives.quantiles(torch.cat([levels - margin, levels + margin]))
    thresholds = edges.unflatten(1, (2, -1)).mean(1)

    losses = (positives.cdf(thresholds) * shares).sum(-1)
    density0 = negatives.density(edges)
    ratios = torch.where(density0 > 0, (shares * positives.density(thresholds)).repeat(1, 2) / density0, 0.0)
    gradient = negatives.pull(edges, ratios / 2) - positives.pull(thresholds, shares.expand_as(thresholds))
    gradient = torch.zeros_like(gradient).scatter(-1, order, gradient)
    return classes.finish(KnownDerivatives.apply(losses, gradient, classes.scores))
