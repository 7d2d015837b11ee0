"""Loads and updates four neighbouring floats in one instruction each.

Numba vectorizes loops, but not four like statements at a place that is looked up.
Both functions count from the start of a C-ordered float64 array, and check no bounds.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

_VECTOR = ir.VectorType(ir.DoubleType(), 4)
_FOUR = types.UniTuple(types.float64, 4)


def _pointer(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(data, [arguments[1]]), _VECTOR.as_pointer())


def _vector(builder: Any, values: list[Any]) -> Any:
    vector = ir.Constant(_VECTOR, None)
    for lane, value in enumerate(values):
        vector = builder.insert_element(vector, value, ir.IntType(32)(lane))
    return vector


@intrinsic
def _load(typing: Any, array: Any, start: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = builder.load(_pointer(context, builder, signature, arguments), align=8)
        lanes = [builder.extract_element(vector, ir.IntType(32)(k)) for k in range(4)]
        return context.make_tuple(builder, _FOUR, lanes)

    return _FOUR(array, types.intp), emit


@intrinsic
def _add(typing: Any, array: Any, start: Any, factor: Any, values: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = _pointer(context, builder, signature, arguments)
        lanes = [builder.extract_value(arguments[3], k) for k in range(4)]
        term = builder.fmul(
            _vector(builder, [arguments[2]] * 4), _vector(builder, lanes)
        )
        total = builder.fadd(builder.load(pointer, align=8), term)
        builder.store(total, pointer, align=8)
        return context.get_dummy_value()

    return types.void(array, types.intp, types.float64, _FOUR), emit


# load_four(array, start) is array.flat[start : start + 4], as a tuple.
load_four: Any = _load
# add_four(array, start, factor, values) adds factor * values to those four.
add_four: Any = _add
