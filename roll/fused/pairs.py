# mypy: allow-untyped-defs, allow-incomplete-defs
"""`PooledKDE`'s kernels, on the grid of `roll.compiled.pairs`.

`measure` finds a column's width, `deposit` shares each row among four nodes, `convolve` sums over pairs of
nodes, and `collect` hands each row its gradient. Masses are added as integers, so that their sums do not
depend on the order of threads.
"""

import triton
import triton.language as tl

from roll import constants
from roll.fused.classes import read_rows, within
from roll.fused.layout import INF
from roll.fused.solve import sigmoids

# The facts of a column. START and END are in widths from ORIGIN. NODES is 0 if there is no sum to make.
WIDTH, ORIGIN, START, END, TOTAL0, TOTAL1, NODES, FACTS = map(tl.constexpr, range(8))
_REACH = tl.constexpr(constants.KERNEL_REACH)
_MOST_WIDTHS = tl.constexpr(constants.MOST_WIDTHS)
_SPARE_NODES = tl.constexpr(constants.SPARE_NODES)
_WHOLE_MASS = tl.constexpr(2.0**60)


@triton.jit
def _rows(scores, labels, weights, column, rows, n, WEIGHTED: tl.constexpr):
    given = column * n + rows
    return read_rows(scores + given, labels + given, weights + given, rows < n, 0, WEIGHTED)


@triton.jit(do_not_specialize=["n"])
def measure(
    scores,
    labels,
    weights,
    rule,
    facts,
    n,
    WEIGHTED: tl.constexpr,
    FINENESS: tl.constexpr,
    ROWS: tl.constexpr,
):
    """One column, in three passes. `rule` holds the base and the share."""
    column, block, zeros = tl.program_id(0).to(tl.int64), tl.arange(0, ROWS), tl.zeros((ROWS,), tl.float64)
    bottoms, tops, totals0, totals1, faults = zeros + INF, zeros - INF, zeros, zeros, zeros
    for first in range(0, n, ROWS):
        score, label, weight, invalid = _rows(scores, labels, weights, column, first + block, n, WEIGHTED)
        bottoms = tl.minimum(bottoms, tl.where(weight > 0, score, INF))
        tops = tl.maximum(tops, tl.where(weight > 0, score, -INF))
        totals0 += tl.where(label == 0, weight, 0)
        totals1 += tl.where(label == 1, weight, 0)
        faults += invalid.to(tl.float64)
    total0, total1, faulty = tl.sum(totals0), tl.sum(totals1), tl.sum(faults) > 0
    has_both = (total0 > 0) & (total1 > 0)
    bottom, top = tl.where(has_both, tl.min(bottoms), 0), tl.where(has_both, tl.max(tops), 0)
    total0, total1 = tl.where(has_both, total0, 1), tl.where(has_both, total1, 1)

    lows, highs = zeros + top, zeros + bottom
    for first in range(0, n, ROWS):
        score, label, weight, invalid = _rows(scores, labels, weights, column, first + block, n, WEIGHTED)
        lows = tl.minimum(lows, tl.where((weight > 0) & (score > bottom), score, top))
        highs = tl.maximum(highs, tl.where((weight > 0) & (score < top), score, bottom))
    low = tl.min(lows)
    high = tl.maximum(tl.max(highs), low)
    extent = high - low

    means0, means1, squares = zeros, zeros, zeros
    for first in range(0, n, ROWS):
        score, label, weight, invalid = _rows(scores, labels, weights, column, first + block, n, WEIGHTED)
        place = (within(score, low, high) - low) / tl.where(extent > 0, extent, 1)
        part = place * weight / tl.where(label == 1, total1, total0)
        means0 += tl.where(label == 0, part, 0)
        means1 += tl.where(label == 1, part, 0)
        squares += part * place
    mean0, mean1 = tl.sum(means0), tl.sum(means1)
    spread = extent * tl.sqrt(tl.maximum(tl.sum(squares) - mean0 * mean0 - mean1 * mean1, 0) / 2)

    width = tl.maximum(tl.load(rule) + tl.load(rule + 1) * spread, extent / _MOST_WIDTHS)
    start = tl.maximum((bottom - low) / width, -_REACH)
    end = tl.minimum((top - low) / width, extent / width + _REACH)
    sound = ~faulty & (extent < INF)
    facts += column * FACTS
    tl.store(facts + WIDTH, tl.where(sound, width, float("nan")))
    tl.store(facts + ORIGIN, low)
    tl.store(facts + START, start)
    tl.store(facts + END, end)
    tl.store(facts + TOTAL0, total0)
    tl.store(facts + TOTAL1, total1)
    tl.store(facts + NODES, tl.where(sound & has_both, (end - start) * FINENESS + _SPARE_NODES, 0))


