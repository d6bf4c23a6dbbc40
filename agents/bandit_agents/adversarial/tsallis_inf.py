"""Tsallis-INF with importance-weighted losses: Zimmert & Seldin, JMLR 22, 2021."""

import math

import numpy as np

from bandit_agents.core.base import UNIT_INTERVAL, Seed
from bandit_agents.core.weighting import WeightingAgent
from bandit_agents.numerics.selection import Floats


class TsallisINF(WeightingAgent):
    """Do well whether the rewards are stationary or chosen by an adversary.

    Sample from p = 4 / (η·(L − x))², with η = 2/√(t + 1) and x such that p sums to 1.
    A pull adds (1 − reward) / p[arm] to L[arm], with the p of the time of that pull.

    >>> agent = TsallisINF(k=2, seed=0)
    >>> agent.observe(0, 0.0, probability=0.5)
    >>> agent.probabilities.round(4).tolist()  # 2/(2 + y)² + 2/y² = 1
    [0.1594, 0.8406]
    """

    reward_range = UNIT_INTERVAL

    def __init__(self, k: int, seed: Seed = None) -> None:
        super().__init__(k, seed)
        self.losses = np.zeros(self.k)

    def arm_chances(self) -> Floats:
        chances, scale = self._room_for_chances, math.sqrt(self.t + 1)  # the scale is 2/η
        least = math.inf
        for arm in range(self.k):
            least = min(least, self.losses[arm])
        # Newton's method for least − x, from where the leader alone has probability 1.
        offset = scale
        for _ in range(100):
            total = slope = 0.0
            for arm in range(self.k):
                root = scale / (self.losses[arm] - least + offset)
                chances[arm] = root * root
                total += root * root
                slope += 2 * root * root * root / scale
            if total - 1 < 1e-10:
                break
            offset += (total - 1) / slope
        return chances

    def update(self, action: int, reward: float) -> None:
        self.losses[action] += (1 - reward) / max(self.chance_of_pull(), 1e-15)

    def estimates(self) -> Floats:
        return -self.losses

    def _welcome(self, arm: int) -> None:
        self.losses[arm] = self.losses[:arm].min()
