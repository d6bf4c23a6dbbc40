"""One run of a training loop: its budget of pulls, and the id that makes more copies."""

import math
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

from gymnasium.envs import registration
from gymnasium.envs.registration import EnvSpec

from bandit_common.global_state import States, global_states, set_global_states
from gym_bandits.engines.gym_problem import GymProblem

ID = "BanditRun-v0"
OTHER_PROCESSES = (
    "Pulls in another process cannot be counted, so keep all copies in this one: use "
    "SyncVectorEnv for AsyncVectorEnv, or DummyVecEnv for SubprocVecEnv"
)


class BudgetSpent(BaseException):
    """Ends a training loop, past any `except Exception` of its own."""


class Run:
    """What all copies of a learner's environment share. Each pull is reported to `record`.

    Args:
        shielded: Keep the global generators of the problem apart from those of the learner.

    Attributes:
        remarks: What the user should hear of the learner's conduct, each without its subject.
        touched: Whether the learner has used any copy.
    """

    def __init__(
        self,
        problem: GymProblem,
        steps: int,
        seed: int,
        record: Callable[[Any, float, float], None],
        shielded: bool = False,
    ) -> None:
        self.problem, self.steps, self.seed, self._record = problem, steps, seed, record
        self.pulls, self.copies, self.touched = 0, 0, False
        self.remarks: set[str] = set()
        self._globals: States | None = global_states() if shielded else None
        self._process, self._is_over = os.getpid(), False

    @contextmanager
    def registered(self, make: Callable[..., Any]) -> Iterator[EnvSpec]:
        """Let `gym.make(ID)` call `make`, until the run is over."""
        own = self.problem.env.spec
        # Many scripts train until they reach the threshold.
        spec = EnvSpec(ID, make, reward_threshold=math.inf, disable_env_checker=True)
        spec.max_episode_steps = own.max_episode_steps if own else None
        outer = registration.registry.get(ID)  # a learner may run experiments too
        registration.registry[ID] = spec
        try:
            yield spec
        finally:
            self._is_over = True
            registration.registry.pop(ID, None)
            if outer:
                registration.registry[ID] = outer

    def next_copy(self) -> GymProblem:
        self.copies += 1
        return self.problem if self.copies == 1 else self.problem.another()

    def touch(self) -> None:
        if os.getpid() != self._process:
            raise ValueError(OTHER_PROCESSES)
        if self._is_over:
            raise ValueError("this environment is from an earlier run; each run must make its own")
        self.touched = True

    def pull(self, copy: GymProblem, arm: Any) -> float:
        if self.pulls == self.steps:
            raise BudgetSpent
        if copy.terminated or copy.truncated:  # play on, as every agent does
            self.call(copy.new_episode)
        reward, gap = self.call(copy.step, arm)
        self.pulls += 1
        self.problem.rewards_changed |= copy.rewards_changed
        self._record(arm, reward, gap)
        return float(reward)

    def call(self, method: Callable[..., Any], *arguments: Any) -> Any:
        """Call a method of the problem."""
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
        raise TypeError(
            "a learner's environment cannot be copied, since every pull is scored. Make more with "
            f"gym.make(env.spec.id). {OTHER_PROCESSES}"
        )
