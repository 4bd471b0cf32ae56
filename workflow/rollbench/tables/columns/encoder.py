"""What was learnt of a table's columns, so that later rows become the same features."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, NamedTuple

import numpy as np
import pandas as pd
from pydantic import Field

from rollbench.base.errors import UserError
from rollbench.base.mixed import Inputs, Mixed, dense_of, side_by_side, sparse_of
from rollbench.base.randomness import stream
from rollbench.base.settings import Block
from rollbench.base.wording import counted
from rollbench.tables.columns.column_features import Categories, Quantity, Sparse, Vector
from rollbench.tables.columns.fitting import Chosen, fit_columns
from rollbench.tables.columns.image_column import Images
from rollbench.tables.columns.parsing import Stored, parse
from rollbench.tables.columns.roles import read_ids
from rollbench.tables.columns.styles import Styles
from rollbench.tables.columns.surprises import Surprises
from rollbench.tables.columns.text_column import Text
from rollbench.tables.reading.columnar import read_frame
from rollbench.tables.reading.formats import read_chunks
from rollbench.tables.reading.image_folder import IMAGE
from rollbench.tables.reading.options import FileOptions, TableOptions
from rollbench.tables.reading.sheet import Notify, Request, Sheet


def _warn(sentence: str) -> None:
    warnings.warn(sentence, stacklevel=2)


@dataclass(frozen=True)
class Encoded:
    encoder: "Encoder"
    inputs: Inputs
    #: How each column that was offered is read, or why it is set aside, by its place in the table.
    readings: dict[int, str]
    #: The places of the encoder's columns, and of those that are set aside.
    places: list[int]
    aside: list[int]
    #: For each column of images, by its place: every image in a few pixels.
    sketches: dict[int, np.ndarray]


class Span(NamedTuple):
    """Where a column's features lie, among the dense ones and among the sparse ones."""

    column: Chosen
    dense: Block
    sparse: Block


