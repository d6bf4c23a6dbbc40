"""Healthy learners in several styles, and faults planted in them.

`python tests/planted.py 1 5` diagnoses each of them with the seeds 1 to 5.
"""

import sys
from collections import defaultdict, deque

import numpy as np

from bandit_agents import Agent, argmax
from gym_bandits import Learner, diagnose


def as_paid(reward):
    return reward


def table(
    env,
    steps,
    seed,
    step=lambda t, n: 0.1,
    epsilon=lambda t: 0.1,
    seen=as_paid,
    state=lambda obs: obs.tobytes(),
    actions=slice(None),
    temperature=None,
    bonus=0,
    random_ties=False,
    credit="this",
    gamma=0,
):
    """ε-greedy Q-learning. `t` is the share of the run that has passed."""
    rng, k = np.random.default_rng(seed), env.action_space.n
    q, n, allowed = defaultdict(lambda: np.zeros(k)), defaultdict(int), np.arange(k)[actions]
    obs, _ = env.reset(seed=seed)
    before = state(obs)
    for t in range(steps):
        s = state(obs)
        scores = q[s][allowed]
        if temperature:
            scores = scores / temperature + rng.gumbel(size=len(allowed))
        if bonus:
            scores = scores + bonus * np.sqrt(np.log(t + 2) / [n[s, a] + 1e-9 for a in allowed])
        if rng.random() < epsilon(t / steps):
            action = allowed[rng.integers(len(allowed))]
        else:
            action = allowed[argmax(scores, rng) if random_ties else scores.argmax()]
        obs, reward, terminated, truncated, _ = env.step(action)
        target = seen(reward) + (0 if terminated else gamma * q[state(obs)].max())
        s, before = {"this": s, "next": state(obs), "last": before}[credit], s
        n[s, action] += 1
        q[s][action] += step(t / steps, n[s, action]) * (target - q[s][action])
        if terminated or truncated:
            obs, _ = env.reset()


def window(env, steps, seed, length=20):
    """ε-greedy on the mean of each action's last rewards."""
    rng, k = np.random.default_rng(seed), env.action_space.n
    kept, q = defaultdict(lambda: deque(maxlen=length)), defaultdict(lambda: np.zeros(k))
    obs, _ = env.reset()
    while True:
        s = obs.argmax()
        action = rng.integers(k) if rng.random() < 0.1 else argmax(q[s], rng)
        obs, reward, *_ = env.step(action)
        kept[s, action].append(reward)
        q[s][action] = sum(kept[s, action]) / len(kept[s, action])


def gradient(env, steps, seed, rate=0.1, baseline="mean", sign=1, seen=as_paid):
    """REINFORCE, one pull at a time. The baseline is "mean", None, or a step size."""
    rng, k = np.random.default_rng(seed), env.action_space.n
    obs, _ = env.reset()
    weights, level = np.zeros((k, len(obs))), 0.0
    for t in range(1, steps + 1):
        logits = weights @ obs
        policy = np.exp(logits - logits.max())
        policy /= policy.sum()
        action = (logits + rng.gumbel(size=k)).argmax()
        following, reward, *_ = env.step(action)
        reward = seen(reward)
        if baseline:
            level += (reward - level) * (1 / t if baseline == "mean" else baseline)
        policy[action] -= 1
        weights -= sign * rate * (reward - level) * np.outer(policy, obs)
        obs = following


def batched(
    env,
    steps,
    seed,
    batch=20,
    rate=lambda t: 0.5,
    decay=0.1,
    centred=True,
    scaled=True,
    seen=as_paid,
    shown=lambda obs: obs,
    lag=0,
    sign=1,
    missing=0,
):
    """A policy gradient on normalised advantages, whose weights decay so that it stays curious."""
    rng, k = np.random.default_rng(seed), env.action_space.n - missing
    obs, _ = env.reset()
    weights = np.zeros((k, len(obs)))
    for t in range(0, steps, batch):
        xs, actions, rewards = [shown(obs)], [], []
        for _ in range(batch):
            actions.append((weights @ xs[-1] + rng.gumbel(size=k)).argmax())
            obs, reward, *_ = env.step(actions[-1])
            xs.append(shown(obs))
            rewards.append(seen(reward))
        x, advantages = np.array(xs)[lag : batch + lag], np.array(rewards)
        advantages = advantages - centred * advantages.mean()
        if scaled:
            advantages = advantages / (np.sqrt(np.mean(advantages**2)) + 1e-9)
        logits = x @ weights.T
        policy = np.exp(logits - logits.max(axis=1, keepdims=True))
        policy /= policy.sum(axis=1, keepdims=True)
        slope = ((np.eye(k)[actions] - policy).T * advantages) @ x / batch
        weights += rate(t / steps) * (sign * 3 * slope - decay * weights / len(obs))


