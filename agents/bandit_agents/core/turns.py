"""Letting threads share an agent: its calls take turns."""

import functools
import inspect
from _thread import RLock
from collections.abc import Callable
from typing import Any, TypeVar, cast

from bandit_common.compiling import compiled_as

F = TypeVar("F", bound=Callable[..., Any])

# Not `act` and `observe`, which take their turn in their own bodies, for speed.
_CALLS = (
    *("decide", "action_probabilities", "rank", "observe_slate", "fit", "add_arm", "predict"),
    *("estimates", "beliefs", "recommend", "save"),
)


class Turn(RLock):  # type: ignore[misc]
    """A lock that its holder may take again, and whose copy is a new lock."""

    def __reduce__(self) -> tuple[Any, ...]:
        return Turn, ()


def in_turn(method: F) -> F:
    @compiled_as(getattr(method, "compiled_as", method))
    @functools.wraps(method)
    def waiting(agent: Any, /, *args: Any, **kwargs: Any) -> Any:
        with agent._lock_for_calls:
            return method(agent, *args, **kwargs)

    return cast(F, waiting)


def take_turns(cls: type) -> None:
    """Make the calls that the class defines wait for their turn."""
    for name in _CALLS:
        if inspect.isfunction(method := vars(cls).get(name)):
            setattr(cls, name, in_turn(method))
