"""The copies of a bandit inside a vector environment."""

import copy
from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from bandit_common.arrays import Floats
from gym_bandits.envs.env import BanditEnv

Indices = NDArray[np.int64]


class Copies(Protocol):
    """Each copy does just what a `BanditEnv` would. None knows of time limits or autoresets.

    `reset` and `step` may raise `CannotCompileError`, and have then changed nothing.
    """

    def reset(self, which: Indices, seeds: Sequence[int | None] | None) -> None:
        """Reset some copies. If there are `seeds`, there is one for each of those."""

    def step(self, which: Indices, actions: Indices) -> tuple[Floats, Floats]:
        """Return the rewards and the regrets. These and the valid `actions` are for all copies."""

    def stacked(self, name: str) -> NDArray[Any]:
        """Return an array of the reward model, with a row for each copy. Do not change it."""

    def seeds(self) -> list[int]:
        """Return each copy's `np_random_seed`."""

    def envs(self) -> Sequence[BanditEnv]:
        """Return the copies, or environments that stand just where they do."""


class PlainCopies:
    """A Python loop over environments, which serves for any reward model."""

    def __init__(self, envs: Sequence[BanditEnv]) -> None:
        self._envs = tuple(envs)

    def reset(self, which: Indices, seeds: Sequence[int | None] | None) -> None:
        for i, seed in zip(which.tolist(), seeds or [None] * len(which), strict=True):
            self._envs[i].reset(seed=seed)

    def step(self, which: Indices, actions: Indices) -> tuple[Floats, Floats]:
        rewards, regrets = np.zeros(len(actions)), np.zeros(len(actions))
        listed = actions.tolist()
        for i in which.tolist():
            _, rewards[i], _, _, info = self._envs[i].step(listed[i])
            regrets[i] = info["regret"]
        return rewards, regrets

    def stacked(self, name: str) -> NDArray[Any]:
        return np.array([getattr(env._arms, name) for env in self._envs])

    def seeds(self) -> list[int]:
        return [env.np_random_seed for env in self._envs]

    def envs(self) -> Sequence[BanditEnv]:
        return self._envs


def twin_of(env: BanditEnv) -> BanditEnv:
    """Return a deep copy that shares only the spaces, which are slow to copy."""
    spaces = env.action_space, env.observation_space
    return copy.deepcopy(env, {id(space): space for space in spaces})
