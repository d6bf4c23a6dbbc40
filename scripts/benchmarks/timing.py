"""What the parts share: timing, printing a table, and our usual experiment."""

import time
from collections.abc import Callable

import numpy as np

import gym_bandits
from benchmarks import LOW_RATES


def best_times(*works: Callable, repeats: int = 5, clock=time.perf_counter) -> list[float]:
    """Return each one's best time, after a round that compiles and warms up."""
    times = np.zeros((repeats + 1, len(works)))
    for repeat, i in np.ndindex(times.shape):
        started = clock()
        works[i]()
        times[repeat, i] = clock() - started
    return list(times[1:].min(axis=0))


def rounded(value: float) -> str:
    """Two digits are all that a shared machine can bear."""
    return f"{float(f'{value:.2g}'):,.0f}"


def table(*header: str) -> Callable:
    print("\n|", " | ".join(header), "|\n|---|" + "--:|" * (len(header) - 1))
    return lambda *cells: print("|", " | ".join(cells), "|", flush=True)


def ours(agent: str, runs: int, steps: int, gaussian: bool = True, workers: int = 1, k: int = 10):
    env, arms = (
        ("Bandit10-v0", {"k": k}) if gaussian else ("Bandit10Bernoulli-v0", {"means": LOW_RATES})
    )
    gym_bandits.compare(
        env, [agent], runs=runs, steps=steps, env_kwargs=arms, engine="compiled", workers=workers
    )
