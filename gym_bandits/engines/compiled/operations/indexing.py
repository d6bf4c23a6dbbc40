"""Reading and setting members of arrays, lists and tuples."""

import operator
from dataclasses import replace
from typing import Any

import numpy as np
from numba import types

from gym_bandits.engines.compiled import lists
from gym_bandits.engines.compiled.calls import by_numba
from gym_bandits.engines.compiled.operations import blocks, scalars
from gym_bandits.engines.compiled.operations.arrays import (
    as_array,
    assigned,
    copied,
    full_of,
    in_row_order,
    integer,
    require_writable,
    shape_of,
)
from gym_bandits.engines.compiled.operations.blocks import (
    dtype_of,
    is_array,
    ndim,
)
from gym_bandits.engines.compiled.operations.forms import form
from gym_bandits.engines.compiled.refusing import Refusal
from gym_bandits.engines.compiled.values import (
    BOOL,
    I64,
    INT,
    Code,
    Site,
    Value,
    constant,
    is_number,
    joined,
    tuple_of,
)


def _is_basic(index: Value) -> bool:
    parts = list(index.items()) if isinstance(index.type, types.BaseTuple) else [index]
    for part in parts:
        if is_number(part.type):
            integer(part)
    simple = types.Integer | types.SliceType | types.NoneType
    return all(
        (isinstance(part.type, simple) and not isinstance(part.exact_type, types.Optional))
        or isinstance(part.type, types.Integer)
        for part in parts
    )


def _rows(a: Value, index: Value) -> Value:
    """Return the positions that a mask or a list of indices picks on the first axis."""
    index = index if isinstance(index.type, types.BaseTuple) else as_array(index)
    if ndim(index) != 1 or isinstance(dtype_of(index), types.Float):
        raise Refusal(f"indexing by {index.type} does not compile")
    return _masked(a, index) if dtype_of(index) == BOOL else copied(index, INT)


def getitem(a: Value, index: Value) -> Value:
    if isinstance(a.type, types.BaseTuple) and isinstance(index.exact_type, types.IntegerLiteral):
        member: int = index.literal("an index")
        if not -len(a.type) <= member < len(a.type):
            raise Refusal("an index is out of range")
        return list(a.items())[member]
    if isinstance(a.type, types.UniTuple):
        kinds = a.kinds[0]
        for more in a.kinds:
            kinds = joined(kinds, more)
        return by_numba(operator.getitem, a, _in_range(a, index), kinds=kinds)
    if isinstance(a.type, types.List) and isinstance(index.type, types.SliceType):
        return replace(by_numba(operator.getitem, a, index, kinds=a.kinds), is_new=True)
    if isinstance(a.type, types.List):
        return by_numba(operator.getitem, a, _in_range(a, index), kinds=a.kinds)
    if not is_array(a):
        raise Refusal(f"indexing {a.type} does not compile")
    if not _is_basic(index):
        return taken(in_row_order(a), _rows(a, index))
    result = by_numba(operator.getitem, a, index)
    if is_array(result) and ndim(result) == 0:
        raise Refusal("an array without dimensions does not compile")
    return Value(result.type, result.emit, blocks.numpy_kinds(result.type))


def _in_range(sequence: Value, index: Value) -> Value:
    position, length = integer(index), by_numba(len, sequence)

    def emit(site: Site) -> Code:
        builder, i, n = site.builder, site[position], site[length]
        i = builder.select(builder.icmp_signed("<", i, I64(0)), builder.add(i, n), i)
        site.require(builder.icmp_unsigned("<", i, n), "an index is out of range")
        return i

    return Value(INT, emit)


def setitem(a: Value, index: Value, value: Value) -> Value:
    if isinstance(a.type, types.List):
        return by_numba(operator.setitem, a, _in_range(a, index), lists.as_member(a, value))
    require_writable(a)
    if not _is_basic(index):
        return _put(a, _rows(a, index), copied(as_array(value)))
    target = getitem(a, index)
    if is_array(target):
        return assigned(target, copied(as_array(value, dtype_of(a))))  # in case that they overlap
    return by_numba(operator.setitem, a, index, scalars.converted(value, dtype_of(a)))


def _rows_like(a: Any, count: Any) -> Any:
    _, *inner = shape_of(a).items()
    return full_of(tuple_of(count, *inner), constant(0), dtype_of(a))


@form
def _masked(a: Any, mask: Any) -> Any:
    if len(mask) != len(a):
        raise ValueError("a mask has the wrong length")
    return np.flatnonzero(mask)


@form
def taken(a: Any, rows: Any) -> Any:
    result = _rows_like(a, len(rows))
    for i in range(len(rows)):
        result[i] = a[rows[i]]
    return result


@form
def _put(a: Any, rows: Any, values: Any) -> Any:
    spread = _rows_like(a, len(rows))
    spread[:] = values
    for i in range(len(rows)):
        a[rows[i]] = spread[i]
