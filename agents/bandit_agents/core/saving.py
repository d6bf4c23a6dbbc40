"""Saving and loading an agent in mid-run.

A file holds the class's name, its arguments, the edits since, and what it has learned. Loading
builds a new agent and lays that state over it. So working space is never stored, and an attribute
that a class has gained since starts as its constructor leaves it.
"""

import copy
import inspect
from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from bandit_agents.core import packing
from bandit_agents.core.building import is_built_in, named_arguments, new_like, rebuild, stream_at
from bandit_agents.core.comparing import same, state_of
from bandit_agents.core.migrations import FORMAT, apply_new_rules, bring_up_to_date
from bandit_agents.core.parameters import is_parameter
from bandit_common import archive, checks

if TYPE_CHECKING:
    from bandit_agents.core.base import Agent

A = TypeVar("A")


class _NotPlainError(ValueError):
    pass


def save(
    agent: "Agent", path: archive.PathLike, overwrite: bool, supplied: str | None = None
) -> None:
    """`supplied` names a parameter that no file can hold, and that `load` must be given."""
    cls, writer = type(agent), _Writer(agent)
    args, kwargs = agent._arguments
    if supplied:
        args, kwargs = (), named_arguments(cls, agent._arguments)

    def kept(values: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in values.items() if name != supplied}

    def as_new(name: str) -> Any:
        return vars(new_like(agent, *copy.deepcopy((agent._edits, agent._arguments)))).get(name)

    header = {
        "class": cls.__name__,
        "libraries": {name: version(name) for name in ("gymnasium-bandits", "numpy")},
        "rng": {"generator": writer.plain(agent.rng.bit_generator.state)},
        "first_rng_state": writer.plain(agent._first_stream),
        "arguments": writer.whole("the arguments", (args, kept(kwargs))),
        "edits": {n: writer.whole(n, value) for n, value in kept(agent._edits).items()},
        "state": {
            n: writer.whole(n, v, partial(as_new, n)) for n, v in kept(state_of(agent)).items()
        },
        "has_acted": agent._has_acted,
        "is_seeded": agent.rng is not agent._unseeded,
    }
    archive.write(path, FORMAT, header, writer.arrays, overwrite)


class _Writer:
    """Turns values into JSON, in which every object is a one-key tag that names a type."""

    def __init__(self, agent: "Agent") -> None:
        self.agent = agent
        self.arrays: dict[str, Any] = {}
        self.keys: dict[int, str] = {}  # so that an array under two names loads as one

    def whole(self, what: str, value: Any, like: Callable[[], Any] = lambda: None) -> Any:
        """A value may also hold objects, if `load` could make them again from a new agent's."""
        try:
            try:
                return self.plain(value)
            except _NotPlainError:
                return self._objects(value, like())
        except (ValueError, RecursionError) as error:
            cause = "it refers back to itself" if isinstance(error, RecursionError) else error
            kind = type(self.agent).__name__
            raise ValueError(f"cannot save {what} of {kind}: {cause}") from error

    def _objects(self, value: Any, like: Any) -> Any:
        try:
            packed, scope = packing.pack(value), _scope(type(self.agent))
            if not same(packing.pack(packing.unpack(packed, like, scope)), packed):
                raise ValueError(f"a new agent could not make this {packed[1]} again")
            return {"packed": self.plain(packed)}
        except (ValueError, RecursionError):
            if not same(value, like):
                raise
            return {"as new": None}  # such as a logger

    def plain(self, value: Any) -> Any:
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            key = self.keys.setdefault(id(value), f"array{len(self.arrays)}")
            self.arrays[key] = value
            return {"array": key}
        if isinstance(value, np.floating) and not isinstance(value, float):  # it rounds otherwise
            return {"scalar": self.plain(np.array(value))}
        value = checks.plain(value)
        if value is None or type(value) in (bool, int, float, str):
            return value
        if value is self.agent.rng:
            return {"agent's": "rng"}
        if isinstance(value, np.random.Generator):
            return {"generator": self.plain(value.bit_generator.state)}
        if type(value) is dict:
            return {"dict": [[self.plain(part) for part in item] for item in value.items()]}
        if type(value) in (list, tuple):
            return {type(value).__name__: [self.plain(item) for item in value]}
        raise _NotPlainError(
            f"it holds a {type(value).__name__}, which is not made of numbers, text and arrays"
        )


def load(base: type[A], path: archive.PathLike, **supplied: Any) -> A:
    def build(header: dict[str, Any], arrays: archive.Arrays) -> Any:
        cls, rng = _find(base, header["class"]), _decode(header["rng"], arrays)
        if cls.load.__func__ is not base.load.__func__:  # type: ignore[attr-defined]
            raise ValueError(f"it holds a {cls.__name__}; open it with {cls.__name__}.load")

        def read(value: Any, like: Any = None) -> Any:
            if isinstance(value, dict) and "packed" in value:
                return packing.unpack(_decode(value["packed"], arrays, rng), like, _scope(cls))
            return like if value == {"as new": None} else _decode(value, arrays, rng)

        # The constructor may draw from a generator that it is given, and change its arrays.
        args, kwargs = copy.deepcopy(read(header["arguments"]))
        agent = cls(*args, **kwargs, **supplied)
        edits = {n: read(v) for n, v in (header["edits"] or {}).items() if is_parameter(cls, n)}
        if edits:
            rebuild(agent, agent.rng, edits, is_unseeded=False)
        state = {name: read(v, vars(agent).get(name)) for name, v in header["state"].items()}
        if header.get("is_older"):
            bring_up_to_date(agent, state, knows_edits=header["edits"] is not None)
        if header.get("has_older_rules"):
            apply_new_rules(agent, state)
        first = read(header["first_rng_state"]) or rng.bit_generator.state
        vars(agent).update(state, rng=rng, _first_stream=first, _has_acted=header["has_acted"])
        if not header["is_seeded"]:
            agent.unseed()
        return agent

    loaded: A = archive.read(path, {FORMAT: build})
    return loaded


def _scope(cls: type) -> dict[str, Any]:
    """Return the records that the class's own methods can name, and the classes of their files."""
    own = (v for base in cls.__mro__ if not is_built_in(base) for v in vars(base).values())
    scope = {}
    for method in [inspect.unwrap(value) for value in own if inspect.isfunction(value)]:
        for value in [*method.__globals__.values(), *inspect.getclosurevars(method)[0].values()]:
            is_beside = isinstance(value, type) and value.__module__ == method.__module__
            if is_beside or packing.is_record(value):
                scope[value.__name__] = value
    return scope


def _find(base: type, name: str) -> Any:
    """Look among `base` and the built-in classes only: a file never causes an import."""
    if base.__name__ == name:
        return base
    classes = [base]
    for cls in classes:
        if cls.__name__ == name and is_built_in(cls):
            return cls
        classes.extend(cls.__subclasses__())
    raise ValueError(f"it holds a {name}; open it with {name}.load, not {base.__name__}.load")


def _decode(value: Any, arrays: archive.Arrays, rng: Any = None) -> Any:
    if not isinstance(value, dict):
        return value
    ((tag, content),) = value.items()
    if tag == "array":
        return arrays[content]
    if tag == "scalar":
        return _decode(content, arrays)[()]
    if tag == "agent's":
        return rng
    if tag == "generator":
        return stream_at(_decode(content, arrays))
    if tag == "dict":
        return {_decode(key, arrays): _decode(item, arrays, rng) for key, item in content}
    return {"list": list, "tuple": tuple}[tag](_decode(item, arrays, rng) for item in content)
