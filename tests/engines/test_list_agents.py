"""First agents, which keep lists and score arms in list comprehensions."""

import math

import numpy as np
import pytest
from support import GAUSSIAN, assert_same_numbers

from bandit_agents import Agent, argmax
from gym_bandits import compare

pytestmark = pytest.mark.usefixtures("always_compiling")

PRIORS = [0.0] * 10


def run(agent, **options):
    return compare(GAUSSIAN, {"own": agent}, runs=20, steps=300, workers=1, **options)["own"]


class UCB(Agent):
    def __init__(self, k, seed=None):
        super().__init__(k, seed)
        self.pulls = [0] * k
        self.totals = [0] * k

    def choose(self):
        for arm in range(self.k):
            if self.pulls[arm] == 0:
                return arm
        t = sum(self.pulls)
        scores = [
            self.totals[a] / self.pulls[a] + math.sqrt(2 * math.log(t) / self.pulls[a])
            for a in range(self.k)
        ]
        return argmax(scores, self.rng)

    def update(self, action, reward):
        self.pulls[action] += 1
        self.totals[action] += reward


class TieBreaker(Agent):
    def __init__(self, k, seed=None):
        super().__init__(k, seed)
        self.n = [0 for _ in range(k)]
        self.q = [0 for _ in range(k)]

    def choose(self):
        if self.rng.random() < 0.1:
            return int(self.rng.integers(0, len(self.q)))
        best = max(self.q)
        ties = [i for i, v in enumerate(self.q) if v == best]
        return self.rng.choice(ties)

    def update(self, action, reward):
        self.n[action] = self.n[action] + 1
        n = self.n[action]
        self.q[action] = ((n - 1) / n) * self.q[action] + (1 / n) * reward


class Thompson(Agent):
    def __init__(self, k, seed=None):
        super().__init__(k, seed)
        self.wins = [0] * k
        self.losses = [0] * k

    def choose(self):
        samples = [self.rng.beta(a + 1, b + 1) for a, b in zip(self.wins, self.losses)]  # noqa: B905
        return int(np.argmax(samples))

    def update(self, action, reward):
        if reward > 0:
            self.wins[action] += 1
        else:
            self.losses[action] += 1


class Softmax(Agent):
    def __init__(self, k, seed=None):
        super().__init__(k, seed)
        self.q, self.chances = [0.0] * k, [0] * k

    def policy(self):
        weights = [math.exp(q / 0.3) for q in self.q]
        total = sum(weights)
        return [weight / total for weight in weights]

    def choose(self):
        self.chances = self.policy()
        return self.rng.choice(range(self.k), p=self.chances)

    def update(self, action, reward):
        q = self.q
        q[action] += 0.1 * (1 - self.chances[action]) * (reward - q[action])


class StartsAtRandom(TieBreaker):
    def __init__(self, k, seed=None):
        super().__init__(k, seed)
        self.q = [self.rng.random() for _ in range(k)]


class ByHand(Agent):
    def __init__(self, k, seed=None):
        super().__init__(k, seed)
        self.tried = [False] * k

    def choose(self):
        if False in self.tried:
            return self.tried.index(False)
        scores = [0] * self.k
        for arm in range(self.k):
            scores[arm] = math.floor(self.values[arm]) + 1 / math.ceil(self.counts[arm] / 20)
        best, leaders = -math.inf, []
        for arm, score in enumerate(scores):
            if score > best:
                best, leaders = score, [arm]
            elif score == best:
                leaders.append(arm)
        return leaders[self.rng.integers(len(leaders))]

    def update(self, action, reward):
        self.tried[action] = True


@pytest.mark.parametrize("agent", [UCB, TieBreaker, Thompson, Softmax, StartsAtRandom, ByHand])
def test_they_compile_and_agree_with_python(agent):
    assert_same_numbers(run(agent, engine="compiled"), run(agent, engine="python"))


class TwoNames(Agent):
    def __init__(self, k, seed=None):
        super().__init__(k, seed)
        self.read, self.written = self.make(k)

    def make(self, k):
        return [[0.0] * k] * 2

    def choose(self):
        return argmax(self.read, self.rng)

    def update(self, action, reward):
        self.written[action] = reward


class JoinsThemLate(TwoNames):
    def make(self, k):
        return [0] * k, [0] * k

    def choose(self):
        if self.t == 250:
            self.read = self.written
        return argmax(self.read, self.rng)


def test_two_attributes_can_become_one_list():
    assert_same_numbers(run(JoinsThemLate, engine="compiled"), run(JoinsThemLate, engine="python"))


class KeepsAGlobal(TwoNames):
    def make(self, k):
        return PRIORS, [0.0] * k


class ChangesAnArgument(JoinsThemLate):
    def note(self, rewards, action, reward):
        rewards[action] = reward

    def update(self, action, reward):
        self.note(self.written, action, reward)


@pytest.mark.parametrize(
    ("agent", "reason"),
    [
        (TwoNames, "self.read shares memory with self.written"),
        (KeepsAGlobal, "self.read is a list that all runs share"),
        (ChangesAnArgument, "a list can be changed or kept only where it is made"),
    ],
)
def test_a_list_that_others_may_change_runs_in_python(agent, reason):
    assert reason in run(agent).note
