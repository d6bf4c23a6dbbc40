"""The baseline that never learns."""

import numpy as np

from bandit_agents.core.duelling import DuellingAgent, Pair
from bandit_agents.core.marks import shortcut_for
from bandit_agents.numerics.selection import Floats, random_below


class RandomDueller(DuellingAgent):
    """Duel two arms drawn uniformly, which may be the same one.

    >>> agent = RandomDueller(k=2, seed=0)
    >>> sorted({agent.act() for _ in range(100)})
    [(0, 0), (0, 1), (1, 0), (1, 1)]
    """

    def choose(self) -> Pair:
        return random_below(self.k, self.rng), random_below(self.k, self.rng)

    @shortcut_for("choose", "act")
    def _exact_chances(self, x: object) -> Floats:
        return np.full((self.k, self.k), 1 / self.k**2)
