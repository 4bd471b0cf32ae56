"""Torch's Adam and RMSprop, for a stack from which runs drop out.

They are called through torch's functional forms, since building a `torch.optim.Optimizer` imports the
compiler, which takes longer than most jobs train.
"""

from collections.abc import Iterable, Mapping
from typing import Any

import torch
from torch import Tensor
from torch.optim.adam import adam
from torch.optim.rmsprop import rmsprop


def keep_rows(tensors: Iterable[Tensor], runs: Tensor) -> None:
    """Shrink each tensor in place, so that whoever holds it sees the smaller stack."""
    with torch.no_grad():
        for tensor in tensors:
            tensor.set_(tensor[runs])  # type: ignore[call-overload]


class Optimiser:
    """An elementwise optimiser. Wherever runs can be dropped, they are the parameters' first dimension."""

    def __init__(self, parameters: list[Tensor]) -> None:
        self.parameters = parameters

    def step(self) -> None:
        """Use the gradients, and clear them."""
        with torch.no_grad():
            self.update()
        for parameter in self.parameters:
            parameter.grad = None

    def update(self) -> None:
        raise NotImplementedError

    def end_epoch(self, epoch: int) -> None:
        raise NotImplementedError

    def keep(self, runs: Tensor) -> None:
        """Shrink the parameters and the optimiser's own state."""
        raise NotImplementedError

    def state_dict(self) -> dict[str, Any]:
        raise NotImplementedError

    def load_state_dict(self, state: dict[str, Any]) -> None:
        raise NotImplementedError


class _Standard(Optimiser):
    def __init__(self, parameters: list[Tensor], settings: Mapping[str, Any]) -> None:
        super().__init__(parameters)
        self.settings = settings["optimiser"]
        self.rate = settings["learning_rate"]
        self.means = [torch.zeros_like(p) for p in parameters]
        self.squares = [torch.zeros_like(p) for p in parameters]
        self.steps = [torch.zeros((), device=p.device if self._is_adam else "cpu") for p in parameters]

    @property
    def _is_adam(self) -> bool:
        return bool(self.settings["name"] == "adam")

    def update(self) -> None:
        gradients = [torch.zeros_like(p) if p.grad is None else p.grad for p in self.parameters]
        shared = {
            "lr": self.rate,
            "weight_decay": self.settings["weight_decay"],
            "eps": 1e-8,
            "maximize": False,
        }
        state: tuple[list[Tensor], list[Tensor], list[Tensor], list[Tensor]]
        if self._is_adam:
            state = (self.means, self.squares, [], self.steps)
            adam(
                self.parameters,
                gradients,
                *state,
                fused=True,
                amsgrad=False,
                beta1=0.9,
                beta2=0.999,
                **shared,
            )
        else:
            state = (self.squares, [], [], self.steps)
            rmsprop(self.parameters, gradients, *state, alpha=0.99, momentum=0, centered=False, **shared)

    def end_epoch(self, epoch: int) -> None:
        if self.settings["halve_every"] and epoch % self.settings["halve_every"] == 0:
            self.rate /= 2

    def keep(self, runs: Tensor) -> None:
        keep_rows([*self.parameters, *self.means, *self.squares], runs)

    def state_dict(self) -> dict[str, Any]:
        return {"rate": self.rate, "tensors": [*self.means, *self.squares, *self.steps]}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.rate = state["rate"]
        for tensor, saved in zip([*self.means, *self.squares, *self.steps], state["tensors"], strict=True):
            tensor.copy_(saved)


def standard_optimiser(parameters: list[Tensor], settings: Mapping[str, Any]) -> Optimiser:
    return _Standard(parameters, settings)
