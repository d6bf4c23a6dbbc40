"""The two marks by which plain Python speaks to the compiled engine."""

from collections.abc import Callable
from typing import Any, TypeVar

F = TypeVar("F", bound=Callable[..., Any])


def python_only(passes: str | None = None) -> Callable[[F], F]:
    """Mark a conversion or some bookkeeping that compiled code skips, as it knows its types.

    In place of the result, compiled code takes the argument that the function `passes` on.
    """

    def mark(function: F) -> F:
        vars(function)["passes"] = passes and function.__code__.co_varnames.index(passes)
        return function

    return mark


def compiled_as(loop: Callable[..., Any]) -> Callable[[F], F]:
    """Name a function for the compiled engine to use in place of this one.

    It is for work on whole arrays, where Python needs NumPy and compiled code needs a loop. Both
    forms must return the same result and draw the same random numbers.
    """

    def attach(function: F) -> F:
        vars(function)["compiled_as"] = loop
        return function

    return attach
