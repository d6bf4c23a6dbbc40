"""The even split."""

from typing import Any

import numpy as np

from bandit_agents.core.base import Agent, Seed
from bandit_agents.core.marks import shortcut_for
from bandit_agents.numerics.selection import Floats, random_below


class RoundRobin(Agent):
    """Pull the arms in turn, in an order drawn once. An unavailable arm loses its turn.

    >>> agent = RoundRobin(k=3, seed=0)
    >>> sorted(agent.act() for _ in range(6))
    [0, 0, 1, 1, 2, 2]
    """

    def __init__(self, k: int, seed: Seed = None) -> None:
        super().__init__(k, seed)
        self.remaining = self.k  # the first so many arms of the order take turns
        self._order = np.arange(self.k, dtype=np.int64)
        self._turns = 0

    def choose(self) -> int:
        if self._turns == 0:
            self._shuffle()
        self._turns += self._turns_to_wait() + 1
        arm = int(self._order[(self._turns - 1) % self.remaining])
        return self._best_of_the_rest() if self._masked and not self.available[arm] else arm

    def _turns_to_wait(self) -> int:
        if self._masked:
            for waited in range(self.remaining):
                if self.available[self._order[(self._turns + waited) % self.remaining]]:
                    return waited
        return 0

    def _best_of_the_rest(self) -> int:
        """Return the available arm that was the last to stop taking turns."""
        place = self.remaining
        while not self.available[self._order[place]]:
            place += 1
        return int(self._order[place])

    def _shuffle(self) -> None:
        order = self._order
        for place in range(1, self.remaining):
            other = random_below(place + 1, self.rng)
            order[place], order[other] = order[other], order[place]

    @shortcut_for("choose", "act")
    def _exact_chances(self, x: Any) -> Floats | None:
        """After the first turn nothing is left to chance, and one sample tells."""
        arms = self._order[: self.remaining]
        arms = arms[self.available[arms]]
        if self._turns > 0 or len(arms) == 0:
            return None
        return np.bincount(arms, minlength=self.k) / len(arms)

    def _welcome(self, arm: int) -> None:
        last = self.remaining - 1
        self._order[last:] = np.roll(self._order[last:], 1)
