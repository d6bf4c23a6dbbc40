"""A linear DQN and a linear PPO, and the classic faults of each."""

import numpy as np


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
    resets=lambda terminated, truncated: terminated or truncated,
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
        if resets(terminated, truncated):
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
