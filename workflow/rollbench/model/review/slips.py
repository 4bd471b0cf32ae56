"""Refuse a sheet that looks like a slip of the hand. Each checked row stands for many others."""

import math

import numpy as np
import pandas as pd

from rollbench.base.errors import UserError
from rollbench.base.wording import counted
from rollbench.model.review.answers import CHECKED, ROW, Answers
from rollbench.model.review.ledger import Ledger
from rollbench.model.review.question import first_guess
from rollbench.tables.reading.cells import fold
from rollbench.tables.reading.sheet import Sheet

#: So many of a sheet's labels may well be wrong, and an honest sheet is refused as seldom as this.
_WRONG, _SELDOM = 0.25, 0.01
#: Of rare positive labels so many may be false. Someone who skips no row may then meet no true one for long.
_FALSE = 0.9
#: Standard errors by which answers must go with the labels, or against them, to show that they do.
_CLEARLY = 3
#: Answers that have so many orders are not sorted by chance.
_ORDERS = 10_000
_CHARACTERS = 200


def refuse_slips(given: Answers, ledger: Ledger, drawn: pd.DataFrame, names: tuple[str, ...]) -> None:
    """`drawn` has the cells that the sheet's rows were drawn with."""
    if (given.labels < 0).all():
        raise UserError(
            f"{given.sheet.origin} has no answer in its column {CHECKED!r}. Write {names[1]!r} or "
            f"{names[0]!r} there, or name the file that the page downloaded."
        )
    _refuse_other_cells(given.sheet, drawn)
    _refuse_one_class(given, ledger, names)
    _refuse_misplaced_answers(given, ledger, names)


def _refuse_one_class(given: Answers, ledger: Ledger, names: tuple[str, ...]) -> None:
    """The rows are shuffled, so someone who stops early has still met both classes."""
    answered = given.labels >= 0
    only, *other = np.unique(given.labels[answered]).tolist()
    changing = int((answered & (ledger.checked[given.places] != only)).sum())
    pool = ledger.drawn & (ledger.checked < 0)
    pool[given.places] = True
    rows = ledger.strata.rows
    share = np.mean(np.where(rows.labels < 0, rows.probabilities >= 0.5, rows.labels)[pool] == only)
    skips_none = np.isin(given.places[answered], ledger.order[: answered.sum()]).all()
    wrong = _FALSE if skips_none and not only else _WRONG
    if not other and (share + wrong * (1 - share)) ** changing < _SELDOM:
        raise UserError(
            f"All {counted(int(answered.sum()), 'answer')} in {given.sheet.origin} are {names[only]!r}, "
            f"though many of the drawn rows look otherwise. The column {CHECKED!r} takes each row's "
            f"right label, {names[1]!r} or {names[0]!r}. It is no place for a tick, and an empty cell is no "
            "answer. Nothing is stored."
        )


def _agreement(guesses: np.ndarray, labels: np.ndarray) -> float:
    """How many standard errors the answers go with what was to be expected of their rows."""
    guesses, labels = guesses[labels >= 0], labels[labels >= 0]
    if len(labels) < 2 or not np.ptp(guesses) or not np.ptp(labels):
        return 0
    return float(np.corrcoef(guesses, labels)[0, 1] * np.sqrt(len(labels)))


def _refuse_misplaced_answers(given: Answers, ledger: Ledger, names: tuple[str, ...]) -> None:
    """Very wrong labels have little to do with honest answers either, so a slip needs a sign of its own."""
    guesses, labels = first_guess(ledger.strata.rows), given.labels
    agreement, answers = _agreement(guesses[given.places], labels), labels[labels >= 0]
    order = np.array(ledger.order, dtype=int)
    as_drawn = order[np.isin(order, given.places)]

    def fit_better(places: np.ndarray) -> bool:
        return (
            len(places) == len(labels)
            and _agreement(guesses[places], labels) > max(agreement + _CLEARLY, _CLEARLY) + 1
        )

    is_sorted = (
        np.count_nonzero(np.diff(answers)) == 1 and math.comb(len(answers), int(answers.sum())) > _ORDERS
    )
    if is_sorted and np.array_equal(given.places, as_drawn):
        problem = f"are sorted, while their rows are not. Was {CHECKED!r} sorted without the other columns?"
    elif agreement < -_CLEARLY:
        problem = f"mostly go against the labels or scores. Are {names[1]!r} and {names[0]!r} swapped?"
    elif any(fit_better(np.roll(given.places, step)) for step in (-1, 1)):
        problem = "fit the rows one line above or below them, and not their own. Were they pasted askew?"
    elif fit_better(as_drawn):
        problem = (
            f"fit the rows in the order that they were drawn in. Was {ROW!r} sorted without {CHECKED!r}?"
        )
    else:
        return
    raise UserError(f"The answers in {given.sheet.origin} {problem} Nothing is stored.")


def _refuse_other_cells(sheet: Sheet, drawn: pd.DataFrame) -> None:
    """A spreadsheet rewrites dates and rounds numbers, so one column that still fits shows these to be our
    rows. But a column that has our cells in another order shows that the lines were torn apart."""
    fits, is_torn = [], False
    for name, column in drawn.items():
        if not (found := sheet.named(str(name))):
            continue
        cells = sheet.column(found[0])
        ours, theirs = _Cells(column.tolist()), _Cells(cells.distinct.take(cells.codes).to_pylist())
        by_chance = max(ours.share_like(ours, step=1), theirs.share_like(theirs, step=1))
        if by_chance < 0.9:
            fits.append(ours.share_like(theirs) > (1 + by_chance) / 2)
            is_torn |= not fits[-1] and len(drawn) > 5 and sorted(ours.words) == sorted(theirs.words)
    if is_torn or (fits and not any(fits)):
        raise UserError(
            f"{sheet.origin} has other cells than those drawn for its rows. It comes from another folder, "
            f"or some columns were sorted without the rest. If {ROW!r} and {CHECKED!r} do belong together, "
            "delete the other columns. Nothing is stored."
        )


class _Cells:
    """What is left of a column's cells after any spreadsheet: their letters and digits, and their values."""

    def __init__(self, cells: list[str]) -> None:
        self.words = np.array(["".join(filter(str.isalnum, fold(cell[:_CHARACTERS]))) for cell in cells])
        numbers = pd.to_numeric(pd.Series([cell.replace(",", ".") for cell in cells]), errors="coerce")
        self.numbers = numbers.to_numpy(float)

    def share_like(self, other: "_Cells", step: int = 0) -> float:
        is_close = np.isclose(self.numbers, np.roll(other.numbers, step), rtol=1e-3, atol=0.005)
        return float(np.mean((self.words == np.roll(other.words, step)) | is_close))
