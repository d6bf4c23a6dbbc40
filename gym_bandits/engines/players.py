"""The kinds of player, behind one interface: who drives a run, and whether it can be compiled."""

import copy
import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from types import SimpleNamespace
from typing import Any

import gymnasium as gym
import numpy as np

from bandit_agents import Agent
from bandit_agents.core.contextual import ContextualAgent
from bandit_common import checks
from gym_bandits.engines import loop
from gym_bandits.engines.gym_problem import GymProblem
from gym_bandits.engines.learners.env import LearnerEnv
from gym_bandits.engines.progress import Progress, count_pull
from gym_bandits.engines.trackers.base import Tracker


class Player(ABC):
    """`template` is what the user gave, or what their spec built. No run changes it.

    Attributes:
        by_name: Whether it is one of ours, built from a spec, so that the user had no hand in it.
    """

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

    def notes(self, kind: str) -> list[str]:
        """Return what the output should say of this player, on this kind of problem."""
        return [f"{self.label} picked {self.description}."] if self.picked else []

    def copied(self) -> "Player":
        """Return a player whose runs leave the template as it is."""
        return self

    @abstractmethod
    def play(
        self,
        problem: Any,
        feedback: Any,
        tracker: Tracker,
        rng: np.random.Generator,
        progress: Progress,
    ) -> None:
        """Make one whole run, as new."""


class AgentPlayer(Player):
    """Anything with `act`, `observe` and `reset`."""

    compilable = True

    def copied(self) -> Player:
        return type(self)(self.label, copy.deepcopy(self.template))

    def play(
        self,
        problem: Any,
        feedback: Any,
        tracker: Tracker,
        rng: np.random.Generator,
        progress: Progress,
    ) -> None:
        agent = self.template
        agent.reset(seed=rng if isinstance(agent, Agent) else int(rng.integers(2**31)))
        run_agent(agent, problem, feedback, tracker, progress)


class TrainedPlayer(AgentPlayer):
    """An `SB3Agent`."""

    compilable = False


class LearnerPlayer(Player):
    """A `Learner`, which drives the environment itself."""

    cost = 100
    shielded = False  # see `LearnerEnv`

    def notes(self, kind: str) -> list[str]:
        if kind != "duels":
            return []
        return [
            f"If {self.label} maximises reward, it learns to pit the best arm against the worst: "
            "a duel's reward is not the objective that regret measures."
        ]

    def play(
        self,
        problem: Any,
        feedback: Any,
        tracker: Tracker,
        rng: np.random.Generator,
        progress: Progress,
    ) -> None:
        def record(action: Any, reward: float, gap: float) -> None:
            count_pull(progress)
            tracker.record(action, reward, gap)

        seed = int(rng.integers(2**31))
        self.template.run(LearnerEnv(problem, tracker.steps, seed, record, self.shielded), seed)
        tracker.end_run(None, problem)


def describe(value: Any) -> str:
    """Never an address in memory, which would differ when an experiment is resumed."""
    text = repr(value)
    return type(value).__name__ if " at 0x" in text else text


def run_agent(
    agent: Any, problem: Any, feedback: Any, tracker: Tracker, progress: Progress
) -> None:
    """Run the loop in Python, and give the agent its context in the form that it takes."""
    act = agent.act if isinstance(agent, Agent) else _checked(agent.act, tracker)
    wants_context = _wants_context(agent)
    observe = agent.observe if wants_context else _without_context(agent.observe)
    if isinstance(problem, GymProblem):
        if wants_context or isinstance(agent, ContextualAgent):
            problem.seen_as = _copier(agent, problem.env.observation_space)
        problem.on_new_episode = getattr(agent, "start_episode", problem.on_new_episode)
    driven = SimpleNamespace(act=act, observe=observe, recommend=lambda: agent.recommend())
    loop.run(driven, problem, feedback, tracker, progress)


def _checked(act: Callable[[Any], Any], tracker: Tracker) -> Callable[[Any], Any]:
    """Another maker's environment might take arm −1 for the last one."""

    def checked_act(context: Any) -> Any:
        action = act(context)
        for arm in np.ravel(action).tolist():
            checks.integer("the agent's action", arm, 0, tracker.k - 1)
        return action

    return checked_act


def _without_context(observe: Callable[..., None]) -> Callable[..., None]:
    return lambda action, reward, context: observe(action, reward)


def _wants_context(agent: Any) -> bool:
    """An `observe(action, reward)` is called as it is written."""
    if getattr(agent.observe, "__func__", None) is Agent.observe:
        return False
    parameters = list(inspect.signature(agent.observe).parameters.values())
    if isinstance(agent, ContextualAgent):
        return len(parameters) > 2 or any(p.kind is p.VAR_POSITIONAL for p in parameters)
    if len(parameters) < 3 or parameters[2].kind is not parameters[2].POSITIONAL_OR_KEYWORD:
        return False
    return parameters[2].name == "obs" or parameters[2].default is parameters[2].empty


def _copier(agent: Any, space: gym.Space[Any]) -> Callable[[Any], Any]:
    """An environment may overwrite its observation before the reward is handed over."""
    if not isinstance(agent, ContextualAgent):
        return copy.deepcopy
    if isinstance(space, gym.spaces.Box):
        return lambda observation: np.array(observation).ravel()
    return partial(gym.spaces.flatten, space)
