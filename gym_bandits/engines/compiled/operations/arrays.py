"""Making and copying arrays."""

from typing import Any

import numpy as np
from numba import types
from numba.np.numpy_support import from_dtype

from gym_bandits.engines.compiled.calls import numba_method
from gym_bandits.engines.compiled.operations import blocks, forms, scalars
from gym_bandits.engines.compiled.operations.blocks import (
    block_of,
    dtype_of,
    each,
    filled,
    is_array,
    ndim,
)
from gym_bandits.engines.compiled.operations.forms import form
from gym_bandits.engines.compiled.refusing import Refusal
from gym_bandits.engines.compiled.values import (
    DTYPES,
    FLOAT,
    I64,
    INT,
    WIDE,
    Code,
    Site,
    Type,
    Value,
    absent,
    constant,
    flat,
    is_number,
    listed,
    tuple_of,
)


def named_dtype(dtype: Value | None, default: Type) -> Type:
    if dtype is None or absent(dtype):
        return default
    if isinstance(dtype.type, types.DType):
        return dtype.type.dtype
    name = getattr(getattr(dtype.type, "operation", None), "dtype", None) or dtype.literal("dtype")
    if np.dtype(name) not in DTYPES:
        raise Refusal(f"arrays of {name} do not compile")
    return from_dtype(np.dtype(name))


def settled_dtype(value: Value) -> Type:
    """Return the dtype that NumPy gives to a value, which must not vary from call to call."""
    if is_array(value):
        return value.type.dtype
    dtypes = {np.dtype(kind) for kind in flat(value.kinds)}
    if len(dtypes) != 1:
        raise Refusal("an array's dtype depends on whether a number is an int, so use float()")
    return from_dtype(dtypes.pop())


def integer(value: Value) -> Value:
    if not isinstance(value.type, types.Integer) or value.kinds & {bool, np.bool_}:
        raise Refusal(
            f"an index or a size may be {'a boolean' if value.type == INT else value.type}"
        )
    return scalars.converted(value, INT)


def lengths(shape: Value) -> list[Value]:
    return [*map(integer, shape.items() if isinstance(shape.type, types.BaseTuple) else [shape])]


def checked_shape(site: Site, sizes: list[Value]) -> list[Code]:
    for size in site.each(sizes):
        site.require(site.builder.icmp_signed(">=", size, I64(0)), "an array's size is negative")
    return site.each(sizes)


def _copy(site: Site, target: blocks.Block, source: blocks.Block) -> None:
    with each(site, target, source) as (to, start):
        to.store(site, scalars.convert(site, start.load(site), start.dtype, to.dtype))


def full(shape: Value, fill_value: Value, dtype: Value | None = None) -> Value:
    return full_of(
        shape, fill_value, settled_dtype(fill_value) if absent(dtype) else named_dtype(dtype, None)
    )


def full_of(shape: Value, fill_value: Value, dtype: Type) -> Value:
    sizes = lengths(shape)
    if not sizes or ndim(fill_value) > len(sizes) or not is_number(dtype_of(fill_value)):
        raise Refusal(f"an array cannot be filled with {fill_value.type}")

    def prepare(site: Site) -> Any:
        source = block_of(site, fill_value)
        _copy(site, (yield checked_shape(site, sizes)), source)

    return filled(types.Array(dtype, len(sizes), "C"), prepare)


def field_of(array: Value, name: str, kind: Type) -> Value:
    def emit(site: Site) -> Code:
        return getattr(
            site.context.make_array(array.type)(site.context, site.builder, site[array]), name
        )

    return Value(kind, emit)


def shape_of(array: Value) -> Value:
    if not is_array(array):
        raise Refusal(f"{array.type} is used as an array")
    return field_of(array, "shape", types.UniTuple(INT, ndim(array)))


def copied(a: Value, dtype: Type = None, layout: str = "C") -> Value:
    def prepare(site: Site) -> Any:
        source = block_of(site, a)
        _copy(site, (yield source.shape), source)

    return filled(blocks.array_type(dtype or dtype_of(a), ndim(a), layout), prepare)


