"""NumPy's SFC64 generator, inlined, and the way to hand it to NumPy's own samplers.

A real `Generator` costs more to make and pass to Numba than a 1,000-step run takes. Here its
state is six words on the stack. Five are laid out as NumPy's: four for the generator, and one for
the unused half of a 32-bit draw. The last is a guess for `argmax`, which is given the generator.
"""

import ctypes
from collections.abc import Iterable
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import models, register_model

from gym_bandits.engines.compiled import pcg64
from gym_bandits.engines.compiled.values import F64, I64, POINTER, Code, Site, Value
from gym_bandits.engines.streams import Seeds

WORDS = 6
_STATE = ir.ArrayType(I64, WORDS)
_NEXT = ("next_uint64", "next_uint32", "next_double", "next_uint64")  # as in NumPy's `bitgen_t`


class Rng(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("Generator")


RNG = Rng()
register_model(Rng)(lambda manager, kind: models.PrimitiveModel(manager, kind, _STATE.as_pointer()))


class PcgRng(Rng):
    def __init__(self) -> None:
        types.Type.__init__(self, "Generator(PCG64)")


PCG = PcgRng()
register_model(PcgRng)(
    lambda manager, t: models.PrimitiveModel(manager, t, pcg64.STATE.as_pointer())
)


def link_to_numpy(samplers: Iterable[str]) -> None:
    """Give NumPy's C functions names, by which code from the disk cache finds them too."""
    library = ctypes.CDLL(np.random._generator.__file__)
    functions = {name: getattr(library, f"random_{name}") for name in samplers}
    functions |= {name: getattr(np.random.SFC64(0).ctypes, name) for name in _NEXT}
    for name, function in functions.items():
        binding.add_symbol(f"gym_bandits_{name}", ctypes.cast(function, ctypes.c_void_p).value)


def words_of(rng: np.random.Generator) -> Seeds:
    state: Any = rng.bit_generator.state
    spare = state["uinteger"] << 32 | state["has_uint32"]
    return np.append(state["state"]["state"], np.array([spare, 0], np.uint64))


def set_words(rng: np.random.Generator, words: Seeds) -> None:
    spare, has_spare = divmod(int(words[4]), 2**32)
    rest = {"state": {"state": words[:4]}, "has_uint32": has_spare, "uinteger": spare}
    rng.bit_generator.state = {**rng.bit_generator.state, **rest}


def stream(site: Site, seeds: Value, row: int) -> Code:
    """Make a generator from a copy of a row of `WORDS` words."""
    builder = site.builder
    data = site.context.make_array(seeds.type)(site.context, builder, site[seeds]).data
    words = builder.bitcast(builder.gep(data, [I64(WORDS * row)]), _STATE.as_pointer())
    return cgutils.alloca_once_value(builder, builder.load(words))


def _words(site: Site, rng: Code) -> list[Code]:
    return [cgutils.gep_inbounds(site.builder, rng, 0, i) for i in range(4)]


def last_leader(site: Site, rng: Code) -> Code:
    return cgutils.gep_inbounds(site.builder, rng, 0, WORDS - 1)


def upcoming(site: Site, rng: Code) -> Code:
    if pcg64.is_one(rng):
        return pcg64.next_word(site.builder, site.on_stack(site.builder.load(rng)))
    a, b, _, counter = map(site.builder.load, _words(site, rng))
    return site.builder.add(site.builder.add(a, b), counter)


def next_word(site: Site, rng: Code) -> Code:
    if pcg64.is_one(rng):
        return pcg64.next_word(site.builder, rng)
    builder, words, drawn = site.builder, _words(site, rng), upcoming(site, rng)
    _, b, c, counter = map(builder.load, words)
    rotated = builder.or_(builder.shl(c, I64(24)), builder.lshr(c, I64(40)))
    builder.store(builder.xor(b, builder.lshr(b, I64(11))), words[0])
    builder.store(builder.mul(c, I64(9)), words[1])
    builder.store(builder.add(rotated, drawn), words[2])
    builder.store(builder.add(counter, I64(1)), words[3])
    return drawn


def as_fraction(site: Site, word: Code) -> Code:
    builder = site.builder
    return builder.fmul(builder.sitofp(builder.lshr(word, I64(11)), F64), F64(2.0**-53))


def by_numpy(site: Site, name: str, returns: Any, rng: Code, *args: Code) -> Code:
    """Call one of NumPy's samplers. It gets a copy, so that the state can stay in registers."""
    builder = site.builder
    state = site.on_stack(builder.load(rng))
    kind = ir.FunctionType(I64, [POINTER])
    steps = [
        pcg64.callback(builder.module, name)
        if pcg64.is_one(rng)
        else cgutils.get_or_insert_function(builder.module, kind, f"gym_bandits_{name}")
        for name in _NEXT
    ]
    bitgen = site.on_stack(cgutils.make_anonymous_struct(builder, [state, *steps]))
    drawn = site.call(f"gym_bandits_{name}", returns, bitgen, *args)
    builder.store(builder.load(state), rng)
    return drawn
