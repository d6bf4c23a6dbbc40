"""A linear DQN and a linear PPO, and the classic faults of each.

`python tests/planted_futures.py 1 5` diagnoses each of them with the seeds 1 to 5.
"""

import sys

import numpy as np

from gym_bandits import Learner, diagnose


def dqn(
    env,
    steps,
    seed,
    gamma=0.9,
    goes_on=lambda terminated, truncated: not terminated,
    best=np.max,
    sync=50,
    future=1,
    sign=1,
    shown=lambda obs: obs,
    lag=0,
    detached=True,
):
    rng, k = np.random.default_rng(seed), env.action_space.n
    obs, _ = env.reset(seed=seed)
    weights = rng.normal(0, 0.01, (k, len(obs)))
    target, xs, nexts = weights.copy(), np.zeros((steps, len(obs))), np.zeros((steps, len(obs)))
    actions, rewards, masks = np.zeros(steps, int), np.zeros(steps + 1), np.zeros(steps)
    for t in range(steps):
        xs[t] = shown(obs)
        explores = rng.random() < max(0.05, 1 - 5 * t / steps)
        actions[t] = rng.integers(k) if explores else (weights @ xs[t]).argmax()
        obs, reward, terminated, truncated, _ = env.step(actions[t])
        nexts[t], masks[t] = shown(obs), goes_on(terminated, truncated)
        rewards[t + lag] = sign * reward
        if terminated or truncated:
            obs, _ = env.reset()
        if t % 8 == 7:
            i = rng.integers(t + 1, size=32)
            later = nexts[i] @ (target if detached else weights).T
            goal = rewards[i] + future * gamma * masks[i] * best(later, axis=1)
            error = goal - (xs[i] * weights[actions[i]]).sum(axis=1)
            weights += 0.5 / 32 * (np.eye(k)[actions[i]].T * error) @ xs[i]
            if not detached:
                pushed = np.eye(k)[later.argmax(axis=1)].T * error * gamma * masks[i]
                weights -= 0.5 / 32 * pushed @ nexts[i]
        if sync and t % sync == 0:
            target = weights.copy()


def ppo(
    env,
    steps,
    seed,
    gamma=0.99,
    trace=0.95,
    goes_on=lambda terminated, truncated: not terminated,
    chained=lambda ended: not ended,
    critic_rate=0.5,
    future=1,
    sign=1,
    shown=lambda obs: obs,
    lag=0,
    entropy=0.01,
    backwards=True,
    batch=50,
):
    """With `trace=0` it is a one-step actor-critic."""
    rng, k = np.random.default_rng(seed), env.action_space.n
    obs, _ = env.reset(seed=seed)
    actor, critic, rows = np.zeros((k, len(obs))), np.zeros(len(obs)), np.arange(batch)

    def policy(x):
        odds = np.exp((logits := x @ actor.T) - logits.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)

    while True:
        stored = []
        for luck in rng.gumbel(size=(batch, k)):
            x = shown(obs)
            action = (actor @ x + luck).argmax()
            obs, reward, terminated, truncated, _ = env.step(action)
            ended = terminated or truncated
            stored.append(
                (x, action, reward, shown(obs), goes_on(terminated, truncated), chained(ended))
            )
            if ended:
                obs, _ = env.reset()
        x, actions, rewards, nexts, masks, links = map(np.array, zip(*stored, strict=True))
        values = x @ critic
        surprises = sign * np.roll(rewards, lag) + gamma * masks * (nexts @ critic) - values
        advantages, running = np.zeros(batch), 0.0
        for t in rows[::-1] if backwards else rows:
            advantages[t] = running = surprises[t] + gamma * trace * links[t] * running
        returns, before = future * (advantages + values), policy(x)[rows, actions]
        advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
        for _ in range(2):
            p = policy(x)
            ratio = p[rows, actions] / before
            unclipped = np.where(advantages > 0, ratio < 1.2, ratio > 0.8)
            slope = (np.eye(k)[actions] - p) * (ratio * advantages * unclipped)[:, None]
            logs = np.log(p + 1e-12)
            slope -= entropy * p * (logs - (p * logs).sum(axis=1, keepdims=True))
            actor += slope.T @ x / batch
            critic += critic_rate * (returns - x @ critic) @ x / batch


def always(*ends):
    return True


def until_any_end(terminated, truncated):
    return not (terminated or truncated)


def inverted(terminated, truncated):
    return terminated


PROBES = ["observations", "delay", "termination", "truncation", "credit"]
FUTURE = "delay termination truncation"

# Each name: the learner, the probes that it fails and its sound twin passes, and the hint's words.
FAULTS = {
    "dqn, no done mask": (Learner(dqn, goes_on=always), "termination truncation", "done mask"),
    "dqn, inverted mask": (Learner(dqn, goes_on=inverted), FUTURE, "inverted done mask"),
    "dqn, truncation ends": (Learner(dqn, goes_on=until_any_end), "truncation", "at a truncation"),
    "dqn, no discount": (Learner(dqn, gamma=0), FUTURE, "γ of 0,"),
    "dqn, frozen target": (Learner(dqn, sync=0), FUTURE, "frozen critic or target"),
    "dqn, future's sign": (Learner(dqn, future=-1), FUTURE, "wrong sign in the critic"),
    "dqn, min": (Learner(dqn, best=np.min), "delay", "min in place of max"),
    "dqn, blind": (Learner(dqn, shown=np.ones_like), "observations", "ignore its observations"),
    "dqn, late reward": (Learner(dqn, lag=1), "observations", "one step off"),
    "dqn, early reward": (Learner(dqn, lag=-1), "observations", "one step off"),
    "ppo, no done mask": (
        Learner(ppo, goes_on=always, chained=always),
        "termination truncation",
        "done mask",
    ),
    "ppo, bootstraps always": (
        Learner(ppo, goes_on=always),
        "termination",
        "through a termination",
    ),
    "ppo, inverted mask": (Learner(ppo, goes_on=inverted), FUTURE, "inverted done mask"),
    "ppo, truncation ends": (Learner(ppo, goes_on=until_any_end), "truncation", "at a truncation"),
    "ppo, no discount": (Learner(ppo, gamma=0), f"{FUTURE} credit", "γ of 0,"),
    "ppo, frozen critic": (Learner(ppo, critic_rate=0), "truncation", "critic is frozen"),
    "ppo, critic's sign": (Learner(ppo, future=-1), "truncation", "wrong sign in the critic"),
    "ppo, blind": (Learner(ppo, shown=np.ones_like), "observations", "ignore its observations"),
    "ppo, late reward": (Learner(ppo, lag=1), "observations", "one step off"),
    "ppo, GAE forwards": (Learner(ppo, backwards=False), "credit", "not forwards"),
}


def misjudged(name, **options):
    """Return the probes that pass a fault which they should find, or that name another cause."""
    learner, must_fail, cause = FAULTS[name]
    report = diagnose(learner, probes=must_fail.split(), workers=1, **options)
    return list(report.index[report["passed"] | ~report["hint"].str.contains(cause)])


if __name__ == "__main__":
    first, last = map(int, sys.argv[1:])
    for name in FAULTS:
        wrong = {seed: misjudged(name, seed=seed) for seed in range(first, last + 1)}
        print(f"{name}:", {seed: probes for seed, probes in wrong.items() if probes} or "right")
