"""Bring the fits of a refit to one scale, since each scores on its own."""

from collections.abc import Mapping

import numpy as np

from rollbench.base.mixed import Inputs
from rollbench.base.randomness import stream
from rollbench.learners.data import Run
from rollbench.learners.interface import Scorer
from rollbench.learners.scorers import Average
from rollbench.model.folds import Fold
from rollbench.model.saved import score_in_chunks

_REFERENCE_ROWS = 10_000


def on_one_scale(
    features: Inputs, scoring: list[Fold], members: list[Fold], scorers: Mapping[Run, Scorer]
) -> tuple[np.ndarray, Average]:
    """Every row's out-of-fold score, and the members' average.

    All fits are standardised on the same rows. By its own held-out rows, a fold that is one safe site or one
    calm year would look as risky as any other.
    """
    reference = features[stream(0, "folds").permutation(len(features))[:_REFERENCE_ROWS]]
    standardised = {
        run: Average.of([scorer], [score_in_chunks(scorer, reference)]) for run, scorer in scorers.items()
    }
    out_of_fold = np.empty(len(features))
    for run, rows in scoring:
        out_of_fold[rows] = score_in_chunks(standardised[run], features[rows])

    # The members trained on more of the reference rows, which trees score more boldly than new ones.
    found = np.concatenate([score_in_chunks(standardised[run], features[rows]) for run, rows in members])
    wanted = np.concatenate([out_of_fold[rows] for _, rows in members])
    stretch = wanted.std() / found.std() if min(wanted.std(), found.std()) > 1e-9 else 1.0
    shift = wanted.mean() - stretch * found.mean()

    parts = [standardised[run] for run, _ in members]
    weights = stretch * np.concatenate([part.weights for part in parts]) / len(parts)
    bias = stretch * np.mean([part.bias for part in parts]) + shift
    return out_of_fold, Average(tuple(scorers[run] for run, _ in members), weights, float(bias))
