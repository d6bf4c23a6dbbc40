"""The user's code behind some objects, and the variables outside them that this code names."""

import sys
from collections.abc import Iterable, Iterator
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

from gym_bandits.engines import reachable
from gym_bandits.engines.images import Image
from gym_bandits.engines.records import digest

ABSENT = object()

_SCALARS = (type(None), bool, int, float, complex, str, bytes)
_HOLDERS = ("__func__", "fget", "fset", "func", "__wrapped__")  # of methods and decorated code
_STORES = ("STORE_GLOBAL", "STORE_ATTR", "STORE_DEREF")


class Variable:
    """A `key` in a dict, a class, a cell or a function's defaults, with its value when met."""

    def __init__(self, owner: Any, key: str, title: str) -> None:
        self.owner, self.key, self.title = owner, key, title
        self.value = self.read()
        self.image = Image(self.value)

    def read(self) -> Any:
        if isinstance(self.owner, FunctionType):
            return _defaults(self.owner)[self.key]
        if isinstance(self.owner, CellType):
            return ABSENT if self.owner == CellType() else self.owner.cell_contents
        return (vars(self.owner) if isinstance(self.owner, type) else self.owner).get(
            self.key, ABSENT
        )

    def assign(self, value: Any) -> None:
        if isinstance(self.owner, FunctionType):
            self.owner.__defaults__ = tuple((_defaults(self.owner) | {self.key: value}).values())
        elif isinstance(self.owner, CellType):
            self.owner.cell_contents = value
        elif isinstance(self.owner, type):
            setattr(self.owner, self.key, value)
        else:
            self.owner[self.key] = value

    def remove(self) -> None:
        if isinstance(self.owner, type):
            delattr(self.owner, self.key)
        else:
            del self.owner[self.key]


class Footprint:
    """Follows classes and functions from the `roots`, but not into libraries or this package.

    Args:
        shared: The attributes of a root that is not copied for each run. They count as variables.

    Attributes:
        variables: The class attributes, globals, enclosing variables and default arguments.
        parts: Every object that was met, by its id.
    """

    def __init__(self, *roots: Any, shared: dict[str, Any] | None = None) -> None:
        self.functions: list[FunctionType] = []
        self.variables: dict[tuple[int, str], Variable] = {}
        self.parts: dict[int, Any] = {}
        self._keys: dict[int, set[str]] = {}  # all that each owner has
        pending = [*Image(roots).parts, *self._add(shared or {}, shared or (), "the learner's {}")]
        for part in pending:  # which grows meanwhile
            if id(part) not in self.parts:
                self.parts[id(part)] = part
                pending += self._follow(part)

    def code(self) -> str | None:
        """Return a digest of the functions and their constants, or None if there are none.

        Comments, docstrings, line numbers and the names of files play no part.
        """
        functions = [list(reachable.instructions(f.__code__)) for f in self.functions]
        code = [[f"{step.opname} {_text(step.argval)}" for step in steps] for steps in functions]
        stored = {step.argval for steps in functions for step in steps if step.opname in _STORES}
        constants = [
            f"{each.key}={each.value!r}"
            for each in self.variables.values()
            if _is_constant(each.value)
            and (each.key not in stored or isinstance(each.owner, FunctionType))
        ]
        return digest([sorted(code), sorted(constants)]) if code else None

    def changes(self, later: "Footprint") -> list[tuple[Variable | None, Variable]]:
        """Return each variable that has changed or was created since, as it was and as it is."""
        pairs = [(self.variables.get(key), now) for key, now in later.variables.items()]
        return [
            (was, now)
            for was, now in pairs
            if (was and was.image.data != now.image.data)
            or now.key not in self._keys.get(id(now.owner), {now.key})
        ]

    def _follow(self, part: Any) -> Iterator[Any]:
        if isinstance(part, type) and reachable.is_users(part):
            members = {name: m for name, m in vars(part).items() if hasattr(type(m), "__get__")}
            data = [n for n in vars(part) if n not in members and not n.startswith("_abc_")]
            yield from (*part.__bases__, *members.values())
            yield from self._add(part, data, f"the class attribute {part.__name__}.{{}}")
        elif isinstance(part, type) and reachable.is_ours(part):  # the user may have patched it
            yield from (*part.__bases__, *filter(_is_users_function, vars(part).values()))
        elif _is_users_function(part):
            self.functions.append(part)
            yield from self._of_function(part)
        elif isinstance(part, FunctionType) and part.__closure__:  # a library's decorator, say
            outer = reachable.outer_values(part)
            yield from Image([outer.get(name) for name in part.__code__.co_freevars]).parts
        elif hasattr(type(part), "__get__"):
            yield from (getattr(part, name) for name in _HOLDERS if hasattr(part, name))

    def _of_function(self, function: FunctionType) -> Iterator[Any]:
        code, of = function.__code__, f"of {function.__qualname__.rpartition('<locals>.')[2]}"
        steps, keywords = list(reachable.instructions(code)), function.__kwdefaults__ or {}
        named = [step.argval for step in steps if step.opname.endswith("_GLOBAL")]
        yield from self._add(function.__globals__, named, "the global {}")
        yield from self._add(vars(function), vars(function), f"the attribute {{}} {of}")
        yield from self._add(function, _defaults(function), f"the default argument {{}} {of}")
        yield from self._add(keywords, keywords, f"the default argument {{}} {of}")
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            yield from self._add(cell, [name], "the enclosing variable {}")
        imported = [sys.modules.get(step.argval) for step in steps if step.opname == "IMPORT_NAME"]
        for module in (*reachable.outer_values(function).values(), *imported):
            if isinstance(module, ModuleType) and reachable.is_users(module):
                title = f"the global {module.__name__}.{{}}"
                yield from self._add(vars(module), reachable.names_in(code), title)

    def _add(self, owner: Any, keys: Iterable[str], title: str) -> Iterator[Any]:
        if isinstance(owner, dict | type) and id(owner) not in self._keys:
            self._keys[id(owner)] = set(vars(owner) if isinstance(owner, type) else owner)
        for key in keys:
            if not key.startswith("__") and (id(owner), key) not in self.variables:
                variable = Variable(owner, key, title.format(key))
                if variable.value is not ABSENT:
                    self.variables[id(owner), key] = variable
                    yield from variable.image.parts


def _is_users_function(value: Any) -> bool:
    return isinstance(value, FunctionType) and reachable.is_users(value)


def _defaults(function: FunctionType) -> dict[str, Any]:
    code, values = function.__code__, function.__defaults__ or ()
    return dict(zip(code.co_varnames[code.co_argcount - len(values) :], values, strict=False))


def _is_constant(value: Any) -> bool:
    return type(value) in _SCALARS or (type(value) is tuple and all(map(_is_constant, value)))


def _text(value: Any) -> str:
    """The same in every process, unlike the order of a set and the address of code."""
    if isinstance(value, frozenset):
        return repr(sorted(map(repr, value)))
    return "code" if isinstance(value, CodeType) else repr(value)
