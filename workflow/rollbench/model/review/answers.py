"""Read the checked labels from a sheet, however a spreadsheet program has saved it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rollbench.base.errors import UserError
from rollbench.base.terminal import tell
from rollbench.tables.columns.roles import read_trusted
from rollbench.tables.reading.cells import fold_value
from rollbench.tables.reading.columnar import read_frame
from rollbench.tables.reading.formats import read_whole
from rollbench.tables.reading.options import FileOptions
from rollbench.tables.reading.sheet import Request, Sheet

ROW, CHECKED = "row", "checked"
_THOUSANDS = r"(?<=\d)[,.' ](?=\d{3}\b)"


def open_sheet(source: Path | pd.DataFrame, options: FileOptions, labels: Sequence[str]) -> Sheet:
    """Without its lines that have neither a row nor a label."""
    if isinstance(source, pd.DataFrame):
        sheet = read_frame(source)
    else:
        sheet = read_whole(source, Request(str(source), options, [ROW, CHECKED], tell, whole=True), labels)
    rows, checked = (sheet.column(sheet.find_one(name)).levels[0] for name in (ROW, CHECKED))
    return sheet.filter((rows >= 0) | (checked >= 0))


def read_rows(sheet: Sheet) -> np.ndarray:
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


def read_labels(sheet: Sheet, names: list[str], classes: list[str]) -> np.ndarray:
    """1, 0, or -1 where the cell is empty."""
    column = sheet.column(sheet.find_one(CHECKED))
    # The apostrophe that keeps a label from being run as a formula.
    cells = pc.replace_substring_regex(column.cells.cast(pa.string()), r"^'([-+=@])", r"\1")
    return read_trusted(replace(column, cells=cells), names, classes, lambda note: None)


def refuse_other_cells(sheet: Sheet, drawn: pd.DataFrame) -> None:
    """`drawn` has the cells that these rows were drawn with. Rows of another table may have their numbers.

    A spreadsheet rewrites dates and rounds numbers, so one column that still fits is proof enough.
    """
    fits = []
    for name, ours in drawn.items():
        if found := sheet.named(str(name)):
            cells = sheet.column(found[0])
            theirs = pd.Series(cells.distinct.take(cells.codes).to_pylist(), dtype=str)
            by_chance = _share_alike(ours, pd.Series(np.roll(ours, 1), dtype=str))
            if by_chance < 0.9:
                fits.append(_share_alike(ours, theirs) > (1 + by_chance) / 2)
    if fits and not any(fits):
        raise UserError(
            f"{sheet.origin} has other cells than those drawn for its rows. It comes from another folder, "
            f"or some columns were sorted without the rest. If {ROW!r} and {CHECKED!r} do belong together, "
            "delete the other columns."
        )


def _share_alike(ours: pd.Series, theirs: pd.Series) -> float:
    both = [cells.reset_index(drop=True) for cells in (ours, theirs)]
    words = [cells.str.lower().str.replace("[^a-z0-9]", "", regex=True).str[:12] for cells in both]
    numbers = [pd.to_numeric(cells.str.replace(",", "."), errors="coerce").astype(float) for cells in both]
    return float(np.mean((words[0] == words[1]) | np.isclose(numbers[0], numbers[1], rtol=1e-3, atol=0.005)))
