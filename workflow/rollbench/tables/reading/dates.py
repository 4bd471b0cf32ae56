"""Dates and times as days since 30 December 1899, which is also how a spreadsheet stores them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rollbench.tables.reading.cells import matching

DAY_SECONDS = 86_400
_DAY_ZERO = np.datetime64("1899-12-30")
# With its zeros, 01.02.24 is a date; 1.2.24 is as likely a version.
_DATE = (
    r"\d{1,4}[-/]\d\d?[-/]\d{1,4}|\d{4}[-/]\d\d|\d\d?\.\d\d?\.\d{4}|\d{4}\.\d\d?\.\d\d?|\d\d\.\d\d\.\d\d"
    r"|(?:\d{1,4}\.?[-/ ]?)?(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
    r"[-/., ]*(?:\d\d?,?[-/ ])?\d{2,4}"
)
_CLOCK = (
    r"(?P<hours>\d+):(?P<minutes>[0-5]\d)(?::(?P<seconds>\d\d(?:[.,]\d+)?))? ?(?P<half>[ap]m)?"
    r" ?(?:z|utc|gmt|(?P<sign>[-+])(?P<zone_hours>\d\d):?(?P<zone_minutes>\d\d)?)?"
)
_STAMP = rf"^(?:(?P<days>-?\d+) days?|(?P<date>{_DATE}))?(?:(?:^|t|,? \+?){_CLOCK})?$"
# ISO comes first under every order.
_EVIDENT = ["%Y/%m/%d", "%Y/%m", "%d/%b/%Y", "%d/%b/%y", "%b/%d/%Y", "%b/%d/%y", "%Y/%b/%d", "%b/%Y"]
_BY_ORDER = {
    "day-first": ["%d/%m/%Y", "%d/%m/%y"],
    "month-first": ["%m/%d/%Y", "%m/%d/%y"],
    "year-first": ["%y/%m/%d"],
}
_MONTHS = "january|february|march|april|june|july|august|sept(?:ember)?|october|november|december"


@dataclass(frozen=True)
class Stamps:
    """Folded cells, taken apart. A part that a cell lacks is empty."""

    parts: pd.DataFrame
    valid: np.ndarray

    @classmethod
    def of(cls, cells: pa.Array) -> "Stamps":
        found = pc.extract_regex(cells, _STAMP)
        parts = pa.Table.from_struct_array(found).to_pandas().fillna("")
        return cls(parts, found.is_valid().to_numpy(zero_copy_only=False) & matching(cells, "."))

    def has(self, part: str) -> np.ndarray:
        return (self.parts[part] != "").to_numpy()

    def number(self, part: str) -> np.ndarray:
        return self.parts[part].str.replace(",", ".").replace("", "0").astype(float).to_numpy()

    @property
    def short_years(self) -> np.ndarray:
        return self.has("date") & ~self.parts["date"].str.contains(r"\d{4}").to_numpy(bool)

    @property
    def past_midnight(self) -> np.ndarray:
        """Such as 59:30, which is no time of day."""
        return ~self.has("seconds") & (self.number("hours") > 24)

    def seconds(self, minutes_first: bool = False) -> np.ndarray:
        """The time alone. With `minutes_first`, 59:30 is less than an hour."""
        hours, half = self.number("hours"), self.parts["half"].to_numpy()
        hours = np.where(half == "", hours, hours % 12 + 12 * (half == "pm"))
        zone = 60 * self.number("zone_hours") + self.number("zone_minutes")
        minutes = 60 * hours + self.number("minutes") - np.where(self.parts["sign"] == "+", zone, -zone)
        seconds = np.where(
            minutes_first & ~self.has("seconds"), minutes, 60 * minutes + self.number("seconds")
        )
        return np.where(self.valid, seconds + DAY_SECONDS * self.number("days"), np.nan)

    def days(self, first_year: int) -> dict[str, np.ndarray]:
        """Under each order. Years of two digits lie in the century from `first_year`."""
        codes, written = pd.factorize(self.parts["date"])
        dates = pd.Series(written, dtype=object).str.replace(_MONTHS, lambda month: month[0][:3], regex=True)
        dates = dates.str.findall(r"\d+|[a-z]+").str.join("/")
        evident = _parse(dates, _EVIDENT, np.full(len(dates), "NaT", "M8[D]"))
        by_order, time = {}, self.seconds() / DAY_SECONDS
        for order, layouts in _BY_ORDER.items():
            days = _parse(dates, layouts, evident)[codes]
            months, years = days.astype("M8[M]"), days.astype("M8[Y]").astype(int) + 1970
            shift = np.where(
                self.short_years & ~np.isnat(days), first_year + (years - first_year) % 100 - years, 0
            )
            days = (months + 12 * shift).astype("M8[D]") + (days - months)
            by_order[order] = (days - _DAY_ZERO) / np.timedelta64(1, "D") + time
        return by_order


def _parse(dates: pd.Series, layouts: list[str], known: np.ndarray) -> np.ndarray:
    known = known.copy()
    for layout in layouts:
        if (left := np.isnat(known)).any():
            known[left] = pd.to_datetime(dates[left], format=layout, errors="coerce").to_numpy("M8[D]")
    return known


def may_be_stamps(cells: pa.Array) -> bool:
    return bool((matching(cells[:30], _STAMP) & matching(cells[:30], ".")).any())


def may_be_year_first(by_order: dict[str, np.ndarray]) -> bool:
    """31/01/24 could be in 2031. That is worth asking only if it draws the dates much closer together."""
    usual, other = (days[~np.isnan(days)] for days in (by_order["day-first"], by_order["year-first"]))
    return len(other) >= len(usual) >= 10 and np.ptp(usual) > max(4 * np.ptp(other), 20 * 365)


def years_of(days: np.ndarray) -> np.ndarray:
    return (_DAY_ZERO + np.floor(days).astype("m8[D]")).astype("M8[Y]").astype(int) + 1970


def find_first_year(years: np.ndarray, short: np.ndarray) -> int | None:
    """The start of the hundred years around these, of which the `short` ones are known by two digits only."""
    digits = np.unique(years % 100)
    gaps = np.diff(digits, append=digits[0] + 100)
    # The years lie close together, so their century breaks in the widest gap, if one stands out.
    *_, second, widest = np.sort([0, *gaps])
    if short.any() and widest < max(5, 1.5 * second):
        return None
    start = int(digits[gaps.argmax()] + widest // 2 + 1)
    latest = digits[gaps.argmax()] + (2000 if digits[gaps.argmax()] < 50 else 1900)
    anchor = int(latest if short.all() else np.median(years[~short]))
    return anchor - (anchor - start) % 100
