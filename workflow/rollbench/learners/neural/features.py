"""The one feature matrix that a job's runs share, and how each run scales it."""

from typing import NamedTuple

import numpy as np
import torch

from rollbench.learners.blocks import scales_of
from rollbench.learners.data import TRAIN, UNUSED, Arrays, Run
from rollbench.learners.neural.networks import ranked
from rollbench.learners.switches import Training

_COLUMNS_AT_ONCE = 64
_KNOTS = 256


class Scaling(NamedTuple):
    """As in `Networks`. An image has a mean and a scale for each channel."""

    knots: np.ndarray
    ranks: np.ndarray
    mean: np.ndarray
    scale: np.ndarray


class Data:
    """The features, resident on the device, and what each run derives from them."""

    def __init__(
        self, arrays: Arrays, training: Training, device: torch.device, dtype: torch.dtype = torch.float32
    ) -> None:
        self.arrays, self.training = arrays, training
        self.features = torch.from_numpy(arrays.features).to(device)
        self.has_missing = self.features.is_floating_point() and bool(self.features.sum().isnan())
        #: An empty tensor with the dtype and device in which training runs.
        self.like = torch.empty(0, dtype=dtype, device=device)
        self._scalings: dict[bytes, Scaling] = {}

    def scaling(self, run: Run) -> Scaling:
        if (split := run.parts.tobytes()) not in self._scalings:
            everything = self.training.standardise == "all"
            rows = np.flatnonzero(run.parts != UNUSED if everything else run.parts == TRAIN)
            features, knots, ranks = self.arrays.features, np.empty((0, 0)), np.empty((0, 0))
            if self.training.rank_features:
                knots, ranks = np.stack([_knots(column) for column in features[rows].T], axis=1)
                for start, stop in self.arrays.blocks:  # Ranks would give each column one spread.
                    ranks[start:stop] = knots[start:stop]
                features, rows = ranked(features[rows], knots, ranks), np.arange(len(rows))
            width = _COLUMNS_AT_ONCE if features.ndim == 2 else 1
            pieces = [_moments(features[rows, c : c + width]) for c in range(0, features.shape[1], width)]
            mean, spread = np.concatenate(pieces, axis=1)
            self._scalings[split] = Scaling(knots, ranks, mean, scales_of(spread, self.arrays.blocks))
        return self._scalings[split]

    def positive_weight(self, run: Run) -> float:
        clean = self.training.class_weight == "clean"
        labels, rows = (
            (self.arrays.labels, run.parts != UNUSED) if clean else (run.labels, run.parts == TRAIN)
        )
        negatives, positives = np.bincount(labels[rows], self.arrays.weights_of(rows), minlength=2)
        return float(negatives / positives)


def _knots(column: np.ndarray) -> np.ndarray:
    """Evenly spaced order statistics, and their ranks from 0 to 1. Ties share their middle rank."""
    known = np.sort(column[~np.isnan(column)])
    if not len(known):
        return np.zeros((2, _KNOTS))
    knots = known[np.linspace(0, len(known) - 1, _KNOTS).round().astype(int)]
    return np.array(
        [knots, (known.searchsorted(knots) + known.searchsorted(knots, "right")) / 2 / len(known)]
    )


def _moments(values: np.ndarray) -> np.ndarray:
    """The mean and the spread of each feature, or of each channel of an image."""
    axes = (0, *range(2, values.ndim))
    known = ~np.isnan(values)
    count = np.maximum(known.sum(axes, keepdims=True), 1)
    mean = values.sum(axes, dtype=np.float64, where=known, keepdims=True) / count
    deviations = values - mean
    spread = np.sqrt(np.square(deviations, out=deviations).sum(axes, where=known, keepdims=True) / count)
    return np.concatenate([mean, spread])
