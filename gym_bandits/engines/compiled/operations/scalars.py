"""Arithmetic on single numbers."""

import itertools
import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.np.numpy_support import as_dtype

from gym_bandits.engines.compiled.calls import by_numba
from gym_bandits.engines.compiled.refusing import Refusal
from gym_bandits.engines.compiled.values import (
    BOOL,
    EXACT,
    F64,
    FLOAT,
    I64,
    INT,
    WIDE,
    Code,
    Kinds,
    Site,
    Type,
    Value,
    given,
    is_number,
    listed,
)

COMPARISONS = {
    operator.lt: "<",
    operator.le: "<=",
    operator.eq: "==",
    operator.ne: "!=",
    operator.ge: ">=",
    operator.gt: ">",
}
_INTEGERS = frozenset({bool, int, np.bool_, np.int64})
_BITWISE = (operator.and_, operator.or_, operator.xor)
_CHECKED = {operator.add: "sadd", operator.sub: "ssub", operator.mul: "smul"}
_OVERFLOW = "an integer outgrows 64 bits"


def _outcomes(function: Callable[..., Any], *args: Value) -> frozenset[type]:
    """Return the types of the result, by trying the function on each mix of types."""
    if not all(is_number(arg.type) for arg in args):
        raise Refusal(f"{function.__name__} does not compile for {listed(*args)}")
    mixes = list(itertools.product(*(arg.kinds for arg in args)))
    try:
        kinds = frozenset(type(function(*(kind(1) for kind in mix))) for mix in mixes)
    except TypeError:
        kinds = frozenset({object})
    if not kinds.union(*mixes) <= WIDE:
        raise Refusal(f"{function.__name__} of booleans or narrow numbers depends on their types")
    return kinds


def _widest(*args: Value) -> Type:
    kinds = [arg.type for arg in args]
    if any(isinstance(kind, types.Float) for kind in kinds):
        return FLOAT
    return BOOL if all(kind == BOOL for kind in kinds) else INT


def _as(site: Site, value: Value, kind: Type) -> Code:
    return site.context.cast(site.builder, site[value], value.type, kind)


def magnitude(site: Site, number: Code) -> Code:
    return site.call("llvm.fabs.f64", F64, number)


def is_finite(site: Site, number: Code) -> Code:
    return site.builder.fcmp_ordered("<", magnitude(site, number), F64(math.inf))


def compare(op: Any, a: Value, b: Value) -> Value:
    if np.float32 in a.kinds | b.kinds:
        raise Refusal("a float32 meets another number, and NumPy may round that one")
    kind = FLOAT if _widest(a, b) == FLOAT else INT

    def emit(site: Site) -> Code:
        builder, left, right = site.builder, site.cast(a, kind), site.cast(b, kind)
        if kind == INT:
            return builder.icmp_signed(COMPARISONS[op], left, right)
        test = builder.fcmp_unordered if op is operator.ne else builder.fcmp_ordered
        return test(COMPARISONS[op], left, right)

    kinds = {type(op(x(1), y(1))) for x in a.kinds for y in b.kinds}
    return Value(BOOL, emit, frozenset(kinds))


def binary(op: Any, a: Value, b: Value) -> Value:
    kinds, kind = _outcomes(op, a, b), _widest(a, b)
    if op is operator.add and np.bool_ in kinds:
        raise Refusal("True + True is 2 in Python and True in NumPy, so use int()")
    if op in _BITWISE:
        return by_numba(op, a, b, kinds=kinds)
    if kind != FLOAT and op is not operator.truediv:
        return Value(
            INT, lambda site: _on_integers(site, op, _as(site, a, INT), _as(site, b, INT)), kinds
        )
    maybe_integers = bool(a.kinds & _INTEGERS and b.kinds & _INTEGERS)

    def emit(site: Site) -> Code:
        builder = site.builder
        x, y = (site.cast(v, FLOAT) if maybe_integers else _as(site, v, FLOAT) for v in (a, b))
        divides = op in (operator.floordiv, operator.mod) or (
            op is operator.truediv and float in kinds
        )
        if divides:
            site.require(builder.fcmp_unordered("!=", y, F64(0)), "it divides by zero")
        if op is operator.pow:
            result = power(site, x, y)
        else:
            result = by_numba(op, given(FLOAT, x), given(FLOAT, y)).emit(site)
        if kinds & _INTEGERS:
            _require_as_for_integers(site, op, x, y, result)
        return result

    return Value(FLOAT, emit, kinds)


def _require_as_for_integers(site: Site, op: Any, x: Code, y: Code, result: Code) -> None:
    """These floats may be ints in Python. Those that are beyond `EXACT` are not."""
    builder = site.builder
    fine = builder.fcmp_unordered("<", magnitude(site, result), F64(EXACT))
    for number in (x, y):
        fine = builder.or_(fine, builder.fcmp_ordered(">", magnitude(site, number), F64(EXACT)))
    site.require(fine, "an integer is too large for a float")
    if op is operator.pow:
        whole = builder.fcmp_ordered("==", y, site.call("llvm.floor.f64", F64, y))
        negative = builder.and_(whole, builder.fcmp_ordered("<", y, F64(0)))
        site.require(builder.not_(negative), "an integer has a negative power")


