"""Measure the figures of docs/own-data.md and docs/logs.md."""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import gym_bandits
from bandit_agents import ContextualAgent, DuellingAgent
from bandit_agents.names import AGENTS
from gym_bandits.data.advice.beliefs import Beliefs
from gym_bandits.data.advice.verdict import verdict
from gym_bandits.data.table import Column, Table

Rng = np.random.Generator
GAUSSIAN, BERNOULLI = "Bandit10-v0", "Bandit10Bernoulli-v0"


def revenue(rng: Rng, n: Any, rate: Any, sigma: float = 1.0) -> Any:
    """A share `rate` of visitors order, for a lognormal amount with a mean of 50."""
    return (rng.random(n) < rate) * rng.lognormal(np.log(50) - sigma**2 / 2, sigma, n)


def watched_test(
    rng: Rng,
    rates: Sequence[float],
    shares: Sequence[float] | None = None,
    *,
    days: int = 30,
    daily: int = 1_000,
    sigma: float | None = None,
    adaptive: bool = False,
    seasonal: bool = False,
) -> tuple[int, int] | None:
    """Look once a day, and return the first winner and its day.

    `daily` is the visitors for each arm under an even split. With `sigma` they bring revenue.
    `adaptive` splits each day by Thompson sampling. `seasonal` moves all rates, and the split
    with them, and compares within days.
    """
    k = len(rates)
    split = np.full(k, 1 / k) if shares is None else np.array(shares)
    arms, rewards, sizes = [], [], []
    for day in range(days):
        level = 1.0
        if seasonal:
            level = 1 + np.sin(day) / 2
            split = np.linspace(1, level**3, k) / np.linspace(1, level**3, k).sum()
        n, today = rng.multinomial(daily * k, split), level * np.array(rates)
        if sigma is None:
            arms.append(np.arange(k))
            rewards.append(rng.binomial(n, today))
            sizes.append(n)
        else:
            arms.append(np.repeat(np.arange(k), n))
            rewards.append(revenue(rng, n.sum(), today[arms[-1]], sigma))
        table = Table(
            "simulation",
            list(map(str, range(k))),
            {},
            np.concatenate(arms),
            np.concatenate(rewards).astype(float),
            np.concatenate(sizes).astype(float) if sizes else None,
        )
        if seasonal:
            codes = np.repeat(np.arange(day + 1), list(map(len, arms)))
            table.period = Column("day", list(map(str, range(day + 1))), codes, [], False)
        beliefs = Beliefs(table)
        if (winner := verdict(beliefs).winner) is not None:
            return int(winner), day + 1
        if adaptive:
            best = beliefs.judged.draw(np.arange(k), 200, rng).argmax(axis=1)
            split = np.bincount(best, minlength=k) / 200
    return None


def covers(rows: Any, truth: Any, prefix: str = "") -> Any:
    return ((rows[f"{prefix}low"] <= truth) & (truth <= rows[f"{prefix}high"])).to_numpy()


def revenue_test(rng: Rng, n: int, rate: float, sigma: float) -> list[bool]:
    """Return whether the intervals cover the control's mean, and a lift of 20%."""
    arms = np.repeat([0, 1], n)
    paid = revenue(rng, 2 * n, rate * (1 + 0.2 * arms), sigma)
    rows = gym_bandits.allocate(pd.DataFrame({"arm": arms, "reward": paid}), control=0)
    return [covers(rows, 50 * rate)[0], covers(rows, 0.2, "lift_")[1]]


def shifting_test(rng: Rng) -> list[bool]:
    """Three arms, over weeks whose level and split both move. Is each difference covered?"""
    trials = np.array([[9_000, 1_000, 0], [3_000, 3_000, 1_000], [500, 2_000, 8_000]])
    effects = np.array([0, 0.004, 0.008])
    won = rng.binomial(trials, np.array([[0.08], [0.04], [0.02]]) + effects)
    weeks, arms = np.indices(trials.shape).reshape(2, -1)
    test = {"week": weeks, "arm": arms, "trials": trials.ravel(), "successes": won.ravel()}
    rows = gym_bandits.allocate(pd.DataFrame(test), period="week", control=0)
    return list(covers(rows, effects, "difference_")[1:])


