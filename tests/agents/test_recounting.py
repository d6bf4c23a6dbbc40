"""`Agent` counts each reward, so an agent that does so again is refused."""

import numpy as np
import pytest

from bandit_agents import Agent, argmax, check_agent
from gym_bandits import compare


class Plain(Agent):
    def __init__(self, k, seed=None):
        super().__init__(k, seed)
        self.n, self.q = np.zeros(k), np.zeros(k)

    def choose(self):
        return argmax(self.values, self.rng)


class Steps(Plain):
    def update(self, action, reward):
        self.values[action] += 0.1 * (reward - self.values[action])


class Averages(Plain):
    def update(self, action, reward):
        self.n[action] += 1
        self.values[action] += (reward - self.values[action]) / self.n[action]


class Counts(Plain):
    def update(self, action, reward):
        self.counts[action] += 1


class Ticks(Plain):
    def update(self, action, reward):
        self.t += 1


class Overwrites(Plain):
    def update(self, action, reward):
        self.q[action] += 0.6 * (reward - self.q[action])
        self.values[action] = self.q[action]


class Fades(Plain):
    def update(self, action, reward):
        self.values *= 0.99


@pytest.mark.parametrize(
    ("cls", "name"), [(Steps, "values"), (Averages, "values"), (Counts, "counts"), (Ticks, "t")]
)
def test_a_second_count_is_refused(cls, name):
    with pytest.raises(ValueError, match=f"self.{name} a second time"):
        compare("Bandit10-v0", [cls], runs=2, steps=40, engine="python")
    with pytest.raises(AssertionError, match=f"self.{name} a second time|{name} (is|are)"):
        check_agent(cls)


@pytest.mark.parametrize("cls", [Overwrites, Fades])
def test_other_changes_to_the_estimates_are_the_agents_own_affair(cls):
    assert len(compare("Bandit10-v0", [cls], runs=9, steps=200, engine="python", workers=1)) == 1


def test_the_compiled_engine_refuses_it_too():
    with pytest.raises(ValueError, match="a second time"):
        compare("Bandit10-v0", [Steps], runs=2, steps=40, engine="compiled")


def test_lists_in_place_of_the_base_arrays_are_refused():
    class Lists(Agent):
        def __init__(self, k):
            super().__init__(k)
            self.counts = [0] * k

    with pytest.raises(ValueError, match=r"replaces self\.counts"):
        Lists(3)
