"""An audit without a folder: arrays go in, and rows to check or estimates come out."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from rollbench.base.errors import UserError
from rollbench.base.wording import counted
from rollbench.model.audit.class_verdict import ClassVerdict
from rollbench.model.audit.classed import Classed, has_many_classes
from rollbench.model.audit.findings import Verdict
from rollbench.model.audit.measuring import refuse_as_precision, verdict
from rollbench.model.audit.scored import Scored
from rollbench.model.review.checking.answers import CHECKED, Answers, read_labels
from rollbench.model.review.checking.slips import refuse_odd_answers
from rollbench.model.review.estimating.truth import NEXT_ROUND, next_rows
from rollbench.model.review.ledger import Ledger
from rollbench.tables.reading.cells import Column
from rollbench.tables.reading.columnar import as_pandas, read_frame

#: A few drawn rows may be skipped, and a few others known besides.
_MOST_ASTRAY = 0.2


class Audit:
    """Draw rows to check, and learn from the answers how good some models really are.

    `scores` are one model's scores or decisions, or a dict or frame of several models'. A model flags a row
    from its `threshold` on: one number, or one for each model. For probabilities it is 0.5 by default.
    `labels` are optional, and may be wrong: 1, 0, or NaN where a row has none.

    With more than two classes, give each model's predicted classes in place of its scores, and no threshold.
    The labels and the answers are then classes too. An answer that no row has is written as "new: name".

    It keeps no answers, and the same arguments always give the same audit. Bad input raises `UserError`.
    """

    def __init__(
        self, scores: Any, threshold: float | Sequence[float] | None = None, labels: Any = None
    ) -> None:
        frame = as_pandas(scores)
        named = frame if frame is not None else scores if isinstance(scores, Mapping) else {"score": scores}
        _refuse_other_order([*named.values(), labels] if isinstance(named, Mapping) else [named, labels])
        arrays = {str(name): _column(own, repr(name)) for name, own in named.items()}
        given = None if labels is None else _column(labels, "`labels`")
        if (
            len(sizes := {len(own) for own in (*arrays.values(), given) if own is not None}) != 1
            or 0 in sizes
        ):
            raise UserError("The scores and the labels must have the same number of rows, and at least one.")
        columns = [_as_cells(own, name) for name, own in arrays.items()]
        target = None if given is None else _as_cells(given, "labels")
        self._scored: Scored | Classed
        if threshold is None and has_many_classes(columns, target):
            self._scored, self._classes = Classed.read(columns, target)
        else:
            self._scored, self._classes = _scored(arrays, threshold, given), ["0", "1"]
        self._ledger = Ledger.begin(self._scored.as_one())

    def draw(self, rows: int = NEXT_ROUND, checked: Any = None, seed: int = 0) -> np.ndarray:
        """The places of the rows to check, from 0 and shuffled. A later round takes those `checked`."""
        known, _ = self._known({} if checked is None else checked)
        if not isinstance(rows, int | np.integer) or not 1 <= rows <= (known < 0).sum():
            raise UserError(f"Cannot draw {rows!r} of {counted((known < 0).sum(), 'unchecked row')}.")
        drawn = next_rows(self._ledger.strata, known, rows, seed)
        self._ledger = self._ledger.with_draw(np.flatnonzero(known >= 0)).with_draw(drawn)
        return drawn

    def estimate(self, checked: Any, precision: float | None = None) -> Verdict | ClassVerdict:
        """`checked` is a dict or Series, from each drawn row's place to its true label: 1, 0, or a class."""
        refuse_as_precision(precision, len(self._classes))
        known, classes = self._known(checked)
        if (known < 0).all():
            raise UserError("`checked` holds no answer.")
        if isinstance(self._scored, Classed):
            return ClassVerdict.of(self._scored, self._ledger.strata, known, classes)
        return verdict(self._scored, self._ledger.strata, known, precision)

    def _known(self, checked: Any) -> tuple[np.ndarray, list[str]]:
        """Each row's answer or -1, and the classes, to which the answers may add."""
        if not isinstance(checked, Mapping | pd.Series):
            raise UserError("`checked` takes a dict or a Series, from each row's place to its true label.")
        answers, known, classes = pd.Series(checked), np.full_like(self._scored.labels, -1), self._classes
        if not len(answers):
            return known, classes
        # JSON turns the keys into text.
        places = np.asarray(pd.to_numeric(answers.index, errors="coerce"))
        if places.dtype.kind not in "iu" or not 0 <= places.min() <= places.max() < len(known):
            raise UserError(f"The rows of `checked` must be places, from 0 to {len(known) - 1}.")
        if (is_repeated := pd.Index(places).duplicated()).any():
            raise UserError(f"`checked` has row {places[is_repeated][0]} twice.")
        self._refuse_other_rows(places)
        sheet = read_frame(pd.DataFrame({CHECKED: answers.reset_index(drop=True)}))
        sheet = replace(sheet, origin="`checked`", places=places)
        if isinstance(self._scored, Scored):
            known[places] = _labels(answers, "`checked`")
        else:
            known[places], classes = read_labels(sheet.column(0), classes, classes)
        if (known >= 0).any():
            refuse_odd_answers(
                Answers(sheet, places, known[places], datetime.now(UTC)), self._ledger, classes
            )
        return known, classes

    def _refuse_other_rows(self, places: np.ndarray) -> None:
        """Answers that stand in place of the drawn rows. Those of an earlier round only come beside them."""
        drawn = self._ledger.drawn
        if not drawn.any() and len(places) < len(drawn):
            raise UserError(
                "This audit has drawn no rows, and its estimates hold only for rows that it draws. After a "
                "restart, call `draw` as you did at first, which gives the same rows again."
            )
        found, fewer = drawn[places].sum(), min(drawn.sum(), len(places))
        if fewer - found > _MOST_ASTRAY * fewer:
            raise UserError(
                f"`checked` has {counted(len(places) - found, 'row')} that this audit did not draw, and "
                "lacks rows that it drew. Key the answers by the places that `draw` returns, and not by a "
                "frame's own index: dict(zip(rows, answers))."
            )


