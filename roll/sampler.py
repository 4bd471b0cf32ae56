"""Batches that always hold both classes."""

import math
import warnings
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.utils.data import DistributedSampler, Sampler

from roll import arguments
from roll.batch import checked, named_columns


class StratifiedBatchSampler(Sampler[list[int]]):
    """A `batch_sampler` for `DataLoader` that gives each batch both classes of every label.

    An epoch visits every row. A class that is too small to give each batch its share is reshuffled and used
    again. The order depends on `seed` and the epoch alone, and each pass moves on to the next epoch.

    Args:
        labels: 0 or 1 for each row of the data set, (n,) or (n, C). With several labels, up to half of a
            batch is kept for rows that supply what the rest lacks. If that is too little, labels take turns.
        batch_size: The most rows in a batch.
        min_positives: The fewest positives of each label in a batch.
        rank, world_size: Under DDP, this process takes every `world_size`-th batch. All take equally many.
        sampler: A `DistributedSampler`, whose rank and world size then count. Lightning passes one.
    """

    def __init__(
        self,
        labels: Tensor | NDArray | Sequence[float],
        batch_size: int,
        min_positives: int = 1,
        *,
        seed: int = 0,
        rank: int = 0,
        world_size: int = 1,
        sampler: Sampler | None = None,
    ) -> None:
        self._positive = _positives(labels)
        self._min_positives = arguments.whole_number("min_positives", min_positives, 1)
        self._batch_size = arguments.whole_number("batch_size", batch_size, self._min_positives + 1)
        self._seed = arguments.whole_number("seed", seed, 0)
        if isinstance(sampler, DistributedSampler):
            rank, world_size = sampler.rank, sampler.num_replicas
        self._world_size = arguments.whole_number("world_size", world_size, 1)
        self._rank = arguments.whole_number("rank", rank, 0)
        if rank >= world_size:
            raise ValueError(f"`rank` must be below `world_size`; found {rank} and {world_size}.")
        (rows, columns), positives = self._positive.shape, self._positive.sum()
        if columns == 1:
            negatives = rows - positives
            batches = max(
                rows / batch_size, negatives / (batch_size - min_positives), positives / (batch_size - 1)
            )
        else:
            batches = rows / (batch_size - min(columns * min_positives, batch_size // 2))
        self._length = math.ceil(batches / world_size)
        self._epoch = 0

        # Under DDP, Lightning builds a batch sampler again from these, with a `sampler` of its own.
        recipe = {"seed": seed, "rank": rank, "world_size": world_size, "sampler": None}
        given = (self._positive, batch_size, min_positives)
        saved: dict[str, object] = {"args": given, "kwargs": recipe, "default_kwargs": {}, "arg_names": ()}
        for name, value in saved.items():
            setattr(self, f"__pl_saved_{name}", value)

    @property
    def sampler(self) -> Self:
        """Where Lightning looks for `set_epoch`."""
        return self

    def set_epoch(self, epoch: int) -> None:
        """Choose the next epoch's order, as when resuming."""
        self._epoch = arguments.whole_number("epoch", epoch, 0)

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[list[int]]:
        generator = np.random.default_rng([self._seed, self._epoch])
        self._epoch += 1
        draw = self._stratified if self._positive.shape[1] == 1 else self._topped_up
        for batch in draw(self._length * self._world_size, generator):
            yield generator.permutation(batch).tolist()

    def _stratified(self, batches: int, generator: np.random.Generator) -> Iterator[NDArray]:
        negatives = _deal(np.flatnonzero(~self._positive), batches, 1, generator)
        # Reversed, so that the batches with an extra positive are those without an extra negative.
        positives = _deal(np.flatnonzero(self._positive), batches, self._min_positives, generator)[::-1]
        for batch in generator.permutation(batches)[self._rank :: self._world_size]:
            yield np.concatenate([negatives[batch], positives[batch]])

    def _topped_up(self, batches: int, generator: np.random.Generator) -> Iterator[NDArray]:
        hands = _deal(np.arange(len(self._positive)), batches, 1, generator)[self._rank :: self._world_size]
        generator = generator.spawn(self._world_size)[self._rank]
        labels = generator.permutation(np.flatnonzero(self._positive.any(0) & ~self._positive.all(0)))
        positive = self._positive[:, labels]
        supplies = [[_endless(np.flatnonzero(rows), generator) for rows in (~own, own)] for own in positive.T]
        last_covered = np.full(len(labels), -1)
        for number, hand in enumerate(hands):
            batch, counts = list(hand), positive[hand].sum(0)
            for label in np.argsort(last_covered, kind="stable"):
                shortfalls = (counts[label] == len(batch), max(self._min_positives - counts[label], 0))
                if len(batch) + sum(shortfalls) <= self._batch_size:
                    for supply, shortfall in zip(supplies[label], shortfalls, strict=True):
                        for row in islice(supply, int(shortfall)):
                            batch.append(row)
                            counts += positive[row]
                    last_covered[label] = number
            yield np.array(batch)


def _positives(labels: Tensor | NDArray | Sequence[float]) -> NDArray[np.bool_]:
    """The labels as (rows, columns)."""
    values = labels.detach().cpu() if isinstance(labels, Tensor) else torch.from_numpy(_numbers(labels))
    if values.ndim not in (1, 2):
        raise ValueError(f"`labels` must have shape (n,) or (n, C); found {tuple(values.shape)}.")
    values = values[:, None] if values.ndim == 1 else values
    positive = checked(values, values, None).positive
    has_both = positive.any(0) & ~positive.all(0)
    if not has_both.any():
        raise ValueError(
            f"`labels` must hold both classes; found {positive.sum()} positives in {positive.numel()}."
        )
    if not has_both.all():
        warnings.warn(f"`labels` lacks one of the two classes in {named_columns(~has_both)}.", stacklevel=3)
    return positive.numpy()


def _numbers(labels: NDArray | Sequence[float]) -> NDArray:
    try:
        return np.array(labels, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"`labels` must be 0 or 1: {error}") from None


def _deal(rows: NDArray, hands: int, fewest: int, generator: np.random.Generator) -> list[NDArray]:
    total = max(len(rows), hands * fewest)
    passes = [generator.permutation(rows) for _ in range(math.ceil(total / len(rows)))]
    return np.array_split(np.concatenate(passes)[:total], hands)


def _endless(rows: NDArray, generator: np.random.Generator) -> Iterator[int]:
    while True:
        yield from generator.permutation(rows)
