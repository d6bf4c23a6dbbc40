"""Relative UCB: Zoghi, Whiteson, Munos & de Rijke, ICML 2014.

Its bounds on the chance that one arm beats another are the share of wins ± √(level/n).
"""

import math

import numpy as np

from bandit_agents.core.base import Seed
from bandit_agents.core.duelling import DuellingAgent, Pair
from bandit_agents.core.parameters import Parameter
from bandit_agents.numerics.selection import Floats, argmax, random_below


def upper_bound(wins: Floats, arm: int, rival: int, level: float) -> float:
    """Return the bound on `arm` beating `rival`: ½ against itself, and inf before any duel."""
    if arm == rival:
        return 0.5
    won = float(wins[arm, rival])
    n = won + float(wins[rival, arm])
    return won / n + math.sqrt(level / n) if n > 0 else math.inf


def surely_beats(wins: Floats, arm: int, rival: int, level: float) -> bool:
    """Return whether the lower bound is above ½, so that the rival's upper bound is below it."""
    won, lost = float(wins[arm, rival]), float(wins[rival, arm])
    return (won - lost) * abs(won - lost) > 4 * level * (won + lost)


def sure_defeats(wins: Floats, arm: int, level: float) -> int:
    """Return how many arms surely beat this one."""
    defeats = 0
    for rival in range(len(wins)):
        defeats += surely_beats(wins, rival, arm, level)
    return defeats


class RUCB(DuellingAgent):
    """Duel an arm that may still beat all others against the one with the best hope of beating it.

    The hope that i beats j is its share of their n duels + √(α·ln t / n). RUCB needs a Condorcet
    winner: without one, its regret grows in proportion to time.

    >>> agent = RUCB(k=2, seed=0)
    >>> for _ in range(20):
    ...     agent.observe((0, 1), 0.0)
    >>> agent.act()
    (1, 1)
    """

    alpha = Parameter(at_least=0)

    def __init__(self, k: int, alpha: float = 0.51, seed: Seed = None) -> None:
        super().__init__(k, seed)
        self.alpha = alpha
        self._favourite = -1  # the last arm to stand unbeaten alone, until it is beaten
        self._room_for_unbeaten = np.zeros(self.k, dtype=np.int64)
        self._room_for_hopes = np.zeros(self.k)

    def choose(self) -> Pair:
        level = self.alpha * math.log(self.t + 1)
        champion = self._champion(level)
        for arm in range(self.k):
            self._room_for_hopes[arm] = upper_bound(self.wins, arm, champion, level)
        return champion, argmax(self._room_for_hopes, self.rng)

    def _champion(self, level: float) -> int:
        """Draw an unbeaten arm: the favourite half the time, and otherwise uniformly."""
        if self._favourite >= 0 and sure_defeats(self.wins, self._favourite, level) > 0:
            self._favourite = -1
        others = 0
        for arm in range(self.k):
            if arm != self._favourite and sure_defeats(self.wins, arm, level) == 0:
                self._room_for_unbeaten[others] = arm
                others += 1
        if self._favourite >= 0 and (others == 0 or self.rng.random() < 0.5):
            return self._favourite
        if others == 0:
            return random_below(self.k, self.rng)
        champion = int(self._room_for_unbeaten[random_below(others, self.rng)])
        if others == 1 and self._favourite < 0:
            self._favourite = champion
        return champion
