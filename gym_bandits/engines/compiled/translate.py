"""Taking an ordinary object apart into a `State` and the values of its fields."""

import inspect
import itertools
from collections.abc import Iterable
from functools import partial
from types import FunctionType
from typing import Any

import numba
import numpy as np
from numba import types

from bandit_agents import Agent
from bandit_agents.core.parameters import Parameter
from gym_bandits.engines.compiled.following import Code, digest
from gym_bandits.engines.compiled.lists import is_list
from gym_bandits.engines.compiled.operations.arrays import integer
from gym_bandits.engines.compiled.refusing import Refusal, refusal_in
from gym_bandits.engines.compiled.sfc64 import RNG
from gym_bandits.engines.compiled.state import State, WidenedError
from gym_bandits.engines.compiled.values import (
    INT,
    Kinds,
    Type,
    Value,
    is_array,
    is_constant,
    joined,
    kinds_of,
    tuple_of,
    usual_kinds,
)
from gym_bandits.engines.user_code import reachable

_HOOKS = ("__getattr__", "__getattribute__", "__setattr__")
_STATES: dict[str, State] = {}  # by what the object and its code are; the widest found so far


class Part:
    """One of the loop's objects. `names` are those of its members that the others may use.

    `streams` says which attributes are generators. `shared` are arrays and lists that outlive a
    run. If the object `varies`, others may take its place with other values of the same types.
    """

    def __init__(
        self,
        owner: Any,
        names: Iterable[str],
        streams: dict[str, int],
        varies: bool = False,
        shared: Iterable[str] = (),
    ) -> None:
        self.owner, self.streams, self.code = owner, streams, Code(type(owner))
        self.sharing: dict[str, str] = {}
        self.members: dict[str, Any] = {}
        self.members = self._reachable_members(set(names))
        cls = type(owner)
        self.checked = not (
            reachable.is_ours(cls) and all(map(reachable.is_ours, self.code.bodies))
        )
        self.data = {n: v for n, v in self.members.items() if not self._function_for(n)}
        self.shared = {*shared, *(self.data.keys() - vars(owner).keys())}
        self.constants = {
            name: value
            for name, value in self.data.items()
            if name not in self.code.stored
            and is_constant(value)
            and (
                name not in vars(owner)
                or value is None
                or (not varies and type(value) in (bool, str))
            )
        }
        self.layout = self.layout_of(owner)
        self._changing = {
            name: isinstance(kind, types.Array) and kind.mutable
            for name, (kind, _) in self.layout.items()
            if kind != RNG
        }
        described = [
            (name, str(kind), _sorted(kinds)) for name, (kind, kinds) in self.layout.items()
        ]
        self.key = digest(
            cls.__name__, self.code.read, described, repr(self.constants), self.checked
        )
        if self.key not in _STATES:
            _STATES[self.key] = self._new_state(self.layout)

    @property
    def state(self) -> State:
        return _STATES[self.key]

    def widen(self, need: WidenedError) -> None:
        if need.state is self.state:
            layout = {n: (kind, self.state.kinds[n]) for n, kind in self.state.fields.items()}
            _STATES[self.key] = self._new_state(layout | {need.name: (need.kind, need.kinds)})

    def values(self, owner: Any) -> tuple[Any, ...]:
        return tuple(_contiguous(getattr(owner, name)) for name in self._changing)

    def working_copy(self, values: tuple[Any, ...]) -> tuple[Any, ...]:
        """Copy the arrays that a run may change."""
        changing = self._changing.values()
        return tuple(v.copy("K") if c else None for v, c in zip(values, changing, strict=True))

    def _function_for(self, name: str) -> Any:
        value = self.members[name]
        if type(value) is property:
            return value.fget if self.code.body_of(value.fget) else None
        if name in vars(self.owner) or isinstance(value, staticmethod):
            value = getattr(self.owner, name)
        return value if self.code.body_of(value) else None

    def _reachable_members(self, names: set[str]) -> dict[str, Any]:
        for hook in _HOOKS:
            function = getattr(type(self.owner), hook, None)
            if isinstance(function, FunctionType) and not reachable.is_ours(function):
                raise refusal_in(function, None, f"it defines {hook}")
        self.members, known = {}, {name for name in dir(self.owner) if name[:2] != "__"}
        while pending := sorted((names | self.code.names) & known - self.members.keys()):
            for name in pending:
                self.members[name] = _member(self.owner, name)
                if function := self._function_for(name):
                    self.code.read.append(
                        (name, type(self.members[name]).__name__, name in vars(self.owner))
                    )
                    self.code.follow(function)
        return dict(sorted(self.members.items()))

    def layout_of(self, owner: Any) -> dict[str, tuple[Type, Kinds]]:
        """Return the type and the kinds of each field."""
        layout: dict[str, tuple[Type, Kinds]] = {}
        arrays = {}
        for name in sorted(self.data.keys() - self.constants.keys()):
            value = _member(owner, name)
            if name in self.streams and isinstance(value, np.random.Generator):
                layout[name] = RNG, frozenset()
            elif is_array(value) and (value.flags.forc or not self.checked):
                kind = numba.typeof(_contiguous(value))
                layout[name] = (
                    kind.copy(readonly=name in self.shared or not kind.mutable),
                    frozenset(),
                )
                arrays[name] = value
            elif is_list(value) and self.checked and name not in self.shared:
                kind = types.List(numba.typeof(np.array(value)).dtype)
                layout[name], arrays[name] = (kind, frozenset(map(type, value))), value
            elif is_constant(value):
                kind, kinds = numba.typeof(value), kinds_of(value)
                if name in self.code.stored and value is None:
                    kind = types.Optional(INT)
                settled = self.checked and name not in self.code.stored
                layout[name] = kind, kinds if settled else joined(kinds, usual_kinds(kind))
        writable = {name for name in arrays if layout[name][0].mutable}
        for (first, a), (second, b) in itertools.combinations(arrays.items(), 2):
            if {first, second} & writable and overlap(a, b):
                for name, other in ((first, second), (second, first)):
                    layout.pop(name, None)
                    self.sharing[name] = other
        return layout

    def _new_state(self, layout: dict[str, tuple[Type, Kinds]]) -> State:
        described = [(str(kind), _sorted(kinds)) for kind, kinds in layout.values()]
        state = State(
            f"State_{digest(self.key, described)}", {n: t for n, (t, _) in layout.items()}
        )
        state.kinds = {name: kinds for name, (_, kinds) in layout.items()}
        state.constants = self.constants
        resolve = self.code.resolver(self.checked)
        for name, value in self.members.items():
            if function := self._function_for(name):
                operation = resolve(function).operation
                if type(value) is property:
                    state.getters[name] = operation
                elif name in vars(self.owner) or isinstance(value, staticmethod):
                    state.methods[name] = _without_self(operation)
                else:
                    state.methods[name] = operation
            elif name not in layout:
                state.unfit[name] = self._excuse(name)
        if self.checked and isinstance(self.owner, Agent) and "choose" in state.methods:
            state.methods["choose"] = partial(_as_action, state.methods["choose"])
        return state

    def _excuse(self, name: str) -> str:
        value = self.data[name]
        if name in self.sharing:
            return f"shares memory with self.{self.sharing[name]}"
        if is_array(value):
            return "is a view of part of an array"
        if type(value) is list and name in self.shared:
            return "is a list that all runs share"
        if type(value) is list and not is_list(value):
            return "is a list that does not start as numbers, as [0] * k does"
        what = f"array of {value.dtype}" if type(value) is np.ndarray else type(value).__name__
        article = "an" if what[0].lower() in "aeiou" else "a"
        return f"is {article} {what}, which does not compile"


