"""The wheel bandit (arXiv:1802.09127), which punishes too little exploration."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bandit_common import checks
from bandit_common.arrays import Floats
from gym_bandits.envs.contextual import ContextualArms

SAFE, POOR, RICH, NOISE_STD = 1.2, 1.0, 50.0, 0.05


class WheelArms(ContextualArms):
    """The context is uniform in the unit disc. Arm 0 has mean 1.2, and arms 1 to 4 have 1.

    Outside radius `delta`, the arm of the context's quadrant has 50. The noise is N(0, 0.05²).
    """

    context_range = (-1.0, 1.0)

    def __init__(self, k: int | None, means: ArrayLike | None, delta: float = 0.5) -> None:
        if k not in (None, 5):
            raise ValueError(f"the wheel has 5 arms, not k={k}")
        super().__init__(5, means, 2)
        self.delta = checks.number("delta", delta, 0, 1)

    def draw_context(self, rng: np.random.Generator) -> Floats:
        while True:
            across, up = 2 * rng.random() - 1, 2 * rng.random() - 1
            if across * across + up * up <= 1:
                self._drawn[0], self._drawn[1] = across, up
                return self._drawn

    def set_means(self, x: Floats) -> None:
        for arm in range(self.k):
            self.means[arm] = SAFE if arm == 0 else POOR
        if x[0] * x[0] + x[1] * x[1] > self.delta * self.delta:
            quadrant = (1 if x[0] > 0 else 2) if x[1] > 0 else (4 if x[0] > 0 else 3)
            self.means[quadrant] = RICH

    def pull(self, arm: int, noise: np.random.Generator) -> float:
        return float(self.means[arm]) + NOISE_STD * noise.standard_normal()

    def facts(self, horizon: int) -> dict[str, Any]:
        return super().facts(horizon) | {"noise_std": NOISE_STD}
