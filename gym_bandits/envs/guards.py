"""Checks on what a user's reward model returns.

Compiled code raises without a message: the engine then repeats the run in Python, for that.
"""

from typing import Any

import numpy as np

from bandit_common import checks
from bandit_common.arrays import Floats, equal, is_within
from bandit_common.compiling import python_only

Range = tuple[float, float]

UNSEEN_CHANGE = (
    "the means have changed unseen, so the regret is wrong: change them in the method advance, "
    "and do not set changes = False"
)


def valid_reward(reward: Any, arm: int, allowed: Range) -> float:
    value = float(checks.real_or_nan(reward))
    if not allowed[0] <= value <= allowed[1]:
        raise _bad_reward(reward, arm, allowed)
    return value


def check_means(means: Floats, k: int, allowed: Range) -> None:
    if len(_vector_or_nothing(means)) != k or not is_within(means, allowed[0], allowed[1]):
        raise _bad_means(means, k, allowed)


def unchanged(means: Floats, known: Floats) -> bool:
    return len(_vector_or_nothing(means)) == len(known) and equal(known, means)


def check_context(x: Floats, like: Floats, allowed: Range) -> None:
    if x.ndim != like.ndim or len(x) != len(like) or _numbers_or_nothing(x).size != like.size:
        raise _bad_context(x, like, allowed)
    if not is_within(x.ravel(), allowed[0], allowed[1]):
        raise _bad_context(x, like, allowed)


def valid_mask(mask: Any, available: Any, fewest: int) -> None:
    """Copy the mask into `available`."""
    flags, count = _flags(mask, len(available)), 0
    if len(flags) != len(available):
        raise ValueError("draw_available must return a mask")
    for arm in range(len(available)):
        if flags[arm] != 0 and flags[arm] != 1:
            raise ValueError("draw_available must return a mask")
        available[arm] = flags[arm] != 0
        count += 1 if flags[arm] else 0
    if count < fewest:
        raise ValueError(f"draw_available offers {count} arms for a slate of {fewest}")


@python_only(passes="mask")
def _flags(mask: Any, arms: int) -> Any:
    return checks.mask("what draw_available returns", mask, arms).tolist()


@python_only(passes="values")
def _vector_or_nothing(values: Any) -> Any:
    return values if isinstance(values, np.ndarray) and values.ndim == 1 else ()


@python_only(passes="values")
def _numbers_or_nothing(values: Any) -> Any:
    return values if values.dtype.kind in "biuf" else np.zeros(0)


def _bad_reward(reward: Any, arm: int, allowed: Range) -> ValueError:
    return ValueError(
        f"pull returned {checks.plain(reward)!r} for arm {arm}, but a reward must be a number "
        f"from {allowed[0]:g} to {allowed[1]:g} (reward_range)"
    )


def _bad_means(means: Floats, k: int, allowed: Range) -> ValueError:
    if len(_vector_or_nothing(means)) != k:
        return ValueError(f"self.means must stay an array of {k} numbers, not {means!r:.100}")
    arm = np.argmin((allowed[0] <= means) & (means <= allowed[1]))
    return ValueError(
        f"the mean of arm {arm} is {means[arm]}, but must be a number from "
        f"{allowed[0]:g} to {allowed[1]:g} (reward_range)"
    )


def _bad_context(x: Floats, like: Floats, allowed: Range) -> ValueError:
    if _numbers_or_nothing(x).shape != like.shape:
        rows = f"{len(like)} rows of " if like.ndim == 2 else ""
        return ValueError(
            f"draw_context must return {rows}d={like.shape[-1]} numbers, "
            f"not {x.tolist()!r:.100}; is d set?"
        )
    return ValueError(
        f"draw_context returned {x.tolist()!r:.100}, but each feature must be a number from "
        f"{allowed[0]:g} to {allowed[1]:g} (context_range)"
    )
