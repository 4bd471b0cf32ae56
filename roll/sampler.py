"""Batches that always hold both classes."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.utils.data import Sampler

from roll import arguments
from roll.batch import checked


class StratifiedBatchSampler(Sampler[list[int]]):
    """A `batch_sampler` for `DataLoader` that spreads each class evenly over the batches.

    An epoch visits every row. A class that is too small to give each batch its share is reshuffled and used
    again. The order depends on `seed` and the epoch alone, and each pass moves on to the next epoch.

    Args:
        labels: One label, 0 or 1, for each row of the data set.
        batch_size: The most rows in a batch.
        min_positives: The fewest positives in a batch.
        rank, world_size: Under DDP, this process takes every `world_size`-th batch. All take equally many.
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
    ) -> None:
        values = labels.detach().cpu() if isinstance(labels, Tensor) else torch.from_numpy(_numbers(labels))
        if values.shape not in ((values.numel(),), (values.numel(), 1)):
            raise ValueError(f"`labels` must have shape (n,) or (n, 1); found {tuple(values.shape)}.")
        positive = checked(values, values, None).positive.flatten().numpy()
        self._classes = np.flatnonzero(~positive), np.flatnonzero(positive)
        negatives, positives = map(len, self._classes)
        if not (negatives and positives):
            raise ValueError(
                f"`labels` must hold both classes; found {positives} positives in {len(positive)}."
            )
        self._min_positives = arguments.whole_number("min_positives", min_positives, 1)
        batch_size = arguments.whole_number("batch_size", batch_size, self._min_positives + 1)
        self._seed = arguments.whole_number("seed", seed, 0)
        self._world_size = arguments.whole_number("world_size", world_size, 1)
        self._rank = arguments.whole_number("rank", rank, 0)
        if rank >= world_size:
            raise ValueError(f"`rank` must be below `world_size`; found {rank} and {world_size}.")
        batches = max(
            len(positive) / batch_size, negatives / (batch_size - min_positives), positives / (batch_size - 1)
        )
        self._length = math.ceil(batches / world_size)
        self._epoch = 0

    def set_epoch(self, epoch: int) -> None:
        """Choose the next epoch's order, as when resuming."""
        self._epoch = arguments.whole_number("epoch", epoch, 0)

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[list[int]]:
        generator = np.random.default_rng([self._seed, self._epoch])
        self._epoch += 1
        batches = self._length * self._world_size
        negatives = _deal(self._classes[0], batches, 1, generator)
        # Reversed, so that the batches with an extra positive are those without an extra negative.
        positives = _deal(self._classes[1], batches, self._min_positives, generator)[::-1]
        for batch in generator.permutation(batches)[self._rank :: self._world_size]:
            yield generator.permutation(np.concatenate([negatives[batch], positives[batch]])).tolist()


def _numbers(labels: NDArray | Sequence[float]) -> NDArray:
    try:
        return np.array(labels, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"`labels` must be 0 or 1: {error}") from None


def _deal(rows: NDArray, hands: int, fewest: int, generator: np.random.Generator) -> list[NDArray]:
    total = max(len(rows), hands * fewest)
    passes = [generator.permutation(rows) for _ in range(math.ceil(total / len(rows)))]
    return np.array_split(np.concatenate(passes)[:total], hands)
