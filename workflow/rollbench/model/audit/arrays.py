"""An audit without a folder: arrays go in, and rows to check or estimates come out."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from rollbench.base.errors import UserError
from rollbench.base.wording import counted
from rollbench.model.audit.findings import Verdict
from rollbench.model.audit.measuring import refuse_as_precision, verdict
from rollbench.model.audit.scored import Scored
from rollbench.model.review.strata import Strata
from rollbench.model.review.truth import NEXT_ROUND, next_rows
from rollbench.tables.reading.columnar import as_pandas


class Audit:
    """Draw rows to check, and learn from the answers how good some models really are.

    `scores` are one model's scores or decisions, or a dict or frame of several models'. A model flags a row
    from its `threshold` on: one number, or one for each model. For probabilities it is 0.5 by default.
    `labels` are optional, and may be wrong: 1, 0, or NaN where a row has none. Bad input raises `UserError`.

    It keeps no answers, and the same arguments always give the same audit.
    """

    def __init__(
        self, scores: Any, threshold: float | Sequence[float] | None = None, labels: Any = None
    ) -> None:
        frame = as_pandas(scores)
        named = frame if frame is not None else scores if isinstance(scores, Mapping) else {"score": scores}
        columns = {str(name): _numbers(own, repr(name)) for name, own in named.items()}
        sizes = {len(own) for own in columns.values()}
        for name, own in columns.items():
            if (missing := ~np.isfinite(own)).any():
                raise UserError(f"{name!r} has no finite score in row {missing.argmax()}.")
        given = np.full(max(sizes, default=0), -1, np.int8) if labels is None else _labels(labels, "`labels`")
        if len(sizes | {len(given)}) > 1 or not len(given):
            raise UserError("The scores and the labels must have the same number of rows, and at least one.")
        thresholds = [] if threshold is None else _numbers(np.atleast_1d(threshold), "`threshold`").tolist()
        self._scored = Scored.checked(columns, thresholds, given)
        self._strata = Strata.cut(self._scored.as_one())

    def draw(self, rows: int = NEXT_ROUND, checked: Any = None, seed: int = 0) -> np.ndarray:
        """The places of the rows to check, from 0 and shuffled. A later round takes those `checked`."""
        known = self._known({} if checked is None else checked)
        if not isinstance(rows, int | np.integer) or not 1 <= rows <= (known < 0).sum():
            raise UserError(f"Cannot draw {rows!r} of {counted((known < 0).sum(), 'unchecked row')}.")
        return next_rows(self._strata, known, rows, seed)

    def estimate(self, checked: Any, precision: float | None = None) -> Verdict:
        """`checked` is a dict or Series, from the place of each drawn row to its true label, 1 or 0."""
        refuse_as_precision(precision)
        if ((known := self._known(checked)) < 0).all():
            raise UserError("`checked` holds no answer.")
        return verdict(self._scored, self._strata, known, precision)

    def _known(self, checked: Any) -> np.ndarray:
        if not isinstance(checked, Mapping | pd.Series):
            raise UserError("`checked` takes a dict or a Series, from each row's place to its true label.")
        answers, known = pd.Series(checked), np.full_like(self._scored.labels, -1)
        if len(answers):
            places = answers.index.to_numpy()
            if places.dtype.kind not in "iu" or not 0 <= places.min() <= places.max() < len(known):
                raise UserError(f"The rows of `checked` must be places, from 0 to {len(known) - 1}.")
            if answers.index.has_duplicates:
                raise UserError(f"`checked` has row {places[answers.index.duplicated()][0]} twice.")
            known[places] = _labels(answers, "`checked`")
        return known


def _numbers(values: Any, name: str) -> np.ndarray:
    try:
        if np.ndim(values) == 1:
            return pd.Series(values).to_numpy(float, na_value=np.nan)
    except (TypeError, ValueError):
        pass
    raise UserError(f"{name} must be one column of numbers.")


def _labels(values: Any, name: str) -> np.ndarray:
    numbers = _numbers(values, name)
    if (odd := ~np.isin(numbers, (0, 1)) & ~np.isnan(numbers)).any():
        raise UserError(f"{name} takes 1 and 0, or True and False, but holds {numbers[odd][0]:g}.")
    return np.nan_to_num(numbers, nan=-1).astype(np.int8)
