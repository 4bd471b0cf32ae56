"""Columns that give the answer away by themselves, as one that is filled in after the outcome does."""

import numpy as np
import pandas as pd

from rollbench.stats.auc import auc
from rollbench.tables.ties.groups import FEW_ROWS

#: One cut of the column must correlate so well with the label, which allows for 10% of wrong labels.
_LEAST_CORRELATION = 0.6
#: Less will do if the shares of positives on its two sides differ by this much. A few wrong labels among
#: many negatives may outnumber the positives.
_WIDE_GAP, _CORRELATION_WITH_GAP = 0.85, 0.4
#: An honest measurement says more the further it lies from the cut. A leak adds no more AUC than this to
#: its cut's, unless the cut is all but perfect.
_MOST_GRADED, _ALL_BUT_PERFECT = 0.03, 0.85
#: Numbers with no more values than this may be codes.
_FEW_VALUES = 32
_CLASSES_TRIED = 5


def class_given_away(
    values: np.ndarray, is_ordered: bool, classes: np.ndarray, halves: np.ndarray
) -> int | None:
    """Of many classes, one that the column gives away.

    An honest measurement often sets one class of many apart. So a leak must give away each of the commonest,
    unless it gives one away by being filled in or not.
    """
    sizes = np.bincount(classes)
    is_gap = np.isnan(values) if values.dtype != bool else ~values
    gaps = np.bincount(classes, is_gap)
    oddest = int((np.abs(gaps - is_gap.mean() * sizes) / np.sqrt(sizes + 1)).argmax())
    if sizes[oddest] >= FEW_ROWS and gives_away(is_gap * 1.0, True, classes == oddest, halves):
        return oddest
    commonest = np.argsort(-sizes, kind="stable")[: min(_CLASSES_TRIED, (sizes >= FEW_ROWS).sum())]
    few = max(_FEW_VALUES, len(sizes) + 1)
    are_given = (gives_away(values, is_ordered, classes == label, halves, few) for label in commonest)
    return int(commonest[0]) if len(commonest) and all(are_given) else None


def gives_away(
    values: np.ndarray, is_ordered: bool, labels: np.ndarray, halves: np.ndarray, few: int = _FEW_VALUES
) -> bool:
    """`labels` are 1 for the rarer class. A category is judged by its rows in the other of two `halves`."""
    codes, distinct = pd.factorize(values, use_na_sentinel=False)
    views = []
    if is_ordered:
        gaps = (-np.inf, np.inf) if np.isnan(values).any() else (0,)
        views = [np.where(np.isnan(values), gap, values) for gap in gaps]
    if not is_ordered or 2 < len(distinct) <= few:
        keys, size = 2 * codes + halves, 2 * len(distinct)
        positives, rows = (np.bincount(keys, weights, size)[keys ^ 1] for weights in (labels, None))
        views.append(((positives + labels.mean()) / (rows + 1) > 0.5).astype(float))
    return any(_is_a_step(view, labels) for view in views)


def _is_a_step(values: np.ndarray, labels: np.ndarray) -> bool:
    order = np.argsort(values)
    cuts = np.flatnonzero(values[order[1:]] != values[order[:-1]])
    if not len(cuts):
        return False
    rows, share = len(labels), labels.mean()
    below, positives = cuts + 1.0, labels[order].cumsum()[cuts]
    gaps = (share * rows - positives) / (rows - below) - positives / below
    correlations = np.abs(gaps) * np.sqrt(below * (rows - below) / (share * (1 - share))) / rows
    best = correlations.argmax()
    if correlations[best] < (_CORRELATION_WITH_GAP if abs(gaps[best]) >= _WIDE_GAP else _LEAST_CORRELATION):
        return False
    whole, of_cut = (abs(auc(each, labels) - 0.5) for each in (values, values > values[order[cuts[best]]]))
    return bool(whole - of_cut <= _MOST_GRADED or correlations[best] >= _ALL_BUT_PERFECT)
