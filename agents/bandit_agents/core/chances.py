"""The chance of each action, from a formula where one holds, and otherwise by sampling."""

import copy
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

import numpy as np

from bandit_agents.core import inputs
from bandit_agents.core.comparing import differences
from bandit_agents.core.parameters import is_built_in
from bandit_agents.numerics.selection import Floats

SAMPLES = 10_000
_UNUSED = np.random.PCG64(0).state


def decide(agent: Any, obs: object, available: Any) -> tuple[Any, float]:
    chances = agent.action_probabilities(obs, available)
    action = agent.act(obs) if available is None else agent.act(obs, available=available)
    # An action that no sample showed has still just happened.
    return action, min(1.0, float(chances[action])) or 1 / (SAMPLES + 1)


def action_probabilities(agent: Any, obs: object, available: Any) -> Floats:
    """Work on a copy with a stream of its own, so that the agent never changes."""
    rng = np.random.default_rng(0)
    # Our own formulas change nothing, so they need no deep copy.
    twin = copy.copy(agent) if is_built_in(type(agent)) else agent._copy_for_sampling(rng)
    twin.rng, twin._playing = rng, True
    x = twin._read_context(obs)
    mask = inputs.mask(twin, x, available)
    with nullcontext() if mask is None else inputs.offered(twin, mask):
        exact = None if inputs.has_own_mask(twin) else twin._arm_chances(x)
    if exact is not None and rng.bit_generator.state == _UNUSED:
        return np.array(exact, dtype=np.float64)
    offer = {} if available is None else {"available": mask}
    actions = _samples(agent, lambda player: player.act(obs, **offer))
    arms = np.reshape(actions, (len(actions), -1)).T  # a duel has two rows
    counts = np.zeros((inputs.arms(twin, x),) * len(arms))
    np.add.at(counts, tuple(arms), 1)
    return counts / len(actions)


def _samples(agent: Any, act: Callable[[Any], Any]) -> list[Any]:
    rng = np.random.default_rng(0)
    start = agent._copy_for_sampling(rng)
    start._await_reward = _no_reward_comes
    player = start._copy_for_sampling(rng)
    actions = [act(player)]
    if rng.bit_generator.state == _UNUSED:
        return actions
    # A copy for each sample is slow, and needed only if acting changes the agent.
    if not differences(player, start):
        actions = [act(player) for _ in range(SAMPLES)]
    if differences(player, start):
        actions = [act(start._copy_for_sampling(rng)) for _ in range(SAMPLES)]
    return actions


def _no_reward_comes(x: Any, action: Any) -> None:
    pass