def _on_integers(site: Site, op: Any, x: Code, y: Code) -> Code:
    builder = site.builder
    if op in _CHECKED:
        pair = getattr(builder, f"{_CHECKED[op]}_with_overflow")(x, y)
        site.require(builder.not_(builder.extract_value(pair, 1)), _OVERFLOW)
        return builder.extract_value(pair, 0)
    if op is operator.pow:
        site.require(builder.icmp_signed(">=", y, I64(0)), "an integer has a negative power")
        estimate = power(site, builder.sitofp(x, F64), builder.sitofp(y, F64))
        site.require(builder.fcmp_ordered("<", magnitude(site, estimate), F64(9e18)), _OVERFLOW)
        return _integer_power(site, x, y)
    site.require(builder.icmp_signed("!=", y, I64(0)), "it divides by zero")
    site.require(builder.icmp_signed("!=", x, I64(-(2**63))), _OVERFLOW)
    return by_numba(op, given(INT, x), given(INT, y)).emit(site)


def _integer_power(site: Site, base: Code, exponent: Code) -> Code:
    builder = site.builder
    result = cgutils.alloca_once_value(builder, I64(1))
    # Only 0, 1 and -1 get here with more, and for them it matters only whether it is odd.
    short = builder.add(builder.and_(exponent, I64(1)), I64(2))
    with cgutils.for_range(builder, builder.select(site.within(exponent, 0, 63), exponent, short)):
        builder.store(builder.mul(builder.load(result), base), result)
    return builder.load(result)


def power(site: Site, x: Code, y: Code) -> Code:
    """Call C's `pow`, as Python does. LLVM would turn x ** 2 into x * x, which can round apart."""
    result = site.call("pow", F64, x, y)
    result.callee.attributes.add("nobuiltin")
    _require_in_range(site, "a power", result, x, y)
    return result


def _require_in_range(site: Site, what: str, result: Code, *args: Code) -> None:
    builder = site.builder
    with cgutils.if_unlikely(builder, builder.not_(is_finite(site, result))):
        fine = cgutils.false_bit
        for arg in args:
            fine = builder.or_(fine, builder.not_(is_finite(site, arg)))
        fine = builder.and_(fine, builder.fcmp_ordered("ord", result, result))
        site.require(fine, f"{what} is undefined or too large")


def unary(op: Any, a: Value) -> Value:
    if op is operator.invert and a.type == BOOL and a.kinds == {np.bool_}:
        return by_numba(operator.not_, a, kinds=a.kinds)
    if op is operator.invert and a.kinds & {bool, np.bool_}:
        raise Refusal("~True is -2 in Python and False in NumPy, so use not")
    kinds, kind = _outcomes(op, a), FLOAT if a.type == FLOAT else INT

    def emit(site: Site) -> Code:
        number = _as(site, a, kind)
        if kind == INT:
            site.require(site.builder.icmp_signed("!=", number, I64(-(2**63))), _OVERFLOW)
        return by_numba(op, given(kind, number)).emit(site)

    return Value(kind, emit, kinds)


def extreme(op: Any, first: Value, second: Value) -> Value:
    """Python's `min` and `max` keep the first unless the second beats it, even if one is NaN."""
    beats, kind = compare(op, second, first), _widest(first, second)

    def emit(site: Site) -> Code:
        return site.builder.select(site[beats], site.cast(second, kind), site.cast(first, kind))

    return Value(kind, emit, first.kinds | second.kinds)


def convert(site: Site, number: Code, source: Type, target: Type) -> Code:
    """Convert as NumPy does, where the target can hold the number."""
    builder = site.builder
    if isinstance(target, types.Integer) and source not in (target, BOOL):
        if isinstance(source, types.Float):
            number, source = site.context.cast(builder, number, source, FLOAT), FLOAT
            fits = builder.fcmp_ordered("<", magnitude(site, number), F64(2.0**63))
            site.require(fits, "NaN, infinity or a huge float becomes an integer")
        number, source = site.context.cast(builder, number, source, INT), INT
        if target != INT:
            limits = np.iinfo(as_dtype(target))
            site.require(site.within(number, limits.min, limits.max), f"a number outgrows {target}")
    return site.context.cast(builder, number, source, target)


def converted(value: Value, kind: Type, kinds: Kinds = None) -> Value:
    if not is_number(value.type):
        raise Refusal(f"{value.type} is used as a number")
    return Value(kind, lambda site: convert(site, site[value], value.type, kind), kinds)


def from_math(name: str, *args: Value) -> Value:
    """A function that Python's `math` takes from C, and for which it raises on a bad result."""
    floats = [converted(arg, FLOAT) for arg in args]

    def emit(site: Site) -> Code:
        numbers = site.each(floats)
        if name == "pow":
            return power(site, *numbers)
        if name == "sqrt":
            site.require(
                site.builder.fcmp_unordered(">=", numbers[0], F64(0)),
                "math.sqrt is given a negative number",
            )
            return site.call("llvm.sqrt.f64", F64, *numbers)
        result = site.call(name, F64, *numbers)
        result.callee.attributes.add("readnone")  # so that it can move out of a loop
        _require_in_range(site, f"math.{name}", result, *numbers)
        return result

    return Value(FLOAT, emit, frozenset({float}))


def rounded(how: str, value: Value) -> Value:
    if value.kinds & {np.bool_}:
        raise Refusal("it rounds a boolean")
    number = converted(value, FLOAT)
    whole = Value(FLOAT, lambda site: site.call(f"llvm.{how}.f64", F64, site[number]))
    if isinstance(value.type, types.Float):
        return converted(whole, INT, frozenset({int}))
    exact = Value(FLOAT, lambda site: site.cast(value, FLOAT))  # NumPy's ints go by way of floats
    return converted(exact, INT, frozenset({int}))
