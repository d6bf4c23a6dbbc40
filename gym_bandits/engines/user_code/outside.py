"""The variables that a user's code keeps outside its objects. We only ever read them."""

import gc
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from numbers import Real
from types import CellType, FrameType, FunctionType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from bandit_common.global_state import is_generator, state_bytes
from gym_bandits.engines.user_code import reachable


class Variable(NamedTuple):
    name: str
    place: str  # with {} for the name
    read: Callable[[], Any]

    @property
    def title(self) -> str:
        return self.place.format(self.name)

    def numbers(self) -> list[Any]:
        """Return the numbers and the numeric arrays that it holds now."""
        parts = (
            p.detach().to_dense().double().cpu().numpy() if _is_tensor(p) else p
            for p in held(self.read())
        )
        return [p for p in parts if isinstance(p, Real) or _is_numeric_array(p)]

    def content(self) -> int:
        """Return a hash that changes with those numbers, with a generator, or with a text."""
        value = self.read()
        drawn = (state_bytes(part) for part in held(value) if is_generator(part))
        return hash((isinstance(value, str) and value, *map(_bytes, self.numbers()), *drawn))


class Outside:
    """Follows the user's classes and functions from some objects, but not into libraries.

    Attributes:
        functions: The user's that were met.
        variables: The class attributes, globals, enclosing variables and defaults that they name.
        again: Looks anew, and so also finds variables that have been made since.
    """

    def __init__(self, *roots: Any, also: Sequence[Variable] = ()) -> None:
        self.functions: list[FunctionType] = []
        self.variables, self.again = list(also), partial(Outside, *roots, also=also)
        pending, seen = list(held(roots)), set()
        for part in pending:  # which grows meanwhile
            if not isinstance(part, type | FunctionType) or id(part) in seen:
                continue
            seen.add(id(part))
            if reachable.is_users(part):
                self.functions += [part] if isinstance(part, FunctionType) else []
                for variable in _variables_of(part):
                    pending += held(value := variable.read())
                    self.variables += [] if isinstance(value, _ENDS) else [variable]
            # A decorator of a library's, or of ours, may enclose a function of the user's.
            pending += part.__bases__ if isinstance(part, type) else held(part.__closure__)
        self.contents = [variable.content() for variable in self.variables]

    def changed(self) -> list[Variable]:
        """Return the variables that no longer hold what they did when they were met."""
        pairs = zip(self.variables, self.contents, strict=True)
        return [variable for variable, content in pairs if variable.content() != content]


def held(value: Any) -> Iterator[Any]:
    """Yield a value and all that it holds, down to classes, functions, modules and generators."""
    pending, seen = [value], set()
    for part in pending:
        yield part
        if id(part) not in seen and not (isinstance(part, _ENDS) or is_generator(part)):
            seen.add(id(part))
            pending += gc.get_referents(part)


_ENDS = (type, FunctionType, ModuleType, FrameType)


def _variables_of(code: type | FunctionType) -> Iterator[Variable]:
    def among(scope: Mapping[str, Any], names: Any, place: str) -> Iterator[Variable]:
        return (Variable(n, place, partial(scope.get, n)) for n in names if n in scope)

    if isinstance(code, type):
        yield from among(vars(code), vars(code), f"the class attribute {code.__name__}.{{}}")
        return
    names, of = reachable.names_in(code.__code__), f"of {code.__name__}"
    yield from among(code.__globals__, names, "the global {}")
    yield from among(vars(code), vars(code), f"the attribute {{}} {of}")
    defaults = *(code.__defaults__ or ()), *(code.__kwdefaults__ or {}).values()
    yield Variable("", f"a default argument {of}", lambda: defaults)
    for name, cell in zip(code.__code__.co_freevars, code.__closure__ or (), strict=True):
        yield Variable(name, "the enclosing variable {}", partial(_in_cell, cell))
    for module in (*reachable.outer_values(code).values(), *map(sys.modules.get, names)):
        if isinstance(module, ModuleType) and reachable.is_users(module):
            yield from among(vars(module), names, f"the global {module.__name__}.{{}}")


def _in_cell(cell: CellType) -> Any:
    return next(iter(gc.get_referents(cell)), None)  # it may be empty


def _is_tensor(part: Any) -> bool:
    return isinstance(part, getattr(sys.modules.get("torch"), "Tensor", ()))


def _is_numeric_array(part: Any) -> bool:
    return isinstance(part, np.ndarray) and part.dtype.kind in "biuf"


def _bytes(number: Any) -> Any:
    return number.tobytes() if isinstance(number, np.ndarray) else repr(number)
