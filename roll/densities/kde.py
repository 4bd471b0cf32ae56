import torch
from torch import Tensor

from roll import arguments
from roll.autograd import KnownDerivatives
from roll.batch import Batch, widest_float
from roll.compiled import kde as compiled
from roll.densities.base import Density
from roll.points import OperatingPoints
from roll.portable import kde as portable
from roll.portable.bandwidth import estimate
from roll.portable.classes import Sample

_METHODS = ("isj", "silverman")


class KDE(Density):
    """A mixture of logistic kernels, one on each score.

    Args:
        bandwidth: The kernel's standard deviation: "isj", "silverman" or a number. Each class gets its own
            estimate, which is a constant in the backward pass.
        adaptive: Widen the kernels where scores are sparse, by Abramson's rule.
        scale: A constant factor on the bandwidth.
        backend: "auto" takes the compiled kernel on the CPU, which bins the scores when that is cheaper.
            "exact" is the same without binning. "torch" takes the path of the other devices everywhere.
    """

    def __init__(
        self,
        bandwidth: str | float = "isj",
        adaptive: bool = False,
        *,
        scale: float = 1.0,
        backend: str = "auto",
    ) -> None:
        if isinstance(bandwidth, str):
            self.bandwidth: str | float = arguments.choice("bandwidth", bandwidth, _METHODS)
        else:
            self.bandwidth = arguments.number("bandwidth", bandwidth, 0)
        self.adaptive = bool(adaptive)
        self.backend = arguments.choice("backend", backend, ("auto", "exact", "torch"))
        self._scale = arguments.number("scale", scale, 0)
        self.multiplier = 1.0

    @property
    def multiplier(self) -> float:
        """A second factor on the bandwidth, which `Scheduler` moves."""
        return self._multiplier

    @multiplier.setter
    def multiplier(self, multiplier: float) -> None:
        self._multiplier = arguments.number("multiplier", multiplier, 0)
        # A tensor, because torch.compile would compile again for each new float.
        self._factor = torch.tensor(self._scale * self._multiplier, dtype=torch.float64, device="cpu")

    def miss_rate(self, batch: Batch, points: OperatingPoints) -> Tensor:
        fixed = 0.0 if isinstance(self.bandwidth, str) else self.bandwidth
        settings = (self._factor, fixed, self.bandwidth == "isj", self.adaptive)
        if self.backend == "torch" or not batch.scores.is_cpu:
            return portable.miss_rates(batch, points, *settings)
        may_bin = self.backend == "auto"
        # The operator keeps the kernel inside a compiled graph, but is slow to call outside one.
        kernel = _kernel_operator if torch.compiler.is_compiling() else _kernel
        losses, gradients = kernel(
            batch.scores.detach(),
            batch.positive,
            batch.weight,
            points.rates,
            points.shares,
            *settings,
            may_bin,
        )
        return (
            KnownDerivatives.apply(losses, gradients, batch.scores) if batch.scores.requires_grad else losses
        )

    def __repr__(self) -> str:
        options = f"adaptive={self.adaptive}, scale={self._scale:g}, backend={self.backend!r}"
        return f"KDE({self.bandwidth!r}, {options})"


def bandwidth(scores: Tensor, method: str = "isj") -> Tensor:
    """The bandwidth that `KDE` estimates for one class's scores, (n,) or (n, 1), as a scalar tensor.

    It is 0 for constant scores, and NaN if a score is not finite.
    """
    arguments.choice("method", method, _METHODS)
    scores = torch.as_tensor(scores).detach()
    if scores.shape not in ((scores.numel(),), (scores.numel(), 1)) or not scores.numel():
        raise ValueError(
            f"`scores` must have shape (n,) or (n, 1), with n above 0; found {tuple(scores.shape)}."
        )
    ascending = scores.flatten().to(widest_float(scores.device)).sort().values
    sample = Sample(ascending - ascending[len(ascending) // 2], torch.ones_like(ascending))
    width = torch.where(ascending.isfinite().all(), estimate(sample, method == "isj")[0], torch.nan)
    return width.to(torch.promote_types(scores.dtype, torch.float32))


def _kernel(
    scores: Tensor,
    positive: Tensor,
    weight: Tensor | None,
    rates: Tensor,
    shares: Tensor,
    factor: Tensor,
    fixed_bandwidth: float,
    use_isj: bool,
    adaptive: bool,
    may_bin: bool,
) -> tuple[Tensor, Tensor]:
    weights = None if weight is None else weight.numpy()
    settings = (float(factor), fixed_bandwidth, use_isj, adaptive, may_bin)
    losses, gradients = compiled.miss_rates(
        scores.numpy(), positive.numpy(), weights, rates.numpy(), shares.numpy(), *settings
    )
    return torch.from_numpy(losses), torch.from_numpy(gradients)


_kernel_operator = torch.library.custom_op("roll::kde_miss_rates", _kernel, mutates_args=())


@_kernel_operator.register_fake
def _kernel_shapes(scores: Tensor, *_: object) -> tuple[Tensor, Tensor]:
    return scores.new_empty(scores.shape[0]), scores.new_empty(scores.shape)
