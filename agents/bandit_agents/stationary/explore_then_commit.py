"""Explore-then-commit: Lattimore & Szepesvári, Bandit Algorithms, chapter 6."""

import math

from bandit_agents.core.base import Seed
from bandit_agents.core.horizon import horizon_parameter, planned_steps
from bandit_agents.core.index import IndexAgent
from bandit_agents.core.parameters import Parameter
from bandit_agents.numerics.selection import argmax
from bandit_common import checks

_EXPLORING = 1e200  # above any mean


class ExploreThenCommit(IndexAgent):
    """Pull every arm `pulls` times, and then the best of them for ever: an A/B test.

    Without `pulls`, use ⌈(horizon / k)^(2/3)⌉, the order that is best in the worst case.

    >>> agent = ExploreThenCommit(k=2, pulls=1)
    >>> for arm, reward in [(0, 1.0), (1, 0.0), (0, -9.0)]:
    ...     agent.observe(arm, reward)
    >>> agent.act()
    0
    """

    pulls = Parameter(int, at_least=1, at_most=checks.MAX_STEPS, optional=True)
    horizon = horizon_parameter()

    def __init__(
        self, k: int, pulls: int | None = None, horizon: int | None = None, seed: Seed = None
    ) -> None:
        super().__init__(k, seed)
        if pulls is None:
            checks.integer("without pulls, horizon", horizon, 1, checks.MAX_STEPS)
        self.pulls, self.horizon = pulls, horizon
        self.committed = -1

    def quota(self) -> int:
        """Return the pulls that each arm gets before the choice."""
        if self.pulls is None:
            return math.ceil(
                (planned_steps(self.horizon, self.t, self._logged) / self.k) ** (2 / 3)
            )
        return self.pulls

    def index(self, arm: int) -> float:
        """The least pulled arm comes first. Where the chosen arm is unavailable, the next best."""
        if arm == self.committed:
            return math.inf
        if self.committed < 0 and self.counts[arm] < self.quota():
            return _EXPLORING / (1 + float(self.counts[arm]))
        return float(self.values[arm])

    def update(self, action: int, reward: float) -> None:
        quota = self.quota()
        for arm in range(self.k):
            if self.counts[arm] < quota:
                self.committed = -1
                return
        if self.committed < 0:
            self.committed = argmax(self.values, self.rng)

    def _welcome(self, arm: int) -> None:
        self.committed = -1
