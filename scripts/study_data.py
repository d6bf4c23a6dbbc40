"""Measure the figures of docs/reference/tables.md."""

import argparse
import itertools
import os
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import gym_bandits
from bandit_agents import ContextualAgent, DuellingAgent
from bandit_agents.names import AGENTS
from gym_bandits.data.advice import beliefs as beliefs_module
from gym_bandits.data.advice.beliefs import Beliefs
from gym_bandits.data.advice.verdict import verdict
from gym_bandits.data.table import Column, Table

Rng = np.random.Generator
GAUSSIAN, BERNOULLI = "Bandit10-v0", "Bandit10Bernoulli-v0"
MASKS = [f"has_{arm}" for arm in range(4)]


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
            table.period = Column("day", list(map(str, range(day + 1))), codes, [])
        beliefs = Beliefs(table)
        if (winner := verdict(beliefs).winner) is not None:
            return int(winner), day + 1
        if adaptive:
            best = beliefs.judged.draw(np.arange(k), 200, rng).argmax(axis=1)
            split = np.bincount(best, minlength=k) / 200
    return None


def followed_test(
    rng: Rng, levels: Sequence[float], k: int = 2, lead: float = 0, dated: bool = True
) -> int | None:
    """Split 2,000 visitors a day for each arm as `allocate` advises, and return its first winner.

    `levels` holds each day's rate, to which the last arm adds `lead`.
    """
    split, days = np.full(k, 2_000), []
    for day, level in enumerate(levels):
        won = rng.binomial(split, level + lead * (np.arange(k) == k - 1))
        days.append(pd.DataFrame({"day": day, "arm": range(k), "trials": split, "successes": won}))
        table = pd.concat(days)
        if not dated:
            table = table.groupby("arm", as_index=False)[["trials", "successes"]].sum()
        advice = gym_bandits.allocate(table, batch=2_000 * k)
        if advice.attrs["winner"] is not None:
            return int(advice.attrs["winner"])
        split = advice["next_batch"].to_numpy()
    return None


def watched_orders(rng: Rng, first: Any, second: Any, visitors: int) -> list[bool]:
    """Look 50 times at two arms of (rate, mean order, σ), and say which of them won first."""
    paid = [
        size
        * np.exp(-(sigma**2) / 2)
        * rng.lognormal(0, sigma, visitors)
        * (rng.random(visitors) < rate)
        for rate, size, sigma in (first, second)
    ]
    for n in np.linspace(0, visitors, 51, dtype=int)[1:]:
        arms, rewards = np.repeat([0, 1], n), np.concatenate([each[:n] for each in paid])
        winner = verdict(Beliefs(Table("simulation", ["0", "1"], {}, arms, rewards))).winner
        if winner is not None:
            return [winner == "0", winner == "1"]
    return [False, False]


def covers(rows: Any, truth: Any, prefix: str = "") -> Any:
    return ((rows[f"{prefix}low"] <= truth) & (truth <= rows[f"{prefix}high"])).to_numpy()


def revenue_test(rng: Rng, n: int, rate: float, sigma: float) -> list[bool]:
    """Return whether the intervals cover the control's mean, and a lift of 20%."""
    arms = np.repeat([0, 1], n)
    paid = revenue(rng, 2 * n, rate * (1 + 0.2 * arms), sigma)
    rows = gym_bandits.allocate(pd.DataFrame({"arm": arms, "reward": paid}), control=0)
    return [covers(rows, 50 * rate)[0], covers(rows, 0.2, "lift_")[1]]


def lone_revenue(rng: Rng, n: int, rate: float, sigma: float) -> bool:
    """Is the mean covered with no other arm to learn the tail from?"""
    paid = pd.DataFrame({"arm": 0, "reward": revenue(rng, n, rate, sigma)})
    return bool(covers(gym_bandits.allocate(paid), 50 * rate)[0])


def gain_among_equals(rng: Rng, k: int, n: int) -> list[float]:
    """Return whether the interval of a bandit's gain holds 0, and that gain by two truths."""
    table = pd.DataFrame({"arm": range(k), "trials": n, "successes": rng.binomial(n, 0.04, k)})
    drawn, observed = (
        gym_bandits.compare(env, ["thompson"], runs=200, workers=1).rows()[0]
        for env in (gym_bandits.env_from_data(table, posterior=each) for each in (True, False))
    )
    gain = "gain_over_even_split"
    return [drawn[f"{gain}_low"] <= 0, drawn[gain], observed[gain]]


def wrong_on_revenue(rng: Rng, sigma: float, runs: int) -> float:
    """Return `identify`'s share of wrong answers, where the worse arm has rare large orders."""
    steady, rare = revenue(rng, 2_000, 0.2, 0.5), revenue(rng, 2_000, 0.02, sigma)
    paid = np.concatenate([steady, rare * 0.6 * steady.mean() / rare.mean()])
    env = gym_bandits.env_from_data(pd.DataFrame({"arm": np.repeat([0, 1], 2_000), "reward": paid}))
    return gym_bandits.identify(env, ["auto"], runs=runs, workers=1).rows()[0]["error_rate"]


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


