"""Joins the compiled kernels to autograd."""

from typing import Any

import torch
from torch import Tensor

from rollbench.learners.neural import mlp_kernels


class CompiledScores(torch.autograd.Function):
    """`apply(weights, inputs, hidden layers)`, with the shapes of `StackedMLP`."""

    @staticmethod
    def forward(ctx: Any, weights: Tensor, inputs: Tensor, layers: int) -> Tensor:
        groups, rows, _ = inputs.shape
        weights = weights.detach().unflatten(0, (groups, -1))
        hidden = weights.new_empty(*weights.shape[:2], layers, rows, mlp_kernels.WIDTH)
        scores = weights.new_empty(*weights.shape[:2], rows)
        ctx.groups, ctx.shape = [], weights.shape
        for x, w, h, s in zip(
            *(t.numpy() for t in (inputs.contiguous(), weights, hidden, scores)), strict=True
        ):
            common, by_row, by_column = mlp_kernels.compress(x)
            mlp_kernels.forward(x, common, by_row, w, h, s)
            ctx.groups.append((x, common, by_column, w, h))
        return scores.flatten(0, 1)

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor, None, None]:
        slopes, gradients = upstream.contiguous().view(*ctx.shape[:2], -1), upstream.new_empty(ctx.shape)
        for group, *own in zip(ctx.groups, slopes.numpy(), gradients.numpy(), strict=True):
            mlp_kernels.backward(*group, *own)
        return gradients.flatten(0, 1), None, None
