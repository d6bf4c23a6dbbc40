"""The problems with contexts or arm features that `auto_search.py` draws."""

import math
from typing import Any

import numpy as np
from auto_problems import Dice, Drawn, changing

import gym_bandits

COLUMNS = ("gaussian", "correlated", "skewed", "sparse", "segments")
LINKS = ("linear", "clicks", "labels")
STRAIGHT, WAVES, FOLDS, PAIRS = range(4)


class WithContexts(gym_bandits.ContextualArms):
    """The means follow hidden features, which the agent sees in other units and with errors."""

    def __init__(self, recipe: dict[str, Any], told: dict[str, Any]) -> None:
        vars(self).update(recipe, told=told)
        self.rows = self.k if isinstance(self, gym_bandits.FeatureArms) else 1
        self.weights = np.zeros((self.k // self.rows, self.d + 1))
        self.hidden, self.shown = np.zeros((2, self.rows, self.d)).tolist()
        self.hidden, self.shown = np.array(self.hidden), np.array(self.shown)
        if self.link > 0:
            self.reward_range = (0.0, 1.0)

    def draw_problem(self) -> None:
        for j in range(self.d + 1):
            common = self.common * self.rng.standard_normal()
            size = self.levels if j == self.d else self.sizes[j]
            for model in range(len(self.weights)):
                self.weights[model, j] = size * (common + self.rng.standard_normal())

    def fill(self, rng: np.random.Generator) -> None:
        for row in range(self.rows):
            factor, segment = rng.standard_normal(), int(rng.random() * self.d)
            for j in range(self.d):
                z = rng.standard_normal()
                if self.columns == 1:
                    z = 0.6 * z + 0.8 * factor
                elif self.columns == 2:
                    z = (math.exp(z) - 1.65) / 2.16
                elif self.columns == 3:
                    z = 3.0 if z > 1.2 else 0.0
                elif self.columns == 4:
                    z = math.sqrt(self.d) if j == segment else 0.0
                is_outlier = rng.random() < self.outliers
                z *= self.stretch if is_outlier else 1.0
                self.hidden[row, j] = z
                is_missing = is_outlier and self.stretch == 1
                self.shown[row, j] = -999.0 if is_missing else self.zeros[j] + self.units[j] * z
            if self.shape == PAIRS:  # the first half of each arm's row is the same user
                self.hidden[row, : self.d // 2] = self.hidden[0, : self.d // 2]
                self.shown[row, : self.d // 2] = self.shown[0, : self.d // 2]

    def draw_context(self, rng: np.random.Generator) -> Any:
        self.fill(rng)
        return self.shown[0]

    def set_means(self, x: Any) -> None:
        for arm in range(self.k):
            weights, hidden = self.weights[arm // self.rows], self.hidden[arm % self.rows]
            line = 0.0
            for j in range(self.d):
                partner = hidden[(j + self.d // 2) % self.d] if self.shape == PAIRS else 1.0
                line += weights[j] * hidden[j] * partner
            if self.shape == WAVES:
                line = self.signal * math.sin(2 * line / self.signal + arm // self.rows)
            score = self.base + weights[self.d] + (abs(line) if self.shape == FOLDS else line)
            self.means[arm] = 0.5 + 0.5 * math.tanh(score / 2) if self.link == 1 else score
        if self.link == 2:
            label = self.means.argmax()
            self.means.fill(0.0)
            self.means[label] = 1.0

    def pull(self, arm: int, noise: np.random.Generator) -> float:
        if self.link > 0:
            return 1.0 if noise.random() < self.means[arm] else 0.0
        return float(self.means[arm] + self.noises[arm] * noise.standard_normal())

    def advance(self) -> None:
        for model in range(len(self.weights) if self.drift > 0 else 0):
            for j in range(self.d):
                self.weights[model, j] += self.drift * self.rng.standard_normal()
        if self.switch_rate > 0 and self.rng.random() < self.switch_rate:
            self.draw_problem()

    def facts(self, horizon: int) -> dict[str, Any]:
        return super().facts(horizon) | {"changes": False} | self.told


class WithFeatures(WithContexts, gym_bandits.FeatureArms):
    def draw_context(self, rng: np.random.Generator) -> Any:
        self.fill(rng)
        return self.shown


def with_contexts(dice: Dice) -> Drawn:
    rng, d, has_rows = dice.rng, round(dice.between(0.8, 100)), dice.chance(0.15)
    k = round(dice.between(1.6, min(60, 60_000 / d**2)))
    steps = round(dice.between(500, min(30_000, max(2_000, 3e6 / (k * (d + 3) ** 2)))))
    columns, link = dice.one_of(0, 0, 1, 2, 3, 4 if d > 1 else 0), dice.one_of(0, 0, 0, 1, 1, 2)
    scale = dice.between(0.01, 1_000) if link == 0 and dice.chance(0.4) else 1.0
    signal = scale * (dice.between(0.3, 5) if link == 0 else dice.between(0.2, 3))
    sizes = rng.exponential(size=d) ** dice.one_of(0, 0, 1)
    unit = 1 / 3 if columns == 3 else dice.one_of(1.0, d**-0.5) if columns < 3 else d**-0.5
    is_raw, has_outliers = dice.chance(0.25), dice.chance(0.25)
    offset = scale * dice.one_of(0, 0, -1, 1) * dice.between(1, 100)
    recipe = {
        "columns": columns,
        "link": link,
        "sizes": signal * sizes / np.linalg.norm(sizes),
        "levels": signal * dice.one_of(0.0, 0.3, 1.0),
        "common": dice.one_of(0.0, 0.0, 1.0),
        "base": math.log(dice.between(0.01, 1)) if link == 1 else offset,
        "noises": scale * dice.between(1.5, 5) ** (rng.random(k) * dice.chance(0.25)),
        "units": 10 ** rng.uniform(-2, 3, d) if is_raw else np.full(d, unit),
        "outliers": dice.between(0.001, 0.03) if has_outliers else 0.0,
        "stretch": dice.one_of(1.0, 1.0, 30.0, 300.0),  # with 1, an outlier is shown as −999
    }
    recipe["zeros"] = recipe["units"] * rng.normal(0, 5, d) * is_raw
    kind, pace = f"contexts, {LINKS[link]}", (0.0, 0.0)
    told: dict[str, Any] = {"rewards": "bernoulli", "noise_std": 0.5} if link else {}
    if not is_raw and link < 2 and dice.chance(0.25):
        _, pace, told = changing(dice, steps, 2 * signal / math.sqrt(d), told)
        kind = "contexts that change"
        if "drift_std" in told:
            told["drift_std"] /= unit
    recipe["drift"], recipe["switch_rate"] = pace
    recipe["signal"], recipe["shape"] = signal, STRAIGHT
    kind = "arms with features" if has_rows else kind
    if not any(pace) and d <= 12 and dice.chance(0.5):  # more features would hide any shape
        recipe["shape"] = PAIRS if has_rows and d > 1 else dice.one_of(WAVES, FOLDS, PAIRS)
        kind = "users and items" if has_rows and d > 1 else "contexts, not linear"
    arms = {"k": k, "d": d, "recipe": recipe, "told": told}
    return kind, WithFeatures if has_rows else WithContexts, arms, steps
