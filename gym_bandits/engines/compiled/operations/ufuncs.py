"""Arithmetic on arrays. It calls NumPy's own loops, so every last digit is NumPy's."""

import itertools
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.np.numpy_support import as_dtype, from_dtype

from gym_bandits.engines.compiled.operations import arrays, blocks, forms, scalars
from gym_bandits.engines.compiled.operations.arrays import as_array, contiguous
from gym_bandits.engines.compiled.operations.blocks import (
    Block,
    block_of,
    dtype_of,
    each,
    filled,
    is_array,
    ndim,
)
from gym_bandits.engines.compiled.refusing import Refusal
from gym_bandits.engines.compiled.values import (
    BOOL,
    DTYPES,
    F64,
    FLOAT,
    I64,
    INT,
    Code,
    Site,
    Type,
    Value,
    absent,
    constant,
    flat,
    is_number,
    listed,
)

_PROMOTES_BY_VALUE = np.lib.NumpyVersion(np.__version__) < "2.0.0"


def _dtypes(operand: Value) -> list[Any]:
    """Return what NumPy may take it for. A list of ints and floats may still hold only ints."""
    if is_array(operand) and not operand.kinds:
        return [as_dtype(dtype_of(operand))]
    adapts = () if is_array(operand) else (int, float)
    return [kind if kind in adapts else np.dtype(kind) for kind in operand.kinds]


def _operand(arg: Value) -> Value:
    if not isinstance(arg.type, types.List):
        return as_array(arg)
    array = arrays.as_numbers(arg)
    return array if arg.is_usual else Value(array.type, array.emit, flat(arg.kinds))


def _loop_types(ufunc: np.ufunc, operands: list[Value]) -> list[Type]:
    """Return the dtypes that NumPy computes in. Python's own numbers adapt to arrays."""
    choices = [_dtypes(operand) for operand in operands]
    mixes = [
        mix if any(isinstance(kind, np.dtype) for kind in mix) else tuple(map(np.dtype, mix))
        for mix in itertools.product(*choices)
    ]
    try:
        loops = {ufunc.resolve_dtypes((*mix, None)) for mix in mixes}
    except TypeError:
        loops = set()
    if len(loops) > 1:
        raise Refusal(
            f"the dtype of np.{ufunc.__name__} depends on a number's Python type, so use float()"
        )
    if not loops or not set(loop := loops.pop()) <= set(DTYPES):
        raise Refusal(f"np.{ufunc.__name__} does not compile for {listed(*operands)}")
    numbers = {dtype_of(v) for v in operands if not is_array(v)}
    dtypes = set(map(dtype_of, operands))
    if _PROMOTES_BY_VALUE and numbers and len(dtypes) > 1 and dtypes - {BOOL, INT, FLOAT}:
        raise Refusal(
            "before NumPy 2, the dtype of a small dtype and a number depends on its value"
        )
    return list(map(from_dtype, loop))


def _layout(operands: list[Value]) -> str:
    matrices = [operand.type for operand in operands if ndim(operand) > 1]
    return "F" if matrices and all(m.layout == "F" and m.ndim == 2 for m in matrices) else "C"


def _broadcast(site: Site, operands: list[Value], layout: str) -> tuple[list[Block], list[Code]]:
    inputs = [block_of(site, operand) for operand in operands]
    shape = blocks.common_shape(site, inputs)
    inputs = [blocks.spread(site, block, shape) for block in inputs]
    if layout == "C":
        blocks.require_row_order(site, *inputs)
    elif len(operands) > 1:  # a single row or column would leave the order to the others
        for matrix in (block_of(site, operand) for operand in operands if ndim(operand) > 1):
            for own, wanted in zip(matrix.shape, shape, strict=True):
                blocks.require_equal(site, own, wanted)
    return inputs, shape


def apply(ufunc: np.ufunc, *args: Value) -> Value:
    if len(args) != ufunc.nin:
        raise Refusal(f"np.{ufunc.__name__} compiles only with {ufunc.nin} arguments")
    operands = [_operand(arg) for arg in args]
    *dtypes, result = _loop_types(ufunc, operands)
    operands = [
        v if dtype_of(v) == t else arrays.cast(v, t) for v, t in zip(operands, dtypes, strict=True)
    ]
    if ufunc is np.sqrt and operands[0].type == FLOAT:  # exact everywhere, and so common
        return Value(
            FLOAT,
            lambda site: site.call("llvm.sqrt.f64", F64, site[operands[0]]),
            frozenset({np.float64}),
        )
    if ufunc is np.power and isinstance(result, types.Integer):
        operands[1] = forms.not_negative(operands[1], apply(np.less, operands[1], constant(0)))
    layout = _layout(operands)

    def prepare(site: Site) -> Any:
        inputs, shape = _broadcast(site, operands, layout)
        everything = [(yield shape), *inputs]
        with each(site, *(block.without_last(min(1, len(shape))) for block in everything)) as (
            out,
            *rows,
        ):
            strides = [block.strides[-1] if shape else I64(0) for block in (*inputs, everything[0])]
            blocks.run_loop(site, ufunc, [*rows, out], shape[-1:] or [I64(1)], strides)

    return filled(blocks.array_type(result, max(map(ndim, operands)), layout), prepare)


