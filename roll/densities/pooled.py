"""The default density."""

import math

import numpy as np
import torch
from torch import Tensor

from roll import arguments
from roll.autograd import attached
from roll.batch import Batch
from roll.compiled import pairs as compiled
from roll.constants import LOGISTIC_SCALE
from roll.densities.base import Density, Phase
from roll.densities.kde import KDE
from roll.points import OperatingPoints
from roll.portable import pairs as portable
from roll.resident import Resident

# The base and the share in evaluation, where the loss is to be close to 1 - AUC whatever the scores' scale.
_SHARP = (1e-9, 0.1)
# Two kernels with this bandwidth blur a difference of scores as much as a sigmoid of width 1 does.
_BANDWIDTH_PER_WIDTH = 1 / (LOGISTIC_SCALE * math.sqrt(2))


class PooledKDE(Density):
    """Kernels of one width for both classes, which narrow by themselves as training spreads the scores.

    The width is `base + share * spread`, where the spread is the standard deviation within the classes. It is
    a constant in the backward pass. The whole area over the curve is the mean over all pairs of
    sigmoid((negative - positive) / width).

    Args:
        base: In the units of the scores. It keeps the loss smooth while they are still close together.
        share: The width tends to this share of the spread.
        backend: "auto", "torch" or "triton", as for `KDE`.
    """

    def __init__(self, base: float = 2.0, share: float = 1 / 3, *, backend: str = "auto") -> None:
        self._base = arguments.number("base", base, 0)
        self._share = arguments.number("share", share, 0, closed=True)
        self._backend = arguments.choice("backend", backend, ("auto", "torch", "triton"))
        self._kernels = KDE(_BANDWIDTH_PER_WIDTH, backend=backend)
        # The base and the share, for evaluation and then for training.
        self._rules = Resident(torch.empty(2, 2, dtype=torch.float64, device="cpu"))
        self.multiplier = 1.0

    @property
    def multiplier(self) -> float:
        """A factor on the width, which `Scheduler` moves."""
        return self._multiplier

    @multiplier.setter
    def multiplier(self, multiplier: float) -> None:
        self._multiplier = arguments.number("multiplier", multiplier, 0)
        rules = torch.tensor([_SHARP, (self._base, self._share)], dtype=torch.float64, device="cpu")
        self._rules.set(rules * self._multiplier)

    def place(self, device: torch.device) -> None:
        self._rules.on(device)
        self._kernels.place(device)

    def area_of_one_column(
        self, scores: Tensor, labels: Tensor, weight: Tensor | None, training: bool
    ) -> Tensor | None:
        """The whole area as a scalar, on the CPU. None for a batch that may need an error or a warning."""
        if self._backend != "auto":
            return None
        values = scores.numpy(force=True)
        columns = values.reshape(1, -1), labels.numpy(force=True).reshape(1, -1)
        weights = None if weight is None else weight.numpy(force=True).reshape(1, -1)
        losses, gradients = compiled.areas(*columns, weights, *self._rules.host.tolist()[training])
        if not losses[0] > 0:
            return None
        value, gradient = losses.reshape(()), gradients.reshape(values.shape)
        return attached(torch.from_numpy(value), torch.from_numpy(gradient), scores)

    def fused_miss_rate(
        self,
        scores: Tensor,
        labels: Tensor,
        weight: Tensor | None,
        points: OperatingPoints,
        phase: Phase,
        mirrored: bool,
    ) -> Tensor | None:
        if not self._kernels.takes_triton(scores):
            return None
        if points.whole_curve:
            return self._areas(scores, labels, weight, phase)
        in_widths = self._in_widths(scores, labels, weight, phase)
        return self._kernels.fused_miss_rate(in_widths, labels, weight, points, Phase(True, None), mirrored)

    def miss_rate(self, batch: Batch, points: OperatingPoints, phase: Phase) -> Tensor:
        if points.whole_curve:
            return self._areas(*batch, phase)
        in_widths = batch._replace(scores=self._in_widths(*batch, phase))
        return self._kernels.miss_rate(in_widths, points, Phase(True, None))

    def _areas(self, scores: Tensor, labels: Tensor, weight: Tensor | None, phase: Phase) -> Tensor:
        # The operator keeps the kernel inside a compiled graph, but is slow to call outside one.
        kernel = _areas_operator if torch.compiler.is_compiling() else _areas
        losses, gradients = kernel(scores.detach(), labels.detach(), weight, *self._settings(scores, phase))
        return attached(losses, gradients, scores)

    def _in_widths(self, scores: Tensor, labels: Tensor, weight: Tensor | None, phase: Phase) -> Tensor:
        kernel = _widths_operator if torch.compiler.is_compiling() else _widths
        widths = kernel(scores.detach(), labels.detach(), weight, *self._settings(scores, phase))
        # A masked score would overflow where the width is below 1.
        limit = torch.where(widths < 1, torch.finfo(scores.dtype).max / 2 * widths, torch.inf).unsqueeze(-1)
        return scores.clamp(-limit, limit) / widths.unsqueeze(-1)

    def _settings(self, scores: Tensor, phase: Phase) -> tuple[Tensor, str]:
        """The base and the share on the scores' device, and the package that does the work."""
        rule = self._rules.on(scores.device)[int(phase.training)]
        rule = rule if phase.widening is None else rule * phase.widening
        if self._kernels.takes_triton(scores):
            return rule, "fused"
        return rule, "compiled" if scores.is_cpu and self._backend == "auto" else "portable"

    def __repr__(self) -> str:
        return f"PooledKDE({self._base:g}, {self._share:g}, backend={self._backend!r})"


def _as_arrays(
    scores: Tensor, labels: Tensor, weight: Tensor | None, rule: Tensor
) -> tuple[np.ndarray, np.ndarray, np.ndarray | None, float, float]:
    base, share = rule.tolist()
    return scores.numpy(), labels.numpy(), None if weight is None else weight.numpy(), base, share


def _areas(
    scores: Tensor, labels: Tensor, weight: Tensor | None, rule: Tensor, way: str
) -> tuple[Tensor, Tensor]:
    if way == "compiled":
        losses, gradients = compiled.areas(*_as_arrays(scores, labels, weight, rule))
        return torch.from_numpy(losses), torch.from_numpy(gradients)
    if way == "portable":
        return portable.areas(Batch(scores, labels, weight), rule)
    from roll.fused import launch_pairs  # Triton takes long to import.

    return launch_pairs.areas(scores, labels, weight, rule)


def _widths(scores: Tensor, labels: Tensor, weight: Tensor | None, rule: Tensor, way: str) -> Tensor:
    if way == "compiled":
        return torch.from_numpy(compiled.widths(*_as_arrays(scores, labels, weight, rule)))
    if way == "portable":
        return portable.widths(Batch(scores, labels, weight), rule)
    from roll.fused import launch_pairs

    return launch_pairs.widths(scores, labels, weight, rule)


_areas_operator = torch.library.custom_op("roll::pooled_areas", _areas, mutates_args=())
_widths_operator = torch.library.custom_op("roll::pooled_widths", _widths, mutates_args=())


@_areas_operator.register_fake
def _shapes_of_areas(scores: Tensor, *_: object) -> tuple[Tensor, Tensor]:
    return scores.new_empty(scores.shape[0]), scores.new_empty(scores.shape)


@_widths_operator.register_fake
def _shape_of_widths(scores: Tensor, *_: object) -> Tensor:
    return scores.new_empty(scores.shape[0])
