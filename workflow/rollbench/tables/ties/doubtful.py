"""Ties that new rows may or may not have too: ids, an order in time, and a column that knows the answer."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rollbench.base.mixed import Inputs
from rollbench.tables.columns.column_features import Categories, Quantity
from rollbench.tables.columns.encoder import Encoder
from rollbench.tables.ties import candidates
from rollbench.tables.ties.candidates import Order, Tie
from rollbench.tables.ties.columns import Plain, filled_cells, plain_columns, without
from rollbench.tables.ties.copies import near_rows
from rollbench.tables.ties.groups import too_large
from rollbench.tables.ties.leaks import class_given_away, gives_away
from rollbench.tables.ties.split import dealt
from rollbench.tables.ties.trial import Trial

#: The least fall in AUC that counts, and that for a tie that no column's kind or name vouches for.
LEAST_FALL, _LEAST_FALL_UNNAMED = 0.02, 0.05
_MOST_ID_TRIALS, _MOST_ORDER_TRIALS = 3, 2


class Doubts(NamedTuple):
    ids: list[Tie]
    order: Order | None
    leaks: list[str]


@dataclass(frozen=True)
class _Candidate:
    tie: Tie
    least_fall: float = LEAST_FALL
    #: The numbers that make the groups, if any do.
    along: np.ndarray | None = None


def find_doubts(
    encoder: Encoder,
    whole: Trial,
    classes: np.ndarray,
    rows: np.ndarray,
    ids: list[Tie],
    alike: list[np.ndarray],
    find_order: bool,
) -> Doubts:
    """Each candidate is tried on top of those before it, and on `rows` alone, which hold no copies.

    `ids` are the candidates that are no plain column of the `encoder`. `alike` are similar texts or images.
    The trial's labels put the rows' `classes` on two sides.
    """
    labels, split = whole.labels[rows], whole.split[rows]
    plain = list(plain_columns(encoder, whole.inputs))
    ids = [*ids, *(tie for tie in _categories(plain) if _may_be_id(tie, labels, rows))]

    # A leak would keep the score up under any split, and so hide every tie.
    given_away = _suspects(encoder, plain, whole, classes, ids, rows)
    suspects = list(given_away)
    inputs: Inputs = without(suspects, encoder.spans, whole.inputs) if suspects else whole.inputs
    plain = [each for each in plain if each.column.name not in suspects]
    trial = Trial(inputs[rows], labels, split)
    orders = sorted(candidates.orders(plain), key=lambda order: not order.is_dated)

    def agreement(candidate: _Candidate) -> float:
        along = None if candidate.along is None else candidate.along[rows]
        return candidates.agreement(candidate.tie.groups[rows], trial.split.groups, labels, along)

    found, trials = [], 0
    for tier in _tiers(ids, alike, plain, {order.column for order in orders}, labels, rows):
        screened = [(agreement(candidate), candidate) for candidate in tier]
        for first, candidate in sorted(screened, key=lambda pair: -pair[0]):
            if first < candidates.LEAST_AGREEMENT:
                break
            # A tie that has been found since may explain it.
            if trials == _MOST_ID_TRIALS or agreement(candidate) < candidates.LEAST_AGREEMENT:
                continue
            trials += 1
            tie = candidate.tie.groups[rows]
            stricter = trial.split.with_tie(tie, labels)
            if trial.fall_for_new(stricter, tie) > candidate.least_fall:
                found.append(candidate.tie)
                trial = Trial(trial.inputs, labels, stricter)

    orders = orders[:_MOST_ORDER_TRIALS]
    if candidates.comes_in_runs(labels, classes[rows], trial.split.groups):
        orders.append(Order(None, np.arange(len(whole.labels), dtype=float), is_dated=False))

    def matters(order: Order) -> bool:
        least = LEAST_FALL if order.column else _LEAST_FALL_UNNAMED
        return trial.fall_for_later(order.times[rows], order.is_dated) > least

    order = next(filter(matters, orders), None) if find_order else None
    is_leak = any(
        Trial(trial.inputs, own, trial.split).fall_from(whole.inputs[rows]) > LEAST_FALL
        for own in {own.tobytes(): own for own in given_away.values()}.values()
    )
    return Doubts(found, order, suspects if is_leak else [])


def _categories(plain: list[Plain]) -> Iterator[Tie]:
    for column, values in plain:
        if isinstance(column, Categories) and (groups := candidates.as_ids(values)) is not None:
            yield Tie(column.name, groups)


def _may_be_id(tie: Tie, labels: np.ndarray, rows: np.ndarray) -> bool:
    return candidates.names_things(tie) or candidates.is_of_one_label(tie.groups[rows], labels)


def _tiers(
    ids: list[Tie],
    alike: list[np.ndarray],
    plain: list[Plain],
    times: set[str | None],
    labels: np.ndarray,
    rows: np.ndarray,
) -> Iterator[list[_Candidate]]:
    """Columns of ids come first, as their name says more than "rows alike" does, and plain numbers last."""
    named, numbers = [], []
    for column, values in plain:
        if not isinstance(column, Quantity) or column.name in times:
            continue
        groups = candidates.as_ids(values)
        if groups is not None and _may_be_id(tie := Tie(column.name, groups), labels, rows):
            if candidates.is_named_thing(column.name):
                named.append(_Candidate(tie, along=values))
            else:
                numbers.append(_Candidate(tie, LEAST_FALL if column.codes else _LEAST_FALL_UNNAMED, values))
    yield [*map(_Candidate, ids), *named]
    yield [_Candidate(Tie(None, groups), _LEAST_FALL_UNNAMED) for groups in alike]
    if len(plain) > 1:
        is_ordered = [isinstance(column, Quantity) for column, _ in plain]
        keyed, close = near_rows([values for _, values in plain], is_ordered)
        yield [_Candidate(Tie(None, keyed), _LEAST_FALL_UNNAMED), _Candidate(Tie(None, close))]
    yield numbers


def _suspects(
    encoder: Encoder, plain: list[Plain], whole: Trial, classes: np.ndarray, ids: list[Tie], rows: np.ndarray
) -> dict[str, np.ndarray]:
    """The columns that give the answer away, unless all do, each with the labels that it gives.

    An id does so only for the rows that have it.
    """
    labels, classes, are_many = whole.labels[rows], classes[rows], classes.max() > 1
    halves = dealt(whole.split.groups[rows], labels, 2, 0)
    # Another name for each of many classes has as many values as an id.
    named = {name for name, groups in ids if not (are_many and too_large(groups[rows], classes).mean() > 0.5)}
    views = [(name, is_filled, True) for name, is_filled in filled_cells(encoder, whole.inputs)]
    for column, values in plain:
        is_id = column.name in named
        views.append(
            (column.name, np.isnan(values) if is_id else values, is_id or isinstance(column, Quantity))
        )
    found = []
    for name, values, is_ordered in views:
        if not are_many and gives_away(values[rows], is_ordered, labels, halves):
            found.append((name, labels))
        elif are_many and (label := class_given_away(values[rows], is_ordered, classes, halves)) is not None:
            found.append((name, (classes == label).astype(np.int64)))
    return dict(found) if len(found) < len(views) else {}
