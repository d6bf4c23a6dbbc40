"""The environment that a training loop is given."""

import copy
from collections.abc import Callable
from typing import Any, NoReturn

import gymnasium as gym
import numpy as np

from bandit_common import checks
from bandit_common.global_state import States, global_states, set_global_states
from gym_bandits.engines.gym_problem import GymProblem


class BudgetSpent(BaseException):
    """Ends a training loop, past any `except Exception` of its own."""


class LearnerEnv(gym.Env[Any, Any]):
    """One run. It reports each pull to `record`, and allows no more than `steps`.

    It is no wrapper, so `unwrapped` leads to no unscored pulls. Its spaces and `np_random` are the
    learner's own, and no seed of the learner's reaches the problem or the noise.

    Args:
        shielded: Keep the global generators of the problem apart from those of the learner.
    """

    def __init__(
        self,
        problem: GymProblem,
        steps: int,
        seed: int,
        record: Callable[[Any, float, float], None],
        shielded: bool = False,
    ) -> None:
        self._problem, self._record, self.pulls_left = problem, record, steps
        self._in_episode = False
        self._globals: States | None = global_states() if shielded else None
        env = problem.env
        self.spec, self.metadata, self.render_mode = env.spec, env.metadata, env.render_mode
        self.action_space = copy.deepcopy(env.action_space)
        self.observation_space = copy.deepcopy(env.observation_space)
        self.action_space.seed(seed)
        self.observation_space.seed(seed)
        super().reset(seed=seed)

    def __getattr__(self, name: str) -> Any:
        """Offer whatever else the environment has, such as `action_masks`."""
        if name.startswith("_") or name == "env":
            raise AttributeError(name)
        return self._problem.env.get_wrapper_attr(name)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        if options:
            raise ValueError(f"all agents meet the same problem, so reset takes no {options=}")
        super().reset(seed=None if seed is None else int(seed))
        if self._in_episode:
            self._call(self._problem.new_episode)
            self._in_episode = False
        return copy.deepcopy(self._problem.observation), dict(self._problem.info)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if self.pulls_left == 0:
            raise BudgetSpent
        problem, arm = self._problem, np.asarray(action).tolist()
        if isinstance(self.action_space, gym.spaces.Discrete):
            first, arms = problem.first_action, int(self.action_space.n)
            arm = checks.integer("action", arm, first, first + arms - 1) - first
        if problem.terminated or problem.truncated:  # play on, as every agent does
            self._call(problem.new_episode)
        reward, gap = self._call(problem.step, arm)
        self.pulls_left, self._in_episode = self.pulls_left - 1, True
        self._record(arm, reward, gap)
        return problem.observation, reward, problem.terminated, problem.truncated, problem.info

    def render(self) -> Any:
        return self._problem.env.render()

    def _call(self, method: Callable[..., Any], *arguments: Any) -> Any:
        if self._globals is None:
            return method(*arguments)
        learners = global_states()
        set_global_states(self._globals)
        try:
            return method(*arguments)
        finally:
            self._globals = global_states()
            set_global_states(learners)

    def __getstate__(self) -> NoReturn:
        raise TypeError("a learner's environment cannot be copied, since every pull is scored")
