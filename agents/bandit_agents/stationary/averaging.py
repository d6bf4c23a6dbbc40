"""The estimates of the textbook's agents, which have a starting value and a step size."""

from typing import Any

import numpy as np

from bandit_agents.core.base import Agent, Seed
from bandit_agents.core.parameters import Parameter
from bandit_agents.numerics.selection import Floats
from bandit_common import checks
from bandit_common.arrays import copy_into, highest


class Averaging(Agent):
    """Scores an arm by Q, the sample average or Q ← Q + step_size·(reward − Q), from `initial`.

    An arm that was added later ties with the leader until it has paid. At `initial` it might
    never be tried.
    """

    initial = Parameter(shapes_start=True)
    step_size = Parameter(at_least=checks.SMALLEST, at_most=1, optional=True)
    _leader_lasts = True

    def __init__(self, k: int, initial: float, step_size: float | None, seed: Seed) -> None:
        super().__init__(k, seed)
        self.initial, self.step_size = initial, step_size
        self.values = np.full(self.k, self.initial)

    @property
    def _step(self) -> float:  # type: ignore[override]
        if self.step_size is None:
            return 0.0
        if not 0 < self.step_size <= 1:
            raise ValueError("step_size must be in (0, 1]; if yours is something else, rename it")
        return float(self.step_size)

    def _arm_scores(self, x: Any) -> Floats:
        return self._with_newcomers() if self._added_arms else self.values

    def _with_newcomers(self) -> Floats:
        scores, best = self._room_for_scores, highest(self.values)
        copy_into(self.values, scores)
        for arm in range(self.k - self._added_arms, self.k):
            if self.counts[arm] == 0:
                scores[arm] = best
        return scores
