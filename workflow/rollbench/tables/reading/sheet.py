"""Named columns of cells: the one form that every file format is brought to, some rows at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rollbench.base.errors import UserError, suggest
from rollbench.base.wording import quoted
from rollbench.tables.reading import limits
from rollbench.tables.reading.cells import Column, fold, tidy
from rollbench.tables.reading.header import Record, is_blank, is_number
from rollbench.tables.reading.options import FileOptions

CHUNK_CELLS = 500_000
_CHUNK_BYTES = 1 << 25

#: Takes a sentence on what was guessed or left out.
Notify = Callable[[str], None]


@dataclass(frozen=True)
class Request:
    """What a format's reader is told."""

    #: The file's name, for messages.
    origin: str
    options: FileOptions
    #: Names that the header should have. They help to find it, the separator and the workbook's sheet.
    names: Sequence[str]
    notify: Notify
    #: Whether all rows will be held at once, so that the limits on their number apply.
    whole: bool


@dataclass(frozen=True)
class Sheet:
    origin: str
    names: list[str]
    cells: list[pa.ChunkedArray]
    #: Where each row is in the file, and what the format calls such a place.
    places: np.ndarray
    place_word: str = "row"
    separator: str | None = None
    #: The columns that the file itself declares as categories.
    nominal: Sequence[str] = ()
    #: Whether the file gives each column a type, as parquet does.
    typed: bool = False
    #: Where the relative paths in its cells start.
    folder: Path = Path()

    def where(self, row: int) -> str:
        return f"{self.origin}, {self.place_word} {self.places[row]}"

    def column(self, index: int) -> Column:
        return Column(self.names[index], self.cells[index], self.where, self.separator)

    def filter(self, rows: np.ndarray) -> "Sheet":
        return replace(self, cells=[column.filter(rows) for column in self.cells], places=self.places[rows])

    @cached_property
    def _spellings(self) -> list[list[str]]:
        return [_spellings(name) for name in self.names]

    def named(self, name: str) -> list[int]:
        """The columns of that name: those spelled exactly so or, if there are none, those most like it."""
        for rank, wanted in enumerate(_spellings(name)):
            if found := [index for index, other in enumerate(self._spellings) if other[rank] == wanted]:
                return found
        return []

    def find(self, name: str) -> list[int]:
        if not (found := self.named(name)):
            raise self.lacking([name])
        return found

    def find_one(self, name: str) -> int:
        first, *others = self.find(name)
        if others:
            raise UserError(
                f"{self.origin} has {len(others) + 1} columns named {name!r}. Rename all but one."
            )
        return first

    def lacking(self, missing: Sequence[str], taken: Sequence[str] = ()) -> UserError:
        named = [name for name in self.names if name]
        spare = [name for name in named if name not in taken]
        advice = f"{suggest(missing[0], named)} If the names are in another line, give it with --header-line."
        if taken:
            advice = f"Of its columns, the model does not use {quoted(spare)}." if spare else ""
        elif any(map(is_number, named)) and named != [str(number + 1) for number in range(len(named))]:
            advice = f"Its first row is {quoted(named)}. If that is no header, say so with --no-header."
        return UserError(f"{self.origin} has no column {quoted(missing, limit=20)}. {advice}".strip())

    @property
    def size(self) -> int:
        """In bytes, with every repeated text written out."""
        return sum(_unpacked_size(chunk) for column in self.cells for chunk in column.chunks)


def _spellings(name: str) -> list[str]:
    return [name, fold(name), fold(name).replace("_", " ")]


def _is_written(kind: pa.DataType) -> bool:
    return kind in (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())


def _unpacked_size(cells: pa.Array) -> int:
    if pa.types.is_dictionary(cells.type):
        return pc.sum(pc.binary_length(cells.dictionary).take(cells.indices), min_count=0).as_py()
    return pc.sum(pc.binary_length(cells), min_count=0).as_py() if cells.type == pa.string() else cells.nbytes


def _lengths(cells: pa.Array | pa.ChunkedArray) -> np.ndarray:
    if isinstance(cells, pa.ChunkedArray):
        return np.concatenate([np.zeros(0, int), *map(_lengths, cells.chunks)])
    if pa.types.is_dictionary(cells.type):
        return np.append(_lengths(cells.dictionary), 0)[cells.indices.cast(pa.int64()).fill_null(-1)]
    if not _is_written(cells.type):
        return np.zeros(len(cells), int)
    length = pc.utf8_length if cells.type in (pa.string(), pa.large_string()) else pc.binary_length
    return length(cells).fill_null(0).to_numpy().astype(int)


def check_rows(columns: Sequence[pa.Array | pa.ChunkedArray], where: Callable[[int], str]) -> None:
    """Refuse a row that is too long. Few sheets are large enough to hold one."""
    if sum(column.nbytes for column in columns) > limits.LONGEST_ROW:
        too_long = sum(map(_lengths, columns), np.zeros(1, int)) > limits.LONGEST_ROW
        if too_long.any():
            raise limits.too_long(f"{where(int(too_long.argmax()))},")


def gather(
    request: Request, header: Sequence[str], records: Iterable[Record], place_word: str = "line"
) -> Iterator[Sheet]:
    """Rows that are as wide as the header, in chunks, of which there is at least one."""
    limits.check_size(request.origin, 0, len(header))
    names = [tidy(name) for name in header]
    folded = sorted(map(fold, names))
    can_repeat = len(names) > 1 and not all(map(is_number, names))
    ends = set(header) | set(names) if can_repeat else set()
    rows: list[list[str]] = []
    places: list[int] = []
    size = 0

    def chunk() -> Sheet:
        table = pa.array(rows, pa.list_(pa.string()))
        cells = [pa.chunked_array([pc.list_element(table, index)]) for index in range(len(names))]
        return Sheet(request.origin, names, cells, np.array(places, dtype=np.int64), place_word)

    for place, cells in without_blank_end(records) if request.whole else records:
        if cells[-1] in ends and sorted(map(fold, cells)) == folded:
            raise UserError(
                f"{request.origin}, {place_word} {place}, is a repeated header, as in joined files. "
                "Delete it or, if the file has no header at all, say so with --no-header."
            )
        if len(rows) * len(names) >= CHUNK_CELLS or size > _CHUNK_BYTES:
            yield chunk()
            rows, places, size = [], [], 0
        rows.append(cells)
        places.append(place)
        size += sum(map(len, cells))
    yield chunk()


def without_blank_end(records: Iterable[Record]) -> Iterator[Record]:
    """An export may end in a million empty rows. Those among the others stay, so that rows count alike."""
    blanks: list[int] = []
    for place, cells in records:
        if is_blank(cells):
            # With more than this, a further row is past the limit anyway.
            blanks += [place] * (len(blanks) <= limits.MAX_ROWS)
            continue
        for blank in blanks:
            yield blank, [""] * len(cells)
        blanks.clear()
        yield place, cells
