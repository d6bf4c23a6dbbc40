"""PPO learns how to explore, on ever new Bernoulli problems. Needs torch, from the sb3 extra.

This is the test of RL² (Duan and others, 2016), which earns 78.7 in 100 pulls on five arms.
"""

import argparse
import time

import gymnasium as gym
import numpy as np
import torch
from torch import nn

import gym_bandits

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--arms", type=int, default=5)
parser.add_argument("--pulls", type=int, default=100, help="on each problem")
parser.add_argument("--steps", type=int, default=30_000_000, help="pulls of training")
parser.add_argument("--problems", type=int, default=100_000, help="unseen ones, for the test")
parser.add_argument("--seed", type=int, default=0)
args = parser.parse_args()

COPIES, MINIBATCH, WIDTH = 512, 2_048, 32
STEP_SIZE, TRACE, CLIP, ENTROPY = 3e-3, 0.3, 0.2, 0.01
PROBLEM = {"k": args.arms, "resample": True, "max_episode_steps": args.pulls}


class Network(nn.Module):
    """The same layers judge every arm, from its own history and a summary of all the arms'."""

    def __init__(self):
        super().__init__()
        self.own = nn.Sequential(nn.Linear(4, WIDTH), nn.ReLU(), nn.Linear(WIDTH, WIDTH))
        self.all = nn.Linear(WIDTH, WIDTH)
        self.logit = nn.Sequential(nn.ReLU(), nn.Linear(WIDTH, 1))
        self.rate = nn.Sequential(nn.ReLU(), nn.Linear(WIDTH, 1))

    def forward(self, history):
        counts, means = history.chunk(2, dim=1)
        left = args.pulls - counts.sum(dim=1, keepdim=True)
        share_left = (left / args.pulls).expand_as(counts)
        inputs = counts.log1p() / 2, (1 + counts).rsqrt(), 2 * means - 1, 2 * share_left - 1
        own = self.own(torch.stack(inputs, dim=2))
        summary = self.all(own.max(dim=1).values)
        policy = self.logit(own + summary[:, None]).squeeze(2).log_softmax(dim=1)
        return policy, (self.rate(summary) * left).squeeze(1)


def make_envs(n, seed):
    envs = gym.make_vec("Bandit10Bernoulli-v0", n, autoreset_mode="Disabled", **PROBLEM)
    envs.reset(seed=seed)
    return gym_bandits.HistoryObservation(envs)


@torch.no_grad()
def episodes(network, envs, explore):
    """Play a new problem in each copy. Yield each step."""
    history, _ = envs.reset()
    for _ in range(args.pulls):
        seen = torch.from_numpy(history)
        policy, values = network(seen)
        actions = policy.exp().multinomial(1) if explore else policy.argmax(dim=1, keepdim=True)
        history, rewards, _, _, infos = envs.step(actions.squeeze(1).numpy())
        paid, regrets = (torch.from_numpy(each).float() for each in (rewards, infos["regret"]))
        yield seen, actions, policy.gather(1, actions).squeeze(1), values, paid, regrets


def train(network, envs):
    optimiser = torch.optim.Adam(network.parameters())
    rounds = max(1, args.steps // (COPIES * args.pulls))
    for done in np.arange(rounds) / rounds:
        optimiser.param_groups[0]["lr"] = STEP_SIZE * (1 - done)
        steps = zip(*episodes(network, envs, explore=True), strict=True)
        seen, actions, before, values, rewards, _ = map(torch.stack, steps)
        advantages = rewards - values  # generalised advantage estimation, with no discount
        for t in reversed(range(args.pulls - 1)):
            advantages[t] += values[t + 1] + TRACE * advantages[t + 1]
        data = [x.flatten(0, 1) for x in (seen, actions, before, advantages, values + advantages)]
        for rows in torch.randperm(COPIES * args.pulls).split(MINIBATCH):
            optimiser.zero_grad()
            loss(network, *(x[rows] for x in data), ENTROPY * (1 - done)).backward()
            optimiser.step()


def loss(network, seen, actions, before, advantages, returns, entropy_bonus):
    policy, values = network(seen)
    ratios = (policy.gather(1, actions).squeeze(1) - before).exp()
    gains = torch.min(ratios * advantages, ratios.clamp(1 - CLIP, 1 + CLIP) * advantages)
    entropies = -(policy.exp() * policy).sum(dim=1)
    return (0.01 * (values - returns) ** 2 - gains - entropy_bonus * entropies).mean()


def report(label, regrets):
    """The best of k uniform means averages k/(k + 1), so the regret tells the mean reward."""
    reward = args.pulls * args.arms / (args.arms + 1) - regrets.mean()
    error = 1.96 * regrets.std(ddof=1) / np.sqrt(len(regrets))
    print(f"{label}: {reward:.2f} ± {error:.2f} in {args.pulls} pulls")


torch.set_num_threads(1)  # faster for so small a network
torch.manual_seed(args.seed)
network, started = Network(), time.process_time()
train(network, make_envs(COPIES, seed=args.seed * COPIES))
print(f"Trained in {time.process_time() - started:.0f} seconds of one core.")

unseen = make_envs(args.problems, seed=2**62)  # far from the seeds of training
report("ppo", sum(step[-1] for step in episodes(network, unseen, explore=False)).numpy())
agents = ["auto", "thompson"]
result = gym_bandits.compare("Bandit10Bernoulli-v0", agents, runs=args.problems, env_kwargs=PROBLEM)
for label, scores in result.items():
    report(label, scores.final_regret)
if (args.arms, args.pulls) == (5, 100):
    print("RL², as published: 78.7")
