"""The steps from a round's offer to a choice, and from a reward to learning.

This is their plain form, which the base classes for contexts, duels, scores and chances change.
`x` is a round's checked context, or None. Both engines run these methods.
"""

import copy
import math
from typing import Any, Self

import numpy as np

from bandit_agents.core import inputs
from bandit_agents.core.building import Configured, Seed
from bandit_agents.core.parameters import Parameter
from bandit_agents.numerics.selection import Floats, Ints
from bandit_common import checks
from bandit_common.compiling import compiled_as
from bandit_common.errors import BadArgumentError


def moved_average(value: float, reward: float, n: int, step: float) -> float:
    """Return the estimate after its nth reward: by a constant `step`, or with 0 the average."""
    if step > 0:
        return value + step * (reward - value)
    return value + (reward - value) / n if n > 1 else reward


def _in_range(self: Any, action: int, arms: int, what: str) -> int:
    if not 0 <= action < arms:
        raise ValueError("the agent chose an action that is not an arm:", action)
    return action


def _no_context(self: Any, obs: Any) -> None:
    return None


# An agent that changes none of these is plain: in Python, `act` and `observe` skip the calls.
_OPTIONAL = ("_read_context", "_legal_action", "_await_reward", "_match_pull", "_learn_from")


class Steps(Configured):
    k = Parameter(int, at_least=1, at_most=checks.MAX_ARMS, shapes_start=True)
    available: Any = inputs.AllArms()
    choose: Any
    update: Any
    _step = 0.0
    _needs_context = False
    _ignores_obs = True  # so that whatever else lands in its place would be lost

    def __init__(self, k: int, seed: Seed, initial: float) -> None:
        super().__init__(seed)
        self.k = k
        self.t = 0
        self.counts = np.zeros(self.k, dtype=np.int64)
        self.values = np.full(self.k, initial)
        self._logged = 0  # the steps that `fit` gave
        self._added_arms = 0
        self._extra_rewards = 0  # beyond one for each step, from slates
        self._is_plain = all(getattr(type(self), n) is getattr(Steps, n) for n in _OPTIONAL)
        self._masked = False
        self._make_rooms()

    def _note_start(self) -> None:
        for name in ("counts", "values"):
            if isinstance(vars(self).get(name), list | dict):
                raise ValueError(f"{type(self).__name__} replaces self.{name}. {inputs.OWN_NAMES}")
        super()._note_start()

    def _make_rooms(self) -> None:
        """Make working space, so that compiled code need not allocate any."""

    # Choosing.

    def _act_on_offer(self, obs: Any, available: Any) -> int:
        x = self._read_context(obs)
        if (mask := inputs.mask(self, x, available)) is None:
            action: int = self._legal_action(self._choose_for(x), self.k, "the action of {}")
            self._await_reward(x, action)
            return action
        with inputs.offered(self, mask):
            action = inputs.allowed(self, self._choose_for(x), mask)
            self._await_reward(x, action)
        return action

    @compiled_as(_no_context)
    def _read_context(self, obs: Any) -> Any:
        if obs is not None and self._ignores_obs:
            inputs.refuse_mask(obs, self.k, "available")
        return None

    def _choose_for(self, x: Any) -> Any:
        return self.choose()

    @compiled_as(_in_range)
    def _legal_action(self, action: Any, arms: int, what: str) -> Any:
        if type(action) is int and 0 <= action < arms:
            return action
        return checks.integer(what.format(type(self).__name__), action, 0, arms - 1)

    def _fill_slate(self, x: Any, slate: Ints) -> None:
        """Choose again and again, each time among the arms that are left."""
        for place in range(len(slate)):
            arm = self._legal_action(self._choose_for(x), len(self.available), "the action of {}")
            if not self.available[arm]:
                raise ValueError("to rank, choose must pick an arm that self.available allows")
            slate[place], self.available[arm] = arm, False

    def _arm_chances(self, x: Any) -> Floats | None:
        """Return each action's chance, if a formula gives it. Only rooms may change."""
        return None

    def _await_reward(self, x: Any, action: Any) -> None:
        """Note a pull whose reward is yet to come."""

    def _latest_chance(self, action: Any) -> float:
        """Return the chance with which it was just pulled, if learning needs that, or else NaN."""
        return math.nan

    # Learning.

    def _observe_in_full(self, action: Any, reward: float, obs: Any, probability: Any) -> None:
        x = self._rewarded_context(obs)
        action = self._legal_action(action, inputs.arms(self, x), "action")
        self._match_pull(action, math.nan if probability is None else inputs.chance(probability))
        self.t += 1
        self._learn_from(x, action, reward)

    def _rewarded_context(self, obs: Any) -> Any:
        if isinstance(obs, float) and self._ignores_obs:
            raise BadArgumentError(f"{obs} stands in the place of obs; pass probability={obs}")
        return None

    def _check_pull(self, action: Any, chance: float) -> None:
        """Refuse a reward whose chance is needed and unknown."""

    def _match_pull(self, action: Any, chance: float) -> None:
        """Find the pull that a reward is for."""

    def _learn_from(self, x: Any, action: Any, reward: float) -> None:
        self._count_reward(action, reward)
        self.update(action, reward)

    def _count_reward(self, action: Any, reward: float) -> None:
        n = self.counts.item(action) + 1
        self.counts[action] = n
        self.values[action] = moved_average(self.values.item(action), reward, n, self._step)

    def _rewards_seen(self) -> int:
        return self.t + self._extra_rewards

    def _learn_in_bulk(self, actions: Ints, rewards: Floats) -> bool:
        """Learn from checked rows faster than one by one, and say whether that was possible."""
        return False

    def _count_in_bulk(self, actions: Ints, rewards: Floats) -> None:
        counts, values, step = self.counts.tolist(), self.values.tolist(), self._step
        for arm, reward in zip(actions.tolist(), rewards.tolist(), strict=True):
            counts[arm] += 1
            values[arm] = moved_average(values[arm], reward, counts[arm], step)
        self.counts[:], self.values[:], self.t = counts, values, self.t + len(actions)

    # Copies, and new arms.

    def _copy_for_sampling(self, rng: np.random.Generator) -> Self:
        return copy.deepcopy(self, {id(self.rng): rng})

    def _welcome(self, arm: int) -> None:
        """Give an arm that was just added a fair start among those that have a past."""

    def _prepare(self, obs: Floats, masked: bool, size: int) -> None:
        """Settle, for compiled code, what Python finds out from each round."""
        if masked:
            inputs.require_no_own_mask(self)
        vars(self).setdefault("available", np.ones(self.k, dtype=np.bool_))
        self._masked, self._room_for_slate = masked, np.zeros(size, dtype=np.int64)
