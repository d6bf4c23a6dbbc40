"""The kinds of player, behind one interface: who drives a run, and whether it can be compiled."""

from collections.abc import Callable
from typing import Any

import numpy as np

from bandit_agents import SB3Agent
from bandit_agents.template import Template
from gym_bandits.engines.feedback import Feedback
from gym_bandits.engines.learners.env import LearnerEnv
from gym_bandits.engines.loop import Progress, count_pull
from gym_bandits.engines.seat import run_agent
from gym_bandits.engines.trackers.base import Tracker
from gym_bandits.envs.kinds.pulls import Pulls


class Player:
    """`template` is what the user gave, or what their spec built. No run changes it.

    Attributes:
        play: Makes one whole run, as new.
        by_name: Whether it is one of ours, built from a spec, so that the user had no hand in it.
    """

    play: Callable[[Any, Pulls, Feedback, Tracker, np.random.Generator, Progress], None]
    compilable = False
    cost = 1  # of a pull in Python, against that of a classic agent

    def __init__(
        self, label: str, template: Any, by_name: bool = False, picked: bool = False
    ) -> None:
        self.label, self.template, self.by_name = label, template, by_name
        self.picked = picked  # by `auto`

    @property
    def description(self) -> str:
        return describe(self.template)

    def notes(self, kind: Pulls) -> list[str]:
        """Return what the output should say of this player, on this kind of problem."""
        return [f"{self.label} picked {self.description}."] if self.picked else []


class AgentPlayer(Player):
    """Anything with `act`, `observe` and `reset`."""

    compilable = True

    def __init__(
        self, label: str, agent: object, by_name: bool = False, picked: bool = False
    ) -> None:
        super().__init__(label, agent, by_name, picked)
        self.starts = Template(agent)

    def play(
        self,
        problem: Any,
        kind: Pulls,
        feedback: Feedback,
        tracker: Tracker,
        rng: np.random.Generator,
        progress: Progress,
    ) -> None:
        run_agent(self.starts.new(rng), problem, kind, feedback, tracker, progress)


class TrainedPlayer(AgentPlayer):
    """An `SB3Agent`."""

    compilable = False

    def __init__(self, label: str, agent: SB3Agent) -> None:
        super().__init__(label, agent.clone())  # whether it has played makes no difference


class LearnerPlayer(Player):
    """A `Learner`, which drives the environment itself."""

    cost = 100
    shielded = False  # see `LearnerEnv`

    def notes(self, kind: Pulls) -> list[str]:
        return [f"If {self.label} {kind.learner_note}"] if kind.learner_note else []

    def play(
        self,
        problem: Any,
        kind: Pulls,
        feedback: Feedback,
        tracker: Tracker,
        rng: np.random.Generator,
        progress: Progress,
    ) -> None:
        def record(action: Any, reward: float, gap: float) -> None:
            count_pull(progress)
            tracker.record(kind, action, reward, gap)

        seed = int(rng.integers(2**31))
        self.template.run(LearnerEnv(problem, tracker.steps, seed, record, self.shielded), seed)
        tracker.finish(self.template, problem)


def describe(value: Any) -> str:
    """Never an address in memory, which would differ when an experiment is resumed."""
    text = repr(value)
    return type(value).__name__ if " at 0x" in text else text
