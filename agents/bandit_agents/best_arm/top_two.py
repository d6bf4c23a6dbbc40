"""Top-two transportation cost (T3C): Shang, de Heide, Ménard, Kaufmann & Valko, AISTATS 2020."""

import math
import sys
from typing import Any

from bandit_agents.best_arm.track_and_stop import Sampler
from bandit_agents.best_arm.weights import bernoulli_cost, gaussian_cost
from bandit_agents.core.base import Seed
from bandit_agents.core.parameters import Parameter
from bandit_agents.core.posteriors import beta_posterior

_DEAREST = sys.float_info.max / 2


class TopTwo(Sampler):
    """Pull a Thompson draw's leader with probability β, or else the rival least shown to be worse.

    That rival has the lowest transportation cost, which is the stopping rule's own measure.
    With `adaptive`, β is the rival's share of the pair's pulls. The leader then gets what it needs
    against all rivals together, which is less than half when several are close.

    >>> agent = TopTwo(k=3, noise_std=0.1, seed=0)
    >>> for _ in range(100):
    ...     arm = agent.act()
    ...     agent.observe(arm, [0.0, 0.9, 1.0][arm])
    >>> int(agent.counts[0]), agent.recommend()
    (1, 2)
    """

    beta = Parameter(at_least=0, at_most=1)
    adaptive = Parameter(bool)
    noise_std = Parameter(at_least=0)

    def __init__(
        self,
        k: int,
        beta: float = 0.5,
        adaptive: bool = False,
        rewards: str = "gaussian",
        noise_std: float = 1.0,
        tolerance: float = 0.0,
        seed: Seed = None,
    ) -> None:
        super().__init__(k, rewards, tolerance, seed)
        self.beta, self.adaptive, self.noise_std = beta, adaptive, noise_std

    def choose(self, x: Any = None) -> int:
        if self._must_split_evenly():
            return self._best_on_offer(self._fewest_pulls_first())
        for arm in range(self.k):
            self._room_for_scores[arm] = self.draw(arm) if self._is_offered(arm) else -math.inf
        leader = self._best_on_offer(self._room_for_scores)
        if not self.adaptive:
            return leader if self.rng.random() < self.beta else self.challenger(leader)
        rival = self.challenger(leader)
        beta = self.counts[rival] / (self.counts[leader] + self.counts[rival])
        return leader if self.rng.random() < beta else rival

    def challenger(self, leader: int) -> int:
        for arm in range(self.k):
            is_rival = arm != leader and self._is_offered(arm)
            cost = min(self.cost(leader, arm), _DEAREST) if is_rival else math.inf
            self._room_for_scores[arm] = -cost
        return self._best_on_offer(self._room_for_scores)

    def draw(self, arm: int) -> float:
        """Draw the arm's mean from its posterior under a flat prior."""
        n, mean = int(self.counts[arm]), float(self.values[arm])
        if self._bernoulli:
            return float(self.rng.beta(*beta_posterior(n * mean, n)))
        return mean + self.noise_std / math.sqrt(n) * self.rng.standard_normal()

    def cost(self, leader: int, rival: int) -> float:
        n, rival_n = int(self.counts[leader]), int(self.counts[rival])
        mean, rival_mean = float(self.values[leader]), float(self.values[rival])
        if self._bernoulli:
            return bernoulli_cost(n, mean, rival_n, rival_mean, self.tolerance)
        # The noise would scale every rival's cost alike.
        return gaussian_cost(mean - rival_mean + self.tolerance, 1 / n + 1 / rival_n)
