"""The problems with a future: two actions, and a table of what each does in each state.

An episode's last observation is also the next one's first, except in `LURE`. So a learner that
wrongly looks past the end meets the same values, whichever of the two it has stored.
"""

from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from gymnasium.envs.registration import EnvSpec

TERMINATES, TRUNCATES = -1, -2
TIME_LIMIT = 20  # for learners that wait for the end of an episode


class Move(NamedTuple):
    reward: float
    then: int  # a state, or an end
    is_best: bool = False
    last_looks: int = 0  # the observation, if it ends the episode


class State(NamedTuple):
    looks: int  # which one-hot observation it shows
    moves: tuple[Move, Move]


DELAY = (
    State(0, (Move(0, 1, is_best=True), Move(0.2, TERMINATES))),
    State(1, (Move(1, TERMINATES, is_best=True), Move(0, TERMINATES))),
)
TERMINATION = (State(0, (Move(0.5, 0, is_best=True), Move(1, TERMINATES))),)
# The worse end looks like the richer state. Long returns outweigh a young critic, and so may pass
# the problem above with no done mask; here there is no return to outweigh it.
LURE = (
    State(0, (Move(1, 1, is_best=True), Move(0.5, 1))),
    State(1, (Move(0.2, TERMINATES, is_best=True, last_looks=1), Move(0, TERMINATES))),
)
# Both end the episode. If only the better one did, SB3's sound PPO and A2C would fail.
TRUNCATION = (State(0, (Move(0.9, TRUNCATES, is_best=True), Move(1, TERMINATES))),)
# The two later states look alike, so no critic can tell the first action what it earned.
CREDIT = (
    State(0, (Move(0, 1, is_best=True), Move(0.2, 2))),
    State(1, (Move(1, TERMINATES, is_best=True),) * 2),
    State(1, (Move(0, TERMINATES),) * 2),
)
# A learner that sees no future passes, and one that sees it upside down does not.
MYOPIA = (State(0, (Move(1, TRUNCATES, is_best=True), Move(0.9, TERMINATES))),)


class Chain(gym.Env[Any, Any]):
    """Action `first` makes the first move of each state. The `regret` of a worse move is 1."""

    def __init__(self, states: tuple[State, ...], first: int) -> None:
        self._states, self._first = states, first
        self._looks = np.eye(1 + max(state.looks for state in states), dtype=np.float32)
        self._state, self._age = states[0], 0
        self.spec = EnvSpec("Chain-v0", max_episode_steps=TIME_LIMIT)
        self.action_space = gym.spaces.Discrete(2)
        self.observation_space = gym.spaces.Box(0, 1, self._looks[0].shape)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self._state, self._age = self._states[0], 0
        return self._looks[0].copy(), {}

    def step(self, action: int) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        reward, then, is_best, last_looks = self._state.moves[action != self._first]
        self._state, self._age = self._states[max(0, then)], self._age + 1
        terminated = then == TERMINATES
        truncated = then == TRUNCATES or (self._age == TIME_LIMIT and not terminated)
        observation = self._looks[last_looks if then < 0 else self._state.looks].copy()
        return observation, float(reward), terminated, truncated, {"regret": float(not is_best)}
