"""Both passes of a stack of MLPs on a CPU, with torch's own products and so with autograd's very bits.

Autograd would copy the activations' slopes at each ReLU, and take the last layer's through a matrix product.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor


class PlainScores(torch.autograd.Function):
    """`apply(weights, inputs, sizes)`, as in `StackedMLP`, for runs that each have their own inputs."""

    @staticmethod
    def forward(ctx: Any, weights: Tensor, inputs: Tensor, sizes: Sequence[int]) -> Tensor:
        pieces, ctx.layers, values = weights.detach().split(sizes, dim=1), [], inputs.mT
        for flat, bias in zip(pieces[::2], pieces[1::2], strict=True):
            matrix = flat.view(*bias.shape, -1)
            ctx.layers.append((matrix, values.relu_() if ctx.layers else values))
            values = torch.baddbmm(bias[..., None], matrix, values)
        return values[:, 0]

    @staticmethod
    def backward(ctx: Any, slopes: Tensor) -> tuple[Tensor, None, None]:
        pull, pieces = slopes[:, None], list[Tensor]()
        for layer, (matrix, values) in reversed(list(enumerate(ctx.layers))):
            pieces[:0] = torch.bmm(pull, values.mT).flatten(1), pull.sum(2)
            if layer:
                pull = matrix.mT * pull if pull.shape[1] == 1 else torch.bmm(matrix.mT, pull)
                torch.ops.aten.threshold_backward.grad_input(pull, values, 0, grad_input=pull)
        return torch.cat(pieces, dim=1), None, None