def targeted_log(rng: Rng, events: int, scale: float = 1, least: float = 0.1) -> pd.DataFrame:
    """Arm 0 pays 0.1 + 0.4x, arm 1 pays 0.5 − 0.4x, arm 2 pays 0.2; the log mostly suits x."""
    x = rng.random(events)
    chances = np.full((events, 3), least)
    chances[np.arange(events), (x < 0.5).astype(int)] = 1 - 2 * least
    arms = (rng.random((events, 1)) > chances.cumsum(axis=1)[:, :2]).sum(axis=1)
    paid = rng.random(events) < scale * np.choose(arms, [0.1 + 0.4 * x, 0.5 - 0.4 * x, 0.2])
    shown = chances[np.arange(events), arms]
    return pd.DataFrame({"x": x, "arm": arms, "reward": paid * 1.0, "propensity": shown})


def evaluated_log(rng: Rng, events: int, scale: float, least: float, money: bool) -> Any:
    """Return whether IPS, SNIPS and DR cover the uniform policy's value."""
    log, truth = targeted_log(rng, events, scale, least), scale * (0.3 + 0.3 + 0.2) / 3
    if money:
        log["reward"], truth = log["reward"] * revenue(rng, events, 1), 50 * truth
    return covers(gym_bandits.evaluate(log, features="x"), truth)


def replayed_logs(
    rng: Rng, logs: int, agent: str, env: str, means: Any, steps: int, live_runs: int = 4_000
) -> tuple[float, float]:
    """Return how often the agent's interval covers its live mean reward, and its mean width.

    With a row of `means` for each segment, the log has one-hot features.
    """
    live = gym_bandits.compare(
        env, [agent], steps=steps, runs=live_runs, env_kwargs={"means": means}, workers=1
    )
    table, scores = np.atleast_2d(means), []
    d, k = table.shape
    features = [f"x{i}" for i in range(d)] if d > 1 else None
    for seed in range(logs):
        segments, arms = rng.integers([[d], [k]], size=(2, steps * k))
        mean = table[segments, arms]
        paid = rng.normal(mean) if env == GAUSSIAN else rng.random(len(arms)) < mean
        log = pd.DataFrame(np.eye(d)[segments], columns=features).assign(arm=arms, reward=paid)
        scores.append(gym_bandits.replay(log, [agent], seed=seed, features=features))
    rows = pd.concat(scores)
    truth = live[agent].total_reward.mean() / steps
    return covers(rows, truth).mean(), (rows["high"] - rows["low"]).mean()


def replay_settings() -> list[tuple[str, str, Any, int]]:
    def of_kind(kind: type) -> list[str]:
        return [n for n, made in AGENTS.items() if kind in getattr(made, "__mro__", ())]

    contextual, settling = of_kind(ContextualAgent), ["greedy", "explore-then-commit"]
    plain = [name for name in AGENTS if name not in contextual + of_kind(DuellingAgent)]
    return [
        *((a, BERNOULLI, [0.3, 0.6], 10_000) for a in settling),
        *((a, GAUSSIAN, [0, 0.5, 1], 1_000) for a in [*settling, "epsilon-greedy", "thompson"]),
        *((a, BERNOULLI, [0.2, 0.5, 0.6], 500) for a in plain),
        *((a, "Bandit10Segments-v0", [[0.2, 0.5, 0.6], [0.6, 0.3, 0.4]], 500) for a in contextual),
    ]


