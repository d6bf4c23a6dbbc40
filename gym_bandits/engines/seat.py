"""Any object with `act` and `observe`, as the loop in Python calls it."""

import copy
import inspect
import math
from collections.abc import Callable
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np

from bandit_agents import Agent, ContextualAgent
from bandit_agents.recounting import Recounts
from bandit_common import checks
from gym_bandits.engines import loop
from gym_bandits.engines.feedback import Feedback
from gym_bandits.engines.gym_problem import GymProblem
from gym_bandits.engines.loop import Progress
from gym_bandits.engines.trackers.base import Tracker
from gym_bandits.envs.kinds.pulls import Pulls


def run_agent(
    agent: object,
    problem: Any,
    kind: Pulls,
    feedback: Feedback,
    tracker: Tracker,
    progress: Progress,
) -> None:
    """Run the loop in Python."""
    in_order = isinstance(problem, GymProblem) and not getattr(feedback, "random", False)
    seat = Seat(agent, kind, in_order)
    if isinstance(problem, GymProblem):
        if seat.takes_obs:
            problem.seen_as = _copier(agent, problem.env.observation_space, seat.by_row)
        problem.on_new_episode = getattr(agent, "start_episode", problem.on_new_episode)
    loop.run(seat, problem, kind, feedback, tracker, progress)


class Seat:
    """Calls `act(obs)` and `observe(action, reward)`, and adds only what is needed.

    That is `available` where there is a mask, `obs` for an `observe` that has a parameter of that
    name, and `probability` for an agent that weights rewards by it.
    """

    def __init__(self, agent: Any, kind: Pulls, in_order: bool) -> None:
        self.agent, self.kind, self.is_ours = agent, kind, isinstance(agent, Agent)
        self.takes_obs = isinstance(agent, ContextualAgent)
        if self.takes_obs and kind.columns:
            agent._column_order = kind.columns
        self.by_row = self.takes_obs and kind.shape == (kind.k, agent.d)
        if self.by_row:
            agent._context_dimensions = 2  # which one arm's row would not show
        self._is_blind = self.is_ours and agent._ignores_obs  # so no context passes for a mask
        self.takes_chance, self._recounts = True, Recounts(agent)
        if getattr(type(agent), "observe", None) is not Agent.observe:
            named = inspect.signature(agent.observe).parameters
            self.takes_obs |= "obs" in named
            self.takes_chance = "probability" in named or not in_order  # or there is no doubt
        self._latest_chance = agent._latest_chance if self.is_ours else lambda action: math.nan

    def act(self, obs: Any, available: Any) -> Any:
        act, obs = self.agent.act, None if self._is_blind else obs
        action = act(obs) if available is None else act(obs, available=available)
        is_checked = self.is_ours and available is None
        return action if is_checked else self._checked(action, available)

    def rank(self, obs: Any, n: int, available: Any) -> Any:
        obs = None if self._is_blind else obs
        return self._checked(self.agent.rank(obs, n=n, available=available), available)

    def _checked(self, action: Any, available: Any) -> Any:
        """Another maker's environment might take arm −1 for the last one, or ignore its mask."""
        for arm in np.ravel(action).tolist():
            checks.integer("the agent's action", arm, 0, self.kind.k - 1)
            if available is not None and not available[arm]:
                raise ValueError(f"the agent chose arm {arm}, which is not available")
        return action

    def observe(self, action: Any, reward: float, obs: Any, chance: float) -> None:
        if self._recounts.is_possible:
            with self._recounts.watching(action, reward):
                self._observe(action, reward, obs, chance)
        else:
            self._observe(action, reward, obs, chance)

    def _observe(self, action: Any, reward: float, obs: Any, chance: float) -> None:
        if chance == chance and self.takes_chance:
            more = (obs,) if self.takes_obs else ()
            self.agent.observe(action, reward, *more, probability=chance)
        elif self.takes_obs:
            self.agent.observe(action, reward, obs)
        else:
            self.agent.observe(action, reward)

    def observe_slate(self, slate: Any, outcomes: Any, obs: Any, chances: Any) -> None:
        known = {} if math.isnan(chances[0]) else {"probabilities": chances}
        seen = ~np.isnan(outcomes)
        self.agent.observe_slate(slate, np.where(seen, outcomes, 0.0), obs, seen=seen, **known)

    def recommend(self) -> Any:
        return self.agent.recommend()


def _copier(agent: object, space: gym.Space[Any], by_row: bool) -> Callable[[Any], Any]:
    """An environment may overwrite its observation before the reward is handed over."""
    if not isinstance(agent, ContextualAgent):
        return copy.deepcopy
    if not isinstance(space, gym.spaces.Box):
        return partial(gym.spaces.flatten, space)
    return np.array if by_row else lambda observation: np.array(observation).ravel()
