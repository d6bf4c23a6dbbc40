"""The operators, functions and methods that checked code may use. Nothing else compiles."""

import math
import operator
import sys
from dataclasses import replace
from functools import partial, reduce
from types import ModuleType
from typing import Any

import numpy as np
from numba import types
from numba.np.numpy_support import from_dtype

from gym_bandits.engines.compiled import known, lists, sfc64, values
from gym_bandits.engines.compiled.calls import by_numba
from gym_bandits.engines.compiled.known import Operation
from gym_bandits.engines.compiled.operations import (
    arrays,
    forms,
    indexing,
    linear_algebra,
    sampling,
    scalars,
    ufuncs,
)
from gym_bandits.engines.compiled.operations import numpy_functions as numpys
from gym_bandits.engines.compiled.operations.blocks import is_array
from gym_bandits.engines.compiled.refusing import Refusal
from gym_bandits.engines.compiled.values import (
    BOOL,
    FLOAT,
    INT,
    Value,
    constant,
    discarded,
    is_number,
    listed,
    tuple_of,
)

_TRUTH = frozenset({bool})


def _is_narrow(value: Value) -> bool:
    return is_number(value.type) and value.type not in (BOOL, INT, FLOAT)


def _binary(op: Any, ufunc: np.ufunc, a: Value, b: Value) -> Value:
    if is_array(a) or is_array(b):
        return ufuncs.apply(ufunc, a, b)
    if is_number(a.type) and is_number(b.type):
        if op in scalars.COMPARISONS:
            return scalars.compare(op, a, b)
        narrow = (_is_narrow(a) or _is_narrow(b)) and op is not operator.pow
        return ufuncs.apply(ufunc, a, b) if narrow else scalars.binary(op, a, b)
    if op in (operator.eq, operator.ne) and {a.type, b.type} <= {types.unicode_type, types.none}:
        return by_numba(op, a, b, kinds=_TRUTH)
    if op is operator.eq and is_number(a.type) and b.type == types.unicode_type:
        return constant(False)
    for items, times in (a, b), (b, a):
        if (
            op is operator.mul
            and isinstance(items.type, types.List)
            and is_number(items.type.dtype)
        ):
            return replace(
                by_numba(op, items, arrays.integer(times), kinds=items.kinds), is_new=True
            )
    raise Refusal(f"{op.__name__} does not compile for {listed(a, b)}")


def _in_place(op: Any, ufunc: np.ufunc, a: Value, b: Value) -> Value:
    if isinstance(a.type, types.List):
        raise Refusal("of the ways to grow a list, only append compiles")
    return ufuncs.in_place(ufunc, a, b) if is_array(a) else _binary(op, ufunc, a, b)


def _unary(op: Any, ufunc: np.ufunc, a: Value, /) -> Value:
    return ufuncs.apply(ufunc, a) if is_array(a) or _is_narrow(a) else scalars.unary(op, a)


def _truth(a: Value, /) -> Value:
    if isinstance(a.type, types.List | types.BaseTuple):
        return scalars.converted(by_numba(len, a), BOOL, _TRUTH)
    if not isinstance(a.exact_type, types.Optional):
        return constant(False) if values.absent(a) else scalars.converted(a, BOOL, _TRUTH)
    return forms.truth_or_none(a)


def _not(a: Value) -> Value:
    return by_numba(operator.not_, _truth(a), kinds=_TRUTH)


def _is_none(a: Value, b: Value) -> Value:
    if not (values.absent(a) or values.absent(b)):
        raise Refusal("is compiles only with None")
    other = b if values.absent(a) else a
    if not isinstance(other.exact_type, types.Optional):
        return constant(values.absent(other))

    def emit(site: values.Site) -> values.Code:
        option = site.context.make_helper(site.builder, other.exact_type, site.whole(other))
        return site.builder.not_(option.valid)

    return Value(BOOL, emit, _TRUTH)


def _contains(items: Value, wanted: Value) -> Value:
    if wanted.type != types.unicode_type and not is_number(wanted.type):
        raise Refusal(f"in does not compile for {wanted.type}")
    found = scalars.compare(operator.ge, forms.position_in(items, wanted), constant(0))
    return scalars.converted(found, BOOL, _TRUTH)


