"""REINFORCE in a few lines of NumPy, to copy and to change.

It trains on a vector environment, is ranked beside Thompson sampling, and is diagnosed.
"""

import argparse

import gymnasium as gym
import numpy as np
from scipy.special import softmax

import gym_bandits


def learn(envs, steps, seed, batch=10, step_size=2.0, decay=0.02):
    """Train a linear softmax policy for `steps` pulls. Return the mean regret of each batch."""
    rng, n, k = np.random.default_rng(seed), envs.num_envs, envs.single_action_space.n
    weights = np.zeros((gym.spaces.flatdim(envs.single_observation_space), k))
    observations, _ = envs.reset(seed=seed)
    ended, regrets = np.zeros(n, bool), []
    while steps > 0:
        stored = []
        while len(stored) * n < batch:
            x = observations.reshape(n, -1)
            actions = (x @ weights + rng.gumbel(size=(n, k))).argmax(axis=1)  # a softmax draw
            observations, rewards, terminated, truncated, infos = envs.step(actions)
            # The step after the end of an episode only resets that copy, and is no pull.
            pulled, ended = ~ended, terminated | truncated
            if pulled.any():
                stored.append([each[pulled] for each in (x, actions, rewards, infos["regret"])])

        x, actions, rewards, regret = map(np.concatenate, zip(*stored, strict=True))
        # With a baseline and a scale, the level and the units of the rewards do not matter.
        advantages = (rewards - rewards.mean()) / (rewards.std() + 1e-12)
        scores = np.eye(k)[actions] - softmax(x @ weights, axis=1)  # ∂ ln π(action) / ∂ logits
        gradient = x.T @ (advantages[:, None] * scores) / len(x)
        # The decay keeps the policy from growing so sure that it stops exploring.
        weights += step_size * (gradient - decay * weights)
        steps -= len(x)
        regrets.append(regret.mean())
    return regrets


def train(env, steps, seed):
    """The form that `Learner` takes, and so `gym-bandits diagnose policy_gradient.py:train`."""
    learn(gym.vector.SyncVectorEnv([lambda: env]), steps, seed)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=1_000_000, help="on the vector environment")
    parser.add_argument("--runs", type=int, default=100, help="of the comparison")
    args = parser.parse_args()

    envs = gym.make_vec("Bandit10Linear-v0", num_envs=1_024)
    regrets = learn(envs, args.steps, seed=0, decay=0)
    print(
        f"With contexts, the regret of a pull falls from {regrets[0]:.3f} to {regrets[-1]:.3f}.\n"
    )

    mine = gym_bandits.Learner(train)
    agents = {"policy gradient": mine, "thompson": "thompson"}
    print(gym_bandits.compare("Bandit10-v0", agents, runs=args.runs, seed=1), end="\n\n")
    print(gym_bandits.diagnose(mine).to_string())
