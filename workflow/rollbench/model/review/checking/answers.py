"""Read the checked labels from a sheet, however a spreadsheet program has saved it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rollbench.base.errors import UserError
from rollbench.base.terminal import tell
from rollbench.model.folder.subject import Subject
from rollbench.tables.columns.roles import find_label, read_trusted
from rollbench.tables.reading.cells import MISSING, Column, fold_value, tidy
from rollbench.tables.reading.columnar import read_frame
from rollbench.tables.reading.formats import read_whole
from rollbench.tables.reading.options import FileOptions
from rollbench.tables.reading.sheet import Request, Sheet

ROW, CHECKED = "row", "checked"
#: Marks a class that no row is labelled with. Without a mark, every misspelling would become a class.
_NEW = re.compile(r"^\s*new\s*:\s*(?=\S)", re.IGNORECASE)
_ADVICE = "Leave the cell empty where a label is not checked."
_ADVICE_ON_NEW = "If it is a class of its own, write 'new:' before its name."
#: With the new ones. A class is stored in one byte.
_MOST_CLASSES = 120
_THOUSANDS = r"(?<=\d)[,.' ](?=\d{3}\b)"


@dataclass(frozen=True)
class Answers:
    sheet: Sheet
    #: For each line: its row's place in the table, and its class, or -1 where the cell is empty.
    places: np.ndarray
    labels: np.ndarray
    saved_at: datetime
    #: The classes that checkers have named so far, which come after the table's own.
    added: tuple[str, ...] = ()


def read(
    source: Path | pd.DataFrame,
    options: FileOptions,
    subject: Subject,
    drawn: np.ndarray,
    folder: Path,
    added: Sequence[str] = (),
) -> Answers:
    """`drawn` says of each row of the table whether it has been on a sheet."""
    numbers, sheet = subject.first.rows, _open_sheet(source, options)
    if not (is_drawn := np.isin(rows := _read_rows(sheet), numbers[drawn])).all():
        sheet.column(sheet.find_one(ROW)).refuse(
            ~is_drawn,
            f"was never drawn in {folder}. Is the file from another folder? Rows that you picked "
            "yourself are no sample, and can only go to `compare --trusted`.",
        )
    is_file = isinstance(source, Path) and source.is_file()
    saved_at = (
        datetime.fromtimestamp(Path(str(source)).stat().st_mtime, UTC) if is_file else datetime.now(UTC)
    )
    checked = sheet.column(sheet.find_one(CHECKED))
    labels, names = read_labels(checked, [*subject.label_names, *added], subject.classes)
    return Answers(
        sheet, np.searchsorted(numbers, rows), labels, saved_at, (*names[len(subject.label_names) :],)
    )


def _open_sheet(source: Path | pd.DataFrame, options: FileOptions) -> Sheet:
    """Without its lines that have neither a row nor a label."""
    if isinstance(source, pd.DataFrame):
        sheet = read_frame(source)
    else:
        sheet = read_whole(source, Request(str(source), options, [ROW, CHECKED], tell, whole=True))
    rows, checked = (sheet.column(sheet.find_one(name)).levels[0] for name in (ROW, CHECKED))
    return sheet.filter((rows >= 0) | (checked >= 0))


def _read_rows(sheet: Sheet) -> np.ndarray:
    column = sheet.column(sheet.find_one(ROW))
    cells = pd.Series(column.folded.to_pylist(), dtype=str)
    # A row's number is whole, so in 4.203 the point can only mark thousands.
    if cells.str.contains(f"{_THOUSANDS}(?!000)").any():
        cells = cells.str.replace(_THOUSANDS, "", regex=True)
    cells = cells.map(fold_value).astype(str)
    if not (is_row := cells.str.fullmatch("[0-9]{1,12}").to_numpy(bool)).all():
        column.refuse(~is_row[column.codes], "is no row's number. Keep that column as it was drawn.")
    rows = cells.astype(np.int64).to_numpy()[column.codes]
    if (repeated := pd.Series(rows).duplicated().to_numpy()).any():
        first = sheet.places[(rows == rows[repeated][0]).argmax()]
        column.refuse(repeated, f"repeats the row of {sheet.place_word} {first}. Keep one of the two.")
    return rows


def read_labels(column: Column, names: list[str], classes: list[str]) -> tuple[np.ndarray, list[str]]:
    """With the names of the classes, after which come those that the answers add."""
    advice = _ADVICE
    # The apostrophe that keeps a label from being run as a formula.
    cells = pc.replace_substring_regex(column.cells.cast(pa.string()), r"^'([-+=@])", r"\1")
    column = replace(column, cells=cells)
    if len(names) > 2:
        written = column.distinct.to_pylist()
        plain = [_NEW.sub("", cell) if find_label(cell, names) is None else cell for cell in written]
        names = _with_classes(
            names, [name for name, cell in zip(plain, written, strict=True) if name != cell]
        )
        column = replace(column, cells=pa.chunked_array([pa.array(plain, pa.string()).take(column.codes)]))
        advice = f"{_ADVICE_ON_NEW} {advice}"
    labels = read_trusted(column, names, classes, lambda note: None, advice)
    # A `Classifier` may have classes that a table cannot, such as "NA", or both "a" and "A".
    places = {name: place for place, name in enumerate(names) if name}
    exact = np.array([places.get(cell, -1) for cell in column.distinct.to_pylist()], np.int8)[column.codes]
    return np.where(exact < 0, labels, exact), names


def _with_classes(names: Sequence[str], others: Sequence[str]) -> list[str]:
    """`names`, and then those of the others that are no other spelling of one."""
    names = list(names)
    for name in others:
        if fold_value(name) not in MISSING and find_label(name, names) is None:
            names.append(tidy(name))
        if len(names) > _MOST_CLASSES:
            raise UserError(
                f"With {name!r} there would be over {_MOST_CLASSES} classes. Merge some new ones."
            )
    return names
