"""A second account of the checks: one logistic curve in all the scores and the label, with no strata.

The strata's posterior pulls each of many small strata a little towards one half. Where the models and labels
together are nearly always right, those pulls add up, and its intervals alone would end below the truth.
"""

import numpy as np
from scipy.special import expit, log_expit, softmax

from rollbench.model.review.estimating.leaning import regression

#: The share of all draws that the curve gets if the checks fit it well.
_MOST_SHARE = 0.5
#: The priors' spreads: of a score's slope, of a label's level, and of a stratum's distance from the curve.
_SLOPE_SPREAD, _LEVEL_SPREAD, _MISFIT = 3, 6, 1
#: So many checks tell well enough whether it fits.
_MOST_CHECKS = 1500
_PROPOSALS, _PROPOSAL_WIDTH = 5000, 1.5


def draw_chances(
    of_checks: np.ndarray,
    answers: np.ndarray,
    strata: np.ndarray,
    of_cells: np.ndarray,
    draws: int,
    generator: np.random.Generator,
) -> np.ndarray:
    """(its share of the draws, cells). The regressors are the models' heights, and three for the label."""
    some = generator.permutation(len(answers))[:_MOST_CHECKS]
    regressors, answers, strata = of_checks[some], answers[some], strata[some]
    spreads = np.repeat([_SLOPE_SPREAD, _LEVEL_SPREAD], [regressors.shape[1] - 3, 3])
    curve = regression(regressors, answers, 0 * spreads, spreads)

    members = strata[:, None] == np.unique(strata)
    looser = np.append(spreads, [_MISFIT] * members.shape[1])
    with_strata = regression(np.column_stack([regressors, members]), answers, 0 * looser, looser)
    count = round(draws * _MOST_SHARE * expit(curve.evidence - with_strata.evidence))

    # Where the classes hardly overlap, the posterior leans to steeper curves than Laplace's normal does.
    noise = generator.normal(size=(_PROPOSALS, len(spreads)))
    proposals = curve.mode + _PROPOSAL_WIDTH * noise @ np.linalg.cholesky(curve.covariance).T
    fits = log_expit(proposals @ regressors.T * np.where(answers, 1, -1)).sum(1)
    weights = softmax(fits + (noise**2 - (proposals / spreads) ** 2).sum(1) / 2)
    return expit(generator.choice(proposals, count, p=weights) @ of_cells.T)
