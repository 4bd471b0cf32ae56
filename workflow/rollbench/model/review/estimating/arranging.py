"""The order in which the estimates ask about each row's classes, and the strata that pool the checks.

Both differ from those of the draw, which gives each class, and each way in which the models differ, its own
checks. Estimated apart, each of so many small strata would be pulled a little towards one half, and together
they would miss the truth.
"""

from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy.special import expit

from rollbench.model.review.sampling.claims import Claims
from rollbench.model.review.sampling.strata import Strata

_STRATA = 8


class _Ballot(Claims):
    """Its candidates go by how many sources name them."""

    @cached_property
    def candidates(self) -> np.ndarray:
        named = super().candidates
        return np.take_along_axis(named, np.argsort(-self.votes(named), axis=0, kind="stable"), axis=0)

    def votes(self, candidates: np.ndarray) -> np.ndarray:
        return np.array([((self.sources == own) & (own >= 0)).sum(0, np.int8) for own in candidates])


def arranged(claims: Claims) -> tuple[Claims, Strata]:
    """By our own model's probabilities if there are any, and else by the votes of three sources or more."""
    rows = np.arange(len(claims.labels))
    if claims.probabilities is not None or (claims.sources >= 0).any(1).sum() < 3:
        question = claims.question(rows)
        return claims, Strata.cut(replace(question, groups=np.zeros_like(question.groups)), _STRATA)
    ballot = _Ballot(claims.labels, claims.trusted, claims.predicted, claims.class_count)
    lead = np.subtract(*ballot.votes(ballot.candidates[:2]), dtype=float)
    # The strata form one chain, along the first candidate's lead over the second.
    question = replace(
        ballot.question(rows),
        labels=np.ones_like(rows),
        groups=np.zeros_like(rows),
        flagged=np.ones(len(rows), bool),
        scores=lead,
        probabilities=expit(lead),
    )
    return ballot, Strata(question, np.unique(lead, return_inverse=True)[1])
