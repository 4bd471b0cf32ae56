"""Operating points: the false-positive rates at which the miss rate is read, and their shares of the loss."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

_BELL_POINTS = 25
_BELL_REACH = 3.0


class OperatingPoints(NamedTuple):
    """Ascending rates in (0, 1), and shares that sum to 1. Both are float64, on the CPU."""

    rates: Tensor
    shares: Tensor


def grid(count: int, low: float, high: float, weight: Callable[[Tensor], Tensor] | None) -> OperatingPoints:
    rates = low + (high - low) * np.arange(1, count + 1) / (count + 1)
    if weight is None:
        return _normalised(rates, np.ones(count))
    shares = _apply(weight, rates)
    if not (np.isfinite(shares).all() and shares.min() >= 0 and shares.max() > 0):
        raise ValueError(
            "`weight` must give finite values of 0 or more, not all 0; "
            f"found values from {shares.min():g} to {shares.max():g}."
        )
    return _normalised(rates, shares)


def bell(centre: float, spread: float) -> OperatingPoints:
    """A normal curve with deviation `spread`, cut to (0, 1). It narrows smoothly to a single point."""
    if spread == 0:
        return _normalised(np.array([centre]), np.ones(1))
    low, high = max(-_BELL_REACH, -centre / spread), min(_BELL_REACH, (1 - centre) / spread)
    offsets = low + (high - low) * (np.arange(_BELL_POINTS) + 0.5) / _BELL_POINTS
    return _normalised(centre + spread * offsets, np.exp(-(offsets**2) / 2))


def _apply(weight: Callable[[Tensor], Tensor], rates: NDArray[np.float64]) -> NDArray[np.float64]:
    # One scalar tensor at a time suits functions written with torch, with math or with `if`.
    return np.array([float(weight(rate)) for rate in torch.from_numpy(rates.copy())])


def _normalised(rates: NDArray[np.float64], shares: NDArray[np.float64]) -> OperatingPoints:
    return OperatingPoints(torch.from_numpy(rates), torch.from_numpy(shares / shares.sum()))
