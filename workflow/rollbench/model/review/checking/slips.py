"""Refuse a sheet that looks like a slip of the hand. Each checked row stands for many others."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from rollbench.base.errors import UserError
from rollbench.base.terminal import tell
from rollbench.base.wording import counted, quoted
from rollbench.model.review.checking.agreement import CLEARLY, WRONG, Expected, agreement
from rollbench.model.review.checking.answers import CHECKED, ROW, Answers
from rollbench.model.review.ledger import Ledger
from rollbench.model.review.sampling.question import Question
from rollbench.tables.reading.cells import fold
from rollbench.tables.reading.sheet import Sheet

#: An honest sheet is refused as seldom as this.
_SELDOM = 0.01
#: Of rare positive labels so many may be false. Someone who skips no row may then meet no true one for long.
_FALSE = 0.9
#: Answers that have so many orders are not sorted by chance.
_ORDERS = 10_000
#: So many answers would show it if they went with the labels.
_ENOUGH_TO_FIT = 100
_CHARACTERS = 200


def refuse_slips(given: Answers, ledger: Ledger, drawn: pd.DataFrame, names: Sequence[str]) -> None:
    """`drawn` has the cells that the sheet's rows were drawn with."""
    if (given.labels < 0).all():
        raise UserError(
            f"{given.sheet.origin} has no answer in its column {CHECKED!r}. Write {_any_of(names)} there, or "
            "name the file that the page downloaded."
        )
    _refuse_other_cells(given.sheet, drawn)
    _refuse_shortened_numbers(given, ledger, names)
    refuse_odd_answers(given, ledger, names)


def refuse_odd_answers(given: Answers, ledger: Ledger, names: Sequence[str]) -> None:
    """The slips that need no spreadsheet."""
    _refuse_one_class(given, ledger, names)
    _refuse_a_class_left_out(given, ledger, names)
    expected = Expected(ledger.strata.rows, len(names))
    _refuse_misplaced_answers(given, ledger, expected)
    _refuse_swapped(given, expected, names)
    if (given.labels >= 0).sum() >= _ENOUGH_TO_FIT and expected.fit(given.places, given.labels) < CLEARLY - 1:
        tell(
            f"The answers in {given.sheet.origin} hardly go with the labels or scores. Either those are "
            "little better than guesses on the drawn rows, or the answers are beside the wrong rows."
        )


def _any_of(names: Sequence[str]) -> str:
    return f"{names[1]!r} or {names[0]!r}" if len(names) == 2 else f"one of {quoted(names, limit=4)}"


def _as_claimed(rows: Question) -> np.ndarray:
    """Each row's class by its label, or else by the models."""
    return np.where(np.where(rows.labels < 0, rows.probabilities >= 0.5, rows.labels), *rows.meanings.T)


def _refuse_one_class(given: Answers, ledger: Ledger, names: Sequence[str]) -> None:
    """The rows are shuffled, so someone who stops early has still met more than one class."""
    answered, claimed = given.labels >= 0, _as_claimed(ledger.strata.rows)
    only, *other = np.unique(given.labels[answered]).tolist()
    changing = int((answered & (ledger.checked[given.places] != only)).sum())
    pool = ledger.drawn & (ledger.checked < 0)
    pool[given.places] = True
    share = np.mean(claimed[pool] == only)
    skips_none = np.isin(given.places[answered], ledger.order[: answered.sum()]).all()
    wrong = _FALSE if skips_none and np.mean(claimed == only) > 0.5 else WRONG
    if not other and (share + wrong * (1 - share)) ** changing < _SELDOM:
        raise UserError(
            f"All {counted(int(answered.sum()), 'answer')} in {given.sheet.origin} are {names[only]!r}, "
            f"though many of the drawn rows look otherwise. The column {CHECKED!r} takes each row's "
            f"right label, {_any_of(names)}. It is no place for a tick, and an empty cell is no answer. "
            "Nothing is stored."
        )


def _refuse_a_class_left_out(given: Answers, ledger: Ledger, names: Sequence[str]) -> None:
    """A class whose labels are all wrong is in no answer either, but its rows are not the empty ones."""
    known = ledger.checked.copy()
    known[given.places] = np.where(given.labels < 0, known[given.places], given.labels)
    pool = np.union1d(given.places, np.array(ledger.order, dtype=int))
    claimed, is_empty = _as_claimed(ledger.strata.rows)[pool], known[pool] < 0
    for label in np.setdiff1d(claimed, known[pool]):
        is_claimed = claimed == label
        is_clear = agreement(np.eye(2)[is_claimed.astype(int)], is_empty.astype(int)) > CLEARLY + 1
        # Standard errors mislead for the few rows that each of many classes has.
        if is_clear and _chance_of_overlap(is_claimed, is_empty) * len(names) < _SELDOM:
            raise UserError(
                f"No answer in {given.sheet.origin} is {names[label]!r}, and the rows that look like it are "
                "the ones that were left empty. An empty cell is no answer, so write the class there too. "
                "Nothing is stored."
            )


