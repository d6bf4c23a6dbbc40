"""Playing agents side by side, on one problem and the same noise, and keeping frames."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from bandit_agents import Agent
from bandit_agents.changing.sliding_window import Forgetful
from bandit_agents.core.posteriors import BetaPosterior, GaussianPosterior
from bandit_common import checks
from gym_bandits.engines.contenders import Agents, contender, labelled
from gym_bandits.engines.environment import EnvSource
from gym_bandits.engines.gym_problem import check_rewards
from gym_bandits.engines.loop import new_progress
from gym_bandits.engines.players import AgentPlayer, Player
from gym_bandits.engines.seat import run_agent
from gym_bandits.engines.streams import AGENT, DELAY, generator
from gym_bandits.engines.trackers.base import Tracker
from gym_bandits.envs.kinds.pulls import Actor, Pulls
from gym_bandits.experiments.comparison import RegretTestbed
from gym_bandits.results.film import Film, Floats, Frame

MAX_WATCHED_AGENTS = 6
MAX_WATCHED_ARMS = 100
MAX_WATCHED_STEPS = 1_000_000
MAX_FRAMES = 500
DEFAULT_STEPS = 200

_Z = 1.959964

Estimates = tuple[Floats, Floats, Floats]  # the middle, and the two ends


class _Camera(Tracker):
    """Takes a frame at each of the `moments`, once the agent has had what is due to it."""

    columns = ()

    def __init__(
        self, testbed: RegretTestbed, moments: set[int], agent: object, problem: Any
    ) -> None:
        super().__init__(1, testbed.steps, testbed.k, trace_length=0)
        self.facts, self.moments, self.agent = testbed.facts, moments, agent
        self.start_over(problem)

    def start_over(self, problem: Any) -> None:
        self.problem, self.seen, self.step, self.regret = problem, RewardsSeen(self.k), 0, 0.0
        self.last_arm: int | None = None
        self.frames: list[Frame] = []
        self.done()

    def record(self, kind: Pulls, action: Any, reward: float, gap: float) -> None:
        self.seen.add(action, reward)
        self.step, self.regret, self.last_arm = self.step + 1, self.regret + gap, int(action)
        if self.agent is None:  # a learner drives itself, and never asks whether it is done
            self.done()

    def done(self) -> bool:
        if self.step in self.moments:
            estimates = estimates_of(self.agent, self.seen, self.facts)
            means, pulls = self.problem.means.copy(), self.seen.counts.copy()
            self.frames.append(
                Frame(self.step, means, *estimates, pulls, self.last_arm, self.regret)
            )
        return False

    def end_run(self, agent: Actor, problem: Any) -> None:
        pass


def _frames(testbed: RegretTestbed, player: Player, moments: set[int]) -> list[Frame]:
    """Play the run that `compare` plays first."""
    seeds, kind, progress = testbed.seeds(range(1))[0], testbed.kind, new_progress()
    feedback, rng = testbed.new_feedback(compiled=False), generator(seeds[AGENT])
    feedback.rng = generator(seeds[DELAY])
    with testbed.environment.started(seeds) as problem:
        if isinstance(player, AgentPlayer):
            camera = _Camera(testbed, moments, agent := player.starts.new(rng), problem)
            run_agent(agent, problem, kind, feedback, camera, progress)
        else:
            camera = _Camera(testbed, moments, None, problem)
            player.play(problem, kind, feedback, camera, rng, progress)
        check_rewards(problem.env, problem.audit_of_run())
    return camera.frames


def watch(
    env: EnvSource,
    agents: Agents,
    steps: int = DEFAULT_STEPS,
    frames: int | None = None,
    seed: int = 0,
    env_kwargs: Mapping[str, Any] | None = None,
    feedback_every: int = 1,
    delay: int | str = 0,
) -> Film:
    entries = labelled(agents)
    checks.integer("the number of agents to watch", len(entries), 1, MAX_WATCHED_AGENTS)
    steps = checks.integer("steps", steps, 1, MAX_WATCHED_STEPS)
    frames = checks.integer("frames", DEFAULT_STEPS if frames is None else frames, 1, MAX_FRAMES)
    testbed = RegretTestbed(env, env_kwargs, steps, seed, feedback_every, delay)
    environment = testbed.environment
    if environment.bandit is None or not testbed.kind.has_one_best_arm:
        raise ValueError(
            f"{environment.name} has no one known mean for each arm to show. "
            "Watch one of this package's bandits with single pulls and no contexts or masks, "
            "or an Arms of your own."
        )
    checks.integer("the number of arms to watch", environment.k, 1, MAX_WATCHED_ARMS)
    if testbed.survey.rewards_changed:
        raise ValueError("a wrapper changes the rewards, so the true means are not known")
    players = [contender(label, entry, testbed) for label, entry in entries.items()]
    moments = set(np.linspace(0, steps, min(frames, steps) + 1).round().astype(int).tolist())
    return Film(
        environment.bandit.arm_names or tuple(map(str, range(environment.k))),
        testbed.facts["rewards"] != "gaussian",
        {player.label: _frames(testbed, player, moments) for player in players},
        environment.notes() + [n for p in players for n in p.notes(testbed.kind)],
    )


class RewardsSeen:
    """Each arm's average, and the noise around those averages."""

    def __init__(self, k: int) -> None:
        self.counts, self.averages, self.squares = np.zeros(k, np.int64), np.zeros(k), 0.0

    def add(self, arm: int, reward: float) -> None:
        self.counts[arm] += 1
        shift = reward - self.averages[arm]
        self.averages[arm] += shift / self.counts[arm]
        self.squares += shift * (reward - self.averages[arm])

    def noise_std(self) -> float:
        freedom = self.counts.sum() - np.count_nonzero(self.counts)
        return math.sqrt(self.squares / freedom) if freedom else math.inf


