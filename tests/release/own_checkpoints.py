"""Checkpoints with a user's code in them. Run this under a release to record its samples."""

import contextlib
import json
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
from stable_baselines3 import A2C

import gym_bandits
from bandit_agents import Agent, argmax
from gym_bandits.engines.workers.scheduling import FinishedRuns


class Curious(Agent):
    def choose(self):
        return argmax(self.values + self.rng.random(self.k) / (1 + self.counts), self.rng)


class Counts(gym_bandits.Arms):
    def draw_mean(self, arm):
        return 3 * self.rng.random()

    def pull(self, arm, noise):
        return noise.poisson(self.means[arm])


class Jitter(gym.RewardWrapper):
    def __init__(self, env):
        super().__init__(env)
        self.rng = np.random.default_rng(0)

    def reward(self, reward):
        return reward + self.rng.normal()


def falling(left):
    return 0.1 * left


def experiment(name, agent=Curious, **more):
    a2c = gym_bandits.SB3Learner(A2C, learning_rate=falling, net_arch=[])
    env, agents = {
        "model": (Counts, ["ucb1", agent]),
        "wrapper": (Jitter(gym.make("Bandit10-v0", k=3)), ["ucb1", agent]),
        "sb3": ("Bandit10-v0", ["a2c", a2c]),
    }[name]
    options = {"runs": 4, "steps": 20, "engine": "python", "workers": 1}
    return gym_bandits.compare(env, agents, **options | more)


def record(samples):
    """Leave each checkpoint with two of the second agent's four runs, and note how it ends."""
    add, ends = FinishedRuns.add, {}

    def interrupted(finished, block):
        add(finished, block)
        if finished.done == 2 and finished.job.player.label not in ("ucb1", "a2c"):
            raise KeyboardInterrupt

    for name in ("model", "wrapper", "sb3"):
        ends[name] = [r.total_reward.tolist() for r in experiment(name).values()]
        FinishedRuns.add = interrupted
        with contextlib.suppress(KeyboardInterrupt):
            experiment(name, checkpoint=samples / name)
        FinishedRuns.add = add
    (samples / "total_rewards.json").write_text(json.dumps(ends) + "\n")


if __name__ == "__main__":
    record(Path(sys.argv[1]))
