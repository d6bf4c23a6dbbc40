"""An agent's interface as the compiled engine calls it, where types need no check.

A bad value only raises: the engine then repeats the run in Python, for the message.
"""

from typing import Any

from bandit_agents.core import slates
from bandit_agents.numerics.selection import Floats, Ints, argmax_without_drawing
from bandit_common.arrays import copy_into


def act(self: Any, obs: Floats, available: Any) -> Any:
    x = self._read_context(obs)
    if available is not None:
        copy_into(available, self.available)
    action = self._legal_action(self._choose_for(x), self.k, "")
    if available is not None:  # noqa: SIM102, since the compiler drops only a test that stands alone
        if not available[action]:
            raise ValueError("the agent chose an arm that is not available")
    self._await_reward(x, action)
    return action


def observe(self: Any, action: Any, reward: float, obs: Floats, probability: float) -> None:
    if not self.reward_range[0] <= reward <= self.reward_range[1]:
        raise ValueError("a reward is outside the agent's range")
    x = self._read_context(obs)
    self._match_pull(action, probability)
    self.t += 1
    self._learn_from(x, action, reward)


def recommend(self: Any) -> int:
    return argmax_without_drawing(self._scores_to_recommend(), self.rng)


def rank(self: Any, obs: Floats, n: int, available: Any) -> Any:
    if available is None:
        self.available.fill(True)
    else:
        copy_into(available, self.available)
    slates.fill(self, self._read_context(obs), self._room_for_slate)
    return self._room_for_slate


def observe_slate(self: Any, slate: Ints, outcomes: Floats, obs: Floats, chances: Floats) -> None:
    for outcome in outcomes:
        if outcome < self.reward_range[0] or outcome > self.reward_range[1]:
            raise ValueError("a reward is outside the agent's range")
    slates.learn(self, self._read_context(obs), slate, outcomes, chances)
