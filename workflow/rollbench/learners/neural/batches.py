"""One part of the data for every run of a stack, served as standardised batches."""

import math
from collections.abc import Iterator, Sequence
from itertools import chain, count, islice
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from rollbench.learners.data import Run
from rollbench.learners.neural.draws import Draws
from rollbench.learners.neural.features import Data
from rollbench.learners.neural.networks import ranked
from rollbench.learners.switches import Batching

#: A part this small is standardised once; a larger one batch by batch, from the shared matrix.
_CACHED_VALUES = 1 << 22
_SCORED_ROWS = 1024


class Batch(NamedTuple):
    #: (groups, rows, ...)
    inputs: Tensor
    #: (runs, rows) each. The indices say where the rows stand in the part.
    labels: Tensor
    indices: Tensor


class Part:
    """Each `sharing` runs in a row are a group: they see the same inputs in the same batches."""

    def __init__(self, data: Data, runs: Sequence[Run], part: int, sharing: int = 1) -> None:
        self.data, self.sharing, leaders = data, sharing, runs[::sharing]
        rows = np.array([run.rows(part) for run in leaders])
        self.size = rows.shape[1]
        self.host_labels = np.array([run.labels[rows[k // sharing]] for k, run in enumerate(runs)])
        self.flipped = self.host_labels != data.arrays.labels[rows].repeat(sharing, axis=0)
        self.weights = data.arrays.weights_of(rows)
        self.labels = torch.from_numpy(self.host_labels).to(data.like)
        scalings = [data.scaling(run) for run in leaders]
        self.moments = torch.from_numpy(np.array([(s.mean, s.scale) for s in scalings])).to(data.like)
        self.features = data.features
        if data.training.rank_features:
            splits, first, split = np.unique(list(map(id, scalings)), return_index=True, return_inverse=True)
            tables = [ranked(data.arrays.features[rows[k]], *scalings[k][:2]) for k in first]
            self.features = torch.from_numpy(np.concatenate(tables)).to(data.like.device)
            rows = np.arange(len(splits) * self.size).reshape(len(splits), self.size)[split]
        self.rows = torch.from_numpy(rows).to(data.like.device)
        self.in_order = torch.arange(self.size, device=data.like.device)
        small = rows.size * data.features[0].numel() <= _CACHED_VALUES
        self.cached = self._standardised(self.rows) if small else None
        self._slots: np.ndarray | None = None

    def keep(self, runs: np.ndarray) -> None:
        """Only where each run is a group of its own."""
        self.host_labels, self.flipped, self._slots = self.host_labels[runs], self.flipped[runs], None
        self.weights = None if self.weights is None else self.weights[runs]
        self.rows, self.labels, self.moments = self.rows[runs], self.labels[runs], self.moments[runs]
        self.cached = None if self.cached is None else self.cached[runs]

    def _standardised(self, rows: Tensor) -> Tensor:
        values = self.features.index_select(0, rows.flatten()).unflatten(0, rows.shape)
        values = values.to(self.data.like.dtype).sub_(self.moments[:, :1]).mul_(self.moments[:, 1:])
        # A missing value becomes the mean.
        return values.nan_to_num_(0.0) if self.data.has_missing else values

    def slices(self) -> Iterator[Tensor]:
        """The inputs of all rows, in order."""
        for start in range(0, self.size, _SCORED_ROWS):
            span = slice(start, start + _SCORED_ROWS)
            yield self._standardised(self.rows[:, span]) if self.cached is None else self.cached[:, span]

    def batch(self, positions: Tensor) -> Batch:
        """The rows at one item of `epoch`."""
        groups, size = positions.shape
        if size == self.size and self.weights is None:
            whole = self._standardised(self.rows) if self.cached is None else self.cached
            return Batch(whole, self.labels, self.in_order.expand_as(self.labels))
        if self.cached is None:
            inputs = self._standardised(self.rows.gather(1, positions))
        else:
            starts = torch.arange(0, groups * self.size, self.size, device=positions.device)
            flat = (positions + starts[:, None]).flatten()
            inputs = self.cached.flatten(0, 1).index_select(0, flat).unflatten(0, positions.shape)
        indices = positions[:, None].expand(groups, self.sharing, size).flatten(0, 1)
        return Batch(inputs, self.labels.gather(1, indices), indices)

    def epoch(self, settings: Batching, draws: Draws) -> Sequence[Tensor]:
        """Each batch's positions, (groups, rows): one pass over the part, or else `per_epoch` batches."""
        if self.size <= settings.size and self.weights is None:
            return [self.in_order.expand_as(self.rows)] * (settings.per_epoch or 1)
        passes = (self._one_pass(settings, draws) for _ in (count() if settings.per_epoch else range(1)))
        pieces = list(islice(chain.from_iterable(passes), settings.per_epoch))
        order = torch.from_numpy(np.concatenate(pieces, axis=1)).to(self.rows.device)
        return order.split([piece.shape[1] for piece in pieces], dim=1)

    def _one_pass(self, settings: Batching, draws: Draws) -> list[np.ndarray]:
        order, size = draws.permutations(self.size), min(settings.size, self.size)
        if self.weights is not None:
            order = _by_weight(order, self.weights, draws)
        elif settings.stratified:
            order = self._stratified(order)
        if settings.drop_remainder:
            return np.split(order[:, : self.size // size * size], self.size // size, axis=1)
        return np.array_split(order, math.ceil(self.size / size), axis=1)

    def _stratified(self, shuffled: np.ndarray) -> np.ndarray:
        """Spread each class evenly, so that any stretch of the order is stratified."""
        labels = self.host_labels[:: self.sharing]
        if self._slots is None:
            negatives = (labels == 0).sum(1, keepdims=True)
            rank = np.arange(self.size) + 0.5
            place = np.where(rank < negatives, rank / negatives, (rank - negatives) / (self.size - negatives))
            self._slots = place.argsort(axis=1, kind="stable")
        by_class = np.take_along_axis(labels, shuffled, 1).argsort(axis=1, kind="stable")
        return np.take_along_axis(shuffled, np.take_along_axis(by_class, self._slots, 1), 1)


def _by_weight(shuffled: np.ndarray, weights: np.ndarray, draws: Draws) -> np.ndarray:
    """A pass in which each row comes about as often as it weighs, so that any loss serves unchanged."""
    size = shuffled.shape[1]
    reached = np.take_along_axis(weights, shuffled, 1).cumsum(1)
    marks = (draws.permutations(size) + 0.5) / size
    places = [np.searchsorted(own / own[-1], at) for own, at in zip(reached, marks, strict=True)]
    return np.take_along_axis(shuffled, np.array(places), 1)
