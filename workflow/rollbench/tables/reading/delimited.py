"""CSV, TSV and their relatives."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import TextIO

from rollbench.base.errors import UserError
from rollbench.base.wording import counted
from rollbench.tables.reading import limits
from rollbench.tables.reading.decoding import LONGEST_LINE, lines_of
from rollbench.tables.reading.header import (
    HEAD_ROWS,
    Record,
    count_names,
    find_header,
    is_blank,
    is_number,
    split_head,
)
from rollbench.tables.reading.options import FileOptions
from rollbench.tables.reading.sheet import Request, Sheet, gather

# In order of trust: commas also stand inside numbers and names.
_SEPARATORS = "\t;|,"
_SPELLED = {"tab": "\t", "\\t": "\t", "space": " "}
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)


@dataclass(frozen=True)
class _Layout:
    separator: str
    head: list[Record]
    header: int
    #: The line below the header, even if that row is empty.
    first_data_line: int

    @property
    def names(self) -> list[str]:
        return self.head[self.header][1]

    @property
    def agreeing(self) -> int:
        """How many of the first rows have the header's width, give or take a separator at the end."""
        widths = [len(cells) for _, cells in self.head[self.header :]]
        return sum(width > 1 and abs(width - len(self.names)) <= 1 for width in widths)

    @property
    def is_plausible(self) -> bool:
        return len(self.names) > 1 and self.agreeing > (len(self.head) - self.header) / 2


def read_delimited(text: TextIO, request: Request) -> Iterator[Sheet]:
    csv.field_size_limit(LONGEST_LINE)
    beginning = io.StringIO(text.read(LONGEST_LINE // 2))
    layout = _find_layout(list(lines_of(beginning, request.origin)) or [""], request)
    separator, origin = layout.separator, request.origin
    names, below = split_head(layout.head, layout.header, request.options, "line", request.notify)
    if _has_row_names(names, below):
        request.notify("The header is one cell short, as R writes it, so the first column holds row names.")
        names = ["", *names]
    if request.whole and below:
        _check_length(islice(lines_of(text, origin), below[0][0], None), separator, len(names), origin)
    records = _records(lines_of(text, origin), separator, origin, layout.first_data_line, strict=True)
    for sheet in gather(request, names, _evened(records if below else [], names, below, origin)):
        yield replace(sheet, separator=separator)


def _check_length(lines: Iterable[str], separator: str, width: int, origin: str) -> None:
    """Counting lines refuses a long file far sooner than reading it would."""
    most = min(limits.MAX_ROWS, limits.MAX_CELLS // width)
    rows = 0
    for line in lines:
        if line.count(separator) >= width - 1 and line.strip(f"{separator}\n"):
            rows += 1
        if rows > most:
            break
    limits.check_size(origin, rows, width)


def _records(lines: Iterable[str], separator: str, origin: str, first: int, strict: bool) -> Iterator[Record]:
    """The rows from the line `first` on. With `strict`, their quotation marks are checked."""
    rest: Iterable[str] = islice(lines, first - 1, None)
    if separator == " ":
        rest = (f"{line.strip()}\n" for line in rest)
    else:  # As in pandas, a line of spaces is no row, while one of empty cells is.
        rest = (line if separator in line or line.strip() else "\n" for line in rest)
    reader = csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=strict)
    line = first
    try:
        for cells in reader:
            next_line = first + reader.line_num
            if strict and next_line > line + 1 and _swallows_rows(cells, separator):
                raise csv.Error
            if cells:
                yield line, cells
            line = next_line
    except csv.Error:
        raise UserError(
            f"{origin}, line {line}: a cell opens with a quotation mark and does not end with one. "
            'Close it, and write a quotation mark inside a cell as "".'
        ) from None


def _swallows_rows(cells: list[str], separator: str) -> bool:
    """Whether two stray quotation marks have made one cell out of whole rows."""
    if separator == " " or len(cells) < 4:  # Prose has that many separators by chance.
        return False
    inner_lines = (line for cell in cells for line in cell.split("\n")[1:-1])
    return any(line.count(separator) == len(cells) - 1 for line in inner_lines)


def _find_layout(lines: list[str], request: Request) -> _Layout:
    hint = _EXCEL_HINT.fullmatch(lines[0])
    first = request.options.header_line or (2 if hint else 1)
    given = _given_separator(request.options) or (hint[1] if hint else "")
    candidates = [_layout(lines, separator, first, request) for separator in given or _SEPARATORS]

    wants_one_column = not request.whole and len(request.names) == 1
    if wants_one_column and count_names(lines[:1], request.names):
        return candidates[0]  # The first line is that column's name, so there is nothing to separate.
    if not given and not any(each.is_plausible for each in candidates):
        by_spaces = _layout(lines, " ", first, request)
        if by_spaces.is_plausible:
            candidates.append(by_spaces)

    def merit(layout: _Layout) -> tuple[int, int]:
        names_found = count_names(layout.names, request.names) if len(layout.names) > 1 else 0
        return names_found, layout.agreeing

    best = max(candidates, key=merit)
    if len(best.names) < 2:
        raise UserError(
            f"{request.origin} has only one column. Give the character between its cells with --separator."
        )
    return best


def _given_separator(options: FileOptions) -> str:
    written = options.separator or ""
    given = _SPELLED.get(written, written)
    if len(given) > 1 or given in ('"', "\n", "\r"):
        raise UserError(f"--separator takes one character, 'tab' or 'space', and not {given!r}.")
    return given


def _layout(lines: list[str], separator: str, first: int, request: Request) -> _Layout:
    """The table as it looks with this separator, from the line `first` on."""
    origin, options = request.origin, request.options
    records = _records(lines, separator, origin, first, strict=False)
    filled = ((line, cells) for line, cells in records if not is_blank(cells))
    head = list(islice(filled, HEAD_ROWS))
    if not head:
        raise UserError(f"{origin} is empty{f' from line {first} on' if options.header_line else ''}.")
    header = find_header(head, request.names, options)
    header_line, names = head[header]
    below_header = header_line + 1 + sum(name.count("\n") for name in names)
    return _Layout(separator, head, header, first if options.no_header else below_header)


def _has_row_names(names: list[str], below: Sequence[Record]) -> bool:
    """R writes no name above them. They all differ, and are words or whole numbers, unlike half a decimal."""
    if any(len(cells) != len(names) + 1 for _, cells in below):
        return False
    if is_blank([cells[-1] for _, cells in below]):
        return False
    firsts = [cells[0] for _, cells in below]
    counts_up = all(map(str.isdecimal, firsts)) and firsts == sorted(firsts, key=float)
    return len(set(firsts)) == len(firsts) and (counts_up or not any(map(is_number, firsts)))


def _evened(
    records: Iterable[Record], names: list[str], below: Sequence[Record], origin: str
) -> Iterator[Record]:
    """The rows at the header's width. Either the header or all the rows may end in spare separators."""
    width = len(names)
    widths = Counter(len(cells) for _, cells in below)
    usual = max(widths, key=widths.__getitem__, default=width)
    for line, cells in records:
        if len(cells) != width:
            is_spare = len(cells) == usual and is_blank(cells[width:] + names[usual:])
            if not is_spare and not is_blank(cells):
                advice = "Put cells that hold the separator in quotation marks"
                raise UserError(
                    f"{origin}, line {line}: the row has {counted(len(cells), 'cell')}, but the header has "
                    f"{width}. {advice if len(cells) > width else 'Complete the row or delete it'}, or "
                    "give the right --separator or --header-line."
                )
            cells = (cells + [""] * width)[:width]
        yield line, cells
