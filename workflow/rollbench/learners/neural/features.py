"""The runs of one job: their rows, their labels, and the one feature matrix that they share."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from rollbench.prepared import Prepared
from rollbench.conditions.splits import TRAIN, UNUSED, VALIDATION
from rollbench.storage import read_arrays

_COLUMNS_AT_ONCE = 64


@dataclass(frozen=True, eq=False)
class Run:
    seed: int
    noise: str
    noise_rate: float
    #: For every row of the data: its part, and its label as this run sees it.
    parts: np.ndarray
    labels: np.ndarray

    def rows(self, part: int) -> np.ndarray:
        return np.flatnonzero(self.parts == part)

    def has_both_classes(self) -> bool:
        return all(0 < self.labels[self.parts == part].mean() < 1 for part in (TRAIN, VALIDATION))


def read_runs(path: str) -> list[Run]:
    arrays, stamp = read_arrays(path)
    return [
        Run(seed, kind, rate, parts, labels)
        for seed, parts, versions in zip(stamp["seeds"], arrays["parts"], arrays["labels"], strict=True)
        for (kind, _), rate, labels in zip(stamp["conditions"], stamp["rates"], versions, strict=True)
    ]


class Data:
    """The features, resident on the device, and what each run derives from them."""

    def __init__(
        self,
        prepared: Prepared,
        settings: Mapping[str, Any],
        device: torch.device,
        dtype: torch.dtype = torch.float32,
    ) -> None:
        self.prepared, self.settings = prepared, settings
        self.features = torch.from_numpy(prepared.features).to(device)
        self.has_missing = self.features.is_floating_point() and bool(self.features.sum().isnan())
        #: An empty tensor with the dtype and device in which training runs.
        self.like = torch.empty(0, dtype=dtype, device=device)
        self._moments: dict[int, np.ndarray] = {}

    def moments(self, run: Run) -> np.ndarray:
        """The mean and the reciprocal spread of each feature, or of each channel of an image."""
        if run.seed not in self._moments:
            everything = self.settings["standardise"] == "all"
            rows = np.flatnonzero(run.parts != UNUSED if everything else run.parts == TRAIN)
            features = self.prepared.features
            width = _COLUMNS_AT_ONCE if features.ndim == 2 else 1
            blocks = [_moments(features[rows, c : c + width]) for c in range(0, features.shape[1], width)]
            self._moments[run.seed] = np.concatenate(blocks, axis=1)
        return self._moments[run.seed]

    def positive_weight(self, run: Run) -> float:
        clean = self.settings["class_weight"] == "clean"
        labels = self.prepared.labels[run.parts != UNUSED] if clean else run.labels[run.parts == TRAIN]
        return float((labels == 0).sum() / (labels == 1).sum())


def _moments(values: np.ndarray) -> np.ndarray:
    axes = (0, *range(2, values.ndim))
    known = ~np.isnan(values)
    count = np.maximum(known.sum(axes, keepdims=True), 1)
    mean = values.sum(axes, dtype=np.float64, where=known, keepdims=True) / count
    deviations = values - mean
    spread = np.sqrt(np.square(deviations, out=deviations).sum(axes, where=known, keepdims=True) / count)
    # A feature that never varies in training has taught the model nothing, so it is silenced.
    return np.concatenate([mean, np.divide(1, spread, out=np.zeros_like(spread), where=spread > 0)])
