"""Checks on what an agent is given, whose errors name the cause."""

import math
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from bandit_agents.numerics.selection import Floats, Mask, restricted
from bandit_common import checks
from bandit_common.compiling import python_only
from bandit_common.errors import BadArgumentError

if TYPE_CHECKING:
    from bandit_agents.core.base import Agent

ONE_ARM = "one arm"
OWN_NAMES = (
    "Agent keeps t, counts and values for you, so only read them, and give your own other names, "
    "such as self.n and self.q"
)
LARGEST_FEATURE = 1e50  # a regression multiplies up to four of them


def reward(given: object, allowed: tuple[float, float], owner: str) -> float:
    paid = checks.real_or_nan(given)
    if not allowed[0] <= paid <= allowed[1]:
        raise checks.no_number("a reward for " + owner, given, allowed[0], allowed[1])
    return paid


def arm(given: object, arms: int, chooser: str | None) -> int:
    """`chooser` names the agent, if the arm is its own choice."""
    number = _whole(given)
    if not 0 <= number < arms:
        raise checks.no_integer(action_of(chooser), given, 0, arms - 1)
    return number


@python_only(passes="given")
def _whole(given: Any) -> int:
    """Return any kind of integer as Python's, and −1, which is no arm, for the rest."""
    if type(given) is int:
        return given
    number = checks.plain(given)
    return number if isinstance(number, int) and not isinstance(number, bool) else -1


def action_of(chooser: str | None) -> str:
    return "action" if chooser is None else f"the action of {chooser}"


@python_only(passes="given")
def chance(given: object) -> float:
    return math.nan if given is None else checks.number("probability", given, checks.SMALLEST, 1)


def context(obs: Any, d: int, owner: str) -> Floats:
    """Return a copy of `obs`, which is d numbers or a row of d for each arm."""
    try:
        given = np.asarray(obs)
        if given.dtype.hasobject:  # such as a DataFrame's row of mixed types
            given = np.array(given.tolist())
        x = given.astype(np.float64, order="C") if given.dtype.kind in "biuf" else None
    except (TypeError, ValueError, OverflowError):
        x = None
    if x is None or x.ndim not in (1, 2) or x.shape[-1] != d or x.size == 0:
        what = f"{obs!r:.100}" if x is None or x.ndim == 0 else f"one of shape {x.shape}"
        raise BadArgumentError(
            f"{owner} needs obs, a context of d = {d} numbers or a row of {d} for each arm, "
            f"not {what}",
            "obs",
        )
    if not np.abs(x).max() <= LARGEST_FEATURE:
        place = int(np.argmin(np.abs(x) <= LARGEST_FEATURE))
        name = f"feature {place % d} of the context"
        raise checks.no_number(name, x.flat[place], -LARGEST_FEATURE, LARGEST_FEATURE)
    return x


@python_only(passes="k")
def arms(x: Floats | None, k: int) -> int:
    """Return the number of arms in this round. Where arms have features, each row is one."""
    return len(x) if x is not None and x.ndim == 2 else k


@python_only(passes="available")
def mask(available: Any, arms: int, k: int) -> Mask | None:
    """Return which of its `arms` the round offers, or None if that is the agent's k arms."""
    if available is None:
        return None if arms == k else np.ones(arms, dtype=np.bool_)
    return checks.mask("available", available, arms)


def not_offered(arm: int, chooser: str) -> ValueError:
    return ValueError(
        f"{chooser} chose arm {arm}, which is not available; "
        "its choose must pick an arm that self.available allows"
    )


def refuse_mask(given: Any, size: int, keyword: str) -> None:
    """Refuse booleans, or `size` 0s and 1s, in the place of an argument that is not read."""
    try:
        flags = np.asarray(given)
    except (TypeError, ValueError, RuntimeError):  # an observation may be anything
        return
    is_flags = flags.size > 1 and (
        flags.dtype.kind == "b"
        or (flags.size == size and flags.dtype.kind in "iuf" and set(flags.flat) <= {0, 1})
    )
    if is_flags and flags.any():
        raise BadArgumentError(
            f"{given!r:.100} looks like a mask, and would be ignored where it stands: pass it as "
            f"{keyword}=..., or leave it out if it is an observation, which this agent never reads",
            keyword,
        )


def offers(masks: Any, shape: tuple[int, ...]) -> list[dict[str, Any]]:
    """Return, for each row of the batch that `predict` was given, the keywords of its `act`."""
    rows = math.prod(shape)
    if masks is None:
        return [{}] * rows
    given = np.atleast_2d(masks)
    if given.ndim > 2 or len(given) not in (1, rows):
        raise BadArgumentError(
            f"action_masks must be one mask, or one for each of the {rows:,} observations, "
            f"not of shape {given.shape}",
            "action_masks",
        )
    return [{"available": mask} for mask in np.broadcast_to(given, (rows, given.shape[1]))]


@python_only(passes="scores")
def on_offer(scores: Floats, mask: Mask | None) -> Floats:
    """Return the scores, with those of unavailable arms below all others."""
    if mask is not None and len(scores) != len(mask):
        raise ValueError(f"estimates gave {len(scores):,} scores for {len(mask):,} arms on offer")
    return scores if mask is None else restricted(scores, mask, scores)


class AllArms:
    """What `agent.available` is outside a round that has a mask."""

    def __get__(self, agent: "Agent | None", owner: type) -> Any:
        return self if agent is None else _all_true(agent.k)


@lru_cache(maxsize=8)
def _all_true(arms: int) -> Mask:
    return np.broadcast_to(True, arms)  # which is read-only


def batch_shape(observation: Any) -> tuple[int, ...]:
    """Integers are `Discrete` observations, one for each row; other numbers form vectors."""
    given = np.asarray(observation)
    return given.shape if given.dtype.kind in "iu" and given.ndim <= 1 else given.shape[:-1]
