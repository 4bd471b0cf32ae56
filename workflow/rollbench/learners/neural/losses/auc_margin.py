"""LibAUC's AUC-margin loss on sigmoid scores, and its optimiser, PESG.

The library's classes take one run at one rate, and cannot be replayed on a GPU. So their formulas stand here,
with an `a`, `b` and `alpha` for each run. The tests hold both to the library's own `AUCMLoss` and `PESG`.
"""

from typing import Annotated, Literal

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from rollbench.base.randomness import stream
from rollbench.base.settings import NonNegative, Share
from rollbench.learners.neural.objective import Context, Objective
from rollbench.learners.neural.optimisers import BETAS, EPSILON, Optimiser

_REFERENCE_SPREAD, _CLIP, _MOMENTUM, _LARGEST_ALPHA = 0.01, 1.0, 0.9, 999


def _mean_of_nonzero(values: Tensor) -> Tensor:
    return values.sum(1, keepdim=True) / values.count_nonzero(1)[:, None]


class Method(Objective):
    class Params(Objective.Params):
        margin: float = 1
        version: Literal["v1", "v2"] = "v1"
        mode: Literal["sgd", "adam"] = "adam"
        epoch_decay: NonNegative = 0.002
        #: The shares of the epochs after which the learning rate is divided by `cut_factor`.
        cuts: list[Share] = Field([0.5, 0.75])
        cut_factor: Annotated[float, Field(gt=0)] = 10

    params: Params
    learning_rates = (0.003, 0.015, 0.075)

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.a, self.b, self.alpha = (torch.zeros_like(self.positive_weight) for _ in range(3))

    def losses(self, scores: Tensor, labels: Tensor) -> Tensor:
        p, others, margin = scores.sigmoid(), 1 - labels, self.params.margin
        around_a, around_b = (p - self.a).square() * labels, (p - self.b).square() * others
        if self.params.version == "v1":
            prior = labels.mean(1, keepdim=True)
            spread = ((1 - prior) * around_a + prior * around_b).mean(1, keepdim=True)
            gap = (p * (prior - labels)).mean(1, keepdim=True)
            variance = prior * (1 - prior)
            value = spread + 2 * self.alpha * (variance * margin + gap) - variance * self.alpha.square()
        else:
            # LibAUC 2.0.1 nests one mean inside the other. The thesis ran that, so it is kept.
            gap = _mean_of_nonzero(p * others - _mean_of_nonzero(p * labels))
            spread = _mean_of_nonzero(around_a) + _mean_of_nonzero(around_b)
            value = spread + 2 * self.alpha * (margin + gap) - self.alpha.square()
        return value[:, 0]

    def optimiser(self, parameters: list[Tensor]) -> Optimiser:
        return _PESG(parameters, self)


class _PESG(Optimiser):
    """Clipped steps with a pull towards reference weights: at first random, then the last stage's mean."""

    def __init__(self, parameters: list[Tensor], loss: Method) -> None:
        context = loss.context
        own = [loss.a.requires_grad_(), loss.b.requires_grad_()]
        super().__init__([*parameters, *own], context.training, context.learning_rates)
        self.loss, self.network = loss, parameters
        self.betas = self.rates.new_tensor(BETAS)
        self.cut_epochs = {round(share * context.training.epochs) for share in loss.params.cuts}
        self.totals = [torch.zeros_like(p) for p in self.parameters]
        self.stage_start = torch.zeros_like(loss.alpha)
        streams = [stream(seed, "optimiser") for seed in context.seeds]
        self.references = []
        for parameter in self.parameters:
            draws = [rng.normal(0, _REFERENCE_SPREAD, parameter.numel() // len(streams)) for rng in streams]
            self.references.append(torch.from_numpy(np.array(draws)).view(parameter.shape).to(parameter))

    def update(self, gradients: list[Tensor]) -> None:
        loss, params, rates = self.loss, self.loss.params, self.rates.to(self.dtype)
        self.shrink(self.network)
        self.steps[0] += 1
        directions = [
            g.clamp(-_CLIP, _CLIP) + params.epoch_decay * (p - reference) + self.settings.weight_decay * p
            for g, p, reference in zip(gradients, self.parameters, self.references, strict=True)
        ]
        if params.mode == "adam":
            self._adam_mode(directions)
        else:
            for parameter, direction, mean in zip(self.parameters, directions, self.means, strict=True):
                mean.mul_(1 - _MOMENTUM).add_(direction, alpha=_MOMENTUM)
                parameter.sub_(rates * mean.copy_(torch.where(self.steps[0] == 1, direction, mean)))
        for total, parameter in zip(self.totals, self.parameters, strict=True):
            total.add_(parameter)
        ascent = 2 * (params.margin + loss.b - loss.a) - 2 * loss.alpha
        loss.alpha.add_(rates * ascent).clamp_(0, _LARGEST_ALPHA)

    def _adam_mode(self, gradients: list[Tensor]) -> None:
        mean_bias, square_bias = 1 - self.betas ** self.steps[0]
        size, root = (-self.rates / mean_bias).to(self.dtype), square_bias.sqrt().to(self.dtype)
        for parameter, gradient, mean, square in zip(
            self.parameters, gradients, self.means, self.squares, strict=True
        ):
            mean.mul_(BETAS[0]).add_(gradient, alpha=1 - BETAS[0])
            square.mul_(BETAS[1]).addcmul_(gradient, gradient, value=1 - BETAS[1])
            parameter.addcdiv_(mean * size, square.sqrt().div_(root).add_(EPSILON))

    def end_epoch(self, epoch: int) -> None:
        if epoch in self.cut_epochs:
            self.rates /= self.loss.params.cut_factor
            for reference, total in zip(self.references, self.totals, strict=True):
                reference.copy_(total / (self.steps[0] - self.stage_start[0, 0]))
                total.zero_()
            self.stage_start.copy_(self.steps[0])
        super().end_epoch(epoch)

    def per_run(self) -> list[Tensor]:
        return [*super().per_run(), *self.references, *self.totals, self.loss.alpha, self.stage_start]
