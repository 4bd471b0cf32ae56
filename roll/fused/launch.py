"""Allocates the buffers of `layout`, and launches the kernels."""

import torch
import triton
from torch import Tensor

from roll.fused.describe import DEAL, ESTIMATE, MEASURE, SURVEY, describe
from roll.fused.layout import BINS, FIELDS, FOUND
from roll.fused.solve import solve
from roll.fused.spread import spread

INTERPRETED = not isinstance(solve, triton.JITFunction)
_STAGES = tuple(stage.value for stage in (SURVEY, DEAL, MEASURE, ESTIMATE))
_LABEL_TYPES = (torch.float32, torch.float64, torch.bool, torch.uint8, torch.int32, torch.int64)
# A last step of this many kernel scales leaves an error of about its square.
_TOLERANCE = {torch.float32: 1e-3, torch.float64: 1e-5}
# About as many programs as a large card runs at once.
_FULL_CARD = 1024


def miss_rates(
    scores: Tensor,
    labels: Tensor,
    weight: Tensor | None,
    points: Tensor,
    factor: Tensor,
    fixed: bool,
    use_isj: bool,
    mirrored: bool,
) -> tuple[Tensor, Tensor]:
    """Losses (columns,) and gradients (columns, rows). An invalid label or weight gives NaN."""
    require_card(scores)
    if scores.is_cuda and scores.get_device() != torch.cuda.current_device():
        with torch.cuda.device(scores.device):
            return miss_rates(scores, labels, weight, points, factor, fixed, use_isj, mirrored)
    (columns, n), count, weighted = scores.shape, points.shape[1], weight is not None
    scores, mirror = scores.contiguous(), int(mirrored)
    labels = readable(labels)
    weights = factor if weight is None else weight.contiguous()
    ascending, order = scores.sort(-1)

    rows, warps = _describe_tile(n)
    blocks = -(-n // rows)
    members, found = scores.new_empty(2 * columns, 2, n), scores.new_empty(columns, FOUND.value, count)
    cumulative, facts = factor.new_empty(columns, n), factor.new_empty(2 * columns, FIELDS.value)
    tallies = factor.new_empty(2 * columns, blocks, FIELDS.value)
    histogram = factor.new_empty(2 * columns, BINS.value) if use_isj else facts
    buffers = (ascending, order, labels, weights, factor, members, cumulative, tallies, facts, histogram)
    most_blocks = 1 if blocks == 1 else max(256, triton.next_power_of_2(blocks))
    for stage in _stages(blocks, fixed):
        describe[(2 * columns * blocks,)](
            *buffers, n, mirror, stage, weighted, fixed, use_isj, rows, most_blocks, num_warps=warps
        )

    group, rows, warps = _solve_tile(columns, n, count)
    solve[(columns * -(-count // group),)](
        members, cumulative, facts, points, factor, found, n, count, _TOLERANCE[scores.dtype], group, rows,
        num_warps=warps,
    )  # fmt: skip

    losses, gradients = scores.new_empty(columns), torch.empty_like(scores)
    group, rows, warps = _spread_tile(columns, n, count)
    spread[(columns * -(-n // rows),)](
        scores, labels, weights, facts, factor, found, losses, gradients, n, count, mirror, weighted,
        group, rows, num_warps=warps,
    )  # fmt: skip
    return losses, gradients


def require_card(scores: Tensor) -> None:
    if not (scores.is_cuda or INTERPRETED):
        raise ValueError(
            f"backend='triton' needs scores on a CUDA device; found them on {scores.device}. "
            "To interpret the kernels on the CPU, start Python with TRITON_INTERPRET=1."
        )


def readable(labels: Tensor) -> Tensor:
    return (labels if labels.dtype in _LABEL_TYPES else labels.float()).contiguous()


def _stages(blocks: int, fixed: bool) -> tuple[int, ...]:
    return (sum(_STAGES),) if blocks == 1 else _STAGES[:2] if fixed else _STAGES


# Each tile is compiled on its first use, so there are few of them.


def _describe_tile(n: int) -> tuple[int, int]:
    """Rows and warps."""
    return (256, 8) if n <= 256 else (1024, 8) if n <= 1024 else (4096, 16)


def _solve_tile(columns: int, n: int, count: int) -> tuple[int, int, int]:
    """Thresholds, rows and warps. The interpreter pays for each operation, whatever its size."""
    if INTERPRETED:
        return 64, 512, 1
    if columns * count >= 8 * _FULL_CARD and count >= 8:
        return 16, 32, 4
    return (1, 512, 4) if n <= 2048 else (1, 4096, 16)


def _spread_tile(columns: int, n: int, count: int) -> tuple[int, int, int]:
    """Thresholds, rows and warps."""
    if INTERPRETED:
        return 64, 512, 1
    return (1, 512, 4) if count < 8 or columns * n >= 256 * _FULL_CARD else (32, 32, 4)
