"""The problems without contexts that `auto_search.py` draws."""

import math
from typing import Any

import numpy as np

import gym_bandits

SHAPES = ("clicks", "gaussian", "skewed", "heavy-tailed", "orders", "scores")
CLICKS, GAUSSIAN, SKEWED, HEAVY, ORDERS, SCORES = range(6)
Drawn = tuple[str, Any, dict[str, Any], int]  # the kind, the environment, its arguments, the steps


class Plain(gym_bandits.Arms):
    """`widths` are standard deviations; for orders, their rates; and for scores, Beta's α + β."""

    def __init__(
        self, start: Any, shape: int, widths: Any, tail: float, pace: Any, told: dict[str, Any]
    ) -> None:
        self.means, self.shape, self.widths, self.tail = start, shape, np.array(widths), tail
        self.drift_std, self.switch_rate = pace
        self.told = told
        self.low, self.high = -math.inf, math.inf
        if shape in (CLICKS, SCORES, ORDERS):
            self.low, self.high = min(start), max(start)
        if shape in (CLICKS, SCORES):
            self.reward_range = (0.0, 1.0)

    def pull(self, arm: int, noise: np.random.Generator) -> float:
        mean, width, tail = float(self.means[arm]), float(self.widths[arm]), self.tail
        if self.shape == CLICKS:
            return 1.0 if noise.random() < mean else 0.0
        if self.shape == SCORES:
            return float(noise.beta(mean * width, (1 - mean) * width))
        if self.shape == GAUSSIAN:
            return mean + width * noise.standard_normal()
        if self.shape == HEAVY:
            return mean + width * noise.standard_t(tail) * math.sqrt(1 - 2 / tail)
        factor = math.exp(abs(tail) * noise.standard_normal() - tail * tail / 2)
        if self.shape == SKEWED:
            return mean + width * (factor - 1) * abs(tail) / tail / math.sqrt(
                math.expm1(tail * tail)
            )
        return mean / width * factor if noise.random() < width else 0.0

    def advance(self) -> None:
        for arm in range(self.k if self.drift_std > 0 else 0):
            moved = self.means[arm] + self.drift_std * self.rng.standard_normal()
            self.means[arm] = min(max(moved, self.low), self.high)
        if self.switch_rate > 0 and self.rng.random() < self.switch_rate:
            for arm in range(self.k):
                other = int(self.rng.random() * (arm + 1))
                self.means[arm], self.means[other] = self.means[other], self.means[arm]

    def facts(self, horizon: int) -> dict[str, Any]:
        return super().facts(horizon) | {"changes": False, "prior_std": None} | self.told


class Dice:
    def __init__(self, seed: int, number: int) -> None:
        self.rng = np.random.default_rng([seed, number])

    def between(self, low: float, high: float) -> float:
        """Draw uniformly on a log scale."""
        return math.exp(self.rng.uniform(math.log(low), math.log(high)))

    def chance(self, probability: float) -> bool:
        return bool(self.rng.random() < probability)

    def one_of(self, *options: Any) -> Any:
        return options[self.rng.integers(len(options))]


def plain(dice: Dice) -> Drawn:
    rng, k = dice.rng, round(dice.between(1.6, 20) if dice.chance(0.75) else dice.between(20, 300))
    steps = round(dice.between(max(100, 2 * k), min(30_000, 600_000 / k)))
    needle = np.arange(k) == 0
    merit = dice.one_of(rng.random(k), rng.normal(size=k), rng.exponential(size=k), 1.0 * needle)
    merit = (merit - merit.min()) / np.ptp(merit)
    # The noise is equal, or goes with the mean, against it or neither, or one arm stands out.
    best, other = np.arange(k) == merit.argmax(), np.arange(k) == merit.argmin()
    pattern = dice.one_of(0 * merit, 0 * merit, merit, 1 - merit, rng.random(k), best, other)
    unequal = dice.between(1.5, 10) ** pattern
    shape = dice.one_of(*[CLICKS] * 3, *[GAUSSIAN] * 3, SKEWED, HEAVY, ORDERS, SCORES)
    scale = dice.between(0.01, 1_000) if dice.chance(0.5) else 1.0
    told: dict[str, Any] = {}
    if shape in (CLICKS, SCORES):
        logit = math.log(dice.between(0.003 if shape == CLICKS else 0.05, 1))
        lifts = dice.between(0.2, 4) * merit
        means = 1 / (1 + np.exp(-(logit + lifts if dice.chance(0.85) else lifts - logit - 1)))
        widths, tail = dice.between(2, 30) / unequal, 0.0
        told = (
            {"rewards": "bernoulli", "noise_std": 0.5}
            if shape == CLICKS
            else {"rewards": "bounded"}
        )
    elif shape == ORDERS:
        means, tail = scale * (1 + dice.between(0.2, 3) * merit), dice.one_of(0.0, 0.5, 1.0)
        widths = dice.between(0.02, 0.5) / unequal
        if dice.chance(0.5):  # as from a table of past orders
            square = np.mean(means**2 / widths) * math.exp(tail**2)
            told = {"noise_std": math.sqrt(square - means.mean() ** 2), "pooled_noise": True}
    else:
        offset = dice.one_of(0, 0, -1, 1) * dice.between(1, 1_000)
        means, widths = scale * (offset + dice.between(0.2, 8) * merit), scale * unequal
        tail = dice.between(2.2, 6) if shape == HEAVY else dice.one_of(-1, 0.5, 1, 1.5)
        if shape == GAUSSIAN and np.ptp(widths) == 0 and dice.chance(0.7):
            told = {"noise_std": scale}
    kind, pace = SHAPES[shape], (0.0, 0.0)
    if dice.chance(0.2):
        kind, pace, told = changing(dice, steps, float(np.ptp(means)), told)
    elif shape == CLICKS and k > 3 and dice.chance(0.4):
        kind = dice.one_of("Slate", "Cascade", "Sleeping")
        size = round(dice.between(2, min(k / 2, 8)))
        more = {"awake": dice.between(0.2, 0.9)} if kind == "Sleeping" else {"size": size}
        return kind.lower(), f"Bandit10{kind}-v0", {"means": means} | more, steps
    arms = {"start": means, "shape": shape, "widths": widths, "tail": float(tail)}
    return kind, Plain, arms | {"k": k, "pace": pace, "told": told}, steps


def changing(dice: Dice, steps: int, size: float, told: dict[str, Any]) -> tuple[str, Any, Any]:
    """Means or weights move by `size` several times in a run. Half the time, the pace is told."""
    rate = dice.between(0.5, 15) / steps
    kind, fact, pace = dice.one_of(
        ("drift", "drift_std", (size * math.sqrt(rate) / 2, 0.0)),
        ("jumps", "switch_rate", (0.0, rate)),
    )
    return kind, pace, told | ({fact: max(pace)} if dice.chance(0.5) else {"changes": True})
