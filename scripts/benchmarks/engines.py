"""The compiled engine beside the Python one."""

import math
from functools import partial

import numpy as np

import gym_bandits
from bandit_agents import Agent, argmax
from benchmarks import LOW_RATES
from benchmarks.timing import best_times, rounded, table


class ListUCB(Agent):
    """UCB1 as most people first write it."""

    def __init__(self, k: int, seed: int | None = None) -> None:
        super().__init__(k, seed)
        self.pulls, self.totals = [0] * k, [0] * k

    def choose(self) -> int:
        if 0 in self.pulls:
            return self.pulls.index(0)
        scores = [
            total / n + math.sqrt(2 * math.log(self.t) / n)
            for total, n in zip(self.totals, self.pulls)  # noqa: B905
        ]
        return argmax(scores, self.rng)

    def update(self, action: int, reward: float) -> None:
        self.pulls[action] += 1
        self.totals[action] += reward


def engines() -> None:
    """No peer for these runs on current NumPy, so the baseline is our own Python engine."""
    row = table("steps a second, one thread", "compiled", "Python", "× Python")
    gaps = np.arange(8) - np.arange(8)[:, None]
    duels = {"steps": 10_000, "env_kwargs": {"preferences": 0.5 + 0.05 * gaps}}
    arms = {"budget": 10_000, "env_kwargs": {"means": [0.5, 0.45, 0.43, 0.4]}}
    duel = partial(gym_bandits.compare, "Bandit10Duelling-v0", **duels)
    search = partial(gym_bandits.identify, "Bandit10Bernoulli-v0", **arms)
    cases = {"top-two": search, "rucb": duel, "double-thompson": duel, "rmed": duel}
    cases[ListUCB] = partial(
        gym_bandits.compare, "Bandit10Bernoulli-v0", steps=10_000, env_kwargs={"means": LOW_RATES}
    )
    for agent, experiment in cases.items():
        runs = {"compiled": 40, "python": 1}
        works = [partial(experiment, [agent], runs=n, engine=e, workers=1) for e, n in runs.items()]
        fast, plain = 10_000 * np.array(list(runs.values())) / best_times(*works)
        name = "your own UCB1, with lists" if agent is ListUCB else f"`{agent}`"
        row(name, rounded(fast), rounded(plain), rounded(fast / plain))
