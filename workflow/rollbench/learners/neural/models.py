"""Models that score a stack: inputs are (runs, rows, ...) and scores are (runs, rows)."""

import importlib
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor

from rollbench.randomness import stream
from rollbench.learners.neural.draws import Draws


class Model(Protocol):
    def parameters(self) -> list[Tensor]: ...

    def scores(self, inputs: Tensor, draws: Draws | None, training: bool) -> Tensor:
        """Dropout is off when there are no draws."""

    def snapshot(self) -> list[Tensor]:
        """All that decides the scores, with runs as the first dimension. Not a copy."""

    def restore(self, snapshot: list[Tensor]) -> None: ...


def layer_widths(settings: Mapping[str, Any], features: int) -> list[int]:
    return [features, *(features if width == "input" else width for width in settings["hidden"]), 1]


def initial_weights(widths: Sequence[int], seed: int) -> np.ndarray:
    """Each layer's weights and then its biases, distributed as in `nn.Linear`."""
    rng = stream(seed, "weights")
    return np.concatenate([rng.uniform(-1, 1, (n + 1) * m) / np.sqrt(n) for n, m in pairwise(widths)])


class StackedMLP:
    """Independent ReLU networks as batched matrix products, with one row of `weights` for each."""

    def __init__(
        self, settings: Mapping[str, Any], features: int, seeds: Sequence[int], like: Tensor
    ) -> None:
        self.settings = settings
        self.widths = layer_widths(settings, features)
        self.sizes = [size for n, m in pairwise(self.widths) for size in (n * m, m)]
        weights = np.array([initial_weights(self.widths, seed) for seed in seeds])
        self.weights = torch.from_numpy(weights).to(like).requires_grad_()

    def parameters(self) -> list[Tensor]:
        return [self.weights]

    def scores(self, inputs: Tensor, draws: Draws | None, training: bool) -> Tensor:
        runs, pieces = len(inputs), self.weights.split(self.sizes, dim=1)
        # With rows last, the products run along the long axis, which is much faster for narrow layers.
        values = (draws.dropout(inputs, self.settings["input_dropout"]) if draws else inputs).mT
        for layer, (n, m) in enumerate(pairwise(self.widths)):
            if layer:
                values = values.relu_()
                values = draws.dropout(values, self.settings["dropout"]) if draws else values
            weight, bias = pieces[2 * layer : 2 * layer + 2]
            values = torch.baddbmm(bias.unsqueeze(2), weight.view(runs, m, n), values)
        return values.squeeze(1)

    def snapshot(self) -> list[Tensor]:
        return [self.weights.detach()]

    def restore(self, snapshot: list[Tensor]) -> None:
        with torch.no_grad():
            self.weights.set_(snapshot[0].clone())  # type: ignore[call-overload]


def build_model(settings: Mapping[str, Any], features: int, seeds: Sequence[int], like: Tensor) -> Model:
    if settings["kind"] == "mlp":
        return StackedMLP(settings, features, seeds, like)
    # Imported by name, so that editing an image model reruns no tabular job.
    model: Model = importlib.import_module("rollbench.learners.neural.image_models").ImageModel(
        settings, seeds, like
    )
    return model
