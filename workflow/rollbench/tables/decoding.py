"""From a text file's bytes to its text."""

import codecs
import re
from collections.abc import Sequence
from itertools import islice

import charset_normalizer

from rollbench.tables.sheet import fold
from rollbench.errors import UserError

# UTF-32's little-endian mark begins with UTF-16's, so it goes first.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}
_CODE_PAGES = [
    *("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp874"),
    *("cp932", "gb18030", "cp949", "cp950"),
]
_RARE_CODE_PAGES = ["mac_roman", "cp850"]
_SAMPLE_BYTES = 4096
_SAMPLE_LINES = 500


def decode(data: bytes, origin: str, expected: Sequence[str]) -> tuple[str, list[str]]:
    """The text, and a note if its encoding is a guess. `expected` are words that the user says it holds."""
    if encoding := _evident_encoding(data):
        try:
            return data.decode(encoding), []
        except UnicodeDecodeError as error:
            raise UserError(
                f"{origin} begins as {encoding.removesuffix('-sig').upper()} text, but breaks off at byte "
                f"{error.start:,}. Save it again as CSV in UTF-8."
            ) from None
    if len(re.findall(rb"[\x00-\x08\x0e-\x19]", data[:_SAMPLE_BYTES])) > min(len(data), _SAMPLE_BYTES) / 25:
        raise UserError(f"{origin} is neither text, xlsx nor parquet. Save the table in one of these forms.")
    try:
        return data.decode("utf-8"), []
    except UnicodeDecodeError:
        pass
    for encoding in _likely_code_pages(data, expected):
        try:
            return data.decode(encoding), [f"The file is not in UTF-8, and is read as {encoding}."]
        except UnicodeDecodeError:
            continue
    raise UserError(f"The encoding of {origin} is unknown. Save it again as CSV in UTF-8.")


def _evident_encoding(data: bytes) -> str | None:
    for mark, encoding in _MARKS.items():
        if data.startswith(mark):
            return encoding
    # Without a mark, UTF-16 shows in the zero half of every digit and separator.
    sample = data[:_SAMPLE_BYTES]
    even, odd = sample[::2].count(0), sample[1::2].count(0)
    if max(even, odd) > len(sample) / 8 and min(even, odd) < max(even, odd) / 10:
        return "utf-16-be" if even > odd else "utf-16-le"
    return None


def _likely_code_pages(data: bytes, expected: Sequence[str]) -> list[str]:
    foreign_lines = (line for line in data.splitlines() if not line.isascii())
    sample = b"\n".join(islice(foreign_lines, _SAMPLE_LINES))
    ranked = []
    # Detectors are unreliable on the scattered accents of Western languages, and good on other scripts.
    if re.search(rb"[\x80-\xff]{3}", sample):
        words = b" ".join(re.findall(rb"[\x80-\xff][\x40-\xff]*", sample))
        ranked = [match.encoding for match in charset_normalizer.from_bytes(words, cp_isolation=_CODE_PAGES)]

    def words_missed(encoding: str) -> int:
        text = fold(sample.decode(encoding, errors="replace"))
        return sum(fold(word) not in text for word in expected if not word.isascii())

    return sorted(dict.fromkeys([*ranked, *_CODE_PAGES, *_RARE_CODE_PAGES]), key=words_missed)
