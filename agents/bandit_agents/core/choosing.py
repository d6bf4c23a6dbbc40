"""Where scores become a choice: this masks them, ranks them and breaks their ties."""

from typing import Any

import numpy as np

from bandit_agents.core.base import Agent
from bandit_agents.core.parameters import Parameter
from bandit_agents.core.shortcuts import shortcut_for
from bandit_agents.numerics.selection import (
    Floats,
    Ints,
    any_available,
    argmax,
    argmax_afresh,
    argmax_probabilities,
    random_below,
    restricted,
    top_arms,
)


class Scoring(Agent):
    """Base class for a rule that scores the arms, and pulls the highest that is available."""

    def _make_rooms(self) -> None:
        self._room_for_scores, self._room_for_offer = np.zeros(self.k), np.zeros(self.k)

    def _arm_scores(self, x: Any) -> Floats:
        raise NotImplementedError

    def _on_offer(self, scores: Floats) -> Floats:
        """Return the scores, with those of unavailable arms below all others."""
        return restricted(scores, self.available, self._room_for_offer) if self._masked else scores

    def _best_on_offer(self, scores: Floats) -> int:
        if self._masked:
            return argmax_afresh(self._on_offer(scores), self.rng)
        return argmax(scores, self.rng)

    def choose(self, x: Any = None) -> int:
        return self._best_on_offer(self._arm_scores(x))

    @shortcut_for("choose")
    def _fill_slate(self, x: Any, slate: Ints) -> None:
        top_arms(self._on_offer(self._arm_scores(x)), slate, self.rng)

    @shortcut_for("choose", "act")
    def _arm_chances(self, x: Any) -> Floats | None:
        return argmax_probabilities(self._on_offer(self._arm_scores(x)))

    @shortcut_for("update", "observe")
    def _learn_in_bulk(self, actions: Ints, rewards: Floats) -> bool:
        self._count_in_bulk(actions, rewards)
        return True


class Dithering(Scoring):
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
    def _arm_chances(self, x: Any) -> Floats | None:
        epsilon = min(max(self.exploration(), 0.0), 1.0)
        scores = self._on_offer(self._arm_scores(x))
        anyone: Floats = self.available / self.available.sum()
        return epsilon * anyone + (1 - epsilon) * argmax_probabilities(scores)
