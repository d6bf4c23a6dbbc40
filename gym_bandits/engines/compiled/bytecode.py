"""Statements that do not compile, and that Numba might not even read."""

import dis
from collections.abc import Iterator
from types import FunctionType

from gym_bandits.engines.compiled.refusing import Obstacle, obstacle_in
from gym_bandits.engines.user_code import reachable

GENERATOR = "a generator does not compile, but a list comprehension does"
_UNFIT = {
    "PUSH_EXC_INFO": "try and with do not compile",
    "STORE_GLOBAL": "it sets a global variable",
    "IMPORT_NAME": "an import inside a function does not compile",
    "FORMAT_WITH_SPEC": "an f-string does not compile",
    "YIELD_VALUE": GENERATOR,
} | dict.fromkeys(["DELETE_FAST", "DELETE_ATTR", "DELETE_SUBSCR"], "del does not compile")

# Steps that take and leave as many values. Nothing is known of a set, so nothing follows from it.
_READABLE = {
    "STORE_GLOBAL": ("POP_TOP", 0),
    "IMPORT_NAME": ("BUILD_SET", 2),
    "IMPORT_FROM": ("BUILD_SET", 0),
    "FORMAT_WITH_SPEC": ("BUILD_SET", 2),
}


def _name(step: dis.Instruction) -> str:
    has_spec = step.opname == "FORMAT_VALUE" and step.argval[1]  # its name before Python 3.13
    return "FORMAT_WITH_SPEC" if has_spec else step.opname


def obstacles_in(body: FunctionType) -> Iterator[Obstacle]:
    line, steps = None, [] if reachable.is_ours(body) else [*reachable.instructions(body.__code__)]
    for step in reversed(steps):  # a step without a line belongs to the next
        line = (step.positions or dis.Positions()).lineno or line
        if step.opname == "STORE_DEREF" and step.argval in body.__code__.co_freevars:
            yield obstacle_in(body, line, "it sets a nonlocal variable")
        if _name(step) in _UNFIT:
            yield obstacle_in(body, line, _UNFIT[_name(step)])


def readable(body: FunctionType) -> FunctionType:
    """Return the function as Numba can read it, if only to look for more obstacles."""
    code, steps = body.__code__, list(dis.get_instructions(body))
    patched = bytearray(code.co_code)
    for step in () if reachable.is_ours(body) else steps:
        if _name(step) in _READABLE:
            name, argument = _READABLE[_name(step)]
            patched[step.offset : step.offset + 2] = dis.opmap[name], argument
    # From Python 3.12 each comprehension has an error handler, which only tidies up.
    has_try = any(step.opname == "PUSH_EXC_INFO" for step in steps)
    handlers = code.co_exceptiontable if has_try else b""
    code = code.replace(co_code=bytes(patched), co_exceptiontable=handlers)
    return FunctionType(code, body.__globals__, None, body.__defaults__, body.__closure__)
