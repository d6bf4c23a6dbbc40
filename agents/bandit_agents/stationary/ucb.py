"""UCB1 and UCB1-Tuned: Auer, Cesa-Bianchi & Fischer, Machine Learning 47, 2002."""

from math import inf, log, sqrt

import numpy as np

from bandit_agents.core.base import UNIT_INTERVAL, Seed
from bandit_agents.core.index import IndexAgent
from bandit_agents.core.logs import count_in_bulk
from bandit_agents.core.marks import shortcut_for
from bandit_agents.core.parameters import Parameter
from bandit_agents.numerics.selection import Floats, Ints


def upper_confidence_bound(mean: float, n: float, t: float, c: float) -> float:
    """Return mean + c·√(ln t / n). An untried arm's is infinite."""
    reach = c * sqrt(log(t)) if t > 1 else 0.0  # which compiled code finds only once
    return mean + reach * (1 / sqrt(n)) if n > 0 else inf


class UCB1(IndexAgent):
    """Pull the arm that could plausibly be best, after trying each once.

    Index = mean + c·√(ln t / n).

    >>> agent = UCB1(k=2)
    >>> for arm in [0] + [1] * 99:
    ...     agent.observe(arm, 0.5)
    >>> round(float(agent.index(0)), 4)
    3.5349
    """

    c = Parameter(at_least=0)

    def __init__(self, k: int, c: float = sqrt(2), seed: Seed = None) -> None:
        super().__init__(k, seed)
        self.c = c

    def index(self, arm: int) -> float:
        return upper_confidence_bound(self.values.item(arm), self.counts.item(arm), self.t, self.c)


class UCBTuned(IndexAgent):
    """UCB1 with less optimism for arms that vary less, for rewards in [0, 1].

    Index = mean + √(min(1/4, variance + √(2·ln t / n))·ln t / n).

    >>> agent = UCBTuned(k=1)
    >>> for reward in (0.0, 1.0):
    ...     agent.observe(0, reward)
    >>> round(agent.index(0), 4)  # 1/2 + √(ln 2 / 8)
    0.7944
    """

    reward_range = UNIT_INTERVAL

    def __init__(self, k: int, seed: Seed = None) -> None:
        super().__init__(k, seed)
        self.squares = np.zeros(self.k)

    def update(self, action: int, reward: float) -> None:
        self.squares[action] += reward * reward

    @shortcut_for("update", "observe")
    def _learn_in_bulk(self, actions: Ints, rewards: Floats) -> bool:
        count_in_bulk(self, actions, rewards)
        np.add.at(self.squares, actions, rewards * rewards)
        return True

    def index(self, arm: int) -> float:
        mean, n = float(self.values[arm]), int(self.counts[arm])
        if n == 0:
            return inf
        variance = max(0.0, self.squares[arm] / n - mean * mean)
        variance_bound = upper_confidence_bound(variance, n, self.t, sqrt(2))
        c = sqrt(min(0.25, variance_bound))
        return upper_confidence_bound(mean, n, self.t, c)
