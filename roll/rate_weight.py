"""The `weight=` function of `AOCLoss`."""

import copy
import pickle
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

_TABLE_POINTS = 2048


class RateWeight:
    """A function of the rate that can be pickled even if it is a lambda, as a table of its values.

    The table is exact at the rates in use, and interpolated if the number of thresholds changes later.
    """

    def __init__(self, function: Callable[[Tensor], Any], low: float, high: float) -> None:
        self._function, self._range = function, (low, high)
        self._latest_rates = np.empty(0)

    def __call__(self, rates: NDArray[np.float64]) -> NDArray[np.float64]:
        self._latest_rates = rates
        return self._values(rates)

    def _values(self, rates: NDArray[np.float64]) -> NDArray[np.float64]:
        # One scalar tensor at a time suits functions written with torch, with math or with `if`.
        return np.array([float(self._function(rate)) for rate in torch.from_numpy(rates.copy())])

    def __getstate__(self) -> dict[str, Any]:
        try:
            pickle.dumps(self._function)
        except (pickle.PicklingError, AttributeError, TypeError):
            rates = np.union1d(self._latest_rates, np.linspace(*self._range, _TABLE_POINTS)[1:-1])
            return vars(self) | {"_function": partial(np.interp, xp=rates, fp=self._values(rates))}
        return vars(self)

    def __deepcopy__(self, memo: dict[int, Any]) -> "RateWeight":
        duplicate = RateWeight(copy.deepcopy(self._function, memo), *self._range)
        duplicate._latest_rates = self._latest_rates
        return duplicate
