"""IMED: Honda & Takemura, JMLR 16, 2015."""

import math
from typing import Any

from bandit_agents.core.base import UNIT_INTERVAL
from bandit_agents.core.index import IndexAgent
from bandit_agents.core.marks import shortcut_for
from bandit_agents.numerics.divergence import divergence
from bandit_agents.numerics.selection import Floats
from bandit_common.arrays import highest


class IMED(IndexAgent):
    """Pull the arm with the least evidence against it. Nothing has to be solved.

    Index = −(n·kl(mean, best mean) + ln n).

    >>> agent = IMED(k=2)
    >>> agent.observe(0, 0.5)
    >>> agent.observe(1, 0.9)
    >>> round(-agent.index(0), 4)  # kl(0.5, 0.9)
    0.5108
    """

    reward_range = UNIT_INTERVAL

    def index(self, arm: int) -> float:
        return self._index_against(arm, highest(self.values))

    @shortcut_for("index")
    def _arm_scores(self, x: Any) -> Floats:
        scores, best_mean = self._room_for_scores, highest(self.values)
        for arm in range(self.k):
            scores[arm] = self._index_against(arm, best_mean)
        return scores

    def _index_against(self, arm: int, best_mean: float) -> float:
        n = int(self.counts[arm])
        if n == 0:
            return math.inf
        return -(n * divergence(float(self.values[arm]), best_mean) + math.log(n))