def in_place(ufunc: np.ufunc, target: Value, operand: Value) -> Value:
    result = apply(ufunc, target, operand)
    if not np.can_cast(as_dtype(dtype_of(result)), as_dtype(dtype_of(target)), "same_kind"):
        raise Refusal(f"an array of {dtype_of(target)} cannot take {dtype_of(result)} in place")
    return arrays.assigned(target, result)


def where(condition: Value, x: Value, y: Value) -> Value:
    dtype = _loop_types(np.maximum, options := [as_array(x), as_array(y)])[-1]
    operands = [arrays.cast(as_array(condition), BOOL), *options]
    if not any(map(is_array, operands)):
        raise Refusal("np.where of single numbers does not compile, so use if and else")

    def prepare(site: Site) -> Any:
        inputs, shape = _broadcast(site, operands, "C")
        with each(site, (yield shape), *inputs) as (out, test, *both):
            numbers = (scalars.convert(site, b.load(site), b.dtype, dtype) for b in both)
            out.store(site, site.builder.select(test.load(site), *numbers))

    return filled(types.Array(dtype, max(map(ndim, operands)), "C"), prepare)


def reduce(
    ufunc: np.ufunc, a: Value, axis: Value | None = None, *, keepdims: Value | None = None
) -> Value:
    a = as_array(a)
    if not is_array(a):
        raise Refusal(f"{a.type} is used as an array")
    dtype = from_dtype(ufunc.reduce(np.ones(1, as_dtype(dtype_of(a)))).dtype)
    if (
        ndim(a) > 1
        and a.type.layout != "C"
        and isinstance(dtype, types.Float)
        and ufunc.identity is not None
    ):
        raise Refusal("a sum over part of a matrix rounds in another order, so copy() it first")
    source = contiguous(a, INT if dtype == types.uint64 else dtype)
    first, last = reduced_axes(a, axis)
    kept = 0 if keepdims is None or not keepdims.literal("keepdims") else last - first
    if dtype == types.uint64:
        raise Refusal("a sum of unsigned integers does not compile")

    def prepare(site: Site) -> Any:
        builder, block = site.builder, block_of(site, source)
        parts = block.shape[:first], block.shape[first:last], block.shape[last:]
        outer, count, inner = (blocks.size_of(site, part) for part in parts)
        if ufunc.identity is None:
            site.require(
                cgutils.is_not_null(builder, count), "an empty array has no maximum or minimum"
            )
        out = yield [*parts[0], *[I64(1)] * kept, *parts[2]]
        item = I64(as_dtype(dtype).itemsize)
        row = builder.mul(inner, item)
        totals = out._replace(shape=[outer, inner], strides=[row, item])
        starts = block._replace(shape=[outer, inner], strides=[builder.mul(count, row), item])
        with each(site, totals, starts) as (total, start):
            total.store(
                site,
                start.load(site)
                if ufunc.identity is None
                else site.context.get_constant(dtype, ufunc.identity),
            )
        # NumPy adds along the last axis in pairs, and along others one row at a time.
        is_last = builder.icmp_signed("==", inner, I64(1))
        calls = builder.select(is_last, I64(1), count)
        totals, starts = (
            b._replace(shape=[outer, calls], strides=[b.strides[0], step])
            for b, step in ((totals, I64(0)), (starts, row))
        )
        with each(site, totals, starts) as (total, start):
            step = builder.select(is_last, I64(0), item)
            blocks.run_loop(
                site,
                ufunc,
                [total, start, total],
                [builder.select(is_last, count, inner)],
                [step, item, step],
            )

    return filled(blocks.array_type(dtype, ndim(a) - (last - first) + kept), prepare)


def extreme(
    ufunc: np.ufunc, a: Value, axis: Value | None = None, *, keepdims: Value | None = None
) -> Value:
    """Of a list that may hold ints or floats, the largest member may be either."""
    if isinstance(a.type, types.List) and is_number(a.type.dtype) and not (axis or keepdims):
        found = reduce(ufunc, arrays.as_numbers(a))
        return Value(found.type, found.emit, frozenset(np.dtype(kind).type for kind in a.kinds))
    return reduce(ufunc, a, axis, keepdims=keepdims)


def reduced_axes(a: Value, axis: Value | None) -> tuple[int, int]:
    if axis is None or absent(axis):
        return 0, ndim(a)
    if not -ndim(a) <= axis.literal("axis") < ndim(a):
        raise Refusal("the axis is out of range")
    return (first := axis.literal("axis") % ndim(a)), first + 1
