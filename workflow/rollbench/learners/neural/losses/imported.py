"""A user's own `loss(scores, labels)`, function or module, called once for each run of the stack."""

import copy
import importlib
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial, reduce
from typing import Any

import torch
from torch import Tensor, nn

from rollbench.errors import UserError, suggest
from rollbench.learners.neural.losses.base import Context, Objective
from rollbench.learners.neural.optimisers import Optimiser, standard_optimiser

log = logging.getLogger(__name__)


class Method(Objective):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.name = self.settings["import"]
        module_name, _, attribute = self.name.partition(":")
        with self._blamed("could not be imported"):
            module = importlib.import_module(module_name)
        try:
            target = reduce(getattr, attribute.split("."), module)
        except AttributeError:
            names = [name for name, value in vars(module).items() if callable(value)]
            raise UserError(f"{module_name} has no {attribute!r}. {suggest(attribute, names)}") from None
        with self._blamed("could not be built"):
            self.functions = [self._build(target, seed) for seed in context.seeds]
        trainable: list[list[Tensor]] = [
            [p for p in m.parameters() if p.requires_grad] for m in self._modules()
        ]
        self.optimisers = [standard_optimiser(own, self.settings) for own in trainable if own]

    def _build(self, target: Any, seed: int) -> Any:
        """Each run gets a copy of its own, since a module may hold state."""
        torch.manual_seed(seed)
        built = target(**self.params) if isinstance(target, type) else copy.deepcopy(target)
        if isinstance(built, nn.Module):
            return built.to(self.positive_weight)
        return built if isinstance(target, type) else partial(built, **self.params)

    def _modules(self) -> list[nn.Module]:
        return [function for function in self.functions if isinstance(function, nn.Module)]

    @contextmanager
    def _blamed(self, what: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            log.exception("The loss %s %s.", self.name, what)
            raise UserError(f"The loss {self.name} {what}: {type(error).__name__}: {error}") from None

    def losses(self, scores: Tensor, labels: Tensor) -> Tensor:
        with self._blamed("failed"):
            # The labels are copied so that a loss that edits them in place spoils nothing.
            values = [f(s, y) for f, s, y in zip(self.functions, scores, labels.clone(), strict=True)]
        for value in values:
            if not torch.is_tensor(value) or value.numel() != 1:
                found = f"shape {tuple(value.shape)}" if torch.is_tensor(value) else type(value).__name__
                raise UserError(f"The loss {self.name} must return a tensor of one number, not {found}.")
        stacked = torch.stack([value.reshape(()) for value in values])
        if scores.requires_grad and not stacked.requires_grad:
            if stacked.any():
                raise UserError(f"The loss {self.name} has no gradient with respect to the scores.")
            # A constant 0 is how many losses answer a batch of one class.
            return stacked + 0 * scores.sum(1)
        return stacked

    def validation_losses(self, scores: Tensor, labels: Tensor) -> Tensor:
        for module in self._modules():
            module.eval()
        values = self.losses(scores, labels)
        for module in self._modules():
            module.train()
        return values

    def optimiser(self, parameters: list[Tensor]) -> Optimiser:
        return _WithLossParameters(standard_optimiser(parameters, self.settings), self)

    def keep(self, runs: Tensor) -> None:
        self.functions = [self.functions[run] for run in runs.tolist()]
        self.optimisers = [self.optimisers[run] for run in runs.tolist()] if self.optimisers else []

    def state_dict(self) -> dict[str, Any]:
        parts: list[Any] = [*self._modules(), *self.optimisers]
        return {"parts": [part.state_dict() for part in parts], "generator": torch.get_rng_state()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        parts: list[Any] = [*self._modules(), *self.optimisers]
        for part, saved in zip(parts, state["parts"], strict=True):
            part.load_state_dict(saved)
        torch.set_rng_state(state["generator"].cpu())


class _WithLossParameters(Optimiser):
    """Trains the parameters that a user's module may have, along with the model's."""

    def __init__(self, model: Optimiser, method: Method) -> None:
        super().__init__([])
        self.model, self.method = model, method

    def update(self) -> None:
        for optimiser in (self.model, *self.method.optimisers):
            optimiser.step()

    def end_epoch(self, epoch: int) -> None:
        for optimiser in (self.model, *self.method.optimisers):
            optimiser.end_epoch(epoch)

    def keep(self, runs: Tensor) -> None:
        self.model.keep(runs)

    def state_dict(self) -> dict[str, Any]:
        return self.model.state_dict()

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.model.load_state_dict(state)
