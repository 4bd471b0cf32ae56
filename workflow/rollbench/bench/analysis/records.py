"""Reading the long tables of finished runs, scores and history, run by run."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa

from rollbench.base.stamped import read_table
from rollbench.bench.runs.keys import KEYS

#: A file holds runs of one protocol and one data set, so these identify a run in it.
RUN_KEYS = KEYS[2:]
KeyInFile = tuple[str, str, float, int]

#: The most values in one matrix, which bounds the memory that metrics take.
_CELLS = 1 << 20


def run_keys(table: pa.Table) -> list[KeyInFile]:
    return list(zip(*(table[key].to_pylist() for key in RUN_KEYS), strict=True))


def _codes(column: pa.ChunkedArray) -> np.ndarray:
    if pa.types.is_dictionary(column.type):
        return np.asarray(column.unify_dictionaries().combine_chunks().indices.to_numpy())
    return np.asarray(column.to_numpy())


def stacked_runs(path: Path) -> Iterator[tuple[list[KeyInFile], dict[str, np.ndarray]]]:
    """Yield runs of equal length: their keys, and each other column as a (runs, length) matrix."""
    table = read_table(path, as_categories=KEYS[:4])[0]
    if not len(table):
        return
    starts_run = np.zeros(len(table), dtype=bool)
    starts_run[0] = True
    for key in RUN_KEYS:
        starts_run[1:] |= np.diff(_codes(table[key])) != 0
    starts = np.flatnonzero(starts_run)
    keys, lengths = run_keys(table.select(RUN_KEYS).take(starts)), np.diff(starts, append=len(table))
    columns = {name: table[name].to_numpy() for name in table.column_names if name not in KEYS}
    for length in np.unique(lengths):
        alike, at_once = np.flatnonzero(lengths == length), max(_CELLS // length, 1)
        for chunk in np.split(alike, range(at_once, len(alike), at_once)):
            rows = starts[chunk, None] + np.arange(length)
            yield [keys[run] for run in chunk], {name: values[rows] for name, values in columns.items()}
