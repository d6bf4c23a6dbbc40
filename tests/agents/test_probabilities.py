"""`action_probabilities` and `recommend`."""

import copy
import math

import numpy as np
import pytest
from every_kind import build, context, every_agent, play
from pytest import approx

from bandit_agents import Agent, EpsilonGreedy, GaussianThompson, Greedy, make_agent
from bandit_agents.core import chances as sampling
from bandit_agents.core.comparing import differences


@every_agent
def test_probabilities_are_the_shares_of_next_actions(name, few_samples):
    agent = build(name, k=3)
    play(agent, 8)
    before, x = copy.deepcopy(agent), context(agent)
    stated = agent.action_probabilities(*x)
    agent.recommend(*x)
    assert not differences(agent, before)
    assert agent.rng.bit_generator.state == before.rng.bit_generator.state
    seen, rng = np.zeros_like(stated), np.random.default_rng(1)
    for _ in range(100):
        seen[sampling._copy(agent, rng).act(*x)] += 1 / 100
    between = (seen + stated) / 2
    error = np.sqrt(np.abs(between * (1 - between)) * (1 / 100 + 1 / 300))
    assert stated.sum() == approx(1) and (np.abs(stated - seen) <= 4 * error + 1e-9).all()


@pytest.mark.parametrize(
    ("spec", "history", "expected"),
    [
        ("random", [(0, 1)], [0.5, 0.5]),
        ("greedy", [(0, -1)], [0, 0.5, 0.5]),
        ("epsilon-greedy:epsilon=0.3", [(0, 1), (2, 1)], [0.45, 0.1, 0.45]),
        ("epsilon-greedy:epsilon=1,decay=inverse,decay_steps=1", [(0, 1)], [0.75, 0.25]),
        ("softmax:temperature=1", [(1, math.log(3))], [0.25, 0.75]),
        ("ucb1", [(1, 9)], [0.5, 0, 0.5]),
        ("kl-ucb", [(0, 0.5), (1, 0), (2, 0.5)], [0.5, 0, 0.5]),
        ("gaussian-thompson:prior_std=none", [(0, 1)], [0, 0.5, 0.5]),
    ],
)
def test_ties_share_their_chance(spec, history, expected):
    agent = make_agent(spec, len(expected))
    for arm, reward in history:
        agent.observe(arm, reward)
    assert agent.action_probabilities() == approx(expected, abs=1e-9)


def test_thompson_gives_the_posterior_chance_whatever_it_has_drawn_ahead():
    agent = make_agent("beta-thompson", 2, seed=0)
    agent.observe(0, 1.0)
    agent.act()
    assert agent.action_probabilities() == approx([2 / 3, 1 / 3], abs=0.02)


class NeverFirst(EpsilonGreedy):
    def choose(self):
        return max(1, super().choose())


class Moody(EpsilonGreedy):
    def exploration(self):
        return float(self.rng.random() < 0.5)


class Cautious(GaussianThompson):
    def index(self, arm):
        return -self.variances[arm]


class Wanders(Agent):
    place = 0

    def choose(self):
        self.place = (self.place + self.rng.integers(2)) % self.k
        return self.place


@pytest.mark.parametrize(
    ("agent", "expected"),
    [
        (NeverFirst(3, epsilon=1), [0, 2 / 3, 1 / 3]),
        (Moody(3), [2 / 3, 1 / 6, 1 / 6]),
        (Cautious(3), [1, 0, 0]),
        (Wanders(3), [0.5, 0.5, 0]),
    ],
    ids=repr,
)
def test_a_subclass_gets_the_chances_of_its_own_rule(agent, expected, few_samples):
    agent.observe(0, 1.0)
    assert agent.action_probabilities() == approx(expected, abs=4 * math.sqrt(0.25 / 300))


def test_a_recommendation_follows_the_estimates():
    class Contrary(Greedy):
        def estimates(self):
            return -self.values

    plain, contrary = Greedy(3, initial=9), Contrary(3, initial=9)
    for agent in (plain, contrary):
        agent.observe(1, 2.0)
        agent.observe(2, 1.0)
    assert (plain.recommend(), contrary.recommend()) == (1, 2)


def test_tied_recommendations_favour_no_arm():
    shares = np.bincount([Greedy(3, seed=seed).recommend() for seed in range(900)])
    assert np.abs(shares - 300).max() <= 4 * math.sqrt(200)


def test_an_eliminated_arm_is_never_recommended():
    agent = make_agent("successive-elimination", 2)
    for arm, reward in [(0, 0.0), (1, 10.0), (1, -99.0)]:
        agent.observe(arm, reward)
    assert agent.recommend() == 1
