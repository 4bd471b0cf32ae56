import torch
from torch import Tensor

from roll.batch import Batch, widest_float
from roll.densities.base import Density, Phase
from roll.points import OperatingPoints
from roll.portable.classes import Classes
from roll.special import logit_cdf, logit_quantile

# The smaller shape stays within these bounds. The larger follows, so that the mean is kept.
_SHAPE_RANGE = (1e-8, 1e7)
# The sigmoid is 1e-100 here, and its square is still a float64.
_LARGEST_LOGIT = 230.0
_SMALLEST_PROBABILITY = 1e-12


class Beta(Density):
    """A beta distribution on the sigmoid of each class's scores, by the closed-form estimator of its shapes.

    The fit runs on the CPU, wherever the scores are.

    Args:
        from_logits: If false, the scores are already probabilities.
    """

    def __init__(self, from_logits: bool = True) -> None:
        self.from_logits = from_logits

    def to_real_line(self, scores: Tensor, weight: Tensor | None, may_read: bool) -> Tensor:
        if self.from_logits:
            return scores
        scores = scores.to(widest_float(scores.device))
        if weight is not None:
            scores = torch.where(weight == 0, 0.5, scores)
        inside = (scores >= 0) & (scores <= 1)
        if may_read and len(outside := scores[~inside & scores.isfinite()]):
            raise ValueError(
                f"Beta(from_logits=False) needs scores from 0 to 1; found {outside[0].item():g}."
            )
        margin = max(_SMALLEST_PROBABILITY, torch.finfo(scores.dtype).eps)
        return scores.clamp(margin, 1 - margin).logit() + scores * torch.where(inside, 0.0, torch.nan)

    def miss_rate(self, batch: Batch, points: OperatingPoints, phase: Phase) -> Tensor:
        weight = None if batch.weight is None else batch.weight.cpu()
        classes = Classes(Batch(batch.scores.cpu(), batch.positive.cpu(), weight))
        a, b = _shapes(classes)
        # The upper quantile of a logit is minus the lower quantile of its mirror image.
        thresholds = -logit_quantile(b[0], a[0], points.rates)
        losses = classes.finish((logit_cdf(a[1], b[1], thresholds) * points.shares).sum(-1))
        return losses.to(batch.scores)

    def __repr__(self) -> str:
        return f"Beta(from_logits={self.from_logits})"


def _shapes(classes: Classes) -> tuple[Tensor, Tensor]:
    """a = mean(s) / D and b = mean(1 - s) / D, where D is the covariance of s with its logit."""
    logits = classes.scores
    odds = logits.clamp(-_LARGEST_LOGIT, _LARGEST_LOGIT).exp()
    complement = 1 / (1 + odds)
    probability = odds * complement
    mean, mean_complement = classes.average(probability), classes.average(complement)

    # Whichever of s and 1 - s is the smaller on average has kept its precision.
    low = mean < mean_complement
    centred = torch.where(low, probability - mean, mean_complement - complement)
    covariance = classes.average(centred * (logits - classes.average(logits)))

    with torch.no_grad():
        _, deviation = classes.mean_and_deviation()
    borrowed = mean * mean_complement * classes.stand_in(deviation).square()
    covariance = torch.where(deviation == 0, borrowed, covariance)
    smaller = torch.where(low, mean, mean_complement)
    covariance = covariance.clamp(smaller / _SHAPE_RANGE[1], smaller / _SHAPE_RANGE[0])
    return mean / covariance, mean_complement / covariance
