"""Means that are linear in the context."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bandit_common import checks
from bandit_common.arrays import Floats, fill_normal, products, walk
from gym_bandits.envs.contextual import ContextualArms


class WeightedArms(ContextualArms):
    """What linear and logistic arms share: `weights` ~ N(0, 1), which may walk at random."""

    def __init__(
        self, k: int | None, means: ArrayLike | None, d: int = 10, drift_std: float = 0.0
    ) -> None:
        super().__init__(k, means, d)
        self.drift_std = checks.number("drift_std", drift_std, 0)
        self._advances = self.drift_std > 0
        self.weights = np.zeros(self._weights_shape())

    def _weights_shape(self) -> tuple[int, ...]:
        return self.k, self.d

    def draw_problem(self) -> None:
        fill_normal(self.weights, 1.0, self.rng)

    def advance(self) -> None:
        walk(self.weights, self.drift_std, self.rng)

    def facts(self, horizon: int) -> dict[str, Any]:
        drift = {"drift_std": self.drift_std} if self._advances else {}
        return super().facts(horizon) | {"linear": True} | drift


class LinearArms(WeightedArms):
    """Context x ~ N(0, I/d); θₐ ~ N(0, I); reward ~ N(θₐ·x, noise_std²).

    After every pull, each weight moves by N(0, drift_std²).
    """

    def __init__(
        self,
        k: int | None,
        means: ArrayLike | None,
        d: int = 10,
        noise_std: float = 1.0,
        drift_std: float = 0.0,
    ) -> None:
        super().__init__(k, means, d, drift_std)
        self.noise_std = checks.number("noise_std", noise_std, 0)

    def set_means(self, x: Floats) -> None:
        products(self.weights, x, self.means)

    def pull(self, arm: int, noise: np.random.Generator) -> float:
        return float(self.means[arm]) + self.noise_std * noise.standard_normal()

    def facts(self, horizon: int) -> dict[str, Any]:
        return super().facts(horizon) | {"noise_std": self.noise_std}
