"""The regularised incomplete beta function and its inverse, differentiable once in every argument.

The arguments are in SciPy's order, and broadcast. The work is always done in float64 on the CPU.
"""

import torch
from torch import Tensor

from roll.autograd import KnownDerivatives
from roll.compiled.beta import cdf_or_quantile

__all__ = ["betainc", "betaincinv"]


def betainc(a: Tensor | float, b: Tensor | float, x: Tensor | float) -> Tensor:
    """I_x(a, b), the CDF of the beta distribution. NaN unless a and b are above 0 and x is in [0, 1]."""
    like, (a, b, x) = _on_host(a, b, x)
    # The logit's infinite slope at the ends would turn a zero derivative into NaN.
    at_end = (x == 0) | (x == 1)
    logit = torch.where(at_end, x.detach().logit(), torch.where(at_end, 0.5, x).logit())
    return logit_cdf(a, b, logit).to(like)


def betaincinv(a: Tensor | float, b: Tensor | float, y: Tensor | float) -> Tensor:
    """The x at which I_x(a, b) = y. NaN unless a and b are above 0 and y is in [0, 1]."""
    like, (a, b, y) = _on_host(a, b, y)
    return torch.nn.functional.logsigmoid(logit_quantile(a, b, y)).exp().to(like)


def logit_cdf(a: Tensor, b: Tensor, logit: Tensor) -> Tensor:
    return _differentiable(a, b, logit, inverse=False)


def logit_quantile(a: Tensor, b: Tensor, level: Tensor) -> Tensor:
    return _differentiable(a, b, level, inverse=True)


def _on_host(*values: Tensor | float) -> tuple[Tensor, list[Tensor]]:
    """An empty tensor with the result's type and device, and the values in float64 on the CPU."""
    like = torch.empty(0, device="cpu")
    for value in values:
        if isinstance(value, Tensor):
            like = like.to(
                like.device if value.is_cpu else value.device, torch.promote_types(like.dtype, value.dtype)
            )
    return like, [torch.as_tensor(value, dtype=torch.float64, device="cpu") for value in values]


def _differentiable(a: Tensor, b: Tensor, argument: Tensor, inverse: bool) -> Tensor:
    a, b, argument = torch.broadcast_tensors(a, b, argument)
    kernel = _kernel_operator if torch.compiler.is_compiling() else _kernel
    value, by_a, by_b, by_argument = kernel(a.detach(), b.detach(), argument.detach(), inverse)
    return KnownDerivatives.apply(value, by_a, a, by_b, b, by_argument, argument)


def _kernel(a: Tensor, b: Tensor, argument: Tensor, inverse: bool) -> Tensor:
    return torch.from_numpy(cdf_or_quantile(a.numpy(), b.numpy(), argument.numpy(), inverse))


_kernel_operator = torch.library.custom_op("roll::beta_cdf_or_quantile", _kernel, mutates_args=())


@_kernel_operator.register_fake
def _kernel_shape(a: Tensor, *_: object) -> Tensor:
    return a.new_empty(4, *a.shape)
