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


def _signed_rank_test(values: np.ndarray) -> float:
    """Wilcoxon's two-sided p-value over all patterns of signs. SciPy's exact method assumes no ties."""
    doubled_ranks = (2 * stats.rankdata(np.abs(values))).astype(int)
    chances = np.zeros(doubled_ranks.sum() + 1)
    chances[0] = 1
    for rank in doubled_ranks:
        chances[rank:] += chances[:-rank]
        chances /= 2
    smaller_sum = min(doubled_ranks[values > 0].sum(), doubled_ranks[values < 0].sum())
    return min(1.0, 2 * float(chances[: smaller_sum + 1].sum()))


def fewest_datasets(comparisons: int, alpha: float) -> int:
    """Wilcoxon's smallest p-value is 2 / 2^n, and Holm's correction multiplies it by the comparisons."""
    return math.floor(math.log2(2 * max(comparisons, 1) / alpha)) + 1


def binomial_bounds(happened: np.ndarray, alpha: float) -> tuple[float, float]:
    """Clopper and Pearson's interval for the rate of the ones among the values that are not NaN."""
    test = stats.binomtest(int(np.nansum(happened)), int((~np.isnan(happened)).sum()))
    return tuple(test.proportion_ci(1 - alpha))


@dataclass(frozen=True)
class Sample:
    """One value for each unit: a family of data sets, or a seed of a single data set."""

    values: np.ndarray
    alpha: float
    resamples: int
    #: For seeds, test rows over the rows learnt from: Nadeau and Bengio's term. None for data sets.
    overlap: float | None = None
    #: A range that the interval must cover. Resampling cannot find an event that never happened.
    covering: tuple[float, ...] = ()

    @property
    def _variance_factor(self) -> float:
        return 1 + len(self.values) * (self.overlap or 0)

    @property
    def standard_error(self) -> float:
        count = len(self.values)
        return math.sqrt(self.values.var(ddof=1) * self._variance_factor / count) if count > 1 else math.inf

    @property
    def widening(self) -> float:
        """How far the bootstrap's interval is stretched, for few units and for overlapping splits."""
        return _small_sample_factor(len(self.values), self.alpha) * math.sqrt(self._variance_factor)

    @cached_property
    def estimate(self) -> Estimate:
        count, mean = len(self.values), float(mean_of(self.values))
        if count < 2:
            return Estimate(mean, math.nan, math.nan)
        deviations = _resample_weights(count, self.resamples) @ (self.values - mean)
        ends = mean + np.quantile(deviations, [self.alpha / 2, 1 - self.alpha / 2]) * self.widening
        reached = [mean, *ends.tolist(), *self.covering]
        return Estimate(mean, min(reached), max(reached))

    @property
    def wins(self) -> int:
        return int((self.values.round(_PLACES) > 0).sum())

    def p_value(self, null: float = 0.0) -> float:
        """Two-sided: Wilcoxon's test over data sets, or the corrected t-test over seeds."""
        shifted = np.round(self.values - null, _PLACES)
        count = len(shifted)
        if count < 2 or not shifted.any():
            return 1.0
        if self.overlap is None:
            return _signed_rank_test(shifted[shifted != 0])
        if np.ptp(shifted) == 0:
            # With no variance a t-test would be certain on two seeds, so this is the sign test.
            return 2 * 0.5**count
        return float(2 * stats.t.sf(abs(shifted.mean()) / self.standard_error, count - 1))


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
    """The k-th smallest of n is multiplied by n - k + 1, and none may end below a smaller one's."""
    order = np.argsort(p_values)
    scaled = np.asarray(p_values)[order] * np.arange(len(order), 0, -1)
    return np.minimum(np.maximum.accumulate(scaled), 1)[np.argsort(order)]


def judge_family(samples: Sequence[Sample], nulls: Sequence[float] | None = None) -> list[Finding]:
    tests = list(zip(samples, nulls or [0.0] * len(samples), strict=True))
    if not tests:
        return []
    adjusted = holm([sample.p_value(null) for sample, null in tests])
    return [Finding(sample, null, float(p)) for (sample, null), p in zip(tests, adjusted, strict=True)]


def mean_ranks(table: np.ndarray) -> np.ndarray:
    """For a (data sets, learners) table, in which the highest value has rank 1."""
    return stats.rankdata(-table.round(_PLACES), axis=1).mean(0)


def friedman(table: np.ndarray) -> float:
    """The p-value for a (data sets, learners) table. NaN below two data sets or three learners."""
    table = table.round(_PLACES)
    if table.shape[0] < 2 or table.shape[1] < 3:
        return math.nan
    return float(stats.friedmanchisquare(*table.T).pvalue) if np.ptp(table, axis=1).any() else 1.0
