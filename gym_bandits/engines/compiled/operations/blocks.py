"""Walking over arrays and numbers alike, and calling NumPy's own inner loops on them."""

import ctypes
import itertools
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.np import arrayobj
from numba.np.numpy_support import as_dtype

from gym_bandits.engines.compiled.values import I64, POINTER, Code, Site, Type, Value, is_number


class Block(NamedTuple):
    """Numbers in memory. A single number has no dimensions."""

    dtype: Type
    data: Code
    shape: list[Code]
    strides: list[Code]

    def without_last(self, count: int) -> "Block":
        kept = len(self.shape) - count
        return self._replace(shape=self.shape[:kept], strides=self.strides[:kept])

    def load(self, site: Site) -> Code:
        return site.context.unpack_value(site.builder, self.dtype, self._typed(site))

    def store(self, site: Site, number: Code) -> None:
        site.context.pack_value(site.builder, self.dtype, number, self._typed(site))

    def _typed(self, site: Site) -> Code:
        return site.builder.bitcast(self.data, site.context.get_data_type(self.dtype).as_pointer())


def is_array(value: Value) -> bool:
    return isinstance(value.type, types.Array)


def ndim(value: Value) -> int:
    return int(getattr(value.type, "ndim", 0))


def dtype_of(value: Value) -> Type:
    return value.type.dtype if is_array(value) else value.type


def array_type(dtype: Type, dimensions: int, layout: str = "C") -> Type:
    return types.Array(dtype, dimensions, layout) if dimensions else dtype


def block_of(site: Site, value: Value) -> Block:
    if is_array(value):
        return _view(site, value.type, site[value])
    block = _room_for(site, value.type)
    block.store(site, site[value])
    return block


def _room_for(site: Site, dtype: Type) -> Block:
    room = cgutils.alloca_once(site.builder, site.context.get_data_type(dtype))
    return Block(dtype, site.builder.bitcast(room, POINTER), [], [])


def _view(site: Site, kind: Type, code: Code) -> Block:
    array = site.context.make_array(kind)(site.context, site.builder, code)
    shape, strides = (cgutils.unpack_tuple(site.builder, t) for t in (array.shape, array.strides))
    return Block(kind.dtype, site.builder.bitcast(array.data, POINTER), shape, strides)


def filled(kind: Type, prepare: Any) -> Value:
    """Return a new array or NumPy number. `prepare` yields its shape, and is sent its block."""

    def emit(site: Site) -> Code:
        steps = prepare(site)
        shape, code = next(steps), None
        if isinstance(kind, types.Array):
            code = arrayobj._empty_nd_impl(site.context, site.builder, kind, shape)._getvalue()
        block = _room_for(site, kind) if code is None else _view(site, kind, code)
        with suppress(StopIteration):
            steps.send(block)
        return block.load(site) if code is None else code

    return Value(kind, emit, numpy_kinds(kind))


def numpy_kinds(kind: Type) -> frozenset[type]:
    return frozenset([as_dtype(kind).type] if is_number(kind) else [])


def size_of(site: Site, shape: Sequence[Code]) -> Code:
    return reduce(site.builder.mul, shape, I64(1))


def require_equal(site: Site, first: Code, second: Code) -> None:
    site.require(site.builder.icmp_signed("==", first, second), "the shapes of arrays do not match")


def common_shape(site: Site, blocks: Sequence[Block]) -> list[Code]:
    """Return the shape to broadcast to. `spread` checks that each block fits it."""
    builder, shape = site.builder, []
    for lengths in itertools.zip_longest(*(block.shape[::-1] for block in blocks)):
        longest = I64(1)
        for length in filter(None, lengths):
            longest = builder.select(builder.icmp_signed("==", length, I64(1)), longest, length)
        shape.append(longest)
    return shape[::-1]


def spread(site: Site, block: Block, shape: list[Code]) -> Block:
    builder, added = site.builder, len(shape) - len(block.shape)
    strides = [I64(0)] * added
    for own, stride, wanted in zip(block.shape, block.strides, shape[added:], strict=True):
        fits = builder.icmp_signed("==", own, wanted)
        require_equal(site, builder.select(fits, I64(1), own), I64(1))
        strides.append(builder.select(fits, stride, I64(0)))
    return block._replace(shape=shape, strides=strides)


@contextmanager
def each(site: Site, *blocks: Block) -> Iterator[list[Block]]:
    """Loop over the first block's positions, in C order. The others are broadcast to it."""
    builder, shape = site.builder, blocks[0].shape
    alike = [blocks[0], *(spread(site, block, shape) for block in blocks[1:])]
    with cgutils.loop_nest(builder, shape, I64) as position:
        offsets = (
            reduce(builder.add, map(builder.mul, position, b.strides), I64(0)) for b in alike
        )
        yield [
            Block(b.dtype, builder.gep(b.data, [n]), [], [])
            for b, n in zip(alike, offsets, strict=True)
        ]


def require_row_order(site: Site, *blocks: Block) -> None:
    """Give up where NumPy would go by columns, since the order of a later sum would follow."""
    builder = site.builder
    for outer, inner in itertools.combinations(range(len(blocks[0].shape)), 2):
        for_columns = for_rows = cgutils.false_bit
        for block in blocks:
            slow, fast = (_counted_stride(site, block, axis) for axis in (outer, inner))
            votes = builder.and_(
                cgutils.is_not_null(builder, slow), cgutils.is_not_null(builder, fast)
            )
            swapped = builder.icmp_signed("<", slow, fast)
            for_columns = builder.or_(for_columns, builder.and_(votes, swapped))
            for_rows = builder.or_(for_rows, builder.and_(votes, builder.not_(swapped)))
        site.require(
            builder.or_(for_rows, builder.not_(for_columns)),
            "it works on a transposed array, so copy() it first",
        )


def _counted_stride(site: Site, block: Block, axis: int) -> Code:
    builder, stride = site.builder, block.strides[axis]
    length = builder.select(builder.icmp_signed("<", stride, I64(0)), builder.neg(stride), stride)
    return builder.select(builder.icmp_signed("==", block.shape[axis], I64(1)), I64(0), length)


class _Ufunc(ctypes.Structure):
    """The start of `PyUFuncObject`, in NumPy's public C interface."""

    _fields_ = (
        ("head", ctypes.c_byte * object.__basicsize__),
        ("counts", ctypes.c_int * 4),
        ("functions", ctypes.POINTER(ctypes.c_void_p)),
        ("data", ctypes.POINTER(ctypes.c_void_p)),
    )


def run_loop(
    site: Site, ufunc: np.ufunc, blocks: Sequence[Block], lengths: list[Code], strides: list[Code]
) -> None:
    """Call the very loop that NumPy would, with whatever SIMD or BLAS it chose for this CPU."""
    wanted = [as_dtype(block.dtype) for block in blocks]
    loops = [list(map(np.dtype, letters.replace("->", ""))) for letters in ufunc.types]
    index, table, builder = loops.index(wanted), _Ufunc.from_address(id(ufunc)), site.builder
    lists = [block.data for block in blocks], lengths, strides
    pointers = [site.on_stack(cgutils.pack_array(builder, codes)) for codes in lists]
    site.call_address(table.functions[index], ir.VoidType(), *pointers, I64(table.data[index] or 0))
