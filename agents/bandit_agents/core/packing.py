"""A user's objects as plain data, so that it can be stored without pickle.

Only attributes are stored. Unpacking pours them into an object of the same shape, which the user's
own code has made, so a file never causes an import or decides what code runs.
"""

import copy
import dataclasses
import enum
import inspect
import random
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Mapping
from typing import Any

import numpy as np

from bandit_common import checks

Packed = tuple[str, str, Any]  # the kind, the name of the class, and the content

_ITEMS: dict[str, Any] = {cls.__name__: cls for cls in (list, tuple, set, frozenset)}
_ENTRIES: dict[str, Any] = {cls.__name__: cls for cls in (dict, OrderedDict, Counter)}
_MAKERS = {cls.__name__: cls for cls in (int, float, bool, str, list, set, dict, deque)}


def pack(value: Any) -> Packed:
    name = type(value).__name__
    if isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject:
        return "array" if isinstance(value, np.ndarray) else "scalar", name, np.asarray(value)
    if value is None or type(value) in (bool, int, float, str, np.random.Generator):
        return "plain", name, value
    if isinstance(value, enum.Enum):
        return "member", name, value.name
    if isinstance(value, np.random.RandomState):
        return "random", name, value.get_state(legacy=False)
    if type(value) is random.Random:
        return "random", name, value.getstate()
    if inspect.isroutine(value) or inspect.isclass(value):
        return "code", name, getattr(value, "__name__", None)
    if type(value) in _ITEMS.values():
        items = sorted(value, key=repr) if isinstance(value, set | frozenset) else value
        return "items", name, [pack(item) for item in items]
    if type(value) is deque:
        return "deque", name, (pack(list(value)), value.maxlen)
    if type(value) is defaultdict:
        return "defaults", name, (pack(dict(value)), pack(value.default_factory))
    if type(value) in _ENTRIES.values():
        return "entries", name, {key: pack(item) for key, item in value.items()}
    if is_record(type(value)):
        return "record", name, pack(_fields(value))
    if hasattr(value, "__dict__") and not isinstance(value, dict | list | set):
        return "object", name, pack(vars(value))
    raise ValueError(f"it holds a {name}, which is not made of numbers, text and arrays")


def unpack(packed: Packed, like: Any, scope: Mapping[str, Any] = {}) -> Any:
    """Rebuild a value, with the classes and functions of `like`, or the classes of `scope`."""
    kind, name, content = packed
    if kind in ("plain", "array", "scalar"):
        return content[()] if kind == "scalar" else content
    if kind == "items":
        likes = list(like) if isinstance(like, list | tuple | deque) and len(like) else [None]
        return _ITEMS[name](
            unpack(item, likes[min(i, len(likes) - 1)], scope) for i, item in enumerate(content)
        )
    if kind == "deque":
        return deque(unpack(content[0], like, scope), content[1])
    if kind == "defaults":
        maker = unpack(content[1], getattr(like, "default_factory", None))
        made = defaultdict(maker, like if isinstance(like, dict) else {})
        entries = content[0][2].items()
        return defaultdict(
            maker, {key: unpack(v, made[key] if maker else None, scope) for key, v in entries}
        )
    if kind == "entries":
        known = like if isinstance(like, dict) else {}
        return _ENTRIES[name]({k: unpack(v, known.get(k), scope) for k, v in content.items()})
    if kind == "code" and content in _MAKERS:
        return _MAKERS[content]
    cls: Any = type(like) if type(like).__name__ == name else scope.get(name)
    if kind == "record":
        return _record(cls, name, content, like, scope)
    if kind == "member" and isinstance(cls, enum.EnumType):
        return cls[content]
    if kind == "object" and cls is not None and type(like) is not cls:
        like = object.__new__(cls) if cls.__new__ is object.__new__ else like
    if like is None:
        raise ValueError(f"it holds a {name} that a new agent lacks, and a file holds no code")
    if type(like).__name__ != name:
        raise ValueError(f"the saved one has a {name} where a new one has {like!r:.100}")
    if checks.one_of("part", kind, ("code", "random", "object")) == "code":
        return like
    value = copy.deepcopy(like)
    if value is like:  # there is only one, as with a ufunc, and it must not be changed
        return like
    if kind == "random":
        (value.setstate if isinstance(value, random.Random) else value.set_state)(content)
    else:
        attributes = unpack(content, vars(value), scope)
        vars(value).clear()
        vars(value).update(attributes)
    return value


def is_record(cls: Any) -> bool:
    """Say whether it is a dataclass or a named tuple, which is no more than its fields."""
    if not isinstance(cls, type):
        return False
    return dataclasses.is_dataclass(cls) or (issubclass(cls, tuple) and hasattr(cls, "_fields"))


def _fields(record: Any) -> dict[str, Any]:
    if isinstance(record, tuple):
        return dict(record._asdict())  # type: ignore[attr-defined]
    slots = {field.name: getattr(record, field.name) for field in dataclasses.fields(record)}
    return slots | getattr(record, "__dict__", {})


def _record(cls: Any, name: str, content: Packed, like: Any, scope: Mapping[str, Any]) -> Any:
    if not is_record(cls):
        raise ValueError(f"it holds a {name}, which must be defined beside the agent's class")
    fields = unpack(content, _fields(like) if type(like) is cls else None, scope)
    if issubclass(cls, tuple):
        return tuple.__new__(cls, fields.values())
    record = object.__new__(cls)
    for field, value in fields.items():
        object.__setattr__(record, field, value)
    return record
