"""Open a table in whatever format it has. Its content tells which, since suffixes are often wrong."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from rollbench.tables.keel_format import read_dat
from rollbench.tables.decoding import decode
from rollbench.tables.delimited import read_delimited
from rollbench.tables.sheet import Sheet, check_bytes, check_size, gather, has_name, listed
from rollbench.tables.workbook import read_workbook
from rollbench.errors import UserError

_UNREADABLE = {
    b"\xd0\xcf\x11\xe0": "is an old or password-protected Excel file. Save it as plain xlsx or as CSV.",
    b"\x1f\x8b": "is compressed. Unpack it first.",
    b"%PDF": "is a PDF. Save the table as CSV or xlsx.",
}
_KEEL_HEADER = re.compile(r"^\s*@(relation|attribute)\s", re.IGNORECASE | re.MULTILINE)


def read_sheet(path: Path, target: str, expected: Sequence[str] = ()) -> Sheet:
    """`target` helps to find the header, and with the other `expected` words, to tell the encoding."""
    origin = path.name
    try:
        check_bytes(origin, path.stat().st_size)
        with path.open("rb") as file:
            start = file.read(4)
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from None
    for signature, problem in _UNREADABLE.items():
        if start.startswith(signature):
            raise UserError(f"{origin} {problem}")
    if start == b"PK\x03\x04":
        return read_workbook(path, target)
    if start == b"PAR1" and path.suffix.lower() not in (".csv", ".tsv", ".txt"):
        return _read_parquet(path)
    text, notes = decode(path.read_bytes(), origin, [target, *expected])
    is_keel = _KEEL_HEADER.search(text, endpos=20_000)
    sheet = _read_keel(text, origin, target) if is_keel else read_delimited(text, origin, target)
    return replace(sheet, notes=notes + sheet.notes)


def _read_keel(text: str, origin: str, target: str) -> Sheet:
    check_size(origin, text.count("\n") - text.count("@"), text.lower().count("@attribute"))
    table = read_dat(text, origin)
    declared = {*table.inputs, table.output}
    used = [i for i, name in enumerate(table.names) if name in declared or has_name([name], target)]
    records = ((number, [row[i] or "" for i in used]) for number, row in enumerate(table.rows, start=1))
    unused = [name for i, name in enumerate(table.names) if i not in used]
    notes = [f"Set aside, as @inputs does not list them: {listed(unused)}."] if unused else []
    return Sheet(origin, *gather(origin, [table.names[i] for i in used], records), "data row", notes=notes)


def _read_parquet(path: Path) -> Sheet:
    try:
        with path.open("rb") as file:
            parquet = pq.ParquetFile(file)
            check_size(path.name, parquet.metadata.num_rows, len(parquet.schema_arrow))
            table = parquet.read()
    except (pa.ArrowException, OSError) as error:
        raise UserError(f"{path.name} is a damaged parquet file: {error}") from None
    names, cells, unusable = [], [], []
    for name, column in zip(table.column_names, table.columns, strict=True):
        try:
            cells.append(pc.fill_null(column.cast(pa.string()), ""))
        except pa.ArrowException:
            unusable.append(name)
        else:
            # An index that pandas saved has no name in a CSV file either.
            names.append("" if name.startswith("__index_level_") else " ".join(name.split()))
    notes = [f"Set aside, as they hold lists, records or bytes: {listed(unusable)}."] if unusable else []
    return Sheet(path.name, names, cells, np.arange(1, len(table) + 1), notes=notes)