def _extreme(op: Any, *args: Value) -> Value:
    if len(args) == 1:
        return (forms.largest if op is operator.gt else forms.smallest)(*args)
    if not all(is_number(arg.type) for arg in args):
        raise Refusal(f"min and max do not compile for {listed(*args)}")
    return reduce(partial(scalars.extreme, op), args)


def _sum(items: Value, /) -> Value:
    if getattr(items.type, "dtype", None) == BOOL and not isinstance(items.type, types.List):
        return numpys.count_nonzero(items)
    kinds = values.flat(items.kinds)
    if sys.version_info < (3, 12) or float not in kinds:
        return forms.total(items)
    if kinds == {float}:
        return replace(forms.compensated_total(items), kinds=frozenset({int, float}))
    return forms.total(forms.adding_exactly(items))


def _list(items: Value, /) -> Value:
    if isinstance(items.type, types.List) and is_number(items.type.dtype):
        return lists.copied(items.type.dtype, items)
    return forms.listed(items)


def _conversion(kind: Any) -> Operation:
    def convert(value: Value, /) -> Value:
        if kind is float and value.type == types.unicode_type:
            return constant(float(value.literal("the text of a float")))
        return scalars.converted(value, from_dtype(np.dtype(kind)), frozenset({kind}))

    operation = partial(_truth if kind is bool else convert)
    vars(operation)["dtype"] = kind
    return operation


def _log(x: Value, base: Value | None = None, /) -> Value:
    if base is None:
        return scalars.from_math("log", x)
    return scalars.binary(operator.truediv, _log(x), _log(base))


def _of_one(name: str, x: Value, /) -> Value:
    return scalars.from_math(name, x)


def _test(function: Any, x: Value, /) -> Value:
    return by_numba(function, scalars.converted(x, FLOAT), kinds=_TRUTH)


def _len(a: Value, /) -> Value:
    return by_numba(len, a, kinds=frozenset({int}))


_ARITHMETIC = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "truediv": np.divide,
    "floordiv": np.floor_divide,
    "mod": np.remainder,
    "pow": np.power,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
}
_ORDERS = {
    "lt": np.less,
    "le": np.less_equal,
    "eq": np.equal,
    "ne": np.not_equal,
    "ge": np.greater_equal,
    "gt": np.greater,
}
_SIGNS = {"neg": np.negative, "pos": np.positive, "invert": np.invert}


def _operator(name: str) -> Any:
    return getattr(operator, f"__{name}__")


_OPERATORS: dict[Any, Operation] = {
    **{_operator(n): partial(_binary, _operator(n), u) for n, u in (_ARITHMETIC | _ORDERS).items()},
    **{_operator(f"i{n}"): partial(_in_place, _operator(n), u) for n, u in _ARITHMETIC.items()},
    **{_operator(n): partial(_unary, _operator(n), u) for n, u in _SIGNS.items()},
    operator.matmul: linear_algebra.matmul,
    operator.not_: _not,
    operator.is_: _is_none,
    operator.is_not: lambda a, b: _not(_is_none(a, b)),
    operator.contains: _contains,
    operator.getitem: indexing.getitem,
    operator.setitem: indexing.setitem,
}

_FROM_C = "sqrt exp expm1 log2 log10 log1p sin cos tan asin acos atan sinh cosh tanh erf erfc fabs"
_PYTHONS: dict[Any, Operation] = {
    **{kind: _conversion(kind) for kind in (bool, int, float, *(d.type for d in values.DTYPES))},
    **{getattr(math, name): partial(_of_one, name) for name in _FROM_C.split()},
    **{test: partial(_test, test) for test in (math.isnan, math.isinf, math.isfinite)},
    math.log: _log,
    math.pow: lambda x, y, /: scalars.from_math("pow", x, y),
    math.floor: partial(scalars.rounded, "floor"),
    math.ceil: partial(scalars.rounded, "ceil"),
    round: partial(scalars.rounded, "rint"),
    abs: partial(_unary, abs, np.absolute),
    pow: _OPERATORS[operator.pow],
    divmod: lambda a, b, /: tuple_of(
        _OPERATORS[operator.floordiv](a, b), _OPERATORS[operator.mod](a, b)
    ),
    min: partial(_extreme, operator.lt),
    max: partial(_extreme, operator.gt),
    sum: _sum,
    list: _list,
    len: _len,
    any: lambda a, /: _truth(ufuncs.reduce(np.logical_or, numpys.vector(arrays.as_numbers(a)))),
    all: lambda a, /: _truth(ufuncs.reduce(np.logical_and, numpys.vector(arrays.as_numbers(a)))),
}


