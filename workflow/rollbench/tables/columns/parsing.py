"""How a column's cells become values. A reading is chosen once, and kept for all later files."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
import pyarrow.compute as pc
from pydantic import BaseModel, ConfigDict

from rollbench.tables.reading.cells import NO_VALUE, Column, among, matching
from rollbench.tables.reading.dates import DAY_SECONDS, Stamps, may_be_year_first
from rollbench.tables.reading.numbers import read_numbers, read_plain, read_signs, read_truths
from rollbench.tables.reading.options import DateOrder, Decimal, FileOptions

#: What may separate thousands, under each decimal mark.
_THOUSANDS = {"point": r"\d,\d", "comma": r"\d\.\d"}


class Stored(BaseModel):
    """Plain data that is saved with a model."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Reading(Stored):
    #: A date or a time is a number of days, and a duration is one of seconds.
    kind: Literal["number", "percent", "date", "time", "duration"]
    #: Whether the user gave the kind.
    stated: bool = False
    #: The decimal mark or the order of dates, where the table showed it.
    style: Decimal | DateOrder | None = None
    #: False if the training table never separated thousands in this column.
    may_group: bool = True
    #: What stands beside the numbers: "%", a currency's sign, or a word such as "kg".
    unit: str = ""
    #: Whether yes and no stand for 1 and 0.
    truths: bool = False
    #: Years of two digits lie in the hundred years that begin with this one.
    first_year: int = 1969
    #: Whether the training table had any.
    short_years: bool = False


@dataclass(frozen=True)
class Parsed:
    """A column's values under each style that it might have. They are NaN where a cell does not fit."""

    column: Column
    reading: Reading
    by_style: dict[str, np.ndarray]
    #: The rows that should have a value.
    present: np.ndarray
    #: The sign of currency or per cent beside each row's number, if any.
    signs: np.ndarray
    #: The decimal marks under which some cell has a thousands separator.
    grouping: tuple[str, ...] = ()

    @cached_property
    def fitting(self) -> list[str]:
        return [style for style, values in self.by_style.items() if not np.isnan(values[self.present]).any()]

    @property
    def ambiguous(self) -> np.ndarray:
        """The rows on which the fitting styles disagree."""
        values = np.array([self.by_style[style] for style in self.fitting])
        return self.present & (values != values[0]).any(axis=0)

    @property
    def understood(self) -> np.ndarray:
        return np.logical_or.reduce([~np.isnan(values) for values in self.by_style.values()])

    @property
    def nonzero(self) -> np.ndarray:
        """The rows for which the unit matters."""
        return self.present & (self.by_style[self.fitting[0]] != 0)

    def refuse_misfits(self, advice: str) -> None:
        if self.fitting:
            return
        noun = "number" if self.reading.kind == "percent" else self.reading.kind
        if (strange := self.present & ~self.understood).any():
            self.column.refuse(
                strange, f"is not a {noun}, as the column should hold. Correct or empty it{advice}."
            )
        usual = min(self.by_style.values(), key=lambda values: np.isnan(values).sum())
        problem = f"is not written like the column's other {noun}s. Write them all in one way{advice}."
        self.column.refuse(self.present & np.isnan(usual), problem)


def parse(column: Column, reading: Reading, options: FileOptions) -> Parsed:
    if reading.kind in ("number", "percent"):
        return _parse_numbers(column, reading)
    stamps = Stamps.of(column.folded)
    if reading.kind == "date":
        by_style = stamps.days(reading.first_year)
        if "year-first" not in (reading.style, options.date_order) and not may_be_year_first(by_style):
            del by_style["year-first"]
    else:
        is_duration = reading.kind == "duration"
        misfit = stamps.has("date") | (stamps.past_midnight & (not is_duration and not reading.stated))
        seconds = np.where(misfit, np.nan, stamps.seconds(minutes_first=is_duration))
        by_style = {"": seconds if is_duration else seconds / DAY_SECONDS}
    return _by_row(column, reading, by_style, np.full(len(column.folded), ""))


def _parse_numbers(column: Column, reading: Reading) -> Parsed:
    divisor = 100 if reading.kind == "percent" else 1
    if not column.holds_lists and (plain := read_plain(column.cells)):
        values, mark = plain[0] / divisor, plain[1]
        # A workbook's numbers come with points, whatever its text has.
        shows_mark = mark == "comma" or (mark and column.separator)
        by_style = dict.fromkeys([str(mark)] if shows_mark else ["point", "comma"], values)
        return Parsed(column, reading, by_style, ~np.isnan(values), np.broadcast_to("", len(values)))
    cells, signs = column.folded, read_signs(column.folded)
    bare = pc.replace_substring_regex(cells, f" ?{re.escape(reading.unit)}$", "") if reading.unit else cells
    by_style = {
        mark: values / np.where(signs == "%", 100, divisor) for mark, values in read_numbers(bare).items()
    }
    if reading.truths:
        by_style = {mark: np.fmax(values, read_truths(cells)) for mark, values in by_style.items()}
    grouping = tuple(mark for mark, pattern in _THOUSANDS.items() if matching(cells, pattern).any())
    return replace(_by_row(column, reading, by_style, signs), grouping=grouping)


def _by_row(column: Column, reading: Reading, by_style: dict[str, np.ndarray], signs: np.ndarray) -> Parsed:
    codes = column.codes
    by_style = {style: values[codes] for style, values in by_style.items()}
    return Parsed(column, reading, by_style, ~among(column.folded, NO_VALUE)[codes], signs[codes])
