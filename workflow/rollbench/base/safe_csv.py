"""CSV files that a spreadsheet program can open safely."""

import re
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import Any

import pandas as pd

from rollbench.base.files import atomic

# A label such as -1 is only a number, and one such as + or -- has nothing to calculate.
_FORMULA = re.compile(r"^(?=\s*[-+=@]|[\t\r])(?!(?:[-+]\d+(?:\.\d+)?|[-+]+|[=@])\Z)")


@lru_cache
def _defused(text: str) -> str:
    # A carriage return would be written without quotation marks, and so begin another row.
    return re.sub(r"\r\n?", "\n", _FORMULA.sub("'", text))


def _as_text(cell: object) -> object:
    return _defused(cell) if isinstance(cell, str) else cell


def count_defused(cells: pd.Series) -> int:
    return sum(isinstance(cell, str) and bool(_FORMULA.match(cell)) for cell in cells.tolist())


def with_column(frame: pd.DataFrame, name: str, cells: Any) -> pd.DataFrame:
    """With a column of the user's at its end, whose name gives way to any of ours."""
    while name in frame.columns:
        name = f"your_{name}"
    return frame.assign(**{name: cells})


def frame_as_csv(frame: pd.DataFrame, header: bool = True) -> str:
    """Text that would be run as a formula gets an apostrophe before it."""
    safe = frame.apply(lambda cells: cells if pd.api.types.is_numeric_dtype(cells) else cells.map(_as_text))
    return safe.rename(columns=_as_text).to_csv(header=header, index=False, lineterminator="\n")


def write_csv(
    path: str | Path, chunks: Iterable[pd.DataFrame], encoding: str = "utf-8", mode: int = 0o777
) -> None:
    """The file gets no permission that `mode` lacks."""
    with atomic(path) as scratch, scratch.open("w", encoding=encoding, newline="") as file:
        scratch.chmod(scratch.stat().st_mode & mode)
        file.writelines(frame_as_csv(chunk, header=number == 0) for number, chunk in enumerate(chunks))
