"""The labels that a model doubts: missed positives and false ones, each in its own order."""

import numpy as np
import pandas as pd

from rollbench.base.safe_csv import with_column
from rollbench.tables.table import Table

#: What a row would be if its label were wrong, for a negative and for a positive label.
KINDS = ("missed positive", "false positive")


def doubts(table: Table, probabilities: np.ndarray) -> np.ndarray:
    """The probability of the label that each row does not have. A trusted label settles it."""
    return np.abs(table.labels - np.where(table.known < 0, probabilities, table.known))


def suspects(table: Table, probabilities: np.ndarray) -> pd.DataFrame:
    """Every labelled row, indexed by its place in `table`. The two kinds take turns.

    Where positives are rare all probabilities are low, so in one order the positive labels would hide the
    missed positives. Labels that a check contradicts come first, and those that it confirms last.
    """
    names = np.array([*table.about.label_names, ""], dtype=object)
    columns = {"row": table.rows, "label": names[table.labels], "probability": probabilities}
    if table.trusted is not None:
        columns["trusted"] = names[table.trusted]
    columns["kind"] = np.array(KINDS, dtype=object)[table.labels]

    doubt = doubts(table, probabilities)
    standing = np.where(table.known < 0, 1, 2 * (1 - doubt))
    turn = pd.Series(-doubt).groupby([standing, table.labels]).rank(method="first")
    frame = pd.DataFrame(columns)
    if table.ids is not None:
        frame = with_column(frame, str(table.encoder.id_column), table.ids)
    return frame.iloc[np.lexsort((-doubt, turn, standing))]
