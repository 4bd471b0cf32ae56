"""A learner's scores where some of its runs failed or are missing.

A mean over the runs that are left would rise with each hard split that a learner loses. So a gap gets the
mean of the learners that have every seed, plus this learner's usual distance from them on that data set.
"""

import numpy as np

from rollbench.stats.paired import mean_of


def typical_of(field: np.ndarray) -> np.ndarray:
    """`field` has learners as its first axis, and seeds as its last."""
    has_run = ~np.isnan(field)
    is_complete = (has_run == has_run.any(0)).all(-1, keepdims=True)
    return mean_of(np.where(is_complete, field, np.nan), 0)


def allowing_for_gaps(own: np.ndarray, typical: np.ndarray) -> np.ndarray:
    expected = typical + mean_of(own - typical, -1)[..., None]
    return np.where(np.isnan(own), np.clip(expected, 0, 1), own)
