"""Keep a column's unit, and a few values far from all others, from hiding what the rest say."""

import itertools

import numpy as np

#: A value is far if the gap before it is this many times the range of the usual ones.
_FAR = 20
#: A few values may lie close together by chance, so beside them it takes more.
_FEW, _FAR_FROM_FEW = 10, 500
#: The most distinct far values on each side. More than a few are no stand-ins or slips.
_MOST_FAR = 5
#: scikit-learn's trees take values within 1e-7 as equal, which blurs a column that spreads less than this.
_LEAST_SPREAD = 1e-4
SAFE_MAGNITUDE = 1e15


def usual_range(distinct: np.ndarray) -> tuple[float, float] | None:
    """The range of these sorted values without the far ones, such as 1e37 for "unknown", if it has any."""
    ranges = []
    for below, above in itertools.product(range(_MOST_FAR + 1), repeat=2):
        last = len(distinct) - 1 - above
        if not below + above or last - below < max(below, above):
            continue
        low, high = float(distinct[below]), float(distinct[last])
        reach = (_FAR if last - below >= _FEW else _FAR_FROM_FEW) * (high - low)
        is_far_below = not below or distinct[below - 1] < low - reach
        is_far_above = not above or distinct[last + 1] > high + reach
        if is_far_below and is_far_above:
            ranges.append((low, high))
    return min(ranges, key=lambda ends: ends[1] - ends[0], default=None)


def drawn_in(values: np.ndarray, low: float, high: float) -> np.ndarray:
    """Values beyond the range keep their order, but end within its own width of it."""
    inside = np.clip(values, low, high)
    with np.errstate(over="ignore"):
        remoteness = np.log1p(np.abs(values - inside) / (high - low))
    return inside + np.sign(values - inside) * (high - low) * (1 - 1 / (1 + remoteness))


def small_unit(distinct: np.ndarray) -> float | None:
    """What to divide these values by, if they lie too close together for trees."""
    spread = float(np.median(np.abs(distinct / 2 - distinct[len(distinct) // 2] / 2))) * 2
    if not 0 < spread < _LEAST_SPREAD:
        return None
    return max(spread, float(distinct[-1] - distinct[0]) / SAFE_MAGNITUDE)
