"""Our own indices, which `auto` uses: a Gittins-like optimism that fades as the end nears."""

import math

from bandit_agents.core.base import Seed
from bandit_agents.core.horizon import horizon_parameter, steps_at_stake
from bandit_agents.core.posteriors import BetaPosterior
from bandit_agents.stationary.gittins import GaussianGittins
from bandit_agents.stationary.kl_ucb import LazyIndexAgent


def budget(s: float) -> float:
    """Return L − ln(1 + L), with L = ln(1 + s/4), for s = steps left / rewards already known.

    It grows as ln s, which the Lai–Robbins bound demands. The 4 was chosen by simulation.
    """
    level = math.log1p(s / 4)
    return level - math.log1p(level)


class HorizonUCB(GaussianGittins):
    """Be optimistic about Gaussian arms, the less the nearer the end.

    Index = ν + √(2σ²·budget(s)) for the posterior N(ν, σ²).

    With m steps after this one, s = m·min(1, σ² / noise_std²).

    >>> round(HorizonUCB(k=1, horizon=1000, prior_std=1).index(0), 2)
    2.7
    """

    def index(self, arm: int) -> float:
        mean, variance = float(self.means[arm]), float(self.variances[arm])
        if variance == math.inf:
            return math.inf
        unknown = variance / self.noise_variance if variance < self.noise_variance else 1.0
        return mean + math.sqrt(
            2
            * variance
            * budget((steps_at_stake(self.horizon, self.t, self._logged) - 1) * unknown)
        )


class HorizonKLUCB(BetaPosterior, LazyIndexAgent):
    """Be optimistic about rates, the less the nearer the end.

    Index = max{q : (n − ½)·kl(posterior mean, q) ≤ budget(m / n)}, with n = α + β.

    A posterior near 0 is skewed, and a symmetric bonus would give up too early on an arm that
    has had no success yet. The KL form does not.

    >>> round(HorizonKLUCB(k=1, horizon=100).index(0), 2)
    0.95
    """

    horizon = horizon_parameter()

    def __init__(self, k: int, horizon: int | None = None, seed: Seed = None) -> None:
        super().__init__(k, seed=seed)
        self.horizon = horizon

    def mean_and_radius(self, arm: int) -> tuple[float, float]:
        n = float(self.alpha[arm] + self.beta[arm])
        after = steps_at_stake(self.horizon, self.t, self._logged) - 1
        return float(self.alpha[arm]) / n, budget(after / n) / (n - 0.5)
