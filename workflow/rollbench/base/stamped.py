"""Stored arrays and tables. Each has checksums, and a stamp with its format version and more."""

import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError
from typing import TYPE_CHECKING, Any

import numpy as np

from rollbench.base.errors import DamagedError, UserError
from rollbench.base.files import atomic, canonical_json

if TYPE_CHECKING:  # most jobs need arrays alone, and pyarrow takes long to import
    import pyarrow as pa
    from scipy.sparse import csr_array

FORMAT_VERSION = 2

Stamp = dict[str, Any]
_STAMP = "roll-bench"
#: The arrays that a sparse matrix is stored as.
OF_SPARSE = ("sparse_data", "sparse_indices", "sparse_indptr", "sparse_shape")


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


@contextmanager
def _noticing_damage(path: str | Path) -> Iterator[None]:
    try:
        yield
    except (FileNotFoundError, PermissionError):
        raise
    # What NumPy, zipfile and pyarrow raise on bytes that are cut short or changed.
    except (
        OSError,
        ValueError,
        KeyError,
        EOFError,
        RuntimeError,
        TokenError,
        zipfile.BadZipFile,
        zlib.error,
    ):
        raise DamagedError(path) from None


def write_arrays(path: str | Path, arrays: Mapping[str, np.ndarray], stamp: Mapping[str, Any]) -> None:
    members: dict[str, Any] = {**arrays, _STAMP: np.array(_encode(stamp))}
    with atomic(path) as scratch, scratch.open("wb") as file:
        np.savez(file, **members)


def read_arrays(path: str | Path, skip: tuple[str, ...] = ()) -> tuple[dict[str, np.ndarray], Stamp]:
    with _noticing_damage(path), Path(path).open("rb") as file, np.load(file) as archive:
        stamp = _decode(archive[_STAMP].item(), path)
        return {name: archive[name] for name in archive.files if name not in (_STAMP, *skip)}, stamp


def sparse_as_arrays(matrix: "csr_array") -> dict[str, np.ndarray]:
    parts = matrix.data, matrix.indices, matrix.indptr, np.array(matrix.shape)
    return dict(zip(OF_SPARSE, parts, strict=True))


def sparse_among(arrays: Mapping[str, np.ndarray]) -> "csr_array | None":
    if OF_SPARSE[0] not in arrays:
        return None
    from scipy.sparse import csr_array

    *parts, shape = (arrays[name] for name in OF_SPARSE)
    return csr_array(tuple(parts), shape=tuple(shape))


def write_table(path: str | Path, table: "pa.Table", stamp: Mapping[str, Any]) -> None:
    import pyarrow.parquet as pq

    stamped = table.replace_schema_metadata({_STAMP: _encode(stamp)})
    with atomic(path) as scratch:
        pq.write_table(stamped, scratch, compression="zstd", write_page_checksum=True)


def read_stamp(path: str | Path) -> Stamp:
    """The stamp of a parquet file, without its rows."""
    import pyarrow.parquet as pq

    with _noticing_damage(path):
        return _decode((pq.read_metadata(path).metadata or {})[_STAMP.encode()], path)


def read_table(
    path: str | Path, columns: list[str] | None = None, as_categories: list[str] | None = None
) -> tuple["pa.Table", Stamp]:
    import pyarrow.parquet as pq

    stamp = read_stamp(path)
    with (
        _noticing_damage(path),
        pq.ParquetFile(path, read_dictionary=as_categories, page_checksum_verification=True) as file,
    ):
        return file.read(columns, use_threads=False).replace_schema_metadata(), stamp
