"""How often is an honest sheet refused as a slip, and how often is a slip let through?

The reference labels answer the first so many rows of a draw. The sheet is handed in as it is, sorted by its
answers, and sorted by its rows. It has no other columns, which would give more slips away.

    python benchmarks/review_slips.py DATA --draws 20
"""

import io
from collections.abc import Iterator, Sequence
from contextlib import redirect_stderr
from datetime import UTC, datetime

import numpy as np
import pandas as pd
from review_tasks import CHECKS, Record, Task, parser_for, show, tasks_of

from rollbench.base.errors import UserError
from rollbench.model.review.checking.answers import Answers
from rollbench.model.review.checking.slips import refuse_slips
from rollbench.model.review.estimating.truth import next_rows
from rollbench.model.review.ledger import Ledger
from rollbench.tables.reading.sheet import Sheet

LENGTHS = (10, 25, 50, 100, CHECKS)
NO_CELLS = pd.DataFrame()


Sheets = dict[str, tuple[np.ndarray, np.ndarray]]


def reordered(rows: np.ndarray, labels: np.ndarray) -> Sheets:
    """The honest sheets, and the slips that are the same for any number of classes."""
    by_answer, by_row = np.argsort(labels, kind="stable"), np.argsort(rows)
    half = len(labels) // 2
    return {
        "honest": (rows, labels),
        "honest, sorted by answer": (rows[by_answer], labels[by_answer]),
        "honest, sorted by row": (rows[by_row], labels[by_row]),
        "slip: a line too low": (rows, np.append(-1, labels[:-1])),
        "slip: a cell deleted halfway": (rows, np.append(np.delete(labels, half), -1)),
        "slip: answers sorted alone": (rows, labels[by_answer]),
        "slip: rows sorted alone": (rows[by_row], labels),
        "slip: answers in the table's order": (rows, labels[by_row]),
    }


def sheets(rows: np.ndarray, labels: np.ndarray) -> Sheets:
    return reordered(rows, labels) | {
        "slip: a tick": (rows, np.ones_like(labels)),
        "slip: only the positives": (rows, np.where(labels, 1, -1)),
        "slip: only the negatives": (rows, np.where(labels, -1, 0)),
        "slip: swapped": (rows, 1 - labels),
    }


def refusal(rows: np.ndarray, labels: np.ndarray, ledger: Ledger, names: Sequence[str]) -> str:
    """Why the sheet is refused. It is empty if the sheet is taken."""
    given = Answers(Sheet("", [], [], rows), rows, labels, datetime.now(UTC))
    try:
        with redirect_stderr(io.StringIO()):  # A remark is no refusal.
            refuse_slips(given, ledger, NO_CELLS, names)
    except UserError as error:
        return str(error)
    return ""


def trials(task: Task, draws: int) -> Iterator[Record]:
    begun = Ledger.begin(task.first)
    for seed in range(draws):
        ledger = begun.with_draw(drawn := next_rows(begun.strata, begun.checked, CHECKS, seed))
        for length in LENGTHS:
            for name, (rows, labels) in sheets(drawn[:length], task.truth[drawn[:length]]).items():
                message = refusal(rows, labels, ledger, ("no", "yes"))
                cause = " ".join(message.replace(str(length), "N").split()[:8])
                yield {"sheet": name, "answers": length, "refused": bool(cause), "cause": cause}


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--draws", type=int, default=20)
    options = parser.parse_args()
    found = pd.DataFrame(
        task.names | one for task in tasks_of(options) for one in trials(task, options.draws)
    )
    show("The share that is refused", found.pivot_table("refused", "sheet", "answers"))
    honest = found[found.sheet.str.startswith("honest")]
    title = (
        f"{honest.refused.sum()} of {len(honest)} honest sheets are refused, on {found.task.nunique()} tasks"
    )
    show(title, honest[honest.refused].groupby(["cause", "task"]).size())


if __name__ == "__main__":
    main()
