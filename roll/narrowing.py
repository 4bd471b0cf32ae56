"""The schedule that a loss keeps by itself."""

import math

import torch
from torch import Tensor, nn

from roll.batch import widest_float
from roll.resident import sent

_START = 32


class Narrowing(nn.Module):
    """A multiplier on the bandwidth that falls geometrically from 32 to 1.

    It counts on the scores' device, so a compiled or captured step moves it too.
    """

    steps_left: Tensor

    def __init__(self, steps: int) -> None:
        super().__init__()
        self.steps = steps
        # One more, since a step is counted as it begins.
        self.register_buffer("steps_left", torch.tensor(steps + 1))

    @property
    def multiplier(self) -> float:
        """The multiplier of the latest step. Reading it waits for the device."""
        return _START ** min(int(self.steps_left) / self.steps, 1)

    def widening(self, device: torch.device, is_new_step: bool) -> Tensor:
        left = self.steps_left if self.steps_left.device == device else sent(self.steps_left, device)
        if is_new_step:
            self.steps_left = left.sub_(1).clamp_(min=0)
        return (left.to(widest_float(device)) * (math.log(_START) / self.steps)).exp()

    def extra_repr(self) -> str:
        return f"steps={self.steps}"
