"""Decide what each column holds: numbers, dates or categories. Where that is ambiguous, say so and stop."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rollbench.tables.dates import read_dates
from rollbench.tables.identifiers import is_named_id
from rollbench.tables.numbers import among, read_numbers, read_truths
from rollbench.tables.sheet import MISSING, Column, Sheet
from rollbench.errors import UserError

# Among numbers these mean "no value". Among words they may be categories.
_NO_NUMBER = ["none", "nat", "missing", "unknown", "-", "--", "\u2013", "\u2014", ".", "inf", "-inf"]
_NO_NUMBER += ["+inf", "infinity", "-infinity", "∞", "-∞"]
#: A column with this share of numbers is one of numbers with mistakes in it...
_MOSTLY = 0.8
#: ...unless it has so few values that it may be a scale such as 1, 2, 3, 4+.
_SCALE_STEPS = 12


@dataclass(frozen=True)
class Values:
    name: str
    #: "numbers", "dates" or "categories".
    kind: str
    #: Float64 for each row, NaN if missing. A category is its place in `levels`.
    rows: np.ndarray
    levels: Sequence[str] = ()
    #: Whether some categories were one only once their case was ignored.
    merged_cases: bool = False


@dataclass(frozen=True)
class _Undecided:
    """A column of numbers such as 1,234, which the table's other columns may explain."""

    column: Column
    by_mark: dict[str, np.ndarray]


def read_values(sheet: Sheet, indices: Sequence[int]) -> list[Values]:
    marks: set[str] = set()
    columns = [_read_column(sheet, sheet.column(index), marks) for index in indices]
    return [_decide(sheet, column, marks) if isinstance(column, _Undecided) else column for column in columns]


def _read_column(sheet: Sheet, column: Column, marks: set[str]) -> Values | _Undecided:
    """Read one column, and add to `marks` the decimal mark that it proves."""
    present = ~among(column.folded, MISSING + _NO_NUMBER)
    truths = read_truths(column.folded)
    if present.any() and not np.isnan(truths[~among(column.folded, MISSING)]).any():
        return Values(column.name, "numbers", truths[column.codes])

    numbers = read_numbers(column.folded)
    by_mark = {".": numbers.point, ",": numbers.comma}
    fitting = _fitting(by_mark, present) if present.any() else []
    if len(fitting) == 2 and _differ(*by_mark.values()).any():
        return _Undecided(column, by_mark)
    if fitting:
        marks.update(fitting if len(fitting) == 1 else ())
        return Values(column.name, "numbers", by_mark[fitting[0]][column.codes])
    _refuse_mistakes(sheet, column, by_mark, present, "number")

    by_order = dict(zip(("day", "month"), read_dates(column.folded.to_pylist()), strict=True))
    fitting = _fitting(by_order, present) if present.any() else []
    if len(fitting) == 2 and (differing := _differ(*by_order.values())).any():
        raise UserError(
            f"{_first(sheet, column, differing)} could have the day or the month first, and no other date in "
            "the column tells which. Write the dates as 2024-01-31, or ignore the column."
        )
    if fitting:
        return Values(column.name, "dates", by_order[fitting[0]][column.codes])
    _refuse_mistakes(sheet, column, by_order, present, "date")

    codes, levels = column.levels()
    spellings = {" ".join(cell.split()) for cell in column.typed.filter(present).to_pylist()}
    merged_cases = len({spelling.casefold() for spelling in spellings}) < len(spellings)
    return Values(column.name, "categories", np.where(codes < 0, np.nan, codes), levels, merged_cases)


def _fitting(readings: dict[str, np.ndarray], present: np.ndarray) -> list[str]:
    return [name for name, values in readings.items() if not np.isnan(values[present]).any()]


def _differ(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    return (one != other) & ~np.isnan(one)


def _first(sheet: Sheet, column: Column, which: np.ndarray) -> str:
    """Point at the first row whose cell is one of `which`."""
    row = which[column.codes].argmax()
    return f"{sheet.where(row)}: {column.typed[column.codes[row]].as_py()[:60]!r} in column {column.name!r}"


def _refuse_mistakes(
    sheet: Sheet, column: Column, readings: dict[str, np.ndarray], present: np.ndarray, noun: str
) -> None:
    if is_named_id(column.name) or not column.name:
        return
    counts = np.bincount(column.codes, minlength=len(present))
    understood = [~np.isnan(values) for values in readings.values()]
    either = np.logical_or(*understood)
    best = max(understood, key=lambda cells: counts[cells].sum())
    if present.any() and either[present].all():
        problem = f"is not written like the column's other {noun}s. Write them all in one way"
    elif either.sum() > _SCALE_STEPS and counts[either].sum() >= _MOSTLY * counts[present].sum():
        problem = f"is not a {noun}, unlike most of the column. Correct or empty the cell"
        best = either
    else:
        return
    raise UserError(f"{_first(sheet, column, present & ~best)} {problem}, or ignore the column.")


def _decide(sheet: Sheet, undecided: _Undecided, marks: set[str]) -> Values:
    column, by_mark = undecided.column, undecided.by_mark
    differing = _differ(*by_mark.values())
    has_points = any("." in cell for cell in column.folded.filter(differing).to_pylist())
    if has_points and (sheet.separator is None or (sheet.separator == "," and not marks)):
        mark = "."
    elif len(marks) == 1 and sheet.separator is not None:
        (mark,) = marks
    else:
        raise UserError(
            f"{_first(sheet, column, differing)} could have a decimal mark or a thousands separator, and the "
            "rest of the table does not tell which. Write the column without thousands separators and "
            "with other than three decimals, or store it as numbers in an xlsx file."
        )
    return Values(column.name, "numbers", by_mark[mark][column.codes])
