"""`play`: one run of one agent, with every step kept."""

from contextlib import nullcontext
from typing import Any

import numpy as np

from bandit_common import checks
from bandit_common.global_state import seeded_globals
from gym_bandits.engines.contenders import check_kind, contender, label_of
from gym_bandits.engines.environment import Environment
from gym_bandits.engines.feedback import Feedback, Late, Timing
from gym_bandits.engines.gym_problem import Env, GymProblem, check_rewards, kind_of, steps_of_a_run
from gym_bandits.engines.loop import new_progress
from gym_bandits.engines.seat import run_agent
from gym_bandits.engines.streams import DELAY, generator, run_seeds
from gym_bandits.engines.trackers.regret import RegretTracker
from gym_bandits.experiments.comparison import MAX_KEPT_STEPS, RegretTestbed, trajectory
from gym_bandits.results.result import Trajectory


def play(
    env: Env | str,
    agent: Any,
    steps: int | None = None,
    seed: int | None = None,
    feedback_every: int = 1,
    delay: int | str = 0,
) -> Trajectory:
    """Let `agent` act and observe for `steps`, on any environment with `Discrete` actions.

    `seed` seeds the environment and, meanwhile, the global generators. A built agent keeps its own
    generator, and what it learns. A spec or a class is built as `compare` would build it, and is
    seeded by `seed` too.

    >>> import gymnasium as gym
    >>> run = play(gym.make("Bandit10Bernoulli-v0", means=[0, 1]), "ucb1", steps=2)
    >>> sorted(run.actions.tolist()), float(run.regret[-1])
    ([0, 1], 1.0)
    """
    env = Environment(env).template if isinstance(env, str) else env
    kind, timing = kind_of(env), Timing.of(feedback_every, delay)
    steps = checks.integer("steps", steps_of_a_run(env, steps), 1, MAX_KEPT_STEPS)
    if built_here := isinstance(agent, str | type):
        testbed = RegretTestbed(env, steps=steps, feedback_every=feedback_every, delay=delay)
        agent = contender(label_of(agent), agent, testbed).template
    if not (hasattr(agent, "act") and hasattr(agent, "observe")):
        raise ValueError(
            f"agent must be a spec or an agent, such as UCB1(k={kind.k}) or SB3Agent(model), "
            f"not {agent!r}"
        )
    check_kind(agent, kind)
    feedback = Feedback() if timing.immediate else Late(timing, steps)
    feedback.rng = (
        np.random.default_rng() if seed is None else generator(run_seeds(seed, range(1))[0, DELAY])
    )
    tracker = RegretTracker(1, steps, kind, kept=1)
    with nullcontext() if seed is None else seeded_globals(seed):
        if built_here:
            agent.reset(seed=seed)
        run_agent(agent, problem := GymProblem(env, seed), kind, feedback, tracker, new_progress())
    check_rewards(env, problem.audit_of_run())
    return trajectory(tracker.whole_runs[0], env, kind)
