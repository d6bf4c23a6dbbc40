"""Exp3: Auer, Cesa-Bianchi, Freund & Schapire, SIAM Journal on Computing 32, 2002."""

import numpy as np

from bandit_agents.core.base import UNIT_INTERVAL, Seed
from bandit_agents.core.parameters import Parameter
from bandit_agents.core.weighting import WeightingAgent
from bandit_agents.numerics.selection import Floats, softmax
from bandit_common import checks


class Exp3(WeightingAgent):
    """Weight the arms exponentially by their gains, assuming nothing of the rewards.

    Sample from p = (1 − γ)·softmax(γ·G / k) + γ/k, and add reward / p[arm] to G[arm].
    A late reward is divided by the p of the time of its pull.

    >>> agent = Exp3(k=3, gamma=0.1, seed=0)
    >>> for _ in range(2000):
    ...     arm = agent.act()
    ...     agent.observe(arm, float(arm == 0))
    >>> round(float(agent.probabilities[0]), 4)
    0.9333
    """

    reward_range = UNIT_INTERVAL
    gamma = Parameter(at_least=checks.SMALLEST, at_most=1)

    def __init__(self, k: int, gamma: float = 0.1, seed: Seed = None) -> None:
        super().__init__(k, seed)
        self.gamma = gamma
        self.gains = np.zeros(self.k)

    def arm_chances(self) -> Floats:
        p = softmax(self.gains, self.k / self.gamma, self._room_for_chances)
        for arm in range(self.k):
            p[arm] = (1 - self.gamma) * p[arm] + self.gamma / self.k
        return p

    def update(self, action: int, reward: float) -> None:
        self.gains[action] += reward / self.chance_of_pull()

    def estimates(self) -> Floats:
        return self.gains.copy()

    def _welcome(self, arm: int) -> None:
        self.gains[arm] = self.gains[:arm].max()
