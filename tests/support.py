"""What many test files share."""

import dataclasses
import math
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np

from bandit_agents import make_agent
from bandit_agents.names import AGENTS
from gym_bandits.envs.table import ENTRY_POINT

ROOT = Path(__file__).parent.parent
SAMPLES = ROOT / "tests" / "samples"
COMMAND = [sys.executable, "-m", "gym_bandits"]
ENV_IDS = [name for name, spec in gym.registry.items() if spec.entry_point == ENTRY_POINT]
AGENT_NAMES = list(AGENTS)
GAUSSIAN, BERNOULLI = "Bandit10-v0", "Bandit10Bernoulli-v0"
DRIFTING, SWITCHING = "Bandit10Drifting-v0", "Bandit10Switching-v0"
DUELLING = "Bandit10Duelling-v0"


def new_agent(name, k=4, seed=0):
    return make_agent(name, k, seed, horizon=500, d=None if name == "auto" else 1)


def suits(name, env):
    return new_agent(name).reward_range[0] <= env.unwrapped.arms.reward_range[0]


def drive(agent, steps):
    """Return the actions taken on rewards that need no generator."""
    actions = []
    for _ in range(steps):
        actions.append(agent.act())
        agent.observe(actions[-1], float((7 * agent.t) % 10 < 2 + 2 * actions[-1]))
    return actions


def assert_mean(values, expected, expected_error=0.0):
    """Allow four standard errors of the difference."""
    error = math.hypot(np.std(values, ddof=1) / math.sqrt(len(values)), expected_error)
    assert abs(np.mean(values) - expected) <= 4 * error, (np.mean(values), expected, error)


def assert_same_numbers(first, second):
    for field in dataclasses.fields(first):
        if isinstance(value := getattr(first, field.name), np.ndarray):
            np.testing.assert_array_equal(value, getattr(second, field.name), field.name)
