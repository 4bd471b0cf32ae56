# mypy: allow-untyped-defs, allow-incomplete-defs
"""Silverman's rule and the improved Sheather-Jones (ISJ) bandwidth of one class."""

import math

import triton
import triton.language as tl

from roll import constants
from roll.fused import layout as at
from roll.fused.layout import BINS, FIELDS

_PI = tl.constexpr(math.pi)
_LOG_TWO_ROOT_PI = tl.constexpr(math.log(2 * math.sqrt(math.pi)))
_NORMAL_IQR = tl.constexpr(constants.NORMAL_IQR)
_TIED_IN_CORE = tl.constexpr(constants.TIED_IN_CORE)
_TIED_IN_DEVIATION = tl.constexpr(constants.TIED_IN_DEVIATION)
_FEWEST_POINTS = tl.constexpr(constants.ISJ_FEWEST_POINTS)
_OUTLIER_DISTANCE = tl.constexpr(constants.ISJ_OUTLIER_DISTANCE)
_PADDING = tl.constexpr(constants.ISJ_PADDING)
_TERMS = tl.constexpr(constants.ISJ_TERMS)
_TOP_LOG_TIME = tl.constexpr(constants.ISJ_TOP_LOG_TIME)
_RUNG = tl.constexpr(constants.ISJ_RUNG)
_RUNGS = tl.constexpr(constants.ISJ_RUNGS)
_REFINEMENTS = tl.constexpr(constants.ISJ_REFINEMENTS)
_ORDER = tl.constexpr(constants.ISJ_ORDER)
_LOG_STAGE_FACTORS = tl.constexpr(tuple(map(math.log, constants.ISJ_STAGE_FACTORS)))
# Multiples of 2^-50 add exactly in float64, so the order of the atomic additions leaves no trace.
_QUANTA = tl.constexpr(2.0**50)
# The square root of twice the number of bins.
_RADIX = tl.constexpr(64)


@triton.jit
def _summed(tallies, field: tl.constexpr, blocks, BLOCKS: tl.constexpr):
    every = tl.arange(0, BLOCKS)
    return tl.sum(tl.load(tallies + every * FIELDS + field, every < blocks, 0))


@triton.jit
def _grid(facts, tallies, blocks, BLOCKS: tl.constexpr):
    """The length of the core, and the ends of the scores that ISJ bins, measured from the lowest score."""
    low, high = _summed(tallies, at.LOW_TAIL, blocks, BLOCKS), _summed(tallies, at.HIGH_TAIL, blocks, BLOCKS)
    core, span = high - low, tl.load(facts + at.HIGHEST) - tl.load(facts + at.LOWEST)
    reach = core * _OUTLIER_DISTANCE
    return core, tl.maximum(low - reach, 0), tl.minimum(high + reach, span)


@triton.jit
def measure(
    members, rows, block, tallies, blocks, facts, histogram, n, ISJ: tl.constexpr, BLOCKS: tl.constexpr
):
    """Add some rows of the class to its moments and its histogram."""
    inside = rows < tl.load(facts + at.SIZE)
    score = tl.load(members + rows, inside, 0).to(tl.float64) - tl.load(facts + at.LOWEST)
    # A score that was pulled in has been rounded, perhaps to just outside the class's range.
    score = tl.minimum(tl.maximum(score, 0), tl.load(facts + at.HIGHEST) - tl.load(facts + at.LOWEST))
    mass = tl.load(members + n + rows, inside, 0).to(tl.float64)
    # About a quartile, the two moments do not cancel.
    centred = score - _summed(tallies, at.LOW_QUARTILE, blocks, BLOCKS)
    tl.store(tallies + block * FIELDS + at.FIRST_MOMENT, tl.sum(mass * centred))
    tl.store(tallies + block * FIELDS + at.SECOND_MOMENT, tl.sum(mass * centred * centred))
    if ISJ:
        _, low, high = _grid(facts, tallies, blocks, BLOCKS)
        kept = inside & (score >= low) & (score <= high)
        bins_per_unit = tl.where(high > low, 1 / ((high - low) * (1 + 2 * _PADDING)), 0) * BINS
        position = tl.where(kept, (score - (low + high) / 2) * bins_per_unit + (BINS - 1) / 2, 0)
        position = tl.minimum(tl.maximum(position, 0), BINS - 2)
        cell, whole = position.to(tl.int32), tl.floor(mass * _QUANTA)
        upper = tl.floor(whole * (position - cell))
        tl.atomic_add(histogram + cell, (whole - upper) * (1 / _QUANTA), kept, sem="relaxed")
        tl.atomic_add(histogram + cell + 1, upper * (1 / _QUANTA), kept, sem="relaxed")


