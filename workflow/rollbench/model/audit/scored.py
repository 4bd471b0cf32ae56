"""Other models' scores, in the form by which a review cuts its strata."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit, logit

from rollbench.base.errors import UserError
from rollbench.base.wording import counted
from rollbench.model.fitting.held_out import HeldOut
from rollbench.model.review.estimating.leaning import regression
from rollbench.stats.ranking import ranks_of

#: Each way in which the models can disagree takes checks of its own.
MOST_MODELS = 4
#: Without labels, the log odds are guessed to rise so fast with the height, and to be even at the threshold.
_STEEPNESS = 1.5
#: A row that all models flag is guessed to be positive with at least this chance.
_LEAST_PRECISION = 0.4
#: Scores go against the labels if their AUC is this low, and so many standard errors below a half.
_AGAINST, _CLEARLY = 0.4, 3
_ROWS_FITTED = 50_000


@dataclass(frozen=True)
class Scored:
    names: list[str]
    #: (models, rows). A model flags a row from its threshold on.
    scores: np.ndarray
    thresholds: np.ndarray
    #: Int8: 1, 0, or -1 for a row without a label.
    labels: np.ndarray

    @classmethod
    def checked(
        cls, scores: Mapping[str, np.ndarray], thresholds: Sequence[float], labels: np.ndarray
    ) -> "Scored":
        """There is no threshold, one for all models, or one for each. The scores are finite."""
        refuse_as_models(len(scores))
        if len(thresholds) not in (0, 1, len(scores)):
            raise UserError(
                f"{counted(len(thresholds), 'threshold')} do not fit {counted(len(scores), 'score')}. "
                "Give one for all, or one for each in their order."
            )
        limits = np.broadcast_to(np.array(thresholds or [0.5], dtype=float), len(scores))
        for (name, own), threshold in zip(scores.items(), limits, strict=True):
            span = f"{name!r} runs from {own.min():.6g} to {own.max():.6g}"
            if own.min() == own.max():
                raise UserError(f"{name!r} is {own[0]:.6g} in every row, so it tells no rows apart.")
            if not thresholds and not 0 <= own.min() < own.max() <= 1:
                raise UserError(
                    f"{span}, so it is no probability. Say from which --threshold it flags a row."
                )
            if not own.min() < threshold <= own.max():
                flagged = "every" if threshold <= own.min() else "no"
                raise UserError(
                    f"{span}, so a threshold of {threshold:.6g} flags {flagged} row. Give another."
                )
        scored = cls(list(scores), np.array(list(scores.values())), limits.copy(), labels)
        scored._refuse_upside_down()
        return scored

    @cached_property
    def flagged(self) -> np.ndarray:
        return self.scores >= self.thresholds[:, None]

    @cached_property
    def ranks(self) -> np.ndarray:
        return np.array([ranks_of(own) for own in self.scores])

    @cached_property
    def heights(self) -> np.ndarray:
        """Ranks as log odds, so that a score's own scale never matters."""
        return logit(self.ranks)

    def as_one(self) -> HeldOut:
        """The models' mean height stands for their scores. The probabilities are only a guess."""
        margins = self.heights.mean(0) - logit(1 - self.flagged.mean(1).clip(1e-7, 1 - 1e-7)).mean()
        log_odds, labelled = _STEEPNESS * margins, np.flatnonzero(self.labels >= 0)
        if len(some := labelled[:: len(labelled) // _ROWS_FITTED + 1]):
            regressors = np.column_stack([np.ones(len(some)), margins[some]])
            level, slope = regression(
                regressors, self.labels[some], np.array([0, _STEEPNESS]), np.ones(2)
            ).mode
            log_odds[labelled] = level + slope * margins[labelled]
        numbers, none = np.arange(len(margins)), np.full_like(self.labels, -1)
        # The labels may have a blind spot that a model has not.
        probabilities = np.maximum(expit(log_odds), _LEAST_PRECISION * self.flagged.mean(0))
        return HeldOut(numbers, self.labels, none, margins, probabilities, self.flagged.T)

    def _refuse_upside_down(self) -> None:
        negatives, positives = self.labels == 0, self.labels == 1
        if not (negatives.any() and positives.any()):
            return
        error = np.sqrt((1 / negatives.sum() + 1 / positives.sum()) / 12)
        for name, ranks in zip(self.names, self.ranks, strict=True):
            auc = 0.5 + ranks[positives].mean() - ranks[negatives].mean()
            if auc < min(_AGAINST, 0.5 - _CLEARLY * error):
                raise UserError(
                    f"{name!r} is clearly lower for the positive label than for the other. Name the label "
                    "that a high score stands for with --positive, or negate the scores."
                )


def refuse_as_models(count: int) -> None:
    if not 1 <= count <= MOST_MODELS:
        raise UserError(f"An audit takes from 1 to {MOST_MODELS} models, and not {count}.")
