"""A table's columns in the one form that the search for ties needs: a number for each row."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rollbench.base.mixed import Inputs, Mixed, dense_of, sparse_of
from rollbench.tables.columns.column_features import Categories, Quantity
from rollbench.tables.columns.encoder import Encoder, Span


class Plain(NamedTuple):
    """A column of numbers, dates or categories."""

    column: Quantity | Categories
    #: In the order of the column's own values, if they have one. NaN where a cell is empty.
    values: np.ndarray


def plain_columns(encoder: Encoder, inputs: Inputs) -> Iterator[Plain]:
    for column, dense, sparse in encoder.spans:
        block = dense_of(inputs)[:, slice(*dense)]
        if isinstance(column, Quantity):
            yield Plain(column, np.ascontiguousarray(block[:, 0]))
        elif isinstance(column, Categories):
            indicators = sparse_of(inputs)[:, slice(*sparse)] if column.many else block
            numbers = [np.nan if not level else place + 1 for place, level in enumerate(column.levels)]
            values = indicators @ np.nan_to_num(numbers, nan=-1)
            yield Plain(column, np.where(values < 0, np.nan, values))


def filled_cells(encoder: Encoder, inputs: Inputs) -> Iterator[tuple[str, np.ndarray]]:
    """For each of the other columns, such as those of texts and images, which rows have anything in it."""
    for column, dense, sparse in encoder.spans:
        if isinstance(column, Quantity | Categories):
            continue
        if column.sparse_width:
            yield column.name, np.diff(sparse_of(inputs)[:, slice(*sparse)].indptr) > 0
        elif column.names:
            yield column.name, ~np.isnan(dense_of(inputs)[:, dense[0]])


def without(names: list[str], spans: list[Span], inputs: Inputs) -> Inputs:
    """The inputs with nothing left of those columns. They keep their width, and so their layout."""
    dense, kept = dense_of(inputs).copy(), np.ones(spans[-1].sparse[1], dtype=np.float32)
    for span in spans:
        if span.column.name in names:
            dense[:, slice(*span.dense)] = kept[slice(*span.sparse)] = 0
    if not isinstance(inputs, Mixed):
        return dense
    sparse = inputs.sparse.copy()
    sparse.data *= kept[sparse.indices]
    sparse.eliminate_zeros()
    return Mixed(dense, sparse)
