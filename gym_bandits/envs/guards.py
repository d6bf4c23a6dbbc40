"""Checks on what a user's reward model returns.

Their compiled forms only raise: the engine then repeats the run in Python, for the message.
"""

import numbers
from typing import Any

import numpy as np

from bandit_common import checks
from bandit_common.arrays import Floats, equal
from bandit_common.compiling import compiled_as

Range = tuple[float, float]

UNSEEN_CHANGE = (
    "the means have changed unseen, so the regret is wrong: change them in the method advance, "
    "and do not set changes = False"
)


def _valid_reward(reward: Any, arm: int, allowed: Range) -> float:
    value = float(np.float64(reward))  # Numba has no float of a bool
    if not allowed[0] <= value <= allowed[1]:
        raise ValueError("pull returned a reward that is not a number in reward_range")
    return value


@compiled_as(_valid_reward)
def valid_reward(reward: Any, arm: int, allowed: Range) -> float:
    value: Any = reward if type(reward) is float else checks.plain(reward)
    if isinstance(value, (float, int, numbers.Real)) and allowed[0] <= float(value) <= allowed[1]:
        return float(value)
    raise ValueError(
        f"pull returned {value!r} for arm {arm}, but a reward must be a number from "
        f"{allowed[0]:g} to {allowed[1]:g} (reward_range)"
    )


def _check_means(means: Floats, k: int, allowed: Range) -> None:
    if len(means) != k:
        raise ValueError("means must hold one number for each arm")
    for arm in range(k):
        if not allowed[0] <= means[arm] <= allowed[1]:
            raise ValueError("a mean is not a number in reward_range")


@compiled_as(_check_means)
def check_means(means: Floats, k: int, allowed: Range) -> None:
    if not isinstance(means, np.ndarray) or means.shape != (k,):
        raise ValueError(f"self.means must stay an array of {k} numbers, not {means!r:.100}")
    for arm in (means.argmin(), means.argmax()):  # either finds a NaN
        if not allowed[0] <= means[arm] <= allowed[1]:
            raise ValueError(
                f"the mean of arm {arm} is {means[arm]}, but must be a number from "
                f"{allowed[0]:g} to {allowed[1]:g} (reward_range)"
            )


def _check_context(x: Floats, like: Floats, allowed: Range) -> None:
    if x.ndim != like.ndim or len(x) != len(like) or x.size != like.size:
        raise ValueError("draw_context must return d numbers")
    for feature in x.ravel():
        if not allowed[0] <= feature <= allowed[1]:
            raise ValueError("a feature is not a number in context_range")


@compiled_as(_check_context)
def check_context(x: Floats, like: Floats, allowed: Range) -> None:
    if x.shape != like.shape or x.dtype.kind not in "biuf":
        rows = f"{len(like)} rows of " if like.ndim == 2 else ""
        raise ValueError(
            f"draw_context must return {rows}d={like.shape[-1]} numbers, "
            f"not {x.tolist()!r:.100}; is d set?"
        )
    if not allowed[0] <= float(x.min()) <= float(x.max()) <= allowed[1]:
        raise ValueError(
            f"draw_context returned {x.tolist()!r:.100}, but each feature must be a number from "
            f"{allowed[0]:g} to {allowed[1]:g} (context_range)"
        )


def _unchanged(means: Floats, known: Floats) -> bool:
    return len(means) == len(known) and equal(known, means)


@compiled_as(_unchanged)
def unchanged(means: Floats, known: Floats) -> bool:
    return isinstance(means, np.ndarray) and equal(known, means)


def _valid_mask(mask: Any, available: Any, fewest: int) -> None:
    if len(mask) != len(available):
        raise ValueError("draw_available must return a mask")
    count = 0
    for arm in range(len(available)):
        if mask[arm] != 0 and mask[arm] != 1:
            raise ValueError("draw_available must return a mask")
        available[arm] = mask[arm] != 0
        count += int(available[arm])
    if count < fewest:
        raise ValueError("draw_available offers too few arms")


@compiled_as(_valid_mask)
def valid_mask(mask: Any, available: Any, fewest: int) -> None:
    """Copy the mask into `available`."""
    checked = checks.mask("what draw_available returns", mask, len(available))
    if checked.sum() < fewest:
        raise ValueError(f"draw_available offers {checked.sum()} arms for a slate of {fewest}")
    available[:] = checked
