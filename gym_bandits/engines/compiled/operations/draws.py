"""The commonest samplers, inlined.

Each takes the case that nearly always holds, in a straight line. Otherwise it leaves the generator
as it was and calls NumPy's own sampler, so both ways draw the same numbers.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba.np.random._constants import ke_double, ki_double, we_double, wi_double

from gym_bandits.engines.compiled import sfc64
from gym_bandits.engines.compiled.values import F64, I64, Code, Site

# The samplers that `self_test` found to round otherwise in this build of NumPy. For Apple
# Silicon, it is compiled to multiply and add in one step.
LEFT_TO_NUMPY: set[str] = set()

_Attempt = Callable[[Code], tuple[Code, Code]]  # from a generator to a draw, and whether it holds


def random(site: Site, rng: Code) -> Code:
    return sfc64.as_fraction(site, sfc64.next_word(site, rng))


def _usually(site: Site, attempt: _Attempt, name: str, rng: Code, *args: Code) -> Code:
    builder = site.builder
    ahead = site.on_stack(builder.load(rng))
    number, holds = attempt(ahead)
    drawn = site.on_stack(number)
    with builder.if_else(holds, likely=True) as (usually, seldom):
        with usually:
            builder.store(builder.load(ahead), rng)
        with seldom:
            builder.store(sfc64.by_numpy(site, name, F64, rng, *args), drawn)
    return builder.load(drawn)


def _ziggurat(
    site: Site, name: str, layer: Code, size: Code, edges: Any, widths: Any
) -> tuple[Code, Code]:
    """Return a point, and whether it lies well inside its layer."""
    builder = site.builder

    def entry(of: str, kind: Any, table: Any) -> Code:
        contents = ir.ArrayType(kind, len(table))(table.tolist())
        stored = site.context.insert_unique_const(builder.module, f"{name}_{of}", contents)
        return builder.load(builder.gep(stored, [I64(0), layer]))

    point = builder.fmul(builder.sitofp(size, F64), entry("widths", F64, widths))
    return point, builder.icmp_signed("<", size, entry("edges", I64, edges))


def _try_normal(site: Site, rng: Code) -> tuple[Code, Code]:
    """The sign counts as part of the layer, which saves NumPy's branch on a coin toss."""
    builder, word = site.builder, sfc64.next_word(site, rng)
    layer = builder.and_(word, I64(0x1FF))
    size = builder.and_(builder.lshr(word, I64(9)), I64(2**52 - 1))
    edges, widths = np.tile(ki_double, 2), np.append(wi_double, -wi_double)
    return _ziggurat(site, "normal", layer, size, edges, widths)


def _try_exponential(site: Site, rng: Code) -> tuple[Code, Code]:
    builder, word = site.builder, sfc64.next_word(site, rng)
    layer, size = builder.and_(builder.lshr(word, I64(3)), I64(0xFF)), builder.lshr(word, I64(11))
    return _ziggurat(site, "exponential", layer, size, ke_double, we_double)


def _try_gamma(site: Site, shape: Code, rng: Code) -> tuple[Code, Code]:
    """Marsaglia and Tsang's first try, with a test that needs no logarithm.

    They take d·r³, with r = 1 + x/√(9d), if ln u < x²/2 + d·(1 − r³ + 3 ln r). The left is at most
    u − 1, and the right at least −x⁴/(108·d·min(r, 1)). The slack covers NumPy's rounding.
    """
    builder = site.builder
    add, times, minus = builder.fadd, builder.fmul, builder.fsub
    d = minus(shape, F64(1 / 3))
    c = builder.fdiv(F64(1), site.call("llvm.sqrt.f64", F64, times(F64(9), d)))
    applies = builder.and_(
        builder.fcmp_ordered(">", shape, F64(1)), builder.fcmp_ordered("<", shape, F64(1e12))
    )
    scale = builder.select(applies, times(F64(108 * 2.0**-53), d), F64(0))
    slack = builder.fptosi(builder.select(applies, times(F64(1e3), shape), F64(0)), I64)
    x, inside = _try_normal(site, rng)
    u = builder.lshr(sfc64.next_word(site, rng), I64(11))  # in units of 2⁻⁵³, like the slack
    r, square = add(F64(1), times(c, x)), times(x, x)
    room = times(scale, builder.sitofp(builder.sub(builder.sub(I64(2**53), slack), u), F64))
    room = times(room, builder.select(builder.fcmp_ordered("<", r, F64(1)), r, F64(1)))
    passes = builder.fcmp_ordered("<", times(square, square), room)
    return times(d, times(times(r, r), r)), builder.and_(inside, passes)


def standard_normal(site: Site, rng: Code) -> Code:
    return _usually(site, partial(_try_normal, site), "standard_normal", rng)


def normal(site: Site, rng: Code, loc: Code, scale: Code) -> Code:
    return site.builder.fadd(loc, site.builder.fmul(scale, standard_normal(site, rng)))


def standard_gamma(site: Site, rng: Code, shape: Code) -> Code:
    builder, drawn = site.builder, site.on_stack(F64(0))
    is_one = builder.icmp_signed("==", *(builder.bitcast(n, I64) for n in (shape, F64(1))))
    attempts = partial(_try_exponential, site), partial(_try_gamma, site, shape)
    with builder.if_else(is_one) as branches:
        for branch, attempt in zip(branches, attempts, strict=True):
            with branch:
                builder.store(_usually(site, attempt, "standard_gamma", rng, shape), drawn)
    return builder.load(drawn)


def beta(site: Site, rng: Code, a: Code, b: Code) -> Code:
    builder, drawn = site.builder, site.on_stack(F64(0))
    by_gammas = builder.or_(*(builder.fcmp_ordered(">", shape, F64(1)) for shape in (a, b)))
    with builder.if_else(by_gammas, likely=True) as (usually, seldom):
        with usually:
            first, second = (standard_gamma(site, rng, shape) for shape in (a, b))
            builder.store(builder.fdiv(first, builder.fadd(first, second)), drawn)
        with seldom:
            builder.store(sfc64.by_numpy(site, "beta", F64, rng, a, b), drawn)
    return builder.load(drawn)


INLINED: dict[str, Callable[..., Code]] = {
    "random": random,
    "standard_normal": standard_normal,
    "normal": normal,
    "standard_gamma": standard_gamma,
    "beta": beta,
}
BUILT_ON = {
    "normal": "standard_normal",
    "standard_gamma": "standard_normal",
    "beta": "standard_gamma",
}
