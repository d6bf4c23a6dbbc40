"""Every reward model means the same compiled as in Python."""

import math

import numpy as np
import pytest
from support import assert_same_numbers

from gym_bandits import Arms, BanditEnv, ContextualArms, compare, env_from_labels

CYCLE = [[0.5, 0.7, 0.2], [0.3, 0.5, 0.9], [0.8, 0.1, 0.5]]
SMALL = {"runs": 40, "steps": 30, "workers": 1}


class Poisson(Arms):
    def draw_mean(self, arm):
        return 5 * self.rng.random()

    def pull(self, arm, noise):
        return noise.poisson(self.means[arm])


class Tiring(Arms):
    reward_range = (0, 1)

    def __init__(self, pace=0.9):
        self.pace, self.t = pace, 0

    def draw_mean(self, arm):
        return self.rng.random()

    def pull(self, arm, noise):
        paid = noise.random() < self.means[arm]
        self.means[arm] *= self.pace
        return paid

    def advance(self):
        self.t += 1
        if self.t % 7 == 0:
            self.means[0] = self.rng.random()


class Discounts(ContextualArms):
    d = 1

    def draw_context(self, rng):
        return rng.random(1)

    def mean(self, arm, x):
        return 1 - abs(x[0] - arm / self.k)

    def pull(self, arm, noise):
        return self.means[arm] + noise.normal()


class Listed(Discounts):
    def draw_context(self, rng):
        return [rng.random()]


class Spoiling(Poisson):
    def __init__(self, spoils_mean=False):
        self.t, self.spoils_mean = 0, spoils_mean

    def pull(self, arm, noise):
        self.t += 1
        if self.t == 2_000 and self.spoils_mean:
            self.means[1] = math.nan
            return 0.0
        return math.nan if self.t == 2_000 else self.means[arm] + noise.normal()


def labelled():
    return env_from_labels(np.random.default_rng(0).random((20, 3)), np.arange(20) % 3, passes=2)


@pytest.mark.parametrize(
    ("env", "kwargs"),
    [
        ("Bandit10Drifting-v0", {"noise_std": [0.1, 3]}),
        ("Bandit10Switching-v0", {"schedule": [(0, [1, 0]), (9, [0, 1]), (20, [1, 0])]}),
        ("Bandit10Duelling-v0", {"preferences": CYCLE}),
        (labelled, {}),
        (Poisson, {}),
        (Tiring, {"k": 3}),
        (Discounts, {}),
        (Listed, {}),
    ],
)
def test_the_engines_agree(env, kwargs):
    """Each id as it comes is in `test_engines`."""
    plain, compiled = (
        compare(env, ["random"], env_kwargs=kwargs, engine=engine, **SMALL)["random"]
        for engine in ("python", "compiled")
    )
    assert (plain.engine, compiled.engine) == ("python", "compiled")
    assert_same_numbers(plain, compiled)
    assert len(set(compiled.total_reward)) > 3


@pytest.mark.parametrize("engine", ["python", "compiled"])
@pytest.mark.parametrize(
    ("mean", "message"), [(False, "pull returned nan"), (True, "arm 1 is nan")]
)
def test_a_late_nan_is_an_error(engine, mean, message):
    env = BanditEnv(Spoiling, spoils_mean=mean)
    with pytest.raises(ValueError, match=message):
        compare(env, ["random"], runs=1, steps=2_000, engine=engine, workers=1)
