"""JSON Lines, as labelling tools export it: one record on each line."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, TextIO

import pyarrow as pa

from rollbench.base.errors import UserError
from rollbench.base.wording import quoted
from rollbench.tables.reading import limits
from rollbench.tables.reading.cells import JOINER, as_text
from rollbench.tables.reading.decoding import lines_of
from rollbench.tables.reading.header import Record, count_names
from rollbench.tables.reading.sheet import Request, Sheet, gather


def is_json(beginning: str) -> bool:
    """Also below a comment, which is then named as the fault."""
    return bool(re.match(r'\ufeff?(?:(?:#|//|```).*\n)*\s*(\[\s*)?\{\s*"[^"\n]*"\s*:', beginning))


def read_json_lines(text: TextIO, request: Request) -> Iterator[Sheet]:
    """A key may first appear on the last line, and its values may differ in type. So it is read twice."""
    names, vectors = _survey(text, request)

    def rows() -> Iterator[Record]:
        for line, record in _records(text, request.origin):
            yield line, [_as_cell(record.get(name), name in vectors) for name in names]

    for sheet in gather(request, names, rows()):
        cells = [
            _as_vectors(own) if name in vectors else own for name, own in zip(names, sheet.cells, strict=True)
        ]
        yield replace(sheet, cells=cells)


def _survey(text: TextIO, request: Request) -> tuple[list[str], set[str]]:
    """The usable keys, and those among them that hold vectors."""
    origin = request.origin
    if request.whole:
        _, first = next(_records(text, origin))
        width = sum(len(value) if _is_vector(value) else 1 for value in first.values())
        limits.check_count(origin, (line for line in lines_of(text, origin) if line.strip()), width)
    # Each number of a vector counts as a column.
    widths: dict[str, int] = {}
    vectors, others, unusable = set[str](), set[str](), set[str]()
    for rows, (_, record) in enumerate(_records(text, origin), start=1):
        for name, value in record.items():
            widths.setdefault(name, 1)
            if _is_vector(value):
                vectors.add(name)
                widths[name] = max(widths[name], len(value))
            elif isinstance(value, list) and any(isinstance(item, list | dict) for item in value):
                unusable.add(name)
            elif value is not None and value != []:
                others.add(name)
        limits.check_size(origin, rows if request.whole else 0, sum(widths.values()))
    if unusable:
        request.notify(f"Set aside, as they hold lists of records or of lists: {quoted(sorted(unusable))}.")
    if not (names := [name for name in widths if name not in unusable]):
        raise UserError(f"{origin} is JSON, but not a table with one record on each line.")
    # The numbers in a list of labels are no vector.
    labels = request.names if request.whole else ()
    return names, {name for name in vectors - others if not count_names([name], labels)}


def _records(text: TextIO, origin: str) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, line in enumerate(lines_of(text, origin), start=1):
        if not line.strip():
            continue
        try:
            record = dict(_flattened(json.loads(line, strict=False)))
        except (ValueError, RecursionError, AttributeError):
            raise UserError(
                f"{origin}, line {number}, is not one whole JSON record. Mend it or, if the file is one JSON "
                "list, save it as JSON Lines: one record on each line, and no brackets or commas between."
            ) from None
        yield number, record


def _flattened(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _is_vector(value: object) -> bool:
    return isinstance(value, list) and bool(value) and {*map(type, value)} <= {int, float, type(None)}


def _as_cell(value: Any, is_vector: bool) -> str:
    if is_vector:
        return json.dumps(value) if value else ""
    text = JOINER.join(map(as_text, value)) if isinstance(value, list) else as_text(value)
    # JSON can hold half of an emoji, where a text was cut short.
    return text if text.isascii() else text.encode(errors="replace").decode()


def _as_vectors(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    lists = [json.loads(cell or "null", parse_int=float) for cell in cells.to_pylist()]
    return pa.chunked_array([pa.array(lists, pa.list_(pa.float64()))])
