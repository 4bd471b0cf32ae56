"""From a text file's bytes to its lines."""

import io
import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import IO, TextIO

import chardet

from rollbench.base.errors import UserError
from rollbench.tables.reading.sheet import Request

LONGEST_LINE = 1 << 23
_BLOCK = 1 << 16
#: What programs save tables in. Among all its encodings, chardet chooses worse.
_ENCODINGS = [
    *("utf-16-le", "utf-16-be", "utf-8", "utf-8-sig", "utf-16", "utf-32"),
    *("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257"),
    *("cp874", "cp932", "gb18030", "cp949", "cp950", "mac_roman", "cp850"),
]


def decode(file: IO[bytes], request: Request, words: Sequence[str]) -> TextIO:
    """`words` are known to stand in the file, and settle what chardet cannot tell from a few accents."""
    encoding = request.options.encoding or _guess_encoding(file, words)
    if not request.options.encoding and not encoding.lower().startswith("utf"):
        request.notify(f"The file is not in UTF-8, and is read as {encoding} (--encoding names another).")
    file.seek(0)
    try:
        return io.TextIOWrapper(file, encoding)
    except LookupError:
        raise UserError(f"--encoding {encoding} is unknown. Examples are utf-8, utf-16 and cp1252.") from None


def _guess_encoding(file: IO[bytes], words: Sequence[str]) -> str:
    blocks = iter(partial(file.read, _BLOCK), b"")
    sample = next((block for block in blocks if not block.isascii() or b"\0" in block), b"")
    guesses = chardet.detect_all(
        sample, ignore_threshold=True, include_encodings=_ENCODINGS, compat_names=False
    )
    ranked = [guess["encoding"] for guess in guesses if guess["encoding"]]
    if not ranked or not ranked[0].startswith("utf"):
        # Scattered accents are nearly always Western, but chardet takes them for Baltic or Thai.
        ranked = ["utf-8", *([] if re.search(rb"[\x80-\xff]{3}", sample) else ["cp1252"]), *ranked]

    def merit(encoding: str) -> tuple[bool, int]:
        text = sample.decode(encoding, errors="replace").casefold()
        return "\ufffd" not in text[:-3], sum(word.casefold() in text for word in ("\n", *words))

    return max([*ranked, *_ENCODINGS], key=merit) if sample else "utf-8"


def lines_of(text: TextIO, origin: str) -> Iterator[str]:
    """From the start. Unlike `str.splitlines`, it does not break at form feeds, which may stand in a cell."""
    text.seek(0)
    while line := text.readline(LONGEST_LINE):
        if len(line) == LONGEST_LINE:
            raise UserError(f"{origin} is too wide: the limit is {LONGEST_LINE:,} characters in a line.")
        yield line.removeprefix("\ufeff").rstrip("\x1a\0")
