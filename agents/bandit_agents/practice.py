"""A short game for an agent of any kind, on which its behaviour can be checked."""

from typing import Any

import numpy as np

from bandit_agents.core.contextual import ContextualAgent
from bandit_common import checks

STEPS = 200


def context(agent: Any, luck: np.random.Generator, by_row: bool = False) -> tuple[Any, ...]:
    """Return the last arguments of `act` and `observe`, which only a contextual agent needs."""
    if not isinstance(agent, ContextualAgent):
        return ()
    agent._context_dimensions = 2 if by_row else 1  # which one arm's row would not show
    return (luck.uniform(-1, 1, (agent.k, agent.d) if by_row else agent.d),)


def play(agent: Any, batch: int = 1, by_row: bool = False) -> list[int]:
    """Return the arms played. The later an arm, the more it pays or wins."""
    luck = np.random.default_rng(0)
    played = []
    for _ in range(STEPS // batch):
        contexts = [context(agent, luck, by_row) for _ in range(batch)]
        pulls = [(agent.act(*x), x) for x in contexts]
        for action, x in reversed(pulls):
            arms = [checks.integer("an action", arm, 0, agent.k - 1) for arm in np.ravel(action)]
            chance = (arms[0] + 1) / (sum(arms) + 2 if len(arms) == 2 else agent.k + 1)
            agent.observe(action, float(luck.random() < chance), *x)
            played += arms
    return played
