"""NumPy's PCG64 generator, inlined. Gymnasium draws an environment's noise from one.

Its state is five words: two for the state and two for the increment, low first, and then the
unused half of a 32-bit draw, as in `sfc64`. The samplers reach it through that module.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils

from gym_bandits.engines.compiled.seeding import PCG64_MULTIPLIER
from gym_bandits.engines.compiled.values import F64, I64, POINTER, Code
from gym_bandits.engines.streams import Seeds

STATE = ir.ArrayType(I64, 5)
_I32, _I128 = ir.IntType(32), ir.IntType(128)


def is_one(rng: Code) -> bool:
    return bool(rng.type.pointee == STATE)


def generator(words: Seeds) -> np.random.Generator:
    low, high, low_increment, high_increment, spare = words[:5].tolist()
    bits = np.random.PCG64(0)
    bits.state = {
        "bit_generator": "PCG64",
        "state": {"state": high << 64 | low, "inc": high_increment << 64 | low_increment},
        "has_uint32": spare % 2**32,
        "uinteger": spare >> 32,
    }
    return np.random.Generator(bits)


def next_word(builder: Any, rng: Code) -> Code:
    words = [cgutils.gep_inbounds(builder, rng, 0, i) for i in range(4)]
    wide = [builder.zext(builder.load(word), _I128) for word in words]
    state, increment = (builder.or_(wide[i], builder.shl(wide[i + 1], _I128(64))) for i in (0, 2))
    state = builder.add(builder.mul(state, _I128(PCG64_MULTIPLIER)), increment)
    low, high = builder.trunc(state, I64), builder.trunc(builder.lshr(state, _I128(64)), I64)
    builder.store(low, words[0])
    builder.store(high, words[1])
    folded, turn = builder.xor(high, low), builder.lshr(high, I64(58))
    back = builder.and_(builder.neg(turn), I64(63))
    return builder.or_(builder.lshr(folded, turn), builder.shl(folded, back))


def _next_half(builder: Any, rng: Code) -> Code:
    place = cgutils.gep_inbounds(builder, rng, 0, 4)
    spare = builder.load(place)
    with builder.if_then(builder.trunc(spare, ir.IntType(1))):
        builder.store(builder.xor(spare, I64(1)), place)
        builder.ret(builder.trunc(builder.lshr(spare, I64(32)), _I32))
    word = next_word(builder, rng)
    builder.store(builder.or_(builder.and_(word, I64(-(2**32))), I64(1)), place)
    return builder.trunc(word, _I32)


def _next_fraction(builder: Any, rng: Code) -> Code:
    bits = builder.lshr(next_word(builder, rng), I64(11))
    return builder.fmul(builder.sitofp(bits, F64), F64(2.0**-53))


def callback(module: Any, name: str) -> Code:
    """Return a function for NumPy's samplers. NumPy's own lay out the state by platform."""
    returns, body = {
        "next_uint64": (I64, next_word),
        "next_uint32": (_I32, _next_half),
        "next_double": (F64, _next_fraction),
    }[name]
    kind = ir.FunctionType(returns, [POINTER])
    function = cgutils.get_or_insert_function(module, kind, f"gym_bandits_pcg64_{name}")
    if function.is_declaration:
        function.linkage = "linkonce_odr"
        builder = ir.IRBuilder(function.append_basic_block())
        builder.ret(body(builder, builder.bitcast(function.args[0], STATE.as_pointer())))
    return function
