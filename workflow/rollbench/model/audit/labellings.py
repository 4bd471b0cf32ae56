"""Many ways in which the truth might label every row. All measures of all models come from the same ones.

A review's posterior says how many positives each stratum holds. The AUC and other thresholds also depend on
which of its rows they are, so within a stratum the odds lean towards the rows that score higher, as far as
the checks show that they do.
"""

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from rollbench.model.audit import one_curve
from rollbench.model.audit.scored import Scored
from rollbench.model.review.estimating.leaning import regression, with_means
from rollbench.model.review.estimating.truth import Truth
from rollbench.model.review.sampling.strata import Strata

_DRAWS = 1000
#: Rows of a stratum that are this close in every height form one cell, by the number of models.
_CELL_WIDTHS = {1: 0.1, 2: 0.7, 3: 1.5, 4: 2.2}
#: How fast the log odds rise with all the heights together, before any check, and how far each may differ.
_SLOPE, _SLOPE_SPREAD = 0.7, 0.5
#: How far the slopes within one stratum may be from those across the strata.
_MISFIT = 0.5
#: Those are themselves so much less sure than a regression takes them to be.
_DOUBT = 2
_LEVEL_SPREAD = 3
#: Another model's scores follow the posterior's walk less closely than those fitted to the labels.
_WIDER = 1.15


class Labellings:
    def __init__(
        self,
        scored: Scored,
        strata: Strata,
        checked: np.ndarray,
        weights: np.ndarray,
        generator: np.random.Generator,
    ) -> None:
        """`weights` say how many rows each check stands for."""
        self._checked = checked
        keys = strata.of_row.astype(np.int64) * 3 + checked + 1
        for steps in np.floor(scored.heights / _CELL_WIDTHS[len(scored.names)]).astype(np.int64):
            keys = keys * (np.ptp(steps) + 1) + steps - steps.min()
        self._cell = pd.factorize(keys, sort=True)[0]
        self._sizes = np.bincount(self._cell)
        answer, stratum = (self._mean(each).round().astype(int) for each in (checked, strata.of_row))
        is_open, rows = answer < 0, np.flatnonzero(checked >= 0)
        regressors = [*scored.heights, *(scored.labels == label for label in (-1, 0, 1))]
        of_checks = np.column_stack([own[rows] for own in regressors])

        shares = Truth(strata, checked, weights, generator).shares[:_DRAWS]
        log_odds = logit(shares.clip(1e-9, 1 - 1e-9))
        shares = expit(log_odds + (_WIDER - 1) * (log_odds - np.median(log_odds, axis=0)))
        stratum, leaning = stratum[is_open], np.zeros((_DRAWS, is_open.sum()))
        for slopes, heights in zip(
            _slopes(of_checks, checked[rows], generator).T, scored.heights, strict=True
        ):
            own = slopes[:, None] + generator.normal(0, _MISFIT, shares.shape)
            leaning += own[:, stratum] * (
                self._mean(heights)[is_open] - (strata.total(heights) / strata.sizes)[stratum]
            )
        chances = with_means(leaning, shares, stratum, self._sizes[is_open])
        of_cells = np.column_stack([self._mean(own)[is_open] for own in regressors])
        by_curve = one_curve.draw_chances(
            of_checks, checked[rows], strata.of_row[rows], of_cells, _DRAWS, generator
        )
        chances[: len(by_curve)] = by_curve
        #: (draws, cells): among the rows that nobody has checked.
        self._positives = np.zeros((_DRAWS, len(is_open)))
        self._positives[:, is_open] = generator.binomial(self._sizes[is_open], chances)

    def total(self, values: np.ndarray) -> np.ndarray:
        """In each draw, the sum of the positive rows' values."""
        return self._positives @ self._mean(values) + values[self._checked == 1].sum()

    def counts(self, groups: np.ndarray) -> np.ndarray:
        """(draws, groups): the positives among the rows of each number."""
        count = groups.max() + 1
        rows = np.bincount(self._cell * count + groups, minlength=len(self._sizes) * count).reshape(-1, count)
        return self._positives @ (rows / self._sizes[:, None]) + np.bincount(groups, self._checked == 1)

    def _mean(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self._cell, values) / self._sizes


def _slopes(of_checks: np.ndarray, answers: np.ndarray, generator: np.random.Generator) -> np.ndarray:
    """(draws, models). The rows were drawn by these same regressors, so the checks need no weights."""
    models = of_checks.shape[1] - 3
    mode, covariance, _ = regression(
        of_checks,
        answers,
        np.repeat([_SLOPE / models, 0], [models, 3]),
        np.repeat([_SLOPE_SPREAD, _LEVEL_SPREAD], [models, 3]),
    )
    return generator.multivariate_normal(mode[:models], _DOUBT**2 * covariance[:models, :models], _DRAWS)
