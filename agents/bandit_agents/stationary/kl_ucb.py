"""KL-UCB and KL-UCB+: Garivier & Cappé, COLT 2011."""

import math
from typing import Any

import numpy as np

from bandit_agents.core.base import UNIT_INTERVAL, Seed
from bandit_agents.core.index import IndexAgent
from bandit_agents.core.marks import shortcut_for
from bandit_agents.core.parameters import Parameter
from bandit_agents.numerics.divergence import kl_upper_bound
from bandit_agents.numerics.selection import Floats, Ints, top_arms


def _may_reach_anything(agent: "LazyIndexAgent", arm: int, score: float) -> bool:
    return True


class LazyIndexAgent(IndexAgent):
    """Index = max{q : kl(mean, q) ≤ radius}, unless a subclass has another equation.

    Asking whether an index reaches a given score is much cheaper than solving for it. So the last
    winners are solved first, and another arm only if it may tie with or beat them.
    """

    reward_range = UNIT_INTERVAL

    def _make_rooms(self) -> None:
        super()._make_rooms()
        self._room_for_order = np.arange(self.k)
        # For a given mean the index is concave in the radius, so it stays below the tangent at
        # the last solution. A row holds that mean, and the tangent's intercept and slope.
        self._room_for_tangents = np.full((self.k, 3), math.nan)

    def mean_and_radius(self, arm: int) -> tuple[float, float]:
        """An infinite radius makes the index infinite, as for an untried arm."""
        raise NotImplementedError

    def index(self, arm: int) -> float:
        mean, radius = self.mean_and_radius(arm)
        if radius == math.inf:
            return math.inf
        q = kl_upper_bound(mean, radius)
        if q > mean:
            slope, tangent = q * (1 - q) / (q - mean), self._room_for_tangents[arm]
            tangent[0], tangent[1], tangent[2] = mean, q - slope * radius, slope
        return q

    @shortcut_for("index", otherwise=_may_reach_anything)
    def may_reach(self, arm: int, score: float) -> bool:
        """Return False only if the arm's index is surely below `score`."""
        mean, radius = self.mean_and_radius(arm)
        tangents = self._room_for_tangents
        if radius == math.inf or mean != tangents[arm, 0]:
            return True
        # The slack covers the solver's error, so that no tie is missed.
        ceiling = tangents[arm, 1] + tangents[arm, 2] * (max(radius, 0.0) * 1.0001 + 1e-14)
        return bool(ceiling + 1e-9 >= score)

    def _arm_scores(self, x: Any) -> Floats:
        return self._leading_scores(1)

    @shortcut_for("choose")
    def _fill_slate(self, x: Any, slate: Ints) -> None:
        top_arms(self._on_offer(self._leading_scores(len(slate))), slate, self.rng)

    def _leading_scores(self, n: int) -> Floats:
        """Return scores that are right for the n highest. The order keeps those in front."""
        scores, order, bar = self._room_for_scores, self._room_for_order, -math.inf
        for place in range(self.k):
            arm, score = int(order[place]), -math.inf
            if (not self._masked or self.available[arm]) and (
                bar == -math.inf or self.may_reach(arm, bar)
            ):
                score = self.index(arm)
            scores[arm] = score
            if score > bar or place < n:
                ahead = min(place, n - 1)
                order[place] = order[ahead]
                while ahead > 0 and scores[order[ahead - 1]] < score:
                    order[ahead] = order[ahead - 1]
                    ahead -= 1
                order[ahead] = arm
                if place >= n - 1:
                    bar = float(scores[order[n - 1]])
        return scores


class KLUCB(LazyIndexAgent):
    """UCB with the tightest bound for rewards in [0, 1].

    Index = max{q : n·kl(mean, q) ≤ ln t}, or ≤ ln(t/n) with `plus`.

    >>> agent = KLUCB(k=2)
    >>> for arm in [0] * 10 + [1] * 90:
    ...     agent.observe(arm, 0.0)
    >>> round(agent.index(0), 4)
    0.369
    """

    plus = Parameter(bool)

    def __init__(self, k: int, plus: bool = False, seed: Seed = None) -> None:
        super().__init__(k, seed)
        self.plus = plus

    def mean_and_radius(self, arm: int) -> tuple[float, float]:
        n, log_t = int(self.counts[arm]), math.log(max(1, self.t))
        if n == 0:
            return 0.0, math.inf
        budget = log_t - math.log(n) if self.plus else log_t
        return float(self.values[arm]), budget / n
