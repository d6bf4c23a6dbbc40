"""The environment that a training loop is given, or makes."""

import copy
from typing import Any

import gymnasium as gym
import numpy as np

from bandit_common import checks
from gym_bandits.engines.learners.run import Run

NO_RESET = (
    "steps on after a truncation, without a reset. If it learns when an episode ends, it may "
    "never have learned: end an episode on `terminated or truncated`."
)
IDLE_RESETS = (
    "resets one environment several times in a row. If it has put it into several slots, it acts "
    "on stale observations: make a copy for each, with gym.make(env.spec.id)."
)
SEVERAL_SLOTS = (
    "one environment seems to fill several slots, as it is reset twice in a row, as a vector would "
    "do it. Each slot gets the observations of another, so make a copy for each: "
    "gym.make(env.spec.id). If it fills only one, drop the first of those resets"
)
_LATE_COPY = (
    "takes up another copy in mid-run. If that is for evaluation, its pulls count too, and leave "
    "fewer for training."
)


class LearnerEnv(gym.Env[Any, Any]):
    """One copy of a run's problem.

    It is no wrapper, so `unwrapped` leads to no unscored pulls. Its spaces and `np_random` are the
    learner's own, and no seed of the learner's reaches the problem or the noise.

    Attributes:
        seeded_as_slots: Whether its last seed came straight after a seed that is one less. A
            sound loop that seeds each episode does that at most at the start.
    """

    def __init__(self, run: Run) -> None:
        seed = run.seed + run.copies
        self._run, self._problem = run, run.next_copy()
        env = self._problem.env
        self.metadata, self.render_mode = dict(env.metadata), env.render_mode
        self.action_space = copy.deepcopy(env.action_space)
        self.observation_space = copy.deepcopy(env.observation_space)
        self.action_space.seed(seed)
        self.observation_space.seed(seed)
        super().reset(seed=seed)
        self._has_pulled = self._overran = self.seeded_as_slots = False
        self._idle_seeds: list[int | None] = []  # of the resets since the last pull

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
        self._run.touch()
        seed = None if seed is None else int(seed)
        self._watch_for_slots(seed)
        super().reset(seed=seed)
        if self._has_pulled and not self._idle_seeds:  # an episode is under way
            self._run.call(self._problem.new_episode)
        self._idle_seeds.append(seed)
        return copy.deepcopy(self._problem.observation), dict(self._problem.info)

    def _watch_for_slots(self, seed: int | None) -> None:
        """Sound loops also reset twice in a row, but not in the ways that vectors do."""
        if seed is not None:
            self.seeded_as_slots = self._idle_seeds[-1:] == [seed - 1]
        if self._idle_seeds and self._overran:
            raise ValueError(SEVERAL_SLOTS)
        if len(self._idle_seeds) > 1:
            self._run.remarks.add(IDLE_RESETS)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        self._run.touch()
        problem, arm = self._problem, np.asarray(action).tolist()
        if isinstance(self.action_space, gym.spaces.Discrete):
            first, arms = problem.first_action, int(self.action_space.n)
            arm = checks.integer("action", arm, first, first + arms - 1) - first
        self._overran = problem.terminated or problem.truncated
        if problem.truncated and not problem.terminated:
            self._run.remarks.add(NO_RESET)
        reward = self._run.pull(problem, arm)
        if not self._has_pulled and self._run.pulls > self._run.copies:
            self._run.remarks.add(_LATE_COPY)
        self._has_pulled, self._idle_seeds = True, []
        return problem.observation, reward, problem.terminated, problem.truncated, problem.info

    def render(self) -> Any:
        return self._problem.env.render()
