# mypy: allow-untyped-defs, allow-incomplete-defs
"""The second kernel: the thresholds, and the miss rate and the two densities at each."""

import triton
import triton.language as tl

from roll import constants
from roll.fused import layout as at
from roll.fused.layout import FIELDS

_REACH = tl.constexpr(constants.KERNEL_REACH)
_MARGIN = tl.constexpr(constants.LEVEL_MARGIN)
_FLAT_DENSITY = tl.constexpr(constants.FLAT_DENSITY)
_SMALLEST_LEVEL = tl.constexpr(constants.SMALLEST_LEVEL)
_LOGISTIC_SCALE = tl.constexpr(constants.LOGISTIC_SCALE)
_RESOLUTION = tl.constexpr(constants.RESOLUTION)
_WIDTH_PER_GAP = tl.constexpr(constants.WIDTH_PER_GAP)
_MOST_STEPS = tl.constexpr(100)
_TINY = tl.constexpr(1e-36)


@triton.jit
def kernel_scales(facts, factor):
    """Both classes' kernel scales, and whether the column can be fitted. A constant class borrows a width."""
    h0, h1, extent = tl.load(facts + at.WIDTH), tl.load(facts + FIELDS + at.WIDTH), tl.load(facts + at.EXTENT)
    stand_in = tl.where(h0 + h1 > 0, h0 + h1, tl.where(extent > 0, extent * _WIDTH_PER_GAP, 1))
    h0 = tl.maximum(tl.where(h0 > 0, h0, stand_in) * tl.load(factor), extent * _RESOLUTION)
    h1 = tl.maximum(tl.where(h1 > 0, h1, stand_in) * tl.load(factor), extent * _RESOLUTION)
    has_both = (tl.load(facts + at.SIZE) > 0) & (tl.load(facts + FIELDS + at.SIZE) > 0)
    return h0 * _LOGISTIC_SCALE, h1 * _LOGISTIC_SCALE, has_both & (tl.load(facts + at.BAD) == 0)


@triton.jit
def sigmoids(z):
    """sigmoid(z) and sigmoid(-z), each to full relative precision."""
    odds = tl.exp(-tl.abs(z))
    large = 1 / (1 + odds)
    return tl.where(z > 0, large, odds * large), tl.where(z > 0, odds * large, large)


@triton.jit
def _rank(cumulative, size, level):
    """The first row whose running mass reaches each level, or else the last."""
    rank, left = tl.zeros(level.shape, tl.int32), size
    while left > 1:
        half = left // 2
        rank += tl.where(tl.load(cumulative + rank + half - 1) < level, half, 0)
        left -= half
    return rank


@triton.jit
def _root(members, cumulative, n, size, scale, level, TOLERANCE: tl.constexpr, ROWS: tl.constexpr):
    """Where the CDF meets each level, in float64, and the density there for each kernel scale.

    Split the rows where their running mass is nearest the level. The CDF is that mass, plus what the later
    rows' kernels have gained, minus what the earlier rows' kernels still lack. Both sums keep their relative
    precision where the CDF is nearly flat, and the logarithm of their ratio is nearly a straight line.
    """
    real: tl.constexpr = members.dtype.element_ty
    rank = _rank(cumulative, size, level)
    before, after = tl.load(cumulative + rank - 1, rank > 0, 0), tl.load(cumulative + rank)
    takes_rank = after - level < level - before
    split = rank + takes_rank.to(tl.int32)
    surplus = (tl.where(takes_rank, after, before) - level).to(real)
    # The root is within the kernels' reach of this score, and is sought as an offset from it.
    anchor, sharpness = tl.load(members + rank), (1 / scale).to(real)
    point, density = tl.zeros(level.shape, real), tl.zeros(level.shape, real)
    low, high, steps = point - _REACH, point + _REACH, tl.zeros((), tl.int32)
    while steps < _MOST_STEPS:
        gains = tl.zeros((level.shape[0], ROWS), real)
        lacks, gain_slopes, lack_slopes, bends = gains, gains, gains, gains
        for first in range(0, size, ROWS):
            rows = (first + tl.arange(0, ROWS))[None, :]
            mass = tl.load(members + n + rows, rows < size, 0)
            distance = (anchor[:, None] - tl.load(members + rows, rows < size, 0)) * sharpness
            gained, lacking = sigmoids(distance + point[:, None])
            gain = tl.where(rows >= split[:, None], gained * mass, 0)
            lack = tl.where(rows >= split[:, None], 0, lacking * mass)
            gains += gain
            lacks += lack
            gain_slopes += gain * lacking
            lack_slopes += lack * gained
            bends += (gain * lacking + lack * gained) * (lacking - gained)
        over = tl.sum(gains, 1) + tl.maximum(surplus, 0) + _TINY
        under = tl.sum(lacks, 1) + tl.maximum(-surplus, 0) + _TINY
        gain_slope, lack_slope = tl.sum(gain_slopes, 1), tl.sum(lack_slopes, 1)
        low, high = tl.where(over < under, point, low), tl.where(over < under, high, point)
        step = tl.log(under / over) / (gain_slope / over + lack_slope / under + _TINY)
        bracketed = (point + step >= low) & (point + step <= high)
        step = tl.where(bracketed | (tl.abs(step) < TOLERANCE), step, (low + high) / 2 - point)
        density = gain_slope + lack_slope
        # On a flat stretch the caller seeks the two edges instead.
        step = tl.where(over + under < 1e-4 * _MARGIN, 0, step)
        point += step
        density += tl.sum(bends, 1) * step
        steps = tl.where(tl.max(tl.abs(step)) < TOLERANCE, _MOST_STEPS, steps + 1)
    return anchor.to(tl.float64) + point.to(tl.float64) * scale, density


