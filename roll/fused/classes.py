# mypy: allow-untyped-defs, allow-incomplete-defs
"""From a sorted column to its two classes, one block of rows at a time."""

import triton
import triton.language as tl

from roll import constants
from roll.fused import layout as at
from roll.fused.layout import FIELDS, INF

_TAIL = tl.constexpr(constants.TAIL)
_FAR = tl.constexpr(constants.FAR)
_FEWEST_FOR_RANGE = tl.constexpr(constants.FEWEST_FOR_RANGE)
_RANGE_OF_TIED = tl.constexpr(constants.RANGE_OF_TIED)
_RANGE_OF_FEW = tl.constexpr(constants.RANGE_OF_FEW)


@triton.jit
def read_rows(scores, labels, weights, inside, mirrored, WEIGHTED: tl.constexpr):
    """Each row's score, class and weight, and whether it is invalid. An invalid row has no weight."""
    score = tl.load(scores, inside, 0).to(tl.float64)
    label = tl.load(labels, inside, 0).to(tl.float64)
    weight = tl.load(weights, inside, 0) if WEIGHTED else inside.to(tl.float64)
    sound = (tl.abs(score) < INF) & ((label == 0) | (label == 1)) & (weight > 0) & (weight < INF)
    score = tl.where(sound, score * (1 - 2 * mirrored), 0)
    return score, (label != mirrored).to(tl.int32), tl.where(sound, weight, 0), (weight != 0) & ~sound


@triton.jit
def survey(score, own, weight, invalid, tally):
    """Tally one block. `own` is the weight of the rows in this class, and 0 for the others."""
    total = tl.sum(own)
    mass = own / tl.where(total > 0, total, 1)
    tl.store(tally + at.SIZE, tl.sum((own > 0).to(tl.int32)))
    tl.store(tally + at.TOTAL, total)
    tl.store(tally + at.CONCENTRATION, tl.sum(mass * mass))
    tl.store(tally + at.LOWEST, tl.min(tl.where(own > 0, score, INF)))
    tl.store(tally + at.HIGHEST, tl.max(tl.where(own > 0, score, -INF)))
    tl.store(tally + at.BAD, tl.sum(invalid.to(tl.int32)))

    present = weight > 0
    bottom, top = tl.min(tl.where(present, score, INF)), tl.max(tl.where(present, score, -INF))
    tl.store(tally + at.PRESENT, tl.sum(present.to(tl.int32)))
    tl.store(tally + at.BOTTOM, bottom)
    tl.store(tally + at.TOP, top)
    tl.store(tally + at.ABOVE_BOTTOM, tl.min(tl.where(present & (score > bottom), score, INF)))
    tl.store(tally + at.BELOW_TOP, tl.max(tl.where(present & (score < top), score, -INF)))


@triton.jit
def _bounds(tallies, used, least_range):
    """The bounds of `roll.portable.far_scores`, and the range of the scores once they are within them."""
    bottoms, tops = tl.load(tallies + at.BOTTOM, used, INF), tl.load(tallies + at.TOP, used, -INF)
    bottom, top = tl.min(bottoms), tl.max(tops)
    low = tl.min(tl.where(bottoms > bottom, bottoms, tl.load(tallies + at.ABOVE_BOTTOM, used, INF)))
    high = tl.max(tl.where(tops < top, tops, tl.load(tallies + at.BELOW_TOP, used, -INF)))
    nearest_zero = tl.minimum(tl.maximum(high, 0), low)
    low, high = tl.where(low > high, nearest_zero, low), tl.where(low > high, nearest_zero, high)
    magnitude = tl.maximum(tl.maximum(tl.abs(low), tl.abs(high)), 1)
    inner = tl.where(high > low, high - low, magnitude * _RANGE_OF_TIED)
    few = tl.sum(tl.load(tallies + at.PRESENT, used, 0)) < _FEWEST_FOR_RANGE
    reach = tl.maximum(tl.where(few, magnitude * _RANGE_OF_FEW, inner), least_range) * _FAR
    floor, ceiling = low - reach, high + reach
    return floor, ceiling, within(top, floor, ceiling) - within(bottom, floor, ceiling)


@triton.jit
def within(value, low, high):
    return tl.minimum(tl.maximum(value, low), high)


@triton.jit
def _quantile_part(score, below, above, row_mass, level: tl.constexpr):
    """This block's part of the mean score over one row's worth of mass."""
    start = (1 - row_mass) * level
    overlap = tl.minimum(above, start + row_mass) - tl.maximum(below, start)
    return tl.sum(tl.maximum(overlap, 0) * score) / row_mass


@triton.jit
def deal(
    score, own, side, block, tallies, blocks, least_range, members, cumulative, facts, n, BLOCKS: tl.constexpr
):
    """Write this block's rows of the class to their places, which the tallies of all blocks give."""
    tally, every = tallies + block * FIELDS, tl.arange(0, BLOCKS)
    tallies, used = tallies + every * FIELDS, every < blocks
    sizes, totals = tl.load(tallies + at.SIZE, used, 0), tl.load(tallies + at.TOTAL, used, 0)
    total = tl.sum(totals)
    unit = 1 / tl.where(total > 0, total, 1)
    block_masses = totals * unit
    concentration = tl.sum(tl.load(tallies + at.CONCENTRATION, used, 0) * block_masses * block_masses)
    concentration = tl.where(total > 0, concentration, 1)
    floor, ceiling, extent = _bounds(tallies, used, least_range)
    lowest = within(tl.min(tl.load(tallies + at.LOWEST, used, INF)), floor, ceiling)
    highest = within(tl.max(tl.load(tallies + at.HIGHEST, used, -INF)), floor, ceiling)
    bad = tl.sum(tl.load(tallies + at.BAD, used, 0))

    member, score, mass = own > 0, within(score, floor, ceiling), own * unit
    place = tl.sum(tl.where(every < block, sizes, 0)).to(tl.int32) + tl.cumsum(member.to(tl.int32), 0) - 1
    above = (tl.sum(tl.where(every < block, totals, 0)) + tl.cumsum(own, 0)) * unit
    tl.store(members + place, score, member)
    tl.store(members + n + place, mass, member)
    tl.store(cumulative + place, above, member & (side == 0))

    score, below = tl.where(member, score - lowest, 0), above - mass
    tl.store(tally + at.LOW_TAIL, _quantile_part(score, below, above, concentration, _TAIL))
    tl.store(tally + at.LOW_QUARTILE, _quantile_part(score, below, above, concentration, 0.25))
    tl.store(tally + at.HIGH_QUARTILE, _quantile_part(score, below, above, concentration, 0.75))
    tl.store(tally + at.HIGH_TAIL, _quantile_part(score, below, above, concentration, 1 - _TAIL))
    if block == 0:
        tl.store(facts + at.SIZE, tl.sum(sizes))
        tl.store(facts + at.TOTAL, total)
        tl.store(facts + at.CONCENTRATION, concentration)
        tl.store(facts + at.LOWEST, lowest)
        tl.store(facts + at.HIGHEST, highest)
        tl.store(facts + at.BAD, bad)
        tl.store(facts + at.FLOOR, floor)
        tl.store(facts + at.CEILING, ceiling)
        tl.store(facts + at.EXTENT, extent)
