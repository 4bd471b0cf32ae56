"""The one question, of yes or no, by which a review cuts its rows into strata and draws them.

With two classes it is whether a row is positive. With more, it is whether the row's label is right. In an
audit a row may have no label, which is -1, and `flagged` has a column for each model.
"""

from dataclasses import dataclass

import numpy as np

from rollbench.model.fitting.held_out import HeldOut

#: Beyond what the model sees, so many labels may be wrong each way, for each positive label.
_HIDDEN_MISTAKES = 0.25
#: An error in the recall counts this much beside one in the precision, and so does one in the wrong labels.
_RECALL_COUNTS, _WRONG_LABELS_COUNT = 1.8, 4.0
#: And one in the difference of two models' F1.
_DIFFERENCE_COUNTS = 2.5


@dataclass(frozen=True)
class Question(HeldOut):
    """The labels, scores and alarms are those for a yes. Its fields are a stored format."""

    #: (rows, 2): the class that a yes stands for, and the likeliest one after a no, or -1.
    meanings: np.ndarray
    #: How far each row's answer moves the estimates.
    leverage: np.ndarray
    #: No stratum mixes these, so that every class gets its share of the checks.
    groups: np.ndarray

    @classmethod
    def of(cls, rows: HeldOut) -> "Question":
        """For two classes."""
        return cls(
            **vars(rows),
            meanings=np.tile(np.array([1, 0], np.int8), (len(rows.labels), 1)),
            leverage=_leverage_on_alarms(rows),
            groups=np.zeros_like(rows.labels, np.int8),
        )

    def is_about(self, other: "Question") -> bool:
        """Whether both have the same rows with the same labels."""
        ours, theirs = ((each.rows, each.labels, each.meanings[:, 0]) for each in (self, other))
        return all(map(np.array_equal, ours, theirs))

    def answers(self, checked: np.ndarray) -> np.ndarray:
        """From each row's checked class to 1 for yes and 0 for no. An unchecked row keeps its -1."""
        return np.where(checked < 0, -1, checked == self.meanings[:, 0]).astype(np.int8)

    def worth(self, chances: np.ndarray) -> np.ndarray:
        """Neyman: check rows in proportion to how far their unknown truth moves the estimates."""
        return self.leverage * np.sqrt(chances * (1 - chances))


def alarms_of(rows: HeldOut) -> np.ndarray:
    """(models, rows)."""
    return np.atleast_2d(rows.flagged.T)


def first_guess(rows: HeldOut) -> np.ndarray:
    """Each row's chance of a yes, before any check. It steers the draw, and no estimate."""
    labels = np.where(rows.labels < 0, rows.probabilities >= 0.5, rows.labels)
    share = np.where(rows.labels < 0, rows.probabilities, rows.labels).mean()
    doubt = np.minimum(
        np.abs(labels - rows.probabilities) + _HIDDEN_MISTAKES * np.where(labels, 1, share), 0.5
    )
    return np.where(rows.trusted < 0, np.abs(labels - doubt), rows.trusted)


def _leverage_on_alarms(rows: HeldOut) -> np.ndarray:
    chances = first_guess(rows)
    flagged, positives = alarms_of(rows), max(chances.sum(), 1)
    alarms, found = np.maximum(flagged.sum(1, keepdims=True), 1), (flagged @ chances)[:, None]
    on_precision, on_recall = flagged / alarms, (flagged - found / positives) / positives
    on_f1 = 2 * (flagged - found / (alarms + positives)) / (alarms + positives)
    return np.sqrt(
        (on_precision**2).sum(0)
        + ((_RECALL_COUNTS * on_recall) ** 2).mean(0)
        + (_DIFFERENCE_COUNTS * np.ptp(on_f1, axis=0)) ** 2
        + (_WRONG_LABELS_COUNT * (rows.labels >= 0) / len(chances)) ** 2
    )