def network(env, steps, seed, rate=0.05, epsilon=0.1, seen=as_paid, sign=1, lag=0, until=1.0):
    """A linear Q-network in torch, trained on each four pulls."""
    import torch

    obs, _ = env.reset()
    q = torch.nn.Linear(len(obs), env.action_space.n, bias=False)
    torch.nn.init.zeros_(q.weight)
    optimiser, pulls = torch.optim.SGD(q.parameters(), rate), []
    for t in range(steps):
        greedy = int((q.weight.detach().numpy() @ obs).argmax())
        action = env.action_space.sample() if torch.rand(()) < epsilon else greedy
        following, reward, *_ = env.step(action)
        pulls.append(((obs, following)[lag], action, sign * seen(reward)))
        obs = following
        if len(pulls) == 4 and t < until * steps:
            x, actions, rewards = (
                torch.tensor(np.array(part)) for part in zip(*pulls, strict=True)
            )
            optimiser.zero_grad()
            ((q(x)[range(4), actions] - rewards) ** 2).sum().backward()
            optimiser.step()
            pulls = []


class Table(Agent):
    """The same as an agent, which sees no observations."""

    def __init__(self, k, step=0.1, epsilon=0.1, clip=np.inf, sign=1, seed=None):
        super().__init__(k, seed)
        self.q, self.step, self.epsilon, self.clip, self.sign = (
            np.zeros(k),
            step,
            epsilon,
            clip,
            sign,
        )

    def choose(self):
        explores = self.rng.random() < self.epsilon
        return self.rng.integers(self.k) if explores else argmax(self.q, self.rng)

    def update(self, action, reward):
        target = self.sign * min(max(reward, -self.clip), self.clip)
        self.q[action] += (self.step or 1 / self.counts[action]) * (target - self.q[action])


def clipped(low, high):
    return lambda reward: min(max(reward, low), high)


ALL = ("learns", "observations", "noise", "offset", "scale", "exploration", "change")
BLIND = ("observations",)
# Plain REINFORCE has a step in the units of the reward, and saturates.
PLAIN = ("scale", "change")

