"""A row's candidates take turns: of the rows that no earlier one gets right, how many does this one?

That is a question of yes or no, so the posterior answers it for each stratum as it does for two classes.
Within a stratum the odds lean by the classes, as far as the checks show that the classes differ.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import logit

from rollbench.model.review.estimating.cells import Cells
from rollbench.model.review.estimating.leaning import Term, draw_effects, with_means
from rollbench.model.review.estimating.posterior import draw_shares
from rollbench.model.review.sampling.claims import Claims
from rollbench.model.review.sampling.strata import Strata

DRAWS = 500
#: Spreads of random effects on the log odds. A class's pull is the same in every turn: it helps that class
#: as a candidate, and harms a label against which a model names it.
_PULL = 1.0
#: So is the trust in a source: it helps the candidate that the source names, and harms the one before that.
_TRUST = 1.5
#: Those of one turn: for the candidate, its rival, the two together, who names it, and both of that.
_OF_A_TURN = (0.4, 0.4, 0.5, 1.0, 0.4)
#: The log odds are expected to rise so fast with the logarithm of the checks that went the same way, and
#: with each model that names the candidate, or else the label's rival.
_PRECEDENT, _VOTE = 0.7, 0.7
_SLOPE_SPREAD, _LEVEL_SPREAD = 1.0, 1.5


@dataclass(frozen=True)
class _Turn:
    #: The checked rows that are asked, and the cells.
    checks: np.ndarray
    cells: np.ndarray
    #: (draws, strata).
    shares: np.ndarray


class Turns:
    def __init__(
        self,
        claims: Claims,
        strata: Strata,
        cells: Cells,
        checked: np.ndarray,
        weights: np.ndarray,
        generator: np.random.Generator,
    ) -> None:
        self._claims, self._strata, self._cells, self._checked = claims, strata, cells, checked
        self._turns = turns = list(self._asked(weights, generator))
        # One regression has the checks of all turns, and the cells share its columns.
        parts = [*(turn.checks for turn in turns), *(cells.rows[turn.cells] for turn in turns)]
        sizes, rows = [len(part) for part in parts], np.concatenate(parts)
        numbers, ends = np.repeat([*range(len(turns))] * 2, sizes), np.cumsum(sizes)[len(turns) - 1 :]
        terms, is_right = self._terms(numbers, rows), claims.candidates[numbers, rows] == checked[rows]
        effects = draw_effects([*terms, self._levels(numbers, rows)], is_right[: ends[0]], DRAWS, generator)
        regressors = sparse.hstack([term.columns for term in terms], format="csr", dtype=np.float32)
        self._effects = effects[: regressors.shape[1]].astype(np.float32)
        self._of_cells = [regressors[start:end] for start, end in pairwise(ends)]

    def chances(self, number: int, left: np.ndarray) -> np.ndarray:
        """(draws, cells): that this turn's candidate is right, for the rows that are `left` in each cell."""
        turn, cells = self._turns[number], self._cells
        chances = np.tile((self._claims.candidates[number, cells.rows] >= 0).astype(np.float32), (DRAWS, 1))
        leaning = (self._of_cells[number] @ self._effects).T.clip(-15, 15)
        stratum, sizes = self._strata.of_row[cells.rows[turn.cells]], (left * cells.weights)[turn.cells]
        chances[:, turn.cells] = with_means(leaning, turn.shares, stratum, sizes, steps=8)
        return chances

    def _asked(self, weights: np.ndarray, generator: np.random.Generator) -> Iterator[_Turn]:
        candidates = self._claims.candidates
        # Once all other classes are ruled out, there is nothing to ask.
        are_asked = (candidates >= 0) & ((candidates >= 0).cumsum(0, np.int8) < self._claims.class_count)
        for number, (candidate, is_asked) in enumerate(zip(candidates, are_asked, strict=True)):
            is_right, is_later = candidate == self._checked, number > 0
            # The posterior expects more of a yes as the first candidate's score rises, when the others fade.
            shares = draw_shares(self._strata, is_right ^ is_later, weights * is_asked, generator)[:DRAWS]
            yield _Turn(
                np.flatnonzero(weights * is_asked),
                np.flatnonzero(is_asked[self._cells.rows]),
                1 - shares if is_later else shares,
            )
            weights = weights * ~is_right

    def _terms(self, numbers: np.ndarray, rows: np.ndarray) -> list[Term]:
        """For those rows in those turns."""
        claims, count, is_later = self._claims, self._claims.class_count, numbers > 0
        own = claims.candidates[numbers, rows].astype(int)
        rival = self._strata.rows.meanings[rows, np.where(is_later, 0, 1)].astype(int)
        backers, opposers = (claims.sources[:, rows] == each for each in (own, rival))
        namers = 2 ** np.arange(len(claims.sources)) @ backers
        is_disputed = ~is_later & (claims.predicted[:, rows] == rival).any(0)
        pull = _one_hot(own, count) - _one_hot(np.where(is_disputed, rival, -1), count)
        factors = [(own,), (rival,), (own, rival), (namers,), (own, namers)]
        # A class that the model names more often than the labels do may have drawn in the rows of others.
        surplus = np.log((claims.counts[1] + 5) / (claims.counts[0] + 5)) * claims.counts[0].any()
        precedents = claims.strays(self._checked)[rival, own] * is_later
        votes = backers.sum(0) - opposers.sum(0) * ~is_later
        slopes = sparse.csr_array(np.column_stack([pull @ surplus, np.log1p(precedents), votes]))
        return [
            Term(pull, _PULL),
            *([self._trust(numbers, rows)] if len(claims.predicted) > 1 else []),
            *(
                Term(_combinations(numbers, *keys), own)
                for keys, own in zip(factors, _OF_A_TURN, strict=True)
            ),
            Term(slopes, _SLOPE_SPREAD, np.array([0, _PRECEDENT, _VOTE])),
        ]

    def _trust(self, numbers: np.ndarray, rows: np.ndarray) -> Term:
        """In each source. With a single model, the strata say all there is to say of that."""
        claims = self._claims
        candidates = np.pad(claims.candidates[:, rows], ((0, 1), (0, 0)), constant_values=-1)
        own, following = (candidates[numbers + step, np.arange(len(rows))] for step in (0, 1))
        backs, opposes = ((claims.sources[:, rows] == each) & (each >= 0) for each in (own, following))
        return Term(sparse.csr_array((backs.astype(float) - opposes).T), _TRUST)

    def _levels(self, numbers: np.ndarray, rows: np.ndarray) -> Term:
        """Of each stratum in each turn. They only keep the other terms from explaining the strata."""
        medians = np.ravel([np.median(turn.shares, axis=0) for turn in self._turns])
        columns = _one_hot(numbers * len(self._strata.sizes) + self._strata.of_row[rows], len(medians))
        return Term(columns, _LEVEL_SPREAD, logit(medians.clip(0.01, 0.99)))


def _one_hot(codes: np.ndarray, count: int) -> sparse.csr_array:
    rows = np.flatnonzero(codes >= 0)
    return sparse.csr_array((np.ones(len(rows)), (rows, codes[rows])), (len(codes), count))


def _combinations(*keys: np.ndarray) -> sparse.csr_array:
    """A column for each combination of the keys that occurs."""
    codes, levels = pd.factorize(np.sum([key * 256**place for place, key in enumerate(keys)], axis=0))
    return _one_hot(codes, len(levels))
