import os
import shutil
from importlib.util import find_spec

import torch
from torch import Tensor

from roll import arguments
from roll.autograd import attached
from roll.batch import Batch, as_tensor, widest_float
from roll.compiled import kde as compiled
from roll.densities.base import Density, Phase
from roll.points import OperatingPoints
from roll.portable import kde as portable
from roll.portable.bandwidth import estimate
from roll.portable.classes import Sample
from roll.portable.far_scores import pulled_in
from roll.resident import Resident

_METHODS = ("isj", "silverman")
_HAS_TRITON = find_spec("triton") is not None
# Triton builds its launcher with a C compiler, which slim containers lack.
_TRITON_SERVES = (
    _HAS_TRITON
    and torch.version.cuda is not None
    and bool(os.environ.get("CC") or shutil.which("gcc") or shutil.which("clang"))
)
# The compute capability from which the kernels are known to compile.
_OLDEST_CARD = 8


class KDE(Density):
    """A mixture of logistic kernels, one on each score.

    Args:
        bandwidth: The kernel's standard deviation: "isj", "silverman" or a number. Each class gets its own
            estimate, which is a constant in the backward pass.
        adaptive: Widen the kernels where scores are sparse, by Abramson's rule.
        scale: A constant factor on the bandwidth.
        backend: "auto" takes the compiled kernel on the CPU, which bins the scores when that is cheaper,
            the Triton kernels on CUDA, and plain torch elsewhere. "exact" is the same without binning.
            "triton" and "torch" take that path on any device. Triton leaves `adaptive` to plain torch.
    """

    def __init__(
        self,
        bandwidth: str | float = "isj",
        adaptive: bool = False,
        *,
        scale: float = 1.0,
        backend: str = "auto",
    ) -> None:
        self.adaptive = bool(adaptive)
        self.backend = arguments.choice("backend", backend, ("auto", "exact", "torch", "triton"))
        if backend == "triton" and not _HAS_TRITON:
            raise ValueError("backend='triton' needs the triton package, which is not installed.")
        self._scale = arguments.number("scale", scale, 0)
        # With a fixed bandwidth in it. A tensor, or torch.compile would compile again for each new value.
        self._factor = Resident(torch.empty((), dtype=torch.float64, device="cpu"))
        self._multiplier = 1.0
        self.bandwidth = bandwidth

    @property
    def bandwidth(self) -> str | float:
        return self._bandwidth

    @bandwidth.setter
    def bandwidth(self, bandwidth: str | float) -> None:
        if isinstance(bandwidth, str):
            self._bandwidth: str | float = arguments.choice("bandwidth", bandwidth, _METHODS)
        else:
            self._bandwidth = arguments.number("bandwidth", bandwidth, 0)
        self._set_factor()

    @property
    def multiplier(self) -> float:
        """A second factor on the bandwidth, which `Scheduler` moves."""
        return self._multiplier

    @multiplier.setter
    def multiplier(self, multiplier: float) -> None:
        self._multiplier = arguments.number("multiplier", multiplier, 0)
        self._set_factor()

    def _set_factor(self) -> None:
        width = 1.0 if isinstance(self._bandwidth, str) else self._bandwidth
        self._factor.set(
            torch.tensor(width * (self._scale * self._multiplier), dtype=torch.float64, device="cpu")
        )

    def place(self, device: torch.device) -> None:
        self._factor.on(device)

    def fused_miss_rate(
        self,
        scores: Tensor,
        labels: Tensor,
        weight: Tensor | None,
        points: OperatingPoints,
        phase: Phase,
        mirrored: bool,
    ) -> Tensor | None:
        if not self.takes_triton(scores):
            return None
        device = scores.device
        kernel = _fused_operator if torch.compiler.is_compiling() else _fused
        settings = (*self._bandwidth_on(device, phase.widening), mirrored)
        losses, gradients = kernel(scores.detach(), labels.detach(), weight, points.table(device), *settings)
        return attached(losses, gradients, scores)

    def miss_rate(self, batch: Batch, points: OperatingPoints, phase: Phase) -> Tensor:
        if (losses := self.fused_miss_rate(*batch, points, phase, False)) is not None:
            return losses
        settings = (*self._bandwidth_on(batch.scores.device, phase.widening), self.adaptive)
        if self.backend in ("torch", "triton") or not batch.scores.is_cpu:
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
        return attached(losses, gradients, batch.scores)

    def _bandwidth_on(self, device: torch.device, widening: Tensor | None) -> tuple[Tensor, bool, bool]:
        """The factor on the bandwidth, whether that is all of it, and whether the rest is ISJ's estimate."""
        factor = self._factor.on(device) if widening is None else self._factor.on(device) * widening
        return factor, not isinstance(self.bandwidth, str), self.bandwidth == "isj"

    def takes_triton(self, scores: Tensor) -> bool:
        if self.adaptive or self.backend == "torch" or scores.is_meta:
            return False
        return self.backend == "triton" or (
            scores.is_cuda
            and _TRITON_SERVES
            and torch.cuda.get_device_properties(scores.device).major >= _OLDEST_CARD
        )

    def __repr__(self) -> str:
        options = f"adaptive={self.adaptive}, scale={self._scale:g}, backend={self.backend!r}"
        return f"KDE({self.bandwidth!r}, {options})"


