"""`play`: one run of one agent, with every step kept."""

from contextlib import nullcontext
from typing import Any

import gymnasium as gym
import numpy as np

from bandit_common import checks
from bandit_common.global_state import seeded_globals
from gym_bandits.engines.contenders import check_kind, check_sizes, contender, label_of
from gym_bandits.engines.environment import Environment
from gym_bandits.engines.feedback import Immediate, Late, Timing
from gym_bandits.engines.gym_problem import Env, GymProblem, arms_of, default_steps
from gym_bandits.engines.players import run_agent
from gym_bandits.engines.progress import new_progress
from gym_bandits.engines.streams import DELAY, generator, run_seeds
from gym_bandits.engines.survey import context_length
from gym_bandits.engines.trackers.regret import DuelTracker, RegretTracker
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

    >>> run = play(gym.make("Bandit10Bernoulli-v0", means=[0, 1]), "ucb1", steps=2)
    >>> sorted(run.actions.tolist()), float(run.regret[-1])
    ([0, 1], 1.0)
    """
    env = Environment(env).template if isinstance(env, str) else env
    k, timing = arms_of(env), Timing.of(feedback_every, delay)
    steps = checks.integer(
        "steps", default_steps(env) if steps is None else steps, 1, MAX_KEPT_STEPS
    )
    if built_here := isinstance(agent, str | type):
        testbed = RegretTestbed(env, steps=steps, feedback_every=feedback_every, delay=delay)
        agent = contender(label_of(agent), agent, testbed).template
    if not (hasattr(agent, "act") and hasattr(agent, "observe")):
        raise ValueError(
            f"agent must be a spec or an agent, such as UCB1(k={k}) or SB3Agent(model), "
            f"not {agent!r}"
        )
    duels = not isinstance(env.action_space, gym.spaces.Discrete)
    check_kind(type(agent), "duels" if duels else "arms")
    check_sizes(agent, k, context_length(env.observation_space))
    feedback: Any = Immediate() if timing.immediate else Late(timing, steps)
    feedback.rng = (
        np.random.default_rng() if seed is None else generator(run_seeds(seed, range(1))[0, DELAY])
    )
    tracker = (DuelTracker if duels else RegretTracker)(1, steps, k, kept=1)
    with nullcontext() if seed is None else seeded_globals(seed):
        if built_here:
            agent.reset(seed=seed)
        run_agent(agent, GymProblem(env, seed), feedback, tracker, new_progress())
    return trajectory(tracker.whole_runs[0], env, k)
