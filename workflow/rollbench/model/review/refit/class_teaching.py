"""Learn from the checked rows where the labels of more than two classes go wrong.

Each class's log odds are a regression on the given label and the held-out probabilities, which all classes
share, plus a Gaussian process on the label and the features. A model for each class against the rest would
have to learn from that class's few checks alone how far labels can be trusted.
"""

from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from rollbench.model.review.refit.teaching import BaseTeacher

#: The priors of the slopes: for the label, for the probabilities' logarithms, and for doubt in the label.
_SLOPES, _SLOPE_VARIANCE = np.array([1.0, 1.0, 0.0]), 4
#: Of the process on the features, and the nats that it must save on the checks for there to be a pattern.
_VARIANCE, _PATTERN, _FOLDS = 12, 3, 4
#: The process keeps its leading directions. Each has a coefficient for every class.
_DIRECTIONS = 200
_ROWS_AT_ONCE = 10_000


class ClassTeacher(BaseTeacher):
    def chances(self, is_seen: np.ndarray) -> tuple[np.ndarray, bool]:
        checks, is_known = self._checks[is_seen[self._checks]], is_seen & (self._known >= 0)
        has_pattern = self._loss(checks, 0) - self._loss(checks, _VARIANCE) > _PATTERN
        model = self._fit(checks, _VARIANCE * has_pattern)
        parts = np.array_split(np.arange(len(is_seen)), len(is_seen) // _ROWS_AT_ONCE + 1)
        chances = np.concatenate([np.exp(model(rows), dtype=np.float32) for rows in parts])
        chances *= self._first.learnable(np.where(is_known, self._known, -1))
        chances /= chances.sum(1, keepdims=True)
        chances[is_known] = np.eye(chances.shape[1])[self._known[is_known]]
        return chances, has_pattern

    def _as_many_as_expected(self, chances: np.ndarray, is_seen: np.ndarray) -> np.ndarray:
        seen, favour = chances[is_seen], np.ones(chances.shape[1], np.float32)
        for _ in range(15):
            given = np.bincount((seen * favour).argmax(1), minlength=len(favour))
            favour *= ((seen.sum(0) + 3) / (given + 3)) ** 0.3
        return (chances * favour).argmax(1)

    def _loss(self, checks: np.ndarray, variance: float) -> float:
        """Of each check, while its fold is left out."""
        folds, loss = np.arange(len(checks)) % _FOLDS, 0.0
        for fold in np.unique(folds):
            out = checks[folds == fold]
            loss -= self._fit(checks[folds != fold], variance)(out)[
                np.arange(len(out)), self._known[out]
            ].sum()
        return float(loss)

    def _regressors(self, rows: np.ndarray) -> np.ndarray:
        """(slopes, rows, classes)."""
        logs = np.log(self._first.probabilities[rows].clip(1e-6))
        is_label = np.eye(logs.shape[1])[self._first.labels[rows]]
        return np.stack([is_label, logs, is_label * (logs - logs.max(1, keepdims=True))])

    def _kernel(self, rows: np.ndarray, checks: np.ndarray, variance: float) -> np.ndarray:
        of_labels = 1.0 + (self._first.labels[rows, None] == self._first.labels[checks])
        return of_labels + variance * self._likeness.between(rows, checks) if variance else of_labels

    def _fit(self, checks: np.ndarray, variance: float) -> Callable[[np.ndarray], np.ndarray]:
        """The posterior's mode. It gives the logarithms of any rows' chances."""
        sizes, directions = np.linalg.eigh(self._kernel(checks, checks, variance))
        kept = np.flatnonzero(sizes > 1e-4)[-_DIRECTIONS:]
        # In these units each parameter moves the likelihood about as much, and few steps are needed.
        units, slope_unit = 1 / np.sqrt(1 + sizes[kept, None] / 10), 0.2
        basis = directions[:, kept] * np.sqrt(sizes[kept]) * units.T
        regressors, count = self._regressors(checks), self._first.class_count
        answers = np.eye(count)[self._known[checks]]

        def unpacked(parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            return parameters[: len(_SLOPES)] * slope_unit, parameters[len(_SLOPES) :].reshape(-1, count)

        def objective(parameters: np.ndarray) -> tuple[float, np.ndarray]:
            shifts, process = unpacked(parameters)
            logs = log_softmax(np.tensordot(_SLOPES + shifts, regressors, 1) + basis @ process, axis=1)
            errors, pulls = np.exp(logs) - answers, process * units**2
            cost = (shifts @ shifts / _SLOPE_VARIANCE + np.vdot(process, pulls)) / 2 - np.vdot(logs, answers)
            along = np.tensordot(regressors, errors, 2) + shifts / _SLOPE_VARIANCE
            return float(cost), np.append(slope_unit * along, basis.T @ errors + pulls)

        start, limits = np.zeros(len(_SLOPES) + len(kept) * count), {"ftol": 1e-5, "maxiter": 60}
        shifts, process = unpacked(minimize(objective, start, jac=True, method="L-BFGS-B", options=limits).x)
        weights = basis / sizes[kept] @ process
        return lambda rows: log_softmax(
            np.tensordot(_SLOPES + shifts, self._regressors(rows), 1)
            + self._kernel(rows, checks, variance) @ weights,
            axis=1,
        )
