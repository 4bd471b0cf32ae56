"""The largest table that is read."""

from rollbench.base.errors import UserError

MAX_ROWS = 1_000_000
MAX_COLUMNS = 2_500
MAX_CELLS = 50_000_000
MAX_BYTES = 1 << 30

_ADVICE = "Use a random sample of its rows."


def check_size(origin: str, rows: int, columns: int = 0) -> None:
    if columns > MAX_COLUMNS:
        raise UserError(
            f"{origin} is too wide: it has {columns:,} columns, and the limit is {MAX_COLUMNS:,}. "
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
