"""Comparing agents, and whatever they hold, by content."""

import hashlib
import io
import pickle
from types import FunctionType, MethodType
from typing import Any

import numpy as np

# The attributes that say how an agent came to be, and not what it has learned.
_BOOKKEEPING = {"rng", "_arguments", "_edits", "_first_stream", "_digests", "_unkept", "_has_acted"}
_FLAGS = {"_building", "_playing", "_masked", "_lock_for_calls", "_unseeded"}


def state_of(agent: object) -> dict[str, Any]:
    """Return what it has learned. An attribute named `_room_for...` is working space."""
    return {
        name: value
        for name, value in vars(agent).items()
        if not (name in _BOOKKEEPING or name in _FLAGS or name.startswith("_room_for"))
    }


def rooms_of(agent: object) -> dict[str, Any]:
    return {name: value for name, value in vars(agent).items() if name.startswith("_room_for")}


def differences(agent: object, other: object) -> dict[str, Any]:
    """Return the attributes of `agent` that `other` lacks, or holds another value for."""
    theirs = vars(other)
    return {
        name: value
        for name, value in state_of(agent).items()
        if not (name in theirs and same(value, theirs[name], (agent, other)))
    }


def same(first: Any, second: Any, owners: tuple[Any, Any] = (None, None)) -> bool:
    """Compare any two values by content. Each may refer back to its owner."""
    if first is second:
        return True
    if isinstance(first, int | float) and isinstance(second, int | float) and first == second:
        return True
    try:
        return _content(first, owners[0]) == _content(second, owners[1])
    except Exception:  # an object may refuse to be written in any way that it likes
        return False


def digest(value: Any, owner: Any) -> bytes:
    """Return a few bytes that show whether this very value has changed."""
    try:
        return hashlib.sha256(_content(value, owner, notes_sharing=True)).digest()
    except Exception:
        return b""


class _Writer(pickle.Pickler):
    owner: Any

    def persistent_id(self, part: Any) -> Any:
        if isinstance(part, np.ndarray) and not part.dtype.hasobject:
            return part.dtype.str, part.shape, part.tobytes()
        if isinstance(part, np.random.Generator):
            return repr(part.bit_generator.state)
        if isinstance(part, FunctionType):  # each run of an __init__ makes its lambdas anew
            return id(part.__code__)
        if isinstance(part, MethodType):
            return id(part.__func__)
        if isinstance(part, type):
            return id(part)
        return "owner" if part is self.owner else None


def _content(value: Any, owner: Any, notes_sharing: bool = False) -> bytes:
    """These bytes are only compared, and never loaded."""
    writer = _Writer(written := io.BytesIO())
    writer.owner, writer.fast = owner, not notes_sharing
    writer.dump(value)
    return written.getvalue()
