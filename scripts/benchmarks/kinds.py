"""Slates, cascades, masks and features, and `fit` on a long log."""

from collections.abc import Callable
from functools import partial

import numpy as np
import numpy_loops

import gym_bandits
from bandit_agents import make_agent
from benchmarks.timing import best_times, rounded, table


def on_problem(env: str, agent: str, runs: int, **arguments) -> Callable:
    options = {"runs": runs, "steps": 2_000, "env_kwargs": arguments, "workers": 1}
    return partial(gym_bandits.compare, f"Bandit10{env}-v0", [agent], engine="compiled", **options)


def kinds() -> None:
    row = table("steps a second, one thread", "ours", "NumPy loop", "× NumPy")
    slates, drift = numpy_loops.thompson_on_slates, {"drift_std": 0.01}
    for env, agent, arguments, loop in [
        ("Slate", "thompson", {}, slates),
        ("Cascade", "thompson", {}, partial(slates, cascade=True)),
        ("Features", "linucb:intercept=false", {}, numpy_loops.linucb_on_features),
        ("Linear", "linucb:intercept=false,discount=0.995", drift, numpy_loops.discounted_linucb),
    ]:
        works = on_problem(env, agent, 100, **arguments), partial(loop, 2_000)
        own, plain = np.array([100, 1]) * 2_000 / best_times(*works)
        row(f"{env}, `{agent}`", rounded(own), rounded(plain), rounded(own / plain))
    row = table("× the time of a plain Bernoulli step", "with a mask", "slate of 3", "cascade of 3")
    for agent in ("epsilon-greedy", "ucb1", "thompson"):
        envs = "Bernoulli", "Sleeping", "Slate", "Cascade"
        plain, *others = best_times(*(on_problem(env, agent, 400) for env in envs))
        row(f"`{agent}`", *(f"{seconds / plain:.1f}" for seconds in others))
    row = table("`fit` of a million rows", "seconds")
    rng = np.random.default_rng(0)
    log = rng.integers(10, size=1_000_000), rng.random(1_000_000) < 0.1
    for agent in ("epsilon-greedy", "ucb1", "thompson", "auto"):
        fit = partial(make_agent(agent, 10, rewards="bernoulli").fit, *log)
        row(f"`{agent}`", f"{best_times(fit, repeats=2)[0]:.1f}")
