"""Moves a loss's settings over training."""

from collections.abc import Sequence
from typing import Any

from roll import arguments
from roll.base_loss import ROLLLoss
from roll.densities.kde import KDE
from roll.densities.pooled import PooledKDE
from roll.losses import AOCLoss, TargetRateLoss
from roll.points import BELL_POINTS


class Scheduler:
    """Takes each given setting from its start to its end over `steps` calls of `step()`, then holds it.

    Its place is saved in the loss's `state_dict()` as well as in its own.

    Args:
        bandwidth: (start, end) of a multiplier on a KDE's bandwidth. It moves geometrically.
        spread: (start, end) of the spread of a `TPRAtFPRLoss` or `FPRAtTPRLoss`. It moves linearly.
        thresholds: (start, end) of the number of thresholds of an `AOCLoss`. It moves linearly.
        every: Move only at each multiple of this many steps, and at the last.
    """

    def __init__(
        self,
        loss: ROLLLoss,
        steps: int,
        *,
        bandwidth: Sequence[float] | None = None,
        spread: Sequence[float] | None = None,
        thresholds: Sequence[int] | None = None,
        every: int = 1,
    ) -> None:
        if not isinstance(loss, ROLLLoss):
            raise ValueError(f"`loss` must be one of roll's losses; found {type(loss).__name__}.")
        self.loss = loss
        self.steps = arguments.whole_number("steps", steps, 1)
        self.every = arguments.whole_number("every", every, 1)
        self._moves: dict[str, list[Any]] = {}
        if bandwidth is not None:
            ends = _ends("bandwidth", bandwidth, loss.density, (KDE, PooledKDE))
            self._moves["bandwidth"] = [arguments.number("bandwidth", end, 0) for end in ends]
        if spread is not None:
            ends = _ends("spread", spread, loss, TargetRateLoss)
            self._moves["spread"] = [arguments.number("spread", end, 0, closed=True) for end in ends]
            loss.points.reserve(BELL_POINTS)
        if thresholds is not None:
            ends = _ends("thresholds", thresholds, loss, AOCLoss)
            self._moves["thresholds"] = [arguments.whole_number("thresholds", end, 1) for end in ends]
            loss.points.reserve(max(self._moves["thresholds"]))
        if "bandwidth" in self._moves and loss.schedule is not None:
            raise ValueError("The loss's own `schedule` already moves its `bandwidth`. Use one of the two.")
        for name in self._moves:
            # Last in the order of loading too.
            loss.schedulers.pop(name, None)
            loss.schedulers[name] = self
        self._go_to(0)

    def step(self) -> None:
        self._go_to(self.last_step + 1)

    def get_last_values(self) -> dict[str, float]:
        """The current value of each setting that moves."""
        done = self.last_step >= self.steps
        progress = 1.0 if done else self.last_step // self.every * self.every / self.steps
        values = {}
        for name, (start, end) in self._moves.items():
            if name == "bandwidth":
                values[name] = start ** (1 - progress) * end**progress
            else:
                value = start * (1 - progress) + end * progress
                values[name] = round(value) if name == "thresholds" else value
        return values

    def state_dict(self) -> dict[str, Any]:
        return {"last_step": self.last_step}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Resume a schedule that was built with the same arguments."""
        self._go_to(arguments.whole_number("last_step", state.get("last_step"), 0))

    def _go_to(self, step: int) -> None:
        self.last_step = step
        for name, value in self.get_last_values().items():
            owner, setting = (self.loss.density, "multiplier") if name == "bandwidth" else (self.loss, name)
            if getattr(owner, setting) != value or (name == "thresholds" and self.loss.points.whole_curve):
                setattr(owner, setting, value)


def _ends(
    name: str, move: Sequence[float], owner: object, needed: type | tuple[type, ...]
) -> tuple[Any, Any]:
    if not isinstance(owner, needed):
        raise ValueError(f"{type(owner).__name__} has no `{name}` to schedule.")
    return arguments.pair(name, move)
