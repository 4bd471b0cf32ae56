"""Which rows to check, and how many unchecked rows each checked one stands for.

Throughout, `checked` holds each row's checked label, or -1.
"""

import numpy as np

from rollbench.model.review.sampling.strata import Strata


def pick(
    strata: Strata, chances: np.ndarray, checked: np.ndarray, count: int, generator: np.random.Generator
) -> np.ndarray:
    """Up to `count` rows that nobody has checked, shuffled. `chances` are those of a yes."""
    wanted = _share_out(strata, chances, strata.total(checked >= 0), count)
    shuffled = generator.permutation(len(checked))
    shuffled = shuffled[checked[shuffled] < 0]
    stratum_of = strata.of_row[shuffled]
    picked = [shuffled[stratum_of == stratum][:number] for stratum, number in enumerate(wanted)]
    return generator.permutation(np.concatenate([shuffled[:0], *picked]))


def _share_out(strata: Strata, chances: np.ndarray, done: np.ndarray, count: int) -> np.ndarray:
    """How many more checks each stratum gets. Each check goes where it takes away the most variance."""
    worth = strata.total(strata.rows.worth(chances))
    room = np.minimum(strata.sizes - done, count).astype(int)
    stratum = np.repeat(np.arange(len(room)), room)
    before = done[stratum] + np.arange(len(stratum)) - (room.cumsum() - room)[stratum]
    gain = worth[stratum] ** 2 / (np.maximum(before, 1e-9) * (before + 1))
    return np.bincount(stratum[np.argsort(-gain, kind="stable")[:count]], minlength=len(room))


def weights(strata: Strata, checked: np.ndarray) -> np.ndarray:
    """0 for an unchecked row. A stratum that is checked whole keeps a little, to inform its neighbours."""
    done = strata.total(checked >= 0)
    return strata.spread((strata.sizes - done + 0.5) / np.maximum(done, 1)) * (checked >= 0)
