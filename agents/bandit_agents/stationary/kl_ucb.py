"""KL-UCB and KL-UCB+: Garivier & Cappé, COLT 2011."""

import math

from bandit_agents.core.base import Seed
from bandit_agents.core.lazy_index import LazyIndexAgent
from bandit_agents.core.parameters import Parameter


class KLUCB(LazyIndexAgent):
    """UCB with the tightest bound for rewards in [0, 1].

    Index = max{q : n·kl(mean, q) ≤ ln t}, or ≤ ln(t/n) with `plus`.

    >>> agent = KLUCB(k=2)
    >>> for arm in [0] * 10 + [1] * 90:
    ...     agent.observe(arm, 0.0)
    >>> round(agent.index(0), 4)
    0.369
    """

    plus = Parameter(bool)

    def __init__(self, k: int, plus: bool = False, seed: Seed = None) -> None:
        super().__init__(k, seed)
        self.plus = plus

    def mean_and_radius(self, arm: int) -> tuple[float, float]:
        n, log_t = int(self.counts[arm]), math.log(max(1, self.t))
        if n == 0:
            return 0.0, math.inf
        budget = log_t - math.log(n) if self.plus else log_t
        return float(self.values[arm]), budget / n
