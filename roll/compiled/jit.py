"""How the kernels are compiled and cached."""

import gc
import hashlib
import logging
from collections.abc import Callable
from functools import cache, cached_property, partial
from pathlib import Path
from types import FunctionType
from typing import Any, cast

import llvmlite.binding
import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.core.compiler import Compiler
from numba.extending import intrinsic
from numpy.typing import NDArray

from roll import constants

Array = NDArray[Any]
# Numba would compile a second copy of each function that is passed a literal 0.
ZERO = cast(int, np.int64(0))
# Numba's names for contiguous arrays, as a `Part` declares them.
VECTOR, TABLE = numba.float64[::1], numba.float64[:, ::1]

# Only the entry points are called from Python. Wrappers for the others would only lengthen the compiling.
_inner = partial(numba.njit, error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True)
# Sums may be reordered, so that they vectorise. NaN and infinity keep their meaning.
_REORDERED = {"reassoc", "contract", "nsz"}
vectorised = _inner(fastmath=_REORDERED)
strict = _inner()
# For the calls made at every threshold, where passing and reference-counting arrays would cost the most.
inlined = _inner(fastmath=_REORDERED, forceinline=True)
finite_only = _inner(fastmath={"contract", "nnan", "nsz"}, forceinline=True)
# For a function with one caller. It is compiled only there, as strictly as that, and not by itself as well.
merged = _inner(inline="always")


log = logging.getLogger("roll")


@cache
def _announce() -> None:
    # Unless logging is set up, Python prints a warning to stderr as it is.
    log.warning("roll: compiling kernels for this processor, which takes some seconds. They are then cached.")


class _AnnouncingCompiler(Compiler):
    """Numba turns to a compiler only when its cache lacks the function."""

    def compile_extra(self, function: Callable[..., Any]) -> Any:
        _announce()
        # Compiling makes a great many objects, and each full collection would also visit all of torch's.
        was_collecting = gc.isenabled()
        gc.disable()
        try:
            return super().compile_extra(function)
        finally:
            if was_collecting:
                gc.enable()


@cache
def _build_name() -> str:
    # A cluster's nodes share their files, but not their instructions.
    processor = llvmlite.binding.get_host_cpu_name() + get_host_cpu_features()
    digest = hashlib.sha256(processor.encode())
    for path in (Path(constants.__file__), *sorted(Path(__file__).parent.glob("*.py"))):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:12]


def _cached(decorator: Callable[..., Any], function: Callable[..., Any]) -> Any:
    """Keep the compiled function beside the package, or else in the user's cache."""
    # Numba names the cache after the function, and would miss an edit to a callee in another file.
    function.__qualname__ = f"{function.__name__}_{_build_name()}"
    options = {"error_model": "numpy", "pipeline_class": _AnnouncingCompiler}
    try:
        return decorator(cache=True, **options)(function)
    except RuntimeError:  # No folder is writable.
        return decorator(**options)(function)


def entry_point(function: Callable[..., Any]) -> Callable[..., Any]:
    """A kernel that Python calls. It is compiled on first use.

    Call the result with one set of types only. Each cache file then has a single possible content, and
    processes that start together cannot mix up their entries.
    """
    return _cached(partial(numba.njit, nogil=True, no_cfunc_wrapper=True), function)


@cache
def variant(function: Callable[..., Any], name: str) -> Callable[..., Any]:
    """A vectorised entry point for each set of types that `function` takes. `name` tells the sets apart."""
    copy = FunctionType(function.__code__, function.__globals__, f"{function.__name__}_{name}")
    return _cached(partial(numba.njit, nogil=True, no_cfunc_wrapper=True, fastmath=_REORDERED), copy)


class Part:
    """A piece of a kernel, which is compiled and cached by itself when its `address` is first asked for.

    Numba compiles all that a kernel might call, and once more inside each caller. A kernel that is handed
    addresses needs only the parts that a loss uses, each compiled once. An error inside a part is
    printed, not raised.
    """

    def __init__(self, signature: Any, function: Callable[..., Any]) -> None:
        self._signature, self._function = signature, function

    @cached_property
    def address(self) -> int:
        # Kept, since the address is that of its code.
        self._compiled = _cached(partial(numba.cfunc, self._signature), self._function)
        return self._compiled.address


def part(signature: Any) -> Callable[[Callable[..., Any]], Part]:
    return partial(Part, signature)


def caller(signature: Any) -> Callable[..., Any]:
    """`call(address, arguments)`, by which a kernel calls a `Part` of this signature."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        address, arguments = values
        result, *parameters = map(context.get_value_type, (signature.return_type, *signature.args))
        function = builder.inttoptr(address, ir.FunctionType(result, parameters).as_pointer())
        return builder.call(function, cgutils.unpack_tuple(builder, arguments))

    @intrinsic
    def call(typing: Any, address: Any, arguments: Any) -> tuple:
        return signature.return_type(numba.int64, numba.types.Tuple(signature.args)), generate

    return call


def as_argument(array: Array, dtype: type = np.float64) -> Array:
    return np.ascontiguousarray(array, dtype)
