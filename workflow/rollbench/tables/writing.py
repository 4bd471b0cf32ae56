"""CSV files that a spreadsheet program can open safely."""

import re
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from rollbench.files import atomic

# A label such as -1 is only a number.
_FORMULA = re.compile(r"^(?=\s*[-+=@]|[\t\r])(?![-+]\d+(?:\.\d+)?\Z)")


def _as_text(cell: object) -> object:
    # A carriage return would be written without quotation marks, and so begin another row.
    return re.sub(r"\r\n?", "\n", _FORMULA.sub("'", cell)) if isinstance(cell, str) else cell


def frame_as_csv(frame: pd.DataFrame, header: bool = True) -> str:
    """Text that would be run as a formula gets an apostrophe before it."""
    safe = frame.map(_as_text).rename(columns=_as_text)
    return safe.to_csv(header=header, index=False, lineterminator="\n")


def write_csv(path: str | Path, chunks: Iterable[pd.DataFrame]) -> None:
    with atomic(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        file.writelines(frame_as_csv(chunk, header=number == 0) for number, chunk in enumerate(chunks))
