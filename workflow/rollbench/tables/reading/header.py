"""Find the row that holds the columns' names."""

import re
from collections.abc import Callable, Sequence
from statistics import median_high

from rollbench.tables.reading.cells import fold
from rollbench.tables.reading.options import FileOptions

#: The header is looked for, and the separator judged, in this many rows that are not blank.
HEAD_ROWS = 100

#: A row's number in its file, and its cells.
Record = tuple[int, list[str]]


def is_blank(cells: Sequence[str]) -> bool:
    return not any(map(str.strip, cells))


def is_number(cell: str) -> bool:
    return bool(re.fullmatch(r"[-+]?[.,]?\d[\d.,]*(e[-+]?\d+)?", cell.strip(), re.IGNORECASE))


def count_names(cells: Sequence[str], names: Sequence[str]) -> int:
    return len(set(map(fold, cells)) & set(map(fold, names)))


def find_header(head: Sequence[Record], names: Sequence[str], options: FileOptions) -> int:
    """Which row begins the table: the one with the expected names, or else the first full one."""
    if options.header_line or options.no_header:
        return 0
    filled = [[place for place, cell in enumerate(cells, 1) if cell.strip()] for _, cells in head]
    widths = [places[-1] for places in filled]
    usual_count, usual_width = median_high(map(len, filled)), median_high(widths)
    # A title has one cell, and may be the target's name.
    counts = [count_names(cells, names) if len(filled[row]) > 1 else 0 for row, (_, cells) in enumerate(head)]
    if not any(counts):
        return next(row for row, places in enumerate(filled) if len(places) > 0.7 * usual_count)
    naming = [row for row, count in enumerate(counts) if count == max(counts)]
    if widths[naming[0]] >= usual_width:
        return naming[0]
    # The name may also stand in a narrow line of export details, or as a label beside numbers.
    return max(naming, key=lambda row: (not any(map(is_number, head[row][1])), widths[row]))


def split_head(
    head: Sequence[Record], header: int, options: FileOptions, place_word: str, notify: Callable[[str], None]
) -> tuple[list[str], Sequence[Record]]:
    """The names, and the first rows of data."""
    if options.no_header:
        return [str(number + 1) for number in range(len(head[0][1]))], head
    if header:
        notify(
            f"The names are in {place_word} {head[header][0]}; what stands above them is left out "
            "(--header-line names another)."
        )
    return head[header][1], head[header + 1 :]