def in_row_order(a: Value) -> Value:
    def emit(site: Site) -> Code:
        blocks.require_row_order(site, block_of(site, a))
        return site.borrowed(a.type, site[a])

    return Value(a.type, emit) if ndim(a) > 1 and a.type.layout != "C" else a


def cast(a: Value, dtype: Type) -> Value:
    """Return a copy of this dtype, in the order that NumPy would keep."""
    if is_array(a) and a.type.layout == "F":
        return copied(a, dtype, "F")
    return copied(in_row_order(a), dtype)


def contiguous(a: Value, dtype: Type = None) -> Value:
    a = as_array(a)
    fits = is_array(a) and a.type.layout == "C" and dtype in (None, a.type.dtype)
    return a if fits else copied(a, dtype)


def as_array(a: Value, dtype: Type = None) -> Value:
    """Turn a list, a tuple or a range into an array. Leave an array or a number as it is."""
    if isinstance(a.type, types.BaseTuple) and len(a.type):
        rows = [as_array(item, dtype) for item in a.items()]
        if dtype is None and any(
            row.type == FLOAT and row.kinds <= {float, np.float64} for row in rows
        ):
            dtype = FLOAT
        dtype = dtype or from_dtype(np.result_type(*(str(settled_dtype(row)) for row in rows)))
        return _stacked(tuple_of(*(copied(row, dtype) for row in rows)))
    if isinstance(a.type, types.List):
        if not (a.is_usual or dtype):
            raise Refusal(
                "an array's dtype depends on whether a list holds ints, so write 0.0 for 0"
            )
        return _stacked(a)
    if isinstance(a.type, types.RangeType):
        return _stacked(forms.listed(a))
    if not is_number(dtype_of(a)):
        raise Refusal(f"{a.type} is used as an array")
    return a


def as_numbers(a: Value) -> Value:
    """Return an array for a use to which it is all one whether NumPy's holds ints or floats."""
    is_list = isinstance(a.type, types.List) and is_number(a.type.dtype)
    return _stacked(a) if is_list and a.kinds <= WIDE else as_array(a)


def array(object: Value, dtype: Value | None = None, copies: bool = True) -> Value:
    wanted = named_dtype(dtype, None)
    result = as_array(object, wanted)
    if not is_array(result):
        raise Refusal("an array without dimensions does not compile")
    if (copies and result is object) or wanted not in (None, dtype_of(result)):
        return cast(result, wanted)
    return result


def reshaped(a: Value, *shape: Value) -> Value:
    sizes = lengths(shape[0] if len(shape) == 1 else tuple_of(*shape))
    if not is_array(a) or a.type.layout != "C":  # whether NumPy copies would depend on the strides
        raise Refusal("reshape compiles only for a contiguous array")
    return numba_method("reshape", a, tuple_of(*sizes))


def flattened(a: Value) -> Value:
    a = contiguous(a)
    return a if ndim(a) == 1 else reshaped(a, field_of(a, "nitems", INT))


def require_writable(a: Value) -> None:
    if not is_array(a):
        raise Refusal(f"it changes {a.type} in place")
    if not a.type.mutable:
        raise Refusal("it changes an array that is read-only, global or shared by its class")


def assigned(target: Value, source: Value) -> Value:
    """Copy `source`, which does not overlap `target`, and return `target`."""
    require_writable(target)
    if ndim(source) > ndim(target):
        raise Refusal(f"the dimensions of {listed(target, source)} do not match")

    def emit(site: Site) -> Code:
        _copy(site, block_of(site, target), block_of(site, source))
        return site.borrowed(target.type, site[target])

    return Value(target.type, emit)


def _room_for(count: Value, row: Value) -> Any:
    """Return an array with room for so many rows, or numbers, like this one."""
    if not is_number(dtype_of(row)):
        raise Refusal(f"an array of {row.type} does not compile")
    inner = shape_of(row).items() if is_array(row) else ()
    return full_of(tuple_of(count, *inner), constant(0), dtype_of(row))


@form
def _stacked(items: Any) -> Any:
    result = _room_for(len(items), items[0])  # type: ignore[arg-type]
    for i in range(len(items)):
        if np.size(items[i]) != np.size(items[0]):
            raise ValueError("the rows of an array differ in length")
        result[i] = items[i]
    return result
