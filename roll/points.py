"""Operating points: the false-positive rates at which the miss rate is read, and their shares of the loss."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from roll.rate_weight import RateWeight
from roll.resident import Resident

BELL_POINTS = 25
_BELL_REACH = 3.0


class OperatingPoints:
    """Ascending `rates` in (0, 1), and `shares` that sum to 1. Both are float64, on the CPU."""

    def __init__(self) -> None:
        self.rates = self.shares = torch.empty(0, device="cpu")
        #: Whether the points only stand in for the whole curve, where a density cannot integrate over that.
        self.whole_curve = False
        self._table = Resident(torch.empty(3, 0, device="cpu"))

    def move_to(self, rates: Tensor, shares: Tensor, whole_curve: bool = False) -> None:
        self.rates, self.shares, self.whole_curve = rates, shares, whole_curve
        self.reserve(len(rates))

    def reserve(self, count: int) -> None:
        """Make room for so many points. The table then keeps its place in memory, as a CUDA graph needs."""
        spare = max(count, self._table.host.shape[1]) - len(self.rates)
        rates = torch.cat([self.rates, self.rates[-1].expand(spare)])
        shares = torch.cat([self.shares, self.shares.new_zeros(spare)])
        self._table.set(torch.stack([rates, shares, -torch.special.ndtri(rates)]))

    def table(self, device: torch.device) -> Tensor:
        """Rows of rates, shares and a standard normal's thresholds. Spare points have a share of 0."""
        return self._table.on(device)

    def rows(self, device: torch.device) -> Tensor:
        """The table, but without its spare points on the CPU, where no graph is captured."""
        return self._table.host[:, : self.rates.shape[0]] if device.type == "cpu" else self.table(device)


def grid(count: int, low: float, high: float, weight: RateWeight | None) -> tuple[Tensor, Tensor]:
    rates = low + (high - low) * np.arange(1, count + 1) / (count + 1)
    if weight is None:
        return _normalised(rates, np.ones(count))
    shares = weight(rates)
    if not (np.isfinite(shares).all() and shares.min() >= 0 and shares.max() > 0):
        raise ValueError(
            "`weight` must give finite values of 0 or more, not all 0; "
            f"found values from {shares.min():g} to {shares.max():g}."
        )
    return _normalised(rates, shares)


def bell(centre: float, spread: float) -> tuple[Tensor, Tensor]:
    """A normal curve with deviation `spread`, cut to (0, 1). It narrows smoothly to a single point."""
    if spread == 0:
        return _normalised(np.array([centre]), np.ones(1))
    low, high = max(-_BELL_REACH, -centre / spread), min(_BELL_REACH, (1 - centre) / spread)
    offsets = low + (high - low) * (np.arange(BELL_POINTS) + 0.5) / BELL_POINTS
    return _normalised(centre + spread * offsets, np.exp(-(offsets**2) / 2))


def _normalised(rates: NDArray[np.float64], shares: NDArray[np.float64]) -> tuple[Tensor, Tensor]:
    return torch.from_numpy(rates), torch.from_numpy(shares / shares.sum())
