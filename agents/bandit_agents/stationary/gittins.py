"""Finite-horizon Gittins indices in closed form: an arm's mean plus the worth of learning more.

Bernoulli arms: Brezzi & Lai, Journal of Economic Dynamics and Control 27, 2002.
Gaussian arms: Lattimore, COLT 2016.
"""

import math

from bandit_agents.core.base import Seed
from bandit_agents.core.horizon import horizon_parameter, steps_left
from bandit_agents.core.posteriors import BetaPosterior, GaussianPosterior


def _boundary(s: float) -> float:
    """Brezzi and Lai's ψ: how many standard deviations of optimism pay."""
    root = math.sqrt(s)
    if s <= 0.2:
        return root / math.sqrt(2)
    if s <= 1:
        return 0.49 - 0.11 / root
    if s <= 5:
        return 0.63 - 0.26 / root
    if s <= 15:
        return 0.77 - 0.58 / root
    return math.sqrt(2 * math.log(s) - math.log(math.log(s)) - math.log(16 * math.pi))


class BetaGittins(BetaPosterior):
    """Add to each arm's rate what learning more of it is worth before the horizon.

    Index = posterior mean + standard deviation·ψ(−1 / ((α + β + 1)·ln γ)).

    The discount γ is 1 − 1/(steps left), so the last pull is greedy.

    >>> round(BetaGittins(k=1, horizon=100).index(0), 2)  # the exact index is 0.87
    0.89
    """

    horizon = horizon_parameter()

    def __init__(
        self,
        k: int,
        horizon: int,
        prior_alpha: float = 1.0,
        prior_beta: float = 1.0,
        seed: Seed = None,
    ) -> None:
        super().__init__(k, prior_alpha, prior_beta, seed)
        self.horizon = horizon

    def index(self, arm: int) -> float:
        total = float(self.alpha[arm] + self.beta[arm])
        mean, left = float(self.alpha[arm]) / total, steps_left(self.horizon, self.t, self._logged)
        if left <= 1:
            return mean
        spread = math.sqrt(mean * (1 - mean) / (total + 1))
        return mean + spread * _boundary(-1 / ((total + 1) * math.log1p(-1 / left)))


class GaussianGittins(GaussianPosterior):
    """Add to each arm's mean what learning more of it is worth before the horizon.

    Index = ν + √(2σ²·ln β) for the posterior N(ν, σ²), with m steps left.

    β = max(1, ¼·min(m / ln^1.5 m, s / √ln s)), where s = m·σ² / noise_std² and the inner
    logarithms are at least 1. The prior is flat unless `prior_std` is given.

    >>> round(GaussianGittins(k=1, horizon=1000, prior_std=1).index(0), 4)
    2.2902
    """

    horizon = horizon_parameter()

    def __init__(
        self,
        k: int,
        horizon: int | None,
        prior_mean: float = 0.0,
        prior_std: float | None = None,
        noise_std: float = 1.0,
        seed: Seed = None,
    ) -> None:
        super().__init__(k, prior_mean, prior_std, noise_std, seed)
        self.horizon = horizon

    def index(self, arm: int) -> float:
        mean, variance = float(self.means[arm]), float(self.variances[arm])
        if variance == 0 or variance == math.inf:
            return mean + variance
        left = steps_left(self.horizon, self.t, self._logged)
        log_left = max(1.0, math.log(left))
        beta = left / (log_left * math.sqrt(log_left))
        if variance < 1e9 * self.noise_variance:  # above this, the first term is the smaller
            s = left * variance / self.noise_variance
            beta = min(beta, s / math.sqrt(math.log(max(s, math.e))))
        return mean + math.sqrt(2 * variance * math.log(max(1.0, beta / 4)))
