"""Functions of NumPy's that are a few other operations, put together as NumPy does."""

import numpy as np
from numba import types
from numba.np.numpy_support import as_dtype, from_dtype
from numpy._core import umath

from gym_bandits.engines.compiled.operations import (
    arrays,
    forms,
    indexing,
    linear_algebra,
    scalars,
    ufuncs,
)
from gym_bandits.engines.compiled.operations.arrays import as_array, as_numbers, flattened
from gym_bandits.engines.compiled.operations.blocks import dtype_of, is_array, ndim
from gym_bandits.engines.compiled.operations.ufuncs import apply
from gym_bandits.engines.compiled.refusing import Refusal
from gym_bandits.engines.compiled.values import BOOL, FLOAT, INT, Value, absent, constant, tuple_of

Option = Value | None


def vector(a: Value) -> Value:
    if ndim(a := as_array(a)) != 1:
        raise Refusal(f"this function compiles for vectors, not for {a.type}")
    return a


def floats(a: Value) -> Value:
    if dtype_of(a := as_numbers(a)) == types.float32:
        raise Refusal("this function does not compile for float32")
    return a if dtype_of(a) == FLOAT else arrays.cast(a, FLOAT)


def zeros(fill: int, shape: Value, dtype: Option = None) -> Value:
    return arrays.full_of(shape, constant(fill), arrays.named_dtype(dtype, FLOAT))


def zeros_like(fill: int, a: Value, dtype: Option = None) -> Value:
    a = arrays.in_row_order(as_array(a))
    return arrays.full_of(
        arrays.shape_of(a), constant(fill), arrays.named_dtype(dtype, dtype_of(a))
    )


def eye(size: Value, /, *, dtype: Option = None) -> Value:
    return forms.with_diagonal_of_ones(zeros(0, tuple_of(size, size), dtype))


def arange(
    first: Value, stop: Option = None, step: Option = None, /, dtype: Option = None
) -> Value:
    bounds = (constant(0), first) if stop is None else (first, stop)
    return arrays.array(forms.arange(*map(arrays.integer, (*bounds, step or constant(1)))), dtype)


def size(a: Value) -> Value:
    return arrays.field_of(a, "nitems", INT) if is_array(a := as_array(a)) else constant(1)


def _count(a: Value, axis: Option) -> Value:
    first, last = ufuncs.reduced_axes(a, axis)
    return size(a) if last - first > 1 else list(arrays.shape_of(a).items())[first]


def mean(a: Value, axis: Option = None, *, keepdims: Option = None) -> Value:
    a = floats(a)
    return apply(np.divide, ufuncs.reduce(np.add, a, axis, keepdims=keepdims), _count(a, axis))


def var(a: Value, axis: Option = None, *, ddof: Option = None) -> Value:
    a = floats(a)
    deviations = apply(np.subtract, a, mean(a, axis, keepdims=constant(True)))
    squares = ufuncs.reduce(np.add, apply(np.square, deviations), axis)
    freedom = apply(np.subtract, _count(a, axis), ddof or constant(0))
    return apply(np.divide, squares, apply(np.maximum, freedom, constant(0)))


def std(a: Value, axis: Option = None, *, ddof: Option = None) -> Value:
    return apply(np.sqrt, var(a, axis, ddof=ddof))


def norm(x: Value, *, axis: Option = None) -> Value:
    x = floats(x)
    if not absent(axis):
        return apply(np.sqrt, ufuncs.reduce(np.add, apply(np.multiply, x, x), axis))
    numbers = flattened(arrays.in_row_order(x))
    return apply(np.sqrt, linear_algebra.dot(numbers, numbers))


def outer(a: Value, b: Value) -> Value:
    return apply(
        np.multiply, arrays.reshaped(flattened(a), constant(-1), constant(1)), flattened(b)
    )


def clip(a: Value, a_min: Value, a_max: Value) -> Value:
    if not is_array(a := as_array(a)):
        # A float among the bounds makes a float, whichever Python type the number has.
        widens = FLOAT in (a_min.type, a_max.type) and a_min.is_usual and a_max.is_usual
        a = arrays.copied(a, dtype_of(a) if widens else arrays.settled_dtype(a))
    if absent(a_min) or absent(a_max):
        return apply(np.minimum, a, a_max) if absent(a_min) else apply(np.maximum, a, a_min)
    return apply(umath.clip, a, a_min, a_max)  # type: ignore[attr-defined]


def argmax(a: Value) -> Value:
    return forms.argmax(_widened(flattened(as_numbers(a))))


def argmin(a: Value) -> Value:
    a = _widened(flattened(as_numbers(a)))
    return forms.argmax(apply(np.negative if dtype_of(a) == FLOAT else np.invert, a))


def _widened(a: Value) -> Value:
    return arrays.copied(a, FLOAT) if dtype_of(a) == types.float32 else a


def argsort(a: Value, *, kind: Option = None) -> Value:
    stable = kind is not None and kind.literal("kind") in ("stable", "mergesort")
    return forms.argsort(_widened(vector(as_numbers(a))), constant(stable))


def sort(a: Value) -> Value:
    return indexing.taken(vector(a), argsort(a, kind=constant("stable")))


def cumsum(a: Value) -> Value:
    dtype = from_dtype(np.cumsum(np.ones(1, as_dtype(dtype_of(a := flattened(a))))).dtype)
    return forms.cumsum(arrays.copied(a, dtype))


def searchsorted(a: Value, v: Value, side: Option = None) -> Value:
    sides = {"left": False, "right": True}
    if (name := "left" if side is None else side.literal("side")) not in sides:
        raise Refusal("side must be left or right")
    return forms.searchsorted(vector(a), v, constant(sides[name]))


def count_nonzero(a: Value) -> Value:
    truths = arrays.copied(as_array(a), BOOL)
    return scalars.converted(ufuncs.reduce(np.add, truths) if is_array(truths) else truths, INT)


def nonzero(a: Value) -> Value:
    return tuple_of(forms.flatnonzero(vector(a)))


def where(condition: Value, /, *options: Value) -> Value:
    return ufuncs.where(condition, *options) if options else nonzero(condition)
