"""A number type for compiled code that holds one value for each of `WIDTH` samples.

Samples share a mesh, so they run the same operations on different numbers. Code written with
`Lanes` reads as if for one sample, and each operation is one vector instruction. A lane array is
`(rows, WIDTH)`; `load` and `store` move a row, without bounds checks.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from ucqlab.arguments import Floats
from ucqlab.compiled import compiled

WIDTH = 8
type Lanes = Any

_VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


_lanes = _LanesType()


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def _as_vector(context: Any, builder: Any, value: Any, numba_type: Any) -> Any:
    """Lanes as they are, or a plain number repeated in every lane."""
    if numba_type == _lanes:
        return value
    scalar = context.cast(builder, value, numba_type, types.float64)
    first = builder.insert_element(_VECTOR(ir.Undefined), scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WIDTH)([0] * WIDTH))


def _row_pointer(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    row = context.cast(builder, values[1], signature.args[1], types.intp)
    return builder.gep(builder.bitcast(data, _VECTOR.as_pointer()), [row], inbounds=True)


@intrinsic
def load(_: Any, array: Any, row: Any) -> Any:
    """`array[row]` of a lane array."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_row_pointer(context, builder, signature, values), align=8)

    return _lanes(array, row), generate


@intrinsic
def store(_: Any, array: Any, row: Any, value: Any) -> Any:
    """`array[row] = value` for a lane array; `value` is lanes or a plain number."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = _as_vector(context, builder, values[2], signature.args[2])
        builder.store(vector, _row_pointer(context, builder, signature, values), align=8)
        return context.get_dummy_value()

    return types.void(array, row, value), generate


def _elementwise(emit: Callable[..., Any]) -> Callable[..., Any]:
    """The code generator that applies `emit(builder, *vectors)` to lanes or plain numbers."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values, signature.args, strict=True)
        return emit(builder, *(_as_vector(context, builder, *pair) for pair in pairs))

    return generate


@intrinsic
def repeat(_: Any, value: Any) -> Any:
    """A plain number in every lane."""
    return _lanes(value), _elementwise(lambda _, vector: vector)


@intrinsic
def sqrt(_: Any, value: Any) -> Any:
    """The square root; NaN in the lanes that are negative."""

    def emit(builder: Any, vector: Any) -> Any:
        kind = ir.FunctionType(_VECTOR, [_VECTOR])
        root = cgutils.get_or_insert_function(builder.module, kind, f"llvm.sqrt.v{WIDTH}f64")
        return builder.call(root, [vector])

    return _lanes(value), _elementwise(emit)


@intrinsic
def choose(_: Any, test: Any, if_positive: Any, otherwise: Any) -> Any:
    """`if_positive` in the lanes where `test` > 0, and `otherwise` in the rest."""

    def emit(builder: Any, tested: Any, first: Any, second: Any) -> Any:
        is_positive = builder.fcmp_ordered(">", tested, _VECTOR([0.0] * WIDTH))
        return builder.select(is_positive, first, second)

    return _lanes(test, if_positive, otherwise), _elementwise(emit)


@intrinsic
def largest(_: Any, value: Any) -> Any:
    """The largest lane, as a plain number. NaN lanes are passed over."""

    def emit(builder: Any, vector: Any) -> Any:
        kind = ir.FunctionType(ir.DoubleType(), [_VECTOR])
        name = f"llvm.vector.reduce.fmax.v{WIDTH}f64"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), [vector])

    return types.float64(value), _elementwise(emit)


@intrinsic
def total(_: Any, value: Any) -> Any:
    """The sum of the lanes, as a plain number."""

    def emit(builder: Any, vector: Any) -> Any:
        kind = ir.FunctionType(ir.DoubleType(), [ir.DoubleType(), _VECTOR])
        name = f"llvm.vector.reduce.fadd.v{WIDTH}f64"
        add = cgutils.get_or_insert_function(builder.module, kind, name)
        return builder.call(add, [ir.DoubleType()(-0.0), vector], fastmath=("reassoc",))

    return types.float64(value), _elementwise(emit)


def _define_arithmetic(instruction: str, *operators: Callable[..., Any]) -> None:
    def emit(builder: Any, left: Any, right: Any) -> Any:
        return getattr(builder, instruction)(left, right, flags=("contract",))

    @intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        return _lanes(left, right), _elementwise(emit)

    def implement(left, right):  # type: ignore[no-untyped-def]  # Numba compares the signatures
        return (lambda left, right: apply(left, right)) if _lanes in (left, right) else None

    for each in operators:
        overload(each)(implement)


_define_arithmetic("fadd", operator.add, operator.iadd)
_define_arithmetic("fsub", operator.sub, operator.isub)
_define_arithmetic("fmul", operator.mul, operator.imul)
_define_arithmetic("fdiv", operator.truediv, operator.itruediv)


def grouped(values: Any, fill: float = 0) -> Any:
    """`(elements, ...)` values as `(groups, ..., lanes)`, with the last group filled up."""
    padding = [(0, -len(values) % WIDTH)] + [(0, 0)] * (values.ndim - 1)
    padded = np.pad(values, padding, constant_values=fill)
    return np.ascontiguousarray(np.moveaxis(padded.reshape(-1, WIDTH, *values.shape[1:]), 1, -1))


@compiled
def empty(rows: int) -> Floats:
    """An uninitialised lane array whose rows each fill one cache line."""
    buffer = np.empty((rows + 1) * WIDTH)
    skip = -(np.intp(buffer.ctypes.data) // 8) % WIDTH
    return buffer[skip : skip + rows * WIDTH].reshape(rows, WIDTH)


@compiled
def gather(samples: Floats, start: int, array: Floats) -> None:
    """Fill a lane array from `samples[start : start + WIDTH]`, repeating the last if it ends."""
    for lane in range(WIDTH):
        sample = samples[min(start + lane, len(samples) - 1)]
        for row in range(len(sample)):
            array[row, lane] = sample[row]
