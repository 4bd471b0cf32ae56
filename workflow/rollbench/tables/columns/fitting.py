"""Choose what each column of the training table becomes. Nothing here sees the labels."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from rollbench.base.mixed import Inputs
from rollbench.base.wording import counted, quoted
from rollbench.tables.columns.codes import look_like_codes
from rollbench.tables.columns.column_features import Categories, Quantity, Sparse, Vector, vector_lengths
from rollbench.tables.columns.identifiers import identifies_rows, is_named_id, names_raters
from rollbench.tables.columns.image_column import Images, names_images
from rollbench.tables.columns.kinds import guess
from rollbench.tables.columns.media import fit_media, medium_of
from rollbench.tables.columns.parsing import Reading
from rollbench.tables.columns.styles import Styles
from rollbench.tables.columns.text_column import Text
from rollbench.tables.reading import limits
from rollbench.tables.reading.cells import Column, fold, tidy
from rollbench.tables.reading.options import Kind, TableOptions
from rollbench.tables.reading.sheet import Notify, Sheet

#: The most dense indicators that one column becomes, and the number that all columns of categories share.
MAX_LEVELS = 32
_LEVEL_BUDGET = 256
_MIN_LEVELS = 4

Chosen = Quantity | Categories | Vector | Sparse | Text | Images
#: What a column becomes, and its features in the training table.
Fitted = tuple[Chosen, Inputs]


def stated_kinds(sheet: Sheet, options: TableOptions) -> dict[int, Kind]:
    return {index: kind for name, kind in options.kinds.items() for index in sheet.find(name)}


def fit_columns(
    sheet: Sheet, indices: Sequence[int], options: TableOptions, notify: Notify, trial: bool
) -> tuple[dict[int, Fitted], dict[int, str], dict[int, np.ndarray]]:
    """By place in the table: the usable columns, why the others are set aside, and images' sketches."""
    kinds = stated_kinds(sheet, options)
    columns = {index: sheet.column(index) for index in indices}
    single = {
        index: each
        for index, each in columns.items()
        if not _is_unnamed(each) and not each.holds_lists and kinds.get(index) != "sparse"
    }
    guesses = {
        index: parsed for index in single if (parsed := guess(single[index], options, kinds.get(index)))
    }
    quantities = dict(zip(guesses, Styles(options, notify).settle(list(guesses.values())), strict=True))

    fitted: dict[int, Fitted] = {}
    categorical, media, aside, gaps = {}, {}, {}, {}
    for index, column in columns.items():
        if index not in single:
            outcome = "for want of a name" if _is_unnamed(column) else _fit_vector(column)
            if isinstance(outcome, str):
                aside[index] = outcome
            else:
                fitted[index] = outcome
            continue
        reading, values = quantities.get(index) or (None, _category_numbers(column))
        present = values[~np.isnan(values)]
        medium = None if reading else medium_of(column, sheet, kinds.get(index), MAX_LEVELS)
        if reason := _reason_to_set_aside(column, present, reading, bool(index in kinds or medium)):
            aside[index] = reason
            continue
        if len(present) < len(values):
            gaps[index] = len(values) - len(present)
        if medium:
            media[index] = column, medium
        elif reading and (index in kinds or not _holds_codes(column.name, present, reading, sheet.nominal)):
            is_bare = reading.kind == "number" and not reading.unit and index not in kinds
            quantity = Quantity.fit(
                column, reading, present, is_bare and look_like_codes(column.name, present)
            )
            fitted[index] = quantity, quantity.encode(values)
        else:
            categorical[index] = column
    embedded, sketches = fit_media(sheet, media, options, notify, trial)
    fitted |= embedded
    fitted |= _fit_categories(sheet, categorical, sum(len(each.names) for each, _ in fitted.values()))
    fitted = dict(sorted(fitted.items()))
    for index, (each, block) in fitted.items():
        of_table = {
            "namesake": sheet.names[:index].count(each.name),
            "empty_share": gaps.get(index, 0) / len(sheet.places),
        }
        fitted[index] = each.model_copy(update=of_table), block
    _tell(columns, fitted, aside, notify)
    if gaps:
        names = quoted(sheet.names[index] for index in gaps)
        notify(f"No value in {counted(sum(gaps.values()), 'cell')} of {names}.")
    return fitted, aside, sketches


def _category_numbers(column: Column) -> np.ndarray:
    codes, _ = column.levels
    return np.where(codes < 0, np.nan, codes)


