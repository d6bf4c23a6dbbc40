"""Playing agents side by side, on one problem and the same noise, and keeping frames."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from bandit_common import checks
from gym_bandits.engines.contenders import Agents, contender, labelled
from gym_bandits.engines.environment import EnvSource
from gym_bandits.engines.gym_problem import check_rewards
from gym_bandits.engines.loop import new_progress
from gym_bandits.engines.players import AgentPlayer, Player
from gym_bandits.engines.seat import run_agent
from gym_bandits.engines.streams import AGENT, DELAY, generator
from gym_bandits.engines.trackers.base import Tracker
from gym_bandits.experiments.comparison import RegretTestbed
from gym_bandits.experiments.estimates import RewardsSeen, estimates_of
from gym_bandits.results.film import Film, Frame

MAX_WATCHED_AGENTS = 6
MAX_WATCHED_ARMS = 100
MAX_WATCHED_STEPS = 1_000_000
MAX_FRAMES = 500
DEFAULT_STEPS = 200


class _Camera(Tracker):
    """Takes a frame at each of the `moments`, once the agent has had what is due to it."""

    columns = ()

    def __init__(self, testbed: RegretTestbed, moments: set[int], agent: Any, problem: Any) -> None:
        super().__init__(1, testbed.steps, testbed.k, trace_length=0)
        self.facts, self.moments, self.agent, self.problem = testbed.facts, moments, agent, problem
        self.seen, self.step, self.regret = RewardsSeen(self.k), 0, 0.0
        self.last_arm: int | None = None
        self.frames: list[Frame] = []
        self.done()

    def record(self, kind: Any, action: Any, reward: float, gap: float) -> None:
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

    def end_run(self, agent: Any, problem: Any) -> None:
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
