"""What compiled code may use. `operations.table` fills it in.

Some operations are themselves written as code to compile, so the compiler cannot import them.
"""

from collections.abc import Callable
from types import ModuleType
from typing import Any

from numba.extending import is_jitted

from gym_bandits.engines.compiled import values
from gym_bandits.engines.compiled.calls import Callee
from gym_bandits.engines.compiled.refusing import Refusal
from gym_bandits.engines.compiled.values import Value

Operation = Callable[..., Value]

OPERATORS: dict[Any, Operation] = {}
FUNCTIONS: dict[int, Operation] = {}  # by `id`, since a global need not be hashable
METHODS: dict[type, dict[str, Operation]] = {}  # by the class of the owner's Numba type

_SLOW_TO_COMPILE = {id(int), id(min), id(max)}  # Numba's own, so even our code takes these
_AS_IN_NUMBA = (range, enumerate, zip, slice)


def stand_in(name: str, value: Any, checked: bool) -> Any:
    """Return what compiled code uses for a global."""
    if not checked:
        return Callee(FUNCTIONS[id(value)], name) if id(value) in _SLOW_TO_COMPILE else value
    if isinstance(value, Callee):
        return Callee(value.operation, name)
    if isinstance(value, ModuleType) or values.is_constant(value):
        return value
    if (values.is_array(value) and value.flags.c_contiguous) or is_jitted(value):
        return value
    if any(value is function for function in _AS_IN_NUMBA):
        return value
    if id(value) in FUNCTIONS:
        return Callee(FUNCTIONS[id(value)], name)
    homes = getattr(value, "__module__", ""), type(getattr(value, "__self__", value)).__module__
    if "random" in str(homes):
        raise Refusal(f"{name} draws from another generator than self.rng")
    what = "" if callable(value) else f"is a {type(value).__name__}, which "
    raise Refusal(f"{name} {what}does not compile")
