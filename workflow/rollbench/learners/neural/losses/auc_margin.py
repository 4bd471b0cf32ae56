"""LibAUC's AUC-margin loss on sigmoid scores, driven by that library's own PESG optimiser.

`AUCMLoss` takes one run at a time, so its formula stands here with an `a`, `b` and `alpha` for each run.
PESG is elementwise, and drives the stack as it is. The tests hold both to the library's plain classes.
"""

from typing import Any

import numpy as np
import torch
from libauc.optimizers import PESG
from torch import Tensor

from rollbench.learners.neural.losses.base import Context, Objective
from rollbench.randomness import stream
from rollbench.learners.neural.optimisers import Optimiser, keep_rows

CITATION = "Yuan et al. 2021; LibAUC (Yuan et al. 2023)"
PARAMS = ("margin", "version", "mode", "epoch_decay", "cuts", "cut_factor")
CHOICES = {"version": ("v1", "v2"), "mode": ("sgd", "adam")}

_REFERENCE_SPREAD = 0.01


def _mean_of_nonzero(values: Tensor) -> Tensor:
    return values.sum(1, keepdim=True) / values.count_nonzero(1)[:, None]


class Method(Objective):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.seeds = context.seeds
        self.margin = self.params["margin"]
        self.a, self.b, self.alpha = (
            torch.zeros_like(self.positive_weight).requires_grad_() for _ in range(3)
        )

    def losses(self, scores: Tensor, labels: Tensor) -> Tensor:
        p, others = scores.sigmoid(), 1 - labels
        around_a, around_b = (p - self.a).square() * labels, (p - self.b).square() * others
        if self.params["version"] == "v1":
            prior = labels.mean(1, keepdim=True)
            spread = ((1 - prior) * around_a + prior * around_b).mean(1, keepdim=True)
            gap = (p * (prior - labels)).mean(1, keepdim=True)
            variance = prior * (1 - prior)
            value = spread + 2 * self.alpha * (variance * self.margin + gap) - variance * self.alpha.square()
        else:
            # LibAUC 2.0.1 nests one mean inside the other. The thesis ran that, so it is kept.
            gap = _mean_of_nonzero(p * others - _mean_of_nonzero(p * labels))
            spread = _mean_of_nonzero(around_a) + _mean_of_nonzero(around_b)
            value = spread + 2 * self.alpha * (self.margin + gap) - self.alpha.square()
        return value[:, 0]

    def optimiser(self, parameters: list[Tensor]) -> Optimiser:
        return _StackedPESG(parameters, self)


class _StackedPESG(Optimiser):
    def __init__(self, parameters: list[Tensor], method: Method) -> None:
        super().__init__([*parameters, method.a, method.b, method.alpha])
        settings, params = method.settings, method.params
        self.cut_epochs = {round(share * settings["epochs"]) for share in params["cuts"]}
        self.cut_factor, self.halve_every = params["cut_factor"], settings["optimiser"]["halve_every"]
        with torch.random.fork_rng(devices=[]):
            self.pesg = PESG(
                parameters,
                loss_fn=method,
                lr=settings["learning_rate"],
                mode=params["mode"],
                weight_decay=settings["optimiser"]["weight_decay"],
                epoch_decay=params["epoch_decay"],
                device=method.a.device,
                verbose=False,
            )
        # PESG draws its reference point from the global generator. Each run's must follow from its seed.
        streams = [stream(seed, "optimiser") for seed in method.seeds]
        for reference in self.pesg.model_ref or []:
            draws = [rng.normal(0, _REFERENCE_SPREAD, reference.numel() // len(streams)) for rng in streams]
            reference.copy_(torch.from_numpy(np.array(draws)).view_as(reference))

    def update(self) -> None:
        self.pesg.step()

    def end_epoch(self, epoch: int) -> None:
        if epoch in self.cut_epochs:
            cut = self.pesg.update_regularizer if self.pesg.model_ref else self.pesg.update_lr
            cut(decay_factor=self.cut_factor)
        if self.halve_every and epoch % self.halve_every == 0:
            self.pesg.update_lr(decay_factor=2)

    def keep(self, runs: Tensor) -> None:
        moments = [value for state in self.pesg.state.values() for value in state.values()]
        references = [*(self.pesg.model_ref or []), *(self.pesg.model_acc or [])]
        keep_rows([*self.parameters, *references, *filter(torch.is_tensor, moments)], runs)

    def state_dict(self) -> dict[str, Any]:
        return {"pesg": self.pesg.state_dict(), "parameters": [p.data for p in self.parameters]}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.pesg.load_state_dict(state["pesg"])
        for parameter, saved in zip(self.parameters, state["parameters"], strict=True):
            parameter.data.copy_(saved)
