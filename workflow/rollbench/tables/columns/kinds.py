"""Decide what a column of the training table holds. Where that is ambiguous, say so and stop."""

import re
import shlex
from dataclasses import replace
from typing import Literal

import numpy as np

from rollbench.base.errors import UserError
from rollbench.tables.columns.identifiers import is_named_id
from rollbench.tables.columns.parsing import Parsed, Reading, parse
from rollbench.tables.reading.cells import MISSING, NO_VALUE, Column, among
from rollbench.tables.reading.dates import Stamps, find_first_year, may_be_stamps, years_of
from rollbench.tables.reading.numbers import read_truths
from rollbench.tables.reading.options import Kind, TableOptions

#: A column with this share of numbers is one of numbers with mistakes in it...
_MOSTLY = 0.8
#: ...unless it has so few values that it may be a scale such as 1, 2, 3, 4+.
_SCALE_STEPS = 12
_FEW_HOURS = 6


def guess(column: Column, options: TableOptions, stated: Kind | None) -> Parsed | None:
    """The column as numbers, dates or times; or None if it holds none of those."""
    if stated in ("category", "text", "image", "sparse"):
        return None
    if stated:
        parsed = _as(column, Reading(kind=stated, stated=True), options)
        parsed.refuse_misfits(", or give another --kind")
        return parsed
    numbers = _as(column, Reading(kind="number"), options)
    if not numbers.present.any():
        return None
    if _is_right(numbers):
        return numbers
    if not may_be_stamps(column.folded):
        return None
    stamps = _as(column, Reading(kind=_kind_of_stamps(column)), options)
    return stamps if _is_right(stamps) else None


def _flag(column: Column, kind: Kind) -> str:
    return f"--kind {shlex.quote(f'{column.name}={kind}')}"


def _as(column: Column, reading: Reading, options: TableOptions) -> Parsed:
    parsed = parse(column, reading, options)
    if reading.kind == "date" and parsed.fitting and parsed.present.any():
        return _with_century(parsed, options)
    if reading.kind not in ("number", "percent"):
        return parsed
    if parsed.fitting:
        truths = bool(np.isin(parsed.by_style[parsed.fitting[0]][parsed.present], (0, 1)).all())
        return replace(parsed, reading=reading.model_copy(update={"unit": _sign(parsed), "truths": truths}))
    if not np.isnan(read_truths(column.folded)[~among(column.folded, MISSING)]).any():
        return parse(column, reading.model_copy(update={"truths": True}), options)
    cells = column.folded.filter(~among(column.folded, NO_VALUE))
    word = re.fullmatch(r"[-+\d.,' ]*\d ?([a-zμ°][a-z/23]{0,7})", cells[0].as_py())
    if word and all(cell.endswith(word[1]) for cell in cells.to_pylist()):
        return parse(column, reading.model_copy(update={"unit": word[1]}), options)
    return parsed


def _is_right(parsed: Parsed) -> bool:
    """Whether the column is of that kind. One that nearly is gets a message."""
    column, understood, present = parsed.column, parsed.understood, parsed.present
    if not parsed.fitting and not is_named_id(column.name):
        is_varied = len(np.unique(column.codes[understood])) > _SCALE_STEPS
        if understood[present].all() or (is_varied and understood.sum() >= _MOSTLY * present.sum()):
            parsed.refuse_misfits(
                f", give {_flag(column, 'category')}, or leave the column out with --ignore"
            )
    return bool(parsed.fitting)


def _sign(parsed: Parsed) -> str:
    """The one sign of currency or per cent that the numbers carry. A currency's may be left off."""
    column, signs = parsed.column, parsed.signs
    if parsed.reading.stated or not (signed := signs != "").any():
        return ""
    sign = str(signs[signed.argmax()])
    others = parsed.nonzero & (signs != sign)
    if sign == "%" and others.any():
        column.refuse(
            others,
            f"has no % sign, unlike other cells. Give {_flag(column, 'percent')} if 50 means 50%, or "
            f"{_flag(column, 'number')} if 0.5 does.",
        )
    if (others & signed).any():
        problem = f"is not in {sign}, unlike other cells. Convert it, or give {_flag(column, 'number')}"
        column.refuse(others & signed, f"{problem} to pass over the signs.")
    return sign


def _kind_of_stamps(column: Column) -> Literal["date", "time", "duration"]:
    stamps = Stamps.of(column.folded)
    if stamps.has("date").any():
        return "date"
    if stamps.past_midnight.any():
        return "duration"
    hours, long = stamps.number("hours"), stamps.has("seconds")
    # Beside 1:02:10, 18:40 may be a shorter duration. Beside 9:30:10 it is a time of day.
    may_be_durations = long.any() and hours[long].max() < _FEW_HOURS and not stamps.has("half").any()
    if may_be_durations and (later := ~long & (hours > hours[long].max())).any():
        column.refuse(
            later[column.codes],
            f"could be hours and minutes, or minutes and seconds. Give {_flag(column, 'time')} for the "
            f"first, or {_flag(column, 'duration')} for the second.",
        )
    return "time"


def _with_century(parsed: Parsed, options: TableOptions) -> Parsed:
    column = parsed.column
    short = Stamps.of(column.folded).short_years[column.codes]
    order = options.date_order if options.date_order in parsed.fitting else parsed.fitting[0]
    years = years_of(parsed.by_style[str(order)][parsed.present])
    first_year = options.first_year or find_first_year(years, short[parsed.present])
    if first_year is None and "year-first" in parsed.fitting and not options.date_order:
        return parsed  # The order is asked for first.
    if first_year is None:
        raise UserError(
            f"{column.point_at(short)} has no century, and the other dates do not tell it. Give the earliest "
            "possible year, as in --first-year 1930."
        )
    reading = parsed.reading.model_copy(update={"first_year": first_year, "short_years": bool(short.any())})
    return parse(column, reading, options) if short.any() else replace(parsed, reading=reading)
