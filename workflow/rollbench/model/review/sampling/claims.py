"""What the labels and some models say each row's class is, where there are more than two classes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import logit

from rollbench.model.fitting.held_out import HeldOut
from rollbench.model.review.sampling.question import Question

#: At 1, the classes' equal claims on the checks count as much as their sizes do.
_SIZE_COUNTS = 1.0
#: A row on which a model contradicts the label has two open questions.
_DISPUTE_COUNTS = 1.4
#: The rows on which the models differ decide their difference, and count so much more again.
_DIFFERENCE_COUNTS = 1.5
#: Each group of classes takes a stratum for each way in which the models can contradict the label.
_CELLS = 20
#: Without probabilities, the guess that a class is right if no model names it, and if all do.
_DISPUTED, _AGREED = 0.3, 0.9


@dataclass(frozen=True)
class Claims:
    #: Each row's class by its label and by a trusted label, or -1. And by each model, as (models, rows).
    labels: np.ndarray
    trusted: np.ndarray
    predicted: np.ndarray
    class_count: int
    #: (rows, classes), of the first model, if it is ours.
    probabilities: np.ndarray | None = None

    @classmethod
    def of(cls, *models: HeldOut) -> "Claims":
        first, predicted = models[0], np.array([model.predicted for model in models])
        return cls(first.labels, first.trusted, predicted, first.class_count, first.probabilities)

    @cached_property
    def sources(self) -> np.ndarray:
        """The labels, and then each model's classes."""
        return np.vstack([self.labels, self.predicted])

    @cached_property
    def counts(self) -> np.ndarray:
        """(sources, classes): the rows that each source gives to each class."""
        return np.array([np.bincount(own[own >= 0], minlength=self.class_count) for own in self.sources])

    @cached_property
    def candidates(self) -> np.ndarray:
        """Like `sources`, with -1 for a class that has been named before.

        Our model names its second choice where its first is the label. Without a label, a model's stands in.
        """
        candidates, rows = self.sources.copy(), np.arange(len(self.labels))
        candidates[0] = np.where(self.labels < 0, self.predicted[0], self.labels)
        if self.probabilities is not None:
            others = self.probabilities.copy()
            others[rows, candidates[0]] = -1
            candidates[1] = np.where(candidates[1] == candidates[0], others.argmax(1), candidates[1])
        for turn in range(1, len(candidates)):
            candidates[turn, (candidates[:turn] == candidates[turn]).any(0)] = -1
        return candidates

    def question(self, rows: np.ndarray) -> Question:
        """Whether the first candidate is right. `rows` are the rows' numbers."""
        asked, *rivals = self.candidates
        agrees, places = self.predicted == asked, np.arange(len(asked))
        if self.probabilities is None:
            chances = _DISPUTED + (_AGREED - _DISPUTED) * agrees.mean(0)
        else:
            chances = self.probabilities[places, asked].astype(float)
        sizes = self.counts.max(0)
        rank = np.append(np.argsort(np.argsort(sizes, kind="stable")), len(sizes))[self.sources].min(0)
        leverage = np.hypot(1 / ((sizes > 0).sum() * np.sort(sizes)[rank]), _SIZE_COUNTS / len(asked))
        leverage *= np.where(agrees.all(0), 1, _DISPUTE_COUNTS)
        leverage *= np.where(np.ptp(self.predicted, axis=0), _DIFFERENCE_COUNTS, 1)
        return Question(
            rows,
            labels=np.where(self.labels < 0, -1, 1).astype(np.int8),
            trusted=np.where(self.trusted < 0, -1, self.trusted == asked).astype(np.int8),
            scores=logit(chances.clip(1e-9, 1 - 1e-9)),
            probabilities=chances,
            flagged=agrees.T,
            meanings=np.column_stack([asked, np.array(rivals)[(np.array(rivals) >= 0).argmax(0), places]]),
            leverage=leverage,
            groups=(rank * self._group_count() // len(sizes)).astype(np.int8),
        )

    def strays(self, checked: np.ndarray) -> np.ndarray:
        """The checks that no candidate gets right, by first candidate, down, and by class, across."""
        rows, counts = self.stray_rows(checked), np.zeros((self.class_count, self.class_count))
        np.add.at(counts, (self.candidates[0, rows], checked[rows]), 1)
        return counts

    def stray_rows(self, checked: np.ndarray) -> np.ndarray:
        return np.flatnonzero((checked >= 0) & (self.candidates != checked).all(0))

    def _group_count(self) -> int:
        """A row goes with the rarest class that is named for it, and classes of like size share a group."""
        opinions = len(self.predicted) - (self.labels < 0).all()
        return int(np.clip(_CELLS // 2**opinions, 2, self.class_count))


def question_of(rows: HeldOut) -> Question:
    """For any number of classes."""
    if isinstance(rows, Question):
        return rows
    return Question.of(rows) if rows.class_count == 2 else Claims.of(rows).question(rows.rows)
