"""Settings that a loss reads on the scores' device."""

from typing import Any

import torch
from torch import Tensor

from roll.batch import widest_float


class Resident:
    """A float64 tensor on the CPU, with a copy on each device where it has been asked for.

    New values of the same shape are written in place, so a captured CUDA graph sees them. It is no buffer,
    because `half()` would round a buffer, and a loss should work without being moved to the device.
    """

    def __init__(self, values: Tensor) -> None:
        self.host = values
        self._copies: dict[str, Tensor] = {}

    def on(self, device: torch.device) -> Tensor:
        if device.type == "cpu":
            return self.host
        name = str(device)
        if name not in self._copies:
            self._copies[name] = sent(self.host.to(widest_float(device)), device)
        return self._copies[name]

    def set(self, values: Tensor) -> None:
        if values.shape != self.host.shape:
            self.host, self._copies = values, {}
            return
        # A copy may have been made in inference mode, and only there can it be changed.
        with torch.inference_mode():
            for copy in (self.host, *self._copies.values()):
                copy.copy_(values.to(copy.dtype), non_blocking=_stages(copy.device))

    def __getstate__(self) -> dict[str, Any]:
        return {"host": self.host, "_copies": {}}


def sent(values: Tensor, device: torch.device) -> Tensor:
    return values.to(device, non_blocking=_stages(device))


def _stages(device: torch.device) -> bool:
    """CUDA has read unpinned memory by the time that a non-blocking copy returns. MPS has not."""
    return device.type == "cuda"
