"""The vector environments, beside Gymnasium's own and bare NumPy."""

import time
from collections.abc import Callable

import gymnasium as gym
import numpy as np

import gym_bandits
from benchmarks.timing import best_times, rounded, table


class Poisson(gym_bandits.Arms):
    def draw_mean(self, arm: int) -> float:
        return 5 * self.rng.random()

    def pull(self, arm: int, noise: np.random.Generator) -> float:
        return noise.poisson(self.means[arm])


def vector_loop(env: str, n: int, mode: str | None = None, **arguments) -> tuple[Callable, int]:
    """Return some work, and its number of steps."""
    envs = gym.make_vec(env, n, mode, **arguments)
    envs.reset(seed=0)
    envs.action_space.seed(0)
    batches = [envs.action_space.sample() for _ in range(10)] * (1 if mode else 20)

    def work() -> None:
        for actions in batches:
            envs.step(actions)

    return work, n * len(batches)


def vector() -> None:
    """By CPU time. `SyncVectorEnv` gains nothing from more copies, so it has 256."""
    rng = np.random.default_rng(0)
    means, actions = rng.normal(size=10), rng.integers(10, size=4_096)

    def bare() -> None:
        for _ in range(200):
            means[actions] + rng.standard_normal(len(actions))

    own = {"kwargs": {"model": Poisson}, "vector_entry_point": gym_bandits.BanditVectorEnv}
    gym.register("Poisson-v0", gym_bandits.BanditEnv, max_episode_steps=1_000, **own)
    names = "", "Bernoulli", "Drifting", "Sleeping", "Slate", "Cascade", "Duelling"
    names += "Linear", "Logistic", "Segments", "Features"
    cases = [(f"Bandit10{name}-v0", {}) for name in names]
    cases += [("Bandit10Linear-v0", {"drift_std": 0.01}), ("BanditWheel-v0", {})]
    cases += [("Bandit10-v0", {"resample": True, "max_episode_steps": 100})]
    cases += [("Poisson-v0", {}), ("CartPole-v1", {})]
    row = table("steps a second", "sync", "256 copies", "4,096 copies", "share of bare NumPy")
    for env, arguments in cases:
        sizes = (256, "sync"), (256,), (4_096,)
        works, steps = zip(*(vector_loop(env, *size, **arguments) for size in sizes), strict=True)
        seconds = best_times(*works, bare, clock=time.process_time)
        *rates, bare_rate = np.array([*steps, 200 * len(actions)]) / seconds
        name = ", ".join([f"`{env}`", *(f"`{key}={value}`" for key, value in arguments.items())])
        row(name, *map(rounded, rates), f"{rates[-1] / bare_rate:.2f}")
