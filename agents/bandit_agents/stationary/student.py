"""Learning each arm's noise from its rewards, and Thompson sampling with what is learned."""

import math
from typing import Any

import numpy as np

from bandit_agents.core.base import Seed
from bandit_agents.core.index import IndexAgent
from bandit_agents.core.marks import shortcut_for
from bandit_agents.numerics.highest import among, chance_of_highest_t
from bandit_agents.numerics.selection import Floats


def with_residual(all_squares: float, large_square: float, square: float) -> tuple[float, float]:
    """Add one squared residual e² to Σe² and to the large square Σe⁴ / Σe², both over all arms.

    That serves each arm as a prior worth three rewards. For Gaussian noise it is three variances.
    For rare orders it is about one order squared, so an arm without an order is not written off.
    """
    if square > 0:
        all_squares += square
        # As a running mean weighted by e², since e⁴ could overflow.
        large_square += (square - large_square) * (square / all_squares)
    return all_squares, large_square


def is_owed_a_pull(n: float, share: float, has_paid_alike: bool) -> bool:
    """Say whether n rewards are too few to trust an arm's noise, for an even share of t/k.

    Each arm is owed ln(t/k) − 2. One that has always paid the same may hide a rare prize, and
    is owed a tenth of its share at first and √(10·t/k) in the long run.
    """
    if has_paid_alike and n * (10 + n / 10) < share:
        return True
    return n < 20 and math.exp(n + 2) < share


class StudentThompson(IndexAgent):
    """Thompson sampling that needs to know neither the place nor the scale of the rewards.

    Pull each arm twice, and then the highest draw of Q + √(variance / n)·Student's t(n + 2),
    with variance = (Σe² + large_square) / (n + 2).

    >>> agent = StudentThompson(k=1)
    >>> for reward in (10.0, 14.0):
    ...     agent.observe(0, reward)
    >>> round(agent.variance(0), 6)
    4.0
    """

    def __init__(self, k: int, seed: Seed = None) -> None:
        super().__init__(k, seed)
        self.squares = np.zeros(self.k)  # of each arm's residuals
        self.all_squares = self.large_square = 0.0

    def update(self, action: int, reward: float) -> None:
        n = int(self.counts[action])
        if n > 1:
            residual = (reward - float(self.values[action])) * math.sqrt(n / (n - 1))
            square = residual * residual
            self.squares[action] += square
            self.all_squares, self.large_square = with_residual(
                self.all_squares, self.large_square, square
            )

    def variance(self, arm: int) -> float:
        return (float(self.squares[arm]) + self.large_square) / (int(self.counts[arm]) + 2)

    def belief(self, arm: int) -> tuple[float, float, float]:
        """Return the centre, the scale and the degrees of freedom of the arm's draw."""
        n = float(self.counts[arm])
        if n < 2 or is_owed_a_pull(n, self.t / self.k, self.squares[arm] == 0):
            return math.inf, 0.0, n
        return float(self.values[arm]), math.sqrt(self.variance(arm) / n), n + 2

    def index(self, arm: int) -> float:
        centre, scale, freedom = self.belief(arm)
        return centre + scale * self.rng.standard_t(freedom) if centre < math.inf else centre

    @shortcut_for("index", "choose", "act")
    def _exact_chances(self, x: Any) -> Floats:
        beliefs = np.array([self.belief(arm) for arm in range(self.k)])
        return among(self.available, chance_of_highest_t, *beliefs.T)
