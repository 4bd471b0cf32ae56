"""CSV files that a spreadsheet program can open safely."""

import re
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from rollbench.files import atomic

# A label such as -1 is only a number.
_FORMULA = re.compile(r"^(?=\s*[-+=@]|[\t\r])(?![-+]\d+(?:\.\d+)?\Z)")


def write_csv(path: str | Path, chunks: Iterable[pd.DataFrame]) -> None:
    """Text that would be run as a formula gets an apostrophe before it. The write is atomic."""
    with atomic(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        for number, chunk in enumerate(chunks):
            safe = pd.DataFrame({place: _as_text(chunk.iloc[:, place]) for place in range(chunk.shape[1])})
            header = _as_text(pd.Series(chunk.columns.map(str))).tolist() if number == 0 else False
            safe.to_csv(file, header=header, index=False)


def _as_text(cells: pd.Series) -> pd.Series:
    if pd.api.types.is_numeric_dtype(cells):
        return cells
    # A carriage return would be written without quotation marks, and so begin another row.
    safe = {cell: re.sub(r"\r\n?", "\n", _FORMULA.sub("'", str(cell))) for cell in cells.dropna().unique()}
    return cells.map(safe)