class Encoder(Stored):
    """Missing values stay NaN, and nothing is standardised: both are left to the learner."""

    columns: list[Annotated[Chosen, Field(discriminator="form")]]
    #: The training table's names, and its labels'. They name the columns of a file without a header.
    header: list[str]
    label_columns: list[str]
    no_header: bool = False
    #: The column that names the rows, which predictions carry.
    id_column: str | None = None

    @property
    def feature_names(self) -> list[str]:
        return [name for column in self.columns for name in column.names]

    @property
    def spans(self) -> list[Span]:
        spans, dense, sparse = [], (0, 0), (0, 0)
        for column in self.columns:
            dense = dense[1], dense[1] + len(column.names)
            sparse = sparse[1], sparse[1] + column.sparse_width
            spans.append(Span(column, dense, sparse))
        return spans

    def without_terms(self, dense: np.ndarray) -> Inputs:
        """Rows with these dense features, and with no sparse ones set."""
        if not (width := self.spans[-1].sparse[1]):
            return dense
        from scipy.sparse import csr_array

        return Mixed(dense, csr_array((len(dense), width), dtype=np.float32))

    @classmethod
    def fit(
        cls, sheet: Sheet, indices: Sequence[int], options: TableOptions, notify: Notify, trial: bool = False
    ) -> Encoded:
        """A trial embeds nothing."""
        fitted, aside, sketches = fit_columns(sheet, indices, options, notify, trial)
        if not fitted:
            reasons = "".join(
                f" {sheet.names[index]!r} is set aside {aside[index]}." for index in list(aside)[:8]
            )
            raise UserError(f"{sheet.origin} has no column to learn from.{reasons} --kind keeps a column.")
        encoder = cls(
            columns=[column for column, _ in fitted.values()],
            header=sheet.names,
            label_columns=[
                sheet.names[sheet.find_one(name)] for name in (options.target, options.trusted) if name
            ],
            no_header=options.no_header and sheet.names[0] == "1",
            id_column=sheet.names[sheet.find_one(options.id)] if options.id else None,
        )
        readings = {index: f"set aside, {reason}" for index, reason in aside.items()}
        readings |= {index: column.describe() for index, (column, _) in fitted.items()}
        inputs = side_by_side([block for _, block in fitted.values()])
        return Encoded(encoder, inputs, readings, list(fitted), list(aside), sketches)

    def transform(
        self, table: Sheet | pd.DataFrame, options: FileOptions | None = None, notify: Notify = _warn
    ) -> Inputs:
        """Float32 features, one row for each of the table's."""
        options = options or FileOptions()
        if isinstance(table, pd.DataFrame):
            by_place = options.no_header or (
                self.no_header and not all(isinstance(n, str) for n in table.columns)
            )
            table = self._by_place(read_frame(table)) if by_place else read_frame(table)
        surprises = Surprises(notify)
        features = self._transform(table, Styles(options, notify), surprises)
        surprises.tell_of_empty(self.columns, len(features))
        return features

    def transform_file(
        self, path: str | Path, options: FileOptions | None = None, notify: Notify = _warn
    ) -> Iterator[Inputs]:
        """The features of a file of any length, some rows at a time, in order."""
        return (features for features, _ in self.read_file(path, options, notify))

    def read_file(
        self, path: str | Path, options: FileOptions | None = None, notify: Notify = _warn
    ) -> Iterator[tuple[Inputs, np.ndarray | None]]:
        """As `transform_file`, with each row's id if the file has that column."""
        path, options = Path(path), options or FileOptions()
        if self.no_header and not options.header_line:
            options = options.model_copy(update={"no_header": True})
        request = Request(path.name, options, [column.name for column in self.columns], notify, whole=False)
        styles, surprises, rows = Styles(options, notify), Surprises(notify), 0
        for sheet in read_chunks(path, request):
            if not len(sheet.places):
                raise UserError(f"{sheet.origin} has no rows below its header.")
            if path.is_dir():
                pictured = next((each.name for each in self.columns if isinstance(each, Images)), IMAGE)
                sheet = replace(sheet, names=[pictured], cells=sheet.cells[:1])
            elif options.no_header:
                sheet = self._by_place(sheet)
            named = sheet.named(self.id_column) if self.id_column else []
            if self.id_column and not named and not rows:
                notify(f"{sheet.origin} has no column {self.id_column!r}, so the predictions have none.")
            ids = read_ids(sheet.column(named[0])) if named else None
            yield self._transform(sheet, styles, surprises), ids
            rows += len(sheet.places)
        surprises.tell_of_empty(self.columns, rows)

    def by_column(self, inputs: Inputs) -> Iterator[tuple[str, np.ndarray]]:
        """Names and values by which rows are told apart. A category gets one number."""
        for column, dense, sparse in self.spans:
            block = dense_of(inputs)[:, slice(*dense)]
            if isinstance(column, Categories | Sparse | Text) and column.sparse_width:
                # Two for a text, since texts are seldom equal by chance, as one column's values are.
                marks = stream(0, "weights").random((column.sparse_width, 2 - isinstance(column, Categories)))
                yield from ((column.name, own) for own in (sparse_of(inputs)[:, slice(*sparse)] @ marks).T)
            elif isinstance(column, Categories):
                yield column.name, block @ np.arange(1, len(column.names) + 1, dtype=np.float32)
            else:
                most = {"vector": len(column.names), "image": 3}.get(column.form, 1)
                yield from zip(column.names[:most], block.T, strict=False)

    def _by_place(self, sheet: Sheet) -> Sheet:
        unlabelled = [name for name in self.header if name not in self.label_columns]
        for names in (self.header, unlabelled):
            if len(names) == len(sheet.names):
                return replace(sheet, names=names)
        raise UserError(
            f"{sheet.origin} has {len(sheet.names)} columns. Without a header it needs those of training, in "
            f"their order: {len(self.header)} with the labels, or {len(unlabelled)} without."
        )

    def _locate(self, sheet: Sheet) -> list[int]:
        places, missing = [], []
        for column in self.columns:
            # Where training had both 'a' and 'A', neither stands in for the other.
            found = sheet.named(column.name)
            found = [i for i in found if sheet.names[i] == column.name or sheet.names[i] not in self.header]
            if not found:
                missing.append(column.name)
            elif len(found) != (count := self.header.count(column.name)):
                raise UserError(
                    f"{sheet.origin} has {column.name!r} {counted(len(found), 'time')}, where training "
                    f"had it {counted(count, 'time')}. Name the columns as they were then."
                )
            else:
                places.append(found[column.namesake])
        if missing:
            raise sheet.lacking(missing, taken=[sheet.names[place] for place in places])
        return places

    def _transform(self, sheet: Sheet, styles: Styles, surprises: Surprises) -> Inputs:
        pairs = list(zip(self.columns, map(sheet.column, self._locate(sheet)), strict=True))
        quantities = []
        for each, column in pairs:
            if isinstance(each, Quantity):
                quantities.append(parsed := parse(column, each.reading, styles.options))
                parsed.refuse_misfits("")
                each.check_units(parsed)
                each.check_grouping(column)
        settled = iter(styles.settle(quantities))
        blocks: list[Inputs] = []
        for each, column in pairs:
            block: Inputs
            if isinstance(each, Vector):
                block = each.encode(column)
                surprises.see_values(each, block)
            elif isinstance(each, Sparse):
                block = each.encode(column)
                surprises.filled.add(each.name)  # An empty cell is a row of zeros.
            elif isinstance(each, Text | Images):
                block = each.encode(column) if isinstance(each, Text) else each.encode(column, sheet.folder)
                surprises.see_cells(each, column)
            elif isinstance(each, Categories):
                block, unseen = each.encode(column)
                surprises.see_categories(each, column, unseen)
            else:
                _, values = next(settled)
                block = each.encode(values)
                surprises.see_values(each, values)
            blocks.append(block)
        return side_by_side(blocks)
