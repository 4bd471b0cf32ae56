"""From the checks in each stratum to the share of true positives in it, with its uncertainty.

A stratum has about ten checks, too few to stand alone. So among rows of one given label, the log odds of a
true positive are taken to be a random walk from each stratum to the next, which tends to rise with the
score. On a grid of log odds that is a hidden Markov chain, whose posterior can be drawn exactly.
"""

import numpy as np
from scipy.special import expit, log_expit

from rollbench.model.review.sampling.strata import Strata

_GRID, _SPACING = np.linspace(-10, 10, 51, retstep=True)
_STEPS = _GRID[None, :] - _GRID[:, None]
#: The walk's variance at each step, and what each unit of height adds to it.
_ROUGHNESS, _ROUGHNESS_A_UNIT = 0.1, 0.5
#: How fast it may rise with the height. The checks choose among these.
_SLOPES = (0.0, 0.3, 0.6, 1.2)
#: It starts at the stratum that the model doubts most, with Beta(a, a) for that stratum's share.
_START = 0.35
#: No table follows the walk exactly. Counting each check as less than one widens the intervals for that.
_CHECK_COUNTS = 0.75
#: Past the last mistake that the checks have found there may be none at all, which no walk quite reaches.
_NO_MORE_MISTAKES = 0.06
_DRAWS = 2000


def draw_shares(
    strata: Strata, is_yes: np.ndarray, weights: np.ndarray, generator: np.random.Generator
) -> np.ndarray:
    """(draws, strata). `weights` say how many rows each check stands for, and are 0 for the other rows.

    The strata may be others than those that drew the rows. The weights then differ within a stratum, and its
    checks count for less (Kish's effective size).
    """
    scale = strata.total(weights) / np.maximum(strata.total(weights**2), 1e-300)
    checks, positives = (scale * strata.total(weights * rows) for rows in (1, is_yes))
    evidence = np.outer(positives, log_expit(_GRID)) + np.outer(checks - positives, log_expit(-_GRID))
    likelihood = np.exp(_CHECK_COUNTS * (evidence - evidence.max(1, keepdims=True)))
    mistakes = np.where(strata.labels, checks - positives, positives) > 1e-9
    shares = np.empty((_DRAWS, len(checks)))
    has_no_more = generator.random(_DRAWS) < _NO_MORE_MISTAKES
    for chain in strata.chains:
        points = _walks(strata.heights[chain], likelihood[chain], generator)
        shares[:, chain] = expit(_GRID[points] + _SPACING * (generator.random(points.shape) - 0.5))
        past_the_last = chain[np.flatnonzero(mistakes[chain]).max(initial=-1) + 1 :]
        shares[np.ix_(has_no_more, past_the_last)] = strata.labels[chain[0]]
    return shares


def _transitions(rise: float) -> np.ndarray:
    """For each slope, from each point of the grid to each. Student's tails allow a sudden change."""
    variance = _ROUGHNESS + _ROUGHNESS_A_UNIT * abs(rise)
    spread = 1 + (_STEPS - np.reshape(_SLOPES, (-1, 1, 1)) * rise) ** 2 / (5 * variance)
    density = 1 / (spread * spread * spread)
    return density / density.sum(-1, keepdims=True)


def _walks(heights: np.ndarray, likelihood: np.ndarray, generator: np.random.Generator) -> np.ndarray:
    """Each stratum's point of the grid: filter backwards, then draw the slope, and the points forwards."""
    ahead, steps = np.tile(likelihood[-1], (len(_SLOPES), 1)), []
    for rise, own in zip(np.diff(heights)[::-1], likelihood[-2::-1], strict=True):
        steps.append(_transitions(rise) * ahead[:, None, :])
        ahead = own * steps[-1].sum(-1)
        ahead /= ahead.max()
    start = (ahead * (expit(_GRID) * expit(-_GRID)) ** _START).ravel()
    slope, point = np.divmod(generator.choice(len(start), _DRAWS, p=start / start.sum()), len(_GRID))
    points = [point]
    for step in reversed(steps):
        points.append(
            _draw_from_rows(step.reshape(-1, len(_GRID)), slope * len(_GRID) + points[-1], generator)
        )
    return np.stack(points, axis=1)


def _draw_from_rows(weights: np.ndarray, rows: np.ndarray, generator: np.random.Generator) -> np.ndarray:
    """A column for each of `rows`. Row r's cumulative weights run from r to r + 1, so one search serves."""
    cumulative = (weights / weights.sum(1, keepdims=True)).cumsum(1) + np.arange(len(weights))[:, None]
    found = np.searchsorted(cumulative.ravel(), rows + generator.random(len(rows)))
    return np.clip(found - rows * len(_GRID), 0, len(_GRID) - 1)
