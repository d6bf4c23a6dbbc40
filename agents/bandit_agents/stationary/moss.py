"""MOSS: Audibert & Bubeck, COLT 2009; Lattimore & Szepesvári, Bandit Algorithms, chapter 9."""

import math

from bandit_agents.core.base import Seed
from bandit_agents.core.horizon import horizon_parameter, steps_left
from bandit_agents.core.index import IndexAgent
from bandit_agents.core.parameters import Parameter
from bandit_agents.stationary.ucb import upper_confidence_bound


class MOSS(IndexAgent):
    """UCB with the best worst case for a known horizon.

    Index = mean + 2·noise_std·√(max(0, ln(horizon / (k·n))) / n).

    For rewards in [0, 1], noise_std=0.5 gives the index of the original paper.

    >>> agent = MOSS(k=2, horizon=200, noise_std=0.5)
    >>> agent.observe(0, 0.0)
    >>> round(agent.index(0), 4)  # √(ln 100)
    2.146
    """

    horizon = horizon_parameter()
    noise_std = Parameter(at_least=0)

    def __init__(self, k: int, horizon: int, noise_std: float = 1.0, seed: Seed = None) -> None:
        super().__init__(k, seed)
        self.horizon, self.noise_std = horizon, noise_std

    def index(self, arm: int) -> float:
        mean, n = float(self.values[arm]), int(self.counts[arm])
        if n == 0:
            return math.inf
        shortfall = (self.t + steps_left(self.horizon, self.t, self._logged)) / (self.k * n)
        return upper_confidence_bound(mean, n, shortfall, 2 * self.noise_std)
