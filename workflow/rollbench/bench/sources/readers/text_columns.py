"""Columns of text as features, for the published tables. Users' tables have their own, fitted encoder."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from rollbench.tables.reading.keel_format import KeelTable, read_dat

#: Arrays of strings by name, with None for a missing value.
Columns = dict[str, np.ndarray]


def columns_of(names: Sequence[str], rows: Sequence[Sequence[str | None]]) -> Columns:
    return dict(zip(names, np.array(rows, dtype=object).T, strict=True))


def keel_table(content: bytes, origin: Path) -> KeelTable:
    import chardet

    text = content.decode(chardet.detect(content)["encoding"] or "utf-8", errors="replace")
    return read_dat(text, str(origin))


def encode(columns: Columns, levels: Mapping[str, Sequence[str]]) -> tuple[np.ndarray, list[str]]:
    """The features and their names. A column with `levels` gives one feature a level."""
    features = {}
    for name, cells in columns.items():
        missing = ~cells.astype(bool)
        if name in levels:
            for level in levels[name]:
                features[f"{name}={level}"] = np.where(missing, np.float32("nan"), cells == level)
        else:
            features[name] = np.where(missing, "nan", cells).astype(float)
    return np.stack(list(features.values()), axis=1, dtype=np.float32), list(features)
