"""Bytecode that Numba cannot read: statements that do not compile, and calls of `super`."""

import dis
from collections.abc import Iterator
from types import CellType, FunctionType

from gym_bandits.engines.compiled.refusing import Obstacle, obstacle_in, refusal_in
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

_LOOK_UPS = ("LOAD_METHOD", "LOAD_ATTR", "LOAD_SUPER_ATTR")  # which one, depends on the Python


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


def without_super(function: FunctionType, cls: type) -> FunctionType:
    """Turn `super().method(...)` into `method_of_parent(self, ...)`, for exactly this class."""
    code = function.__code__
    if "super" not in code.co_names:
        return function
    outer = reachable.outer_values(function)
    steps = list(dis.get_instructions(code))
    patched, names = bytearray(code.co_code), list(code.co_names)
    for first, step in enumerate(steps):
        if (step.opname, step.argval) != ("LOAD_GLOBAL", "super"):
            continue
        last = next(i for i in range(first, len(steps)) if steps[i].opname in _LOOK_UPS)
        given = [s.argval for s in steps[first + 1 : last] if s.opname.startswith("LOAD_")]
        child, *instance = given or ["__class__", *code.co_varnames[:1]]
        method = _inherited(cls, outer.get(child), steps[last].argval)
        if not (method and instance == [code.co_varnames[0]] and _calls(steps[last])):
            place = step.positions.lineno if step.positions else None
            raise refusal_in(function, place, "super() compiles only in super().method(...)")
        names.append(f"super of {child}.{steps[last].argval}")
        outer[names[-1]] = method
        # The look-up of `super` becomes that of the method, and the rest makes way for `self`.
        patched[step.offset + 1] = 2 * (len(names) - 1)
        load = "LOAD_DEREF" if instance[0] in code.co_cellvars else "LOAD_FAST"
        start, end = steps[first + 1].offset, steps[last + 1].offset
        filling = [dis.opmap["NOP"], 0] * ((end - start) // 2 - 1)
        patched[start:end] = [dis.opmap[load], 0, *filling]
    code = code.replace(co_code=bytes(patched), co_names=tuple(names))
    cells = tuple(CellType(outer.get(name)) for name in code.co_freevars)
    copy = FunctionType(code, function.__globals__ | outer, None, function.__defaults__, cells)
    copy.__kwdefaults__ = function.__kwdefaults__
    return copy


def _inherited(cls: type, child: object, name: str) -> FunctionType | None:
    later = cls.__mro__[cls.__mro__.index(child) + 1 :] if child in cls.__mro__ else ()
    found = next((vars(base)[name] for base in later if name in vars(base)), None)
    return found if isinstance(found, FunctionType) else None


def _calls(look_up: dis.Instruction) -> bool:
    """Return whether the look-up leaves a method and its `self` on the stack."""
    return dis.stack_effect(look_up.opcode, look_up.arg) in (1, -1)
