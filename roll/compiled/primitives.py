"""Small operations that the kernels share."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from roll.compiled.jit import Array, finite_only, inlined
from roll.constants import KERNEL_REACH


def _chooser(comparison: str) -> Callable[..., Any]:
    @intrinsic
    def choose(typing: Any, first: Any, second: Any) -> tuple:
        kind = typing.unify_types(first, second)

        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            compare = builder.fcmp_ordered if isinstance(kind, types.Float) else builder.icmp_signed
            return builder.select(compare(comparison, values[1], values[0]), values[1], values[0])

        return kind(kind, kind), generate

    return choose


def _extreme(instruction: str) -> Callable[..., Any]:
    @intrinsic
    def choose(typing: Any, first: Any, second: Any) -> tuple:
        kind = typing.unify_types(first, second)

        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            real = values[0].type
            function = builder.module.declare_intrinsic(
                instruction, [real], ir.FunctionType(real, [real, real])
            )
            return builder.call(function, values, fastmath=("nnan", "nsz"))

        return kind(kind, kind), generate

    return choose


@intrinsic
def _either(typing: Any, condition: Any, first: Any, second: Any) -> tuple:
    kind = typing.unify_types(first, second)
    return kind(types.boolean, kind, kind), lambda context, builder, signature, values: builder.select(
        *values
    )


@intrinsic
def _floor(typing: Any, value: Any) -> tuple:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.call(builder.module.declare_intrinsic("llvm.floor", [values[0].type]), values)

    return types.float64(types.float64), generate


# `min`, `max` and `np.floor` for floats and signed integers, as bare instructions. Numba would compile its
# own again for each mix of types and flags.
smaller, larger = _chooser("<"), _chooser(">")
floor: Callable[..., Any] = _floor
# The same for floats that are never NaN. Only with that promise does a running extreme vectorise.
lesser, greater = _extreme("llvm.minnum"), _extreme("llvm.maxnum")
# `first if condition else second`, without the branch, of which LLVM does not always rid a loop.
either: Callable[..., Any] = _either


@finite_only
def bounded_exp(x: float) -> float:
    """exp(x), held constant beyond the kernel's reach. Unlike the C library's, it vectorises.

    The relative error is 1e-11 at |x| = 5 and 1e-5 at the bounds, where it no longer counts in a sum.
    """
    y = smaller(larger(x, -KERNEL_REACH), KERNEL_REACH) * (1 / 128)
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
