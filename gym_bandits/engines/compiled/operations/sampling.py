"""The methods of a `Generator`. Each draws the numbers that NumPy's does, mostly by calling it."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from gym_bandits.engines.compiled import sfc64
from gym_bandits.engines.compiled.calls import by_numba
from gym_bandits.engines.compiled.operations import (
    arrays,
    blocks,
    draws,
    forms,
    indexing,
    leader,
    scalars,
)
from gym_bandits.engines.compiled.operations.blocks import block_of, each, filled, ndim
from gym_bandits.engines.compiled.operations.forms import form
from gym_bandits.engines.compiled.operations.linear_algebra import svd
from gym_bandits.engines.compiled.refusing import Refusal
from gym_bandits.engines.compiled.values import (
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
    discarded,
)

# The values that NumPy accepts, or a little less.
_ANY, _NOT_NEGATIVE, _POSITIVE = (-1e300, 1e300), (0.0, 1e300), (5e-324, 1e300)
_Ranges = dict[str, tuple[float, ...]]
_LOCATION: _Ranges = {"loc": (*_ANY, 0.0), "scale": (*_NOT_NEGATIVE, 1.0)}
_SCALE: _Ranges = {"scale": (*_NOT_NEGATIVE, 1.0)}

# For each parameter: its lowest and highest value, and any default.
_REAL: dict[str, _Ranges] = {
    "random": {},
    "standard_normal": {},
    "standard_exponential": {},
    "standard_cauchy": {},
    "normal": _LOCATION,
    "laplace": _LOCATION,
    "logistic": _LOCATION,
    "gumbel": _LOCATION,
    "exponential": _SCALE,
    "uniform": {"low": (*_ANY, 0.0), "high": (*_ANY, 1.0)},
    "lognormal": {"mean": (*_ANY, 0.0), "sigma": (*_NOT_NEGATIVE, 1.0)},
    "standard_gamma": {"shape": _NOT_NEGATIVE},
    "gamma": {"shape": _NOT_NEGATIVE} | _SCALE,
    "beta": {"a": _POSITIVE, "b": _POSITIVE},
    "chisquare": {"df": _POSITIVE},
    "standard_t": {"df": _POSITIVE},
    "pareto": {"a": _POSITIVE},
    "weibull": {"a": _NOT_NEGATIVE},
}
_WHOLE: dict[str, _Ranges] = {
    "poisson": {"lam": (0.0, 1e18, 1.0)},
    "binomial": {"n": (0, 1e15), "p": (0.0, 1.0)},
    "geometric": {"p": (5e-324, 1.0)},
}
sfc64.link_to_numpy([*(_REAL | _WHOLE).keys() - {"random"}, "bounded_uint64", "interval"])


def _by_numpy(name: str, kind: Type, rng: Value, *args: Value) -> Value:
    returns = F64 if kind == FLOAT else I64
    return Value(kind, lambda site: sfc64.by_numpy(site, name, returns, *site.each([rng, *args])))


def _draw(name: str, site: Site, rng: Code, *args: Code) -> Code:
    builder = site.builder
    if name in draws.INLINED and name not in draws.LEFT_TO_NUMPY:
        return draws.INLINED[name](site, rng, *args)
    if name == "uniform":
        site.require(builder.fcmp_ordered("<=", *args), "the bounds of uniform are out of order")
        args = args[0], builder.fsub(args[1], args[0])
    if name == "binomial":  # takes p, n, and room for a cache
        room = cgutils.alloca_once_value(builder, ir.ArrayType(I64, 32)(None))
        args = args[1], builder.fptosi(args[0], I64), room
    return sfc64.by_numpy(site, name, F64 if name in _REAL else I64, rng, *args)


def _elementwise(draw: Any, kind: Type, rng: Value, args: list[Value], size: Value | None) -> Value:
    """Draw once for each of the broadcast arguments, or for each place in `size`."""
    sizes = None if size is None or absent(size) else arrays.lengths(size)
    dimensions = max(map(ndim, args), default=0)
    if sizes is not None and len(sizes) < max(dimensions, 1):
        raise Refusal("size has too few dimensions")
    if not (sizes or dimensions):
        return Value(
            kind,
            lambda site: draw(site, *site.each([rng, *args])),
            frozenset({float if kind == FLOAT else int}),
        )

    def prepare(site: Site) -> Any:
        generator, inputs = site[rng], [block_of(site, arg) for arg in args]
        shape = arrays.checked_shape(site, sizes) if sizes else blocks.common_shape(site, inputs)
        with each(site, (yield shape), *inputs) as (out, *numbers):
            out.store(site, draw(site, generator, *(number.load(site) for number in numbers)))

    return filled(types.Array(kind, len(sizes or ()) or dimensions, "C"), prepare)


def _as(kind: Type, value: Value) -> Value:
    value = arrays.as_array(value) if kind == INT else arrays.as_numbers(value)
    if kind == INT and not isinstance(blocks.dtype_of(value), types.Integer):
        raise Refusal(f"a sampler is given {value.type} for an integer")
    return value if blocks.dtype_of(value) == kind else arrays.copied(value, kind)


def _sampler(name: str, rng: Value, /, *args: Value, **keywords: Value) -> Value:
    parameters = (_REAL | _WHOLE)[name]
    chosen = {parameter: constant(rule[2]) for parameter, rule in parameters.items() if rule[2:]}
    chosen |= dict(zip([*parameters, "size"], args, strict=False)) | keywords
    size = chosen.pop("size", None)
    repeated = keywords.keys() & [*parameters, "size"][: len(args)]
    if chosen.keys() != parameters.keys() or len(args) > len(parameters) + 1 or repeated:
        raise Refusal(f"rng.{name} compiles with the arguments {', '.join([*parameters, 'size'])}")
    if name == "binomial":
        chosen["n"] = _as(INT, chosen["n"])

    def draw(site: Site, generator: Code, *numbers: Code) -> Code:
        builder = site.builder
        for number, (parameter, (low, high, *_)) in zip(numbers, parameters.items(), strict=True):
            fits = builder.and_(
                builder.fcmp_ordered(">=", number, F64(low)),
                builder.fcmp_ordered("<=", number, F64(high)),
            )
            if low == 0:  # NumPy takes -0.0 for negative
                fits = builder.icmp_unsigned(
                    "<=", builder.bitcast(number, I64), builder.bitcast(F64(high), I64)
                )
            site.require(fits, f"rng.{name} is given a bad {parameter}")
        return _draw(name, site, generator, *numbers)

    floats = [_as(FLOAT, chosen[parameter]) for parameter in parameters]
    return _elementwise(draw, FLOAT if name in _REAL else INT, rng, floats, size)


def _integers(
    rng: Value, low: Value, high: Value | None = None, size: Value | None = None
) -> Value:
    def draw(site: Site, generator: Code, start: Code, stop: Code) -> Code:
        builder = site.builder
        site.require(builder.icmp_signed("<", start, stop), "rng.integers is given an empty range")
        span = builder.sub(builder.sub(stop, start), I64(1))
        return sfc64.by_numpy(
            site, "bounded_uint64", I64, generator, start, span, I64(0), cgutils.int32_t(0)
        )

    bounds = [constant(0), low] if high is None or absent(high) else [low, high]
    if any(map(ndim, bounds)):
        raise Refusal("rng.integers compiles for single bounds")
    drawn = _elementwise(draw, INT, rng, [_as(INT, bound) for bound in bounds], size)
    return Value(drawn.type, drawn.emit, blocks.numpy_kinds(drawn.type))


def _interval(rng: Any, highest: Any) -> Any:
    return _by_numpy("interval", INT, rng, highest)


@form
def _shuffled(rng: Any, x: Any) -> Any:
    for i in range(len(x) - 1, 0, -1):
        j = _interval(rng, i)
        x[i], x[j] = x[j], x[i]
    return x


def _shuffle(rng: Value, x: Value) -> Value:
    if ndim(x) != 1:
        raise Refusal("only vectors can be shuffled")
    return _shuffled(rng, x)


def _population(a: Value) -> Value:
    return (
        arrays.as_array(a)
        if ndim(arrays.as_array(a))
        else forms.arange(constant(0), arrays.integer(a), constant(1))
    )


@form
def _weighted(rng: Any, count: Any, p: Any) -> Any:
    cumulative = np.cumsum(p)
    if len(p) != count or not (abs(cumulative[-1] - 1) < 1.4e-8 and p.min() >= 0):
        raise ValueError("p must hold one probability for each choice, and sum to 1")
    return int(np.searchsorted(cumulative / cumulative[-1], rng.random(), side="right"))


def _choice(rng: Value, a: Value, *, p: Value | None = None) -> Value:
    options = arrays.as_array(a)
    count = by_numba(len, options) if ndim(options) else arrays.integer(a)
    if ndim(options) > 1 or (p is not None and not absent(p) and ndim(arrays.as_numbers(p)) != 1):
        raise Refusal("rng.choice compiles for vectors")
    position = (
        _integers(rng, count) if p is None or absent(p) else _weighted(rng, count, _as(FLOAT, p))
    )
    return (
        indexing.getitem(options, position)
        if ndim(options)
        else scalars.converted(position, INT, frozenset({int}))
    )


@form
def _normal_by_svd(rng: Any, mean: Any, cov: Any) -> Any:
    if cov.shape[0] != len(mean) or cov.shape[1] != len(mean):
        raise ValueError("the shapes of a mean and a covariance do not match")
    draws = rng.standard_normal((1, len(mean)))
    factors: Any = svd(cov)
    u, s, vt = factors
    if not (np.abs((vt.T * s) @ vt - cov) <= 0.9e-8 * (1 + np.abs(cov))).all():
        raise ValueError("a covariance is not positive semidefinite")
    return mean + (draws @ (u * np.sqrt(s)).T)[0]


@form
def _normal_by_cholesky(rng: Any, mean: Any, cov: Any) -> Any:
    if cov.shape[0] != len(mean):
        raise ValueError("the shapes of a mean and a covariance do not match")
    return mean + (rng.standard_normal((1, len(mean))) @ np.linalg.cholesky(cov).T)[0]


def _multivariate_normal(
    rng: Value, mean: Value, cov: Value, *, method: Value | None = None
) -> Value:
    ways = {"svd": _normal_by_svd, "cholesky": _normal_by_cholesky}
    way = ways.get("svd" if method is None else method.literal("method"))
    mean, cov = _as(FLOAT, mean), _as(FLOAT, cov)
    if way is None or (ndim(mean), ndim(cov)) != (1, 2):
        raise Refusal(
            "rng.multivariate_normal compiles for a vector, a matrix, and svd or cholesky"
        )
    return way(rng, mean, arrays.contiguous(cov))


def _upcoming(rng: Value) -> Value:
    return Value(FLOAT, lambda site: sfc64.as_fraction(site, sfc64.upcoming(site, site[rng])))


METHODS: dict[str, Callable[..., Value]] = {
    **{name: partial(_sampler, name) for name in _REAL | _WHOLE},
    "integers": _integers,
    "choice": _choice,
    "shuffle": lambda rng, x: discarded(_shuffle(rng, x)),
    "permutation": lambda rng, x: _shuffle(rng, arrays.copied(_population(x))),
    "multivariate_normal": _multivariate_normal,
    "_upcoming": _upcoming,
    "_confirmed_leader": leader.confirmed,
    "_note_leader": leader.note,
}