def _refuse_other_order(inputs: list[Any]) -> None:
    """Rows are paired by their places, where pandas would pair them by their index."""
    indexes = [own.index for own in inputs if isinstance(own, pd.Series | pd.DataFrame)]
    for first, second in pairwise(indexes):
        if not first.equals(second) and len(first) == len(second) and first.isin(second).all():
            raise UserError(
                "The scores and the labels have the same index in different orders. Put them in one order, "
                "or give plain arrays if they already belong together row by row."
            )


def _scored(arrays: Mapping[str, pd.Series], threshold: Any, labels: pd.Series | None) -> Scored:
    scores = {name: _numbers(own, repr(name)) for name, own in arrays.items()}
    for name, own in scores.items():
        if (missing := ~np.isfinite(own)).any():
            raise UserError(f"{name!r} has no finite score in row {missing.argmax()}.")
    none = np.full(max(map(len, scores.values()), default=0), -1, np.int8)
    thresholds = [] if threshold is None else _numbers(np.atleast_1d(threshold), "`threshold`").tolist()
    return Scored.checked(scores, thresholds, none if labels is None else _labels(labels, "`labels`"))


def _column(values: Any, name: str) -> pd.Series:
    with suppress(TypeError, ValueError):
        if np.ndim(values) == 1:
            return pd.Series(values).reset_index(drop=True)
    raise UserError(f"{name} must be one column.")


def _as_cells(values: pd.Series, name: str) -> Column:
    return read_frame(pd.DataFrame({name: values})).column(0)


def _numbers(values: Any, name: str, wanted: str = "numbers") -> np.ndarray:
    try:
        return _column(values, name).to_numpy(float, na_value=np.nan)
    except (TypeError, ValueError):
        raise UserError(f"{name} must be one column of {wanted}.") from None


def _labels(values: Any, name: str) -> np.ndarray:
    numbers = _numbers(values, name, "1 and 0, or of True and False")
    if (odd := ~np.isin(numbers, (0, 1)) & ~np.isnan(numbers)).any():
        raise UserError(f"{name} takes 1 and 0, or True and False, but holds {numbers[odd][0]:g}.")
    return np.nan_to_num(numbers, nan=-1).astype(np.int8)
