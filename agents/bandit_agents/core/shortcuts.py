"""Faster ways to an answer that hold only while some methods are as their author wrote them."""

from collections.abc import Callable
from typing import Any, TypeVar

F = TypeVar("F", bound=Callable[..., Any])


def shortcut_for(*methods: str) -> Callable[[F], F]:
    """Mark an override that a subclass loses if it overrides any of `methods` in turn."""

    def mark(function: F) -> F:
        vars(function)["shortcut_for"] = methods
        return function

    return mark


def drop_shortcuts(cls: type) -> None:
    """Give the class, for each shortcut that no longer holds, the nearest method that does."""
    members = [vars(base) for base in cls.__mro__]
    for name in {n for own in members for n, v in own.items() if hasattr(v, "shortcut_for")}:
        overridden: set[str] = set()
        for own in members:
            if name in own and overridden.isdisjoint(getattr(own[name], "shortcut_for", ())):
                if name in overridden:
                    setattr(cls, name, own[name])
                break
            overridden.update(own)