@triton.jit
def _turn(steps, period: tl.constexpr, real: tl.constexpr):
    """The cosine and sine of `steps / period` of a full turn."""
    angle = ((steps + period // 2) % period - period // 2).to(real) * (2 * _PI / period)
    return tl.cos(angle), tl.sin(angle)


@triton.jit
def _spectrum(histogram, real: tl.constexpr):
    """Twice the squared cosine coefficients, and their squared frequencies.

    With bin = 64 a + b and term = c + 64 d, the transform is a sum over a, a rotation, and a sum over b.
    """
    a, b = tl.arange(0, BINS // _RADIX), tl.arange(0, _RADIX)
    c, d = tl.arange(0, _RADIX) + 1, tl.arange(0, _TERMS // _RADIX)
    # The atomic additions bypassed the first cache.
    masses = tl.load(histogram + a[:, None] * _RADIX + b[None, :], cache_modifier=".cg").to(real)
    cos, sin = _turn(c[:, None] * a[None, :], _RADIX, real)
    x = tl.dot(cos, masses, input_precision="ieee", out_dtype=real)
    y = tl.dot(sin, masses, input_precision="ieee", out_dtype=real)
    cos, sin = _turn(c[:, None] * (2 * b + 1)[None, :], 4 * BINS, real)
    x, y = x * cos - y * sin, x * sin + y * cos
    cos, sin = _turn((2 * b + 1)[:, None] * d[None, :], 2 * _RADIX, real)
    cosines = tl.dot(x, cos, input_precision="ieee", out_dtype=real)
    cosines -= tl.dot(y, sin, input_precision="ieee", out_dtype=real)
    frequency = tl.reshape(c[:, None] + d[None, :] * _RADIX, (_TERMS,)).to(real) * _PI
    return tl.reshape(2 * cosines * cosines, (_TERMS,)), frequency * frequency


@triton.jit
def _excess(spectrum, squared, log_count, log_time):
    """log(proposed time / given time), which is 0 at a fixed point."""
    stage = log_time
    for order in tl.static_range(_ORDER, 1, -1):
        # The terms are scaled by time^order, or they would overflow float32.
        x = tl.minimum(squared * tl.exp(stage), 200)
        terms = spectrum * tl.exp(-x)
        for _ in tl.static_range(order):
            terms *= x
        log_norm = tl.log(tl.sum(terms) + 1e-36) - stage * order + log_count
        stage = tl.minimum((-log_norm + _LOG_STAGE_FACTORS[order - 1]) * (2 / (1 + 2 * order)), 0)
    return (log_norm + _LOG_TWO_ROOT_PI) * -0.4 - log_time


@triton.jit
def _isj_log_time(histogram, count, real: tl.constexpr):
    """The largest stable fixed point, and whether there is one."""
    spectrum, squared = _spectrum(histogram, real)
    log_count, zero = tl.log(count).to(real), tl.zeros((), real)
    high, high_excess, low, low_excess, rung = zero, zero, zero, zero, tl.zeros((), tl.int32)
    found = rung < 0
    while (rung < _RUNGS) & ~found:
        low = -rung.to(real) * _RUNG + _TOP_LOG_TIME
        low_excess = _excess(spectrum, squared, log_count, low)
        found = (high_excess < 0) & (low_excess >= 0)
        if ~found:
            high, high_excess = low, low_excess
            # The proposed time rises with the given one, so no rung between the two can hold a root.
            rung += tl.where(low_excess < -_RUNG, (-low_excess / _RUNG).to(tl.int32), 1)
    if found:
        for _ in range(_REFINEMENTS):
            middle = low + (high - low) * low_excess / (low_excess - high_excess)
            excess = _excess(spectrum, squared, log_count, middle)
            below = excess >= 0
            low, low_excess = tl.where(below, middle, low), tl.where(below, excess, low_excess)
            high, high_excess = tl.where(below, high, middle), tl.where(below, high_excess, excess)
        low += (high - low) * low_excess / (low_excess - high_excess)
    return low, found


@triton.jit
def estimate(tallies, blocks, facts, histogram, real: tl.constexpr, ISJ: tl.constexpr, BLOCKS: tl.constexpr):
    """The bandwidth, once all rows are measured; 0 if the scores are all equal."""
    concentration = tl.load(facts + at.CONCENTRATION)
    count, mean = 1 / concentration, _summed(tallies, at.FIRST_MOMENT, blocks, BLOCKS)
    variance = tl.maximum(_summed(tallies, at.SECOND_MOMENT, blocks, BLOCKS) - mean * mean, 0)
    deviation = tl.sqrt(variance / tl.maximum(1 - concentration, 1e-12))
    deviation = tl.where(tl.load(facts + at.HIGHEST) > tl.load(facts + at.LOWEST), deviation, 0)
    core, low, high = _grid(facts, tallies, blocks, BLOCKS)
    middle = _summed(tallies, at.HIGH_QUARTILE, blocks, BLOCKS)
    middle -= _summed(tallies, at.LOW_QUARTILE, blocks, BLOCKS)
    negligible = deviation * _TIED_IN_DEVIATION
    untied = middle > tl.maximum(core * _TIED_IN_CORE, negligible)
    spread = tl.where(untied, tl.minimum(deviation, middle / _NORMAL_IQR), deviation)
    width = spread * 0.9 * tl.exp(tl.log(count) * -0.2)
    if ISJ:  # noqa: SIM102 (decided when the kernel is compiled)
        if (count > _FEWEST_POINTS) & (core > negligible) & (deviation > 0):
            log_time, found = _isj_log_time(histogram, count, real)
            width = tl.where(
                found, tl.exp(log_time.to(tl.float64) / 2) * (high - low) * (1 + 2 * _PADDING), width
            )
    return width
