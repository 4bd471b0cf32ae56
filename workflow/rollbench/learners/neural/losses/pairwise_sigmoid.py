"""The mean over pairs of sigmoid(negative score - positive score): what KDE-ROLL tends to."""

from typing import Any

import torch
from torch import Tensor

from rollbench.learners.neural.losses.base import Objective

CITATION = "Charoenphakdee, Lee and Sugiyama 2019"
PARAMS = ()

#: Pairs held at once: what a CPU's cache takes, or what keeps a GPU busy.
_CPU_PAIRS, _GPU_PAIRS = 1 << 17, 1 << 24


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
        counts = negative_counts.tolist()
        totals, gradient = scores.new_zeros(runs), torch.zeros_like(scores)

        limit = _CPU_PAIRS if scores.device.type == "cpu" else _GPU_PAIRS
        together = max(1, limit // max(1, max(counts) * (rows - min(counts))))
        for first in range(0, runs, together):
            block = slice(first, first + together)
            fewest, most = min(counts[block]), max(counts[block])
            height = max(1, limit // max(1, most))
            for top in range(fewest, rows, height):
                band = slice(top, top + height)
                pairs = (negatives[block, None, :most] - positives[block, band, None]).sigmoid_()
                totals[block] += pairs.sum((1, 2))
                if ctx.needs_input_grad[0]:
                    slopes = pairs.addcmul_(pairs, pairs, value=-1)
                    gradient[block, :most] += slopes.sum(1)
                    gradient[block, band] -= slopes.sum(2)

        pair_counts = (negative_counts * (rows - negative_counts)).clamp(min=1)
        ctx.save_for_backward(torch.empty_like(scores).scatter_(1, order, gradient / pair_counts[:, None]))
        return totals / pair_counts

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor, None]:
        return ctx.saved_tensors[0] * upstream[:, None], None


class Method(Objective):
    def losses(self, scores: Tensor, labels: Tensor) -> Tensor:
        return _Pairwise.apply(scores, labels)
