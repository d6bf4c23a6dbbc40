"""Visitors from a few segments, each with a Bernoulli bandit of its own."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bandit_common import checks
from bandit_common.arrays import Floats
from gym_bandits.envs.contextual import MAX_ARMS_TIMES_FEATURES, ContextualArms
from gym_bandits.envs.models.bernoulli import PaysZeroOrOne


class SegmentsArms(PaysZeroOrOne, ContextualArms):
    """The context is a uniformly drawn segment, one-hot. Arm a pays 1 with means[segment][a].

    There are 4 segments and the means are U(0, 1), unless `means` has a row for each segment.
    """

    context_range = (0.0, 1.0)

    def __init__(self, k: int | None, means: ArrayLike | None, segments: int | None = None) -> None:
        if segments is not None:
            segments = checks.integer("segments", segments, 1, MAX_ARMS_TIMES_FEATURES)
        if means is None:
            super().__init__(k, None, segments or 4)
            self.table = np.zeros((self.d, self.k))
        else:
            self.table = checks.array("means", means, 0, 1, dimensions=2).copy()
            rows, columns = self.table.shape
            if segments not in (None, rows) or k not in (None, columns):
                raise ValueError(
                    f"means has {rows} segments of {columns} arms, which does not match "
                    f"segments={segments}, k={k}"
                )
            super().__init__(columns, None, rows)
            self.given = True
        self.segment = 0

    def draw_problem(self) -> None:
        if not self.given:
            for segment in range(self.d):
                for arm in range(self.k):
                    self.table[segment, arm] = self.rng.random()

    def draw_context(self, rng: np.random.Generator) -> Floats:
        self._drawn[self.segment] = 0.0
        self.segment = int(rng.random() * self.d)
        self._drawn[self.segment] = 1.0
        return self._drawn

    def mean(self, arm: int, x: Floats) -> float:
        return float(self.table[self.segment, arm])

    def facts(self, horizon: int) -> dict[str, Any]:
        return super().facts(horizon) | {"linear": True}  # as is anything, in one-hot columns
