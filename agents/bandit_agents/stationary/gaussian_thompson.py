"""Thompson sampling: Thompson, Biometrika 25, 1933; Agrawal & Goyal, AISTATS 2013."""

import math
from typing import Any

import numpy as np

from bandit_agents.core.posteriors import GaussianPosterior
from bandit_agents.core.shortcuts import shortcut_for
from bandit_agents.numerics.highest import among, chance_of_highest
from bandit_agents.numerics.selection import Floats, argmax_probabilities


class GaussianThompson(GaussianPosterior):
    """Draw each arm's mean from its Gaussian posterior, and pull the highest.

    Index ~ N(means[arm], variances[arm]), for rewards with a known `noise_std`.

    >>> agent = GaussianThompson(k=2, seed=0)
    >>> agent.observe(0, 3.0)
    >>> agent.means.tolist(), agent.variances.tolist()
    ([1.5, 0.0], [0.5, 1.0])
    """

    def index(self, arm: int) -> float:
        spread = math.sqrt(self.variances[arm])
        if spread == math.inf:
            return math.inf
        return float(self.means[arm]) + spread * self.rng.standard_normal()

    @shortcut_for("index", "choose", "act")
    def _exact_chances(self, x: Any) -> Floats:
        if np.isinf(self.variances[self.available]).any():
            return argmax_probabilities(self._on_offer(self.variances))
        return among(self.available, chance_of_highest, self.means, np.sqrt(self.variances))