def _fit_categories(sheet: Sheet, columns: dict[int, Column], other_features: int) -> dict[int, Fitted]:
    rows, wide = len(sheet.places), sum(len(column.levels[1]) > 2 for column in columns.values())
    budget = min(_LEVEL_BUDGET, limits.MAX_CELLS // rows - other_features - (len(columns) - wide))
    most = int(np.clip(budget // max(wide, 1), _MIN_LEVELS, MAX_LEVELS))
    chosen = {index: Categories.fit(column, most) for index, column in columns.items()}
    width = other_features + sum(len(each.names) for each in chosen.values())
    limits.check_size(f"{sheet.origin}, with a column for each category,", rows, width)
    return {index: (each, each.encode(columns[index])[0]) for index, each in chosen.items()}


def _is_unnamed(column: Column) -> bool:
    return bool(re.fullmatch(r"|unnamed: \d+", fold(column.name)))


def _reason_to_set_aside(
    column: Column, present: np.ndarray, reading: Reading | None, is_wanted: bool
) -> str:
    """`present` are the column's values or, if it has no `reading`, the numbers given to its categories."""
    if not len(present):
        return "as empty"
    if len(present) == len(column.cells) and present.min() == present.max():
        return "as the same in every row"
    if is_wanted or (reading and (reading.kind != "number" or reading.unit)):
        return ""
    if names_raters(column.name):
        return "as who gave the label"
    is_nominal = reading is None or is_named_id(column.name)
    if not identifies_rows(column.name, present, is_text=is_nominal):
        return ""
    if reading is None and names_images(column):
        return "as names of images that are not there (a path starts from the table's folder)"
    return "as identifiers"


def _holds_codes(name: str, present: np.ndarray, reading: Reading, nominal: Sequence[str]) -> bool:
    """The few values of a column such as store_id have no order, nor have those declared as categories."""
    is_code = name in nominal or (is_named_id(name) and (present == present.round()).all())
    return bool(is_code and reading.kind == "number" and not reading.truths)


def _fit_vector(column: Column) -> Fitted | str:
    if not column.holds_lists:
        sparse = Sparse.fit(column)
        return sparse, sparse.encode(column)
    sizes = set(np.unique(vector_lengths(column))) - {0}
    if len(sizes) != 1:
        return "as lists of different lengths" if sizes else "as empty"
    vector = Vector(name=column.name, size=int(sizes.pop()))
    limits.check_size(f"The column {column.name!r}", len(column.cells), vector.size)
    block = vector.encode(column)
    return "as the same in every row" if (block == block[0]).all() else (vector, block)


def _tell(
    columns: dict[int, Column], fitted: dict[int, Fitted], aside: dict[int, str], notify: Notify
) -> None:
    told = defaultdict(list)
    for index, reason in aside.items():
        if (column := columns[index]).name or any(cell.as_py() for cell in column.cells[:100]):
            told[f"Set aside, {reason}"].append(column.name or "(no name)")
    for index, (each, _) in fitted.items():
        for what in _remarks(each, columns[index]):
            told[what].append(each.name)
    for what, names in told.items():
        notify(f"{what}: {quoted(names, limit=20)}.")


def _remarks(chosen: Chosen, column: Column) -> list[str]:
    if isinstance(chosen, Vector | Sparse):
        return ["Read as vectors"]
    if isinstance(chosen, Text | Images):
        return ["Read as text" if isinstance(chosen, Text) else "Read as paths of images"]
    if isinstance(chosen, Categories):
        spellings = set(map(tidy, column.distinct.to_pylist()))
        remarks = ["Read as categories"]
        if len({spelling.casefold() for spelling in spellings}) < len(spellings):
            remarks.append("Upper and lower case are taken as the same")
        return remarks
    reading = chosen.reading
    kinds = {"date": "dates", "time": "times, hours first", "duration": "durations in seconds"}
    remarks = [f"Read as {kinds[reading.kind]}"] if reading.kind in kinds else []
    if reading.short_years:
        century = f"{reading.first_year} to {reading.first_year + 99}"
        remarks.append(f"Years of two digits are taken as {century} (--first-year says otherwise)")
    if chosen.codes:
        remarks.append("May be codes, and so are read both as numbers and as categories")
    if chosen.usual:
        remarks.append("A few values lie far from all others, and are drawn closer, in their order")
    return remarks
