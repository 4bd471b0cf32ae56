"""What might tie rows together: values that repeat, and orders in time. These screens fit no model."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from rollbench.tables.columns.column_features import Quantity
from rollbench.tables.columns.identifiers import is_named_id
from rollbench.tables.reading.cells import fold
from rollbench.tables.ties.columns import Plain
from rollbench.tables.ties.groups import released, sizes_of
from rollbench.tables.ties.likeness import ranks

#: Fewer values than this are kinds of things, all of which new rows will have again.
_FEWEST_IDS = 10
#: A value that more of the rows have stands for "none" or "other", and fewer tied rows move no score.
_LARGEST_ID, _LEAST_TIED = 0.2, 0.05
#: From this correlation between the labels of two rows with one value, a value has mostly one label.
_ALIKE = 0.3
_THING_WORD = re.compile(
    r"(^|[\W_])(id|patient|subject|participant|person|user|customer|client|account|author|speaker|device|session)"
    r"(id|$)"
)
#: In standard errors. It is high since every column of a wide table is screened.
LEAST_AGREEMENT = 4
_TREND_STEPS = 10

_TIME_WORD = re.compile(
    r"(^|[\W_])(year|quarter|month|week|day|date|time|timestamp|ts|period|step|elapsed|t)$"
)
#: Seconds and milliseconds since 1970, and years, months and days written as one number.
_CALENDARS = [(9e8, 2.2e9), (9e11, 2.2e12), (1990, 2040), (199001, 204012), (19900101, 20401231)]
#: Dates in no order that spread over more days than this, as those of birth do, describe their rows.
_LONGEST_COLLECTION = 15 * 365
_FEWEST_TIMES = 5
#: With fewer changes of label from one row to the next, for each class after the first, the
#: file is sorted by class.
_FEWEST_CHANGES = 6


class Tie(NamedTuple):
    #: The column whose values the tied rows share, or none if they are near copies.
    column: str | None
    groups: np.ndarray


class Order(NamedTuple):
    #: None stands for the order of the rows themselves.
    column: str | None
    times: np.ndarray
    #: Whether it surely says when a row came. Otherwise a trend along it may be there to stay.
    is_dated: bool


def as_ids(values: np.ndarray) -> np.ndarray | None:
    """The groups of a column that could be one of ids. NaN is nobody's id."""
    codes, distinct = pd.factorize(values)
    if not _FEWEST_IDS <= len(distinct) < len(values):
        return None
    is_common = (sizes_of(codes + 1) > _LARGEST_ID * len(codes)) & (codes >= 0)
    return None if is_common.mean() > 0.5 else released(codes, is_common | (codes < 0))


def names_things(tie: Tie) -> bool:
    """Whether the values are things such as patients, of which more will come, and not kinds such as regions.

    The name may say so. Otherwise things are many, with few rows each.
    """
    repeated = np.count_nonzero(np.bincount(tie.groups) > 1)
    return is_named_thing(tie.column or "") or bool(repeated >= np.sqrt(len(tie.groups)))


def is_of_one_label(groups: np.ndarray, labels: np.ndarray) -> bool:
    """Whether the rows of a group mostly have the same label, as a few patients with many rows do."""
    sizes, centred = np.bincount(groups), labels - labels.mean()
    over_pairs = (np.bincount(groups, weights=centred) ** 2).sum() - (centred**2).sum()
    return bool(over_pairs > _ALIKE * labels.var() * (sizes @ (sizes - 1)))


def is_named_thing(name: str) -> bool:
    return is_named_id(name) or bool(_THING_WORD.search(_words(name)))


def _words(name: str) -> str:
    return fold(re.sub("(?<=[a-z])(?=[A-Z])", " ", name))


def agreement(
    candidate: np.ndarray, groups: np.ndarray, labels: np.ndarray, along: np.ndarray | None = None
) -> float:
    """How far beyond chance the labels agree among rows that `candidate` ties and `groups` does not yet.

    Equal numbers also agree where the label follows their size, so a trend `along` them is taken out first.
    """
    both = pd.factorize(candidate * len(groups) + groups)[0]
    is_tied = sizes_of(candidate) > sizes_of(both)
    if max(is_tied.mean(), is_tied[labels == 1].mean()) < _LEAST_TIED:
        return 0
    steps = np.zeros_like(groups)
    if along is not None:
        steps = pd.factorize(np.floor(ranks(along[:, None]).ravel() * _TREND_STEPS))[0]
    residuals = labels - (np.bincount(steps, weights=labels) / np.bincount(steps))[steps]

    def over_pairs(values: np.ndarray) -> float:
        return float((np.bincount(candidate, values) ** 2).sum() - (np.bincount(both, values) ** 2).sum())

    # Pairs of rare labels would swell the first estimate, and a trend that explains much the second.
    variance = min(over_pairs(residuals**2), over_pairs(np.full(len(labels), residuals.var())))
    return over_pairs(residuals) / np.sqrt(2 * variance) if variance > 1e-9 else 0


def orders(columns: Sequence[Plain]) -> Iterator[Order]:
    for column, values in columns:
        if not isinstance(column, Quantity) or column.reading.kind not in ("date", "number"):
            continue
        is_date = column.reading.kind == "date"
        on_calendar = any(low <= column.low and column.high <= high for low, high in _CALENDARS)
        is_named = _TIME_WORD.search(_words(column.name))
        known = values[~np.isnan(values)]
        if not (is_date or on_calendar or is_named) or len(known) < 0.9 * len(values):
            continue
        if len(np.unique(known)) >= _FEWEST_TIMES:
            is_brief = column.high - column.low < _LONGEST_COLLECTION
            is_dated = ((is_date or on_calendar) and _is_sorted(known)) or (is_date and is_brief)
            yield Order(column.name, np.nan_to_num(values.astype(float), nan=known.min()), is_dated)


def _is_sorted(values: np.ndarray) -> bool:
    return bool(abs(np.corrcoef(values, np.arange(len(values)))[0, 1]) > 0.9)


def comes_in_runs(labels: np.ndarray, classes: np.ndarray, groups: np.ndarray) -> bool:
    """Whether rows have the label of those beside them in the file, as the readings of a sensor do."""
    places = np.arange(len(labels))
    is_mixed = np.count_nonzero(np.diff(classes)) >= _FEWEST_CHANGES * int(classes.max())
    return bool(is_mixed and agreement(places // 8, groups, labels, places) > LEAST_AGREEMENT)
