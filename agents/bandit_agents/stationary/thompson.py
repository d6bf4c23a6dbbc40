"""Thompson sampling: Thompson, Biometrika 25, 1933; Agrawal & Goyal, AISTATS 2013."""

import math
from types import MethodType
from typing import Any

import numpy as np

from bandit_agents.core.base import Seed
from bandit_agents.core.index import IndexAgent
from bandit_agents.core.marks import shortcut_for
from bandit_agents.core.posteriors import BetaPosterior, GaussianPosterior
from bandit_agents.numerics.highest import among, chance_of_highest, chance_of_highest_beta
from bandit_agents.numerics.selection import Floats, Ints, argmax_probabilities
from bandit_common.arrays import equal
from bandit_common.compiling import compiled_as

# The draws are made ahead, in blocks. A call to NumPy costs far more than the draws that it makes,
# and few posteriors change from one step to the next. A draw serves only while its arm's posterior
# is unchanged, however that came to change, so the distribution is exact. The order of the draws
# fixes what a seed gives, which makes the block a part of the random stream: it is stored.
_MOST_ROWS, _MOST_DRAWS = 24, 4_096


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


def _fill_loop(out: Floats, alpha: Floats, beta: Floats, rng: np.random.Generator) -> None:
    for arm in range(len(alpha)):
        a, b = alpha[arm], beta[arm]
        for row in range(len(out)):
            out[row, arm] = rng.beta(a, b)


@compiled_as(_fill_loop)
def _fill(out: Floats, alpha: Floats, beta: Floats, rng: np.random.Generator) -> None:
    out.T[:] = rng.beta(alpha[:, None], beta[:, None], out.T.shape)


class BetaThompson(BetaPosterior):
    """Draw each arm's mean from its Beta posterior, and pull the highest.

    Index ~ Beta(prior_alpha + successes, prior_beta + failures).

    >>> agent = BetaThompson(k=2, seed=0)
    >>> agent.observe(0, 1.0)
    >>> agent.alpha.tolist(), agent.beta.tolist()
    ([2.0, 1.0], [1.0, 1.0])
    """

    def __init__(
        self, k: int, prior_alpha: float = 1.0, prior_beta: float = 1.0, seed: Seed = None
    ) -> None:
        super().__init__(k, prior_alpha, prior_beta, seed)
        self._ahead = np.zeros((max(1, min(_MOST_ROWS, _MOST_DRAWS // self.k)), self.k))
        self._rows_left = 0
        self._seen_alpha, self._seen_beta = self.alpha.copy(), self.beta.copy()
        # The arms that have changed since the block was drawn: as flags, and in that order.
        self._is_stale = np.zeros(self.k, dtype=np.bool_)
        self._stale = np.zeros(self.k, dtype=np.int64)
        self._stale_count = 0

    def update(self, action: int, reward: float) -> None:
        self.alpha[action] = self._seen_alpha[action] = self.alpha.item(action) + reward
        self.beta[action] = self._seen_beta[action] = self.beta.item(action) + (1 - reward)
        if not self._is_stale[action]:
            self._note_change(action)

    @shortcut_for("update", "observe")
    def _learn_in_bulk(self, actions: Ints, rewards: Floats) -> bool:
        BetaPosterior._learn_in_bulk(self, actions, rewards)
        arms, firsts = np.unique(actions, return_index=True)
        for arm in arms[firsts.argsort()]:
            self._note_change(arm)
        return True

    def index(self, arm: int) -> float:
        return float(self.rng.beta(self.alpha[arm], self.beta[arm]))

    @shortcut_for("index")
    def _arm_scores(self, x: Any) -> Floats:
        """Return one draw from each arm's posterior."""
        alpha, beta, rng = self.alpha, self.beta, self.rng
        if not (equal(alpha, self._seen_alpha) and equal(beta, self._seen_beta)):
            for arm in range(self.k):
                a, b = self._seen_alpha[arm], self._seen_beta[arm]
                if alpha[arm] != a or beta[arm] != b:
                    self._note_change(arm)
        if self._rows_left == 0:
            _fill(self._ahead, alpha, beta, rng)
            self._rows_left, self._stale_count = len(self._ahead), 0
            self._is_stale.fill(False)
        self._rows_left -= 1
        draws: Floats = self._ahead[self._rows_left]
        for place in range(self._stale_count):
            arm = self._stale.item(place)
            draws[arm] = rng.beta(alpha.item(arm), beta.item(arm))
        return draws

    def _note_change(self, arm: int) -> None:
        self._seen_alpha[arm], self._seen_beta[arm] = self.alpha.item(arm), self.beta.item(arm)
        if not self._is_stale[arm]:
            self._is_stale[arm] = True
            self._stale[self._stale_count] = arm
            self._stale_count += 1

    @shortcut_for("index", "choose", "act")
    def _exact_chances(self, x: Any) -> Floats:
        return among(self.available, chance_of_highest_beta, self.alpha, self.beta)

    def _welcome(self, arm: int) -> None:
        self._rows_left = 0

    def _drop_draws(self, for_good: bool) -> None:
        self._rows_left = 0
        if for_good:
            vars(self)["_arm_scores"] = MethodType(IndexAgent._arm_scores, self)
