"""What a review of more than two classes has found: the contents of review.json, and the same in words."""

from collections.abc import Sequence
from typing import ClassVar, Self

import numpy as np

from rollbench.base.settings import Settings
from rollbench.base.wording import aligned, quoted
from rollbench.model.review.estimating.findings import ENOUGH_CHECKS, BaseFindings, Findings, Interval
from rollbench.model.review.estimating.tallies import Draws
from rollbench.tables.columns.targets import SPLITS

_CLASSES_PRINTED = 12


class OfClass(Settings):
    #: The rows that are predicted as the class. Without any, its precision is 0.
    predicted: int
    precision: Interval
    recall: Interval
    f1: Interval


class ClassMeasures(Settings):
    """Of one model, or of the difference between two."""

    accuracy: Interval
    macro_f1: Interval
    classes: dict[str, OfClass]

    @classmethod
    def of(cls, draws: Draws, names: Sequence[str]) -> Self:
        intervals = map(Interval.of_each, (draws.precision, draws.recall, draws.f1))
        # Nothing is drawn for the last names if no check has them any longer.
        classes = {
            name: OfClass(predicted=predicted, precision=precision, recall=recall, f1=f1)
            for name, predicted, precision, recall, f1 in zip(
                names, draws.predicted.tolist(), *intervals, strict=False
            )
        }
        return cls(
            accuracy=Interval.of(draws.accuracy), macro_f1=Interval.of(draws.macro_f1), classes=classes
        )

    def hardest(self, true_rows: dict[str, Interval]) -> list[str]:
        """By F1. A class that may be no more than a misspelling comes last."""
        return sorted(
            self.classes, key=lambda name: (true_rows[name].estimate < SPLITS, self.classes[name].f1.estimate)
        )

    def class_table(self, true_rows: dict[str, Interval]) -> str:
        weakest = self.hardest(true_rows)[:_CLASSES_PRINTED]
        lines = [
            [
                quoted([name]),
                true_rows[name].as_count(),
                own.precision.as_share() if own.predicted else "never predicted",
                own.recall.as_share() if true_rows[name].high else "no rows",
            ]
            for name, own in self.classes.items()
            if name in weakest
        ]
        table = aligned([["Class", "True rows", "True precision", "True recall"], *lines])
        if len(weakest) < len(self.classes):
            table += (
                "\n  Of the classes with several true rows, these have the lowest F1. "
                f"The report has all {len(self.classes)} classes."
            )
        return table


def rows_of_classes(true: np.ndarray, names: Sequence[str]) -> dict[str, Interval]:
    return dict(zip(names, Interval.of_each(true), strict=False))


class ClassPromise(ClassMeasures):
    """Of the model that was refitted with the checked labels, on new rows and against the truth."""

    def sentence(self) -> str:
        return (
            "The saved model is refitted with the checked labels. On new rows, expect a true accuracy of "
            f"{self.accuracy.as_share()} and a true macro F1 of {self.macro_f1.as_score()}."
        )


class ClassOutlook(Settings):
    """Half of each interval's width, as expected after `rows` more checks."""

    rows: int
    wrong_labels: float
    accuracy: float
    macro_f1: float


class ClassFindings(ClassMeasures, BaseFindings):
    """Its measures are of the model that `compare` chose, on the table's rows while each was held out."""

    true_rows: dict[str, Interval]
    #: Classes that the checker has named, though no row is labelled with them.
    new_classes: list[str] = []
    next_round: ClassOutlook | None = None
    refitted: ClassPromise | None = None

    NEEDED: ClassVar = f"{ENOUGH_CHECKS} checks"
    NARROWED: ClassVar = {"accuracy": "accuracy", "macro_f1": "macro F1", "wrong_labels": "wrong labels"}

    def repeats(self, earlier: BaseFindings | None) -> bool:
        """An answer that goes from one other class to another leaves the counts of checks as they were."""
        is_alike = isinstance(earlier, ClassFindings) and self.true_rows == earlier.true_rows
        return is_alike and super().repeats(earlier)

    def on_the_first_model(self) -> list[tuple[str, str, str]]:
        return [
            ("True accuracy", self.accuracy.as_share(), "of the first model's predictions are right"),
            ("True macro F1", self.macro_f1.as_score(), "is the mean F1 of its classes"),
        ]

    def on_the_classes(self) -> list[str]:
        return [self.class_table(self.true_rows)]

    def on_new_classes(self) -> str:
        if not self.new_classes:
            return ""
        return (
            f"No row of your table is labelled {quoted(self.new_classes)}, so the model cannot predict that, "
            "and a refit leaves those checked rows out. To teach it, label such rows and compare again."
        )


AnyFindings = Findings | ClassFindings
