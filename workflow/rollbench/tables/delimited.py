"""CSV, TSV and their relatives."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from rollbench.tables.sheet import (
    HEAD_ROWS,
    MAX_BYTES,
    Record,
    Sheet,
    check_size,
    counted,
    find_header,
    gather,
    has_name,
    is_blank,
    title_notes,
)
from rollbench.errors import UserError

# In order of trust: commas also stand inside numbers and names.
_SEPARATORS = "\t;|,"
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)


@dataclass(frozen=True)
class _Layout:
    separator: str
    head: list[Record]
    header: int
    names_target: bool

    @property
    def names(self) -> list[str]:
        return self.head[self.header][1]

    @property
    def agreeing(self) -> int:
        """How many of the first rows have the header's width, give or take a separator at the end."""
        width = len(self.names)
        return sum(abs(len(cells) - width) <= 1 < len(cells) for _, cells in self.head[self.header :])

    @property
    def is_plausible(self) -> bool:
        return len(self.names) > 1 and self.agreeing > (len(self.head) - self.header) / 2


def read_delimited(text: str, origin: str, target: str) -> Sheet:
    # str.splitlines would also break at form feeds and Unicode's separators, which may stand in a cell.
    lines = text.replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a\0").split("\n")
    csv.field_size_limit(MAX_BYTES)
    layout = _find_layout(lines, origin, target)
    separator, width = layout.separator, len(layout.names)
    if separator != " ":
        full_lines = sum(line.count(separator) >= width - 1 for line in lines if line.strip(separator))
        check_size(origin, full_lines - layout.header - 1, width)

    below = layout.head[layout.header + 1 :]
    rows = _evened(_records(lines, layout.separator, origin, below[0][0]), layout, origin) if below else []
    notes = title_notes(layout.head, layout.header, "line")
    return Sheet(origin, *gather(origin, layout.names, rows), "line", separator, notes)


def _records(lines: list[str], separator: str, origin: str, data_line: int = 0) -> Iterator[Record]:
    """The rows that are not blank. Given `data_line`, those from that line on, with their quotes checked."""
    start = max(data_line - 1, 0)
    rest = islice(lines, start, None)
    ended = (f"{line.strip() if separator == ' ' else line}\n" for line in rest)
    reader = csv.reader(ended, delimiter=separator, skipinitialspace=True, strict=data_line > 0)
    line = start + 1
    try:
        for cells in reader:
            spans_lines = start + reader.line_num > line
            if data_line and spans_lines and _swallows_rows(cells, separator):
                raise csv.Error
            if not is_blank(cells):
                yield line, cells
            line = start + reader.line_num + 1
    except csv.Error:
        raise UserError(
            f"{origin}, line {line}: a cell opens with a quotation mark and does not end with one. "
            'Close it, and write a quotation mark inside a cell as "".'
        ) from None


def _swallows_rows(cells: list[str], separator: str) -> bool:
    """Whether two stray quotation marks have made one cell out of whole rows."""
    inner_lines = (line for cell in cells for line in cell.split("\n")[1:-1])
    return separator != " " and any(line.count(separator) == len(cells) - 1 > 2 for line in inner_lines)


def _find_layout(lines: list[str], origin: str, target: str) -> _Layout:
    def layouts(separators: str) -> Iterator[_Layout]:
        for separator in separators:
            if not (head := list(islice(_records(lines, separator, origin), HEAD_ROWS))):
                raise UserError(f"{origin} is empty.")
            header = find_header(head, target)
            yield _Layout(separator, head, header, has_name(head[header][1], target))

    hint = _EXCEL_HINT.fullmatch(lines[0])
    candidates = list(layouts(hint[1] if hint else _SEPARATORS))
    if not any(layout.is_plausible for layout in candidates):
        candidates += [layout for layout in layouts(" ") if layout.is_plausible]
    best = max(
        candidates, key=lambda layout: (layout.names_target and len(layout.names) > 1, layout.agreeing)
    )
    if len(best.names) < 2:
        raise UserError(
            f"{origin} has only one column. Separate columns by commas, semicolons, tabs, bars or spaces."
        )
    return best


def _evened(records: Iterator[Record], layout: _Layout, origin: str) -> Iterator[Record]:
    """The rows at the header's width. Either the header or all the rows may end in spare separators."""
    names = layout.names
    width = len(names)
    usual = Counter(len(cells) for _, cells in layout.head[layout.header + 1 :]).most_common(1)[0][0]
    for line, cells in records:
        if len(cells) != width:
            if len(cells) != usual or not is_blank(cells[width:] + names[usual:]):
                advice = "Put cells that hold the separator in quotation marks."
                raise UserError(
                    f"{origin}, line {line}: the row has {counted(len(cells), 'cell')}, but the header has "
                    f"{width}. {advice if len(cells) > width else 'Complete the row, or delete it.'}"
                )
            cells = (cells + [""] * width)[:width]
        yield line, cells
