"""How plain Python offers the compiled engine another form of a function."""

from collections.abc import Callable
from typing import Any, TypeVar

F = TypeVar("F", bound=Callable[..., Any])


def compiled_as(loop: Callable[..., Any]) -> Callable[[F], F]:
    """Name a function for the compiled engine to use in place of this one.

    Array calls are fastest in Python and loops are fastest compiled, and checks of Python's
    types do not compile. Both forms must return the same result and draw the same random numbers.
    """

    def attach(function: F) -> F:
        vars(function)["compiled_as"] = loop
        return function

    return attach
