"""The losses. Each is a density times a set of weighted operating points."""

import warnings
from collections.abc import Callable, Sequence
from typing import Self

import torch
from torch import Tensor, nn

from roll import arguments, distributed, points
from roll.batch import Batch, as_columns, checked, unchecked
from roll.densities.base import Density
from roll.densities.kde import KDE
from roll.memory import ScoreMemory


class ROLLLoss(nn.Module):
    """The weighted mean of the miss rates F1(F0^-1(1 - rate)), with F0 and F1 fitted to the batch.

    Args:
        density: What is fitted to each class's scores; `KDE()` by default.
        reduction: "mean", "sum" or "none", over the columns of (n, C) scores.
        memory: How many earlier scores of each class join the fit.
        gather: Fit the scores of all processes together, under DistributedDataParallel.
        validate: Check the values of labels and weights on any device, not only on the CPU.
    """

    # Negate the scores and swap the classes.
    mirrored = False

    def __init__(
        self, density: Density | None, reduction: str, memory: int, gather: bool, validate: bool
    ) -> None:
        super().__init__()
        if not isinstance(density, Density | None):
            raise ValueError(
                f"`density` must be roll.KDE(), roll.Gaussian() or roll.Beta(); found {density!r}."
            )
        self.density = KDE() if density is None else density
        self.reduction = arguments.choice("reduction", reduction, ("mean", "sum", "none"))
        memory = arguments.whole_number("memory", memory, 0)
        self.memory = ScoreMemory(memory) if memory else None
        self.points = points.OperatingPoints()
        self.gather = gather
        self.validate = validate
        self._warned = False

    def forward(self, scores: Tensor, labels: Tensor, sample_weight: Tensor | None = None) -> Tensor:
        """The loss of scores (n,) or (n, C), higher for positives, against labels of 0 and 1."""
        columns, labels, weight = as_columns(scores, labels, sample_weight)
        dtype = columns.dtype
        if self.gather:
            columns, labels, weight = distributed.gather(columns, labels, weight)
        may_read = not torch.compiler.is_compiling() and (
            columns.is_cpu or (self.validate and not columns.is_meta)
        )
        losses = None
        if not may_read and self.memory is None and columns.numel():
            losses = self.density.fused_miss_rate(columns, labels, weight, self.points, self.mirrored)
        if losses is None:
            losses = self._miss_rates(columns, labels, weight, may_read)
        if losses.dtype != dtype:
            losses = losses.to(dtype)
        if self.reduction == "none" and scores.ndim == 2:
            return losses
        if losses.shape[0] == 1:
            return losses.squeeze(0)
        if self.reduction == "sum":
            return losses.sum()
        return losses.sum() / Batch(columns, labels == 1, weight).has_both_classes().sum().clamp(min=1)

    def _miss_rates(self, columns: Tensor, labels: Tensor, weight: Tensor | None, may_read: bool) -> Tensor:
        columns = self.density.to_real_line(columns, weight, may_read)
        batch = (checked if may_read else unchecked)(columns, labels, weight)
        if self.mirrored:
            batch = Batch(-batch.scores, ~batch.positive, batch.weight)
        if self.memory is not None:
            batch = self.memory(batch)
        losses = self.density.miss_rate(batch, self.points) if batch.scores.numel() else batch.scores.sum(-1)
        if may_read and not self._warned and not any(losses.tolist()):
            self._warn_if_one_class(batch)
        return losses

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Self:
        """`to()` and its kin. Placing the settings now spares a compiled loss a second compilation."""
        device = fn(torch.empty(0, device="cpu")).device
        self.points.table(device)
        self.density.place(device)
        return super()._apply(fn, recurse)

    def _warn_if_one_class(self, batch: Batch) -> None:
        if not batch.has_both_classes().any():
            self._warned = True
            warnings.warn(
                "A batch lacks one of the two classes, so its loss and gradient are 0. Give the loss "
                "`memory=`, or draw batches with roll.StratifiedBatchSampler. This is reported once.",
                stacklevel=6,  # Past forward and the two frames of Module.__call__.
            )


class AOCLoss(ROLLLoss):
    """The area over the fitted ROC curve: about 1 - AUC.

    Args:
        thresholds: How many false-positive rates, evenly spaced inside `fpr_range`.
        fpr_range: A narrower range gives a partial AUC.
        weight: A function of one rate, for a weighted AUC. Its values are normalised.

    See `ROLLLoss` for the other arguments.
    """

    def __init__(
        self,
        density: Density | None = None,
        thresholds: int = 99,
        fpr_range: Sequence[float] = (0.0, 1.0),
        weight: Callable[[Tensor], Tensor] | None = None,
        *,
        reduction: str = "mean",
        memory: int = 0,
        gather: bool = False,
        validate: bool = False,
    ) -> None:
        super().__init__(density, reduction, memory, gather, validate)
        ends = arguments.pair("fpr_range", fpr_range)
        low, high = (arguments.number("fpr_range", end, 0, 1, closed=True) for end in ends)
        if low >= high:
            raise ValueError(f"`fpr_range` must run from a lower rate to a higher one; found {fpr_range!r}.")
        if not (weight is None or callable(weight)):
            raise ValueError(
                "`weight` must be a function of the rate. For rows, pass `sample_weight=` to the call."
            )
        self._fpr_range, self._weight = (low, high), weight
        self.thresholds = thresholds

    @property
    def thresholds(self) -> int:
        return len(self.points.rates)

    @thresholds.setter
    def thresholds(self, count: int) -> None:
        count = arguments.whole_number("thresholds", count, 1)
        self.points.move_to(*points.grid(count, *self._fpr_range, self._weight))

    def extra_repr(self) -> str:
        return f"thresholds={self.thresholds}, fpr_range={self._fpr_range}"


class TargetRateLoss(ROLLLoss):
    """A loss at one operating point, or at a bell of them around it."""

    _rate: float

    @property
    def spread(self) -> float:
        return self._spread

    @spread.setter
    def spread(self, spread: float) -> None:
        self._spread = arguments.number("spread", spread, 0, closed=True)
        self.points.move_to(*points.bell(self._rate, self._spread))

    def extra_repr(self) -> str:
        target = f"tpr={1 - self._rate:g}" if self.mirrored else f"fpr={self._rate:g}"
        return f"{target}, spread={self.spread:g}"


class TPRAtFPRLoss(TargetRateLoss):
    """1 - TPR at the false-positive rate `fpr`.

    A `spread` above 0 is the standard deviation of a bell of rates around the target. See `ROLLLoss` for the
    other arguments.
    """

    def __init__(
        self,
        fpr: float = 0.1,
        density: Density | None = None,
        spread: float = 0.0,
        *,
        reduction: str = "mean",
        memory: int = 0,
        gather: bool = False,
        validate: bool = False,
    ) -> None:
        super().__init__(density, reduction, memory, gather, validate)
        self._rate = arguments.number("fpr", fpr, 0, 1)
        self.spread = spread


class FPRAtTPRLoss(TargetRateLoss):
    """The FPR at the true-positive rate `tpr`: the mirror image of `TPRAtFPRLoss`."""

    mirrored = True

    def __init__(
        self,
        tpr: float = 0.9,
        density: Density | None = None,
        spread: float = 0.0,
        *,
        reduction: str = "mean",
        memory: int = 0,
        gather: bool = False,
        validate: bool = False,
    ) -> None:
        super().__init__(density, reduction, memory, gather, validate)
        self._rate = 1 - arguments.number("tpr", tpr, 0, 1)
        self.spread = spread
