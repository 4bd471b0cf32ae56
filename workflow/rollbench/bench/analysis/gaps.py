"""A learner's scores where some of its runs failed or are missing."""

import numpy as np

from rollbench.stats.paired import mean_of


def allowing_for_gaps(own: np.ndarray, field: np.ndarray) -> np.ndarray:
    """`own` has seeds as its last axis, and `field` has such an array for each learner.

    A mean over the runs that are left would rise with each hard split that a learner loses. So a gap gets the
    mean of the learners that have every seed, plus this learner's usual distance from them on that data set.
    """
    has_run = ~np.isnan(field)
    is_complete = (has_run == has_run.any(0)).all(-1, keepdims=True)
    typical = mean_of(np.where(is_complete, field, np.nan), 0)
    expected = typical + mean_of(own - typical, -1)[..., None]
    return np.where(np.isnan(own), np.clip(expected, 0, 1), own)
