"""A user's model means the same in a vector environment, whether it compiles or not."""

import copy
import math

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from vectors import pair, play_both

from gym_bandits import Arms, BanditEnv, BanditVectorEnv, ContextualArms

LEVEL = 1.0


class Steady(Arms):
    def draw_mean(self, arm):
        return self.rng.random()

    def pull(self, arm, noise):
        return self.means[arm] + noise.normal()


class Stateful(Steady):
    """Numbers that change type, a list, a new array, and samplers of every sort."""

    t = 0

    def __init__(self):
        self.tiredness, self.total, self.odd = [0] * self.k, 0, False

    def pull(self, arm, noise):
        self.tiredness[arm] += 0.5
        self.total += noise.beta(2, 3) + noise.integers(5) + noise.poisson(3) + noise.gamma(0.5)
        return self.total + self.tiredness[arm] + self.odd + noise.standard_normal()

    def advance(self):
        self.t, self.odd = self.t + 1, not self.odd
        self.means = self.means + self.rng.normal(size=self.k) + self.rng.integers(3) + self.t


class Shifts(ContextualArms):
    d = 2

    def draw_context(self, rng):
        return rng.random(2)

    def draw_available(self, rng):
        return np.arange(self.k) != rng.integers(self.k)

    def mean(self, arm, x):
        return arm * x[0]

    def pull(self, arm, noise):
        return self.means[arm] + noise.normal()


class Remembering(Steady):
    def __init__(self):
        self.last = None

    def pull(self, arm, noise):
        repeated, self.last = self.last == arm, arm
        return repeated + noise.normal()


class Keyed(Steady):
    def __init__(self):
        self.seen = {}

    def pull(self, arm, noise):
        self.seen[arm] = self.seen.get(arm, 0) + 1
        return self.seen[arm] + noise.normal()


class Surprising(Steady):
    """Late, and in one copy before the others, it does what the rows of an array cannot hold."""

    def __init__(self, way):
        self.way, self.t, self.large, self.items = way, 0, 2**40, [1.0]
        self.first, self.second = np.zeros(1), np.ones(1)

    def pull(self, arm, noise):
        self.t += 1
        self.first[0] += noise.random()
        if self.t > 120 and arm == 0:
            self.surprise()
        return self.second[0] + sum(self.items) + self.large % 7 + noise.normal()

    def surprise(self):
        if self.way == 0:
            self.large *= 2**30
        elif self.way == 1:
            self.items = [2.0, 3.0]
        elif self.way == 2:
            self.second = self.first
        elif self.way == 3:
            self.first = self.second = np.zeros(1)
        else:
            self.items[0] = math.nan


class Outward(Steady):
    bonus = 0.0

    def pull(self, arm, noise):
        return LEVEL + self.bonus + noise.normal()


def pair_of(model, n=8, limit=7, **kwargs):
    spec = EnvSpec("Own-v0", BanditEnv, max_episode_steps=limit, kwargs={"model": model})
    spec.vector_entry_point = BanditVectorEnv
    return pair(spec, n, **kwargs)


@pytest.mark.parametrize("resample", [False, True])
@pytest.mark.parametrize("model", [Stateful, Shifts])
def test_compiled_models(model, resample):
    ours, sync = pair_of(model, k=3, resample=resample)
    play_both(ours, sync, 20, seed=0)
    ours = copy.deepcopy(ours)
    play_both(ours, sync, 5)
    assert ours.engine == "compiled" and ours.envs and ours.engine == "python"
    play_both(ours, sync, 10)
    play_both(ours, sync, 3, seed=1)


@pytest.mark.parametrize(("model", "cause"), [(Remembering, "self.last"), (Keyed, "self.seen")])
def test_other_models_run_in_python_and_say_why(model, cause, caplog):
    ours, sync = pair_of(model, k=2)
    assert ours.engine == "python" and f"{model.__name__} runs in Python: {cause}" in caplog.text
    play_both(ours, sync, 10, seed=0)
    with pytest.raises(ValueError, match=f"cannot be compiled: {cause}"):
        BanditVectorEnv(model, 2, engine="compiled")


@pytest.mark.parametrize(
    ("way", "cause"), list(enumerate(["integer", "its length", "share memory", "share memory"]))
)
def test_python_takes_over_in_the_middle_of_a_step(way, cause, caplog):
    ours, sync = pair_of(Surprising, 3, 130, engine="compiled", k=4, way=way)
    play_both(ours, sync, 120, seed=0)
    assert ours.engine == "compiled"
    play_both(ours, sync, 20)
    assert ours.engine == "python" and cause in caplog.text


def test_an_error_has_pythons_message():
    ours, sync = pair_of(Surprising, 3, 130, engine="compiled", k=4, way=4)
    play_both(ours, sync, 120, seed=0)
    with pytest.raises(ValueError, match="pull returned nan for arm 0"):
        ours.step([1, 0, 1])


@pytest.mark.parametrize("change", ["global", "class attribute"])
def test_a_change_outside_the_model_counts(change, monkeypatch, caplog):
    ours, sync = pair_of(Outward)
    play_both(ours, sync, 3, seed=0)
    assert ours.engine == "compiled"
    if change == "global":
        monkeypatch.setitem(globals(), "LEVEL", 50.0)
    else:
        monkeypatch.setattr(Outward, "bonus", 50.0)
    assert play_both(ours, sync, 3)[0][1].min() > 40 and f"the {change}" in caplog.text


def test_registering(monkeypatch):
    monkeypatch.setattr(gym.envs.registration, "registry", {})
    entry_points = {"entry_point": BanditEnv, "vector_entry_point": BanditVectorEnv}
    gym.register("Steady-v0", **entry_points, max_episode_steps=2, kwargs={"model": Steady})
    play_both(*pair("Steady-v0", k=3), 5, seed=0)
