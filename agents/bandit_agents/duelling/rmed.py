"""RMED1: Komiyama, Honda, Kashima & Nakagawa, COLT 2015."""

import math

import numpy as np

from bandit_agents.core.base import Seed
from bandit_agents.core.duelling import DuellingAgent, Pair
from bandit_agents.core.parameters import Parameter
from bandit_agents.numerics.selection import argmax


class RMED(DuellingAgent):
    """Take in turn the arms that may be the Condorcet winner, and duel each with one that beats it.

    After one duel of each pair, an arm joins the next round if its `doubt` exceeds the least by
    at most ln t + c·k^1.01. It meets the least doubted arm, unless it leads that one and trails
    another. Without a Condorcet winner, the regret grows in proportion to time.

    >>> agent = RMED(k=3, seed=0)
    >>> [agent.act() for _ in range(3)]
    [(0, 1), (1, 2), (2, 0)]
    """

    c = Parameter(at_least=0)

    def __init__(self, k: int, c: float = 0.3, seed: Seed = None) -> None:
        super().__init__(k, seed)
        self.c = c
        self._pairs_opened = 0
        self._trust = np.zeros(self.k)  # minus each arm's doubt
        self._this_round = np.ones(self.k)  # 1 for an arm that awaits its turn
        self._next_round = np.zeros(self.k)
        self._room_for_threats = np.zeros(self.k)

    def update(self, action: Pair, reward: float) -> None:
        for arm in action:
            self._trust[arm] = -self.doubt(arm)

    def choose(self) -> Pair:
        while self._pairs_opened < self.k * (self.k - 1) // 2:
            lap, first = divmod(self._pairs_opened, self.k)
            second = (first + lap + 1) % self.k
            self._pairs_opened += 1
            if self.wins[first, second] + self.wins[second, first] == 0:
                return first, second
        leader = argmax(self._trust, self.rng)
        arm = self._next_in_turn(leader)
        return arm, self._opponent(arm, leader)

    def _welcome(self, arm: int) -> None:
        self._pairs_opened = 0

    def _next_in_turn(self, leader: int) -> int:
        allowance = math.log(self.t + 1) + self.c * math.pow(self.k, 1.01)
        round_is_over = True
        for arm in range(self.k):
            if self._this_round[arm] > 0:
                round_is_over = False
            elif self._trust[leader] - self._trust[arm] <= allowance:
                self._next_round[arm] = 1
        if round_is_over:
            for arm in range(self.k):
                self._this_round[arm], self._next_round[arm] = self._next_round[arm], 0
        chosen = argmax(self._this_round, self.rng)
        self._this_round[chosen] = 0
        return chosen

    def _opponent(self, arm: int, leader: int) -> int:
        if arm != leader and self.share(leader, arm) >= 0.5:
            return leader
        for rival in range(self.k):
            self._room_for_threats[rival] = -math.inf if rival == arm else self.share(rival, arm)
        strongest = argmax(self._room_for_threats, self.rng)
        return strongest if self._room_for_threats[strongest] >= 0.5 else leader
