"""The drifting testbed of Sutton & Barto, Reinforcement Learning, 2nd ed., exercise 2.5."""

from typing import Any

from numpy.typing import ArrayLike

from bandit_common import checks
from bandit_common.arrays import walk
from gym_bandits.envs.models.gaussian import GaussianArms


class DriftingArms(GaussianArms):
    """Means start at 0, and each moves by N(0, drift_std²) after every pull."""

    def __init__(
        self,
        k: int | None,
        means: ArrayLike | None,
        drift_std: float = 0.01,
        noise_std: ArrayLike = 1.0,
    ) -> None:
        super().__init__(k, means, prior_std=0.0, noise_std=noise_std)
        self.drift_std = checks.number("drift_std", drift_std, 0)

    def advance(self) -> None:
        walk(self.means, self.drift_std, self.rng)

    def facts(self, horizon: int) -> dict[str, Any]:
        drift = {"drift_std": self.drift_std, "start_std": None if self.given else 0.0}
        return self.noise_facts() | drift
