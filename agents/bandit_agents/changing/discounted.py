"""Policies that let all rewards fade.

Discounted UCB: Garivier & Moulines, ALT 2011. Discounted Thompson sampling: Raj & Kalyani,
arXiv:1707.09727, 2017.
"""

from typing import Any

from bandit_agents.changing.sliding_window import Forgetful
from bandit_agents.core.base import UNIT_INTERVAL, Seed
from bandit_agents.core.marks import shortcut_for
from bandit_agents.core.parameters import Parameter
from bandit_agents.core.posteriors import beta_posterior
from bandit_agents.numerics.highest import among, chance_of_highest_beta
from bandit_agents.numerics.selection import Floats
from bandit_agents.stationary.ucb import upper_confidence_bound
from bandit_common import checks


class Discounted(Forgetful):
    """Multiplies the past of every arm, pulled or not, by `discount` at each reward."""

    discount = Parameter(at_least=checks.SMALLEST, at_most=1)

    def __init__(self, k: int, discount: float = 0.997, seed: Seed = None) -> None:
        super().__init__(k, seed)
        self.discount = discount
        self.total_weight = 0.0

    def update(self, action: int, reward: float) -> None:
        for arm in range(self.k):
            self.weights[arm] *= self.discount
            self.sums[arm] *= self.discount
        self.total_weight = self.total_weight * self.discount + 1
        self.remember(action, reward)


class DiscountedUCB(Discounted):
    """UCB on rewards that fade with age.

    Index = mean + c·√(ln N / n), where mean, n and N = Σn are all discounted.

    >>> agent = DiscountedUCB(k=2, discount=0.5)
    >>> for arm in (0, 1, 1):
    ...     agent.observe(arm, 1.0)
    >>> agent.weights.tolist()
    [0.25, 1.5]
    """

    c = Parameter(at_least=checks.SMALLEST)

    def __init__(self, k: int, discount: float = 0.997, c: float = 0.25, seed: Seed = None) -> None:
        super().__init__(k, discount, seed)
        self.c = c

    def index(self, arm: int) -> float:
        n = float(self.weights[arm])
        return upper_confidence_bound(self.mean(arm), n, self.total_weight, self.c)


class DiscountedThompson(Discounted):
    """Thompson sampling on rewards that fade with age.

    Draw from Beta(1 + successes, 1 + failures), both discounted, and pull the highest.

    >>> agent = DiscountedThompson(k=1, discount=0.5)
    >>> for reward in (1.0, 0.0):
    ...     agent.observe(0, reward)
    >>> agent.sums.tolist(), agent.weights.tolist()
    ([0.5], [1.5])
    """

    reward_range = UNIT_INTERVAL

    def index(self, arm: int) -> float:
        return float(self.rng.beta(*beta_posterior(self.sums[arm], self.weights[arm])))

    @shortcut_for("index", "choose", "act")
    def _exact_chances(self, x: Any) -> Floats:
        posteriors = beta_posterior(self.sums, self.weights)
        return among(self.available, chance_of_highest_beta, *posteriors)
