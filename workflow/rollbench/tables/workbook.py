"""Excel's xlsx."""

import warnings
import zipfile
import zlib
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

from rollbench.tables.sheet import (
    HEAD_ROWS,
    Record,
    Sheet,
    check_bytes,
    find_header,
    gather,
    has_name,
    is_blank,
    listed,
    title_notes,
)
from rollbench.errors import UserError


def read_workbook(path: Path, target: str) -> Sheet:
    import openpyxl  # Slow to import, and few tables need it.

    try:
        # Given a path, openpyxl would judge the file by its suffix.
        with path.open("rb") as file, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # About styles and extensions, which do not matter here.
            unpacked = sum(member.file_size for member in zipfile.ZipFile(file).infolist())
            check_bytes(f"{path.name}, once unpacked,", unpacked)
            typed, computed = (
                openpyxl.load_workbook(file, read_only=True, data_only=d) for d in (False, True)
            )
            return _read_table(typed, computed, path.name, target)
    except (zipfile.BadZipFile, zlib.error, KeyError, OSError, SyntaxError, ValueError):
        raise UserError(
            f"{path.name} is damaged, or is an archive other than xlsx. Save the table as xlsx or as CSV."
        ) from None


def _read_table(typed: Any, computed: Any, origin: str, target: str) -> Sheet:
    def records(worksheet: Any) -> Iterator[Record]:
        return _records(worksheet, computed[worksheet.title])

    heads = {sheet: head for sheet in typed.worksheets if (head := list(islice(records(sheet), HEAD_ROWS)))}
    if not heads:
        raise UserError(f"{origin} is empty.")
    chosen = _choose_worksheet(heads, origin, target)
    head = heads[chosen]
    header = find_header(head, target)
    names = head[header][1]
    notes = [f"The table is the sheet {chosen.title!r}."] if len(heads) > 1 else []
    notes += title_notes(head, header, "row")

    def evened() -> Iterator[Record]:
        beyond = False
        for number, cells in islice(records(chosen), header + 1, None):
            beyond = beyond or not is_blank(cells[len(names) :])
            yield number, list(islice(chain(cells, [""] * len(names)), len(names)))
        if beyond:
            notes.append("Cells to the right of the last name are left out.")

    return Sheet(origin, *gather(origin, names, evened()), notes=notes)


def _choose_worksheet(heads: dict[Any, list[Record]], origin: str, target: str) -> Any:
    holding = [sheet for sheet, head in heads.items() if has_name(head[find_header(head, target)][1], target)]
    holding = [sheet for sheet in holding if sheet.sheet_state == "visible"] or holding
    if len(holding) > 1:
        raise UserError(
            f"{origin} has a column {target!r} in the sheets {listed(sheet.title for sheet in holding)}. "
            "Hide all but one of them, or save that one as a file of its own."
        )
    return holding[0] if holding else max(heads, key=lambda sheet: len(heads[sheet]))


def _records(typed: Any, computed: Any) -> Iterator[Record]:
    """The rows that are not blank. The second view of the sheet is read only as far as there are formulas."""
    # Some writers declare a smaller range than they fill.
    typed.reset_dimensions()
    computed.reset_dimensions()
    results = enumerate(computed.iter_rows(), start=1)
    for number, row in enumerate(typed.iter_rows(), start=1):
        values = [cell.value for cell in row]
        if any(cell.data_type == "f" for cell in row):
            cached = next(cells for place, cells in results if place == number)
            # A script that writes a text such as "=high" leaves a formula that has never had a result.
            values = [
                value if cell.value is None and cell.data_type == "n" else cell.value
                for value, cell in zip(values, cached, strict=True)
            ]
        cells = ["" if value is None else str(value) for value in values]
        if not is_blank(cells):
            yield number, cells
