"""The base class of reward models, and the one place where a step is written.

A reward model is all the mathematics of an environment. The compiled engine runs its methods, so
they keep their state in numbers and fixed arrays.
"""

import math
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from bandit_common import checks
from bandit_common.arrays import Floats, all_of, copy_into, highest
from gym_bandits.envs import audit, sleeping
from gym_bandits.envs.guards import UNSEEN_CHANGE, check_means, unchanged, valid_mask, valid_reward
from gym_bandits.envs.kinds.pulls import Pulls
from gym_bandits.envs.sharing import copy_state, is_read_only

# In a Box, because Discrete(1) breaks VecNormalize; not 0, which would never reach a weight.
_NO_CONTEXT: Floats = np.ones(1)
_NO_CONTEXT.flags.writeable = False


class Arms:
    """A reward model. Write `draw_mean` and `pull`, and hand the class to `BanditEnv`.

    >>> from gym_bandits import BanditEnv
    >>> class Poisson(Arms):
    ...     def draw_mean(self, arm):
    ...         return 5 * self.rng.random()
    ...
    ...     def pull(self, arm, noise):
    ...         return noise.poisson(self.means[arm])
    >>> BanditEnv(Poisson, k=5, resample=True).means.shape
    (5,)

    Add `advance` if the means change, `draw_available` if arms come and go, and an `__init__` for
    arguments and state of your own. Each problem starts from the attributes that `__init__` left.

    Attributes:
        k: The number of arms.
        means: Each arm's expected reward, as of now. Regret is measured against these, and
            only the model's own methods can change them.
        rng: Draws the problem: the means, and how they change.
        reward_range: The lowest and the highest reward. Set it to admit agents that need [0, 1].
        changes: Set it to False if the means never change, and no step need look at them all.
    """

    reward_range = (-checks.LARGEST, checks.LARGEST)
    changes: bool | None = None
    means: Floats
    rng: np.random.Generator
    noise: np.random.Generator
    context_rng: np.random.Generator

    _asked: tuple[int | None, ArrayLike | None] = (None, None)  # while a user's model is built

    def __init__(self, k: int | None = None, means: ArrayLike | None = None) -> None:
        k = self._asked[0] if k is None else k
        means = self._asked[1] if means is None else means
        self.given = means is not None
        self._draws_means = int(means is None)  # as a flag, it would make a second kernel
        if k is not None:
            k = checks.integer("k", k, 1, checks.MAX_ARMS)
        if means is None:
            self.first_means = np.zeros(10 if k is None else k)
            self.first_means.flags.writeable = False
        else:
            self.first_means = checks.array("means", means, *self.reward_range)
        self.k = checks.integer("the number of means", len(self.first_means), 1, checks.MAX_ARMS)
        if k not in (None, self.k):
            raise ValueError(f"k={k} does not match the {self.k} means given")
        self.means = self.first_means.copy()
        self._guarded = False  # whether what the model returns is checked, as for a user's
        self._context = _NO_CONTEXT
        self._watched = self._advances = type(self).advance is not Arms.advance
        self._masks, self._awake = type(self).draw_available is not Arms.draw_available, 1.0
        self._available = np.ones(self.k, dtype=np.bool_)
        self._best_mean = 0.0  # or the expected reward of the best slate
        self._known_means = np.zeros(self.k)  # as of the latest look
        self._shortfalls = np.zeros(self.k)  # each arm's sum of (its mean - the best mean)
        self._unsettled = 0  # the steps that are not in those sums yet
        self._audit, self._typical_mean = audit.blank(0), 0.0

    def draw_problem(self) -> None:
        """Draw from `self.rng` whatever a new problem has besides its means."""

    def draw_mean(self, arm: int) -> float:
        """Draw one mean of a new problem from `self.rng`. Not called if `means` were given."""
        return float(self.means[arm])

    def draw_available(self, rng: np.random.Generator) -> Any:
        """Return a mask for the next pull, with a 1 for each available arm. Draw from `rng`."""
        return sleeping.draw(self._available, self._awake, self._fewest_awake(), rng)

    def pull(self, arm: int, noise: np.random.Generator) -> float:
        """Draw from `noise` a reward whose expected value is `self.means[arm]`."""
        raise NotImplementedError

    def advance(self) -> None:
        """Change `self.means` after a pull."""

    def facts(self, horizon: int) -> dict[str, Any]:
        """Return what a user would know, and an agent may be told. Never the means.

        A model that knows how fast it changes adds `drift_std` or `switch_rate`, for `auto`.
        """
        bounded = self.reward_range[0] >= 0 and self.reward_range[1] <= 1
        facts: dict[str, Any] = {"rewards": "bounded" if bounded else "gaussian", "noise_std": None}
        return facts | ({"changes": True} if self._guarded and self.changes else {})

    def notes(self) -> list[str]:
        """Return sentences that belong beside any result on this model."""
        return []

    # The rest is what the engines call. A user's model leaves it as it is.

    def problem_kind(self) -> Pulls:
        return Pulls(self.k, **self._offers())

    def _offers(self) -> dict[str, Any]:
        has_contexts = self._context.flags.writeable
        return {"shape": self._context.shape, "has_contexts": has_contexts, "masks": self._masks}

    def _fewest_awake(self) -> int:
        return 1

    def start(self) -> None:
        """Draw the problem. The attributes are as `__init__` left them."""
        self.draw_problem()
        for arm in range(self.k):
            self.means[arm] = self.draw_mean(arm) if self._draws_means else self.first_means[arm]
        self._note_means()

    def next_round(self) -> tuple[Floats, Any]:
        """Return what the agent sees before its next pull, and the available arms or None."""
        self._draw_round()
        if self._masks:
            mask = self.draw_available(self.context_rng)
            if self._guarded:
                valid_mask(mask, self._available, self._fewest_awake())
            self._best_mean = self._best_on_offer()
            return self._context, self._available
        return self._context, None

    def _draw_round(self) -> None:
        pass

    def step(self, action: Any) -> tuple[float, float]:
        """Pull an arm. Return the reward, and the arm's gap to the best mean as of the pull."""
        gap = self._best_mean - self.means.item(action)
        reward = self._checked_pull(action) if self._guarded else self.pull(action, self.noise)
        if self._masks and not self._available[action]:
            reward, gap = 0.0, self._best_mean - self._worth_of_nothing()
        if gap < 0:
            raise ValueError(UNSEEN_CHANGE)
        if self._watched:
            self._move_on()
        return reward, gap

    def _checked_pull(self, arm: int) -> float:
        mean = float(self.means[arm])
        reward = valid_reward(self.pull(arm, self.noise), arm, self.reward_range)
        audit.note(self._audit, arm, mean, mean > self._typical_mean, reward)
        return reward

    def _worth_of_nothing(self) -> float:
        """A forbidden pull earns 0, and never counts as better than an allowed one."""
        worth = 0.0
        for arm in range(self.k):
            if self._available[arm]:
                worth = min(worth, float(self.means[arm]))
        return worth

    def _move_on(self) -> None:
        self._unsettled += 1
        if self._advances:
            self.advance()
        if not unchanged(self.means, self._known_means):
            if self._guarded:
                audit.note_change(self._audit)
            self._note_means()

    def _note_means(self) -> None:
        if self._guarded:
            check_means(self.means, self.k, self.reward_range)
            self._typical_mean = audit.average(self.means)
        for arm in all_of(self.k):
            self._shortfalls[arm] += self._unsettled * (self._known_means[arm] - self._best_mean)
        self._unsettled = 0
        copy_into(self.means, self._known_means)
        self._best_mean = self._best_on_offer()

    def _best_on_offer(self) -> float:
        if self._masks:
            return sleeping.highest_available(self.means, self._available)
        return highest(self.means)

    def best_fixed_total(self) -> float:
        """Return the highest sum of one arm's means so far, minus the sum of the best means."""
        if self._masks:
            return math.nan
        total = -math.inf
        for arm in range(self.k):
            recent = self._unsettled * (self._known_means[arm] - self._best_mean)
            total = max(total, self._shortfalls[arm] + recent)
        return float(total)

    def simple_regret(self, arm: int) -> float:
        return self._best_mean - float(self.means[arm])

    def audit_of_run(self) -> Floats:
        if self._guarded and not self._watched and not unchanged(self.means, self._known_means):
            raise ValueError(UNSEEN_CHANGE)
        return self._audit

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin = object.__new__(type(self))
        copy_state(self, twin, memo)
        return twin

    # Read-only arrays are shared between runs, and pickle would forget which they are.

    def __getstate__(self) -> tuple[dict[str, Any], list[str]]:
        return vars(self), [name for name, value in vars(self).items() if is_read_only(value)]

    def __setstate__(self, state: tuple[dict[str, Any], list[str]]) -> None:
        attributes, read_only = state
        vars(self).update(attributes)
        for name in read_only:
            attributes[name].flags.writeable = False
