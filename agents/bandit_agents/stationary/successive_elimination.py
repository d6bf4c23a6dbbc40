"""Successive elimination: Even-Dar, Mannor & Mansour, JMLR 7, 2006."""

import math

import numpy as np
from numpy.typing import ArrayLike

from bandit_agents.core import inputs
from bandit_agents.core.base import Seed
from bandit_agents.core.index import IndexAgent
from bandit_agents.core.parameters import Parameter
from bandit_agents.numerics.selection import argmax_without_drawing
from bandit_common import checks


class SuccessiveElimination(IndexAgent):
    """Pull the surviving arms in turn; drop one when its interval lies below another's.

    The intervals are mean ± noise_std·√(2·ln(4·k·n² / delta) / n). They all hold, so that
    the best arm survives, with probability at least 1 − delta.

    >>> agent = SuccessiveElimination(k=2)
    >>> agent.observe(0, 0.0)
    >>> agent.observe(1, 10.0)
    >>> agent.active.tolist()
    [False, True]
    """

    delta = Parameter(at_least=checks.SMALLEST, at_most=1)
    noise_std = Parameter(at_least=0)

    def __init__(
        self, k: int, delta: float = 0.05, noise_std: float = 1.0, seed: Seed = None
    ) -> None:
        super().__init__(k, seed)
        self.delta, self.noise_std = delta, noise_std
        self.active = np.ones(self.k, dtype=np.bool_)
        self.radii = np.full(self.k, math.inf)

    def index(self, arm: int) -> float:
        """Where no survivor is available, the arm that lasted longest comes first."""
        n = float(self.counts[arm])
        return -n if self.active[arm] else -1e100 / (1 + n)

    def update(self, action: int, reward: float) -> None:
        bar = -math.inf
        for arm in range(self.k):
            n = float(self.counts[arm])
            if self.active[arm] and n > 0:
                confidence = math.log(4 * self.k * n * n / self.delta)
                self.radii[arm] = self.noise_std * math.sqrt(2 * confidence / n)
                bar = max(bar, self.values[arm] - self.radii[arm])
        for arm in range(self.k):
            if self.values[arm] + self.radii[arm] < bar:
                self.active[arm] = False

    def recommend(self, *, available: ArrayLike | None = None) -> int:
        """Return the survivor that seems best, or else the arm that lasted longest."""
        scores = np.where(self.active, self.estimates(), -1e300 / (1 + self.counts))
        mask = inputs.mask(available, self.k, self.k)
        return argmax_without_drawing(inputs.on_offer(scores, mask), self.rng)
