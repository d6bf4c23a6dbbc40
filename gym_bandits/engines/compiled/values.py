"""What operations work with: values that know their type, and the site that generates them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from llvmlite import ir
from numba import typeof, types
from numba.core import cgutils
from numba.np.numpy_support import as_dtype

from bandit_common.errors import CannotCompileError
from gym_bandits.engines.compiled.refusing import Refusal

Type = Any  # one of Numba's
Code = Any  # a value of LLVM's
Kinds = Any  # the Python types that a number may have, as a frozenset; for a tuple, one for each

UNKNOWN = types.unknown  # the type of what follows from an obstacle
INT, FLOAT, BOOL = types.int64, types.float64, types.boolean
I64, F64, POINTER = ir.IntType(64), ir.DoubleType(), ir.IntType(8).as_pointer()
EXACT = 2**53  # up to here, every integer is a float

DTYPES = tuple(map(np.dtype, ["f8", "i8", "?", "f4", "i4", "i2", "i1", "u4", "u2", "u1"]))

WIDE = frozenset({bool, int, float, np.bool_, np.int64, np.float64})

_PYTHON_TYPES = {INT: int, FLOAT: float, BOOL: bool}


def plain(kind: Type) -> Type:
    """Return the type, without the value of a literal and without the chance of None."""
    return types.unliteral(kind.type if isinstance(kind, types.Optional) else kind)


def is_number(kind: Type) -> bool:
    return isinstance(kind, types.Integer | types.Float | types.Boolean)


def is_array(value: Any) -> bool:
    """Return whether compiled code can hold it. Subclasses have operators of their own."""
    return type(value) is np.ndarray and value.ndim > 0 and value.dtype in DTYPES


def is_constant(value: Any) -> bool:
    if type(value) is tuple:
        return all(map(is_constant, value))
    if type(value) is int:
        return -(2**63) <= value < 2**63
    return type(value) in (type(None), bool, float, str, *(dtype.type for dtype in DTYPES))


def usual_kinds(kind: Type) -> Kinds:
    """Return what a value of this type is in Python, unless it has been widened on its way."""
    kind = plain(kind)
    if isinstance(kind, types.BaseTuple):
        return tuple(map(usual_kinds, kind))
    if isinstance(kind, types.List):
        return usual_kinds(kind.dtype)
    if not is_number(kind):
        return frozenset()
    return frozenset({as_dtype(kind).type, _PYTHON_TYPES.get(kind, as_dtype(kind).type)})


def kinds_of(constant: Any) -> Kinds:
    if isinstance(constant, tuple):
        return tuple(map(kinds_of, constant))
    return frozenset(
        [type(constant)] if isinstance(constant, int | float | np.number | np.bool_) else []
    )


def flat(kinds: Kinds) -> frozenset[type]:
    return frozenset().union(*map(flat, kinds)) if isinstance(kinds, tuple) else kinds


def joined(first: Kinds, second: Kinds) -> Kinds:
    if isinstance(first, tuple) and isinstance(second, tuple):
        return tuple(map(joined, first, second))
    return (flat(first) | flat(second)) if first and second else first or second


@dataclass(eq=False)
class Value:
    """A result whose code is generated on demand. `emit` returns a reference of its own.

    Attributes:
        author: The user's function that returned it, if one did.
        is_new: Whether it is a list to which nothing else refers.
        admit: For an operand that is a list: to be told the type and the kinds of what it is given.
        widen: For a list read from an attribute: makes that attribute admit such members.
    """

    exact_type: Type
    emit: Callable[["Site"], Code]
    kinds: Kinds = None
    author: Any = None
    is_new: bool = False
    admit: Callable[..., None] = lambda *_, **__: None
    widen: Callable[[Type, Kinds], None] | None = None
    type: Type = field(init=False)

    def __post_init__(self) -> None:
        self.type = plain(self.exact_type)
        self.kinds = usual_kinds(self.type) if self.kinds is None else self.kinds

    @property
    def is_usual(self) -> bool:
        usual = usual_kinds(self.type)
        return bool(joined(self.kinds, usual) == usual)

    def literal(self, what: str) -> Any:
        if not isinstance(self.exact_type, types.Literal):
            raise Refusal(f"{what} must be written as a constant")
        return self.exact_type.literal_value

    def items(self) -> Iterator["Value"]:
        """Yield the members of a tuple."""
        members = self.exact_type if isinstance(self.exact_type, types.BaseTuple) else self.type
        for i, member in enumerate(members):

            def emit(site: Site, i: int = i, member: Type = member) -> Code:
                return site.borrowed(member, site.builder.extract_value(site[self], i))

            yield Value(member, emit, self.kinds[i])


def constant(value: Any) -> Value:
    kind = types.literal(value) if type(value) in (int, bool, str) else typeof(value)
    return Value(
        kind,
        lambda site: site.context.get_constant_generic(site.builder, kind, value),
        kinds_of(value),
    )


def given(kind: Type, code: Code, kinds: Kinds = None) -> Value:
    return Value(kind, lambda site: site.borrowed(kind, code), kinds)


def tuple_of(*items: Value) -> Value:
    kind = types.Tuple([item.type for item in items])

    def emit(site: Site) -> Code:
        return site.borrowed(kind, site.context.make_tuple(site.builder, kind, site.each(items)))

    return Value(kind, emit, tuple(item.kinds for item in items))


def absent(value: Value | None) -> bool:
    return value is None or value.type == types.none


def discarded(value: Value) -> Value:
    """Return None, once the value has had its effect."""

    def emit(site: Site) -> Code:
        site.whole(value)
        return site.context.get_dummy_value()

    return Value(types.none, emit)


def named(kind: Type) -> str:
    return f"a list of {named(kind.dtype)}" if isinstance(kind, types.List) else str(kind)


def listed(*values: Value) -> str:
    return " and ".join(named(value.type) for value in values)


class Site:
    """Generates the code of one call. `site[value]` is the code for a value that is not None."""

    def __init__(self, context: Any, builder: Any, checked: bool) -> None:
        self.context, self.builder, self.checked = context, builder, checked
        self._made: dict[Value, Code] = {}

    def whole(self, value: Value) -> Code:
        if value not in self._made:
            self._made[value] = value.emit(self)
        return self._made[value]

    def __getitem__(self, value: Value) -> Code:
        return self.context.cast(self.builder, self.whole(value), value.exact_type, value.type)

    def each(self, values: Any) -> list[Code]:
        return [self[value] for value in values]

    def result(self, value: Value, kind: Type) -> Code:
        """Return a reference to the value, and drop those to everything that led to it."""
        code = self.borrowed(kind, self.cast(value, kind))
        for made, temporary in self._made.items():
            self.context.nrt.decref(self.builder, made.exact_type, temporary)
        return code

    def borrowed(self, kind: Type, code: Code) -> Code:
        self.context.nrt.incref(self.builder, kind, code)
        return code

    def cast(self, value: Value, kind: Type) -> Code:
        """Widen a value, as where two branches meet."""
        code = self.whole(value)
        self.guard_cast(code, value.exact_type, kind)
        return self.context.cast(self.builder, code, value.exact_type, kind)

    def guard_cast(self, code: Code, source: Type, target: Type) -> None:
        if isinstance(source, types.Optional):
            source, code = source.type, self.context.make_helper(self.builder, source, code).data
        target = plain(target)
        if isinstance(source, types.BaseTuple) and isinstance(target, types.BaseTuple):
            for i, pair in enumerate(zip(source, target, strict=True)):
                self.guard_cast(self.builder.extract_value(code, i), *pair)
        elif isinstance(source, types.List) and source.dtype != target.dtype:
            raise Refusal(f"a list of {source.dtype} meets a list of {target.dtype}")
        elif self.checked and plain(source) == INT and isinstance(target, types.Float):
            self.require(self.within(code, -EXACT, EXACT), "an integer is too large for a float")

    def within(self, integer: Code, low: int, high: int) -> Code:
        return self.builder.icmp_unsigned(
            "<=", self.builder.sub(integer, I64(low)), I64(high - low)
        )

    def require(self, condition: Code, otherwise: str) -> None:
        """Give up, and so leave the run to Python, unless the condition holds."""
        with cgutils.if_unlikely(self.builder, self.builder.not_(condition)):
            self.context.call_conv.return_user_exc(self.builder, CannotCompileError, (otherwise,))

    def on_stack(self, code: Code) -> Code:
        """Return a pointer to a copy. Numba's helper would also clear it, in the hot loop."""
        with self.builder.goto_entry_block():
            pointer = self.builder.alloca(code.type)
        self.builder.store(code, pointer)
        return pointer

    def call(self, name: str, returns: Any, *args: Code) -> Code:
        """Call a function of C's or LLVM's by name."""
        kind = ir.FunctionType(returns, [arg.type for arg in args])
        return self.builder.call(
            cgutils.get_or_insert_function(self.builder.module, kind, name), args
        )

    def call_address(self, address: int, returns: Any, *args: Code) -> Code:
        """Call a C function of this process. Such code cannot be cached on disk."""
        kind = ir.FunctionType(returns, [arg.type for arg in args])
        return self.builder.call(self.builder.inttoptr(I64(address), kind.as_pointer()), args)
