"""Building and playing every agent in the tables, whatever its kind."""

import numpy as np
import pytest

from bandit_agents import names
from bandit_agents.core.contextual import ContextualAgent
from gym_bandits import compare

every_agent = pytest.mark.parametrize("name", names.AGENTS)


def build(name, k=4, seed=0, **given):
    facts = {"horizon": 500} | ({} if name == "auto" else {"d": 2})
    agent = names.build(names.AGENTS[name], k, given, facts)
    agent.reset(seed)
    return agent


def context(agent):
    return (np.cos(agent.t + np.arange(agent.d)),) if isinstance(agent, ContextualAgent) else ()


def pull(agent, reward=None):
    x = context(agent)
    action = agent.act(*x)
    paid = float((7 * agent.t) % 10 < 2 + 2 * np.ravel(action)[0]) if reward is ... else reward
    agent.observe(action, paid, *x)
    return action


def pulls(agent, engine="python", env="Bandit10Bernoulli-v0"):
    """Return the mean pulls of three arms in a small experiment."""
    options = {"runs": 8, "steps": 30, "env_kwargs": {"k": 3}, "workers": 1, "engine": engine}
    return compare(env, {"a": agent}, **options)["a"].pulls.tolist()


def play(agent, steps):
    return [pull(agent, ...) for _ in range(steps)]
