"""What the checked rows say of all rows, and so of a model's alarms."""

import numpy as np

from rollbench.base.randomness import stream
from rollbench.model.review.estimating.findings import Findings, Interval, Outlook
from rollbench.model.review.estimating.posterior import draw_shares
from rollbench.model.review.sampling import design
from rollbench.model.review.sampling.question import first_guess
from rollbench.model.review.sampling.strata import Strata

NEXT_ROUND = 200
_REHEARSALS = 12


class Truth:
    """Draws of how many true positives each stratum holds, given the checks."""

    def __init__(
        self, strata: Strata, checked: np.ndarray, weights: np.ndarray, generator: np.random.Generator
    ) -> None:
        checked = strata.rows.answers(checked)
        self._strata, self._checked, self._generator = strata, checked, generator
        #: (draws, strata): of true positives among the rows that nobody has checked.
        self.shares = draw_shares(strata, checked == 1, weights, generator)
        unchecked = strata.total(checked < 0).astype(int)
        self._positives = strata.total(checked == 1) + generator.binomial(unchecked, self.shares)

    def expected(self) -> np.ndarray:
        """Each row's chance of being positive, going by its stratum alone."""
        return self._or_trusted(self._strata.spread(self.shares.mean(0)))

    def chances(self) -> np.ndarray:
        """The same, but certain for a checked row."""
        return np.where(self._checked < 0, self.expected(), self._checked)

    def imagine(self) -> np.ndarray:
        """A label for every row, as the truth might be."""
        chances = self._or_trusted(self._strata.spread(self._generator.choice(self.shares)))
        return np.where(self._checked < 0, self._generator.random(len(chances)) < chances, self._checked)

    def findings(self) -> Findings:
        rows, strata = self._strata.rows, self._strata
        missed = self._among(~strata.labels, rows.labels == 0)
        false = rows.labels.sum() - self._among(strata.labels, rows.labels == 1)
        found, overlooked = self._found_and_overlooked()
        return Findings(
            rows=len(rows.labels),
            checked=int((self._checked >= 0).sum()),
            corrected=int((self._checked == 1 - rows.labels).sum()),
            wrong_labels=Interval.of((missed + false) / len(rows.labels)),
            missed_positives=Interval.of(missed),
            false_positives=Interval.of(false),
            precision=Interval.of(found / max(rows.flagged.sum(), 1)),
            recall=Interval.of(found / np.maximum(found + overlooked, 1)),
        )

    def on_new_rows(self) -> tuple[Interval, Interval]:
        """Precision and recall. The table is itself a sample, so these are less sure than its own."""
        found, overlooked = self._found_and_overlooked()
        mistaken = self._strata.rows.flagged.sum() - found
        return (
            Interval.of(self._generator.beta(found + 0.5, mistaken + 0.5)),
            Interval.of(self._generator.beta(found + 0.5, overlooked + 0.5)),
        )

    def _or_trusted(self, chances: np.ndarray) -> np.ndarray:
        return np.where(self._strata.rows.trusted < 0, chances, self._strata.rows.trusted)

    def _among(self, strata: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """The positives of some strata, and of the trusted rows that would belong to them."""
        return self._positives[:, strata].sum(1) + (self._strata.rows.trusted[rows] == 1).sum()

    def _found_and_overlooked(self) -> tuple[np.ndarray, np.ndarray]:
        strata, rows = self._strata.flagged, self._strata.rows.flagged
        return self._among(strata, rows), self._among(~strata, ~rows)


def next_rows(strata: Strata, checked: np.ndarray, count: int, seed: int) -> np.ndarray:
    """A later round goes where the checks so far leave the most doubt."""
    chances = first_guess(strata.rows)
    if (checked >= 0).any():
        chances = Truth(strata, checked, design.weights(strata, checked), stream(0, "review")).expected()
    return design.pick(strata, chances, checked, count, stream(seed, "review"))


def outlook(
    drawn_by: Strata, strata: Strata, checked: np.ndarray, generator: np.random.Generator
) -> Outlook | None:
    """Rehearse the next round, on labels that the checks so far make likely."""
    so_far = Truth(drawn_by, checked, design.weights(drawn_by, checked), generator)
    margins, chances = [], so_far.expected()
    for _ in range(_REHEARSALS):
        rows = design.pick(drawn_by, chances, checked, NEXT_ROUND, generator)
        if not len(rows):
            return None
        then = checked.copy()
        then[rows] = so_far.imagine()[rows]
        found = Truth(strata, then, design.weights(drawn_by, then), generator).findings()
        margins.append([found.wrong_labels.margin, found.precision.margin, found.recall.margin])
    wrong_labels, precision, recall = np.mean(margins, axis=0).tolist()
    return Outlook(rows=len(rows), wrong_labels=wrong_labels, precision=precision, recall=recall)
