"""Which rows to flag, where the user says how many alarms they can act on, or how many must be right."""

import numpy as np

from rollbench.base.errors import UserError


def check_wishes(precision: float | None, alarms: int | None) -> None:
    if precision is not None and alarms is not None:
        raise UserError("Give --precision or --alarms, as each sets the threshold.")
    if precision is not None and not 0 < precision < 1:
        raise UserError(f"--precision cannot be {precision:g}. It lies between 0 and 1, such as 0.8 for 80%.")


def alarms_for(precision: float, probabilities: np.ndarray) -> int:
    """The most rows, from the top, whose mean probability is that high."""
    means = np.sort(probabilities)[::-1].cumsum() / np.arange(1, len(probabilities) + 1)
    return int((means >= precision).sum())


def highest(scores: np.ndarray, count: int) -> np.ndarray:
    """A mask of so many rows. Of equal scores, the earlier row comes first."""
    flagged = np.zeros(len(scores), dtype=bool)
    flagged[np.argsort(-scores, kind="stable")[:count]] = True
    return flagged
