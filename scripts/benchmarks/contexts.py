"""LinUCB: its speed beside pymab, and how its time and memory grow."""

import tracemalloc
from functools import partial

import numpy as np
import pymab

import gym_bandits
from benchmarks.timing import best_times, rounded, table


def our_linucb(runs: int, steps: int = 2_000, k: int = 10, d: int = 10) -> None:
    options = {"env_kwargs": {"k": k, "d": d}, "engine": "compiled", "workers": 1}
    gym_bandits.compare("Bandit10Linear-v0", ["linucb"], runs=runs, steps=steps, **options)


def pymab_linucb(runs: int, steps: int = 2_000) -> None:
    pymab.Experiment(
        environment=pymab.LinearContextualEnvironment(
            theta=np.random.default_rng(0).normal(size=(10, 10)),
            context_provider=pymab.GaussianContextProvider(10, 10, std=10**-0.5),
        ),
        policies={"linucb": pymab.policies.LinUCBPolicy(n_arms=10, n_features=10)},
        config=pymab.ExperimentConfig(horizon=steps, n_replicates=runs, seed=0, backend="rust"),
    ).run()


def linucb_throughput() -> None:
    row = table("steps a second, one thread", "ours", "pymab", "× pymab")
    own, peer = best_times(partial(our_linucb, 200), partial(pymab_linucb, 4), repeats=10)
    rate, peer_rate = 200 * 2_000 / own, 4 * 2_000 / peer
    row(
        "`linucb`, k = d = 10",
        f"{rounded(rate)}",
        f"{rounded(peer_rate)}",
        rounded(rate / peer_rate),
    )


def linucb_scaling() -> None:
    row = table("`linucb`", "µs a step", "ns for each unit of k·d²")
    for k, d in [(10, 10), (10, 30), (10, 100), (100, 10), (100, 30), (1_000, 10)]:
        runs = max(1, 200_000 // (k * d * d))
        (seconds,) = best_times(partial(our_linucb, runs, k=k, d=d), repeats=3)
        step = seconds / (runs * 2_000)
        row(f"k = {k:,}, d = {d}", f"{1e6 * step:.2f}", f"{1e9 * step / (k * d * d):.2f}")
    row = table("`linucb`, one run", "peak MB allocated")
    for steps in (100_000, 1_000_000, 10_000_000):
        tracemalloc.start()
        our_linucb(1, steps)
        row(f"{steps:,} steps", f"{tracemalloc.get_traced_memory()[1] / 1e6:.1f}")
        tracemalloc.stop()


def contexts() -> None:
    linucb_throughput()
    linucb_scaling()
