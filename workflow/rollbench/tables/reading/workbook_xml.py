"""What the checks of xlsx and ods files share."""

from collections.abc import Iterator
from typing import IO
from xml.etree import ElementTree

from rollbench.base.errors import UserError
from rollbench.tables.reading import limits

#: What stands in for a sheet's formulas that have no result, by row (from 1) and then by column (from 0).
StandIns = dict[int, dict[int, str]]


def elements(xml: IO[bytes], *tags: str) -> Iterator[tuple[str, ElementTree.Element]]:
    """Each with its tag, as it ends. It is emptied afterwards, so that a long file takes little memory."""
    for _, element in ElementTree.iterparse(xml):
        if (tag := element.tag.rpartition("}")[2]) in tags:
            yield tag, element
            element.clear()


def check_extent(origin: str, last_row: int, last_column: int) -> None:
    """calamine holds every cell of the rectangle in use, filled or not."""
    if (last_row - 1) * last_column > limits.MAX_CELLS:
        raise UserError(
            f"{origin} is too large: a sheet reaches row {last_row:,} and column {last_column:,}, and the "
            f"limit is {limits.MAX_CELLS:,} cells. Delete what lies far from the table, or save it as CSV."
        )
