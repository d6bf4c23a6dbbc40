"""`action_probabilities` and `recommend`."""

import copy
import itertools
import math

import numpy as np
import pytest
from every_kind import build, context, every_agent, play
from pytest import approx
from scipy import stats

from bandit_agents import Agent, EpsilonGreedy, GaussianThompson, Greedy, make_agent
from bandit_agents.core import chances as sampling
from bandit_agents.core.comparing import differences
from bandit_agents.numerics.highest import chance_of_highest_pick, chance_of_highest_t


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


@pytest.mark.parametrize("seed", range(20))
def test_the_highest_pick_is_that_of_every_combination(seed):
    rng = np.random.default_rng(seed)
    scores = rng.choice([-np.inf, 0.0, 1.0, 2.0, np.inf], size=(rng.integers(1, 5), 3))
    shares, expected = rng.dirichlet(np.ones(3)), np.zeros(len(scores))
    for picks in itertools.product(range(3), repeat=len(scores)):
        picked = scores[range(len(scores)), picks]
        best = picked == picked.max()
        expected += shares[list(picks)].prod() * best / best.sum()
    assert chance_of_highest_pick(scores, shares) == approx(expected, abs=1e-12)


def test_a_crowd_of_tied_arms_shares_alike():
    assert make_agent("auto:delay=50", 3_000).action_probabilities() == approx(1 / 3_000)


@pytest.mark.parametrize("spec", ["auto:delay=30", "auto:delay=9,changes=true", "student-thompson"])
def test_late_auto_and_student_have_a_formula(spec):
    rng, mask = np.random.default_rng(0), [1, 0, 1, 1, 1]
    agent = make_agent(spec, 4, seed=0).fit(np.arange(40) % 4, rng.normal(size=40))
    agent.add_arm()
    if spec.startswith("student"):
        agent.fit([4, 4], [0.0, 0.1])
    stated = sampling.by_formula(agent, None, mask)
    seen = np.bincount([agent.act(available=mask) for _ in range(4_000)], minlength=5) / 4_000
    assert stated.max() < 0.9
    assert (np.abs(stated - seen) <= 4 * np.sqrt(stated * (1 - stated) / 4_000)).all()


def test_the_highest_t_is_the_integral():
    means, scales, freedoms = np.array([[0.0, 0.3, 0.31], [2.0, 0.1, 0.001], [4, 9, 5_000]])
    draws = [stats.t(*each) for each in zip(freedoms, means, scales, strict=True)]
    quantiles = (np.arange(20_000) + 0.5) / 20_000
    expected = [
        np.prod([b.cdf(a.ppf(quantiles)) for b in draws if b is not a], axis=0).mean()
        for a in draws
    ]
    assert chance_of_highest_t(means, scales, freedoms) == approx(expected, abs=3e-4)
