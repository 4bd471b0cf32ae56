"""What the losses share: the way from a call's arguments to a density, and back to one value."""

import warnings
from collections.abc import Callable
from typing import Any, Protocol, Self

import torch
from torch import Tensor, nn
from torch.utils.module_tracker import ModuleTracker

from roll import arguments, distributed
from roll.batch import Batch, as_columns, checked, is_one_column_on_cpu, named_columns, unchecked
from roll.densities.base import Density, Phase
from roll.densities.kde import KDE
from roll.densities.pooled import PooledKDE
from roll.memory import ScoreMemory
from roll.narrowing import Narrowing
from roll.points import OperatingPoints

_PASSES = ModuleTracker()


class Resumable(Protocol):
    """What a loss needs of a `Scheduler`, to save and restore its place."""

    last_step: int

    def load_state_dict(self, state: dict[str, Any]) -> None: ...


# The parent computes nothing here. It tells frameworks such as skorch that the model gives one logit a row.
class ROLLLoss(nn.BCEWithLogitsLoss):
    """The weighted mean of the miss rates F1(F0^-1(1 - rate)), with F0 and F1 fitted to the batch.

    Args:
        density: What is fitted to each class's scores. The default is `PooledKDE()`, which needs no schedule,
            or `KDE()` if `schedule` is given.
        reduction: "mean", "sum" or "none", over the columns of (n, C) scores.
        schedule: Narrow a KDE's bandwidth from 32 times its size over this many calls in training mode.
        memory: How many earlier scores of each class give a value, but no gradient, to a one-class batch.
        gather: Fit the scores of all processes together, under DistributedDataParallel.
        validate: Check the values of labels and weights on any device, not only on the CPU.
    """

    # Negate the scores and swap the classes.
    mirrored = False

    def __init__(
        self,
        density: Density | None,
        reduction: str,
        memory: int,
        gather: bool,
        validate: bool,
        schedule: int = 0,
    ) -> None:
        super().__init__(reduction=arguments.choice("reduction", reduction, ("mean", "sum", "none")))
        if not isinstance(density, Density | None):
            raise ValueError(
                "`density` must be roll.PooledKDE(), roll.KDE(), roll.Gaussian() or roll.Beta(); "
                f"found {density!r}."
            )
        self.points = OperatingPoints()
        memory = arguments.whole_number("memory", memory, 0)
        self.memory = ScoreMemory(memory) if memory else None
        schedule = arguments.whole_number("schedule", schedule, 0)
        self.density = density or (KDE() if schedule else PooledKDE())
        if schedule and not isinstance(self.density, KDE | PooledKDE):
            raise ValueError(f"{type(self.density).__name__} has no bandwidth to `schedule`.")
        self.schedule = Narrowing(schedule) if schedule else None
        # The latest `Scheduler` of each setting.
        self.schedulers: dict[str, Resumable] = {}
        self.gather = gather
        self.validate = validate
        self._warned = False

    def forward(self, scores: Tensor, labels: Tensor, sample_weight: Tensor | None = None) -> Tensor:
        """The loss of scores (n,) or (n, C), higher for positives, against labels of 0 and 1."""
        if (value := self._by_shortcut(scores, labels, sample_weight)) is not None:
            return value
        columns, labels, weight = as_columns(scores, labels, sample_weight)
        dtype, by_column = columns.dtype, self.reduction == "none" and scores.ndim == 2
        if self.gather:
            columns, labels, weight = distributed.gather(columns, labels, weight)
        may_read = not torch.compiler.is_compiling() and (
            columns.is_cpu or (self.validate and not columns.is_meta)
        )
        widening = None
        if self.schedule is not None and self.training:
            widening = self.schedule.widening(columns.device, self._is_new_step())
        phase = Phase(self.training, widening)

        if not may_read and self.memory is None and columns.numel():
            fused = self.density.fused_miss_rate(columns, labels, weight, self.points, phase, self.mirrored)
            if fused is not None:
                return (
                    fused if by_column else self._reduced(fused, lambda: Batch(columns, labels == 1, weight))
                )

        columns = self.density.to_real_line(columns, weight, may_read)
        batch = (checked if may_read else unchecked)(columns, labels, weight)
        if self.mirrored:
            batch = Batch(-batch.scores, ~batch.positive, batch.weight)
        losses = self.density.miss_rate(batch, self.points, phase) if columns.numel() else columns.sum(-1)
        if may_read and not self._warned and not all(losses.tolist()):
            self._warn_if_one_class(batch)
        value = losses if by_column else self._reduced(losses, lambda: batch)

        if self.memory is not None:
            # A gradient against stale scores lets the model gain by sliding away from them.
            recalled = self.memory(batch._replace(scores=batch.scores.detach()), self._is_new_step())
            losses, has_both = losses.detach(), batch.has_both_classes()
            if not (may_read and has_both.all()):
                losses = torch.where(has_both, losses, self.density.miss_rate(recalled, self.points, phase))
            value = (
                value - value.detach() + (losses if by_column else self._reduced(losses, lambda: recalled))
            )
        return value if value.dtype == dtype else value.to(dtype)

    def _by_shortcut(self, scores: Tensor, labels: Tensor, weight: Tensor | None) -> Tensor | None:
        """The commonest call. On a small batch, the general way would take longer than the loss itself."""
        is_plain = (
            self.points.whole_curve
            and self.schedule is None
            and self.memory is None
            and not self.gather
            and self.reduction != "none"
        )
        if is_plain and isinstance(self.density, PooledKDE) and is_one_column_on_cpu(scores, labels, weight):
            return self.density.area_of_one_column(scores, labels, weight, self.training)
        return None

    def _reduced(self, losses: Tensor, batch: Callable[[], Batch]) -> Tensor:
        if losses.shape[0] == 1:
            return losses.squeeze(0)
        if self.reduction == "sum":
            return losses.sum()
        return losses.sum() / batch().has_both_classes().sum().clamp(min=1)

    def _is_new_step(self) -> bool:
        """Activation checkpointing repeats a call during the backward pass, and that must leave no trace."""
        if torch.compiler.is_compiling():
            return self.training
        return self.training and not (_PASSES.is_bw or torch.is_inference_mode_enabled())

    def _warn_if_one_class(self, batch: Batch) -> None:
        has_both = batch.has_both_classes()
        if has_both.all():
            return
        self._warned = True
        where = f" in {named_columns(~has_both)}" if len(has_both) > 1 else ""
        warnings.warn(
            f"A batch lacks one of the two classes{where}, so it has no loss or gradient there. Train on "
            "batches from roll.StratifiedBatchSampler, and validate with roll.EpochLoss. "
            "This is reported once.",
            stacklevel=5,  # Past forward and the two frames of Module.__call__.
        )

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Self:
        """`to()` and its kin. Placing the settings now spares a compiled loss a second compilation."""
        device = fn(torch.empty(0, device="cpu")).device
        self.points.table(device)
        self.density.place(device)
        return super()._apply(fn, recurse)

    def _save_to_state_dict(self, destination: dict[str, Any], prefix: str, keep_vars: bool) -> None:
        super()._save_to_state_dict(destination, prefix, keep_vars)
        for setting, scheduler in self.schedulers.items():
            destination[f"{prefix}{setting}_step"] = torch.tensor(scheduler.last_step, device="cpu")

    def _load_from_state_dict(self, state: dict[str, Any], prefix: str, *others: Any) -> None:
        """A loss and its saved state need not both have a scheduler."""
        steps = {
            name: state.pop(f"{prefix}{name}_step", None) for name in ("bandwidth", "spread", "thresholds")
        }
        for setting, scheduler in self.schedulers.items():
            if (step := steps[setting]) is not None:
                scheduler.load_state_dict({"last_step": int(step)})
        super()._load_from_state_dict(state, prefix, *others)
