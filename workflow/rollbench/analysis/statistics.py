"""Intervals and tests on paired values. docs/statistics.md gives the reasons."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from scipy import stats

#: Differences are rounded to this many places, so that rounding error is no evidence.
_PLACES = 12


@dataclass(frozen=True)
class Estimate:
    """A mean and its interval. What too few values cannot give is NaN."""

    mean: float
    low: float
    high: float

    def clipped(self) -> "Estimate":
        return Estimate(self.mean, *np.clip([self.low, self.high], 0, 1).tolist())


def mean_of(values: np.ndarray, axis: int | None = None) -> np.ndarray:
    """The mean of what is not NaN, and NaN without a warning where there is nothing."""
    with np.errstate(invalid="ignore"):
        return np.nansum(values, axis) / (~np.isnan(values)).sum(axis)


@cache
def _resample_weights(count: int, resamples: int) -> np.ndarray:
    return (
        np.random.default_rng([count, resamples]).multinomial(count, [1 / count] * count, resamples) / count
    )


@cache
def _small_sample_factor(count: int, alpha: float) -> float:
    return stats.t.isf(alpha / 2, count - 1) / stats.norm.isf(alpha / 2) * math.sqrt(count / (count - 1))


@dataclass(frozen=True)
class Sample:
    """One value for each unit: a data set, or a seed of a single data set."""

    values: np.ndarray
    alpha: float
    resamples: int
    #: For seeds, test rows over the rows learnt from: Nadeau and Bengio's term. None for data sets.
    overlap: float | None = None

    @property
    def _variance_factor(self) -> float:
        return 1 + len(self.values) * (self.overlap or 0)

    @cached_property
    def estimate(self) -> Estimate:
        """A percentile bootstrap interval, widened for few units and for overlapping splits."""
        count, mean = len(self.values), float(mean_of(self.values))
        if count < 2:
            return Estimate(mean, math.nan, math.nan)
        deviations = _resample_weights(count, self.resamples) @ (self.values - mean)
        widening = _small_sample_factor(count, self.alpha) * math.sqrt(self._variance_factor)
        low, high = np.quantile(deviations, [self.alpha / 2, 1 - self.alpha / 2]) * widening
        return Estimate(mean, mean + min(low, 0), mean + max(high, 0))

    def p_value(self, null: float = 0.0) -> float:
        """Two-sided: Wilcoxon's test over data sets, or the corrected t-test over seeds."""
        shifted = np.round(self.values - null, _PLACES)
        count = len(shifted)
        if count < 2 or not shifted.any():
            return 1.0
        if self.overlap is None:
            return float(stats.wilcoxon(shifted[shifted != 0], method="exact").pvalue)
        if np.ptp(shifted) == 0:
            # With no variance a t-test would be certain on two seeds, so this is the sign test.
            return 2 * 0.5**count
        t = shifted.mean() / math.sqrt(shifted.var(ddof=1) * self._variance_factor / count)
        return float(2 * stats.t.sf(abs(t), count - 1))


@dataclass(frozen=True)
class Finding:
    """A sample tested against `null`, as one of a family of tests."""

    sample: Sample
    null: float
    #: After Holm's correction.
    p_value: float

    @property
    def side(self) -> int:
        """+1 or -1 where the test and the interval both put the mean on that side of `null`, or else 0."""
        if self.p_value >= self.sample.alpha:
            return 0
        estimate = self.sample.estimate
        return int(estimate.low > self.null) - int(estimate.high < self.null)


def holm(p_values: Sequence[float]) -> np.ndarray:
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)


def judge_family(samples: Sequence[Sample], nulls: Sequence[float] | None = None) -> list[Finding]:
    tests = list(zip(samples, nulls or [0.0] * len(samples), strict=True))
    adjusted = holm([sample.p_value(null) for sample, null in tests])
    return [Finding(sample, null, float(p)) for (sample, null), p in zip(tests, adjusted, strict=True)]


def mean_ranks(table: np.ndarray) -> np.ndarray:
    """For a (data sets, losses) table, in which the highest value has rank 1."""
    return stats.rankdata(-table.round(_PLACES), axis=1).mean(0)


def friedman(table: np.ndarray) -> float:
    """The p-value for a (data sets, losses) table. NaN below two data sets or three losses."""
    table = table.round(_PLACES)
    if table.shape[0] < 2 or table.shape[1] < 3:
        return math.nan
    return float(stats.friedmanchisquare(*table.T).pvalue) if np.ptp(table, axis=1).any() else 1.0
