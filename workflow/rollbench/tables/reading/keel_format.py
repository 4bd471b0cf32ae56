"""KEEL's .dat format, in all the dialects found in its repository."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain

from rollbench.base.errors import UserError, suggest

_MISSING = {"?", "<null>", ""}
_ATTRIBUTE = re.compile(
    r"""(?P<name>'[^']+'|"[^"]+"|[^\s{]+)\s*(?:\{(?P<levels>.*)\}|(?:real|integer|numeric)\s*(?:\[.*\])?)""",
    re.IGNORECASE,
)


@dataclass
class KeelTable:
    names: list[str] = field(default_factory=list)
    #: The declared levels of each nominal attribute. The others are numbers.
    nominal: dict[str, list[str]] = field(default_factory=dict)
    rows: list[list[str | None]] = field(default_factory=list)
    inputs: list[str] = field(default_factory=list)
    output: str = ""


def read_dat(text: str, origin: str) -> KeelTable:
    """Parse a file's text. `origin` names it in error messages."""
    table, rows = read_lines(text.splitlines(), origin)
    table.rows = [cells for _, cells in rows]
    return table


def read_lines(lines: Iterable[str], origin: str) -> tuple[KeelTable, Iterator[tuple[int, list[str | None]]]]:
    """The header, as a table without rows; and a stream of the rows with their line numbers."""
    table = KeelTable()

    def rows() -> Iterator[tuple[int, list[str | None]]]:
        in_data = False
        for number, line in enumerate(lines, start=1):
            line = line.lstrip("\ufeff").strip()
            if not line or line.startswith("%"):
                continue
            try:
                if in_data:
                    yield number, _read_row(line, table)
                else:
                    in_data = _read_header(line, table)
            except ValueError as problem:
                raise UserError(f"{origin}, line {number}: {problem}") from None

    if not (first := next(rest := rows(), None)):
        raise UserError(f"{origin} has no rows after an @data line.")
    table.output = table.output or table.names[-1]
    table.inputs = [name for name in table.inputs or table.names if name != table.output]
    return table, chain([first], rest)


def _cells(text: str) -> list[str]:
    return [cell.strip().strip("'\"") for cell in text.split(",")]


def _read_header(line: str, table: KeelTable) -> bool:
    """Add a header line to the table, and say whether it was the last."""
    keyword, *remainder = line.split(maxsplit=1)
    keyword, rest = keyword.lower(), "".join(remainder)
    if keyword == "@attribute":
        match = _ATTRIBUTE.fullmatch(rest)
        if not match:
            raise ValueError(f"expected a name and then real, integer or {{levels}}, but found {rest!r}.")
        name = match["name"].strip("'\"")
        if name in table.names:
            raise ValueError(f"the attribute {name!r} is declared twice.")
        table.names.append(name)
        if match["levels"] is not None:
            table.nominal[name] = list(dict.fromkeys(_cells(match["levels"])))
    elif keyword in ("@input", "@inputs"):
        table.inputs = _declared(rest, table)
    elif keyword in ("@output", "@outputs"):
        table.output, *others = _declared(rest, table)
        if others:
            raise ValueError("there must be one output attribute.")
    elif keyword not in ("@relation", "@data"):
        raise ValueError(
            f"expected @relation, @attribute, @inputs, @outputs or @data, but found {keyword!r}."
        )
    return keyword == "@data"


def _declared(text: str, table: KeelTable) -> list[str]:
    names = _cells(text)
    for name in names:
        if name not in table.names:
            raise ValueError(f"{name!r} is no declared attribute. {suggest(name, table.names)}")
    return names


def _read_row(line: str, table: KeelTable) -> list[str | None]:
    cells = _cells(line)
    if len(cells) != len(table.names):
        raise ValueError(f"expected {len(table.names)} values, but found {len(cells)}.")
    for name, cell in zip(table.names, cells, strict=True):
        if cell in _MISSING:
            continue
        if name not in table.nominal:
            if not _is_number(cell):
                raise ValueError(f"{name} should be a number, but is {cell!r}.")
        elif cell not in table.nominal[name]:
            raise ValueError(f"{name} should be one of {', '.join(table.nominal[name])}, but is {cell!r}.")
    return [None if cell in _MISSING else cell for cell in cells]


def _is_number(cell: str) -> bool:
    try:
        return math.isfinite(float(cell))
    except ValueError:
        return False