def estimates_of(agent: object, seen: RewardsSeen, facts: dict[str, Any]) -> Estimates:
    """Use the agent's posterior if it has one, and otherwise the error of its average."""
    if isinstance(agent, BetaPosterior):
        from scipy.special import betaincinv

        a, b = agent.alpha, agent.beta
        lows, highs = (np.asarray(betaincinv(a, b, q), float) for q in (0.025, 0.975))
        return a / (a + b), lows, highs
    if isinstance(agent, GaussianPosterior):
        middle = np.where(agent.variances < math.inf, agent.means, math.nan)
        radius = _Z * np.sqrt(agent.variances)
        return middle, middle - radius, middle + radius
    middle, n = _averages(agent, seen)
    n = np.where(n > 1e-9, n, math.nan)
    if facts["rewards"] != "gaussian":  # Wilson's interval, which has a width at 0 and at 1 too
        p, pull = middle.clip(0, 1), _Z**2 / n
        centre = (p + pull / 2) / (1 + pull)
        radius = np.sqrt(pull * p * (1 - p) + pull**2 / 4) / (1 + pull)
        return middle, centre - radius, centre + radius
    known = facts.get("noise_std") is not None and not facts.get("pooled_noise")
    radius = _Z * (facts["noise_std"] if known else seen.noise_std()) / np.sqrt(n)
    return middle, middle - radius, middle + radius


def _averages(agent: object, seen: RewardsSeen) -> tuple[Floats, Floats]:
    """Return each arm's estimate, and the number of rewards that it is worth."""
    if isinstance(agent, Forgetful):
        return np.where(agent.weights > 0, agent.estimates(), math.nan), agent.weights
    if not isinstance(agent, Agent):
        return np.where(seen.counts > 0, seen.averages, math.nan), seen.counts.astype(float)
    n = agent.counts.astype(float)
    if step_size := agent._step:
        n = np.minimum(n, (2 - step_size) / step_size)
    # An untried arm has an estimate only if it was given one, as by optimism.
    return np.where((n > 0) | (agent.values != 0), agent.values, math.nan), n
