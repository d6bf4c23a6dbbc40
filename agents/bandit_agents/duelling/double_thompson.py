"""Double Thompson sampling: Wu & Liu, NeurIPS 2016."""

import math

from bandit_agents.core.base import Seed
from bandit_agents.core.duelling import DuellingAgent, Pair
from bandit_agents.core.parameters import Parameter
from bandit_agents.core.posteriors import beta_posterior
from bandit_agents.duelling.rucb import sure_defeats, surely_beats
from bandit_agents.numerics.selection import argmax
from bandit_common import checks


class DoubleThompson(DuellingAgent):
    """Duel the arm that beats the most in one posterior draw against its best rival in another.

    Bounds of ± √(α·ln t / n) narrow both choices: the first to the arms with the fewest sure
    defeats, and the second to those not yet sure to beat the first. It needs no Condorcet winner.

    The first choice takes k² draws and the second k, so the first may be kept for `hold` duels.
    Meanwhile, a second arm that takes the lead in their duels takes its place.

    >>> agent = DoubleThompson(k=2, seed=0)
    >>> for _ in range(20):
    ...     agent.observe((0, 1), 0.0)
    >>> agent.act()
    (1, 1)
    """

    alpha = Parameter(at_least=0)
    hold = Parameter(int, at_least=1, at_most=checks.MAX_STEPS)

    def __init__(self, k: int, alpha: float = 0.51, seed: Seed = None, *, hold: int = 1) -> None:
        super().__init__(k, seed)
        self.alpha, self.hold = alpha, hold
        self._held = self._duels_left = 0

    def choose(self) -> Pair:
        level = self.alpha * math.log(self.t + 1)
        if self._duels_left > 0:
            first, self._duels_left = self._held, self._duels_left - 1
        else:
            first = self._first(level)
            if self.hold > 1:
                self._held, self._duels_left = first, self.hold - 1
        for arm in range(self.k):
            if arm == first:
                self._room_for_scores[arm] = 0.5
            elif surely_beats(self.wins, arm, first, level):
                self._room_for_scores[arm] = -math.inf
            else:
                self._room_for_scores[arm] = self._draw(arm, first)
        return first, argmax(self._room_for_scores, self.rng)

    def update(self, action: Pair, reward: float) -> None:
        first, second = action
        is_held = self._duels_left > 0 and first == self._held
        if is_held and self.wins[second, first] > self.wins[first, second]:
            self._held = second

    def _draw(self, arm: int, rival: int) -> float:
        """Draw the chance that `arm` beats `rival` from its posterior."""
        won, lost = self.wins[arm, rival], self.wins[rival, arm]
        return float(self.rng.beta(*beta_posterior(won, won + lost)))

    def _first(self, level: float) -> int:
        scores, fewest, candidates = self._room_for_scores, math.inf, 0
        for arm in range(self.k):
            scores[arm] = sure_defeats(self.wins, arm, level)
            fewest = min(fewest, scores[arm])
        for arm in range(self.k):
            candidates += int(scores[arm] == fewest)
            scores[arm] = 0.0 if scores[arm] == fewest else -math.inf
        # Only the draws that can change the choice are made.
        if candidates > 1:
            for arm in range(self.k):
                for rival in range(arm):
                    if scores[arm] >= 0 or scores[rival] >= 0:
                        scores[arm if self._draw(arm, rival) > 0.5 else rival] += 1
        return argmax(scores, self.rng)
