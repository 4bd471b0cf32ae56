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
from rollbench.tables.reading.decoding import lines_of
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
from rollbench.tables.reading.regular_lines import read_regular
from rollbench.tables.reading.sheet import Request, Sheet, gather

# In order of trust: commas also stand inside numbers and names.
_SEPARATORS = "\t;|,"
#: Files with these separators are often written without any quoting, as no text has them.
_NOT_IN_PROSE = "\t|"
_ENCLOSED = re.compile(r'"(?:[^"]++|"")*+"')
_FIGURES = re.compile(r"[-+]?\d[-\d.:/ ]*")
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
    csv.field_size_limit(limits.LONGEST_ROW)
    beginning = io.StringIO(text.read(limits.LONGEST_ROW // 2))
    layout = _find_layout(list(lines_of(beginning, request.origin)) or [""], request)
    separator, origin = layout.separator, request.origin
    names, below = split_head(layout.head, layout.header, request.options, "line", request.notify)
    if _has_row_names(names, below):
        request.notify("The header is one cell short, as R writes it, so the first column holds row names.")
        names = ["", *names]
    first = layout.first_data_line

    def body() -> Iterator[str]:
        return islice(lines_of(text, origin), first - 1, None)

    judged = islice(body(), 2 * limits.MAX_ROWS if request.whole else None)
    widths = {len(names), _usual_width(below)}
    is_unquoted = separator in _NOT_IN_PROSE and _is_a_row_a_line(judged, separator, widths)

    def records() -> Iterator[Record]:
        if is_unquoted:
            return _unquoted_records(body(), separator, first)
        return _records(body(), separator, origin, first, like=below)

    # Only a file with too many lines can have too many rows.
    if request.whole and any(islice(body(), limits.most_rows(len(names)), None)):
        limits.check_count(origin, (cells for _, cells in records() if not is_blank(cells)), len(names))
    if separator != " " and _usual_width(below) == len(names) <= limits.MAX_COLUMNS:
        for sheet in read_regular(text, names, separator, first, origin):
            first += len(sheet.places)
            yield sheet
    for sheet in gather(request, names, _evened(records() if below else [], names, below, origin)):
        if len(sheet.places) or first == layout.first_data_line:
            yield replace(sheet, separator=separator)


def _is_a_row_a_line(lines: Iterable[str], separator: str, widths: set[int]) -> bool:
    """Then no cell holds a separator or a line break, and quotation marks have nothing to protect."""
    return all(line.count(separator) + 1 in widths or not line.strip() for line in lines)


def _unquoted_records(lines: Iterable[str], separator: str, first: int) -> Iterator[Record]:
    """Quotation marks are part of the text, unless they enclose a cell as a CSV writer's would."""
    for number, line in enumerate(lines, start=first):
        if separator in line or line.strip():
            cells = [cell.lstrip(" ") for cell in line.removesuffix("\n").split(separator)]
            if '"' in line:
                cells = [
                    cell[1:-1].replace('""', '"') if _ENCLOSED.fullmatch(cell) else cell for cell in cells
                ]
            yield number, cells


def _records(
    lines: Iterable[str], separator: str, origin: str, first: int, like: Sequence[Record] | None = None
) -> Iterator[Record]:
    """The lines count from `first`. Given some rows `like` theirs, their quotation marks are checked."""
    number, size, taken = first, 0, list[str]()
    known = {trait for _, cells in like or [] for trait in _traits(cells)}

    def stray_mark() -> UserError:
        return UserError(
            f"{origin}, line {number}: a cell opens with a quotation mark and does not end with one. "
            'Close it, and write a quotation mark inside a cell as "".'
        )

    def fed() -> Iterator[str]:
        nonlocal size
        for line in lines:
            taken.append(line)
            size += len(line)
            if size > limits.LONGEST_ROW:
                if _are_rows(taken, separator, known):
                    raise stray_mark()
                raise limits.too_long(f"{origin}, the row from line {number} on,")
            if separator == " ":
                yield f"{line.strip()}\n"
            else:  # As in pandas, a line of spaces is no row, while one of empty cells is.
                yield line if separator in line or line.strip() or len(taken) > 1 else "\n"

    try:
        for cells in csv.reader(fed(), delimiter=separator, skipinitialspace=True, strict=like is not None):
            if len(taken) > 1 and _are_rows(taken, separator, known, len(cells)):
                raise stray_mark()
            if cells:
                yield number, cells
            number, size = number + len(taken), 0
            taken.clear()
    except csv.Error:
        raise stray_mark() from None


def _traits(cells: Sequence[str]) -> set[tuple[int, str]]:
    """What rows share in a column: a label or a category, or that a cell has only digits and signs."""
    return {
        (place, "0" if _FIGURES.fullmatch(cell) else cell)
        for place, cell in enumerate(map(str.strip, cells))
        if cell
    }


def _are_rows(lines: Sequence[str], separator: str, known: set[tuple[int, str]], width: int = 0) -> bool:
    """Whether two stray quotation marks have made one cell out of these lines. Prose has separators too."""
    rows = [line.split(separator) for line in lines[:HEAD_ROWS] if line.strip()]
    whole = [cells for cells in rows if len(cells) == (width or len(rows[0]))]
    if separator == " " or len(whole) < 0.9 * len(rows):
        return False
    familiar = Counter(place for cells in whole for place, _ in _traits(cells) & known)
    return max(familiar.values(), default=0) > len(rows) / 2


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
            f"{request.origin} has only one column. Give the character between its cells with --separator, "
            "or its --encoding."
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
    records = _records(lines[first - 1 :], separator, origin, first)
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


def _usual_width(rows: Sequence[Record]) -> int:
    widths = Counter(len(cells) for _, cells in rows)
    return max(widths, key=widths.__getitem__, default=0)


def _evened(
    records: Iterable[Record], names: list[str], below: Sequence[Record], origin: str
) -> Iterator[Record]:
    """The rows at the header's width. Either the header or all the rows may end in spare separators."""
    width = len(names)
    usual = _usual_width(below)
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
