from abc import ABC, abstractmethod
from typing import NamedTuple

import torch
from torch import Tensor

from roll.batch import Batch
from roll.points import OperatingPoints


class Phase(NamedTuple):
    """Where in training a call falls."""

    training: bool
    #: A schedule's factor on the bandwidth, as a scalar on the scores' device.
    widening: Tensor | None


class Density(ABC):
    """A family of distributions, fitted to each class of each column."""

    def to_real_line(self, scores: Tensor, weight: Tensor | None, may_read: bool) -> Tensor:
        """The scores on a scale where negating them gives the mirror image."""
        return scores

    def place(self, device: torch.device) -> None:  # noqa: B027
        """Copy the settings to a device ahead of the first call there."""

    def fused_miss_rate(
        self,
        scores: Tensor,
        labels: Tensor,
        weight: Tensor | None,
        points: OperatingPoints,
        phase: Phase,
        mirrored: bool,
    ) -> Tensor | None:
        """`miss_rate` straight from unchecked columns, if a kernel for their device does all the work."""
        return None

    @abstractmethod
    def miss_rate(self, batch: Batch, points: OperatingPoints, phase: Phase) -> Tensor:
        """The weighted mean miss rate of each column: 0 if it lacks a class, NaN if a score is not finite."""
