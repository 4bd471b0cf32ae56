"""How far a rerun is from the published runs."""

from dataclasses import dataclass

import numpy as np

from rollbench.bench.analysis.panel import AUC
from rollbench.bench.analysis.results import Results
from rollbench.bench.metrics.against_published import AS_PUBLISHED, PUBLISHED_AUC


@dataclass(frozen=True)
class Distance:
    """Of one learner, over the runs that failed neither here nor there."""

    loss: str
    runs: int
    here: float
    published: float
    #: The largest difference in one run's test AUC.
    largest: float


@dataclass(frozen=True)
class Agreement:
    distances: list[Distance]
    #: Whether every run had the published data, rows and labels.
    is_like_for_like: bool
    #: Runs that failed here or there, but not in both.
    unpaired: int


def agreement(results: Results) -> Agreement | None:
    """None unless these are the results of a rerun."""
    if PUBLISHED_AUC not in results.metrics.column_names:
        return None
    here, published = results.column(AUC), results.metrics[PUBLISHED_AUC].to_numpy()
    paired, distances = ~np.isnan(here - published), []
    for loss in results.learners:
        rows = paired & (results.column("loss") == loss)
        if rows.any():
            ours, theirs = here[rows], published[rows]
            distances.append(
                Distance(loss, len(ours), ours.mean(), theirs.mean(), np.abs(ours - theirs).max())
            )
    unpaired = int((np.isnan(here) != np.isnan(published)).sum())
    return Agreement(distances, all(results.metrics[AS_PUBLISHED].to_pylist()), unpaired)
