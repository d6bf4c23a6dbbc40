"""Spending a budget in rounds, after each of which the worst arms are dropped.

Successive rejects: Audibert, Bubeck & Munos, COLT 2010. Sequential halving: Karnin, Koren &
Somekh, ICML 2013.
"""

import math

import numpy as np
from numpy.typing import NDArray

from bandit_agents.best_arm.round_robin import RoundRobin
from bandit_agents.core.base import Seed
from bandit_agents.core.parameters import Parameter
from bandit_agents.numerics.selection import Floats
from bandit_common import checks


def _rank(arms: NDArray[np.int64], scores: Floats) -> None:
    """Shell-sort the arms, highest score first. NumPy's sorts take many seconds to compile."""
    gap = len(arms)
    while gap > 1:
        gap = gap // 3 + 1
        for start in range(gap, len(arms)):
            place, arm = start, arms[start]
            while place >= gap and scores[arms[place - gap]] < scores[arm]:
                arms[place] = arms[place - gap]
                place -= gap
            arms[place] = arm


class Elimination(RoundRobin):
    """The remaining arms take turns until each has its rewards for the round, and at least one.

    The last round also takes what rounding has left of the budget. Only a remaining arm is
    recommended, but a small budget or late rewards may leave several. Past the budget, all arms
    take turns again.
    """

    horizon = Parameter(int, at_least=1, at_most=checks.MAX_STEPS)  # a budget is never unknown

    def __init__(self, k: int, horizon: int, seed: Seed = None) -> None:
        super().__init__(k, seed)
        self.horizon = horizon
        self._round_counts = np.zeros(self.k, dtype=np.int64)
        self._round_sums = np.zeros(self.k)

    def needs_more(self, arm: int) -> bool:
        """Return whether the arm lacks rewards for this round."""
        raise NotImplementedError

    def survivors(self) -> int:
        """Return how many arms go on to the next round."""
        raise NotImplementedError

    def score(self, arm: int) -> float:
        return float(self.values[arm])

    def update(self, action: int, reward: float) -> None:
        self._round_counts[action] += 1
        self._round_sums[action] += reward
        if self.t - self._logged > self.horizon:
            self.remaining = self.k
        elif self._round_is_over():
            self._drop_the_worst()

    def _round_is_over(self) -> bool:
        if self.remaining == 1 or (self.remaining == 2 and self.t - self._logged < self.horizon):
            return False
        for place in range(self.remaining - 1, -1, -1):  # the last in turn is the last to finish
            if self.needs_more(int(self._order[place])):
                return False
        return True

    def _drop_the_worst(self) -> None:
        self._shuffle()  # so that ties break at random
        arms, scores = self._order[: self.remaining], self._room_for_scores
        for arm in arms:
            scores[arm] = self.score(int(arm))
            self._round_counts[arm], self._round_sums[arm] = 0, 0.0
        _rank(arms, scores)
        self.remaining, self._turns = self.survivors(), 0

    def estimates(self) -> Floats:
        scores = super().estimates()
        for place in range(self.remaining, self.k):
            scores[self._order[place]] = -math.inf
        return scores


class SuccessiveRejects(Elimination):
    """Drop the worst arm after each of k − 1 rounds, which share a budget of `horizon` pulls.

    While m arms remain, each is brought to ⌈(horizon − k)/(m·L)⌉ pulls, with L = ½ + Σ₂ᵏ 1/i.

    >>> agent = SuccessiveRejects(k=3, horizon=43, seed=0)
    >>> for _ in range(43):
    ...     arm = agent.act()
    ...     agent.observe(arm, arm)
    >>> int(agent.counts[0]), agent.recommend()
    (10, 2)
    """

    def __init__(self, k: int, horizon: int, seed: Seed = None) -> None:
        super().__init__(k, horizon, seed)
        self._log_bar = 0.5 + math.fsum(1 / np.arange(2, self.k + 1))

    def _quota(self, arms: int) -> int:
        return max(1, math.ceil((self.horizon - self.k) / (arms * self._log_bar)))

    def needs_more(self, arm: int) -> bool:
        return bool(self.counts[arm] < self._quota(self.remaining))

    def survivors(self) -> int:
        arms = self.remaining - 1
        while arms > 2 and self._quota(arms) == self._quota(self.remaining):  # an empty round
            arms -= 1
        return arms


class SequentialHalving(Elimination):
    """Drop the worse half after each of ⌈log₂ k⌉ rounds, which share `horizon` pulls equally.

    As published, a round judges by its own rewards alone. With `keep`, earlier ones count too.

    >>> agent = SequentialHalving(k=4, horizon=80, seed=0)
    >>> for _ in range(80):
    ...     arm = agent.act()
    ...     agent.observe(arm, arm)
    >>> agent.counts.tolist(), agent.recommend()
    ([10, 10, 30, 30], 3)
    """

    keep = Parameter(bool)

    def __init__(self, k: int, horizon: int, keep: bool = False, seed: Seed = None) -> None:
        super().__init__(k, horizon, seed)
        self.keep = keep
        self._rounds = (self.k - 1).bit_length()

    def needs_more(self, arm: int) -> bool:
        quota = max(1, self.horizon // (self.remaining * self._rounds))
        return bool(self._round_counts[arm] < quota)

    def survivors(self) -> int:
        return (self.remaining + 1) // 2

    def score(self, arm: int) -> float:
        if self.keep:
            return float(self.values[arm])
        return float(self._round_sums[arm] / self._round_counts[arm])
