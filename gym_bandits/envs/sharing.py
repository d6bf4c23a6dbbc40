"""Sharing a model without copying its data: between runs, and with users."""

import copy
from types import MethodType
from typing import Any, Self

import numpy as np


class Shared(tuple[Any, ...]):
    """Data that nothing changes. Gymnasium and the engines deep-copy all that they are given."""

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self


def is_read_only(value: object) -> bool:
    return isinstance(value, np.ndarray) and not value.flags.writeable


def copy_state(source: object, target: object, memo: dict[int, Any]) -> None:
    """Give `target` copies of the attributes of `source`, and no others."""
    memo[id(source)] = target
    target.__dict__ = {
        name: value
        if isinstance(value, int | float | str) or is_read_only(value)
        else copy.deepcopy(value, memo)
        for name, value in vars(source).items()
    }


class ReadOnly:
    """A reward model as users see it: live, and read-only.

    A problem is set by its arguments. An edit would be lost at the next start, and regret would
    not follow it.
    """

    __slots__ = ("_model",)

    def __init__(self, model: object) -> None:
        object.__setattr__(self, "_model", model)

    def __getattribute__(self, name: str) -> Any:
        model = object.__getattribute__(self, "_model")
        value = getattr(model, name)
        if isinstance(value, MethodType) and value.__self__ is model and name[:2] != "__":
            return MethodType(value.__func__, self)  # so that no method edits it either
        if isinstance(value, np.ndarray) and value.flags.writeable:
            value = value.view()
            value.flags.writeable = False
        return value

    def __setattr__(self, name: str, value: object) -> None:
        raise ValueError(
            f"env.arms is read-only: make the environment with {name}=..., or change {name} in "
            "the advance of an Arms subclass"
        )
