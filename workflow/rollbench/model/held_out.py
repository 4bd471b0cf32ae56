"""What `compare` leaves for a review: each row's label, and its score from a fit that never saw the row."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rollbench.base.stamped import read_arrays, write_arrays
from rollbench.bench.prepared import Prepared

FILE = "held-out.npz"


@dataclass(frozen=True)
class HeldOut:
    #: Where each row stands among the data rows of the user's file.
    rows: np.ndarray
    #: The labels as given, and those of --trusted, with -1 where there is none.
    labels: np.ndarray
    trusted: np.ndarray
    scores: np.ndarray
    probabilities: np.ndarray
    flagged: np.ndarray


def write(
    results: Path, table: Prepared, scores: np.ndarray, probabilities: np.ndarray, threshold: float
) -> None:
    held_out = HeldOut(
        rows=np.arange(len(scores)) if table.file_rows is None else table.file_rows,
        labels=table.labels,
        trusted=np.full_like(table.labels, -1) if table.expert_labels is None else table.expert_labels,
        scores=scores,
        probabilities=probabilities,
        flagged=probabilities >= threshold,
    )
    write_arrays(results / FILE, vars(held_out), {})


def read(results: Path) -> HeldOut:
    return HeldOut(**read_arrays(results / FILE)[0])