def _chance_of_overlap(some: np.ndarray, others: np.ndarray) -> float:
    """That two sets share so many rows by chance. One row may always be shared, as an odd row is hard too."""
    rows, first, second = len(some), int(some.sum()), int(others.sum())
    shared = int((some & others).sum())
    ways = (math.comb(first, n) * math.comb(rows - first, second - n) for n in range(shared, second + 1))
    return sum(ways) / math.comb(rows, second) if shared > 1 else 1


def _is_sorted(answers: np.ndarray) -> bool:
    counts = np.unique(answers, return_counts=True)[1]
    orders = math.lgamma(len(answers) + 1) - sum(math.lgamma(count + 1) for count in counts)
    # Programs sort the classes in orders of their own, so any order of them counts.
    is_unlikely = orders - math.lgamma(len(counts)) > math.log(_ORDERS)
    return is_unlikely and np.count_nonzero(np.diff(answers)) == len(counts) - 1


def _refuse_swapped(given: Answers, expected: Expected, names: Sequence[str]) -> None:
    if pair := expected.swapped(given.places, given.labels):
        raise UserError(
            f"The answers in {given.sheet.origin} go against the labels or scores. "
            f"Are {names[pair[1]]!r} and {names[pair[0]]!r} swapped? Nothing is stored."
        )


def _refuse_misplaced_answers(given: Answers, ledger: Ledger, expected: Expected) -> None:
    """Very wrong labels have little to do with honest answers either, so a slip needs a sign of its own."""
    places, labels, sheet = given.places, given.labels, given.sheet
    order = np.array(ledger.order, dtype=int)
    as_drawn, is_latest = order[np.isin(order, places)], np.isin(places, order)
    # Sorted answers go with a sorted table's order too, but then their rows have moved with them.
    have_not_moved = np.array_equal(places[is_latest], as_drawn)

    def fit_in_order(others: np.ndarray) -> bool:
        """Of all the rows or, where earlier rounds stand beside them, of the last round's."""
        among = is_latest if len(others) < len(places) else slice(None)
        return expected.fit_better(places[among], labels[among], others)

    if _is_sorted(labels[labels >= 0]) and np.array_equal(places, as_drawn):
        problem = f"are sorted, while their rows are not. Was {CHECKED!r} sorted without the other columns?"
    elif (line := expected.first_askew(places, labels)) is not None:
        problem = (
            f"fit the rows one line above or below them, from about {sheet.place_word} {sheet.places[line]} "
            "on. Were they pasted askew, or was a cell deleted or inserted there?"
        )
    elif any(fit_in_order(np.roll(places, step)) for step in (-1, 1)):
        problem = "fit the rows one line above or below them, and not their own. Were they pasted askew?"
    elif fit_in_order(as_drawn):
        problem = "fit the rows in the order that they were drawn in. Were the rows sorted without them?"
    elif have_not_moved and len(as_drawn) and any(fit_in_order(np.sort(each)) for each in (places, as_drawn)):
        problem = (
            "fit the rows in the table's order, but the rows were drawn shuffled. Were they picked with a "
            "filter or a mask? Look each one up by its row."
        )
    else:
        return
    raise UserError(f"The answers in {sheet.origin} {problem} Nothing is stored.")


def _refuse_shortened_numbers(given: Answers, ledger: Ledger, names: Sequence[str]) -> None:
    """A spreadsheet saves a typed 1.10 as 1.1, which may be another class."""
    numbers = _Cells(list(names)).numbers
    claimed = _as_claimed(ledger.strata.rows)[given.places]
    for pair in np.argwhere(np.triu(numbers[:, None] == numbers, 1)).tolist():
        short, long = sorted(pair, key=lambda label: len(names[label]))
        if long not in given.labels and (given.labels[claimed == long] == short).sum() > 1:
            raise UserError(
                f"No answer in {given.sheet.origin} is {names[long]!r}, and rows that look like it have "
                f"{names[short]!r}. A spreadsheet takes both for the same number. Format the column "
                f"{CHECKED!r} as text and type those answers again, or use the page. Nothing is stored."
            )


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
