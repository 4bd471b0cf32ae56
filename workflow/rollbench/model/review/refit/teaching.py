"""Learn from the checked rows where the labels go wrong. A rule makes the same mistake on all like rows.

The log odds of the true label are a regression on the given label and the held-out score, plus a Gaussian
process on the features. Laplace's approximation gives the posterior, and each check's loss if left out.
Several variances of the process are averaged by those losses, so that a faint pattern counts a little.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from scipy import linalg
from scipy.special import expit, log_expit, softmax
from sklearn.utils.extmath import randomized_svd

from rollbench.base.mixed import Inputs, dense_of, sparse_of
from rollbench.base.randomness import stream
from rollbench.learners.data import TRAIN, VALIDATION, Run
from rollbench.model.fitting.columns import by_class
from rollbench.model.fitting.held_out import HeldOut

#: Of each coefficient of the regression, and the choices for that of the process.
_REGRESSION_VARIANCE, _VARIANCES = 4, (0, 5, 20, 80)
#: The nats that the process must save on all checks together, for the mistakes to have a pattern.
_PATTERN = 3
#: A variance with a smaller share of the average is not worth its time.
_NEGLIGIBLE = 0.01
#: A row weighs as the chance that its label is right, to this power.
_POWER = 1.5
#: Few checks share a rare term, but they do share the leading directions of all terms.
_TOPICS = 100
#: Beside terms, so many other columns count as much as the terms do.
_COLUMNS = 20
#: The time grows with the cube of the checks.
_MOST_CHECKS, _SAMPLE, _ROWS_AT_ONCE = 800, 4000, 10_000


@dataclass(frozen=True, eq=False)
class _Posterior:
    variance: float
    #: The checks' weights in the mean, and the inverse of their covariance with its noise.
    weights: np.ndarray
    inverse: np.ndarray
    loss: float

    def chances(self, covariances: np.ndarray, prior_variances: np.ndarray) -> np.ndarray:
        """Of rows that have these covariances with the checks."""
        variances = prior_variances - (covariances @ self.inverse * covariances).sum(1)
        return expit(_moderated(covariances @ self.weights, variances))


class BaseTeacher(ABC):
    """Turns a model of the true label into lessons. It is the same for any number of classes."""

    def __init__(self, likeness: "Likeness", first: HeldOut, checked: np.ndarray) -> None:
        """`first` has learnt from no check. Trusted rows are no sample, and speak only for themselves."""
        checked = np.where(checked < first.class_count, checked, -1)  # No model can be taught a new class.
        self._first, self._likeness, self._known = first, likeness, np.maximum(checked, first.trusted)
        self._checks = stream(0, "review").permutation(np.flatnonzero(checked >= 0))[:_MOST_CHECKS]
        #: Of the lessons so far: whether any saw a pattern, and the rows whose label any changed for it.
        self.saw_a_pattern, self.relabelled = False, np.zeros(len(checked), dtype=bool)

    def lesson(self, run: Run) -> tuple[np.ndarray, np.ndarray]:
        """Labels and weights for a run. One check reaches many rows, so those of its test rows are hidden.

        Learners take no chances as labels. With a pattern, each class gets as many rows as it should have.
        Without one, that would only drop a class's rows that score low, which teach the most.
        """
        is_seen = np.isin(run.parts, (TRAIN, VALIDATION))
        chances, has_pattern = self.chances(is_seen)
        labels = np.where(is_seen & (self._known >= 0), self._known, self._first.labels).astype(np.int8)
        if has_pattern:
            likely = self._as_many_as_expected(chances, is_seen).astype(np.int8)
            self.saw_a_pattern = True
            self.relabelled |= is_seen & (likely != labels)
            labels = likely
        return labels, weights_of(labels, by_class(chances)[np.arange(len(labels)), labels], is_seen)

    @abstractmethod
    def chances(self, is_seen: np.ndarray) -> tuple[np.ndarray, bool]:
        """Of the truth, in the shape of the scores, and whether the mistakes have a pattern. Only the checks
        of the rows that are seen have a say."""

    @abstractmethod
    def _as_many_as_expected(self, chances: np.ndarray, is_seen: np.ndarray) -> np.ndarray:
        """Labels. The likeliest class of each row would leave a rare class with hardly any."""


class Teacher(BaseTeacher):
    """For two classes."""

    def __init__(self, likeness: "Likeness", first: HeldOut, checked: np.ndarray) -> None:
        super().__init__(likeness, first, checked)
        signs, scores = (
            2.0 * first.labels - 1,
            (first.scores - first.scores.mean()) / (first.scores.std() or 1),
        )
        self._regressors = np.column_stack([np.ones(len(signs)), signs, scores, signs * scores])
        self._among_checks = likeness.between(self._checks, self._checks)

    def _as_many_as_expected(self, chances: np.ndarray, is_seen: np.ndarray) -> np.ndarray:
        return chances > np.quantile(chances[is_seen], 1 - chances[is_seen].mean()).clip(0.01, 0.99)

    def chances(self, is_seen: np.ndarray) -> tuple[np.ndarray, bool]:
        places = np.flatnonzero(is_seen[self._checks])
        fits = [self._fit(places, variance) for variance in _VARIANCES]
        shares = softmax([-fit.loss - _PATTERN * (fit.variance > 0) for fit in fits])
        likely = {fit: share for fit, share in zip(fits, shares, strict=True) if share > _NEGLIGIBLE}
        checks, pieces = self._checks[places], []
        for rows in np.array_split(np.arange(len(is_seen)), len(is_seen) // _ROWS_AT_ONCE + 1):
            regressors, likeness = self._regressors[rows], self._likeness.between(rows, checks)
            shared = _REGRESSION_VARIANCE * regressors @ self._regressors[checks].T
            own = _REGRESSION_VARIANCE * (regressors**2).sum(1)
            each = [fit.chances(shared + fit.variance * likeness, own + fit.variance) for fit in likely]
            pieces.append(np.average(each, axis=0, weights=list(likely.values())))
        chances = np.where(is_seen & (self._known >= 0), self._known, np.concatenate(pieces))
        return chances, fits[shares.argmax()].variance > 0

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


def weights_of(labels: np.ndarray, chances_right: np.ndarray, is_seen: np.ndarray) -> np.ndarray:
    """For any number of classes. Each keeps its total weight, however doubtful all its labels are."""
    weights = chances_right**_POWER + 1e-4
    for label in np.unique(labels[is_seen]):
        weights[labels == label] /= weights[is_seen & (labels == label)].mean()
    return weights


def _moderated(means: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """The log odds of the mean chance, where the log odds are themselves unsure."""
    return means / np.sqrt(1 + np.pi * np.maximum(variances, 0) / 8)


class Likeness:
    """The cosine between rows, in their ranks within each column, their terms, and their terms' topics.

    Without terms, half of it is nearness: a table's mistakes may lie in a region that no line marks off.
    """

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
        self._mean_distance = 2 * (self._lengths**2).mean()  # Squared, as all distances here.

    def between(self, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
        products = (
            self._dense[rows] @ self._dense[others].T
            + (self._sparse[rows] @ self._sparse[others].T).toarray()
        )
        cosines = products.astype(float) / np.outer(self._lengths[rows], self._lengths[others])
        if self._sparse.nnz:
            return cosines
        distances = self._lengths[rows, None] ** 2 + self._lengths[others] ** 2 - 2 * products
        return (cosines + np.exp(-distances / self._mean_distance)) / 2
