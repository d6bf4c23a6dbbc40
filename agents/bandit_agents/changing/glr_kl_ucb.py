"""GLR-klUCB: Besson, Kaufmann, Maillard & Seznec, JMLR 23, 2022."""

import math

import numpy as np

from bandit_agents.changing.sliding_window import Forgetful
from bandit_agents.core.base import Seed
from bandit_agents.core.horizon import horizon_parameter, planned_steps
from bandit_agents.core.parameters import Parameter
from bandit_agents.numerics.divergence import divergence
from bandit_agents.numerics.selection import random_below
from bandit_agents.stationary.kl_ucb import LazyIndexAgent

_HULL_POINTS = 32  # the hull of a random walk of n steps has about ln n corners on each side


class GLRKLUCB(Forgetful, LazyIndexAgent):
    """KL-UCB that starts afresh when a likelihood-ratio test finds that an arm has changed.

    The test fires when, for some split s of the arm's n rewards,
    s·kl(mean before, mean) + (n − s)·kl(mean after, mean) ≥ ln(n^1.5·√horizon).
    So that resting arms are tested too, a pull is random with probability
    `exploration`·√(episodes·k·ln horizon / horizon); the published rule has 1.

    The statistic is convex in (s, sum of the first s rewards). Its maximum is therefore at a
    corner of that path's convex hull, and only those corners are kept.

    >>> agent = GLRKLUCB(k=1, horizon=100)
    >>> for reward in [0.0] * 50 + [1.0] * 3:
    ...     agent.observe(0, reward)
    >>> agent.episodes
    2
    """

    horizon = horizon_parameter()
    exploration = Parameter(at_least=0)

    def __init__(self, k: int, horizon: int, exploration: float = 1.0, seed: Seed = None) -> None:
        super().__init__(k, seed)
        self.horizon, self.exploration = horizon, exploration
        self.episodes = 1
        self.restarted_at = 0
        self._forced_arm = -1
        # By arm and side (lower, upper): the corners (s, sum), of which the first is (0, 0).
        self._corners = np.zeros((self.k, 2, _HULL_POINTS, 2))
        self._last_corner = np.zeros((self.k, 2), dtype=np.int64)

    def mean_and_radius(self, arm: int) -> tuple[float, float]:
        n = float(self.weights[arm])
        if n == 0 or arm == self._forced_arm:
            return 0.0, math.inf
        return self.mean(arm), math.log(max(1, self.t - self.restarted_at)) / n

    def update(self, action: int, reward: float) -> None:
        self.remember(action, reward)
        n, horizon = float(self.weights[action]), planned_steps(self.horizon, self.t, self._logged)
        evidence = max(self._best_split(action, 0), self._best_split(action, 1))
        if evidence > 1.5 * math.log(n) + 0.5 * math.log(horizon):
            self.episodes += 1
            self.restarted_at = self.t
            for arm in range(self.k):
                self.weights[arm] = self.sums[arm] = 0.0
                self._last_corner[arm, 0] = self._last_corner[arm, 1] = 0
        rate = math.sqrt(self.episodes * self.k * math.log(horizon) / horizon)
        forced = self.rng.random() < self.exploration * rate
        self._forced_arm = random_below(self.k, self.rng) if forced else -1

    def _best_split(self, arm: int, side: int) -> float:
        """Add the newest point to one side of the hull; return the statistic's maximum there."""
        n, total = float(self.weights[arm]), float(self.sums[arm])
        corners, last = self._corners[arm, side], int(self._last_corner[arm, side])
        while last > 0:
            s, head = corners[last, 0], corners[last, 1]
            slope_in = (head - corners[last - 1, 1]) / (s - corners[last - 1, 0])
            bend = (total - head) / (n - s) - slope_in
            if (bend if side == 0 else -bend) > 1e-12:
                break
            last -= 1
        best = 0.0
        for corner in range(1, last + 1):
            s, head = float(corners[corner, 0]), float(corners[corner, 1])
            before = s * divergence(head / s, total / n)
            best = max(best, before + (n - s) * divergence((total - head) / (n - s), total / n))
        last = min(last + 1, _HULL_POINTS - 1)
        corners[last, 0], corners[last, 1] = n, total
        self._last_corner[arm, side] = last
        return best
