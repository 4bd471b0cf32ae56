"""Parquet files and DataFrames, whose columns have types of their own."""

from collections.abc import Iterator, Sequence
from typing import IO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from rollbench.base.errors import UserError
from rollbench.base.wording import quoted
from rollbench.tables.reading.cells import JOINER, as_text, is_numeric, is_vector, tidy
from rollbench.tables.reading.header import count_names
from rollbench.tables.reading.limits import check_bytes, check_size
from rollbench.tables.reading.sheet import CHUNK_CELLS, Request, Sheet, check_rows


def read_parquet(file: IO[bytes], request: Request) -> Iterator[Sheet]:
    try:
        yield from _read_batches(file, request)
    except MemoryError:
        raise
    except (pa.ArrowException, OSError) as error:
        raise UserError(f"{request.origin} is a damaged parquet file: {error}") from None


def _read_batches(file: IO[bytes], request: Request) -> Iterator[Sheet]:
    origin, metadata = request.origin, pq.read_metadata(file)
    schema, rows = metadata.schema.to_arrow_schema(), metadata.num_rows
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    parts = [group.column(index) for group in groups for index in range(metadata.num_columns)]
    # Each number in a list counts as a column.
    width = max(len(schema), sum(part.num_values for part in parts) // max(rows, 1))
    check_size(origin, rows if request.whole else 0, width)
    sizes = [part.total_uncompressed_size for part in parts]
    check_bytes(f"{origin}, once unpacked,", sum(sizes) if request.whole else max(sizes, default=0))

    usable = [field.name for field in schema if _is_usable(field, request)]
    if unusable := [name for name in schema.names if name not in usable]:
        request.notify(
            f"Set aside, as they hold records, or lists of other than numbers: {quoted(unusable)}."
        )
    # A text that is stored once for many rows stays so, until its size when written out has been checked.
    repeated = {part.path_in_schema for part in parts if part.physical_type == "BYTE_ARRAY"}
    repeated -= {part.path_in_schema for part in parts if any("DELTA" in name for name in part.encodings)}
    parquet = pq.ParquetFile(
        file, read_dictionary=repeated & set(usable), buffer_size=1 << 16, pre_buffer=False
    )
    batch_rows = min(CHUNK_CELLS // max(width, 1), 10_000)
    batches = parquet.iter_batches(batch_rows, columns=usable if unusable else None, use_threads=False)
    done = 0
    for batch in batches if rows else [pa.RecordBatch.from_pylist([], schema).select(usable)]:
        sheet = _sheet(origin, batch.schema.names, batch.columns, np.arange(len(batch)) + done + 1)
        check_bytes(f"{origin}, once unpacked,", sheet.size)
        yield sheet
        done += len(batch)


def _is_usable(field: pa.Field, request: Request) -> bool:
    if _lists_words(field.type):  # Such as each row's labels.
        return bool(count_names([field.name], request.names))
    return is_vector(field.type) or not pa.types.is_nested(field.type)


def _lists_words(kind: pa.DataType) -> bool:
    return isinstance(kind, pa.ListType | pa.LargeListType) and kind.value_type in (
        pa.string(),
        pa.large_string(),
    )


def as_pandas(rows: object) -> pd.DataFrame | None:
    """A frame of any library that offers Arrow's stream, as polars does. None if `rows` is no frame."""
    if isinstance(rows, pd.DataFrame):
        return rows
    is_frame = hasattr(rows, "__arrow_c_stream__") and hasattr(rows, "columns")
    return pa.table(rows).to_pandas(integer_object_nulls=True) if is_frame else None


def read_frame(frame: pd.DataFrame) -> Sheet:
    """Its rows are counted from 0, and an index that has a name is a column too."""
    if named := [name for name in frame.index.names if name is not None and name not in frame.columns]:
        frame = frame.reset_index(named)
    columns = [_from_series(series) for _, series in frame.items()]
    return _sheet("The DataFrame", [str(name) for name in frame.columns], columns, np.arange(len(frame)))


def _from_series(series: pd.Series) -> pa.Array:
    try:
        cells = pa.array(series, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError):  # Such as numbers and text in one column.
        cells = pa.array([as_text(cell) for cell in series], pa.string(), mask=series.isna().to_numpy(bool))
    return cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells


def _sheet(origin: str, names: Sequence[str], columns: Sequence[pa.Array], places: np.ndarray) -> Sheet:
    check_rows(columns, lambda row: f"{origin}, row {places[row]}")
    # An index that pandas saved has no name in a CSV file either.
    names = ["" if name.startswith("__index_level_") else tidy(name) for name in names]
    return Sheet(origin, names, [pa.chunked_array([_plain(cells)]) for cells in columns], places, typed=True)


def _plain(cells: pa.Array) -> pa.Array:
    """Numbers, lists and text stay as they are. The rest is written as a text file would have it."""
    kind = cells.type
    if isinstance(cells, pa.ExtensionArray):
        return _plain(cells.storage)
    if pa.types.is_dictionary(kind):
        values = _plain(cells.dictionary)
        is_text = values.type == pa.string()
        return (
            pa.DictionaryArray.from_arrays(cells.indices, values) if is_text else values.take(cells.indices)
        )
    if _lists_words(kind):
        return pc.binary_join(cells.cast(pa.list_(pa.string())), JOINER)
    if is_numeric(kind) or pa.types.is_nested(kind):
        return cells
    if pa.types.is_duration(kind):
        return pa.array(map(str, cells.to_pandas()), pa.string())
    try:
        return cells.cast(pa.string())
    except pa.ArrowException:  # Bytes, such as a hash.
        return pa.array(map(as_text, cells.to_pylist()), pa.string())
