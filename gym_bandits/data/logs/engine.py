"""A log as a problem for the loop: replay by rejection (Li, Chu, Langford & Wang, WSDM 2011)."""

import copy
import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple

import numpy as np

from bandit_agents import Agent, ContextualAgent, SB3Agent
from bandit_agents.names import NAMES
from bandit_agents.numerics.selection import Floats
from gym_bandits.data.logs.choosers import Replayer
from gym_bandits.data.table import Table
from gym_bandits.engines.contenders import Agents as Agents
from gym_bandits.engines.contenders import contender
from gym_bandits.engines.contenders import labelled as labelled
from gym_bandits.engines.feedback import Feedback
from gym_bandits.engines.players import Player
from gym_bandits.engines.streams import AGENT, PROBLEM, Seeds, generator, run_seeds, words_of
from gym_bandits.engines.testbed import Testbed
from gym_bandits.engines.trackers.base import Tracker
from gym_bandits.engines.workers.jobs import ENGINES as ENGINES
from gym_bandits.engines.workers.jobs import Job
from gym_bandits.engines.workers.scheduling import FinishedRuns, Scheduler
from gym_bandits.envs import audit
from gym_bandits.envs.env import BanditEnv
from gym_bandits.envs.kinds.pulls import Actor, Pulls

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
        self.no_context, self.no_audit = np.ones(1), audit.blank(0)
        self.shuffled = 0  # as a flag, it would make a second kernel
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

    def next_round(self) -> tuple[Any, None]:
        return self.no_context, None

    def audit_of_run(self) -> Floats:
        return self.no_audit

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

    def next_round(self) -> tuple[Any, None]:
        self.ended = not self.advance()
        return self.features[self.event].astype(np.float64), None

    def step(self, action: int) -> tuple[float, float]:
        if self.ended:
            return math.nan, _ENDED
        return float(self.rewards[self.event]) if self.arms[self.event] == action else math.nan, 0.0


class NumberedLog(LogWithContexts):
    """A context is the event's number, by which a `Chooser` is shown its row as it came."""

    def next_round(self) -> tuple[Any, None]:
        self.ended = not self.advance()
        return self.event, None


class Replayed(NamedTuple):
    label: str
    engine: str
    picked: str | None  # what `auto` picked
    in_order: dict[str, Floats]  # each column of `ReplayTracker`, with a value for each pass
    shuffled: dict[str, Floats]


def is_built_in(entry: object) -> bool:
    return isinstance(entry, str) and entry.partition(":")[0] in NAMES


def play(
    testbed: "LogTestbed",
    entries: Mapping[str, Any],
    passes_for: Callable[[Player], tuple[int, int]],
    engine: str,
    progress: bool,
) -> list[Replayed]:
    """Make each agent's passes: so many in the log's order, and so many over the shuffled log."""
    pairs = []
    for player in [contender(*item, testbed) for item in entries.items()]:
        log, passes = testbed.log_for(player.template), passes_for(player)
        job = Job(testbed.variant(log, shuffled=False), player, engine, sum(passes))
        # Python has had its say, if the first job fell back to it.
        again = Job(
            testbed.variant(log, shuffled=True),
            player,
            engine if job.engine == "compiled" else "python",
            sum(passes),
        )
        pairs.append((player, FinishedRuns(job, passes[0]), FinishedRuns(again, passes[1])))
    Scheduler(progress=progress).finish([each for _, *both in pairs for each in both])
    return [
        Replayed(p.label, a.job.engine, p.description if p.picked else None, a.totals(), b.totals())
        for p, a, b in pairs
    ]


class IfLogged(Feedback):
    def hand_over(
        self, kind: Pulls, agent: Actor, action: int, reward: float, obs: Any, chance: float
    ) -> None:
        if not math.isnan(reward):
            kind.tell(agent, action, reward, obs, chance)


class ReplayTracker(Tracker):
    columns = ("events_used", "mean_reward", "squared_deviations", "last_switch")

    def __init__(self, runs: int, steps: int, k: int) -> None:
        super().__init__(runs, steps, k, 0)
        self.start_run()

    def start_run(self) -> None:
        self.used, self.average, self.deviations, self.exhausted = 0, 0.0, 0.0, False
        self.last_action, self.last_switch = -1, 0

    def record(self, kind: Pulls, action: int, reward: float, gap: float) -> None:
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

    def end_run(self, agent: Actor, problem: Any) -> None:
        totals = self.per_run[self.finished[0]]
        totals[0], totals[1], totals[2] = self.used, self.average, self.deviations
        totals[3] = self.last_switch
        self.absorb()
        self.start_run()


class LogTestbed(Testbed):
    def __init__(self, table: Table, kept: Floats, seed: int) -> None:
        self.steps, self.k, self.seed = len(table.arms), len(table.names), seed
        self.usual_steps = self.steps
        rewards = table.as_rewards(table.rewards)
        # Agents are told only what kind of rewards there are, for which one arm will do.
        recorded: dict[str, Any] = {"rewards": rewards, "sizes": [len(rewards)]}
        model = (BanditEnv("bernoulli") if table.binary else BanditEnv("recorded", **recorded)).arms
        horizon = max(1, int(kept.sum() if len(kept) else self.steps) // self.k)
        d = 1 if table.features is None else table.features.shape[1]
        self.facts = model.facts(horizon) | {"horizon": horizon, "feedback_every": 1, "d": d}
        self.reward_range = model.reward_range
        del model
        self.kind = Pulls(self.k, shape=(d,), has_contexts=table.features is not None)
        self.kind.columns = tuple(table.feature_names)
        self.without_contexts = self.log = Log(table, rewards, kept)
        if table.features is not None:
            self.log = LogWithContexts(table, rewards, kept)
            self.numbered = NumberedLog(table, rewards, kept)

    def log_for(self, agent: object) -> Log:
        if isinstance(agent, Replayer):
            return self.numbered if agent.fields else self.without_contexts
        is_blind = isinstance(agent, Agent) and type(agent).act is Agent.act
        reads = not is_blind or isinstance(agent, ContextualAgent | SB3Agent)
        return self.log if reads else self.without_contexts

    def variant(self, log: Log, shuffled: bool) -> "LogTestbed":
        variant = copy.copy(self)
        variant.log = copy.copy(log)
        variant.log.shuffled = int(shuffled)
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