def masked_log(rng: Rng, events: int) -> pd.DataFrame:
    """Arm i pays (i + 1)/10. Arm 3 is added halfway, and arm 1 is available half of the time."""
    masks = np.ones((events, 4))
    masks[: events // 2, 3], masks[:, 1] = 0, rng.random(events) < 0.5
    chances = masks * [4, 2, 1, 3] / (masks @ [4, 2, 1, 3])[:, None]
    arms = (rng.random((events, 1)) > chances.cumsum(axis=1)[:, :3]).sum(axis=1)
    log = pd.DataFrame(masks.astype(int), columns=MASKS).assign(action=arms)
    paid = rng.random(events) < (arms + 1) / 10
    return log.assign(reward=paid * 1, probability=chances[np.arange(events), arms])


def evaluated_masks(rng: Rng, events: int) -> Any:
    """The uniform policy meets four sets of arms equally often."""
    truth = np.mean([0.4 / 2, 0.6 / 3, 0.8 / 3, 1.0 / 4])
    return covers(gym_bandits.evaluate(masked_log(rng, events), available=MASKS), truth)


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
TRENDS = {
    "rising": np.linspace(0.03, 0.06, 14),
    "falling": np.linspace(0.06, 0.03, 14),
    "seasonal": 0.045 + 0.015 * np.sin(np.arange(14) * 2 * np.pi / 7),
}
ORDERS = [  # the first arm earns twice as much, and then the same
    ((0.004, 500, 0), (0.1, 10, 0), 5_000),
    ((0.002, 500, 0), (0.1, 10, 0), 25_000),
    ((0.01, 100, 1), (0.2, 5, 0), 10_000),
    ((0.02, 50, 1.5), (0.2, 5, 0.5), 10_000),
]
REVENUES = [(n, 0.03, sigma) for sigma in (1, 2) for n in (200, 1_000, 5_000)]
LOGS = [(2_000, 1, 0.1, False), (2_000, 1, 0.01, False), (5_000, 0.1, 0.05, True)]
LOGS += [(3_000, 1, 0.003, False)]
LONG_LOGS = [
    *((a, BERNOULLI, [0.3, 0.5, 0.55, 0.6], 250_000) for a in ("greedy", "epsilon-greedy")),
    *(
        (a, GAUSSIAN, [0, 0.5, 0.98, 1], 250_000)
        for a in ("explore-then-commit", "thompson", "auto")
    ),
]
PARTS = ("winners", "advice", "intervals", "simulations", "evaluate", "replay", "long", "scale")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=PARTS, help=f"any of {', '.join(PARTS)}")
    parser.add_argument(
        "--tests", type=int, default=500, help="the slower parts take a fifth as many"
    )
    parser.add_argument("--agents", nargs="+", help="replay only these")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    if unknown := set(args.parts) - set(PARTS):
        parser.error(f"unknown part {unknown.pop()!r}")

    fewer = max(1, args.tests // 5)
    beliefs_module._MOST_DRAWS = 2_000  # enough to split a batch
    warnings.filterwarnings("ignore", "the data are too thin")

    def repeated(
        trial: Callable[..., Any], *given: Any, tests: int = args.tests, **named: Any
    ) -> list[Any]:
        rng = np.random.default_rng(args.seed)
        return [trial(rng, *given, **named) for _ in range(tests)]

    def share(trial: Callable[..., Any], *given: Any, tests: int = args.tests) -> None:
        means = np.mean(repeated(trial, *given, tests=tests), axis=0)
        print(trial.__name__, given, means.round(3), flush=True)

    if "winners" in args.parts:
        for name, setting in WATCHED.items():
            named = [found for found in repeated(watched_test, **setting) if found]
            wins = np.bincount([arm for arm, _ in named], minlength=2) / args.tests
            day = np.mean([day for _, day in named] or np.nan)
            print(f"{name}: a winner in {wins.sum():.1%} {wins}, on day {day:.0f}", flush=True)
        for each in ORDERS:
            share(watched_orders, *each)
    if "advice" in args.parts:
        tables = [(2, False), (5, False), (2, True), (3, True), (5, True)]
        for (trend, levels), (k, dated) in itertools.product(TRENDS.items(), tables):
            equal, led = (
                repeated(followed_test, levels, k, lead, dated, tests=fewer) for lead in (0, 0.01)
            )
            false, real = 1 - equal.count(None) / fewer, led.count(k - 1) / fewer
            wrong = 1 - real - led.count(None) / fewer
            print(
                f"{trend}, {k} arms, {dated=}: false {false:.0%}, real {real:.0%}, wrong "
                f"{abs(wrong):.0%}",
                flush=True,
            )
    if "intervals" in args.parts:
        for each in REVENUES:
            share(revenue_test, *each)
            share(lone_revenue, *each)
        share(shifting_test)
    if "simulations" in args.parts:
        for each in ((2, 300), (10, 300), (3, 5_000)):
            share(gain_among_equals, *each, tests=fewer)
        for sigma in (0.5, 1.2, 2):
            share(wrong_on_revenue, sigma, fewer, tests=5)
    if "evaluate" in args.parts:
        for each in LOGS:
            share(evaluated_log, *each)
        share(evaluated_masks, 2_000)
    for part, settings, live_runs in (
        ("replay", replay_settings(), 4_000),
        ("long", LONG_LOGS, 400),
    ):
        for each in settings if part in args.parts else ():
            if each[0] in (args.agents or each[:1]):
                rng = np.random.default_rng(args.seed)
                covered, width = replayed_logs(rng, fewer, *each, live_runs)
                print(*each, f"covers {covered:.1%}, width {width:.3f}", flush=True)
    if "scale" in args.parts:
        for events in (1_000_000, 10_000_000):
            time_commands(np.random.default_rng(args.seed), events)


if __name__ == "__main__":
    main()
