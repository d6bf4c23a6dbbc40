"""The kinds of player, behind one interface: who drives a run, and whether it can be compiled."""

import math
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

import numpy as np

from bandit_agents import SB3Agent
from bandit_agents.template import Template
from gym_bandits.engines.feedback import Feedback
from gym_bandits.engines.learners.learner import Learner
from gym_bandits.engines.learners.run import OTHER_PROCESSES, Run
from gym_bandits.engines.learners.script import Script, quiet
from gym_bandits.engines.loop import Progress, count_pull
from gym_bandits.engines.seat import run_agent
from gym_bandits.engines.trackers.base import Tracker
from gym_bandits.envs.kinds.pulls import Pulls

_ATTEMPTS = 5  # at a run of a learner that stops short
_MARGIN, _MOST_GROWTH = 1.05, 4  # of the steps that it is asked for, from one to the next
_STOPS_SHORT = "makes fewer pulls than it is asked for steps, so it was asked for more."


class Player:
    """`template` is what the user gave, or what their spec built. No run changes it.

    Attributes:
        play: Makes one whole run, as new.
        by_name: Whether it is one of ours, built from a spec, so that the user had no hand in it.
        repeated: Whether the user's code is held to repeating its runs.
    """

    play: Callable[[Any, Pulls, Feedback, Tracker, np.random.Generator, Progress], None]
    compilable, repeated = False, True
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
        self.compilable &= not getattr(agent, "_needs_python", False)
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
    """A `Learner`, which drives the environment itself.

    Attributes:
        steps_per_pull: What a run first asks of it.
        latest_steps_per_pull: What the latest run had to ask.
    """

    cost = 100
    shielded = False  # see `Run`
    steps_per_pull = latest_steps_per_pull = 1.0

    def __init__(self, label: str, learner: Learner, by_name: bool) -> None:
        super().__init__(label, learner, by_name)
        script = learner.train if isinstance(learner.train, Script) else None
        self._printing = quiet if script else nullcontext
        self.repeated = not script or "seed" in script.fields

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
        """A run that ends short is made again, as agents are compared on equally many pulls."""

        def record(action: Any, reward: float, gap: float) -> None:
            count_pull(progress)
            tracker.record(kind, action, reward, gap)

        seed, steps, pulls_before = int(rng.integers(2**31)), tracker.steps, 0
        asked = math.ceil(steps * self.steps_per_pull)
        for attempt in range(1, _ATTEMPTS + 1):
            fresh = nullcontext(problem) if attempt == 1 else problem.anew()
            with self._printing(), fresh as played:
                if attempt > 1:
                    tracker.start_over(played)
                run = Run(played, steps, seed, record, self.shielded)
                self.template.run(run, asked)
                if run.pulls == steps:
                    tracker.finish(self.template, played)
                    break
                if attempt == _ATTEMPTS or not run.touched:
                    raise ValueError(f"{self.template} {_why_short(run, asked)}")
            growth = _MARGIN * steps / max(1, run.pulls)
            growth = growth if run.pulls > pulls_before else max(growth, 2)  # large batches
            asked, pulls_before = math.ceil(asked * min(growth, _MOST_GROWTH)), run.pulls
        self.latest_steps_per_pull = asked / steps
        problem.rewards_changed = played.rewards_changed
        problem.remarks = run.remarks | ({_STOPS_SHORT} if asked > steps else set())


def _why_short(run: Run, asked: int) -> str:
    stopped = f"stopped after {run.pulls:,} of {run.steps:,} pulls"
    if run.touched:
        return (
            f"{stopped}, even when asked for {asked:,} steps. It must go on for `steps`, which a "
            "command takes as {steps}"
        )
    return (
        f"{stopped}. It must step the environment that it is given, or make it from the id that it "
        f"is given. {OTHER_PROCESSES}"
    )


def describe(value: Any) -> str:
    """Never an address in memory, which would differ when an experiment is resumed."""
    text = repr(value)
    return type(value).__name__ if " at 0x" in text else text
