"""What all agents in an experiment meet: the problems, the seeds, the feedback and the scoring."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import Any

from bandit_common import checks
from gym_bandits.engines import feedback
from gym_bandits.engines.environment import Environment
from gym_bandits.engines.gym_problem import Env, kind_of
from gym_bandits.engines.streams import PROBLEM, Seeds, run_seeds, words_of
from gym_bandits.engines.trackers.base import Tracker
from gym_bandits.engines.user_code.survey import survey
from gym_bandits.envs import audit
from gym_bandits.envs.env import problem_generator
from gym_bandits.envs.kinds.pulls import Pulls

_UNKNOWN_REWARDS = {"rewards": "gaussian", "noise_std": None, "prior_std": None, "changes": None}


class Testbed(ABC):
    """All that the engines need, besides an agent, to make a run.

    Attributes:
        facts: What agents may be told.
        reward_range: The lowest and highest reward, or None if they are unknown.
    """

    __test__ = False  # not for pytest, despite the name
    steps: int
    usual_steps: int  # fewer, where a run may end early
    k: int
    kind: Pulls
    facts: dict[str, Any]
    reward_range: tuple[float, float] | None

    @abstractmethod
    def seeds(self, runs: range) -> Seeds: ...

    @abstractmethod
    def model(self) -> Any:
        """Return the problem to compile, or raise `CannotCompileError`."""

    @abstractmethod
    def problems(self, seeds: Seeds) -> Iterator[AbstractContextManager[Any]]:
        """Yield the problem of each run, for the Python engine."""

    @abstractmethod
    def new_tracker(self, runs: range, steps: int) -> Tracker: ...

    def blank_audit(self) -> Any:
        """Return an empty audit of the problem's rewards."""
        return audit.blank(0)

    def new_feedback(self, compiled: bool) -> feedback.Feedback:
        return feedback.Feedback()

    def env_for_learners(self) -> Env:
        """Return an environment on which to try a learner."""
        raise ValueError("a learner needs a live environment, with feedback_every=1 and no delay")

    def block_size(self, runs: int) -> int:
        """Blocks are merged in order, and their size never depends on engine or workers.

        The rounding of the means is then the same wherever the runs are made.
        """
        d = self.facts["d"] if self.kind.has_contexts else 1
        work = self.steps * max(10, self.k) * d
        return max(1, min(math.ceil(runs / 16), 5_000_000 // work))


class EnvTestbed(Testbed):
    """Runs on a Gymnasium environment. A subclass says how they are scored."""

    def __init__(
        self, environment: Environment, steps: int, seed: int, timing: feedback.Timing
    ) -> None:
        self.environment, self.k, self.timing = environment, environment.k, timing
        self.usual_steps = self.steps = checks.integer("steps", steps, 1, checks.MAX_STEPS)
        self.seed = checks.integer("seed", seed, 0, checks.MAX_SEED)
        self.survey = seen = survey(environment, self.steps)
        bandit = environment.bandit
        self.kind = kind_of(environment.template, seen.observations_vary, seen.masks)
        self.reward_range = bandit.arms.reward_range if bandit else None
        told = bandit.arms.facts(self.steps) if bandit else _UNKNOWN_REWARDS
        if seen.rewards_changed:
            still_bounded = told["rewards"] != "gaussian" and 0 <= seen.lowest <= seen.highest <= 1
            self.reward_range = None
            moves = {"changes": environment.changes or None}
            told = told | {"rewards": "bounded"} if still_bounded else _UNKNOWN_REWARDS | moves
        when = {"horizon": self.steps, "feedback_every": timing.batch, "delay": timing.lag}
        self.facts = told | when | self.kind.facts()
        waiting = timing.most_waiting(self.steps) * math.prod(self.kind.shape or ())
        checks.integer("waiting rewards × features", waiting, 1, feedback.MAX_WAITING_NUMBERS)

    def seeds(self, runs: range) -> Seeds:
        seeds, bandit = run_seeds(self.seed, runs), self.environment.bandit
        if bandit and self.environment.fixed:
            seeds[:, PROBLEM] = words_of(problem_generator(bandit.problem_seed))
        return seeds

    def model(self) -> Any:
        return self.environment.model()

    def blank_audit(self) -> Any:
        bandit = self.environment.bandit
        return audit.blank(bandit.k if bandit and bandit.reach else 0)

    def problems(self, seeds: Seeds) -> Iterator[AbstractContextManager[Any]]:
        reused = self.environment.new() if self.environment.plain else None
        return (self.environment.started(row, reused) for row in seeds)

    def new_feedback(self, compiled: bool) -> feedback.Feedback:
        if self.timing.immediate:
            return feedback.Feedback()
        return feedback.Late(self.timing, self.steps, self.kind if compiled else None)

    def env_for_learners(self) -> Env:
        return self.environment.new() if self.timing.immediate else super().env_for_learners()

    def record(self) -> dict[str, Any]:
        """Describe the set-up as JSON, for saved results and checkpoints."""
        return self.environment.record() | {
            "rewards": self.facts["rewards"],
            "noise_std": self.facts.get("noise_std"),
            "steps": self.steps,
            "seed": self.seed,
            "feedback_every": self.timing.batch,
            "delay": self.timing.delay,
        }
