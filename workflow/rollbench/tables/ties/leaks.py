"""Columns that give the answer away by themselves, as one that is filled in after the outcome does."""

import numpy as np
import pandas as pd

from rollbench.stats.auc import auc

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


def gives_away(values: np.ndarray, is_ordered: bool, labels: np.ndarray, halves: np.ndarray) -> bool:
    """`labels` are 1 for the rarer class. A category is judged by its rows in the other of two `halves`."""
    codes, distinct = pd.factorize(values, use_na_sentinel=False)
    views = []
    if is_ordered:
        gaps = (-np.inf, np.inf) if np.isnan(values).any() else (0,)
        views = [np.where(np.isnan(values), gap, values) for gap in gaps]
    if not is_ordered or 2 < len(distinct) <= _FEW_VALUES:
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
