"""Whole numbers that may name things and not count them, as a postcode does. No label has a say."""

import re

import numpy as np

from rollbench.tables.reading.cells import fold

_CODE_WORD = re.compile(r"(^|[\W_])(code|cd|zip|sku|no|nr|key|type|category)\.?$|(zip|post|bar)code|mcc")
#: Without a telling name. Trees can single out each of fewer values.
_FEWEST_VALUES = 16
#: At least this share of the rows must share their value with another.
_LEAST_REPEATED = 0.5
#: How much more the counts of neighbouring values may differ than chance would have it.
_LUMPY = 4
_MOST_SHAPE, _MOST_SHAPE_IF_NAMED = 0.2, 0.5
#: The median of a squared standard normal.
_MEDIAN_BY_CHANCE = 0.455


def look_like_codes(name: str, values: np.ndarray) -> bool:
    """`values` are a column's numbers, without the missing ones."""
    if (values != values.round()).any() or values.min() < -1:
        return False
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) < 3 or counts[counts > 1].sum() < _LEAST_REPEATED * len(values):
        return False
    is_named = bool(_CODE_WORD.search(fold(re.sub("(?<=[a-z])(?=[A-Z])", " ", name))))
    if len(distinct) < _FEWEST_VALUES:
        return is_named
    if _shape(counts) > (_MOST_SHAPE_IF_NAMED if is_named else _MOST_SHAPE):
        return False
    return (
        is_named
        or _is_lumpy(counts)
        or _is_scattered(distinct, counts)
        or _is_numbered_list(distinct, counts)
    )


def _shape(counts: np.ndarray) -> float:
    """How much of a value's commonness follows from where it lies in the range, as in a bell or a tail."""
    logs = np.log(counts + 1)
    within = sum(part.var() * len(part) for part in np.array_split(logs, 5))
    return float(1 - within / (logs.var() * len(logs))) if np.ptp(counts) else 0.0


def _is_lumpy(counts: np.ndarray) -> bool:
    """Neighbouring quantities are about as common as each other. Neighbouring codes need not be."""
    differences, sums = np.diff(counts), counts[1:] + counts[:-1]
    # Beyond a smooth rise or fall, and among values that are common enough to show it.
    surprises = (np.maximum(np.abs(differences) - sums / 8, 0) ** 2 / sums)[sums >= 10]
    return len(surprises) >= _FEWEST_VALUES // 2 and bool(np.median(surprises) > _LUMPY * _MEDIAN_BY_CHANCE)


def _is_scattered(distinct: np.ndarray, counts: np.ndarray) -> bool:
    """Values repeat, though those beside them never occur, and the gaps follow no step."""
    gaps = np.diff(distinct)[counts[:-1] > 2]
    if len(gaps) < _FEWEST_VALUES // 2:
        return False
    return bool(np.median(gaps) > 2 and np.unique(gaps, return_counts=True)[1].max() < 0.7 * len(gaps))


def _is_numbered_list(distinct: np.ndarray, counts: np.ndarray) -> bool:
    """Shops 1 to 150, all about as common: a quantity thins out towards an end of its range."""
    is_unbroken = np.ptp(distinct) < 1.25 * len(distinct) and distinct[0] % 10 in (0, 1)
    fifths = [part.mean() for part in np.array_split(counts, 5)]
    return bool(is_unbroken and len(distinct) > 2 * _FEWEST_VALUES and max(fifths) < 1.5 * min(fifths))
