"""How well some answers go with what the labels and scores lead one to expect of their rows."""

import math
from itertools import combinations

import numpy as np

from rollbench.model.review.sampling.question import Question, first_guess

#: So many of a sheet's labels may well be wrong.
WRONG = 0.25
#: Standard errors by which answers must go with the labels, or against them, to show that they do.
CLEARLY = 3
#: Answers are askew if they fit their neighbours so many times better than their own rows, and than chance.
_ASKEW_ODDS = 5_000


def agreement(guesses: np.ndarray, labels: np.ndarray) -> float:
    """How many standard errors the answers go with the guesses, which are (rows, classes).

    For two classes, this is the correlation times the root of the rows.
    """
    guesses, answers = guesses[labels >= 0], np.eye(guesses.shape[1])[labels[labels >= 0]]
    if len(answers) < 2:
        return 0
    guesses, answers = guesses - guesses.mean(0), answers - answers.mean(0)
    by_chance = np.vdot(guesses.T @ guesses, answers.T @ answers) / len(answers)
    return float(np.vdot(guesses, answers) / np.sqrt(by_chance)) if by_chance > 1e-12 else 0


class Expected:
    """Its methods take the places of some rows, and the answer for each of them, or -1."""

    def __init__(self, rows: Question, class_count: int) -> None:
        self._of_a_yes, self._meanings, self._classes = first_guess(rows), rows.meanings, range(class_count)

    def _guesses(self, places: np.ndarray) -> np.ndarray:
        of_a_yes = self._of_a_yes[places, None]
        yes, no = self._meanings[places].T[..., None] == self._classes
        return yes * of_a_yes + no * (1 - of_a_yes)

    def fit(self, places: np.ndarray, labels: np.ndarray) -> float:
        """In standard errors."""
        return agreement(self._guesses(places), labels)

    def fit_better(self, places: np.ndarray, labels: np.ndarray, others: np.ndarray) -> bool:
        """Whether the answers are clearly those of the rows `others`, and not of their own."""
        return self.fit(others, labels) > max(self.fit(places, labels), 0) + CLEARLY + 1

    def swapped(self, places: np.ndarray, labels: np.ndarray) -> tuple[int, int] | None:
        """The two classes whose answers go most clearly against what was to be expected, if any do."""
        guesses, counts, agreements = self._guesses(places), np.bincount(labels[labels >= 0]), {}
        for pair in combinations(np.flatnonzero(counts).tolist(), 2):
            if counts[list(pair)].sum() > CLEARLY**2:
                agreements[pair] = agreement(
                    guesses[:, pair], np.select([labels == each for each in pair], (0, 1), -1)
                )
        worst = min(agreements, key=agreements.__getitem__, default=None)
        return worst if worst and agreements[worst] < -CLEARLY else None

    def first_askew(self, places: np.ndarray, labels: np.ndarray) -> int | None:
        """The line from which the answers fit their neighbours, as after a cell was deleted or inserted.

        Each line gives a ratio whose mean is 1 if answer and row are unrelated. By Ville's inequality, the
        product from the last line up then seldom reaches high odds, wherever it stops.
        """
        guesses = self._guesses(places)
        usual = guesses.mean(0)[labels]

        def log_odds_of_tails(step: int) -> np.ndarray:
            expected = np.roll(guesses, step, axis=0)[np.arange(len(labels)), labels]
            lift = np.divide(expected, usual, out=np.ones(len(labels)), where=(labels >= 0) & (usual > 0))
            return np.log(WRONG + (1 - WRONG) * lift)[::-1].cumsum()[::-1]

        surplus = np.maximum(log_odds_of_tails(-1), log_odds_of_tails(1)) - log_odds_of_tails(0).clip(0)
        return int(surplus.argmax()) if surplus.max() > math.log(_ASKEW_ODDS) else None
