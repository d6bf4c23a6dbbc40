"""Describing any arguments as JSON, so that two set-ups can be told apart."""

import hashlib
import inspect
import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from gym_bandits.engines.user_code import reachable
from gym_bandits.engines.user_code.outside import Outside

_LONGEST_RECORDED_LIST = 100_000
_LONGEST_RECORDED_TEXT = 100_000


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(as_json(value)).encode()).hexdigest()[:24]


def code_digest(value: Any) -> str | None:
    """Return a digest of the user's code behind a value, or None if there is none.

    It only tells set-ups apart, and differs between versions of Python.
    """
    outside = Outside(value)
    code = [list(reachable.instructions(each.__code__)) for each in outside.functions]
    steps = [[f"{step.opname} {_text(step.argval)}" for step in each] for each in code]
    stored = {s.argval for each in code for s in each if s.opname.startswith("STORE_")}
    constants = {
        f"{variable.title}={variable.read()!r}"
        for variable in outside.variables
        if variable.name not in stored
        and variable.name[:2] != "__"
        and _is_constant(variable.read())
    }
    return digest([sorted(steps), sorted(constants)]) if steps else None


def _is_constant(value: Any) -> bool:
    is_scalar = value is None or isinstance(value, int | float | str)
    return is_scalar or (type(value) is tuple and all(map(_is_constant, value)))


def _text(value: Any) -> str:
    """The same in every process, unlike the order of a set and the address of code."""
    if isinstance(value, frozenset):
        return repr(sorted(map(repr, value)))
    return "code" if inspect.iscode(value) else repr(value)


def as_json(value: Any) -> Any:
    if isinstance(value, np.ndarray) and value.size > _LONGEST_RECORDED_LIST:
        value = value.astype(str) if value.dtype.hasobject else value
        return f"{value.size:,} values, SHA-256 {hashlib.sha256(value.tobytes()).hexdigest()}"
    if isinstance(value, np.ndarray | np.generic):
        return as_json(value.tolist()) if value.dtype.kind not in "biuf" else value.tolist()
    if isinstance(value, Mapping):
        return {str(key): as_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [as_json(item) for item in value]
    if isinstance(value, str) and len(value) > _LONGEST_RECORDED_TEXT:
        return f"{len(value):,} characters, SHA-256 {hashlib.sha256(value.encode()).hexdigest()}"
    if value is None or isinstance(value, int | float | str):
        return value
    if inspect.isclass(value):
        return value.__name__
    if hasattr(value, "rvs"):  # a SciPy distribution
        parameters = [getattr(value, part, None) for part in ("args", "kwds", "xk", "pk")]
        return [getattr(getattr(value, "dist", value), "name", None), *as_json(parameters)]
    return as_json(np.asarray(value)) if hasattr(value, "__array__") else type(value).__name__
