"""Each row's label, and its score from a fit that never saw the row."""

from dataclasses import dataclass

import numpy as np

from rollbench.model.fitting import columns
from rollbench.tables.columns.targets import are_learnable


@dataclass(frozen=True)
class HeldOut:
    """Its fields are a stored format."""

    #: Where each row stands among the data rows of the user's file.
    rows: np.ndarray
    #: The labels as given, and those that were known before any review, with -1 where there is none.
    labels: np.ndarray
    trusted: np.ndarray
    #: These three have the shape that `columns` describes.
    scores: np.ndarray
    probabilities: np.ndarray
    flagged: np.ndarray

    @property
    def by_class(self) -> np.ndarray:
        """The probabilities, with a column for every class."""
        return columns.by_class(self.probabilities)

    @property
    def class_count(self) -> int:
        return columns.by_class(self.probabilities[:0]).shape[1]

    @property
    def predicted(self) -> np.ndarray:
        return columns.predicted(self.flagged)

    def learnable(self, checked: np.ndarray) -> np.ndarray:
        """Which classes have enough rows once these checks count. Any other may be a mere misspelling."""
        known = np.maximum(checked, self.trusted)
        sizes = np.bincount(np.where(known < 0, self.labels, known), minlength=self.class_count)
        return are_learnable(sizes[: self.class_count])
