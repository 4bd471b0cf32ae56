"""Learn from the checked rows where the labels go wrong. A rule makes the same mistake on all like rows.

The log odds of the true label are a regression on the given label and the held-out score, plus a Gaussian
process on the features. Laplace's approximation gives the posterior, and each check's loss if left out.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import linalg
from scipy.special import expit, log_expit
from sklearn.utils.extmath import randomized_svd

from rollbench.base.mixed import Inputs, dense_of, sparse_of
from rollbench.base.randomness import stream
from rollbench.learners.data import TRAIN, VALIDATION, Run
from rollbench.model.fitting.held_out import HeldOut

#: Of each coefficient of the regression, and the choices for that of the process.
_REGRESSION_VARIANCE, _VARIANCES = 4, (3, 10, 30)
#: The nats that the process must save on all checks together, for the mistakes to have a pattern.
_PATTERN = 3
#: Few checks share a rare term, but they do share the leading directions of all terms.
_TOPICS = 100
#: Beside terms, so many other columns count as much as the terms do.
_COLUMNS = 20
#: The time grows with the cube of the checks.
_MOST_CHECKS, _SAMPLE, _ROWS_AT_ONCE = 800, 4000, 10_000


@dataclass(frozen=True)
class _Posterior:
    variance: float
    #: The checks' weights in the mean, and the inverse of their covariance with its noise.
    weights: np.ndarray
    inverse: np.ndarray
    loss: float


class Teacher:
    def __init__(self, inputs: Inputs, first: HeldOut, checked: np.ndarray) -> None:
        """`first` has learnt from no check. Trusted rows are no sample, and speak only for themselves."""
        self._given, self._known = first.labels, np.maximum(checked, first.trusted)
        self._checks = stream(0, "review").permutation(np.flatnonzero(checked >= 0))[:_MOST_CHECKS]
        signs, scores = (
            2.0 * first.labels - 1,
            (first.scores - first.scores.mean()) / (first.scores.std() or 1),
        )
        self._regressors = np.column_stack([np.ones(len(signs)), signs, scores, signs * scores])
        self._likeness = _Likeness(inputs)
        self._among_checks = self._likeness.between(self._checks, self._checks)

    @cached_property
    def sees_a_pattern(self) -> bool:
        every = np.arange(len(self._checks))
        return self._fit(every, 0).loss - self._best(every).loss >= _PATTERN

    def relabelled(self) -> int:
        """How many labels of unchecked rows the checks change."""
        labels, _ = self._soft_labels(np.ones(len(self._known), dtype=bool))
        return int(((labels != self._given) & (self._known < 0)).sum())

    def lesson(self, run: Run) -> tuple[np.ndarray, np.ndarray]:
        """Labels and weights for a run. One check reaches many rows, so those of its test rows are hidden."""
        return self._soft_labels(np.isin(run.parts, (TRAIN, VALIDATION)))

    def _soft_labels(self, is_seen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Learners take no chances as labels. So as many rows as should be positive get that label, and a row
        weighs more the further its chance is from the cut."""
        chances = np.where(is_seen & (self._known >= 0), self._known, self._chances(is_seen))
        cut = np.quantile(chances[is_seen], 1 - chances[is_seen].mean()).clip(0.01, 0.99)
        weights = (chances - cut) ** 2 + 1e-4
        return (chances > cut).astype(np.int8), weights / weights[is_seen].mean()

    def _chances(self, is_seen: np.ndarray) -> np.ndarray:
        fit = self._best(places := np.flatnonzero(is_seen[self._checks]))
        checks, chances = self._checks[places], []
        for rows in np.array_split(np.arange(len(is_seen)), len(is_seen) // _ROWS_AT_ONCE + 1):
            regressors = self._regressors[rows]
            covariances = _REGRESSION_VARIANCE * regressors @ self._regressors[checks].T
            covariances += fit.variance * self._likeness.between(rows, checks)
            prior = _REGRESSION_VARIANCE * (regressors**2).sum(1) + fit.variance
            variances = prior - (covariances @ fit.inverse * covariances).sum(1)
            chances.append(expit(_moderated(covariances @ fit.weights, variances)))
        return np.concatenate(chances)

    def _best(self, places: np.ndarray) -> _Posterior:
        return min((self._fit(places, variance) for variance in _VARIANCES), key=lambda fit: fit.loss)

    def _fit(self, places: np.ndarray, variance: float) -> _Posterior:
        regressors, labels = self._regressors[self._checks[places]], self._known[self._checks[places]]
        kernel = _REGRESSION_VARIANCE * regressors @ regressors.T
        kernel += variance * self._among_checks[np.ix_(places, places)]
        log_odds = np.zeros(len(labels))
        for _ in range(30):
            noises = 1 / np.maximum(expit(log_odds) * expit(-log_odds), 1e-6)
            targets = log_odds + (labels - expit(log_odds)) * noises
            factor = linalg.cho_factor(kernel + np.diag(noises))
            weights = linalg.cho_solve(factor, targets)
            log_odds, before = kernel @ weights, log_odds
            if np.allclose(log_odds, before, atol=1e-3):
                break
        inverse = linalg.cho_solve(factor, np.eye(len(labels)))
        left_out = _moderated(targets - weights / inverse.diagonal(), 1 / inverse.diagonal() - noises)
        return _Posterior(variance, weights, inverse, float(-log_expit((2 * labels - 1) * left_out).sum()))


def _moderated(means: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """The log odds of the mean chance, where the log odds are themselves unsure."""
    return means / np.sqrt(1 + np.pi * np.maximum(variances, 0) / 8)


class _Likeness:
    """The cosine between rows, in their ranks within each column, their terms, and their terms' topics."""

    def __init__(self, inputs: Inputs) -> None:
        dense, self._sparse = dense_of(inputs), sparse_of(inputs)
        sample = stream(0, "review").permutation(len(dense))[:_SAMPLE]
        self._dense = np.empty(dense.shape, np.float32)
        for place, column in enumerate(dense.T):
            ordered = np.sort(column[sample])  # A missing value ranks last.
            self._dense[:, place] = sum(np.searchsorted(ordered, column, side) for side in ("left", "right"))
        self._dense -= self._dense.mean(0)
        self._dense /= np.where((spreads := self._dense.std(0)) > 0, spreads, 1)
        self._dense /= np.sqrt(max(dense.shape[1], _COLUMNS))
        squares = (self._sparse * self._sparse).sum(1)
        if self._sparse.nnz:
            *_, directions = randomized_svd(self._sparse[sample], _TOPICS, n_iter=2, random_state=0)
            topics = self._sparse @ directions.T
            topics -= topics.mean(0)
            topics *= np.sqrt(squares / np.maximum((topics**2).sum(1), 1e-12))[:, None]
            self._dense = np.hstack([self._dense, topics], dtype=np.float32)
        self._lengths = np.sqrt(squares + (self._dense**2).sum(1)).clip(1e-6)

    def between(self, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
        products = (
            self._dense[rows] @ self._dense[others].T
            + (self._sparse[rows] @ self._sparse[others].T).toarray()
        )
        return products.astype(float) / np.outer(self._lengths[rows], self._lengths[others])
