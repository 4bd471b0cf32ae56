"""Blocks of features, such as a text's, which are scaled as a whole and never column by column."""

from collections.abc import Sequence

import numpy as np

from rollbench.base.settings import Block


def scales_of(spreads: np.ndarray, blocks: Sequence[Block]) -> np.ndarray:
    """What standardises each column. One that never varies has taught nothing, so it is silenced."""
    shared = spreads.copy()
    for start, stop in blocks:
        shared[start:stop] = np.sqrt(np.square(spreads[start:stop]).mean())
    return np.divide(1, shared, out=np.zeros_like(shared), where=spreads > 0)
