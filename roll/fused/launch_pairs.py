"""Allocates the buffers of `pairs`, and launches its kernels."""

import torch
from torch import Tensor

from roll.constants import MOST_NODES, NODES_PER_WIDTH
from roll.fused.launch import INTERPRETED, readable, require_card
from roll.fused.pairs import FACTS, WIDTH, collect, convolve, deposit, measure

_ROWS = 512
# The interpreter pays for each operation, whatever its size.
_TILE = 512 if INTERPRETED else 64


def widths(scores: Tensor, labels: Tensor, weight: Tensor | None, rule: Tensor) -> Tensor:
    with torch.cuda.device(scores.get_device()):
        return _measured(scores, labels, weight, rule)[1][:, WIDTH.value].to(scores.dtype).contiguous()


def areas(scores: Tensor, labels: Tensor, weight: Tensor | None, rule: Tensor) -> tuple[Tensor, Tensor]:
    """Losses (columns,) and gradients (columns, rows). An invalid score, label or weight gives NaN."""
    (columns, n), size = scores.shape, scores.dtype.itemsize
    fineness, room = NODES_PER_WIDTH[size], MOST_NODES[size]
    blocks, settings = (columns * -(-n // _ROWS),), (n, weight is not None, fineness, room, _ROWS)
    masses, pulls = scores.new_zeros(columns, 2, room, dtype=torch.int64), scores.new_empty(columns, 2, room)
    losses, gradients = scores.new_empty(columns), scores.new_empty(columns, n)
    with torch.cuda.device(scores.get_device()):
        batch, facts = _measured(scores, labels, weight, rule)
        deposit[blocks](*batch, facts, masses, *settings, num_warps=4)
        convolve[(columns,)](facts, masses, pulls, losses, fineness, room, _TILE, num_warps=8)
        collect[blocks](*batch, facts, pulls, gradients, *settings, num_warps=4)
    return losses, gradients


def _measured(
    scores: Tensor, labels: Tensor, weight: Tensor | None, rule: Tensor
) -> tuple[tuple[Tensor, ...], Tensor]:
    """The batch as the kernels take it, and the facts of each column."""
    require_card(scores)
    (columns, n), fineness = scores.shape, NODES_PER_WIDTH[scores.dtype.itemsize]
    batch = (scores.contiguous(), readable(labels), rule if weight is None else weight.contiguous())
    facts = rule.new_empty(columns, FACTS.value)
    rows, warps = (_ROWS, 4) if n <= 2048 else (2048, 16)
    measure[(columns,)](*batch, rule, facts, n, weight is not None, fineness, rows, num_warps=warps)
    return batch, facts
