"""The one rule for a user's code: a run that is repeated must come to the same.

A memo or a log passes that, and a table of values in a class body does not.
"""

from collections.abc import Callable

import numpy as np

from bandit_common.arrays import Floats
from gym_bandits.engines.user_code.outside import Outside, Variable

_ADVICE = "Each run must start afresh, so create all state in __init__, or in the training function"
_REFUSED: dict[tuple[object, ...], str] = {}


class SharedStateError(ValueError):
    """Runs are not independent, whatever the problem."""


def mismatch(before: Outside) -> ValueError:
    """Return the error for a run that did not repeat."""
    now = before.again()
    held = set(zip((each.title for each in before.variables), before.contents, strict=True))
    pairs = zip(now.variables, now.contents, strict=True)
    changed = [v for v, content in pairs if (v.title, content) not in held and v.name[:2] != "__"]
    message = (
        "a run comes out differently when it is repeated with the same seed. Either state is "
        f"shared between runs{f' (a run changes {_titles(changed)})' if changed else ''}, or it "
        f"draws from an unseeded generator. {_ADVICE}, and draw from the generator or the seed "
        "that you are given"
    )
    if changed:
        _REFUSED[_as_it_stands(now)] = message
    return SharedStateError(message)


def refuse_again(outside: Outside) -> None:
    """What a refused run has left, such as the best arm, may make a second try repeat."""
    if message := _REFUSED.get(_as_it_stands(outside)):
        raise SharedStateError(message)


def _as_it_stands(outside: Outside) -> tuple[object, ...]:
    return *(function.__code__ for function in outside.functions), *outside.contents


def refuse_settled_tables(outside: Outside, pulls: Callable[[bool], object]) -> None:
    """Refuse the one kind of shared state that repeats: a table with nothing left to learn.

    Its sign is that other noise moves the table otherwise, and does not move the pulls.
    `pulls(other_noise)` plays a run.
    """
    if not (changed := outside.changed()):
        return
    stages, pulled = [list(map(_flat, changed))], []
    for other_noise in (False, True):
        pulled.append(pulls(other_noise))
        stages.append(list(map(_flat, changed)))
    learning = [
        variable
        for variable, a, b, c in zip(changed, *stages, strict=True)
        if len(a) == len(b) == len(c) and not np.allclose(b - a, c - b, 1e-6, 0)  # a log grows
    ]
    if learning and pulled[0] == pulled[1]:
        raise SharedStateError(
            f"state is shared between runs: rewards go into {_titles(learning)}, and a run's own "
            f"rewards no longer change its pulls. {_ADVICE}"
        )


def _flat(variable: Variable) -> Floats:
    numbers = np.concatenate([[], *map(np.ravel, variable.numbers())]).astype(np.float64)
    return np.where(np.isfinite(numbers), numbers, 0.0)


def _titles(variables: list[Variable]) -> str:
    return ", ".join(sorted({variable.title for variable in variables}))
