"""Saving and loading an agent in mid-run.

A file holds the class's name, its arguments, the edits since, and what it has learned. Loading
builds a new agent and lays that state over it. So working space is never stored, and an attribute
that a class has gained since starts as its constructor leaves it.
"""

import inspect
from importlib.metadata import version
from typing import Any, TypeVar

import numpy as np

from bandit_agents.core import packing
from bandit_agents.core.building import stream_at
from bandit_agents.core.comparing import same, state_of
from bandit_agents.core.migrations import FORMAT, bring_up_to_date
from bandit_agents.core.parameters import argument_names, is_built_in, is_parameter
from bandit_common import archive, checks

A = TypeVar("A")


class _NotPlainError(ValueError):
    pass


def save(agent: Any, path: archive.PathLike, overwrite: bool, supplied: str | None = None) -> None:
    """`supplied` names a parameter that no file can hold, and that `load` must be given."""
    arrays: dict[str, Any] = {}

    def encoded(values: dict[str, Any], encode: Any = _encode) -> dict[str, Any]:
        parts = {}
        for name in [name for name in values if name != supplied]:
            try:
                parts[name] = encode(values[name], arrays, agent, name)
            except (ValueError, RecursionError) as error:
                cause = "it refers back to itself" if isinstance(error, RecursionError) else error
                kind = type(agent).__name__
                raise ValueError(f"cannot save {name!r} of {kind}: {cause}") from error
        return parts

    args, kwargs = agent._arguments
    if supplied:
        args, kwargs = (), dict(zip(argument_names(type(agent)), args, strict=False)) | kwargs
        kwargs = {name: value for name, value in kwargs.items() if name != supplied}
    header = encoded(
        {"arguments": (args, kwargs), "rng": agent.rng, "first_rng_state": agent._first_stream}
    ) | {
        "class": type(agent).__name__,
        "libraries": {name: version(name) for name in ("gymnasium-bandits", "numpy")},
        "state": encoded(state_of(agent), _encode_attribute),
        "edits": encoded(agent._edits),
        "has_acted": agent._has_acted,
    }
    archive.write(path, FORMAT, header, arrays, overwrite)


def _encode(value: Any, arrays: dict[str, Any], *_: object) -> Any:
    """Return JSON, in which every object is a one-key tag that names a type."""
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        arrays[key := f"array{len(arrays)}"] = value
        return {"array": key}
    value = checks.plain(value)
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, np.random.Generator):
        return {"generator": _encode(value.bit_generator.state, arrays)}
    if type(value) is dict:
        return {"dict": [[_encode(part, arrays) for part in item] for item in value.items()]}
    if type(value) in (list, tuple):
        return {type(value).__name__: [_encode(item, arrays) for item in value]}
    raise _NotPlainError(
        f"it holds a {type(value).__name__}, which is not made of numbers, text and arrays"
    )


def _encode_attribute(value: Any, arrays: dict[str, Any], agent: Any, name: str) -> Any:
    """An attribute may also hold objects, if `load` could make them again."""
    try:
        return _encode(value, arrays)
    except _NotPlainError:
        packed, like = packing.pack(value), getattr(agent._blank({}), name, None)
    if not same(packing.pack(packing.unpack(packed, like, _scope(type(agent)))), packed):
        raise ValueError(f"a new {type(agent).__name__} could not make this {packed[1]} again")
    return {"packed": _encode(packed, arrays)}


def load(base: type[A], path: archive.PathLike, **supplied: Any) -> A:
    def build(header: dict[str, Any], arrays: archive.Arrays) -> Any:
        cls, (args, kwargs) = _find(base, header["class"]), _decode(header["arguments"], arrays)
        if cls.load.__func__ is not base.load.__func__:  # type: ignore[attr-defined]
            raise ValueError(f"it holds a {cls.__name__}; open it with {cls.__name__}.load")
        agent = cls(*args, **kwargs, **supplied)
        edits = {name: _decode(value, arrays) for name, value in (header["edits"] or {}).items()}
        if edits := {name: value for name, value in edits.items() if is_parameter(cls, name)}:
            agent._build(agent.rng, edits)
        state = {
            name: packing.unpack(_decode(v["packed"], arrays), vars(agent).get(name), _scope(cls))
            if isinstance(v, dict) and "packed" in v
            else _decode(v, arrays)
            for name, v in header["state"].items()
        }
        if header.get("is_older"):
            bring_up_to_date(agent, state, knows_edits=header["edits"] is not None)
        rng = _decode(header["rng"], arrays)
        first = _decode(header["first_rng_state"], arrays) or rng.bit_generator.state
        vars(agent).update(state, rng=rng, _first_stream=first, _has_acted=header["has_acted"])
        return agent

    loaded: A = archive.read(path, {FORMAT: build})
    return loaded


def _scope(cls: type) -> dict[str, Any]:
    """Return the globals that the class's own methods see."""
    own = (v for base in cls.__mro__ if not is_built_in(base) for v in vars(base).values())
    functions = [inspect.unwrap(value) for value in own if inspect.isfunction(value)]
    return {name: value for f in functions for name, value in f.__globals__.items()}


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


def _decode(value: Any, arrays: archive.Arrays) -> Any:
    if not isinstance(value, dict):
        return value
    ((tag, content),) = value.items()
    if tag == "array":
        return arrays[content]
    if tag == "generator":
        return stream_at(_decode(content, arrays))
    if tag == "dict":
        return {_decode(key, arrays): _decode(item, arrays) for key, item in content}
    return {"list": list, "tuple": tuple}[tag](_decode(item, arrays) for item in content)
