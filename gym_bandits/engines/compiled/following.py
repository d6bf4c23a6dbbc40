"""Following the calls from some functions, to find all code to compile and a name for it."""

import hashlib
import marshal
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from types import CodeType, FunctionType, ModuleType
from typing import Any, cast

import numpy as np
from numba import types
from numba.extending import is_jitted

from gym_bandits.engines.compiled.bytecode import without_super
from gym_bandits.engines.compiled.calls import Callee
from gym_bandits.engines.compiled.functions import Function
from gym_bandits.engines.compiled.operations import arrays, table  # noqa: F401  # fills `known`
from gym_bandits.engines.compiled.values import Value, constant, is_constant
from gym_bandits.engines.user_code import reachable

_SHARED: dict[Any, Callee] = {}
_JITTED: dict[int, Any] = {}  # kept, so that no other function gets the same id


class _StandIn(Function):
    """The compiled form of a function of ours. It is written for arrays, and is given no list."""

    def __call__(self, /, *args: Value, **keywords: Value) -> Value:
        named = {name: _without_list(value) for name, value in keywords.items()}
        return super().__call__(*map(_without_list, args), **named)


def _without_list(value: Value) -> Value:
    if not isinstance(value.type, types.List):
        return value
    array = arrays.as_numbers(value)
    return Value(array.type.copy(readonly=True), array.emit)


def _skipped() -> None:
    """The body of whatever is `python_only`, in which there is nothing to follow."""


@cache
def _passing(place: int | None) -> Callee:
    return Callee(lambda *args: constant(None) if place is None else args[place])


class Code:
    """The functions that can be reached from some, as they behave on instances of `cls`."""

    def __init__(self, cls: type = object) -> None:
        self.cls = cls
        self.bodies: dict[FunctionType, FunctionType] = {}
        self.names: set[str] = set()
        self.stored: set[str] = set()
        self.read: list[Any] = []  # all that decides what they do

    def body_of(self, value: Any) -> FunctionType | None:
        """Return the function to compile in place of `value`. Libraries' are not looked into."""
        if not (isinstance(value, FunctionType) and self._is_followed(value)):
            return None
        if not reachable.is_ours(value):
            return value
        body: Any = _skipped if hasattr(value, "passes") else getattr(value, "compiled_as", value)
        return cast(FunctionType, body)

    def _is_followed(self, value: FunctionType | type | ModuleType) -> bool:
        """An installed package is no library if the class comes from it."""
        packages = {_package(base) for base in self.cls.__mro__[:-1]}
        return reachable.is_ours(value) or reachable.is_users(value) or _package(value) in packages

    def follow(self, value: Any, names: Iterable[str] = ()) -> None:
        if function := self.body_of(value):
            self.read.append((function.__qualname__, getattr(value, "passes", None)))
            if function not in self.bodies:
                self._add(function)
        elif isinstance(value, ModuleType | type):
            self.read.append(_described(value))
            named = {n for n in names if n[:2] != "__" and n in dir(value)}
            used = named if self._is_followed(value) else set()
            for name in sorted(used):
                self.read.append(name)
                self.follow(getattr(value, name, None), set(names) - used)
        else:
            self.read.append(_described(value))

    def _add(self, function: FunctionType) -> None:
        body = self.bodies[function] = without_super(function, self.cls)
        names = reachable.names_in(body.__code__)
        self.names.update(names)
        self.stored |= _stored_in(body.__code__)
        self.read += [*_text_of(body.__code__), repr((body.__defaults__, body.__kwdefaults__))]
        for name, value in reachable.outer_values(body).items():
            if name != "__class__":
                self.follow(value, names)

    def resolver(self, checked: bool) -> Any:
        """Return a function that gives what compiled code sees in place of a global."""
        functions: dict[FunctionType, Callee] = {}

        def resolve(value: Any) -> Any:
            if (function := self.body_of(value)) is _skipped:
                return _passing(value.passes)
            if function in self.bodies:
                is_twin = function not in (value, getattr(value, "__wrapped__", None))
                body, kind = self.bodies[function], _StandIn if is_twin else Function
                if body is function and reachable.is_ours(function):
                    return _shared(kind, function, checked)
                if function not in functions:
                    functions[function] = Callee(kind(body, checked, resolve))
                return functions[function]
            if isinstance(value, type) and self._is_followed(value):
                namespace = ModuleType(value.__name__)
                vars(namespace).update({n: getattr(value, n) for n in self.names & set(dir(value))})
                return namespace
            return value

        return resolve


def _package(value: FunctionType | type | ModuleType) -> str:
    module = value.__name__ if isinstance(value, ModuleType) else str(value.__module__)
    return module.partition(".")[0]


def _described(value: Any) -> Any:
    """Return all that compiled code can tell of a global that is not followed."""
    if isinstance(value, np.ndarray):
        return value.dtype.str, value.shape, value.strides, value.tobytes()
    if is_jitted(value):
        return id(_JITTED.setdefault(id(value), value))
    if is_constant(value):
        return repr(value)
    return type(value).__name__, *(str(getattr(value, n, "")) for n in ("__module__", "__name__"))


def _shared(kind: type[Function], function: FunctionType, checked: bool) -> Callee:
    """A function of ours is compiled once for all who call it with the same types."""
    code = Code()
    code.follow(function)
    key = kind, function, checked, digest(code.read)
    if key not in _SHARED:
        _SHARED[key] = Callee(kind(function, checked, code.resolver(checked)))
    return _SHARED[key]


@lru_cache(maxsize=1_000)
def _stored_in(code: CodeType) -> set[str]:
    return {s.argval for s in reachable.instructions(code) if s.opname == "STORE_ATTR"}


def _text_of(code: CodeType) -> Iterator[Any]:
    yield code.co_code, code.co_names, code.co_filename, code.co_firstlineno, code.co_linetable
    for value in code.co_consts:
        yield from _text_of(value) if isinstance(value, CodeType) else [repr(value)]


def digest(*parts: Any) -> str:
    return hashlib.sha256(marshal.dumps(parts, 0)).hexdigest()[:24]
