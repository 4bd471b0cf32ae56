"""The user's rows as they were written. A row is known by its content, and an image by its file's."""

from contextlib import suppress
from dataclasses import dataclass, replace
from mmap import ACCESS_READ, mmap
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rollbench.base.files import checksum
from rollbench.tables.columns.image_column import path_of
from rollbench.tables.own_table import ignored_columns
from rollbench.tables.reading.cells import as_text
from rollbench.tables.reading.sheet import Sheet
from rollbench.tables.table import Table

_EMPTY_TIME = r"([ t]00:00:00|(:\d\d))(\.0+)?$"
_MIXING = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Rows:
    """The labelled rows alone, in the order of the `Table`, and without any column that was ignored."""

    sheet: Sheet
    #: The names of the target and of the column of trusted labels.
    label_columns: list[str]
    #: For each column of images, a digest of each row's file. The files may move later.
    pictures: dict[str, np.ndarray]

    @classmethod
    def of(cls, sheet: Sheet, table: Table) -> "Rows":
        """`sheet` is all that `table` was made from."""
        ignored = ignored_columns(sheet, table.about.options)
        kept = [index for index in range(len(sheet.names)) if index not in ignored]
        names, cells = [sheet.names[index] for index in kept], [sheet.cells[index] for index in kept]
        if len(table.rows) < len(sheet.places):
            cells = [column.take(table.rows) for column in cells]
        own = Sheet(sheet.origin, names, cells, table.rows, folder=sheet.folder.absolute())
        images = [column.name for column in table.encoder.columns if column.form == "image"]
        return cls(own, table.encoder.label_columns, {name: _file_digests(own, name) for name in images})

    def off_the_heap(self) -> "Rows":
        """The cells lie idle during a fit. In a nameless file they take memory only once they are read."""
        cells = pa.table(self.sheet.cells, names=self.sheet.names)
        with suppress(OSError), TemporaryFile() as file:
            with pa.ipc.new_stream(file, cells.schema) as stream:
                stream.write_table(cells)
            file.flush()
            cells = pa.ipc.open_stream(pa.py_buffer(mmap(file.fileno(), 0, access=ACCESS_READ))).read_all()
        return replace(self, sheet=replace(self.sheet, cells=cells.columns))

    def with_target(self, labels: np.ndarray) -> "Rows":
        cells = list(self.sheet.cells)
        cells[self.sheet.names.index(self.label_columns[0])] = pa.chunked_array(
            [pa.array(labels, pa.string())]
        )
        return replace(self, sheet=replace(self.sheet, cells=cells))

    @property
    def classes(self) -> list[str]:
        """All the target's values."""
        return self.sheet.column(self.sheet.names.index(self.label_columns[0])).levels[1]

    @property
    def columns(self) -> list[int]:
        """Those that describe a row, as its label does not."""
        return [index for index, name in enumerate(self.sheet.names) if name not in self.label_columns]

    def texts(self, index: int, places: np.ndarray) -> list[str]:
        return [as_text(cell) for cell in self.sheet.cells[index].take(places).to_pylist()]

    def keys(self, names: set[str] | None = None, places: np.ndarray | None = None) -> np.ndarray:
        """A number for each row's content in the columns of those names, whatever their order."""
        places = np.arange(len(self.sheet.places)) if places is None else places
        keys = np.zeros(len(places), dtype=np.uint64)
        for index in sorted(self.columns, key=self.sheet.names.__getitem__):
            if (name := self.sheet.names[index]) in self.pictures and (names is None or name in names):
                keys = keys * _MIXING + self.pictures[name][places]
            elif names is None or name in names:
                keys = keys * _MIXING + _cell_digests(self.sheet.cells[index].take(places))
        return keys


def _file_digests(sheet: Sheet, name: str) -> np.ndarray:
    def digest(path: Path) -> int:
        try:
            return int(checksum(path)[:16], 16)
        except OSError:  # an empty cell
            return 0

    column = sheet.column(sheet.find(name)[0])
    digests = [digest(path_of(sheet.folder, cell)) for cell in column.distinct.to_pylist()]
    return np.array(digests, dtype=np.uint64)[column.codes]


def _cell_digests(cells: pa.ChunkedArray) -> np.ndarray:
    """A number counts by its value, since a program that saves the table again may write 1.50 as 1.5.

    It may also change TRUE to True, and add a time of zeros to a date.
    """
    if pa.types.is_nested(cells.type):
        return pd.util.hash_array(np.array(list(map(str, cells.to_pylist())), dtype=object))
    text = pc.utf8_trim_whitespace(cells.cast(pa.string()).fill_null("")).combine_chunks()
    # Longer whole numbers are ids, whose last digits a float would lose.
    is_number = pc.match_substring_regex(text, r"^-?\d{1,15}(\.\d+)?([eE][-+]?\d{1,2})?$")
    digests = pd.util.hash_array(pc.if_else(is_number, text, "0").cast(pa.float64()).to_numpy() + 0.0)
    is_word = ~is_number.to_numpy(zero_copy_only=False)
    words = pc.replace_substring_regex(pc.ascii_lower(text.filter(is_word)), _EMPTY_TIME, r"\2")
    digests[is_word] = pd.util.hash_array(words.to_numpy(zero_copy_only=False))
    return digests


@dataclass(frozen=True)
class Match:
    #: For each new row, its place among the old ones, or -1.
    places: np.ndarray
    #: Whether both hold the same rows with the same labels, in any order.
    is_whole: bool

    def carry(self, labels: np.ndarray) -> np.ndarray:
        """From a label for each old row to one for each new row, with -1 for none."""
        return np.where(self.places < 0, -1, labels[self.places]).astype(np.int8)


def match(old: Rows, old_labels: np.ndarray, new: Rows, new_labels: np.ndarray) -> Match:
    """By the columns that both have, which must be most of one table's: a row number proves nothing."""
    old_names, new_names = ({rows.sheet.names[index] for index in rows.columns} for rows in (old, new))
    shared, places = old_names & new_names, np.full(len(new_labels), -1)
    if 2 * len(shared) <= min(len(old_names), len(new_names)):
        return Match(places, False)
    old_keys, new_keys = old.keys(shared), new.keys(shared)
    old_order, new_order = np.lexsort((old_labels, old_keys)), np.lexsort((new_labels, new_keys))
    pairs = ((old_keys[old_order], new_keys[new_order]), (old_labels[old_order], new_labels[new_order]))
    if all(np.array_equal(*pair) for pair in pairs):
        places[new_order] = old_order
        return Match(places, True)
    # In another table there is no telling which of two equal rows is which.
    old_alone, new_alone = (pd.Series(keys).drop_duplicates(keep=False) for keys in (old_keys, new_keys))
    _, in_old, in_new = np.intersect1d(old_alone, new_alone, assume_unique=True, return_indices=True)
    places[new_alone.index[in_new]] = old_alone.index[in_old]
    return Match(places, False)
