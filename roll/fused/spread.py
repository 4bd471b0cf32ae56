# mypy: allow-untyped-defs, allow-incomplete-defs
"""The third kernel: each row's gradient, and each column's loss."""

import triton
import triton.language as tl

from roll.fused import layout as at
from roll.fused.classes import read_rows, within
from roll.fused.layout import FIELDS
from roll.fused.solve import kernel_scales, sigmoids


@triton.jit
def _pull(point, count, used, score, scale):
    """Each score's kernel at some points of `found`, times their weights."""
    distance = tl.load(point, used, 0) - score[None, :] + tl.load(point + count, used, 0)
    below, above = sigmoids(distance * (1 / scale).to(score.dtype))
    return below * above * tl.load(point + 2 * count, used, 0)


@triton.jit(do_not_specialize=["n", "count", "mirrored"])
def spread(
    scores,
    labels,
    weights,
    facts,
    factor,
    found,
    losses,
    gradients,
    n,
    count,
    mirrored,
    WEIGHTED: tl.constexpr,
    POINTS: tl.constexpr,
    ROWS: tl.constexpr,
):
    """One block of one column's rows, in the order given. The first block also sums the loss."""
    real: tl.constexpr = scores.dtype.element_ty
    blocks = tl.cdiv(n, ROWS)
    column, block = (tl.program_id(0) // blocks).to(tl.int64), tl.program_id(0) % blocks
    rows = block * ROWS + tl.arange(0, ROWS)
    given, facts, found = column * n + rows, facts + column * 2 * FIELDS, found + column * at.FOUND * count
    scale0, scale1, usable = kernel_scales(facts, factor)
    misses, gradient = tl.zeros((POINTS, 1), real), tl.zeros((ROWS,), real)
    if usable:
        score, label, weight, _ = read_rows(
            scores + given, labels + given, weights + given, rows < n, mirrored, WEIGHTED
        )
        score = within(score, tl.load(facts + at.FLOOR), tl.load(facts + at.CEILING)).to(real)
        pulls = tl.zeros((POINTS, ROWS), real)
        for first in range(0, count, POINTS):
            k = (first + tl.arange(0, POINTS))[:, None]
            as_negative = _pull(found + at.LEFT_EDGE * count + k, count, k < count, score, scale0)
            as_negative += _pull(found + at.RIGHT_EDGE * count + k, count, k < count, score, scale0)
            as_positive = _pull(found + at.THRESHOLD * count + k, count, k < count, score, scale1)
            pulls += tl.where(label[None, :] == 0, as_negative, as_positive)
            misses += tl.load(found + at.MISS_RATE * count + k, k < count, 0)
        total = tl.where(label == 0, tl.load(facts + at.TOTAL), tl.load(facts + FIELDS + at.TOTAL))
        gradient = tl.sum(pulls, 0) * (weight / total).to(real) * (1 - 2 * mirrored)
    poison = tl.where(tl.load(facts + at.BAD) > 0, float("nan"), 0)
    tl.store(gradients + given, gradient + poison, rows < n)
    tl.store(losses + column, within(tl.sum(misses), 0, 1) + poison, block == 0)
