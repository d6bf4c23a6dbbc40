"""ε-greedy exploration, for any rule that scores the arms."""

from typing import Any

from bandit_agents.core.base import Agent
from bandit_agents.core.parameters import Parameter
from bandit_agents.core.shortcuts import shortcut_for
from bandit_agents.numerics.selection import (
    Floats,
    any_available,
    argmax_probabilities,
    random_below,
)


class Dithering(Agent):
    """Pulls any available arm with probability ε, and otherwise the highest score."""

    epsilon = Parameter(at_least=0, at_most=1)

    def exploration(self) -> float:
        """Return the probability that the next pull is random."""
        return self.epsilon

    def choose(self, x: Any = None) -> int:
        if self.rng.random() >= self.exploration():
            return self._best_on_offer(self._arm_scores(x))
        if self._masked:
            return any_available(self.available, self.rng)
        return random_below(self.k, self.rng)

    @shortcut_for("choose", "act")
    def _exact_chances(self, x: Any) -> Floats | None:
        epsilon = min(max(self.exploration(), 0.0), 1.0)
        anyone: Floats = self.available / self.available.sum()
        greedy = argmax_probabilities(self._on_offer(self._arm_scores(x)))
        return epsilon * anyone + (1 - epsilon) * greedy
