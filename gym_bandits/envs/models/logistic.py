"""Chances of a reward that are logistic in the context."""

import math

from bandit_common.arrays import Floats, products
from gym_bandits.envs.models.bernoulli import PaysZeroOrOne
from gym_bandits.envs.models.linear import WeightedArms


class LogisticArms(PaysZeroOrOne, WeightedArms):
    """Context x ~ N(0, I/d); θₐ ~ N(0, I); the reward is 1 with probability sigmoid(2·θₐ·x)."""

    def set_means(self, x: Floats) -> None:
        products(self.weights, x, self.means)
        for arm in range(self.k):
            self.means[arm] = 1 / (1 + math.exp(-2 * self.means[arm]))