def bandwidth(scores: Tensor, method: str = "isj") -> Tensor:
    """The bandwidth that `KDE` estimates for one class's scores, (n,) or (n, 1), as a scalar tensor.

    It is 0 for constant scores, and NaN if a score is not finite.
    """
    arguments.choice("method", method, _METHODS)
    scores = as_tensor("scores", scores).detach()
    if scores.shape not in ((scores.numel(),), (scores.numel(), 1)) or not scores.numel():
        raise ValueError(
            f"`scores` must have shape (n,) or (n, 1), with n above 0; found {tuple(scores.shape)}."
        )
    ascending = scores.flatten().to(widest_float(scores.device)).sort().values
    near = pulled_in(ascending, ascending.isfinite(), 0.0)
    sample = Sample(near - near[len(near) // 2], torch.ones_like(near))
    width = torch.where(ascending.isfinite().all(), estimate(sample, method == "isj")[0], torch.nan)
    return width.to(torch.promote_types(scores.dtype, torch.float32))


def _fused(
    scores: Tensor,
    labels: Tensor,
    weight: Tensor | None,
    points: Tensor,
    factor: Tensor,
    fixed: bool,
    use_isj: bool,
    mirrored: bool,
) -> tuple[Tensor, Tensor]:
    from roll.fused.launch import miss_rates  # Triton takes long to import.

    return miss_rates(scores, labels, weight, points, factor, fixed, use_isj, mirrored)


def _kernel(
    scores: Tensor,
    positive: Tensor,
    weight: Tensor | None,
    rates: Tensor,
    shares: Tensor,
    factor: Tensor,
    fixed: bool,
    use_isj: bool,
    adaptive: bool,
    may_bin: bool,
) -> tuple[Tensor, Tensor]:
    weights = None if weight is None else weight.numpy()
    settings = (float(factor), fixed, use_isj, adaptive, may_bin)
    losses, gradients = compiled.miss_rates(
        scores.numpy(), positive.numpy(), weights, rates.numpy(), shares.numpy(), *settings
    )
    return torch.from_numpy(losses), torch.from_numpy(gradients)


_kernel_operator = torch.library.custom_op("roll::kde_miss_rates", _kernel, mutates_args=())
_fused_operator = torch.library.custom_op("roll::fused_kde_miss_rates", _fused, mutates_args=())


@_fused_operator.register_fake
@_kernel_operator.register_fake
def _kernel_shapes(scores: Tensor, *_: object) -> tuple[Tensor, Tensor]:
    return scores.new_empty(scores.shape[0]), scores.new_empty(scores.shape)
