"""The posterior says how many of a stratum's rows get a yes. These say which of its rows are likelier to."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import expit, log_expit, softmax

#: By how much the random effects' spreads are multiplied. The checks choose among these.
_SCALES = np.array([1.2, 1.7, 2.4])
#: One class may be far from all the others, so an effect's errors have Student's tails, up to a point.
_DEGREES, _LONGEST_TAIL = 4, 3
#: The time grows with the cube of the effects. Those that the fewest checks bear on keep their prior.
_MOST_EFFECTS = 400


class Regression(NamedTuple):
    mode: np.ndarray
    covariance: np.ndarray
    #: The logarithm of the labels' chance under the prior, by Laplace's approximation.
    evidence: float


def regression(
    regressors: np.ndarray, labels: np.ndarray, means: np.ndarray, spreads: np.ndarray
) -> Regression:
    """A logistic regression whose coefficients have normal priors."""
    coefficients = np.zeros(len(means))
    for _ in range(20):
        chances = expit(regressors @ coefficients)
        curvature = (regressors.T * chances * (1 - chances)) @ regressors + np.diag(spreads**-2.0)
        slope = (labels - chances) @ regressors - (coefficients - means) / spreads**2
        coefficients += (step := np.linalg.solve(curvature, slope))
        if np.abs(step).max(initial=0) < 1e-4:
            break
    fit = log_expit(np.where(labels, 1, -1) * (regressors @ coefficients)).sum()
    cost = (((coefficients - means) / spreads) ** 2).sum() + np.linalg.slogdet(curvature)[1]
    return Regression(coefficients, np.linalg.inv(curvature), float(fit - cost / 2 - np.log(spreads).sum()))


class Term(NamedTuple):
    """Some columns of a regression, with the prior of their coefficients."""

    columns: sparse.csr_array
    spread: float
    #: None for random effects. They lie around 0, and their spread is itself unsure.
    means: np.ndarray | None = None


def draw_effects(
    terms: Sequence[Term], labels: np.ndarray, draws: int, generator: np.random.Generator
) -> np.ndarray:
    """(columns, draws): a logistic regression's coefficients. The `labels` are of the terms' first rows."""
    regressors = sparse.hstack([term.columns[: len(labels)] for term in terms], format="csr")
    widths = [term.columns.shape[1] for term in terms]
    spreads = np.repeat([term.spread for term in terms], widths)
    is_random, means = np.repeat([term.means is None for term in terms], widths), np.zeros(sum(widths))
    means[~is_random] = np.concatenate([term.means for term in terms if term.means is not None])
    checks = (regressors != 0).sum(0)
    fitted = np.lexsort((-checks, is_random))[:_MOST_EFFECTS]
    fitted = fitted[checks[fitted] > 0]
    scaled, dense = spreads * _SCALES[:, None] ** is_random, regressors[:, fitted].toarray()
    fits = [regression(dense, labels, means[fitted], own[fitted]) for own in scaled]
    chosen = generator.choice(len(fits), draws, p=softmax([fit.evidence for fit in fits]))
    noise = generator.normal(size=(len(means), draws))
    centres, errors = np.tile(means[:, None], draws), noise * scaled[chosen].T
    for place, fit in enumerate(fits):
        own = np.ix_(fitted, chosen == place)
        centres[own], errors[own] = fit.mode[:, None], np.linalg.cholesky(fit.covariance) @ noise[own]
    tails = np.sqrt(_DEGREES / generator.chisquare(_DEGREES, noise.shape))
    return centres + errors * tails.clip(max=_LONGEST_TAIL)


def with_means(
    leaning: np.ndarray, shares: np.ndarray, stratum: np.ndarray, sizes: np.ndarray, steps: int = 5
) -> np.ndarray:
    """(draws, cells): chances whose log odds differ by `leaning`, and whose mean is their stratum's share."""
    members = (stratum[:, None] == np.arange(shares.shape[1])) * sizes[:, None]
    members = (members / np.maximum(members.sum(0), 1e-9)).astype(leaning.dtype)
    shares = shares.clip(1e-9, 1 - 1e-9)
    wanted = factors = shares / (1 - shares)
    odds = np.exp(leaning, order="C")
    for _ in range(steps + 1):
        odds *= factors.astype(odds.dtype).take(stratum, axis=1)
        chances = odds.clip(max=1e20, out=odds) / (1 + odds)
        means = (chances @ members).astype(float).clip(1e-12, 1 - 1e-12)
        factors = (wanted * (1 - means) / means).clip(max=1e9)
    return chances
