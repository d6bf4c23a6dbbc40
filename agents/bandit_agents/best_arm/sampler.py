"""What the sampling rules that model the rewards have in common."""

from typing import Any

import numpy as np

from bandit_agents.core.base import UNIT_INTERVAL, Agent, Seed
from bandit_agents.core.parameters import Parameter
from bandit_agents.numerics.selection import Floats


class Sampler(Agent):
    """Splits the pulls evenly until each available arm has paid once.

    `rewards` is "gaussian", or else "bernoulli" or "bounded" for rewards from 0 to 1. Any arm
    within `tolerance` of the best is a right answer.
    """

    rewards = Parameter(str, among=("gaussian", "bernoulli", "bounded"), shapes_start=True)
    tolerance = Parameter(at_least=0)

    def __init__(self, k: int, rewards: str, tolerance: float, seed: Seed) -> None:
        super().__init__(k, seed)
        self.rewards, self.tolerance = rewards, tolerance
        self._bernoulli = self.rewards != "gaussian"
        self.reward_range = UNIT_INTERVAL if self._bernoulli else self.reward_range
        self._untried = self.k
        self._pulls = np.zeros(self.k, dtype=np.int64)  # with those whose rewards are late

    def update(self, action: int, reward: float) -> None:
        if self.counts[action] == 1:
            self._untried -= 1
        self._pulls[action] = max(self._pulls[action], self.counts[action])

    def _await_reward(self, x: Any, action: int) -> None:
        self._pulls[action] += 1

    def _is_offered(self, arm: int) -> bool:
        return not self._masked or bool(self.available[arm])

    def _must_split_evenly(self) -> bool:
        if not self._masked:
            return self._untried > 0 or self.k == 1
        offered = 0
        for arm in range(self.k):
            if self.available[arm] and self.counts[arm] == 0:
                return True
            offered += int(self.available[arm])
        return offered == 1

    def _fewest_pulls_first(self) -> Floats:
        for arm in range(self.k):
            self._room_for_scores[arm] = -self._pulls[arm]
        return self._room_for_scores
