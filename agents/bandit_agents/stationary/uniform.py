"""The baseline that never learns."""

from typing import Any

import numpy as np

from bandit_agents.core.base import Agent
from bandit_agents.core.marks import shortcut_for
from bandit_agents.numerics.selection import Floats, any_available, random_below


class RandomAgent(Agent):
    """Pull an arm at random, whatever the rewards.

    Each has probability 1/k.

    >>> agent = RandomAgent(k=3, seed=0)
    >>> sorted({agent.act() for _ in range(100)})
    [0, 1, 2]
    """

    def choose(self, x: Any = None) -> int:
        if self._masked:
            return any_available(self.available, self.rng)
        return random_below(self.k, self.rng)

    @shortcut_for("choose", "act")
    def _exact_chances(self, x: Any) -> Floats:
        return np.asarray(self.available / self.available.sum())
