"""The random draws of training. Runs with the same seed share them, whatever else is in the stack."""

import json
import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from rollbench.randomness import Purpose, stream

_LEVELS = 1 << 16


class Draws:
    def __init__(self, seeds: Sequence[int], purpose: Purpose) -> None:
        distinct, self.stream_of_run = np.unique(seeds, return_inverse=True)
        self.streams = [stream(int(seed), purpose) for seed in distinct]

    def keep(self, runs: np.ndarray) -> None:
        used, self.stream_of_run = np.unique(self.stream_of_run[runs], return_inverse=True)
        self.streams = [self.streams[position] for position in used]

    def permutations(self, size: int) -> np.ndarray:
        return np.array([rng.permutation(size) for rng in self.streams])[self.stream_of_run]

    def dropout(self, values: Tensor, rate: float) -> Tensor:
        """Dropout on values shaped (runs, ...). A mask entry costs 16 random bits."""
        if not rate:
            return values
        size = math.prod(values.shape[1:])
        words = np.array([rng.bit_generator.random_raw((size + 3) // 4) for rng in self.streams])
        kept = (words.view(np.uint16)[:, :size] >= round(rate * _LEVELS))[self.stream_of_run]
        mask = torch.from_numpy(kept.view(np.uint8)).to(values.device).to(values.dtype)
        return values * mask.mul_(1 / (1 - rate)).view(values.shape)

    def state_dict(self) -> str:
        return json.dumps([rng.bit_generator.state for rng in self.streams])

    def load_state_dict(self, state: str) -> None:
        for rng, saved in zip(self.streams, json.loads(state), strict=True):
            rng.bit_generator.state = saved
