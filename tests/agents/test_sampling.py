"""What a researcher's own rule can build on: `SamplingAgent` and `kl`."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import stats
from support import assert_same_numbers

from bandit_agents import ContextualAgent, SamplingAgent, WeightingAgent, check_agent, kl
from gym_bandits import compare

LINEAR = "Bandit10Linear-v0"


class Maillard(SamplingAgent):
    reward_range = (0, 1)

    def arm_chances(self):
        best, weights = self.values[self.available].max(), np.zeros(self.k)
        for arm in np.flatnonzero(self.available):
            n = self.counts[arm]
            weights[arm] = np.exp(-n * kl(self.values[arm], best)) if n else 1.0
        return weights / weights.sum()


def giving(chances):
    class Fixed(SamplingAgent):
        def arm_chances(self):
            return chances

    return Fixed(3, seed=0)


def test_the_chances_are_the_formulas_and_the_pulls_follow_them():
    agent = giving([0.1, 0.3, 0.6])
    assert agent.action_probabilities().tolist() == [0.1, 0.3, 0.6]
    assert agent.action_probabilities(available=[1, 1, 0]) == approx([0.25, 0.75, 0])
    arm, chance = agent.decide(available=[0, 1, 1])
    assert chance == approx(arm / 3)
    pulls = np.bincount([agent.act() for _ in range(4_000)])
    assert stats.chisquare(pulls, [400, 1_200, 2_400]).pvalue > 0.001


def test_it_keeps_the_contract_and_compiles():
    check_agent(Maillard, masks=True, slates=True)
    options = {"runs": 3, "steps": 200, "workers": 1}
    results = (
        compare("Bandit10Slate-v0", [Maillard], engine=e, **options) for e in ("python", "compiled")
    )
    assert_same_numbers(*(result["Maillard"] for result in results))


def test_with_a_context():
    class Follows(SamplingAgent, ContextualAgent):
        def arm_chances(self, x):
            return np.exp(x) / np.exp(x).sum()

    check_agent(Follows(2, 2), arm_features=False)
    options = {"runs": 2, "steps": 50, "env_kwargs": {"k": 2, "d": 2}}
    results = (compare(LINEAR, [Follows], engine=e, **options) for e in ("python", "compiled"))
    assert_same_numbers(*(result["Follows"] for result in results))
    assert Follows(2, 2).action_probabilities([0, math.log(3)]) == approx([0.25, 0.75])


@pytest.mark.parametrize(
    ("chances", "cause"),
    [
        ([1, 2, 3], "add up to 6"),
        ([0.5, 0.5], "must return 3 numbers"),
        (None, "must return 3 numbers"),
        ([1.5, -0.5, 0], "gave arm 1 the chance -0.5"),
        ([math.nan, 0.5, 0.5], "gave arm 0 the chance nan"),
    ],
)
def test_what_are_no_chances_is_refused(chances, cause):
    for call in (giving(chances).act, giving(chances).action_probabilities):
        with pytest.raises(ValueError, match=cause):
            call()


def test_a_late_reward_is_weighted_by_the_chance_that_its_pull_had():
    class Weighs(WeightingAgent):
        def __init__(self, k, seed=None):
            super().__init__(k, seed)
            self.weighted = np.zeros(k)

        def arm_chances(self):
            return np.array([0.6, 0.3, 0.1])

        def update(self, action, reward):
            self.weighted[action] += reward / self.chance_of_pull()

    check_agent(agent := Weighs(3, seed=0), masks=True, slates=True)
    first, second = agent.act(available=[0, 1, 1]), agent.act(available=[1, 0, 0])
    agent.observe(second, 1.0)
    agent.observe(first, 1.0)
    assert agent.weighted[[second, first]] == approx([1, {1: 4 / 3, 2: 4}[first]])


def test_a_mask_that_leaves_no_chance_is_refused():
    with pytest.raises(ValueError, match="no chance to any available arm"):
        giving([1, 0, 0]).act(available=[0, 1, 1])


RATES = st.sampled_from([0.0, 1.0]) | st.floats(1e-9, 1 - 1e-9)


@given(RATES, RATES)
def test_kl_is_scipys(p, q):
    assert kl(p, q) == approx(stats.entropy([p, 1 - p], [q, 1 - q]), abs=1e-12)


@pytest.mark.parametrize(("p", "q"), [(1.2, 0.5), (0.5, -0.1), (math.nan, 0.5)])
def test_kl_takes_only_rates(p, q):
    with pytest.raises(ValueError, match="two numbers from 0 to 1"):
        kl(p, q)
