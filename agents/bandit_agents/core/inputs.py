"""Checks on what an agent is given, whose errors name the cause."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import numpy as np

from bandit_agents.core import columns
from bandit_agents.numerics.selection import Floats, Mask, restricted
from bandit_common import checks
from bandit_common.errors import BadArgumentError

ONE_ARM = "one arm"
OWN_NAMES = (
    "Agent keeps t, counts and values for you, so only read them, and give your own other names, "
    "such as self.n and self.q"
)
LARGEST_FEATURE = 1e50  # a regression multiplies up to four of them


def reward(agent: Any, given: object) -> float:
    paid = checks.plain(given)
    paid = int(paid) if isinstance(paid, bool) else paid
    return checks.number(f"a reward for {type(agent).__name__}", paid, *agent.reward_range)


def chance(given: object) -> float:
    return checks.number("probability", given, checks.SMALLEST, 1)


def context(agent: Any, obs: Any) -> Floats:
    """Return a copy of `obs`, which is d numbers or a row of d for each arm.

    A single row is one context, unless the agent has been meeting a row for each arm: then it is
    the only arm on offer.
    """
    names = agent._names_for(obs)
    obs = columns.in_order(obs, names)
    try:
        given = np.asarray(obs)
        if given.dtype.hasobject:  # such as a DataFrame's row of mixed types
            given = np.array(given.tolist())
        x = given.astype(np.float64, order="C") if given.dtype.kind in "biuf" else None
    except (TypeError, ValueError, OverflowError):
        x = None
    if x is None or x.ndim not in (1, 2) or x.shape[-1] != agent.d or x.size == 0:
        what = f"{obs!r:.100}" if x is None or x.ndim == 0 else f"one of shape {x.shape}"
        raise BadArgumentError(
            f"{type(agent).__name__} needs obs, a context of d = {agent.d} numbers or a row of "
            f"{agent.d} for each arm, not {what}",
            "obs",
        )
    if not np.abs(x).max() <= LARGEST_FEATURE:
        place = int(np.argmin(np.abs(x) <= LARGEST_FEATURE))
        name = f"feature {place % agent.d} of the context"
        checks.number(name, x.flat[place], -LARGEST_FEATURE, LARGEST_FEATURE)
    if names is not agent._column_order:
        agent._column_order = names
    return x[0] if x.ndim == 2 and len(x) == 1 and agent._context_dimensions == 1 else x


def arms(agent: Any, x: Floats | None) -> int:
    """Return the number of arms in this round. Where arms have features, each row is one."""
    return len(x) if x is not None and x.ndim == 2 else int(agent.k)


def mask(agent: Any, x: Floats | None, available: Any) -> Mask | None:
    """Return which arms the round offers, or None if that is the agent's k arms."""
    offered = arms(agent, x)
    if available is None:
        return None if offered == agent.k else np.ones(offered, dtype=np.bool_)
    if type(agent).picks != ONE_ARM:
        raise BadArgumentError(f"{type(agent).__name__} picks {agent.picks}, and takes no mask")
    return checks.mask("available", available, offered)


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


def on_offer(scores: Floats, mask: Mask | None) -> Floats:
    """Return the scores, with those of unavailable arms below all others."""
    if mask is not None and len(scores) != len(mask):
        raise ValueError(f"estimates gave {len(scores):,} scores for {len(mask):,} arms on offer")
    return scores if mask is None else restricted(scores, mask, scores)


class AllArms:
    """What `agent.available` is outside a round that has a mask."""

    def __get__(self, agent: Any, owner: type) -> Any:
        return self if agent is None else _all_true(agent.k)


@lru_cache(maxsize=8)
def _all_true(arms: int) -> Mask:
    return np.broadcast_to(True, arms)  # which is read-only


def has_own_mask(agent: Any) -> bool:
    return "available" in vars(agent) and not agent._masked


def require_no_own_mask(agent: Any) -> None:
    if has_own_mask(agent):
        raise ValueError(
            f"{type(agent).__name__} has an attribute of its own named available, and masks and "
            "ranks need that name; rename it"
        )


@contextmanager
def offered(agent: Any, mask: Mask) -> Iterator[None]:
    """Show the agent a copy of the mask meanwhile."""
    require_no_own_mask(agent)
    before = vars(agent).get("available")
    agent.available, agent._masked = mask.copy(), True
    try:
        yield
    finally:
        agent.available, agent._masked = before, before is not None
        if before is None:
            del agent.available


def allowed(agent: Any, action: object, mask: Mask) -> int:
    arm: int = agent._legal_action(action, len(mask), "the action of {}")
    if not mask[arm]:
        raise ValueError(
            f"{type(agent).__name__} chose arm {arm}, which is not available; "
            "its choose must pick an arm that self.available allows"
        )
    return arm


def batch_shape(observation: Any) -> tuple[int, ...]:
    """Integers are `Discrete` observations, one for each row; other numbers form vectors."""
    given = np.asarray(observation)
    return given.shape if given.dtype.kind in "iu" and given.ndim <= 1 else given.shape[:-1]
