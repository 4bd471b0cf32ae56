"""Where a moment stands in its day, week, month and year. As one number, a timestamp hides all of that."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

Cycle = Literal["day", "week", "month", "year"]
_DAYS: dict[Cycle, float] = {"day": 1, "week": 7, "month": 30.44, "year": 365.2425}
#: Dates count their days from here.
_EPOCH = np.datetime64("1899-12-30")


def _phase(days: np.ndarray, cycle: Cycle) -> np.ndarray:
    """From 0 to 1."""
    if cycle == "day":
        return days % 1
    if cycle != "month":
        return np.floor(days) / _DAYS[cycle] % 1
    dates = _EPOCH + np.floor(np.nan_to_num(days)).astype(np.int64)
    return np.where(np.isnan(days), np.nan, (dates - dates.astype("datetime64[M]")).astype(np.int64) / 31)


def cycles_of(days: np.ndarray, kind: str) -> list[Cycle]:
    """Those that these values go round more than once, and in which they vary."""
    if kind == "time":
        return ["day"]
    if kind != "date":
        return []
    spanned = [cycle for cycle, length in _DAYS.items() if np.ptp(days) > 1.5 * length]
    return [cycle for cycle in spanned if np.ptp(_phase(days, cycle)) > 1e-6]


def names_of(column: str, cycles: Sequence[Cycle]) -> list[str]:
    return [f"{column} in its {cycle} ({wave})" for cycle in cycles for wave in ("sine", "cosine")]


def waves(days: np.ndarray, cycles: Sequence[Cycle]) -> list[np.ndarray]:
    """A point on a circle for each cycle, so that 23:59 lies beside 00:01."""
    angles = [2 * np.pi * _phase(days, cycle) for cycle in cycles]
    return [wave(angle) for angle in angles for wave in (np.sin, np.cos)]
