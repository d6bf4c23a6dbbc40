"""The base class of reward models whose means depend on a context."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bandit_common import checks
from bandit_common.arrays import Floats, all_of, fill_normal
from gym_bandits.envs.arms import Arms
from gym_bandits.envs.guards import check_context

MAX_ARMS_TIMES_FEATURES = 1_000_000
LARGEST_FEATURE = float(np.finfo(np.float32).max)


class ContextualArms(Arms):
    """A reward model with contexts. Write `mean` and `pull`, and hand the class to `BanditEnv`.

    >>> from gym_bandits import BanditEnv
    >>> class Nearest(ContextualArms):
    ...     def mean(self, arm, x):
    ...         return -abs(x[0] - arm / self.k)
    ...
    ...     def pull(self, arm, noise):
    ...         return self.means[arm] + noise.normal()
    >>> BanditEnv(Nearest, k=4, d=2).reset(seed=0)[0].shape
    (2,)

    Add `draw_context` for other contexts than x ~ N(0, I/d), and `draw_problem` to draw the
    parameters that `mean` reads. All else is as in `Arms`.

    Attributes:
        d: The length of a context. Set it in the class or in `__init__`, or pass it.
        means: Each arm's expected reward for the context that awaits a pull.
        context_range: The lowest and the highest value of a feature.
    """

    d = 10
    context_range = (-LARGEST_FEATURE, LARGEST_FEATURE)

    def __init__(
        self, k: int | None = None, means: ArrayLike | None = None, d: int | None = None
    ) -> None:
        if means is not None:
            raise ValueError("the means of this problem depend on the context, so drop means")
        super().__init__(k)
        self.d = checks.integer("d", self.d if d is None else d, 1, MAX_ARMS_TIMES_FEATURES)
        checks.integer("k·d, arms times features,", self.k * self.d, 1, MAX_ARMS_TIMES_FEATURES)
        self._drawn, self._context = (np.zeros(self._context_shape()) for _ in range(2))
        self._watched = True

    def _context_shape(self) -> tuple[int, ...]:
        return (self.d,)

    def draw_context(self, rng: np.random.Generator) -> Floats:
        """Draw `d` numbers from `rng`."""
        fill_normal(self._drawn, 1 / math.sqrt(self.d), rng)
        return self._drawn

    def mean(self, arm: int, x: Floats) -> float:
        """Return the arm's expected reward in the context `x`."""
        raise NotImplementedError

    def set_means(self, x: Floats) -> None:
        """Fill `self.means`. Write this in place of `mean` to do all arms at once."""
        for arm in range(self.k):
            self.means[arm] = self.mean(arm, x)

    def facts(self, horizon: int) -> dict[str, Any]:
        return super().facts(horizon) | {"d": self.d}

    def start(self) -> None:
        self.draw_problem()

    def _draw_round(self) -> None:
        """Draw the next context, and set the means for it."""
        x = np.asarray(self.draw_context(self.context_rng))
        if self._guarded:
            check_context(x, self._context, self.context_range)
        # Observations are float32, and the means must be those of what the agent sees.
        drawn, seen = x.ravel(), self._context.ravel()
        for i in all_of(len(seen)):
            seen[i] = np.float32(drawn[i])
        self.set_means(self._context)
        self._note_means()

    def _move_on(self) -> None:
        self._unsettled += 1
        if self._advances:
            self.advance()


class FeatureArms(ContextualArms):
    """A reward model whose arms have features. Write `mean` and `pull`, as for `ContextualArms`.

    The observation has a row of `d` features for each arm, and `mean` gets the arm's own row. The
    rows are drawn anew from N(0, I/d) at each step, unless you write `draw_context`.

    >>> from gym_bandits import BanditEnv
    >>> class Cheapest(FeatureArms):
    ...     def mean(self, arm, x):
    ...         return -x[0]
    ...
    ...     def pull(self, arm, noise):
    ...         return self.means[arm] + noise.normal()
    >>> BanditEnv(Cheapest, k=4, d=2).reset(seed=0)[0].shape
    (4, 2)
    """

    def _context_shape(self) -> tuple[int, ...]:
        return self.k, self.d

    def set_means(self, x: Floats) -> None:
        for arm in range(self.k):
            self.means[arm] = self.mean(arm, x[arm])
