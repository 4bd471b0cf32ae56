"""Workbooks: Excel's xlsx and xls, and OpenDocument's ods."""

import zipfile
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, datetime, time
from itertools import islice, zip_longest
from typing import IO

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from rollbench.base.errors import UserError, suggest
from rollbench.base.wording import quoted
from rollbench.tables.reading import limits, ods
from rollbench.tables.reading.cells import as_text, fold
from rollbench.tables.reading.header import HEAD_ROWS, Record, count_names, find_header, is_blank, split_head
from rollbench.tables.reading.sheet import Request, Sheet, gather, without_blank_end
from rollbench.tables.reading.workbook_xml import StandIns
from rollbench.tables.reading.xlsx import Xlsx

_XLSX_MEMBER = "[Content_Types].xml"
_DAMAGE = (
    CalamineError,
    zipfile.BadZipFile,
    LookupError,
    OSError,
    OverflowError,
    RuntimeError,
    SyntaxError,
    ValueError,
)


def is_workbook(archive: zipfile.ZipFile) -> bool:
    return not {_XLSX_MEMBER, ods.CONTENT}.isdisjoint(archive.namelist())


def read_workbook(file: IO[bytes], request: Request, zipped: bool) -> Iterator[Sheet]:
    try:
        yield from _read_table(_Book(file, request, zipped), request)
    except PasswordError:
        raise UserError(f"{request.origin} has a password. Save it without one, or as CSV.") from None
    except BaseException as error:
        # Some damage makes calamine panic, and that error's class cannot be imported.
        if not isinstance(error, _DAMAGE) and type(error).__name__ != "PanicException":
            raise
        raise UserError(
            f"{request.origin} is damaged, or is no workbook. Save the table as xlsx or CSV."
        ) from None


class _Book:
    """It holds one sheet at a time."""

    def __init__(self, file: IO[bytes], request: Request, zipped: bool) -> None:
        self.whole, self.xlsx = request.whole, None
        self.ods_stand_ins: dict[str, StandIns] = {}
        if zipped:
            archive = zipfile.ZipFile(file)
            unpacked = sum(part.file_size for part in archive.filelist)
            limits.check_bytes(f"{request.origin}, once unpacked,", unpacked)
            if _XLSX_MEMBER in archive.namelist():
                self.xlsx = Xlsx(archive, request.origin)
            else:  # calamine reads all of an ods file's sheets as it opens it.
                self.ods_stand_ins = ods.survey(archive, request.origin)
        file.seek(0)
        self.book = CalamineWorkbook.from_filelike(file)
        sheets = [sheet for sheet in self.book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        self.titles = [sheet.name for sheet in sheets]
        self.visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
        self.loaded: dict[str, tuple[CalamineSheet, StandIns]] = {}

    def _load(self, title: str) -> tuple[CalamineSheet, StandIns]:
        if title not in self.loaded:
            self.loaded.clear()
            if self.xlsx:
                self.xlsx.check_size(title, self.whole)
                stand_ins = self.xlsx.stand_ins(title)
            else:
                stand_ins = self.ods_stand_ins.get(title, {})
            self.loaded[title] = self.book.get_sheet_by_name(title), stand_ins
        return self.loaded[title]

    def records(self, title: str, first: int) -> Iterator[Record]:
        """The rows from `first` on, each up to its last filled cell."""
        sheet, stand_ins = self._load(title)
        # calamine gives the empty rows above the first cell, but not the empty columns before it.
        margin = [""] * (sheet.start[1] if sheet.start else 0)
        rows = zip_longest(sheet.iter_rows(), range(max(stand_ins, default=0)))
        for number, (values, _) in islice(enumerate(rows, start=1), first - 1, None):
            cells = margin + [_text(value) for value in values or []]
            for column, stand_in in stand_ins.get(number, {}).items():
                cells += [""] * (column + 1 - len(cells))
                cells[column] = stand_in
            while cells and is_blank(cells[-1:]):
                cells.pop()
            yield number, cells


def _text(value: object) -> str:
    """A date has its midnight, as in the categories that saved models know."""
    return as_text(datetime.combine(value, time()) if type(value) is date else value)


def _read_table(book: _Book, request: Request) -> Iterator[Sheet]:
    options = request.options
    first = options.header_line or 1
    named = [title for title in book.titles if fold(title) == fold(options.sheet or "")]
    if options.sheet and not named:
        raise UserError(
            f"{request.origin} has no sheet {options.sheet!r}. {suggest(options.sheet, book.titles)}"
        )
    heads = {}
    for title in named[:1] or book.titles:
        filled = (record for record in book.records(title, first) if record[1])
        if head := list(islice(filled, HEAD_ROWS)):
            heads[title] = head
    if not heads:
        raise UserError(f"{request.origin} is empty{f' in the sheet {named[0]!r}' if named else ''}.")
    title = _choose_worksheet(book.visible, heads, request)
    head = heads[title]
    if options.no_header:  # The first row gives the number of columns.
        widest, (_, first_cells) = max(len(cells) for _, cells in head), head[0]
        first_cells += [""] * (widest - len(first_cells))
    header = find_header(head, request.names, options)
    names, _ = split_head(head, header, options, "row", request.notify)
    records = book.records(title, first if options.no_header else head[header][0] + 1)
    for sheet in gather(request, names, _evened(records, len(names), request), "row"):
        # A long text that the workbook stores once for many rows is also kept once.
        yield replace(sheet, cells=[cells.dictionary_encode() for cells in sheet.cells])


def _evened(records: Iterator[Record], width: int, request: Request) -> Iterator[Record]:
    beyond = False
    for number, cells in without_blank_end(records):
        beyond = beyond or len(cells) > width
        yield number, (cells + [""] * width)[:width]
    if beyond:
        request.notify("Cells to the right of the last name are left out.")


def _choose_worksheet(visible: list[str], heads: dict[str, list[Record]], request: Request) -> str:
    merits = {}
    for title, head in heads.items():
        header = head[find_header(head, request.names, request.options)][1]
        merits[title] = (count_names(header, request.names), title in visible)
    best = [title for title in heads if merits[title] == max(merits.values())]
    if len(best) > 1 and (merits[best[0]][0] or request.options.no_header):
        raise UserError(
            f"{request.origin} has such a table in the sheets {quoted(best)}. Name one with --sheet."
        )
    title = max(best, key=lambda title: len(heads[title]))
    if len(heads) > 1:
        request.notify(f"The table is the sheet {title!r} (--sheet names another).")
    return title
