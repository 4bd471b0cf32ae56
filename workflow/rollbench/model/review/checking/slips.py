"""Refuse a sheet that looks like a slip of the hand. Each checked row stands for many others."""

import math
from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from rollbench.base.errors import UserError
from rollbench.base.wording import counted, quoted
from rollbench.model.review.checking.answers import CHECKED, ROW, Answers
from rollbench.model.review.ledger import Ledger
from rollbench.model.review.sampling.question import Question, first_guess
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
#: Answers are askew if they fit their neighbours so many times better than their own rows, and than chance.
_ASKEW_ODDS = 5_000
_CHARACTERS = 200


def refuse_slips(given: Answers, ledger: Ledger, drawn: pd.DataFrame, names: Sequence[str]) -> None:
    """`drawn` has the cells that the sheet's rows were drawn with."""
    if (given.labels < 0).all():
        raise UserError(
            f"{given.sheet.origin} has no answer in its column {CHECKED!r}. Write {_any_of(names)} there, or "
            "name the file that the page downloaded."
        )
    _refuse_other_cells(given.sheet, drawn)
    _refuse_one_class(given, ledger, names)
    _refuse_a_class_left_out(given, ledger, names)
    _refuse_shortened_numbers(given, ledger, names)
    _refuse_misplaced_answers(given, ledger, names)
    refuse_swapped(ledger.strata.rows, given.places, given.labels, names, given.sheet.origin)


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
    wrong = _FALSE if skips_none and np.mean(claimed == only) > 0.5 else _WRONG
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
        is_clear = _agreement(np.eye(2)[is_claimed.astype(int)], is_empty.astype(int)) > _CLEARLY + 1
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


def _agreement(guesses: np.ndarray, labels: np.ndarray) -> float:
    """How many standard errors the answers go with what was to be expected of their rows.

    `guesses` are (rows, classes). For two classes, this is the correlation times the root of the rows.
    """
    guesses, answers = guesses[labels >= 0], np.eye(guesses.shape[1])[labels[labels >= 0]]
    if len(answers) < 2:
        return 0
    guesses, answers = guesses - guesses.mean(0), answers - answers.mean(0)
    by_chance = np.vdot(guesses.T @ guesses, answers.T @ answers) / len(answers)
    return float(np.vdot(guesses, answers) / np.sqrt(by_chance)) if by_chance > 1e-12 else 0


def _swapped(guesses: np.ndarray, labels: np.ndarray) -> tuple[int, int] | None:
    """The two classes whose answers go most clearly against what was to be expected, if any do."""
    counts, agreements = np.bincount(labels[labels >= 0]), {}
    for pair in combinations(np.flatnonzero(counts).tolist(), 2):
        if counts[list(pair)].sum() > _CLEARLY**2:
            agreements[pair] = _agreement(
                guesses[:, pair], np.select([labels == each for each in pair], (0, 1), -1)
            )
    worst = min(agreements, key=agreements.__getitem__, default=None)
    return worst if worst and agreements[worst] < -_CLEARLY else None


def _is_sorted(answers: np.ndarray) -> bool:
    counts = np.unique(answers, return_counts=True)[1]
    orders = math.lgamma(len(answers) + 1) - sum(math.lgamma(count + 1) for count in counts)
    # Programs sort the classes in orders of their own, so any order of them counts.
    is_unlikely = orders - math.lgamma(len(counts)) > math.log(_ORDERS)
    return is_unlikely and np.count_nonzero(np.diff(answers)) == len(counts) - 1


def _guesses(rows: Question, places: np.ndarray, class_count: int) -> np.ndarray:
    """(places, classes): what was to be expected of those rows."""
    of_a_yes = first_guess(rows)[places, None]
    yes, no = rows.meanings[places].T[..., None] == np.arange(class_count)
    return yes * of_a_yes + no * (1 - of_a_yes)


def refuse_swapped(
    rows: Question, places: np.ndarray, labels: np.ndarray, names: Sequence[str], origin: str
) -> None:
    if pair := _swapped(_guesses(rows, places, len(names)), labels):
        raise UserError(
            f"The answers in {origin} go against the labels or scores. Are {names[pair[1]]!r} and "
            f"{names[pair[0]]!r} swapped? Nothing is stored."
        )


def _first_askew(guesses: np.ndarray, labels: np.ndarray) -> int | None:
    """The line from which the answers fit their neighbours, as after a cell was deleted or inserted.

    Each line gives a ratio whose mean is 1 if answer and row are unrelated. By Ville's inequality, the
    product from the last line up then seldom reaches high odds, wherever it stops.
    """
    usual = guesses.mean(0)[labels]

    def log_odds_of_tails(step: int) -> np.ndarray:
        expected = np.roll(guesses, step, axis=0)[np.arange(len(labels)), labels]
        lift = np.divide(expected, usual, out=np.ones(len(labels)), where=(labels >= 0) & (usual > 0))
        return np.log(_WRONG + (1 - _WRONG) * lift)[::-1].cumsum()[::-1]

    surplus = np.maximum(log_odds_of_tails(-1), log_odds_of_tails(1)) - log_odds_of_tails(0).clip(0)
    return int(surplus.argmax()) if surplus.max() > math.log(_ASKEW_ODDS) else None


def _refuse_misplaced_answers(given: Answers, ledger: Ledger, names: Sequence[str]) -> None:
    """Very wrong labels have little to do with honest answers either, so a slip needs a sign of its own."""
    rows, labels, sheet = ledger.strata.rows, given.labels, given.sheet
    guesses, order = _guesses(rows, given.places, len(names)), np.array(ledger.order, dtype=int)
    agreement, as_drawn = _agreement(guesses, labels), order[np.isin(order, given.places)]

    def fit_better(others: np.ndarray) -> bool:
        needed = max(agreement + _CLEARLY, _CLEARLY) + 1
        return len(others) == len(labels) and _agreement(others, labels) > needed

    if _is_sorted(labels[labels >= 0]) and np.array_equal(given.places, as_drawn):
        problem = f"are sorted, while their rows are not. Was {CHECKED!r} sorted without the other columns?"
    elif (line := _first_askew(guesses, labels)) is not None:
        problem = (
            f"fit the rows one line above or below them, from about {sheet.place_word} {sheet.places[line]} "
            "on. Were they pasted askew, or was a cell deleted or inserted there?"
        )
    elif any(fit_better(np.roll(guesses, step, axis=0)) for step in (-1, 1)):
        problem = "fit the rows one line above or below them, and not their own. Were they pasted askew?"
    elif fit_better(_guesses(rows, as_drawn, len(names))):
        problem = (
            f"fit the rows in the order that they were drawn in. Was {ROW!r} sorted without {CHECKED!r}?"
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
