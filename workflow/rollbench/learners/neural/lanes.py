"""A Numba type for 32 floats at once, which is one row of a hidden layer.

Numba's own loops write every partial sum back to memory. These values stay in the CPU's vector registers, of
whatever width it has.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, register_model

WIDTH = 32
# An intrinsic is called without its first argument, which Numba's annotations do not say.
intrinsic: Any = extending.intrinsic
_FLOAT, _INDEX = ir.FloatType(), ir.IntType(32)
_VECTOR = ir.VectorType(_FLOAT, WIDTH)


class _Lanes(types.Type):
    pass


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


_LANES = _Lanes("rollbench.Lanes")


def _code(build: Callable[..., Any]) -> Callable[..., Any]:
    return lambda context, builder, signature, arguments: build(builder, *arguments)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.gep(builder.bitcast(data, _VECTOR.as_pointer()), [arguments[1]], source_etype=_VECTOR)


def _call(builder: Any, name: str, result: Any, *arguments: Any, **options: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{WIDTH}f32")
    return builder.call(function, arguments, **options)


def _repeated(builder: Any, value: Any) -> Any:
    first = builder.insert_element(_VECTOR(ir.Undefined), value, _INDEX(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, WIDTH)(None))


@intrinsic
def zeros(typing: Any) -> Any:
    return _LANES(), _code(lambda builder: _VECTOR(None))


@intrinsic
def load(typing: Any, array: Any, row: Any) -> Any:
    """A row of a contiguous float32 array shaped (rows, 32)."""

    def build(context: Any, builder: Any, *call: Any) -> Any:
        return builder.load(_address(context, builder, *call), align=4, typ=_VECTOR)

    return _LANES(array, types.intp), build


@intrinsic
def store(typing: Any, array: Any, row: Any, values: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)

    return types.void(array, types.intp, _LANES), build


@intrinsic
def add_scaled(typing: Any, total: Any, factor: Any, values: Any) -> Any:
    """total + factor * values"""
    return _LANES(_LANES, types.float32, _LANES), _code(
        lambda builder, t, f, v: _call(builder, "fmuladd", _VECTOR, _repeated(builder, f), v, t)
    )


@intrinsic
def gated(typing: Any, gate: Any, values: Any) -> Any:
    """The values, but 0 where the gate is 0 or less. A gate of NaN is open, so that divergence shows."""
    return _LANES(_LANES, _LANES), _code(
        lambda builder, g, v: builder.select(builder.fcmp_ordered("<=", g, _VECTOR(None)), _VECTOR(None), v)
    )


@intrinsic
def dot(typing: Any, left: Any, right: Any) -> Any:
    return types.float32(_LANES, _LANES), _code(
        lambda builder, a, b: _call(
            builder, "vector.reduce.fadd", _FLOAT, _FLOAT(0), builder.fmul(a, b), fastmath=("reassoc",)
        )
    )
