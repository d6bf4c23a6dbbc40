"""REINFORCE in plain NumPy, to copy and to change.

It trains on a vector environment, is ranked beside Thompson sampling, and is diagnosed.
"""

import argparse

import gymnasium as gym
import numpy as np

import gym_bandits


def learn(envs, steps, seed, batch=20, step_size=1.0, decay=0.05):
    """Train a linear softmax policy for `steps` pulls. Return the mean regret of each batch."""
    rng, k = np.random.default_rng(seed), envs.single_action_space.n
    weights = np.zeros((gym.spaces.flatdim(envs.single_observation_space), k))
    observations, _ = envs.reset(seed=seed)
    ended, stored, regrets = np.zeros(envs.num_envs, bool), [], []
    while steps > 0:
        x = observations.reshape(envs.num_envs, -1)
        logits = x @ weights
        chances = np.exp(logits - logits.max(axis=1, keepdims=True))
        chances /= chances.sum(axis=1, keepdims=True)
        actions = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)  # a draw from the softmax
        observations, rewards, terminated, truncated, infos = envs.step(actions)

        # The step after the end of an episode only resets that copy, and is no pull.
        pulled, ended = ~ended, terminated | truncated
        steps -= pulled.sum()
        if pulled.any():
            scores = np.eye(k)[actions] - chances  # the gradient of ln π(action) by the logits
            stored.append([each[pulled] for each in (x, scores, rewards, infos["regret"])])

        if sum(len(step[0]) for step in stored) >= batch:
            x, scores, rewards, regret = map(np.concatenate, zip(*stored, strict=True))
            # With a baseline and a scale, the level and the units of the rewards do not matter.
            advantages = (rewards - rewards.mean()) / (rewards.std() + 1e-12)
            gradient = x.T @ (advantages[:, None] * scores) / len(x)
            # The decay keeps the policy from growing so sure that it stops exploring.
            weights += step_size * (gradient - decay * weights)
            stored = []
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
    print(f"With contexts, the regret of a pull falls from {regrets[0]:.3f} to {regrets[-1]:.3f}.\n")

    mine = gym_bandits.Learner(train)
    agents = {"policy gradient": mine, "thompson": "thompson"}
    print(gym_bandits.compare("Bandit10-v0", agents, runs=args.runs, seed=1), end="\n\n")
    print(gym_bandits.diagnose(mine).to_string())
