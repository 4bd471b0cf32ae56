"""What every learner takes: arrays, and runs that say which of their rows train, validate and test."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from rollbench.base.mixed import Inputs, Mixed
from rollbench.base.settings import Block

if TYPE_CHECKING:
    from scipy.sparse import csr_array

UNUSED, TRAIN, VALIDATION, TEST = -1, 0, 1, 2


@dataclass(frozen=True, eq=False)
class Arrays:
    #: Float32 (rows, features) with NaN for a missing value, or uint8 images (rows, 3, height, width).
    features: np.ndarray
    #: Int8, 0 or 1: the best that are known. A run has its own, which may be worse.
    labels: np.ndarray
    #: Stretches of the features that are scaled as a whole, such as one embedding.
    blocks: Sequence[Block] = ()
    #: How much each row counts, with a mean of 1.
    weights: np.ndarray | None = None
    #: Integers: rows that share one are held out together.
    groups: np.ndarray | None = None

    #: The rest reaches a learner as a few scores, through `summarising.fit_runs`.
    sparse: "csr_array | None" = None
    #: Among the sparse features: the terms of each text, and the values of each column of many categories.
    terms: Sequence[Block] = ()
    categories: Sequence[Block] = ()
    #: Among the dense ones.
    embeddings: Sequence[Block] = ()

    @property
    def inputs(self) -> Inputs:
        return self.features if self.sparse is None else Mixed(self.features, self.sparse)

    def weights_of(self, rows: np.ndarray) -> np.ndarray | None:
        return None if self.weights is None else self.weights[rows]


@dataclass(frozen=True, eq=False)
class Run:
    seed: int
    #: For every row of the data: its part, and its label as this run sees it.
    parts: np.ndarray
    labels: np.ndarray

    def rows(self, part: int) -> np.ndarray:
        return np.flatnonzero(self.parts == part)

    def has_both_classes(self) -> bool:
        return all(len(np.unique(self.labels[self.parts == part])) == 2 for part in (TRAIN, VALIDATION))

    def checksum(self) -> str:
        """Equal for two runs only if they train, choose and test on the same rows and labels."""
        return hashlib.sha256(np.array([self.parts, self.labels], dtype=np.int8).data).hexdigest()[:12]
