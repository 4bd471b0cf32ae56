"""Compiling a function with Numba on first use, and keeping the result."""

from collections.abc import Callable
from typing import Any

import numba


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    try:
        return numba.njit(function, error_model="numpy", nogil=True, cache=True)
    except RuntimeError:  # No folder is writable.
        return numba.njit(function, error_model="numpy", nogil=True)
