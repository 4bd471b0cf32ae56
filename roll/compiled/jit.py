"""How the kernels are compiled and cached, and the two primitives they share."""

import hashlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, cast

import llvmlite.binding
import numba
import numpy as np
from numpy.typing import NDArray

from roll import constants
from roll.constants import KERNEL_REACH

Array = NDArray[Any]
# Numba would compile a second copy of each function that is passed a literal 0.
ZERO = cast(int, np.int64(0))

# Only the entry points are called from Python. Wrappers for the others would only lengthen the compiling.
_inner = partial(numba.njit, error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True)
# Sums may be reordered, so that they vectorise. NaN and infinity keep their meaning.
vectorised = _inner(fastmath={"reassoc", "contract", "nsz"})
strict = _inner()
# For the calls made at every threshold, where passing and reference-counting arrays would cost the most.
inlined = _inner(fastmath={"reassoc", "contract", "nsz"}, forceinline=True)


def _build_name() -> str:
    digest = hashlib.sha256(llvmlite.binding.get_host_cpu_name().encode())
    for path in (Path(constants.__file__), *sorted(Path(__file__).parent.glob("*.py"))):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:12]


def entry_point(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first use, and keep the result beside the package or else in the user's cache.

    Call the result with one set of types only. Each cache file then has a single possible content, and
    processes that start together cannot mix up their entries.
    """
    # Numba names the cache after the function, and would miss an edit to a callee in another file.
    function.__qualname__ += f"_{_build_name()}"
    try:
        return numba.njit(function, error_model="numpy", nogil=True, cache=True)
    except RuntimeError:  # No folder is writable.
        return numba.njit(function, error_model="numpy", nogil=True)


def as_argument(array: Array, dtype: type = np.float64) -> Array:
    return np.ascontiguousarray(array, dtype)


@_inner(fastmath={"contract", "nnan", "nsz"}, forceinline=True)
def bounded_exp(x: float) -> float:
    """exp(x), held constant beyond the kernel's reach. Unlike the C library's, it vectorises.

    The relative error is 1e-11 at |x| = 5 and 1e-5 at the bounds, where it no longer counts in a sum.
    """
    y = min(max(x, -KERNEL_REACH), KERNEL_REACH) * (1 / 128)
    square = y * y
    # Taylor's series, grouped so that its terms do not wait on each other.
    power = 1 + y + square * (1 / 2 + y * (1 / 6) + square * (1 / 24 + y * (1 / 120) + square * (1 / 720)))
    for _ in range(7):
        power *= power
    return power


@inlined
def seek(ascending: Array, value: float, index: int) -> int:
    """The first index whose entry reaches `value`, or else the last, walking from a nearby `index`."""
    while index > 0 and ascending[index - 1] >= value:
        index -= 1
    while index < len(ascending) - 1 and ascending[index] < value:
        index += 1
    return index
