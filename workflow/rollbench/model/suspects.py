"""The labels that a model doubts: missed positives and false ones, each in its own order."""

import numpy as np
import pandas as pd

from rollbench.base.safe_csv import with_column
from rollbench.bench.conditions.own_splits import trusted_rows
from rollbench.bench.prepared import Prepared

#: What a row would be if its label were wrong, for a negative and for a positive label.
KINDS = ("missed positive", "false positive")


def doubts(table: Prepared, probabilities: np.ndarray) -> np.ndarray:
    """The probability of the label that each row does not have. A trusted label settles it."""
    doubt = np.abs(table.labels - probabilities)
    trusted = trusted_rows(table)
    return doubt if trusted is None else np.where(trusted, table.labels != table.expert_labels, doubt)


def suspects(table: Prepared, probabilities: np.ndarray) -> pd.DataFrame:
    """Every labelled row, indexed by its place in `table`. The two kinds take turns.

    Where positives are rare all probabilities are low, so in one order the positive labels would hide the
    missed positives. Labels that a check contradicts come first, and those that it confirms last.
    """
    names = np.array([*table.about.label_names, ""], dtype=object)
    rows = np.arange(len(table.labels)) if table.file_rows is None else table.file_rows
    columns = {"row": rows, "label": names[table.labels], "probability": probabilities}
    if table.expert_labels is not None:
        columns["trusted"] = names[table.expert_labels]
    columns["kind"] = np.array(KINDS, dtype=object)[table.labels]

    doubt, trusted = doubts(table, probabilities), trusted_rows(table)
    standing = np.ones(len(rows)) if trusted is None else np.where(trusted, 2 * (1 - doubt), 1)
    turn = pd.Series(-doubt).groupby([standing, table.labels]).rank(method="first")
    frame = pd.DataFrame(columns)
    if table.ids is not None:
        frame = with_column(frame, str(table.about.id), table.ids)
    return frame.iloc[np.lexsort((-doubt, turn, standing))]
