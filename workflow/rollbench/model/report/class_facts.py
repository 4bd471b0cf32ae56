"""How a model does on each of many classes, and which it takes for which."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rollbench.model.fitting.columns import f1_of_classes


class ClassFigures(NamedTuple):
    name: str
    rows: int
    #: None if it is never predicted.
    precision: float | None
    recall: float
    #: None if it has too few rows to be learnt.
    f1: float | None


class Cell(NamedTuple):
    """The rows that have one label and one prediction, by their places among the classes."""

    label: int
    predicted: int
    rows: int
    #: Of all rows with that label.
    share: float


@dataclass(frozen=True)
class ClassFacts:
    names: Sequence[str]
    #: The held-out rows by label, down, and by prediction, across.
    counts: np.ndarray
    learnable: np.ndarray

    @property
    def _judged(self) -> np.ndarray:
        """The rows of a class that is not learnt count against no other."""
        return np.asarray(self.counts * self.learnable[:, None])

    @property
    def _f1s(self) -> np.ndarray:
        return f1_of_classes(self._judged)

    @property
    def macro_f1(self) -> float:
        return float(np.nanmean(self._f1s))

    @property
    def accuracy(self) -> float:
        return float(self.counts.trace() / self.counts.sum())

    @property
    def figures(self) -> list[ClassFigures]:
        own = (self.counts.diagonal(), self.counts.sum(1), self._judged.sum(0), self._f1s)
        return [
            ClassFigures(
                name,
                rows,
                right / called if called else None,
                right / (rows or 1),
                None if np.isnan(f1) else f1,
            )
            for name, right, rows, called, f1 in zip(
                self.names, *(each.tolist() for each in own), strict=True
            )
        ]

    @property
    def hardest(self) -> list[ClassFigures]:
        return sorted((each for each in self.figures if each.f1 is not None), key=lambda each: each.f1 or 0)

    @property
    def cells(self) -> list[Cell]:
        """Those that have any rows."""
        counts, rows = self.counts.tolist(), self.counts.sum(1).tolist()
        return [
            Cell(label, predicted, counts[label][predicted], counts[label][predicted] / rows[label])
            for label, predicted in np.argwhere(self.counts).tolist()
        ]

    @property
    def mix_ups(self) -> list[Cell]:
        """The commonest comes first."""
        return sorted(
            (cell for cell in self.cells if cell.label != cell.predicted), key=lambda cell: -cell.rows
        )
