"""From columns to one matrix. Nothing here sees the labels; imputing and scaling are left to training."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from rollbench.tables.identifiers import identifies_rows, is_named_id
from rollbench.tables.sheet import MAX_CELLS, check_size, counted, fold, listed
from rollbench.tables.values import Values
from rollbench.errors import UserError

#: The most indicators that one column becomes, and the number that all columns of categories share.
MAX_LEVELS = 32
_LEVEL_BUDGET = 256
_MIN_LEVELS = 4
#: Float32 keeps seven digits. A column that would spend three of them on its offset is shifted.
_OFFSET_RATIO = 1000
_SAFE_MAGNITUDE = 1e15


def encode(columns: Sequence[Values], origin: str) -> tuple[np.ndarray, list[str], list[str]]:
    """The float32 features, their names, and notes on what became of the columns."""
    told: defaultdict[str, list[str]] = defaultdict(list)
    usable = []
    for column in columns:
        if reason := _reason_to_set_aside(column):
            told[f"Set aside, {reason}"].append(column.name or "(no name)")
        else:
            usable.append(_codes_as_categories(column))
    if not usable:
        reasons = "".join(f" {what}: {listed(names)}." for what, names in told.items())
        raise UserError(f"{origin} has no column to learn from.{reasons}")

    rows = len(usable[0].rows)
    wide = sum(len(column.levels) > 2 for column in usable)
    budget = min(_LEVEL_BUDGET, MAX_CELLS // rows - (len(usable) - wide))
    most_levels = int(np.clip(budget // max(wide, 1), _MIN_LEVELS, MAX_LEVELS))
    features: list[tuple[str, np.ndarray]] = []
    gaps = {}
    for column in usable:
        missing = np.isnan(column.rows)
        if missing.any():
            gaps[column.name] = int(missing.sum())
        if column.kind != "numbers":
            told[f"Read as {column.kind}"].append(column.name)
        if column.merged_cases:
            told["Upper and lower case are taken as the same"].append(column.name)
        if np.nanmin(column.rows) == np.nanmax(column.rows):
            features.append((f"{column.name} is filled in", ~missing))
        elif len(column.levels) > 2:
            if len(column.levels) + missing.any() > most_levels:
                told[f"All but the {most_levels - 1} commonest categories are pooled"].append(column.name)
            features += _indicators(column, most_levels)
        elif column.levels:
            features.append((f"{column.name}={column.levels[1]}", column.rows))
        else:
            features.append((column.name, _fit_float32(column.rows)))

    check_size(f"{origin}, with a column for each category,", rows, len(features))
    matrix = np.empty((rows, len(features)), dtype=np.float32)
    for index, (_, values) in enumerate(features):
        matrix[:, index] = values
    notes = [f"{what}: {listed(names, limit=20)}." for what, names in told.items()]
    if gaps:
        notes.append(f"No value in {counted(sum(gaps.values()), 'cell')} of {listed(gaps)}.")
    return matrix, [name for name, _ in features], notes


def _reason_to_set_aside(column: Values) -> str | None:
    present = column.rows[~np.isnan(column.rows)]
    if not len(present):
        return "as empty"
    if not column.name or re.fullmatch(r"unnamed: \d+", fold(column.name)):
        return "for want of a name"
    distinct = np.unique(present)
    if len(distinct) == 1 and len(present) == len(column.rows):
        return "as the same in every row"
    if identifies_rows(column.name, present, is_text=bool(column.levels)):
        return "as identifiers or free text"
    if _holds_codes(column, distinct) and len(distinct) > MAX_LEVELS:
        return "as identifiers that repeat (name one as the group to keep its rows in one split)"
    return None


def _holds_codes(column: Values, distinct: np.ndarray) -> bool:
    return is_named_id(column.name) and bool((distinct == distinct.round()).all())


def _codes_as_categories(column: Values) -> Values:
    """The few values of a column such as store_id have no order."""
    present = ~np.isnan(column.rows)
    distinct = np.unique(column.rows[present])
    if column.kind != "numbers" or not _holds_codes(column, distinct):
        return column
    codes = np.where(present, np.searchsorted(distinct, column.rows), np.nan)
    return Values(column.name, "categories", codes, [f"{value:.0f}" for value in distinct])


def _indicators(column: Values, most_levels: int) -> list[tuple[str, np.ndarray]]:
    """One-hot columns, commonest first. Ties go by first appearance, which no encoding or case alters."""
    levels = [*column.levels, "(missing)"]
    codes = np.nan_to_num(column.rows, nan=len(column.levels)).astype(int)
    counts = np.bincount(codes)
    ranked = np.argsort(-counts, kind="stable")
    kept = ranked if len(ranked) <= most_levels else ranked[: most_levels - 1]
    indicators = [(f"{column.name}={levels[code]}", codes == code) for code in kept]
    if len(kept) < len(ranked):
        indicators.append((f"{column.name}=(other)", ~np.isin(codes, kept)))
    return indicators


def _fit_float32(values: np.ndarray) -> np.ndarray:
    """Shift or scale a column only if float32 would lose it. Standardising undoes both."""
    low, high = np.nanmin(values), np.nanmax(values)
    if max(abs(low), abs(high)) / _OFFSET_RATIO > high / 2 - low / 2:
        values = values - low
    largest = np.nanmax(np.abs(values))
    if not 1 / _SAFE_MAGNITUDE < largest < _SAFE_MAGNITUDE:
        values = values / largest
    return values.astype(np.float32)