def _named(module: ModuleType, names: str) -> dict[str, Operation]:
    return {name: getattr(module, name) for name in names.split()}


_REDUCTIONS = {
    "sum": np.add,
    "prod": np.multiply,
    "any": np.logical_or,
    "all": np.logical_and,
}
_ALSO_METHODS: dict[str, Operation] = {
    **{name: partial(ufuncs.reduce, ufunc) for name, ufunc in _REDUCTIONS.items()},
    "max": partial(ufuncs.extreme, np.maximum),
    "min": partial(ufuncs.extreme, np.minimum),
    **_named(numpys, "mean var std clip argmax argmin argsort cumsum searchsorted nonzero"),
    "dot": linear_algebra.dot,
    "reshape": arrays.reshaped,
    "ravel": lambda a: arrays.reshaped(a, constant(-1)),
}
_BY_NAME = {
    **_ALSO_METHODS,
    **_named(numpys, "eye arange size outer sort count_nonzero where"),
}
_LINEAR_ALGEBRA = _named(linear_algebra, "inv solve cholesky")
_NUMPYS: dict[Any, Operation] = {
    **{getattr(np, name): operation for name, operation in _BY_NAME.items()},
    **{getattr(np.linalg, name): operation for name, operation in _LINEAR_ALGEBRA.items()},
    np.linalg.norm: numpys.norm,
    np.matmul: linear_algebra.matmul,
    np.amax: _ALSO_METHODS["max"],
    np.amin: _ALSO_METHODS["min"],
    np.identity: numpys.eye,
    np.zeros: partial(numpys.zeros, 0),
    np.empty: partial(numpys.zeros, 0),
    np.ones: partial(numpys.zeros, 1),
    np.zeros_like: partial(numpys.zeros_like, 0),
    np.empty_like: partial(numpys.zeros_like, 0),
    np.ones_like: partial(numpys.zeros_like, 1),
    np.full: arrays.full,
    np.array: lambda object, dtype=None: arrays.array(object, dtype),
    np.asarray: lambda a, dtype=None: arrays.array(a, dtype, copies=False),
    np.copy: lambda a: arrays.array(a),
    np.flatnonzero: lambda a: forms.flatnonzero(arrays.flattened(a)),
}
_UFUNCS = {
    ufunc: partial(ufuncs.apply, ufunc)
    for ufunc in vars(np).values()
    if isinstance(ufunc, np.ufunc) and ufunc.signature is None and ufunc.nout == 1
}

_ARRAY_METHODS: dict[str, Operation] = _ALSO_METHODS | {
    "copy": lambda a: arrays.copied(a),
    "flatten": lambda a: arrays.flattened(arrays.copied(a)),
    "astype": lambda a, dtype: arrays.array(a, dtype),
    "fill": lambda a, value: discarded(arrays.assigned(a, scalars.converted(value, a.type.dtype))),
}

known.OPERATORS.update(_OPERATORS)
known.FUNCTIONS.update({id(f): op for f, op in (_PYTHONS | _NUMPYS | _UFUNCS).items()})
known.METHODS[types.Array] = _ARRAY_METHODS
known.METHODS[types.List] = {"index": forms.index, "count": forms.count, "copy": _list}
known.METHODS[sfc64.Rng] = sampling.METHODS
known.METHODS[sfc64.PcgRng] = {n: m for n, m in sampling.METHODS.items() if n[0] != "_"}
