"""Choose what each column of the training table becomes. Nothing here sees the labels."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from rollbench.tables import limits
from rollbench.tables.cells import Column, fold, listed, tidy
from rollbench.tables.column_features import Categories, Quantity, Vector, vector_lengths
from rollbench.tables.guessing import guess
from rollbench.tables.identifiers import identifies_rows, is_named_id
from rollbench.tables.options import Kind, TableOptions
from rollbench.tables.readings import Reading
from rollbench.tables.sheet import Notify, Sheet, counted
from rollbench.tables.styles import Styles

#: The most indicators that one column becomes, and the number that all columns of categories share.
MAX_LEVELS = 32
_LEVEL_BUDGET = 256
_MIN_LEVELS = 4

Chosen = Quantity | Categories | Vector


def stated_kinds(sheet: Sheet, options: TableOptions) -> dict[int, Kind]:
    return {index: kind for name, kind in options.kinds.items() for index in sheet.find(name)}


def fit_columns(
    sheet: Sheet, indices: Sequence[int], options: TableOptions, notify: Notify
) -> tuple[dict[int, tuple[Chosen, np.ndarray]], dict[int, str]]:
    """For each usable column, what it becomes and its features; for each other one, why it is set aside."""
    kinds = stated_kinds(sheet, options)
    columns = {index: sheet.column(index) for index in indices}
    aside = {index: "for want of a name" for index in indices if _is_unnamed(sheet.names[index])}
    single = [index for index in indices if index not in aside and not columns[index].holds_lists]
    guesses = {
        index: parsed for index in single if (parsed := guess(columns[index], options, kinds.get(index)))
    }
    quantities = dict(zip(guesses, Styles(options, notify).settle(list(guesses.values())), strict=True))

    fitted: dict[int, tuple[Chosen, np.ndarray]] = {}
    categorical, gaps = {}, {}
    for index in single:
        column, (reading, values) = columns[index], quantities.pop(index, (None, None))
        if values is None:
            codes, _ = categorical[index] = column.levels()
            values = np.where(codes < 0, np.nan, codes)
        present = values[~np.isnan(values)]
        if reason := _reason_to_set_aside(column.name, present, len(values), reading, index in kinds):
            aside[index] = reason
            categorical.pop(index, None)
            continue
        gaps[column.name] = len(values) - len(present)
        if reading and index not in kinds and _holds_codes(column.name, present, reading, sheet.nominal):
            categorical[index] = column.levels()
        elif reading:
            quantity = Quantity(name=column.name, reading=reading, low=present.min(), high=present.max())
            fitted[index] = quantity, quantity.encode(values).astype(np.float32)
    for index in set(indices) - set(single) - set(aside):
        if isinstance(outcome := _fit_vector(columns[index]), str):
            aside[index] = outcome
        else:
            fitted[index] = outcome

    wide = sum(len(levels) > 2 for _, levels in categorical.values())
    narrow = sum(block.shape[1] for _, block in fitted.values()) + len(categorical) - wide
    budget = min(_LEVEL_BUDGET, limits.MAX_CELLS // len(sheet.places) - narrow)
    most = int(np.clip(budget // max(wide, 1), _MIN_LEVELS, MAX_LEVELS))
    chosen = {index: Categories.fit(sheet.names[index], *found, most) for index, found in categorical.items()}
    width = narrow + sum(len(each.names) for each in chosen.values() if len(each.levels) > 1)
    limits.check_size(f"{sheet.origin}, with a column for each category,", len(sheet.places), width)
    fitted |= {index: (each, each.encode(*categorical[index])[0]) for index, each in chosen.items()}
    fitted, aside = dict(sorted(fitted.items())), dict(sorted(aside.items()))
    _tell(columns, {index: each for index, (each, _) in fitted.items()}, aside, notify)
    if gaps := {name: count for name, count in gaps.items() if count}:
        notify(f"No value in {counted(sum(gaps.values()), 'cell')} of {listed(gaps)}.")
    return fitted, aside


def _is_unnamed(name: str) -> bool:
    return bool(re.fullmatch(r"|unnamed: \d+", fold(name)))


def _reason_to_set_aside(
    name: str, present: np.ndarray, rows: int, reading: Reading | None, stated: bool
) -> str:
    """`present` are the column's values or, if it has no `reading`, the numbers given to its categories."""
    if not len(present):
        return "as empty"
    if len(present) == rows and present.min() == present.max():
        return "as the same in every row"
    if stated or (reading and (reading.kind != "number" or reading.unit)):
        return ""
    if identifies_rows(name, present, is_text=reading is None):
        return "as identifiers or free text"
    if is_named_id(name) and (present == present.round()).all() and len(np.unique(present)) > MAX_LEVELS:
        return "as identifiers that repeat (name one with --group to keep its rows in one split)"
    return ""


def _holds_codes(name: str, present: np.ndarray, reading: Reading, nominal: Sequence[str]) -> bool:
    """The few values of a column such as store_id have no order, nor have those declared as categories."""
    is_code = name in nominal or (is_named_id(name) and (present == present.round()).all())
    return bool(is_code and reading.kind == "number" and not reading.truths)


def _fit_vector(column: Column) -> tuple[Vector, np.ndarray] | str:
    sizes = set(np.unique(vector_lengths(column))) - {0}
    if len(sizes) != 1:
        return "as lists of different lengths" if sizes else "as empty"
    vector = Vector(name=column.name, size=int(sizes.pop()))
    block = vector.encode(column)
    return "as the same in every row" if (block == block[0]).all() else (vector, block)


def _tell(
    columns: dict[int, Column], chosen: dict[int, Chosen], aside: dict[int, str], notify: Notify
) -> None:
    told = defaultdict(list)
    for index, reason in aside.items():
        if (column := columns[index]).name or column.holds_lists or column.levels()[1]:
            told[f"Set aside, {reason}"].append(column.name or "(no name)")
    for index, each in chosen.items():
        for what in _remarks(each, columns[index]):
            told[what].append(each.name)
    for what, names in told.items():
        notify(f"{what}: {listed(names, limit=20)}.")


def _remarks(chosen: Chosen, column: Column) -> list[str]:
    if isinstance(chosen, Vector):
        return ["Read as vectors"]
    if isinstance(chosen, Categories):
        spellings = set(map(tidy, column.distinct.to_pylist()))
        merged = len({spelling.casefold() for spelling in spellings}) < len(spellings)
        remarks = ["Read as categories", *["Upper and lower case are taken as the same"] * merged]
        return remarks + [f"All but the {len(chosen.levels)} commonest categories are pooled"] * chosen.pooled
    reading = chosen.reading
    kinds = {"date": "dates", "time": "hours and minutes", "duration": "minutes and seconds"}
    remarks = [f"Read as {kinds[reading.kind]}"] if reading.kind in kinds else []
    years = f"Years of two digits are taken as {reading.first_year} to {reading.first_year + 99}"
    return remarks + [f"{years} (--first-year says otherwise)"] * reading.short_years
