"""Filling a slate for any rule, and checks on what `rank` and `observe_slate` are given."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from bandit_agents.core import inputs
from bandit_agents.core.building import is_built_in
from bandit_agents.numerics.selection import Ints, Mask
from bandit_common import checks
from bandit_common.compiling import python_only
from bandit_common.errors import BadArgumentError

if TYPE_CHECKING:
    from bandit_agents.core.base import Agent


def fill_by_choosing(agent: "Agent", x: Any, slate: Ints) -> None:
    """Choose again and again, each time among the arms that are left."""
    for place in range(len(slate)):
        arm = inputs.arm(agent._choose_for(x), len(agent.available), agent._class_name)
        if not agent.available[arm]:
            raise ValueError("to rank, choose must pick an arm that self.available allows")
        slate[place], agent.available[arm] = arm, False


@python_only()
def check_request(agent: "Agent", obs: object, n: int | None) -> None:
    _require_ranking(type(agent), "act", "rank")
    if n is None and isinstance(obs, int | np.integer):
        raise BadArgumentError(f"rank's first argument is obs; for {obs} arms, pass n={obs}", "n")


@python_only(passes="room")
def blank(room: Ints | None, n: int | None, mask: Mask | None, arms: int) -> Ints:
    most = arms if mask is None else int(np.count_nonzero(mask))
    size = checks.integer("n, for the available arms,", 1 if n is None else n, 1, most)
    return np.zeros(size, dtype=np.int64)


@python_only(passes="slate")
def listed(slate: Ints) -> list[int]:
    ranked: list[int] = slate.tolist()
    return ranked


@python_only(passes="obs")
def context(agent: "Agent", obs: object, slate: Any, seen: Any) -> Any:
    _require_ranking(type(agent), "observe", "observe_slate")
    if not agent._ignores_obs:
        return agent._read_context(obs)
    if seen is None and obs is not None:
        inputs.refuse_mask(obs, len(arms(slate, agent.k)), "seen")
    return None


@python_only(passes="slate")
def arms(slate: Any, among: int) -> list[int]:
    shown = checks.slate(slate, among)
    if len(set(shown)) < len(shown):  # the agent's own slates never repeat an arm
        raise BadArgumentError(f"a slate must hold different arms, not {shown}", "action")
    return shown


@python_only(passes="given")
def outcomes(
    given: Any, seen: Any, size: int, allowed: tuple[float, float], owner: str
) -> list[float]:
    """The outcome of an arm that was not seen is NaN."""
    paid = _one_each("outcomes", given, size)
    shown = [True] * size if seen is None else _one_each("seen", seen, size)
    if not all(flag in (0, 1) for flag in shown):
        raise BadArgumentError(f"seen must hold a 0 or a 1 for each arm, not {seen!r:.100}", "seen")
    pairs = zip(paid, shown, strict=True)
    return [inputs.reward(p, allowed, owner) if is_seen else math.nan for p, is_seen in pairs]


@python_only(passes="given")
def chances(given: Any, size: int) -> list[float]:
    if given is None:
        return [math.nan] * size
    known = _one_each("probabilities", given, size)
    return [checks.number("probability", chance, checks.SMALLEST, 1) for chance in known]


def _require_ranking(cls: type["Agent"], single: str, several: str) -> None:
    if cls.picks != inputs.ONE_ARM:
        raise ValueError(f"{cls.__name__} picks {cls.picks}, and cannot rank")
    if not is_built_in(getattr(cls, single)) and is_built_in(getattr(cls, several)):
        raise ValueError(f"{cls.__name__} defines {single} but not {several}, which slates need")


def _one_each(name: str, values: Any, arms: int) -> list[Any]:
    if np.shape(values) != (arms,):
        raise BadArgumentError(
            f"{name} must have one value for each of the slate's {arms} arms, not {values!r:.100}"
        )
    return values.tolist() if isinstance(values, np.ndarray) else list(values)
