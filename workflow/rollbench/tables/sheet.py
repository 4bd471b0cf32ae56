"""A table as columns of text: the one form that every file format is brought to."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rollbench.errors import UserError, suggest

MAX_ROWS = 1_000_000
MAX_COLUMNS = 2_500
MAX_CELLS = 50_000_000
MAX_BYTES = 1 << 30
#: The header is looked for, and the separator judged, in this many rows.
HEAD_ROWS = 100

_CHUNK_CELLS = 500_000
_SAMPLE_ADVICE = "Compare on a random sample of its rows."
_INVISIBLE = dict.fromkeys([0, 0x1A, 0x200B, 0x200E, 0x200F, 0xFEFF])
_SPREADSHEET_ERRORS = ["#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"]
MISSING = ["", "?", "na", "n/a", "nan", "null", "<null>", "<na>", "\\n", *_SPREADSHEET_ERRORS]

#: A row's number in its file, and its cells.
Record = tuple[int, list[str]]


def fold(text: str) -> str:
    """The spelling that all paddings, cases and Unicode forms of a text share."""
    return " ".join(unicodedata.normalize("NFKC", text).translate(_INVISIBLE).casefold().split())


def fold_value(text: str) -> str:
    """As `fold`, and 1.0 is 1."""
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", fold(text))


def listed(names: Iterable[str], limit: int = 8) -> str:
    names = list(names)
    rest = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(repr(name if len(name) <= 60 else f"{name[:57]}...") for name in names[:limit]) + rest


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


@dataclass(frozen=True)
class Column:
    name: str
    #: The distinct cells, in order of first appearance, as typed and as folded.
    typed: pa.Array
    folded: pa.Array
    #: For each row, its cell's place in `typed`.
    codes: np.ndarray

    def levels(self) -> tuple[np.ndarray, list[str]]:
        """A number for each row's value (-1 if missing), and each value's first spelling."""
        numbers: dict[str, int] = {}
        spellings = []
        renumbered = np.full(len(self.typed), -1)
        for index, cell in enumerate(self.typed.to_pylist()):
            if (key := fold_value(cell)) not in MISSING:
                if key not in numbers:
                    numbers[key] = len(numbers)
                    spellings.append(cell.strip())
                renumbered[index] = numbers[key]
        return renumbered[self.codes], spellings


@dataclass(frozen=True)
class Sheet:
    #: The file's name, for messages.
    origin: str
    names: list[str]
    cells: list[pa.ChunkedArray]
    #: Where each row is in the file, and what the format calls such a place.
    places: np.ndarray
    place_word: str = "row"
    #: What separates the cells of a text file. The other formats know a number from a text.
    separator: str | None = None
    notes: list[str] = field(default_factory=list)

    def where(self, row: int | np.integer) -> str:
        return f"{self.origin}, {self.place_word} {self.places[row]}"

    def find(self, name: str) -> list[int]:
        """The columns of that name: those spelled exactly so, or else those that fold to the same."""
        for spelling in (str.strip, fold):
            if found := [i for i, other in enumerate(self.names) if spelling(other) == spelling(name)]:
                return found
        named = [other for other in self.names if other]
        raise UserError(
            f"{self.origin} has no column {name!r}. {suggest(name, named)} Its columns are {listed(named)}."
        )

    def find_one(self, name: str) -> int:
        first, *others = self.find(name)
        if others:
            raise UserError(
                f"{self.origin} has {len(others) + 1} columns named {name!r}. Rename all but one."
            )
        return first

    def column(self, index: int) -> Column:
        encoded = self.cells[index].combine_chunks().dictionary_encode()
        typed = encoded.dictionary
        if pc.any(pc.match_substring_regex(typed, r"[^!-~]")).as_py():
            folded = pa.array([fold(cell) for cell in typed.to_pylist()], pa.string())
        else:
            folded = pc.ascii_lower(typed)
        return Column(self.names[index], typed, folded, encoded.indices.to_numpy())


def check_size(origin: str, rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise UserError(
            f"{origin} is too wide: it has {columns:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Compare on a file with fewer of them."
        )
    if rows > MAX_ROWS or rows * columns > MAX_CELLS:
        raise UserError(
            f"{origin} is too large: it has at least {rows:,} rows of {columns:,} columns, and the limit is "
            f"{MAX_ROWS:,} rows and {MAX_CELLS:,} cells. {_SAMPLE_ADVICE}"
        )


def check_bytes(origin: str, size: int) -> None:
    if size > MAX_BYTES:
        raise UserError(
            f"{origin} is too large: it has {size / 2**30:.1f} GiB, and the limit is "
            f"{MAX_BYTES / 2**30:g} GiB. {_SAMPLE_ADVICE}"
        )


def is_blank(cells: Sequence[str]) -> bool:
    return not any(map(str.strip, cells))


def has_name(cells: Sequence[str], name: str) -> bool:
    return fold(name) in map(fold, cells)


def find_header(head: Sequence[Record], target: str) -> int:
    """Which of the first rows holds the names: the one with the target's, or else the first full one."""
    filled = [sum(bool(cell.strip()) for cell in cells) for _, cells in head]
    naming = [index for index, (_, cells) in enumerate(head) if has_name(cells, target)]
    # A text that comes back row after row is a value. A title or a line of export details is less full.
    if 0 < len(naming) <= 2:
        fullest = max(naming, key=filled.__getitem__)
        if filled[fullest] > 1:
            return fullest
    usual = sorted(filled)[len(filled) // 2]
    return next(index for index, count in enumerate(filled) if count > 0.7 * usual)


def title_notes(head: Sequence[Record], header: int, place_word: str) -> list[str]:
    if not header:
        return []
    return [f"The names are in {place_word} {head[header][0]}; what stands above them is left out."]


def gather(
    origin: str, header: Sequence[str], records: Iterable[Record]
) -> tuple[list[str], list[pa.ChunkedArray], np.ndarray]:
    """The names, columns and places of rows that are as wide as the header, a chunk at a time."""
    records = iter(records)
    chunks: list[list[pa.Array]] = [[] for _ in header]
    places: list[int] = []
    while chunk := list(islice(records, max(1, _CHUNK_CELLS // len(header)))):
        places += [place for place, _ in chunk]
        check_size(origin, len(places), len(header))
        for column, cells in zip(chunks, zip(*(cells for _, cells in chunk), strict=True), strict=True):
            column.append(pa.array(cells, pa.string()))
    names = [" ".join(name.split()) for name in header]
    return names, [pa.chunked_array(column, pa.string()) for column in chunks], np.array(places, dtype=int)
