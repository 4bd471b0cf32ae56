"""Joins values and derivatives that were computed outside autograd to its graph."""

from typing import Any

import torch
from torch import Tensor


class KnownDerivatives(torch.autograd.Function):
    """`apply(value, derivative, input, derivative, input, ...)`.

    Each derivative has the shape of its input: that of the value, or that with one more axis at the end.
    """

    @staticmethod
    def forward(ctx: Any, value: Tensor, *pairs: Tensor) -> Tensor:
        ctx.save_for_backward(*pairs[::2])
        return value.clone()

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor | None, ...]:
        if torch.is_grad_enabled():
            raise RuntimeError(
                "roll's KDE and beta functions have no second derivatives (create_graph=True)."
            )
        gradients: list[Tensor | None] = [None]
        for derivative in ctx.saved_tensors:
            factor = upstream if derivative.ndim == upstream.ndim else upstream.unsqueeze(-1)
            gradients += [None, derivative * factor]
        return tuple(gradients)
