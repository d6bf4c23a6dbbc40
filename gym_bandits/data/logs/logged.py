"""A log as a problem for the loop: replay by rejection (Li, Chu, Langford & Wang, WSDM 2011)."""

import copy
import math
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np

from bandit_agents.numerics.selection import Floats
from gym_bandits.data.advice.environment import as_rewards, reward_model
from gym_bandits.data.table import Table
from gym_bandits.engines.streams import AGENT, PROBLEM, Seeds, generator, run_seeds, words_of
from gym_bandits.engines.testbed import Testbed
from gym_bandits.engines.trackers.base import Tracker
from gym_bandits.envs.env import BanditEnv

_ENDED = math.inf  # in place of a gap, which a log does not know


def _shared(values: Any) -> Any:
    view = values.view()
    view.flags.writeable = False
    return view


class Log:
    """A step moves on to the next event of the arm, and pays NaN when there is none left.

    In a uniform log that gives the same histories as asking the agent at every event, for 1/k
    of the work. Another log becomes uniform when each event counts only with its chance in `kept`.
    """

    rng: np.random.Generator

    def __init__(self, table: Table, rewards: Floats, kept: Floats) -> None:
        self.arms, self.rewards, self.kept = map(_shared, (table.arms, rewards, kept))
        self.no_context = np.ones(1)
        self.shuffled = False
        self.event, self.stride, self.left = -1, 1, 0

    def start(self) -> None:
        """To shuffle, walk round the log in strides that reach each event once."""
        events = self.left = len(self.arms)
        self.event, self.stride = -1, 1
        if self.shuffled:
            self.event = int(self.rng.random() * events)
            self.stride = 1 + int(self.rng.random() * (events - 1))
            while math.gcd(self.stride, events) > 1:
                self.stride -= 1

    def advance(self) -> bool:
        """Move to the next event that counts, if there is one."""
        while self.left > 0:
            self.left -= 1
            self.event += self.stride
            if self.event >= len(self.arms):
                self.event -= len(self.arms)
            if len(self.kept) == 0 or self.rng.random() < self.kept[self.event]:
                return True
        return False

    def context(self) -> Any:
        return self.no_context

    def step(self, action: int) -> tuple[float, float]:
        while self.advance():
            if self.arms[self.event] == action:
                return float(self.rewards[self.event]), 0.0
        return math.nan, _ENDED


class LogWithContexts(Log):
    """Each event is a step, which pays NaN unless the agent picks the logged arm."""

    def __init__(self, table: Table, rewards: Floats, kept: Floats) -> None:
        super().__init__(table, rewards, kept)
        self.features, self.ended = _shared(table.features), False

    def context(self) -> Any:
        self.ended = not self.advance()
        return self.features[self.event].astype(np.float64)

    def step(self, action: int) -> tuple[float, float]:
        if self.ended:
            return math.nan, _ENDED
        return float(self.rewards[self.event]) if self.arms[self.event] == action else math.nan, 0.0


class IfLogged:
    def hand_over(self, agent: Any, action: int, reward: float, context: Any) -> None:
        if not math.isnan(reward):
            agent.observe(action, reward, context)


class ReplayTracker(Tracker):
    columns = ("events_used", "mean_reward", "squared_deviations", "last_switch")

    def __init__(self, runs: int, steps: int, k: int) -> None:
        super().__init__(runs, steps, k, 0)
        self.start_run()

    def start_run(self) -> None:
        self.used, self.average, self.deviations, self.exhausted = 0, 0.0, 0.0, False
        self.last_action, self.last_switch = -1, 0

    def record(self, action: int, reward: float, gap: float) -> None:
        self.exhausted = math.isinf(gap)
        if not math.isnan(reward):
            if action != self.last_action:
                self.last_action, self.last_switch = int(action), self.used
            self.used += 1
            shift = reward - self.average
            self.average += shift / self.used
            self.deviations += shift * (reward - self.average)

    def done(self) -> bool:
        return self.exhausted

    def end_run(self, agent: Any, problem: Any) -> None:
        totals = self.per_run[self.finished[0]]
        totals[0], totals[1], totals[2] = self.used, self.average, self.deviations
        totals[3] = self.last_switch
        self.absorb()
        self.start_run()


class LogTestbed(Testbed):
    def __init__(self, table: Table, kept: Floats, seed: int) -> None:
        self.steps, self.k, self.seed = len(table.arms), len(table.names), seed
        model = BanditEnv(**reward_model(table, table.totals.means[0])).arms
        horizon = max(1, int(kept.sum() if len(kept) else self.steps) // self.k)
        d = 1 if table.features is None else table.features.shape[1]
        self.facts = model.facts(horizon) | {"horizon": horizon, "feedback_every": 1, "d": d}
        self.reward_range = model.reward_range
        del model
        rewards = as_rewards(table, table.rewards)
        self.kind = "arms" if table.features is None else "contexts"
        self.without_contexts = self.log = Log(table, rewards, kept)
        if table.features is not None:
            self.log = LogWithContexts(table, rewards, kept)

    def variant(self, contexts: bool, shuffled: bool) -> "LogTestbed":
        variant = copy.copy(self)
        variant.log = copy.copy(self.log if contexts else self.without_contexts)
        variant.log.shuffled = shuffled
        return variant

    def seeds(self, runs: range) -> Seeds:
        seeds = run_seeds(self.seed, runs)
        for row, run in zip(seeds, runs, strict=True):
            source = np.random.SeedSequence(self.seed, spawn_key=(4, run))
            row[AGENT] = words_of(np.random.Generator(np.random.SFC64(source)))
        return seeds

    def model(self) -> Log:
        log = copy.copy(self.log)
        log.rng = np.random.default_rng(0)  # each run brings its own
        return log

    def problems(self, seeds: Seeds) -> Iterator[AbstractContextManager[Log]]:
        for streams in seeds:
            log = copy.copy(self.log)
            log.rng = generator(streams[PROBLEM])
            log.start()
            yield nullcontext(log)

    def new_feedback(self, compiled: bool) -> IfLogged:
        return IfLogged()

    def new_tracker(self, runs: range, steps: int) -> ReplayTracker:
        return ReplayTracker(len(runs), steps, self.k)
