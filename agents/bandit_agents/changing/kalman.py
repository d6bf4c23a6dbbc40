"""A Kalman filter for each arm: Granmo & Berg, IEA/AIE 2010, here with an optimistic index."""

import math

from bandit_agents.core.base import Seed
from bandit_agents.core.parameters import Parameter
from bandit_agents.core.posteriors import GaussianPosterior
from bandit_common import checks


class Kalman(GaussianPosterior):
    """Track means that walk at random, and pull the highest mean + c·standard deviation.

    Each reward updates its arm's posterior, and then all variances grow by drift_std².
    The means start as N(0, start_std²), or with `None` anywhere.

    >>> agent = Kalman(k=2, drift_std=0.5, start_std=1)
    >>> agent.observe(0, 2.0)
    >>> agent.means.tolist(), agent.variances.tolist()
    ([1.0, 0.0], [0.75, 1.25])
    """

    drift_std = Parameter(at_least=0)
    c = Parameter(at_least=checks.SMALLEST)
    start_std = Parameter(at_least=0, optional=True, shapes_start=True)

    def __init__(
        self,
        k: int,
        drift_std: float = 0.01,
        noise_std: float = 1.0,
        c: float = 2.0,
        start_std: float | None = None,
        seed: Seed = None,
    ) -> None:
        self.drift_std, self.c, self.start_std = drift_std, c, start_std
        super().__init__(k, 0.0, self.start_std, noise_std, seed)

    def index(self, arm: int) -> float:
        return float(self.means[arm]) + self.c * math.sqrt(self.variances[arm])

    def update(self, action: int, reward: float) -> None:
        GaussianPosterior.update(self, action, reward)
        for arm in range(self.k):
            self.variances[arm] += self.drift_std * self.drift_std

    def _welcome(self, arm: int) -> None:
        self.variances[arm] = math.inf  # nothing says where it has walked to
