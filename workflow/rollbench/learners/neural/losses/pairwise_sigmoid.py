"""The mean over pairs of sigmoid(negative score - positive score): what KDE-ROLL tends to."""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor

from rollbench.learners.neural.objective import Objective

#: Pairs held at once: what a CPU's cache takes, or what keeps a GPU busy.
_CPU_PAIRS, _GPU_PAIRS = 1 << 17, 1 << 23
#: Some runs, and the stretches of their rows, sorted by label, that give the negatives and the positives.
_Block = tuple[slice, slice, slice]


def _counted_blocks(negatives: list[int], rows: int) -> Iterator[_Block]:
    together = max(1, _CPU_PAIRS // max(1, max(negatives) * (rows - min(negatives))))
    for first in range(0, len(negatives), together):
        block = slice(first, first + together)
        fewest, most = min(negatives[block]), max(negatives[block])
        height = max(1, _CPU_PAIRS // max(1, most))
        for top in range(fewest, rows, height):
            yield block, slice(most), slice(top, top + height)


def _all_blocks(runs: int, rows: int) -> Iterator[_Block]:
    """Without counting the classes, which would wait for the device: a negative precedes every positive."""
    height = max(1, _GPU_PAIRS // (runs * rows))
    for top in range(0, rows, height):
        yield slice(runs), slice(top + height), slice(top, top + height)


class _Pairwise(torch.autograd.Function):
    """Sums the gradient while it goes through the pairs in blocks, so that none is kept for later."""

    @staticmethod
    def forward(ctx: Any, scores: Tensor, labels: Tensor) -> Tensor:
        runs, rows = scores.shape
        sorted_labels, order = labels.to(torch.int8).sort(dim=1, stable=True)
        ordered, is_positive = scores.gather(1, order), sorted_labels.bool()
        # Infinite padding adds nothing to a sum of sigmoids.
        negatives = ordered.masked_fill(is_positive, -torch.inf)
        positives = ordered.masked_fill(~is_positive, torch.inf)
        negative_counts = (~is_positive).sum(1)
        totals, gradient = scores.new_zeros(runs), torch.zeros_like(scores)
        blocks = _counted_blocks(negative_counts.tolist(), rows) if scores.is_cpu else _all_blocks(runs, rows)
        for block, low, high in blocks:
            pairs = (negatives[block, None, low] - positives[block, high, None]).sigmoid_()
            totals[block].add_(pairs.sum((1, 2)))
            if ctx.needs_input_grad[0]:
                slopes = pairs.addcmul_(pairs, pairs, value=-1)
                gradient[block, low].add_(slopes.sum(1))
                gradient[block, high].sub_(slopes.sum(2))

        pair_counts = (negative_counts * (rows - negative_counts)).clamp(min=1)
        ctx.save_for_backward(torch.empty_like(scores).scatter_(1, order, gradient / pair_counts[:, None]))
        return totals / pair_counts

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor, None]:
        return ctx.saved_tensors[0] * upstream[:, None], None


class Method(Objective):
    def losses(self, scores: Tensor, labels: Tensor) -> Tensor:
        return _Pairwise.apply(scores, labels)
