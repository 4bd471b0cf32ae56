# mypy: allow-untyped-defs, allow-incomplete-defs
"""The first kernel: each class's members and bandwidth."""

import triton
import triton.language as tl

from roll.fused import bandwidth, classes
from roll.fused.layout import BINS, FIELDS, WIDTH

# Each stage needs the stage before it from every block. A column of one block takes them all in one launch.
SURVEY, DEAL, MEASURE, ESTIMATE = map(tl.constexpr, (1, 2, 4, 8))


@triton.jit(do_not_specialize=["n", "mirrored"])
def describe(
    ascending,
    order,
    labels,
    weights,
    factor,
    members,
    cumulative,
    tallies,
    facts,
    histogram,
    n,
    mirrored,
    STAGES: tl.constexpr,
    WEIGHTED: tl.constexpr,
    FIXED: tl.constexpr,
    ISJ: tl.constexpr,
    ROWS: tl.constexpr,
    BLOCKS: tl.constexpr,
):
    """One block of rows, for one class of one column. A FIXED bandwidth is already part of `factor`."""
    blocks = tl.cdiv(n, ROWS)
    slot, block = (tl.program_id(0) // blocks).to(tl.int64), tl.program_id(0) % blocks
    start, side, rows = slot // 2 * n, slot % 2, block * ROWS + tl.arange(0, ROWS)
    members, tallies = members + slot * 2 * n, tallies + slot * blocks * FIELDS
    facts, histogram = facts + slot * FIELDS, histogram + slot * BINS

    if (SURVEY | DEAL) & STAGES:
        ranks = start + tl.where(mirrored != 0, n - 1 - rows, rows)
        given = start + tl.load(order + ranks, rows < n, 0)
        score, label, weight, invalid = classes.read_rows(
            ascending + ranks, labels + given, weights + given, rows < n, mirrored, WEIGHTED
        )
        own = tl.where(label == side, weight, 0)
    if SURVEY & STAGES:
        classes.survey(score, own, weight, invalid, tallies + block * FIELDS)
        if ISJ:
            tl.store(histogram + tl.arange(0, BINS), 0, block == 0)
        tl.debug_barrier()
    if DEAL & STAGES:
        least_range = tl.load(factor) if FIXED else 0.0
        classes.deal(
            score,
            own,
            side,
            block,
            tallies,
            blocks,
            least_range,
            members,
            cumulative + start,
            facts,
            n,
            BLOCKS,
        )
        tl.debug_barrier()
    if FIXED:
        tl.store(facts + WIDTH, 1)
    else:
        if MEASURE & STAGES:
            bandwidth.measure(members, rows, block, tallies, blocks, facts, histogram, n, ISJ, BLOCKS)
            tl.debug_barrier()
        if ESTIMATE & STAGES:  # noqa: SIM102 (decided when the kernel is compiled)
            if block == 0:
                real: tl.constexpr = ascending.dtype.element_ty
                tl.store(
                    facts + WIDTH, bandwidth.estimate(tallies, blocks, facts, histogram, real, ISJ, BLOCKS)
                )
