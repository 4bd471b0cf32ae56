"""From trained scores to probabilities and decisions."""

import math
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from roll import arguments
from roll.batch import as_columns, checked, named_columns, widest_float
from roll.compiled.jit import Array

# The link is straight for about this many interquartile ranges around the median, and logarithmic beyond.
_STRAIGHT_FOR = (0.1, 0.3, 1.0, 3.0, 100.0)
_MOST_STEPS = 100


class Calibrator(nn.Module):
    """Turns scores into probabilities, and picks a threshold. Fit it on rows that the model did not train on.

    The probability is sigmoid(a asinh((score - median) / width) + b): Platt's scaling, on a scale that
    suits scores of any size and with heavy tails. Each column of (n, C) scores is fitted by itself.

    Args:
        fpr: Take the lowest threshold whose false-positive rate is at most this.
        recall: Or take the highest that finds at least this share of the positives. With neither, the
            threshold is where the probability reaches one half.
    """

    def __init__(self, *, fpr: float | None = None, recall: float | None = None) -> None:
        super().__init__()
        if fpr is not None and recall is not None:
            raise ValueError("One threshold cannot fix both `fpr` and `recall`. Give one of them.")
        self.fpr = None if fpr is None else arguments.number("fpr", fpr, 0, 1, closed=True)
        self.recall = None if recall is None else arguments.number("recall", recall, 0, 1, closed=True)
        # Rows of median, width, a, b and threshold. It is no buffer, because `half()` would round a buffer.
        self._fitted = torch.empty(5, 0, dtype=torch.float64)

    def fit(
        self, scores: Tensor | Array, labels: Tensor | Array, sample_weight: Tensor | Array | None = None
    ) -> Self:
        """Takes what the losses take, or NumPy arrays."""
        given = (torch.as_tensor(values).detach().cpu() for values in (scores, labels))
        weight = None if sample_weight is None else torch.as_tensor(sample_weight).cpu()
        batch = checked(*as_columns(next(given), next(given), weight))
        if not (has_both := batch.has_both_classes()).all():
            where = f", and {named_columns(~has_both)} of these lack one" if len(has_both) > 1 else ""
            raise ValueError(f"Calibration needs `labels` of both classes{where}.")
        weights = torch.ones_like(batch.scores) if batch.weight is None else batch.weight
        if not batch.scores[weights > 0].isfinite().all():
            raise ValueError("Calibration needs finite `scores`.")
        columns = zip(
            batch.scores.double().numpy(), batch.positive.numpy(), weights.double().numpy(), strict=True
        )
        fits = [self._fit_column(s[w > 0], positive[w > 0], w[w > 0]) for s, positive, w in columns]
        self._fitted = torch.tensor(fits, dtype=torch.float64).T.contiguous()
        return self

    def forward(self, scores: Tensor | Array) -> Tensor:
        """The probability that each row is a positive, in the shape of the scores."""
        scores = torch.as_tensor(scores)
        median, width, slope, offset, _ = self._fitted_for(scores)
        logits = slope * ((scores.to(median.dtype) - median) / width).asinh() + offset
        return logits.sigmoid().to(torch.promote_types(scores.dtype, torch.float32))

    def predict(self, scores: Tensor | Array) -> Tensor:
        """Whether each score reaches the threshold."""
        scores = torch.as_tensor(scores)
        threshold = self._fitted_for(scores)[-1]
        return scores.to(threshold.dtype) >= threshold

    @property
    def threshold(self) -> Tensor:
        """The lowest score that counts as positive: a scalar, or one for each column."""
        self._require_fit()
        return self._fitted[-1].squeeze(0)

    def get_extra_state(self) -> Tensor:
        return self._fitted

    def set_extra_state(self, state: Tensor) -> None:
        self._fitted = state.to("cpu", copy=True)

    def _require_fit(self) -> None:
        if not self._fitted.numel():
            raise ValueError("The calibrator is not fitted. Call `fit(scores, labels)` first.")

    def _fitted_for(self, scores: Tensor) -> Tensor:
        self._require_fit()
        columns = scores.shape[1] if scores.ndim == 2 else 1
        if scores.ndim > 2 or columns != self._fitted.shape[1]:
            raise ValueError(
                f"The calibrator has {self._fitted.shape[1]} columns; found shape {tuple(scores.shape)}."
            )
        return self._fitted.squeeze(1).to(scores.device, widest_float(scores.device))

    def _fit_column(self, scores: Array, positive: Array, weight: Array) -> tuple[float, ...]:
        low, median, high = np.quantile(scores, (0.25, 0.5, 0.75))
        spread = high - low or np.abs(scores - median).mean() or 1.0
        fits = {
            width: _platt(np.arcsinh((scores - median) / width), positive, weight / weight.mean())
            for width in spread * np.array(_STRAIGHT_FOR)
        }
        width = min(fits, key=lambda width: fits[width][0])
        _, slope, offset = fits[width]
        if self.fpr is None and self.recall is None:
            return median, width, slope, offset, median + width * _crossing(slope, offset)

        # The rates when each distinct score, from the highest down, is the threshold.
        candidates, rank = np.unique(-scores, return_inverse=True)
        flagged = np.bincount(rank, weight * (positive if self.fpr is None else ~positive)).cumsum()
        rates = flagged / flagged[-1]
        if self.fpr is None:
            threshold = -candidates[rates >= self.recall][0]
        else:
            threshold = np.min(-candidates[rates <= self.fpr], initial=math.inf)
        return median, width, slope, offset, threshold


def _crossing(slope: float, offset: float) -> float:
    """The x from which sigmoid(slope asinh(x) + offset) is one half or more."""
    return math.sinh(-offset / slope) if abs(offset) < 700 * slope else math.copysign(math.inf, -offset)


def _platt(x: Array, positive: Array, weight: Array) -> tuple[float, float, float]:
    """The least cross-entropy of sigmoid(slope x + offset), with its slope and offset, by Newton's method.

    Platt's targets stop short of 0 and 1, which keeps the slope finite when the classes are separated.
    """
    positives, negatives = weight[positive].sum(), weight[~positive].sum()
    target = np.where(positive, (positives + 1) / (positives + 2), 1 / (negatives + 2))
    design = np.stack([x, np.ones_like(x)], 1)

    def cost(line: Array) -> float:
        logits = design @ line
        return float(weight @ (np.logaddexp(0, logits) - target * logits))

    mean = np.average(target, weights=weight)
    line = flat = np.array([0.0, math.log(mean / (1 - mean))])
    for _ in range(_MOST_STEPS):
        probability = np.exp(-np.logaddexp(0, -design @ line))
        curvature = design.T * (weight * probability * (1 - probability)) @ design
        step = np.linalg.lstsq(curvature, design.T @ (weight * (target - probability)))[0]
        before = cost(line)
        while cost(line + step) > before:
            step /= 2
        line = line + step
        if before - cost(line) <= 1e-12 * before:
            break
    # Higher scores mean positive. Where the held-out rows say otherwise, all get their base rate.
    line = line if line[0] > 0 else flat
    return cost(line), line[0], line[1]
