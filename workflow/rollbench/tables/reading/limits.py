"""The largest table that is read."""

from collections.abc import Iterable
from itertools import islice

from rollbench.base.errors import UserError

MAX_ROWS = 1_000_000
MAX_COLUMNS = 2_500
MAX_CELLS = 50_000_000
MAX_BYTES = 1 << 30
#: The characters in all the cells of one row, and so in any one of them.
LONGEST_ROW = 1 << 23

_ADVICE = "Use a random sample of its rows."


def check_size(origin: str, rows: int, columns: int = 0) -> None:
    if columns > MAX_COLUMNS:
        raise UserError(
            f"{origin} is too wide: it has at least {columns:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Use a file with fewer of them."
        )
    if rows > MAX_ROWS or rows * columns > MAX_CELLS:
        width = f" of {columns:,} columns" if columns else ""
        raise UserError(
            f"{origin} is too large: it has at least {rows:,} rows{width}, and the limit is "
            f"{MAX_ROWS:,} rows and {MAX_CELLS:,} cells. {_ADVICE}"
        )


def check_bytes(origin: str, size: int) -> None:
    if size > MAX_BYTES:
        raise UserError(
            f"{origin} is too large: the limit on its size is {MAX_BYTES / 2**30:g} GiB. {_ADVICE}"
        )


def too_long(where: str) -> UserError:
    return UserError(
        f"{where} is too long: the limit on a row, and so on a cell, is {LONGEST_ROW:,} characters. "
        "Shorten it, or leave it out."
    )


def most_rows(columns: int) -> int:
    return min(MAX_ROWS, MAX_CELLS // max(columns, 1))


def check_count(origin: str, rows: Iterable[object], columns: int) -> None:
    """Counting the rows refuses a long file far sooner than storing them would."""
    check_size(origin, sum(1 for _ in islice(rows, most_rows(columns) + 1)), columns)
