"""Index policies, which score one arm at a time and pull the highest."""

from typing import Any

from bandit_agents.core.base import Agent
from bandit_agents.numerics.selection import Floats


class IndexAgent(Agent):
    """Base class for a rule that is one formula: override `index`."""

    def index(self, arm: int) -> float:
        """Return the arm's score now."""
        raise NotImplementedError(f"{type(self).__name__} must define index(self, arm)")

    def _arm_scores(self, x: Any) -> Floats:
        scores = self._room_for_scores
        for arm in range(self.k):
            scores[arm] = self.index(arm)
        return scores
