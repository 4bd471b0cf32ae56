"""Dates and times as days since 30 December 1899, which is also how a spreadsheet stores them."""

import re
from collections.abc import Sequence
from datetime import datetime
from functools import cache

import numpy as np

_DAY_ZERO = datetime(1899, 12, 30)
_DAY_SECONDS = 86_400
_STAMP = re.compile(
    r"(?P<date>[^:]*?)(?:(?:^|t|,? )(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))?"
    r" ?(?P<half>[ap]m)? ?(?:z|utc|(?P<sign>[-+])(?P<zone_hours>\d\d):?(?P<zone_minutes>\d\d)?)?)?"
)
_NAMED_MONTHS = [
    layout.format(month=month, year=year)
    for layout in ("%d {month} {year}", "%d-{month}-{year}", "{month} %d, {year}", "{month} %d {year}")
    for month in ("%b", "%B")
    for year in ("%Y", "%y")
]
_UNAMBIGUOUS = ["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", *_NAMED_MONTHS]
_DAY_FIRST = [*_UNAMBIGUOUS, "%d/%m/%Y", "%d-%m-%Y", "%d/%m/%y", "%d-%m-%y"]
_MONTH_FIRST = [*_UNAMBIGUOUS, "%m/%d/%Y", "%m-%d-%Y", "%m/%d/%y", "%m-%d-%y"]
# With its zeros, 01.02.24 is a date; 1.2.24 is as likely a version.
_SHORT_DOTTED = re.compile(r"\d\d\.\d\d\.\d\d")
_PROBED_CELLS = 30


def read_dates(cells: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """Folded cells read with the day first and with the month first; NaN where a cell is no date."""
    readings = np.full((2, len(cells)), np.nan)
    if any(not np.isnan(_days(cell, first)) for cell in cells[:_PROBED_CELLS] for first in (True, False)):
        readings[:] = [[_days(cell, first) for cell in cells] for first in (True, False)]
    _whole_days.cache_clear()
    return readings[0], readings[1]


def _days(cell: str, day_first: bool) -> float:
    if not cell or len(cell) > 50 or not (stamp := _STAMP.fullmatch(cell)):
        return np.nan
    days = _whole_days(stamp["date"], day_first) if stamp["date"] else 0
    if not stamp["hour"]:
        return days
    hour = int(stamp["hour"])
    if stamp["half"]:
        hour = hour % 12 + 12 * (stamp["half"] == "pm")
    minutes = 60 * hour + int(stamp["minute"])
    if stamp["sign"]:
        zone = 60 * int(stamp["zone_hours"]) + int(stamp["zone_minutes"] or 0)
        minutes += -zone if stamp["sign"] == "+" else zone
    seconds = 60 * minutes + float((stamp["second"] or "0").replace(",", "."))
    return (days * _DAY_SECONDS + seconds) / _DAY_SECONDS


@cache
def _whole_days(date: str, day_first: bool) -> float:
    # strptime is slow, and keeps only a few formats compiled, so those that cannot match are not tried.
    marks = re.sub(r"\w", "", date)
    layouts = ["%d.%m.%y"] if _SHORT_DOTTED.fullmatch(date) else _DAY_FIRST if day_first else _MONTH_FIRST
    for layout in layouts:
        if re.sub(r"%\w", "", layout) == marks:
            try:
                return (datetime.strptime(date, layout) - _DAY_ZERO).days
            except ValueError:
                continue
    return np.nan
