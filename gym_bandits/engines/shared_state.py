"""Refusing state that one run leaves for the next.

The rule is that a run, played again, comes to the same. A memo or a log passes that, and a table
of values in a class body does not.
"""

import copy
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from numbers import Number
from typing import Any

import numpy as np

from gym_bandits.engines.footprint import Variable

Changes = list[tuple[Variable | None, Variable]]

_ADVICE = "create all state in __init__, or inside the training function"


def require_repeat(repeats: Callable[[], bool], changes: Changes) -> None:
    """Raise an error unless some runs come to the same after the `changes` that they made.

    `repeats` plays them again, and compares.
    """
    if _passes(repeats, [now for _, now in changes]):
        return
    if not changes:
        raise ValueError(
            "a run comes out differently when it is repeated with the same seed. Either it draws "
            "from an unseeded generator (use the generator or the seed that it is given), or "
            f"state is shared between runs ({_ADVICE})"
        )
    # Otherwise a second attempt would start from what the first has learned, and might pass.
    for was, now in changes:
        if was is None:
            now.remove()
        elif was.image.copyable:
            now.assign(was.image.value())
    raise ValueError(
        "state is shared between runs: a run changes "
        f"{', '.join(sorted({now.title for _, now in changes}))}, and comes out differently when "
        f"it is repeated. Each run must start afresh, so {_ADVICE}"
    )


def _passes(repeats: Callable[[], bool], changed: list[Variable]) -> bool:
    """Play on copies, so that a log holds only the real runs."""
    copies: dict[Variable, Any] = {}
    memo: dict[int, Any] = {}
    for variable in changed:
        with suppress(Exception):  # a tensor that holds a gradient, say
            if variable.image.copyable:
                copies[variable] = copy.deepcopy(variable.value, memo)
    if not copies:
        return repeats()
    with _standing_in(copies):
        same, after = repeats(), {variable: variable.read() for variable in copies}
    if not same:
        return repeats()  # perhaps only because copying has parted two views of one array
    # What has learned enough already may repeat, so try without all that went on piling up.
    with suppress(Exception), np.errstate(all="ignore"):
        blanks = {variable: _blanked(variable.value, new) for variable, new in after.items()}
        with _standing_in(blanks):
            return repeats()
    return True


@contextmanager
def _standing_in(values: dict[Variable, Any]) -> Iterator[None]:
    try:
        for variable, value in values.items():
            variable.assign(value)
        yield
    finally:
        for variable in values:
            variable.assign(variable.value)


def _blanked(old: Any, new: Any) -> Any:
    """Return `new`, which may be changed, with each number or table that differs set to 0."""
    if new is old or type(new) is not type(old):
        return new
    if isinstance(new, Number):
        return new if new == old else type(new)()
    if isinstance(new, np.ndarray):
        if new.tobytes() != old.tobytes():
            new[...] = 0
    elif hasattr(new, "detach"):  # a tensor
        _blanked(old.detach().numpy(), new.detach().numpy())
    elif isinstance(new, list | deque | set) and len(new) != len(old):
        new.clear()
    elif isinstance(new, list | deque | dict):
        keys: Any = new.keys() & old.keys() if isinstance(new, dict) else range(len(new))
        # Names may hold settings beside a counter. Numbers by arm or by state are one table.
        numbers = all(isinstance(new[key], Number) and not isinstance(key, str) for key in keys)
        is_changed_table = numbers and new != old
        for key in keys:
            new[key] = type(new[key])() if is_changed_table else _blanked(old[key], new[key])
    elif hasattr(new, "__dict__"):
        _blanked(vars(old), vars(new))
    return new