@triton.jit
def _shares(score, label, weight, facts, FINENESS: tl.constexpr, ROOM: tl.constexpr):
    """The first of each row's four nodes, among those of both classes, and its mass at each of them."""
    start = tl.load(facts + START)
    place = within((score - tl.load(facts + ORIGIN)) / tl.load(facts + WIDTH), start, tl.load(facts + END))
    place = (place - start) * FINENESS
    cell = place.to(tl.int32)
    u = place - cell.to(tl.float64)
    mass = weight / tl.where(label == 1, tl.load(facts + TOTAL1), tl.load(facts + TOTAL0))
    outer, inner = mass * u * (u - 1) / 6, mass * (u + 1) * (u - 2) / 2
    return cell + label * ROOM, outer * (2 - u), inner * (u - 1), -inner * u, outer * (u + 1)


@triton.jit
def _block(n, ROWS: tl.constexpr):
    """The column and the rows that this program works on."""
    blocks, program = tl.cdiv(n, ROWS), tl.program_id(0)
    return (program // blocks).to(tl.int64), program % blocks * ROWS + tl.arange(0, ROWS)


@triton.jit
def _add(masses, share, present):
    tl.atomic_add(masses, (share * _WHOLE_MASS).to(tl.int64), present, sem="relaxed")


@triton.jit(do_not_specialize=["n"])
def deposit(
    scores, labels, weights, facts, masses, n,
    WEIGHTED: tl.constexpr, FINENESS: tl.constexpr, ROOM: tl.constexpr, ROWS: tl.constexpr,
):  # fmt: skip
    """One block of one column's rows. `masses` is shaped (columns, 2, ROOM), and starts at 0."""
    column, rows = _block(n, ROWS)
    facts += column * FACTS
    if tl.load(facts + NODES) > 0:
        score, label, weight, _ = _rows(scores, labels, weights, column, rows, n, WEIGHTED)
        node, share0, share1, share2, share3 = _shares(score, label, weight, facts, FINENESS, ROOM)
        first = masses + column * 2 * ROOM + node
        _add(first, share0, weight > 0)
        _add(first + 1, share1, weight > 0)
        _add(first + 2, share2, weight > 0)
        _add(first + 3, share3, weight > 0)


@triton.jit
def _masses(masses, real: tl.constexpr):
    return (tl.load(masses).to(tl.float64) / _WHOLE_MASS).to(real)


@triton.jit
def convolve(facts, masses, pulls, losses, FINENESS: tl.constexpr, ROOM: tl.constexpr, TILE: tl.constexpr):
    """One column's loss, and the pull on each node of each class. TILE divides ROOM."""
    real: tl.constexpr = losses.dtype.element_ty
    column, tile = tl.program_id(0).to(tl.int64), tl.arange(0, TILE)
    masses, pulls, facts = masses + column * 2 * ROOM, pulls + column * 2 * ROOM, facts + column * FACTS
    nodes, parts = tl.load(facts + NODES).to(tl.int32), tl.zeros((TILE,), real)
    for first in range(0, nodes, TILE):
        own = first + tile
        outranked, pull0, pull1 = tl.zeros((TILE,), real), tl.zeros((TILE,), real), tl.zeros((TILE,), real)
        for first_other in range(0, nodes, TILE):
            other = (first_other + tile)[None, :]
            mass0, mass1 = _masses(masses + other, real), _masses(masses + ROOM + other, real)
            above, below = sigmoids((other - own[:, None]).to(real) / FINENESS)
            outranked += tl.sum(above * mass0, 1)
            pull0 += tl.sum(above * below * mass1, 1)
            pull1 -= tl.sum(above * below * mass0, 1)
        parts += outranked * _masses(masses + ROOM + own, real)
        tl.store(pulls + own, pull0)
        tl.store(pulls + ROOM + own, pull1)
    # A width of NaN is passed on.
    tl.store(losses + column, within(tl.sum(parts), 0, 1) + tl.load(facts + WIDTH) * 0)


@triton.jit(do_not_specialize=["n"])
def collect(
    scores, labels, weights, facts, pulls, gradients, n,
    WEIGHTED: tl.constexpr, FINENESS: tl.constexpr, ROOM: tl.constexpr, ROWS: tl.constexpr,
):  # fmt: skip
    """One block of one column's rows."""
    column, rows = _block(n, ROWS)
    facts, pull = facts + column * FACTS, tl.zeros((ROWS,), tl.float64)
    if tl.load(facts + NODES) > 0:
        score, label, weight, _ = _rows(scores, labels, weights, column, rows, n, WEIGHTED)
        node, share0, share1, share2, share3 = _shares(score, label, weight, facts, FINENESS, ROOM)
        first = pulls + column * 2 * ROOM + node
        pull = share0 * tl.load(first) + share1 * tl.load(first + 1)
        pull += share2 * tl.load(first + 2) + share3 * tl.load(first + 3)
    tl.store(gradients + column * n + rows, pull / tl.load(facts + WIDTH), rows < n)