@triton.jit
def _store_point(found, count, used, position, weight):
    """The rounded position and its remainder keep a distance precise even where the scores are bunched."""
    rounded = position.to(found.dtype.element_ty)
    tl.store(found, rounded, used)
    tl.store(found + count, position - rounded.to(tl.float64), used)
    tl.store(found + 2 * count, weight, used)


@triton.jit(do_not_specialize=["n", "count"])
def solve(
    members,
    cumulative,
    facts,
    points,
    factor,
    found,
    n,
    count,
    TOLERANCE: tl.constexpr,
    POINTS: tl.constexpr,
    ROWS: tl.constexpr,
):
    """Some thresholds of one column. `points` holds `count` rates, then their shares."""
    real: tl.constexpr = members.dtype.element_ty
    groups = tl.cdiv(count, POINTS)
    column = (tl.program_id(0) // groups).to(tl.int64)
    k = tl.program_id(0) % groups * POINTS + tl.arange(0, POINTS)
    members, cumulative, facts = (
        members + column * 4 * n,
        cumulative + column * n,
        facts + column * 2 * FIELDS,
    )
    found, used = found + column * at.FOUND * count + k, k < count
    scale0, scale1, usable = kernel_scales(facts, factor)
    if usable:
        rate = tl.load(points + tl.minimum(k, count - 1))
        smallest = tl.zeros((), tl.float64) + _SMALLEST_LEVEL
        level, size = (
            tl.minimum(tl.maximum(1 - rate, smallest), 1 - smallest),
            tl.load(facts + at.SIZE).to(tl.int32),
        )
        left, left_density = _root(members, cumulative, n, size, scale0, level, TOLERANCE, ROWS)
        right, right_density, flat = left, left_density, left_density < _FLAT_DENSITY
        if tl.max(flat.to(tl.int32)) > 0:
            margin = flat.to(tl.float64) * _MARGIN
            left, left_density = _root(members, cumulative, n, size, scale0, level - margin, TOLERANCE, ROWS)
            right, right_density = _root(
                members, cumulative, n, size, scale0, level + margin, TOLERANCE, ROWS
            )

        threshold, sharpness = (left + right) / 2, (1 / scale1).to(real)
        rounded = threshold.to(real)
        remainder = (threshold - rounded.to(tl.float64)).to(real)
        misses, densities = tl.zeros((POINTS, ROWS), real), tl.zeros((POINTS, ROWS), real)
        size = tl.load(facts + FIELDS + at.SIZE).to(tl.int32)
        for first in range(0, size, ROWS):
            rows = (first + tl.arange(0, ROWS))[None, :]
            mass = tl.load(members + 3 * n + rows, rows < size, 0)
            distance = rounded[:, None] - tl.load(members + 2 * n + rows, rows < size, 0) + remainder[:, None]
            missed, caught = sigmoids(distance * sharpness)
            misses += missed * mass
            densities += missed * caught * mass

        share = tl.load(points + count + k, used, 0).to(real)
        pull = share * tl.sum(densities, 1) * sharpness * tl.where(flat, 0.5, 1)
        _store_point(
            found + at.LEFT_EDGE * count,
            count,
            used,
            left,
            tl.where(left_density > 0, pull / left_density, 0),
        )
        pull = tl.where(flat & (right_density > 0), pull / right_density, 0)
        _store_point(found + at.RIGHT_EDGE * count, count, used, right, pull)
        _store_point(found + at.THRESHOLD * count, count, used, threshold, -share * sharpness)
        tl.store(found + at.MISS_RATE * count, share * tl.sum(misses, 1), used)
