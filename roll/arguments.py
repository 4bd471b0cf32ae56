"""Checks on the arguments of constructors."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any


def whole_number(name: str, value: Any, minimum: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < minimum:
        raise ValueError(f"`{name}` must be a whole number of {minimum} or more; found {value!r}.")
    return int(value)


def number(name: str, value: Any, low: float, high: float = math.inf, *, closed: bool = False) -> float:
    """A finite number between `low` and `high`, which count only if `closed`."""
    if isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value):
        result = float(value)
        if low < result < high or (closed and result in (low, high)):
            return result
    if high < math.inf:
        wanted = f"from {low:g} to {high:g}" if closed else f"strictly between {low:g} and {high:g}"
    else:
        wanted = f"of {low:g} or more" if closed else f"above {low:g}"
    raise ValueError(f"`{name}` must be a number {wanted}; found {value!r}.")


def choice(name: str, value: Any, valid: Collection[str]) -> str:
    if not isinstance(value, str) or value not in valid:
        raise ValueError(f"`{name}` must be one of {', '.join(map(repr, valid))}; found {value!r}.")
    return value


def pair(name: str, value: Any) -> tuple[Any, Any]:
    try:
        first, second = value
    except (TypeError, ValueError):
        raise ValueError(f"`{name}` must be a pair of numbers; found {value!r}.") from None
    return first, second