# Each name: the learner, the probe that it must fail, and the others that it may fail.
CASES = {
    "table": (Learner(table), None, ()),
    "table, random ties": (Learner(table, random_ties=True), None, ()),
    "table, step 0.05": (Learner(table, step=lambda t, n: 0.05), None, ()),
    "table, step 0.2": (Learner(table, step=lambda t, n: 0.2), None, ()),
    "table, discounted": (Learner(table, gamma=0.99), None, ()),
    "window": (Learner(window), None, ()),
    "batched": (Learner(batched), None, ()),
    "network": (Learner(network), None, ()),
    "agent": (Table, "observations", ()),
    "gradient": (Learner(gradient), "scale", PLAIN),
    "gradient, moving baseline": (Learner(gradient, baseline=0.1), "scale", PLAIN),
    "table, wrong sign": (Learner(table, seen=lambda r: -r), "learns", ALL),
    "table, no last action": (Learner(table, actions=slice(-1)), "learns", ()),
    "table, no first action": (Learner(table, actions=slice(1, None)), "learns", ()),
    "table, no update": (Learner(table, step=lambda t, n: 0), "learns", ALL),
    "gradient, wrong sign": (Learner(gradient, sign=-1), "learns", ALL),
    "batched, wrong sign": (Learner(batched, sign=-1), "learns", ALL),
    "batched, no last action": (Learner(batched, missing=1), "learns", ()),
    "network, wrong sign": (Learner(network, sign=-1), "learns", ALL),
    "agent, wrong sign": (Table(5, sign=-1), "learns", ALL),
    "table, step 1": (Learner(table, step=lambda t, n: 1), "noise", ()),
    "table, step 0.9": (Learner(table, step=lambda t, n: 0.9, random_ties=True), "noise", ()),
    "table, step 0.6": (Learner(table, step=lambda t, n: 0.6), "noise", ()),
    "window of 1": (Learner(window, length=1), "noise", ()),
    "window of 2": (Learner(window, length=2), "noise", ()),
    "network, large step": (Learner(network, rate=0.2), "noise", ()),
    "agent, step 1": (Table(5, step=1), "noise", BLIND),
    "table, clips to 1": (Learner(table, seen=clipped(-1, 1)), "offset", ()),
    "table, clips to 10": (Learner(table, seen=clipped(-10, 10)), "offset", ()),
    "table, clips below": (Learner(table, seen=clipped(0, np.inf)), "offset", ()),
    "table, clips above": (Learner(table, seen=clipped(-np.inf, 5)), "offset", ()),
    "table, squashes": (Learner(table, seen=np.tanh), "offset", ()),
    # To it, every arm that pays is as good as another.
    "table, takes the sign": (Learner(table, seen=np.sign), "offset", ("exploration",)),
    "gradient, no baseline": (Learner(gradient, baseline=None), "offset", PLAIN),
    "gradient, slow, no baseline": (Learner(gradient, baseline=None, rate=0.02), "offset", PLAIN),
    "gradient, clips": (Learner(gradient, seen=clipped(-1, 1)), "offset", PLAIN),
    "batched, no baseline": (Learner(batched, centred=False), "offset", ()),
    "batched, clips": (Learner(batched, seen=clipped(-1, 1)), "offset", ()),
    "network, clips": (Learner(network, seen=clipped(-1, 1)), "offset", ()),
    "agent, clips": (Table(5, clip=1), "offset", BLIND),
    "table, rounds": (Learner(table, seen=lambda r: round(r, 2)), "scale", ()),
    "table, temperature": (Learner(table, temperature=0.1), "scale", ()),
    "table, bonus": (Learner(table, bonus=0.5), "scale", ()),
    "table, overflows": (Learner(table, seen=lambda r: (r + 128) % 256 - 128), "scale", ()),
    "batched, unscaled": (Learner(batched, scaled=False), "scale", ()),
    "network, rounds": (Learner(network, seen=lambda r: round(r, 1)), "scale", ()),
    "table, blind": (Learner(table, state=lambda obs: 0), "observations", ()),
    "table, one feature": (Learner(table, state=lambda obs: obs[0]), "observations", ()),
    "table, next observation": (Learner(table, credit="next"), "observations", ()),
    "table, last observation": (Learner(table, credit="last"), "observations", ()),
    "batched, blind": (Learner(batched, shown=np.ones_like), "observations", ()),
    "batched, next observation": (Learner(batched, lag=1), "observations", ()),
    "network, next observation": (Learner(network, lag=1), "observations", ()),
    # Above 0 every arm pays, so `offset` needs exploration too.
    "table, greedy": (Learner(table, epsilon=lambda t: 0), "exploration", ("offset",)),
    "table, greedy, random ties": (
        Learner(table, epsilon=lambda t: 0, random_ties=True),
        "exploration",
        ("offset",),
    ),
    "table, ε gone at once": (
        Learner(table, epsilon=lambda t: 0.1 * (t < 0.005)),
        "exploration",
        ("offset",),
    ),
    "network, greedy": (Learner(network, epsilon=0), "exploration", ("offset",)),
    "agent, greedy": (Table(5, epsilon=0), "exploration", ("offset", *BLIND)),
    "table, averages": (Learner(table, step=lambda t, n: 1 / n), "change", ()),
    "table, freezes halfway": (Learner(table, step=lambda t, n: 0.1 * (t < 0.5)), "change", ()),
    "table, freezes early": (Learner(table, step=lambda t, n: 0.1 * (t < 0.3)), "change", ()),
    "table, step decays": (Learner(table, step=lambda t, n: 0.5 * 1e-5**t), "change", ()),
    "table, stops exploring": (Learner(table, epsilon=lambda t: 0.3 * (t < 0.3)), "change", ()),
    "window without end": (Learner(window, length=None), "change", ()),
    "batched, freezes": (Learner(batched, rate=lambda t: 0.5 * (t < 0.4)), "change", ()),
    "batched, saturates": (Learner(batched, decay=0), "change", ()),
    "network, freezes": (Learner(network, until=0.45), "change", ()),
    "agent, averages": (Table(5, step=None), "change", BLIND),
}


def misjudged(name, **options):
    """Return the probes that pass a fault which they should find, or fail it for no reason."""
    learner, must_fail, may_fail = CASES[name]
    passed = diagnose(learner, one_step=True, workers=1, **options)["passed"]
    return [
        p for p, ok in passed.items() if (ok if p == must_fail else not ok and p not in may_fail)
    ]


if __name__ == "__main__":
    first, last = map(int, sys.argv[1:])
    for name in CASES:
        wrong = {seed: misjudged(name, seed=seed) for seed in range(first, last + 1)}
        print(f"{name}:", {seed: probes for seed, probes in wrong.items() if probes} or "right")
