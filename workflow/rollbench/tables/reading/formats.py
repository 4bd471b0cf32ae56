"""Open a table in whatever format it has. Its content tells which, since suffixes are often wrong."""

import bz2
import gzip
import io
import lzma
import re
import shutil
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

import numpy as np
import pyarrow as pa

from rollbench.base.errors import UserError
from rollbench.base.wording import quoted
from rollbench.tables.reading import limits
from rollbench.tables.reading.attributes import read_attributes
from rollbench.tables.reading.columnar import read_parquet
from rollbench.tables.reading.decoding import decode
from rollbench.tables.reading.delimited import read_delimited
from rollbench.tables.reading.image_folder import read_folder
from rollbench.tables.reading.json_lines import is_json, read_json_lines
from rollbench.tables.reading.sheet import Request, Sheet, check_rows
from rollbench.tables.reading.workbook import is_workbook, read_workbook

_ZIP, _XLS = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_COMPRESSIONS: dict[bytes, Callable[..., Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}


def read_chunks(path: Path, request: Request) -> Iterator[Sheet]:
    """The file's rows in order."""
    origin = request.origin
    try:
        if path.is_dir():
            yield read_folder(path, request)
            return
        with ExitStack() as stack:
            file: IO[bytes] = stack.enter_context(path.open("rb"))
            if not file.seekable():  # A pipe gives its bytes once, and every format is read more often.
                pipe, file = file, stack.enter_context(TemporaryFile())
                shutil.copyfileobj(pipe, file)
            if request.whole:
                limits.check_bytes(origin, file.seek(0, io.SEEK_END))
            if unpacked := _unpack(file, origin):
                file = stack.enter_context(unpacked)
                limits.check_bytes(f"{origin}, once unpacked,", file.seek(limits.MAX_BYTES + 1))
            for sheet in _read_format(file, request):
                check_rows(sheet.cells, sheet.where)
                yield replace(sheet, folder=path.parent) if path.is_file() else sheet
    except MemoryError:
        raise UserError(f"{origin} is too large for this machine's memory.") from None
    except UnicodeError:
        problem = "breaks off, or has bytes that do not fit its encoding"
        raise UserError(f"{origin} {problem}. Name the right one with --encoding.") from None
    except (OSError, EOFError, NotImplementedError, zipfile.BadZipFile, zlib.error, lzma.LZMAError) as error:
        problem = getattr(error, "strerror", None) or f"it is damaged ({error})"
        raise UserError(f"Cannot read {path}: {problem}.") from None


def read_whole(path: Path, request: Request) -> Sheet:
    chunks, rows, size = [], 0, 0
    for chunk in read_chunks(path, request):
        chunks.append(chunk)
        rows, size = rows + len(chunk.places), size + chunk.size
        limits.check_size(request.origin, rows, len(chunk.names))
        limits.check_bytes(f"{request.origin}, once unpacked,", size)
    columns = zip(*(chunk.cells for chunk in chunks), strict=True)
    cells = [
        pa.chunked_array([array for part in parts for array in part.chunks], parts[0].type)
        for parts in columns
    ]
    return replace(chunks[0], cells=cells, places=np.concatenate([chunk.places for chunk in chunks]))


def _start(file: IO[bytes]) -> bytes:
    file.seek(0)
    start = file.read(8)
    file.seek(0)
    return start


def _unpack(file: IO[bytes], origin: str) -> IO[bytes] | None:
    start = _start(file)
    for signature, opener in _COMPRESSIONS.items():
        if re.match(signature, start):
            return opener(file)
    if not start.startswith(_ZIP) or is_workbook(archive := zipfile.ZipFile(file)):
        return None
    # macOS adds hidden files of its own.
    members = [name for name in archive.namelist() if not re.search(r"/$|(^|/)\.[^/]*$", name)]
    if len(members) != 1:
        raise UserError(
            f"{origin} holds {quoted(members) or 'no file'}. Give one table, as CSV, xlsx or parquet."
        )
    try:
        return archive.open(members[0])
    except RuntimeError:
        raise UserError(f"{origin} has a password, or an unusual compression. Unpack it first.") from None


def _read_format(file: IO[bytes], request: Request) -> Iterator[Sheet]:
    start = _start(file)
    if start.startswith(b"%PDF"):
        raise UserError(f"{request.origin} is a PDF. Save the table as CSV or xlsx.")
    if start.startswith((_ZIP, _XLS)):
        return read_workbook(file, request, zipped=start.startswith(_ZIP))
    if re.match(rb"PAR1[\x15\x16\x19]", start):  # A text file's first name may be PAR1 too.
        return read_parquet(file, request)
    text = decode(file, request)
    beginning = text.read(100_000)
    text.seek(0)
    if len(re.findall(r"[\x00-\x08\x0e-\x19]", beginning)) > len(beginning) / 25:
        raise UserError(
            f"{request.origin} is neither text, a workbook nor parquet. Save the table in one of these "
            "forms or, if it is text, name its encoding with --encoding."
        )
    if is_json(beginning):
        return read_json_lines(text, request)
    declares = re.search(r"^\ufeff?[ \t]*@(relation|attribute)\s", beginning, re.IGNORECASE | re.MULTILINE)
    return read_attributes(text, beginning, request) if declares else read_delimited(text, request)
