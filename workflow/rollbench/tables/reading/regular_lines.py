"""The short cut for lines just as programs write them, which Arrow splits several times as fast."""

import re
from collections.abc import Iterator, Sequence
from typing import TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from rollbench.tables.reading.cells import tidy
from rollbench.tables.reading.sheet import Sheet

_BLOCK = 1 << 21
_NEVER = r"\n\x00\x1a\x{feff}"


def read_regular(
    text: TextIO, header: Sequence[str], separator: str, first: int, origin: str
) -> Iterator[Sheet]:
    """From the line `first` on, in whole blocks. It stops before the last block, and before one that needs
    any judgement: a row of several lines, of another width or with nothing in it, padding, or a header."""
    names, mark = [tidy(name) for name in header], re.escape(separator)
    cell = f'(?:"(?:[^"{_NEVER}]|"")*"|[^" {mark}{_NEVER}][^"{mark}{_NEVER}]*|)'
    regular, blank = rf"\A(?:{cell}(?:{mark}{cell})+\n)*\z", r"(?m)^[^\pL\pN\n]*\n"
    keys = [str(index) for index in range(len(names))]
    text.seek(0)
    for _ in range(first - 1):
        text.readline()
    while len(block := text.read(_BLOCK) + text.readline(_BLOCK)) > _BLOCK:
        lines = pa.scalar(block)
        if (
            not pc.match_substring_regex(lines, regular).as_py()
            or pc.match_substring_regex(lines, blank).as_py()
        ):
            return
        try:
            table = csv.read_csv(
                pa.BufferReader(lines.as_buffer()),
                csv.ReadOptions(column_names=keys, use_threads=False, block_size=8 * _BLOCK),
                csv.ParseOptions(delimiter=separator),
                csv.ConvertOptions(column_types=dict.fromkeys(keys, pa.string())),
            )
        except pa.ArrowInvalid:
            return
        if pc.any(pc.is_in(table.columns[-1], pa.array([*header, *names]))).as_py():
            return
        yield Sheet(origin, names, table.columns, first + np.arange(len(table)), "line", separator)
        first += len(table)
