"""The labels that a model doubts, each with the label that it suggests."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from rollbench.base.safe_csv import with_column
from rollbench.model.fitting.columns import by_class
from rollbench.model.fitting.held_out import HeldOut
from rollbench.tables.table import Table

#: What a row would be if its label were wrong, for a negative and for a positive label.
KINDS = ("missed positive", "false positive")


def doubts(table: Table, probabilities: np.ndarray) -> np.ndarray:
    """The probability of the likeliest other class, if it is either that or the row's label.

    A trusted label settles it.
    """
    chances, is_own = by_class(probabilities), table.labels[:, None] == np.arange(table.class_count)
    other = np.where(is_own, 0, chances).max(1)
    return np.where(table.known < 0, other / (other + chances[is_own]), table.known != table.labels)


def _leads(held_out: HeldOut) -> np.ndarray:
    """How far the best other class's score is above the label's."""
    scores = np.where(held_out.probabilities > 0, held_out.scores, -np.inf)
    is_own = held_out.labels[:, None] == np.arange(held_out.class_count)
    return np.asarray(np.where(is_own, -np.inf, scores).max(1) - scores[is_own])


def suspects(
    table: Table, held_out: HeldOut, by_score: bool = False, added: Sequence[str] = ()
) -> pd.DataFrame:
    """Every labelled row, indexed by its place in `table`, with the most doubtful first.

    Labels that a check contradicts come before all others, and those that it confirms last. A model that
    predicts `by_score` also doubts by it. A trusted label may be one of the classes that a checker `added`.
    """
    names = np.array([*table.about.label_names, *added, ""], dtype=object)
    is_binary, doubt = table.class_count == 2, doubts(table, held_out.probabilities)
    probabilities = held_out.by_class[np.arange(len(doubt)), 1 if is_binary else table.labels]
    columns = {"row": table.rows, "label": names[table.labels], "probability": probabilities}
    if table.trusted is not None:
        columns["trusted"] = names[table.trusted]
    standing = np.where(table.known < 0, 1, 2 * (1 - doubt))
    order = [-_leads(held_out) if by_score else -doubt, standing]
    if is_binary:
        columns["kind"] = np.array(KINDS, dtype=object)[table.labels]
        # The two kinds take turns. Where positives are rare all probabilities are low, so in one order the
        # positive labels would hide the missed positives.
        order.insert(1, pd.Series(-doubt).groupby([standing, table.labels]).rank(method="first").to_numpy())
    columns["suggested"] = names[suggestions(table, held_out)]
    frame = pd.DataFrame(columns)
    if table.ids is not None:
        frame = with_column(frame, str(table.encoder.id_column), table.ids)
    return frame.iloc[np.lexsort(order)]


def suggestions(table: Table, held_out: HeldOut) -> np.ndarray:
    """A trusted label, or else the class that was predicted while the row was held out."""
    return np.where(table.known < 0, held_out.predicted, table.known)
