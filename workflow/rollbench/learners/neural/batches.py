"""One part of the data for every run of a stack, served as standardised batches."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, count, islice
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from rollbench.learners.neural.draws import Draws
from rollbench.learners.neural.features import Data, Run

#: A part this small is standardised once; a larger one batch by batch, from the shared matrix.
_CACHED_VALUES = 1 << 22
_SCORED_ROWS = 1024


class Batch(NamedTuple):
    inputs: Tensor
    labels: Tensor
    #: Where its rows stand in the part, or None if it is the whole part.
    positions: np.ndarray | None


class Part:
    def __init__(self, data: Data, runs: Sequence[Run], part: int) -> None:
        self.data = data
        rows = np.array([run.rows(part) for run in runs])
        self.size = rows.shape[1]
        self.host_labels = np.array([run.labels[own] for run, own in zip(runs, rows, strict=True)])
        self.flipped = self.host_labels != data.prepared.labels[rows]
        self.rows = torch.from_numpy(rows).to(data.like.device)
        self.labels = torch.from_numpy(self.host_labels).to(data.like)
        self.moments = torch.from_numpy(np.array([data.moments(run) for run in runs])).to(data.like)
        small = rows.size * data.features[0].numel() <= _CACHED_VALUES
        self.cached = self._standardised(self.rows) if small else None
        self._slots: np.ndarray | None = None

    def keep(self, runs: np.ndarray) -> None:
        self.host_labels, self.flipped, self._slots = self.host_labels[runs], self.flipped[runs], None
        self.rows, self.labels, self.moments = self.rows[runs], self.labels[runs], self.moments[runs]
        self.cached = None if self.cached is None else self.cached[runs]

    def _standardised(self, rows: Tensor) -> Tensor:
        values = self.data.features.index_select(0, rows.flatten()).unflatten(0, rows.shape)
        values = values.to(self.data.like.dtype).sub_(self.moments[:, :1]).mul_(self.moments[:, 1:])
        # A missing value becomes the mean.
        return values.nan_to_num_(0.0) if self.data.has_missing else values

    def slices(self) -> Iterator[Tensor]:
        """The inputs of all rows, in order."""
        for start in range(0, self.size, _SCORED_ROWS):
            span = slice(start, start + _SCORED_ROWS)
            yield self._standardised(self.rows[:, span]) if self.cached is None else self.cached[:, span]

    def batches(self, settings: Mapping[str, Any], draws: Draws) -> Iterator[Batch]:
        """One epoch: a pass over the rows, or else `per_epoch` batches from as many passes as that takes."""
        passes = count() if settings["per_epoch"] else range(1)
        return islice(
            chain.from_iterable(self._one_pass(settings, draws) for _ in passes), settings["per_epoch"]
        )

    def _one_pass(self, settings: Mapping[str, Any], draws: Draws) -> Iterator[Batch]:
        size = settings["size"]
        if self.size <= size:
            whole = self._standardised(self.rows) if self.cached is None else self.cached
            yield Batch(whole, self.labels, None)
            return
        order = self._stratified_order(draws)
        if settings["drop_remainder"]:
            pieces = np.split(order[:, : self.size // size * size], self.size // size, axis=1)
        else:
            pieces = np.array_split(order, math.ceil(self.size / size), axis=1)
        offsets = np.arange(len(order))[:, None] * self.size
        for positions in pieces:
            flat = torch.from_numpy(positions + offsets).to(self.rows.device)
            if self.cached is None:
                inputs = self._standardised(self.rows.take(flat))
            else:
                inputs = self.cached.flatten(0, 1).index_select(0, flat.flatten()).unflatten(0, flat.shape)
            yield Batch(inputs, self.labels.take(flat), positions)

    def _stratified_order(self, draws: Draws) -> np.ndarray:
        """A shuffle in which each class is spread evenly, so that any stretch of it is stratified."""
        if self._slots is None:
            negatives = (self.host_labels == 0).sum(1, keepdims=True)
            rank = np.arange(self.size) + 0.5
            place = np.where(rank < negatives, rank / negatives, (rank - negatives) / (self.size - negatives))
            self._slots = place.argsort(axis=1, kind="stable")
        shuffled = draws.permutations(self.size)
        by_class = np.take_along_axis(self.host_labels, shuffled, 1).argsort(axis=1, kind="stable")
        return np.take_along_axis(shuffled, np.take_along_axis(by_class, self._slots, 1), 1)