def _as_action(choose: Any, *args: Value) -> Value:
    """Do what `act` does in Python: refuse all but integers, and make them Python's."""
    chosen = choose(*args)
    try:
        if isinstance(chosen.type, types.BaseTuple):
            return tuple_of(*map(integer, chosen.items()))
        return integer(chosen)
    except Refusal:
        kind = "a list" if isinstance(chosen.type, types.List) else chosen.type
        reason = f"choose can return {kind}, not only an integer or a tuple of two"
        raise refusal_in(choose.body, None, reason) from None


def _member(owner: Any, name: str) -> Any:
    """Return an attribute without running any code for it."""
    found = inspect.getattr_static(owner, name, NotImplemented)
    return vars(owner).get(name, found) if isinstance(found, Parameter) else found


def _without_self(operation: Any) -> Any:
    return lambda _, /, *args, **keywords: operation(*args, **keywords)


def _sorted(kinds: Kinds) -> Any:
    return [*map(_sorted, kinds)] if isinstance(kinds, tuple) else sorted(map(repr, kinds))


def overlap(a: Any, b: Any) -> bool:
    """Return whether a change to one, an array or a list, may change the other."""
    if isinstance(a, np.ndarray) and isinstance(b, np.ndarray):
        return np.may_share_memory(a, b)
    return isinstance(a, list) and a is b


def _contiguous(value: Any) -> Any:
    if type(value) is list:
        return np.array(value)
    is_strided = isinstance(value, np.ndarray) and not value.flags.forc
    return np.ascontiguousarray(value) if is_strided else value
