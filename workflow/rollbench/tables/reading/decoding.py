"""From a text file's bytes to its lines."""

import io
import re
from collections.abc import Iterator
from functools import partial
from typing import IO, TextIO

import chardet

from rollbench.base.errors import UserError
from rollbench.tables.reading import limits
from rollbench.tables.reading.sheet import Request

_BLOCK = 1 << 16
#: What programs save tables in. Among all its encodings, chardet chooses worse.
_ENCODINGS = [
    *("utf-16-le", "utf-16-be", "utf-8", "utf-8-sig", "utf-16", "utf-32"),
    *("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257"),
    *("cp874", "cp932", "gb18030", "cp949", "cp950", "mac_roman", "cp850"),
]


def decode(file: IO[bytes], request: Request) -> TextIO:
    encoding = request.options.encoding or _guess_encoding(file)
    if not request.options.encoding and not encoding.startswith("utf"):
        request.notify(f"The file is not in UTF-8, and is read as {encoding} (--encoding names another).")
    file.seek(0)
    try:
        return io.TextIOWrapper(file, encoding)
    except LookupError:
        raise UserError(f"--encoding {encoding} is unknown. Examples are utf-8, utf-16 and cp1252.") from None


def _guess_encoding(file: IO[bytes]) -> str:
    """chardet is shown the first cells that are not plain ASCII, as only those tell encodings apart."""
    blocks = iter(partial(file.read, _BLOCK), b"")
    block = next((block for block in blocks if _is_telling(block)), b"") + file.read(_BLOCK)
    cells = b",".join(dict.fromkeys(cell for cell in re.split(rb"[,;\t\n]", block) if _is_telling(cell)))
    return chardet.detect(cells, include_encodings=_ENCODINGS, compat_names=False)["encoding"] or "utf-8"


def _is_telling(some: bytes) -> bool:
    return not some.isascii() or b"\0" in some


def lines_of(text: TextIO, origin: str) -> Iterator[str]:
    """From the start. Unlike `str.splitlines`, it does not break at form feeds, which may stand in a cell."""
    text.seek(0)
    for number, line in enumerate(iter(partial(text.readline, limits.LONGEST_ROW + 1), ""), start=1):
        if len(line) > limits.LONGEST_ROW:
            raise limits.too_long(f"{origin}, line {number},")
        yield line.removeprefix("\ufeff").rstrip("\x1a\0")
