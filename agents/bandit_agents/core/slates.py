"""Ranking several arms for one step, and learning from those that were seen."""

import math
from typing import Any

import numpy as np

from bandit_agents.core import inputs
from bandit_agents.core.parameters import is_built_in, marking
from bandit_agents.numerics.selection import Floats, Ints
from bandit_common import checks
from bandit_common.errors import BadArgumentError


def fill(agent: Any, x: Any, slate: Ints) -> None:
    agent._fill_slate(x, slate)
    for place in range(len(slate)):
        agent._await_reward(x, int(slate[place]))


def learn(agent: Any, x: Any, slate: Ints, outcomes: Floats, chances: Floats) -> None:
    """The outcome of an arm that was not seen is NaN."""
    seen = 0
    for place in range(len(slate)):
        arm, outcome = int(slate[place]), float(outcomes[place])
        agent._match_pull(arm, float(chances[place]))
        if not math.isnan(outcome):
            if seen == 0:
                agent.t += 1
            else:
                agent._extra_rewards += 1
            seen += 1
            agent._learn_from(x, arm, outcome)


def rank(agent: Any, obs: object, n: int | None, available: Any) -> list[int]:
    _require_ranking(type(agent), "act", "rank")
    if n is None and isinstance(obs, int | np.integer):
        raise BadArgumentError(f"rank's first argument is obs; for {obs} arms, pass n={obs}", "n")
    n = 1 if n is None else n
    x = agent._read_context(obs)
    mask = inputs.mask(agent, x, available)
    mask = np.ones(agent.k, dtype=np.bool_) if mask is None else mask
    n = checks.integer("n, for the available arms,", n, 1, int(np.count_nonzero(mask)))
    slate, agent._has_acted = np.zeros(n, dtype=np.int64), True
    with inputs.offered(agent, mask):
        _fill_at_play(agent, x, slate)
    ranked: list[int] = slate.tolist()
    return ranked


def observe(
    agent: Any, slate: Any, outcomes: Any, obs: object, probabilities: Any, seen: Any
) -> None:
    _require_ranking(type(agent), "observe", "observe_slate")
    x = None if agent._ignores_obs else agent._read_context(obs)
    arms = checks.slate(slate, inputs.arms(agent, x))
    if seen is None and agent._ignores_obs:
        inputs.refuse_mask(obs, len(arms), "seen")
    paid = _one_each("outcomes", outcomes, len(arms))
    shown = [True] * len(arms) if seen is None else _one_each("seen", seen, len(arms))
    if not all(flag in (0, 1) for flag in shown):
        raise BadArgumentError(f"seen must hold a 0 or a 1 for each arm, not {seen!r:.100}", "seen")
    paid = [inputs.reward(agent, p) if s else math.nan for p, s in zip(paid, shown, strict=True)]
    if len(set(arms)) < len(arms):  # the agent's own slates never repeat an arm
        raise BadArgumentError(f"a slate must hold different arms, not {arms}", "action")
    chances = [math.nan] * len(arms)
    if probabilities is not None:
        chances = list(map(inputs.chance, _one_each("probabilities", probabilities, len(arms))))
    for arm, chance in zip(arms, chances, strict=True):
        agent._check_pull(arm, chance)
    _learn_at_play(agent, x, arms, paid, chances)


_fill_at_play, _learn_at_play = marking("_playing", fill), marking("_playing", learn)


def _require_ranking(cls: Any, single: str, several: str) -> None:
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
