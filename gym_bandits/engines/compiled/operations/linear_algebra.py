"""Products and factorisations, through the BLAS and LAPACK calls that NumPy makes."""

from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.np.numpy_support import as_dtype, from_dtype
from numpy.linalg import _umath_linalg as lapack

from gym_bandits.engines.compiled.operations import arrays, blocks, forms, ufuncs
from gym_bandits.engines.compiled.operations.blocks import (
    Block,
    block_of,
    dtype_of,
    each,
    filled,
    ndim,
)
from gym_bandits.engines.compiled.refusing import Refusal
from gym_bandits.engines.compiled.values import (
    FLOAT,
    I64,
    Code,
    Site,
    Type,
    Value,
    constant,
    tuple_of,
)

_SVD = vars(lapack).get("svd_f") or vars(lapack)["svd_n_f"]  # its name before NumPy 2.1


def _run(site: Site, ufunc: Any, signature: list[str], operands: list[Block]) -> None:
    """Call a generalised ufunc. `signature` names the last axes of each operand."""
    lengths: dict[str, Code] = {}
    strides = [I64(0)] * len(operands)
    for axes, block in zip(signature, operands, strict=True):
        start = len(block.shape) - len(axes)
        strides += block.strides[start:]
        for axis, length in zip(axes, block.shape[start:], strict=True):
            blocks.require_equal(site, lengths.setdefault(axis, length), length)
    *inputs, out = (b.without_last(len(axes)) for axes, b in zip(signature, operands, strict=True))
    with each(site, out, *inputs) as (result, *matrices):
        blocks.run_loop(site, ufunc, [*matrices, result], [I64(1), *lengths.values()], strides)


def _with_axis(block: Block, position: int) -> Block:
    def inserted(codes: list[Code], code: Code) -> list[Code]:
        return [*codes[:position], code, *codes[position:]]

    return block._replace(
        shape=inserted(block.shape, I64(1)), strides=inserted(block.strides, I64(0))
    )


def _operand(a: Value, dtype: Type, least: int) -> Value:
    if ndim(a) < least:
        raise Refusal(f"{a.type} has too few dimensions")
    return a if dtype_of(a) == dtype else arrays.copied(a, dtype)


def matmul(a: Value, b: Value, /) -> Value:
    a, b = arrays.as_array(a), arrays.as_array(b)
    dtype = from_dtype(np.result_type(as_dtype(dtype_of(a)), as_dtype(dtype_of(b))))
    a, b = _operand(a, dtype, 1), _operand(b, dtype, 1)
    stacked = max(ndim(a), ndim(b), 2) - 2

    def prepare(site: Site) -> Any:
        left, right = block_of(site, a), block_of(site, b)
        rows, columns = left.shape[-2:-1], right.shape[-1:] if ndim(b) > 1 else []
        left, right = (
            left if rows else _with_axis(left, 0),
            right if columns else _with_axis(right, 1),
        )
        out = yield [
            *blocks.common_shape(site, [left.without_last(2), right.without_last(2)]),
            *rows,
            *columns,
        ]
        out = out if rows else _with_axis(out, stacked)
        out = out if columns else _with_axis(out, stacked + 1)
        _run(site, np.matmul, ["nk", "km", "nm"], [left, right, out])

    return filled(blocks.array_type(dtype, stacked + (ndim(a) > 1) + (ndim(b) > 1)), prepare)


def dot(a: Value, b: Value) -> Value:
    both = arrays.as_array(a), arrays.as_array(b)
    if not all(1 <= ndim(operand) <= 2 for operand in both):
        raise Refusal("np.dot compiles for vectors and matrices, so use @ or *")
    return matmul(*map(_as_dot_takes, both))


def _as_dot_takes(a: Value) -> Value:
    """`np.dot` copies part of a matrix or a reversed vector, and so BLAS adds in another order."""
    if a.type.layout == "A" and ndim(a) == 2:
        return arrays.cast(a, dtype_of(a))

    def emit(site: Site) -> Code:
        forwards = site.builder.icmp_signed(">", block_of(site, a).strides[0], I64(0))
        site.require(forwards, "np.dot is given a reversed vector, so use @")
        return site.borrowed(a.type, site[a])

    return Value(a.type, emit) if a.type.layout == "A" else a


def _by_lapack(name: str, signature: list[str], *args: Value) -> Value:
    *inputs, output = signature
    if any(dtype_of(arrays.as_array(arg)) == types.float32 for arg in args):
        raise Refusal("np.linalg does not compile for float32")
    operands = [
        _operand(arrays.as_array(v), FLOAT, len(axes)) for v, axes in zip(args, inputs, strict=True)
    ]
    stacked = max(ndim(v) - len(axes) for v, axes in zip(operands, inputs, strict=True))

    def prepare(site: Site) -> Any:
        given = [block_of(site, operand) for operand in operands]
        outer = blocks.common_shape(
            site, [b.without_last(len(axes)) for b, axes in zip(given, inputs, strict=True)]
        )
        core = given[-1].shape[len(given[-1].shape) - len(output) :]
        site.require(
            cgutils.is_not_null(site.builder, blocks.size_of(site, given[0].shape)),
            "a matrix is empty",
        )
        _run(site, getattr(lapack, name), signature, [*given, (yield [*outer, *core])])

    result = filled(blocks.array_type(FLOAT, stacked + len(output)), prepare)
    return forms.solved(result, ufuncs.apply(np.isnan, result))  # LAPACK's failures come as NaN


def inv(a: Value) -> Value:
    return _by_lapack("inv", ["mm", "mm"], a)


def cholesky(a: Value) -> Value:
    return _by_lapack("cholesky_lo", ["mm", "mm"], a)


def solve(a: Value, b: Value) -> Value:
    dimensions = ndim(arrays.as_array(a)), ndim(arrays.as_array(b))
    if dimensions[0] > 2 and dimensions[0] != dimensions[1]:  # NumPy 2 changed what this means
        raise Refusal("np.linalg.solve compiles for a stack only if both sides are stacks")
    if dimensions[1] == 1:
        return _by_lapack("solve1", ["mm", "m", "m"], a, b)
    return _by_lapack("solve", ["mm", "mn", "mn"], a, b)


def svd(a: Value) -> Value:
    """Return U, the singular values and Vᵀ of a square matrix."""
    if ndim(a) != 2:
        raise Refusal(f"{a.type} is not a matrix")
    matrix, shape = arrays.copied(a, FLOAT), arrays.shape_of(a)
    u, s, vt = (
        arrays.full_of(size, constant(0), FLOAT) for size in (shape, next(shape.items()), shape)
    )
    factors = tuple_of(u, s, vt)

    def emit(site: Site) -> Code:
        operands = [block_of(site, value) for value in (matrix, u, s, vt)]
        _run(site, _SVD, ["mn", "mm", "p", "nn"], operands)
        return site.borrowed(factors.type, site[factors])

    return Value(factors.type, emit)
