"""Stored arrays and tables. Each carries a stamp: its format version and whatever the writer adds."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from rollbench.errors import UserError
from rollbench.files import atomic, canonical_json

FORMAT_VERSION = 1

#: The columns that identify a run.
KEYS = ["protocol", "dataset", "loss", "noise", "noise_rate", "seed"]

Stamp = dict[str, Any]
_STAMP = "roll-bench"


def _encode(stamp: Mapping[str, Any]) -> str:
    return canonical_json({**stamp, "format_version": FORMAT_VERSION})


def _decode(text: str | bytes, path: str | Path) -> Stamp:
    stamp: Stamp = json.loads(text)
    if stamp["format_version"] > FORMAT_VERSION:
        raise UserError(
            f"{path} has format version {stamp['format_version']}, and this roll-bench reads up to "
            f"version {FORMAT_VERSION}. Upgrade roll-bench."
        )
    return stamp


def write_arrays(path: str | Path, arrays: Mapping[str, np.ndarray], stamp: Mapping[str, Any]) -> None:
    members: dict[str, Any] = {**arrays, _STAMP: np.array(_encode(stamp))}
    with atomic(path) as scratch, scratch.open("wb") as file:
        np.savez(file, **members)


def read_arrays(path: str | Path, skip: tuple[str, ...] = ()) -> tuple[dict[str, np.ndarray], Stamp]:
    with np.load(path) as archive:
        stamp = _decode(archive[_STAMP].item(), path)
        return {name: archive[name] for name in archive.files if name not in (_STAMP, *skip)}, stamp


def write_table(path: str | Path, table: pa.Table, stamp: Mapping[str, Any]) -> None:
    with atomic(path) as scratch:
        pq.write_table(table.replace_schema_metadata({_STAMP: _encode(stamp)}), scratch, compression="zstd")


def read_stamp(path: str | Path) -> Stamp:
    """The stamp of a parquet file, without its rows."""
    try:
        return _decode((pq.read_schema(path).metadata or {})[_STAMP.encode()], path)
    except (pa.ArrowInvalid, KeyError):
        raise UserError(f"{path} is damaged, or is no roll-bench result. Delete it and run again.") from None


def read_table(path: str | Path, columns: list[str] | None = None) -> tuple[pa.Table, Stamp]:
    stamp = read_stamp(path)
    return pq.ParquetFile(path).read(columns), stamp
