"""The testbed of Sutton & Barto, Reinforcement Learning, 2nd ed., section 2.3."""

from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bandit_common import checks
from gym_bandits.envs.arms import Arms


class GaussianArms(Arms):
    """Means ~ N(prior_mean, prior_std²); reward ~ N(mean, noise_std²).

    `noise_std` is one number, or a list with one for each arm, which then sets `k`.
    """

    def __init__(
        self,
        k: int | None,
        means: ArrayLike | None,
        prior_mean: float = 0.0,
        prior_std: float = 1.0,
        noise_std: ArrayLike = 1.0,
    ) -> None:
        self.unequal = isinstance(checks.plain(noise_std), Collection) and not isinstance(
            noise_std, str
        )
        if self.unequal:
            self.noise_stds = checks.array("noise_std", noise_std, 0)
            k = len(self.noise_stds) if k is None and means is None else k
        else:
            self.noise_stds = checks.array("noise_std", [checks.number("noise_std", noise_std, 0)])
        super().__init__(k, means)
        if self.unequal and len(self.noise_stds) != self.k:
            raise ValueError(
                f"noise_std has {len(self.noise_stds)} values, but there are {self.k} arms"
            )
        self.noise_std = float(self.noise_stds.max())
        self.prior_mean = checks.number("prior_mean", prior_mean)
        self.prior_std = checks.number("prior_std", prior_std, 0)

    def draw_mean(self, arm: int) -> float:
        return self.prior_mean + self.prior_std * self.rng.standard_normal()

    def pull(self, arm: int, noise: np.random.Generator) -> float:
        std = float(self.noise_stds[arm]) if self.unequal else self.noise_std
        return self.means.item(arm) + std * noise.standard_normal()

    def facts(self, horizon: int) -> dict[str, Any]:
        # Means that were given come from no known distribution.
        prior = {"prior_mean": self.prior_mean, "prior_std": None if self.given else self.prior_std}
        return self.noise_facts() | prior

    def noise_facts(self) -> dict[str, Any]:
        alike = self.noise_stds.min() == self.noise_stds.max()
        return {"rewards": "gaussian", "noise_std": self.noise_std if alike else None}
