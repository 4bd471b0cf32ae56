"""What the checks of xlsx and ods files share."""

from collections.abc import Iterator
from typing import IO, Any
from xml.etree import ElementTree

from rollbench.base.errors import UserError
from rollbench.tables.reading import limits

_BLOCK = 1 << 16
#: The most that XML takes, as in &#x4E2D;.
_BYTES_A_CHARACTER = 8
#: What stands in for a sheet's formulas that have no result, by row (from 1) and then by column (from 0).
StandIns = dict[int, dict[int, str]]


def elements(xml: IO[bytes], origin: str, *tags: str) -> Iterator[tuple[str, ElementTree.Element]]:
    """Each with its tag, as it ends. It is emptied afterwards, so that a long file takes little memory."""
    parser: Any = ElementTree.XMLPullParser()
    unfinished = 0
    while block := xml.read(_BLOCK):
        parser.feed(block)
        unfinished += len(block)
        for _, element in parser.read_events():
            if (tag := element.tag.rpartition("}")[2]) in tags:
                yield tag, element
                element.clear()
                unfinished = 0
        check_row_bytes(origin, unfinished)
    parser.close()


def check_row_bytes(origin: str, size: int) -> None:
    if size > _BYTES_A_CHARACTER * limits.LONGEST_ROW:
        raise limits.too_long(f"{origin}, in one of its rows,")


def check_extent(origin: str, last_row: int, last_column: int) -> None:
    """calamine holds every cell of the rectangle in use, filled or not."""
    if (last_row - 1) * last_column > limits.MAX_CELLS:
        raise UserError(
            f"{origin} is too large: a sheet reaches row {last_row:,} and column {last_column:,}, and the "
            f"limit is {limits.MAX_CELLS:,} cells. Delete what lies far from the table, or save it as CSV."
        )
