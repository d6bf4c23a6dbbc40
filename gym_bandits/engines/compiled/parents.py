"""Turning `super().method(...)`, which Numba cannot read, into `method_of_parent(self, ...)`."""

import dis
from types import CellType, FunctionType

from gym_bandits.engines.compiled.refusing import refusal_in
from gym_bandits.engines.user_code import reachable

_LOOK_UPS = ("LOAD_METHOD", "LOAD_ATTR", "LOAD_SUPER_ATTR")  # which one, depends on the Python


def without_super(function: FunctionType, cls: type) -> FunctionType:
    """Return the function as it behaves on an instance of exactly `cls`."""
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
