"""Marks on an agent's methods: calls that wait for their turn, and shortcuts that may not hold."""

import functools
import inspect
from _thread import RLock
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar, cast

from bandit_common.compiling import compiled_as

if TYPE_CHECKING:
    from bandit_agents.core.base import Agent

F = TypeVar("F", bound=Callable[..., Any])

_CALLS = (
    *("decide", "action_probabilities", "fit", "add_arm", "predict"),
    *("estimates", "beliefs", "recommend", "save"),
)


class Turn(RLock):  # type: ignore[misc]
    """A lock that its holder may take again, and whose copy is a new lock."""

    def __reduce__(self) -> tuple[Any, ...]:
        return Turn, ()


def in_turn(method: F) -> F:
    @compiled_as(getattr(method, "compiled_as", method))
    @functools.wraps(method)
    def waiting(agent: "Agent", /, *args: Any, **kwargs: Any) -> Any:
        with agent._lock_for_calls:
            return method(agent, *args, **kwargs)

    return cast(F, waiting)


def at_play(method: F) -> F:
    """Wait for a turn. What the method then sets is learning, and a mask ends with it."""

    @compiled_as(getattr(method, "compiled_as", method))
    @functools.wraps(method)
    def playing(agent: "Agent", /, *args: Any, **kwargs: Any) -> Any:
        with agent._lock_for_calls:
            was_playing, agent._playing = agent._playing, True
            outer_mask = agent.available if agent._masked else None
            try:
                return method(agent, *args, **kwargs)
            finally:
                agent._playing = was_playing
                if outer_mask is not None:
                    agent.available = outer_mask
                elif agent._masked:
                    del agent.available, agent._masked

    return cast(F, playing)


def take_turns(cls: type) -> None:
    """Make the calls that the class defines wait for their turn."""
    for name in _CALLS:
        if inspect.isfunction(method := vars(cls).get(name)):
            setattr(cls, name, in_turn(method))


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
