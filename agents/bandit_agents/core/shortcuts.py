"""Faster ways to an answer that hold only while some methods are as their author wrote them."""

from collections.abc import Callable
from typing import Any, TypeVar

F = TypeVar("F", bound=Callable[..., Any])


def shortcut_for(*methods: str, otherwise: Callable[..., Any] | None = None) -> Callable[[F], F]:
    """Mark a method that a subclass loses if it overrides any of `methods` in turn.

    The subclass then gets the method of an earlier base class or, if there is none, `otherwise`.
    """

    def mark(function: F) -> F:
        vars(function).update(shortcut_for=methods, otherwise=otherwise)
        return function

    return mark


def drop_shortcuts(cls: type) -> None:
    """Give the class, for each shortcut that no longer holds, the nearest method that does."""
    members = [vars(base) for base in cls.__mro__]
    for name in {n for own in members for n, v in own.items() if hasattr(v, "shortcut_for")}:
        if (method := _holding(name, members)) is not next(m[name] for m in members if name in m):
            setattr(cls, name, method)


def _holding(name: str, members: list[Any]) -> Any:
    overridden: set[str] = set()
    for own in members:
        if name in own:
            method = own[name]
            if overridden.isdisjoint(getattr(method, "shortcut_for", ())):
                return method
        overridden.update(own)
    return method.otherwise


def no_shortcut(*arguments: Any) -> None:
    """Stands in for a shortcut whose caller has a slower way of its own."""
