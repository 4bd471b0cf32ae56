"""Each row's label, and its score from a fit that never saw the row."""

from dataclasses import dataclass

import numpy as np

from rollbench.model.fitting import columns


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
