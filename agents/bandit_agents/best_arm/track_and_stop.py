"""Track-and-Stop's sampling rule, with D-tracking: Garivier & Kaufmann, COLT 2016."""

import math
from typing import Any

import numpy as np

from bandit_agents.best_arm.stopping import leader_of
from bandit_agents.best_arm.weights import optimal_weights, workspace
from bandit_agents.core.base import UNIT_INTERVAL, Agent, Seed
from bandit_agents.core.parameters import Parameter
from bandit_agents.numerics.selection import Floats

_PRECISION = 1e-4  # of T*; the estimated means are far rougher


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


class TrackAndStop(Sampler):
    """Pull the arm furthest behind the shares that would prove the present leader best soonest.

    An arm with at most √t − k/2 pulls comes first. A pull counts from when it is chosen, so late
    rewards do not pile pulls on one arm. The shares do not depend on the size of Gaussian noise.

    >>> agent = TrackAndStop(k=3, seed=0)
    >>> for _ in range(1_000):
    ...     arm = agent.act()
    ...     agent.observe(arm, float(arm == 0))
    >>> agent.counts.tolist()
    [414, 293, 293]
    """

    def __init__(
        self, k: int, rewards: str = "gaussian", tolerance: float = 0.0, seed: Seed = None
    ) -> None:
        super().__init__(k, rewards, tolerance, seed)
        self._room_for_variances = np.ones(self.k)
        self._room_for_weights = workspace(self.k)

    def _arm_scores(self, x: Any) -> Floats:
        t, fewest = 0, math.inf
        for arm in range(self.k):
            t += int(self._pulls[arm])
            if self._is_offered(arm):
                fewest = min(fewest, float(self._pulls[arm]))
        if self._must_split_evenly() or fewest <= math.sqrt(t) - self.k / 2:
            return self._fewest_pulls_first()
        shares = self.shares()
        for arm in range(self.k):
            self._room_for_scores[arm] = shares[arm] * t - self._pulls[arm]
        return self._room_for_scores

    def shares(self) -> Floats:
        """Return w* for the estimated means. If the best are tied, they share alike."""
        leader, out = leader_of(self.counts, self.values), self._room_for_weights
        variances = self._room_for_variances
        time = optimal_weights(
            self.values, leader, self._bernoulli, variances, self.tolerance, _PRECISION, out
        )
        shares: Floats = out[0]
        if time == math.inf:
            second, tied = -math.inf, 0
            for arm in range(self.k):
                if arm != leader and self.values[arm] >= second:
                    tied = tied + 1 if self.values[arm] == second else 2
                    second = self.values[arm]
            for arm in range(self.k):
                shares[arm] = 1 / tied if self.values[arm] >= second else 0.0
        return shares
