"""Columns that name rows, and say nothing about them."""

import re

import numpy as np

from rollbench.tables.sheet import fold

#: With fewer distinct values than this, that they all differ means nothing.
_MANY = 20

_ID_WORD = re.compile(r"(^|[\W_])(id|uuid|guid)($|[\W_])")
# PassengerId and account_no, but not paid, acid, bid, lipid or fluid.
_ID_HINT = re.compile(
    r"(?<!pa)(?<!ac)(?<!b)(?<!lip)(?<!flu)id$|(^|[\W_])(key|no|nr|number|code)\.?$|^(index|row|#)$"
)


def is_named_id(name: str) -> bool:
    return bool(_ID_WORD.search(fold(name)))


def identifies_rows(name: str, values: np.ndarray, is_text: bool) -> bool:
    """`values` are a column's numbers, or the numbers given to its texts, without the missing ones."""
    distinct = np.unique(values)
    if len(distinct) < _MANY:
        return False
    if is_text:
        return len(distinct) > len(values) / 2
    if len(distinct) < len(values) or (distinct != distinct.round()).any():
        return False
    # Measured whole numbers would collide if they lay so close together.
    counts_rows = np.ptp(distinct) < 2 * len(distinct) or np.ptp(np.diff(values)) == 0
    return bool(counts_rows or is_named_id(name) or _ID_HINT.search(fold(name)))
