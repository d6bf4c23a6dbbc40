"""The chance of each action, from a formula where one holds, and otherwise by sampling."""

import copy
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from bandit_agents.core import inputs
from bandit_agents.core.building import is_built_in
from bandit_agents.core.comparing import differences
from bandit_agents.core.marks import no_shortcut
from bandit_agents.numerics.selection import Floats

if TYPE_CHECKING:
    from bandit_agents.core.base import Agent

SAMPLES = 10_000
_UNUSED = np.random.PCG64(0).state


def decide(agent: "Agent", obs: object, available: Any) -> tuple[Any, float]:
    chances = agent.action_probabilities(obs, available)
    action = agent.act(obs) if available is None else agent.act(obs, available=available)
    # An action that no sample showed has still just happened.
    return action, min(1.0, float(chances[action])) or 1 / (SAMPLES + 1)


def action_probabilities(agent: "Agent", obs: object, available: Any) -> Floats:
    if (exact := by_formula(agent, obs, available)) is not None:
        return exact
    offered = inputs.arms(copy.copy(agent)._read_context(obs), agent.k)
    offer = {} if available is None else {"available": inputs.mask(available, offered, agent.k)}
    actions = _samples(agent, lambda player: player.act(obs, **offer))
    arms = np.reshape(actions, (len(actions), -1)).T  # a duel has two rows
    counts = np.zeros((offered,) * len(arms))
    np.add.at(counts, tuple(arms), 1)
    return counts / len(actions)


def by_formula(agent: "Agent", obs: object, available: Any) -> Floats | None:
    """Work on a copy with a stream of its own, so that the agent never changes."""
    if type(agent)._exact_chances is no_shortcut:
        return None
    rng = np.random.default_rng(0)
    # Our own formulas change nothing, so they need no deep copy.
    twin = copy.copy(agent) if is_built_in(type(agent)) else _copy(agent, rng)
    twin.rng, twin._playing = rng, True
    x = twin._read_context(obs)
    twin._offer(inputs.mask(available, inputs.arms(x, twin.k), twin.k))
    has_own_mask = "available" in vars(twin) and not twin._masked
    exact = None if has_own_mask else twin._exact_chances(x)
    if exact is None or rng.bit_generator.state != _UNUSED:
        return None
    return np.array(exact, dtype=np.float64)


def _samples(agent: "Agent", act: Callable[["Agent"], Any]) -> list[Any]:
    rng = np.random.default_rng(0)
    start = _copy(agent, rng)
    vars(start)["_await_reward"] = _no_reward_comes
    player = _copy(start, rng)
    actions = [act(player)]
    if rng.bit_generator.state == _UNUSED:
        return actions
    # A copy for each sample is slow, and needed only if acting changes the agent.
    if not differences(player, start):
        actions = [act(player) for _ in range(SAMPLES)]
    if differences(player, start):
        actions = [act(_copy(start, rng)) for _ in range(SAMPLES)]
    return actions


def _copy(agent: "Agent", rng: np.random.Generator) -> "Agent":
    twin = copy.deepcopy(agent, {id(agent.rng): rng})
    twin._drop_draws(for_good=True)  # what was drawn ahead is no sample of chance
    return twin


def _no_reward_comes(x: Any, action: Any) -> None:
    pass