def time_commands(rng: Rng, events: int) -> None:
    """Print each command's CPU time and peak memory, on a log of ten arms with revenue."""
    with tempfile.TemporaryDirectory() as folder:
        path, size = Path(folder, "log.csv"), 100_000
        for first in range(0, events, size):
            arms = rng.integers(10, size=size)
            log = {
                "user": first + np.arange(size),
                "arm": np.array(list("ABCDEFGHIJ"))[arms],
                "reward": revenue(rng, size, 0.03 + 0.001 * arms).round(2),
                "propensity": 0.1,
            }
            pd.DataFrame(log).to_csv(path, mode="a", header=not first, index=False)
        for words in (["allocate"], ["evaluate"], ["replay", "--agent", "epsilon-greedy"]):
            command = [sys.executable, "-m", "gym_bandits", *words, path, "--json"]
            child = subprocess.Popen(command, stdout=subprocess.DEVNULL)
            _, status, used = os.wait4(child.pid, 0)
            if status:
                raise RuntimeError(f"{words[0]} failed")
            seconds, megabytes = used.ru_utime + used.ru_stime, used.ru_maxrss * 1024 / 1e6
            print(f"{words[0]}, {events:,} events: {seconds:.1f} s, {megabytes:.0f} MB", flush=True)


WATCHED: dict[str, dict[str, Any]] = {
    "5% and 5%": {"rates": [0.05] * 2},
    "5% and 6%": {"rates": [0.05, 0.06]},
    "5% and 5%, 120 looks": {"rates": [0.05] * 2, "days": 120},
    "0.2% and 0.2%, split 90:10": {"rates": [0.002] * 2, "shares": [0.9, 0.1]},
    "ten arms": {"rates": [0.05] * 10},
    "Thompson's split": {"rates": [0.05] * 2, "adaptive": True},
    "seasons": {"rates": [0.05] * 2, "seasonal": True},
    "revenue, split 90:10": {"rates": [0.03] * 2, "sigma": 1.5, "shares": [0.9, 0.1]},
}
REVENUES = [(200, 0.03, 1), (1_000, 0.03, 1), (5_000, 0.03, 1), (1_000, 0.03, 2)]
LOGS = [(2_000, 1, 0.1, False), (2_000, 1, 0.01, False), (5_000, 0.1, 0.05, True)]
PARTS = ("winners", "intervals", "evaluate", "replay", "scale")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=PARTS, help=f"any of {', '.join(PARTS)}")
    parser.add_argument("--tests", type=int, default=500, help="replay takes a fifth as many")
    parser.add_argument("--agents", nargs="+", help="replay only these")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    if unknown := set(args.parts) - set(PARTS):
        parser.error(f"unknown part {unknown.pop()!r}")

    def repeated(trial: Callable[..., Any], *given: Any, **named: Any) -> list[Any]:
        rng = np.random.default_rng(args.seed)
        return [trial(rng, *given, **named) for _ in range(args.tests)]

    def share(trial: Callable[..., Any], *given: Any) -> None:
        print(trial.__name__, given, np.mean(repeated(trial, *given), axis=0).round(3), flush=True)

    if "winners" in args.parts:
        for name, setting in WATCHED.items():
            named = [found for found in repeated(watched_test, **setting) if found]
            wins = np.bincount([arm for arm, _ in named], minlength=2) / args.tests
            day = np.mean([day for _, day in named] or np.nan)
            print(f"{name}: a winner in {wins.sum():.1%} {wins}, on day {day:.0f}", flush=True)
    if "intervals" in args.parts:
        for each in REVENUES:
            share(revenue_test, *each)
        share(shifting_test)
    if "evaluate" in args.parts:
        for each in LOGS:
            share(evaluated_log, *each)
    if "replay" in args.parts:
        for each in replay_settings():
            if each[0] in (args.agents or each[:1]):
                rng = np.random.default_rng(args.seed)
                covered, width = replayed_logs(rng, max(1, args.tests // 5), *each)
                print(*each, f"covers {covered:.1%}, width {width:.3f}", flush=True)
    if "scale" in args.parts:
        for events in (1_000_000, 10_000_000):
            time_commands(np.random.default_rng(args.seed), events)


if __name__ == "__main__":
    main()
