"""Columns that name rows, and say nothing about them."""

import re

import numpy as np

from rollbench.tables.reading.cells import fold

#: With fewer distinct values than this, that they all differ means nothing.
_MANY = 20
#: Texts are categories if at least this share of the rows have theirs in common with another.
_LEAST_REPEATED = 0.3

_ID_WORD = re.compile(r"(^|[\W_])(id|uuid|guid)($|[\W_])")
# customerid and account_no, but not thyroid or amount paid.
_ID_HINT = re.compile(
    r"(account|client|customer|item|member|order|passenger|patient|product|record|row|sample|subject|user)id$"
    r"|(^|[\W_])(key|no|nr|number|code)\.?$|^(index|row|#)$"
)
_RATER = re.compile(r"(annotator|rater|labell?er|(annotated|rated|labell?ed)[\W_]?by)([\W_]?(id|name))?")


def names_raters(name: str) -> bool:
    """Nobody has labelled a new row yet, so such a column cannot help to predict."""
    return bool(_RATER.fullmatch(fold(name)))


def is_named_id(name: str) -> bool:
    return bool(_ID_WORD.search(fold(name)))


def identifies_rows(name: str, values: np.ndarray, is_text: bool) -> bool:
    """`values` are a column's numbers, or the numbers given to its texts, without the missing ones."""
    if (values != values.round()).any() or len(distinct := np.unique(values)) < _MANY:
        return False
    if is_text:
        _, counts = np.unique(values, return_counts=True)
        return bool(counts[counts > 1].sum() < _LEAST_REPEATED * len(values))
    if len(distinct) < len(values):
        return False
    steps, is_dense = np.diff(values), np.ptp(distinct) < 2 * len(distinct)
    # Row numbers go up evenly, or with a few gaps. Shuffled, they still begin at 0 or 1.
    counts_rows = np.ptp(steps) == 0 or (is_dense and ((steps > 0).all() or distinct[0] in (0, 1)))
    is_named = is_named_id(name) or _ID_HINT.search(fold(name)) or re.search(r"[a-z]I[dD]$", name)
    return bool(is_named or (counts_rows and fold(name) not in ("year", "age", "day")))
