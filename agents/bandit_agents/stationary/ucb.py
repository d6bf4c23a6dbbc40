"""UCB1 and UCB1-Tuned: Auer, Cesa-Bianchi & Fischer, Machine Learning 47, 2002."""

import math
from typing import Any

import numpy as np

from bandit_agents.core.base import UNIT_INTERVAL, Seed
from bandit_agents.core.index import IndexAgent
from bandit_agents.core.parameters import Parameter
from bandit_agents.core.shortcuts import shortcut_for
from bandit_agents.numerics.selection import Floats, Ints
from bandit_common.arrays import over_root
from bandit_common.compiling import compiled_as


def upper_confidence_bound(mean: Any, n: Any, t: float, c: float) -> Any:
    """Return mean + c·√(ln t / n), for one arm or for arrays. An untried arm's is infinite."""
    return mean + over_root(c * math.sqrt(math.log(t)) if t > 1 else 0.0, n)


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

    def __init__(self, k: int, c: float = math.sqrt(2), seed: Seed = None) -> None:
        super().__init__(k, seed)
        self.c = c

    def index(self, arm: int) -> float:
        return float(upper_confidence_bound(self.values[arm], self.counts[arm], self.t, self.c))

    @shortcut_for("index")
    @compiled_as(IndexAgent._arm_scores)
    def _arm_scores(self, x: Any) -> Floats:
        """Python is faster with all arms at once."""
        scores: Floats = upper_confidence_bound(self.values, self.counts, self.t, self.c)
        return scores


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
        self._count_in_bulk(actions, rewards)
        np.add.at(self.squares, actions, rewards * rewards)
        return True

    def index(self, arm: int) -> float:
        mean, n = float(self.values[arm]), int(self.counts[arm])
        if n == 0:
            return math.inf
        variance = max(0.0, self.squares[arm] / n - mean * mean)
        variance_bound = upper_confidence_bound(variance, n, self.t, math.sqrt(2))
        c = math.sqrt(min(0.25, variance_bound))
        return float(upper_confidence_bound(mean, n, self.t, c))
