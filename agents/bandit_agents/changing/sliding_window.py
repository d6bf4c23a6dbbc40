"""Index policies on the latest rewards only: Garivier & Moulines, ALT 2011."""

import math

import numpy as np

from bandit_agents.core.base import Seed
from bandit_agents.core.index import IndexAgent
from bandit_agents.core.parameters import Parameter
from bandit_agents.numerics.selection import Floats
from bandit_agents.stationary.kl_ucb import LazyIndexAgent
from bandit_agents.stationary.ucb import upper_confidence_bound

MAX_WINDOW = 10_000_000


class Forgetful(IndexAgent):
    """Keeps `weights` and `sums`: how many rewards of each arm still count, and their total."""

    def __init__(self, k: int, seed: Seed = None) -> None:
        super().__init__(k, seed)
        self.weights = np.zeros(self.k)
        self.sums = np.zeros(self.k)

    def remember(self, action: int, reward: float) -> None:
        self.weights[action] += 1
        self.sums[action] += reward

    def mean(self, arm: int) -> float:
        weight = float(self.weights[arm])
        return float(self.sums[arm]) / weight if weight > 0 else 0.0

    def estimates(self) -> Floats:
        means = np.full(self.k, -np.inf)
        for arm in range(self.k):
            if self.weights[arm] > 0:
                means[arm] = self.mean(arm)
        return means


def _slide(agent: "SlidingWindowUCB | SlidingWindowKLUCB", action: int, reward: float) -> None:
    """Remember the last `window` rewards, from whichever arms they came."""
    seen = agent.t + agent._extra_rewards
    slot = seen % agent.window
    if seen > agent.window:
        oldest = agent._arms[slot]
        agent.weights[oldest] -= 1
        agent.sums[oldest] -= agent._rewards[slot]
    agent._arms[slot], agent._rewards[slot] = action, reward
    agent.remember(action, reward)


class SlidingWindowUCB(Forgetful):
    """UCB on the latest rewards only.

    Index = mean + c·√(ln min(t, window) / n), with mean and n taken from the window.

    >>> agent = SlidingWindowUCB(k=2, window=2)
    >>> for arm in (0, 1, 1):
    ...     agent.observe(arm, 1.0)
    >>> agent.index(0)  # forgotten
    inf
    """

    window = Parameter(int, at_least=1, at_most=MAX_WINDOW, shapes_start=True)
    c = Parameter(at_least=0)

    def __init__(self, k: int, window: int = 500, c: float = 0.5, seed: Seed = None) -> None:
        super().__init__(k, seed)
        self.window, self.c = window, c
        self._arms, self._rewards = np.zeros(self.window, dtype=np.int64), np.zeros(self.window)

    def update(self, action: int, reward: float) -> None:
        _slide(self, action, reward)

    def index(self, arm: int) -> float:
        n, t = float(self.weights[arm]), min(self.t, self.window)
        return upper_confidence_bound(self.mean(arm), n, t, self.c)


class SlidingWindowKLUCB(Forgetful, LazyIndexAgent):
    """KL-UCB on the latest rewards only.

    Index = max{q : n·kl(mean, q) ≤ ln min(t, window)}, over the window.

    >>> agent = SlidingWindowKLUCB(k=1, window=2)
    >>> for reward in (1.0, 0.0, 0.0):
    ...     agent.observe(0, reward)
    >>> round(agent.index(0), 4)  # 1 − 1/√2
    0.2929
    """

    window = Parameter(int, at_least=1, at_most=MAX_WINDOW, shapes_start=True)

    def __init__(self, k: int, window: int = 500, seed: Seed = None) -> None:
        super().__init__(k, seed)
        self.window = window
        self._arms, self._rewards = np.zeros(self.window, dtype=np.int64), np.zeros(self.window)

    def update(self, action: int, reward: float) -> None:
        _slide(self, action, reward)

    def mean_and_radius(self, arm: int) -> tuple[float, float]:
        n = float(self.weights[arm])
        if n == 0:
            return 0.0, math.inf
        # Rounding in the running sum could leave [0, 1].
        return min(max(self.mean(arm), 0.0), 1.0), math.log(min(self.t, self.window)) / n
