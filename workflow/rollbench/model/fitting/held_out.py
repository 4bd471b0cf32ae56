"""Each row's label, and its score from a fit that never saw the row."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class HeldOut:
    """Its fields are a stored format."""

    #: Where each row stands among the data rows of the user's file.
    rows: np.ndarray
    #: The labels as given, and those that were known before any review, with -1 where there is none.
    labels: np.ndarray
    trusted: np.ndarray
    scores: np.ndarray
    probabilities: np.ndarray
    flagged: np.ndarray
