"""Joins values and derivatives that were computed outside autograd to its graph."""

from typing import Any

import torch
from torch import Tensor


class KnownDerivatives(torch.autograd.Function):
    """`apply(value, derivative, input, derivative, input, ...)`.

    Each derivative has the shape of its input: that of the value, or that with one more axis at the end.
    If the value is a scalar, any shape will do.
    """

    @staticmethod
    def forward(ctx: Any, value: Tensor, *pairs: Tensor) -> Tensor:
        ctx.save_for_backward(*pairs[::2])
        # Returned as it is, the value would be a view that could not be changed in place.
        return value.clone() if torch.compiler.is_compiling() else value.detach()

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor | None, ...]:
        if torch.is_grad_enabled():
            raise RuntimeError(
                "roll's KDE and beta functions have no second derivatives (create_graph=True)."
            )
        gradients: list[Tensor | None] = [None]
        for derivative in ctx.saved_tensors:
            factor = upstream if upstream.ndim in (0, derivative.ndim) else upstream.unsqueeze(-1)
            gradients += [None, derivative * factor]
        return tuple(gradients)


def attached(losses: Tensor, gradients: Tensor, scores: Tensor) -> Tensor:
    return KnownDerivatives.apply(losses, gradients, scores) if scores.requires_grad else losses
