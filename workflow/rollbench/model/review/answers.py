"""Read the checked labels from a sheet, however a spreadsheet program has saved it."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rollbench.base.terminal import tell
from rollbench.model.folder.subject import Subject
from rollbench.tables.columns.roles import read_trusted
from rollbench.tables.reading.cells import fold_value
from rollbench.tables.reading.columnar import read_frame
from rollbench.tables.reading.formats import read_whole
from rollbench.tables.reading.options import FileOptions
from rollbench.tables.reading.sheet import Request, Sheet

ROW, CHECKED = "row", "checked"
_THOUSANDS = r"(?<=\d)[,.' ](?=\d{3}\b)"


@dataclass(frozen=True)
class Answers:
    sheet: Sheet
    #: For each line: its row's place in the table, and 1, 0, or -1 where the cell is empty.
    places: np.ndarray
    labels: np.ndarray
    saved_at: datetime


def read(
    source: Path | pd.DataFrame, options: FileOptions, subject: Subject, drawn: np.ndarray, folder: Path
) -> Answers:
    """`drawn` says of each row of the table whether it has been on a sheet."""
    names, numbers = list(subject.label_names), subject.first.rows
    sheet = _open_sheet(source, options)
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
    return Answers(
        sheet, np.searchsorted(numbers, rows), _read_labels(sheet, names, subject.classes), saved_at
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


def _read_labels(sheet: Sheet, names: list[str], classes: list[str]) -> np.ndarray:
    column = sheet.column(sheet.find_one(CHECKED))
    # The apostrophe that keeps a label from being run as a formula.
    cells = pc.replace_substring_regex(column.cells.cast(pa.string()), r"^'([-+=@])", r"\1")
    return read_trusted(replace(column, cells=cells), names, classes, lambda note: None)
