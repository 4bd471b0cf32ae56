"""What new rows may be like. Where the data cannot say, each answer gets a figure, the cautious one first."""

from dataclasses import dataclass

import numpy as np

from rollbench.base.wording import listed
from rollbench.tables.table import Table
from rollbench.tables.ties.split import Split


@dataclass(frozen=True, eq=False)
class Future:
    #: Its rows, as they stand in a sentence.
    on: str
    split: Split
    #: If its rows come later than the table's: when each of those came.
    times: np.ndarray | None = None


def any_rows(table: Table) -> str:
    return "new rows" if table.times is None else "later rows"


def futures(table: Table) -> list[Future]:
    about = table.about
    periods = [(any_rows(table), table.times)]
    if table.order is not None:
        by = f"by {about.ordered_by!r}" if about.ordered_by else "if the table is in order of time"
        periods = [(f"later rows ({by})", table.order), ("rows from the same period", None)]
    splits = [("", table.certain)]
    if named := [repr(name) for name in about.tied_by if name]:
        splits = [
            (f" with a new {listed(named)}", table.cautious),
            (f" with a known {listed(named)}", table.certain),
        ]
    elif about.tied_by:
        splits = [
            (" that are no near copies of yours", table.cautious),
            (" that may be near copies", table.certain),
        ]
    return [Future(rows + which, split, times) for rows, times in periods for which, split in splits]
