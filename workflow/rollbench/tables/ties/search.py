"""Find what ties a table's rows together, so that no score comes from rows that are as good as seen."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from rollbench.base.errors import UserError
from rollbench.base.mixed import Inputs, dense_of, sparse_of
from rollbench.tables.columns.column_features import Categories, Quantity
from rollbench.tables.columns.encoder import Encoded, Encoder
from rollbench.tables.columns.text_column import Text
from rollbench.tables.reading.sheet import Sheet
from rollbench.tables.ties.candidates import Order, Tie, as_ids, names_things
from rollbench.tables.ties.copies import equal_rows, rated_rows
from rollbench.tables.ties.doubtful import Doubts, find_doubts
from rollbench.tables.ties.groups import (
    FEW_ROWS,
    chained,
    firsts_of,
    joined,
    released,
    renumbered,
    surplus,
    too_large,
)
from rollbench.tables.ties.likeness import LOOSE_RATIO, by_embedding
from rollbench.tables.ties.split import Split
from rollbench.tables.ties.texts import text_copies
from rollbench.tables.ties.trial import Trial

#: Texts or images that come back more often than this on average describe a product or a place. They are ids.
_MOST_COPIES = 10


@dataclass(frozen=True, eq=False)
class Ties:
    #: A number for each row, which it shares with its copies and near copies.
    copies: np.ndarray
    #: Whether so much of a class are copies of one row that they cannot be held out.
    too_alike: bool
    #: What new rows may or may not share with these.
    ids: list[Tie]
    order: Order | None
    #: The columns that give the answer away.
    leaks: list[str]


def find_ties(
    sheet: Sheet,
    unused: Sequence[int],
    encoded: Encoded,
    labels: np.ndarray,
    groups: np.ndarray | None = None,
    times: np.ndarray | None = None,
) -> Ties:
    """`unused` columns may hold ids, though they are no features. The user gave `groups` and `times`."""
    rows, encoder, inputs = len(labels), encoded.encoder, encoded.inputs
    given = Split(np.arange(rows) if groups is None else renumbered(groups))
    equal = _equal_rows(encoder, inputs, times)
    is_heap = too_large(equal, labels)
    copies, ids = released(equal, is_heap), list(_unused_ids(sheet, unused))
    media = list(_alike_media(sheet, encoded))
    for tie, _ in media:
        if rows > _MOST_COPIES * (rows - surplus(tie.groups)):
            ids.append(tie)
        else:
            # So large a group is a kind of row, such as one scam in many wordings, and will come again.
            near = released(tie.groups, too_large(tie.groups, labels))
            both = joined(copies, near)
            copies = renumbered(np.where(chained(both, (copies, near), labels), rows + copies, both))

    sides = _sides(labels)
    originals, doubts = firsts_of(copies), Doubts([], None, [])
    if np.bincount(sides[originals], minlength=2).min() >= FEW_ROWS:
        alike = [loose for _, loose in media]
        doubts = find_doubts(
            encoder, Trial(inputs, sides, given), labels, originals, ids, alike, times is None
        )
    return Ties(copies, bool(is_heap.any()), *doubts)


def _sides(labels: np.ndarray) -> np.ndarray:
    """The classes as two sides of about equal size, with 1 for the smaller. Ties show best on those."""
    sizes = np.bincount(labels)
    is_first = np.zeros(len(sizes), dtype=bool)
    lead = 0
    for label in np.argsort(-sizes, kind="stable"):
        is_first[label] = lead <= 0
        lead += sizes[label] if is_first[label] else -sizes[label]
    return np.asarray(is_first[labels] ^ (lead > 0), dtype=np.int64)


def _equal_rows(encoder: Encoder, inputs: Inputs, times: np.ndarray | None) -> np.ndarray:
    named = list(encoder.by_column(inputs))
    columns = [values for _, values in named] + ([] if times is None else [times])
    categories = {column.name for column in encoder.columns if isinstance(column, Categories)}
    raters = [place for place, (name, _) in enumerate(named) if name in categories and len(columns) > 1]
    return joined(equal_rows(columns), rated_rows(columns, raters))


def _alike_media(sheet: Sheet, encoded: Encoded) -> Iterator[tuple[Tie, np.ndarray]]:
    """For each column of texts, images or vectors: its near copies, and a looser grouping of its cells."""
    for place, (column, dense, sparse) in zip(encoded.places, encoded.encoder.spans, strict=True):
        if isinstance(column, Quantity | Categories):
            continue
        if isinstance(column, Text):
            close, loose = text_copies(sheet.column(place))
        else:
            features, span = (dense_of, dense) if column.names else (sparse_of, sparse)
            block = features(encoded.inputs)[:, slice(*span)]
            close, loose = by_embedding(block), by_embedding(block, LOOSE_RATIO)
        if place in encoded.sketches:
            # Where all images show one kind of thing, as X-rays do, a network sets a blurred copy far apart.
            close = joined(close, by_embedding(encoded.sketches[place]))
        yield Tie(column.name, close), loose


def _unused_ids(sheet: Sheet, unused: Sequence[int]) -> Iterator[Tie]:
    for column in map(sheet.column, unused):
        with suppress(UserError):  # It holds lists or unsaved formulas, which may be why it is ignored.
            if len(column.distinct) == len(column.cells):
                continue
            codes, _ = column.levels
            groups = as_ids(np.where(codes < 0, np.nan, codes))
            if groups is not None and names_things(tie := Tie(column.name, groups)):
                yield tie
