"""Regressions that forget, and one regression for arms that have features."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from bandit_agents import (
    Agent,
    LinearEpsilonGreedy,
    LinearThompson,
    LinUCB,
    LogisticThompson,
    LogisticUCB,
)

CLASSES = [LinUCB, LinearThompson, LinearEpsilonGreedy, LogisticUCB, LogisticThompson]


def solved(rows, rewards, weights, ridge, at):
    """Return θ̂·x and xᵀA⁻¹x by the normal equations."""
    inverse = np.linalg.inv(ridge * np.eye(rows.shape[1]) + rows.T * weights @ rows)
    return at @ inverse @ (rows.T * weights @ rewards), np.einsum("...i,ij,...j", at, inverse, at)


@given(seed=st.integers(0, 2**32), discount=st.sampled_from([1, 0.99, 0.5]))
def test_each_arms_past_fades_at_every_reward(seed, discount):
    luck = np.random.default_rng(seed)
    arms, rewards, rows = luck.integers(2, size=40), luck.normal(size=40), luck.normal(size=(40, 3))
    agent = LinUCB(2, 3, ridge=2, intercept=False, discount=discount).fit(arms, rewards, rows)
    ages = discount ** np.arange(40.0)[::-1]
    expected = [solved(rows, rewards, ages * (arms == arm), 2, rows[0]) for arm in range(2)]
    assert np.array(agent.beliefs(rows[0])) == approx(np.transpose(expected))


@given(seed=st.integers(0, 2**32), discount=st.sampled_from([1, 0.9]))
def test_one_model_serves_any_number_of_rows(seed, discount):
    luck, agent = np.random.default_rng(seed), LinUCB(4, 3, discount=discount, seed=0)
    chosen, rewards = [], luck.normal(size=30)
    for reward in rewards:
        rows = luck.normal(size=(luck.integers(1 if chosen else 2, 9), 3))
        agent.observe(arm := agent.act(rows), reward)
        chosen.append([*rows[arm], 1])
    rows = luck.normal(size=(7, 3))
    ages, at = discount ** np.arange(30.0)[::-1], np.column_stack([rows, np.ones(7)])
    means, variances = solved(np.array(chosen), rewards, ages, 1, at)
    assert np.array(agent.beliefs(rows)) == approx(np.array([means, variances]))
    assert agent.rank(rows, n=7) == np.argsort(-means - np.sqrt(variances)).tolist()


def test_thompson_sampling_draws_one_theta_for_all_rows():
    """Under the prior, θ·x is highest for 2 or for −1, half the time each, and never for 1."""
    agent, rows = LinearThompson(3, 1, intercept=False, seed=0), [[2.0], [1.0], [-1.0]]
    shares = np.bincount([agent.act(rows) for _ in range(2_000)], minlength=3) / 2_000
    for chances in (shares, agent.action_probabilities(rows)):
        assert chances[1] == 0 and chances[0] == approx(0.5, abs=4 * 0.5 / math.sqrt(2_000))


@pytest.mark.parametrize("cls", CLASSES)
def test_a_new_item_is_judged_by_its_features(cls):
    luck, agent = np.random.default_rng(0), cls(1_000_000, 2, seed=0)
    rows, arms = luck.normal(size=(200, 3, 2)), luck.integers(3, size=200)
    agent.fit(arms, rows[np.arange(200), arms, 0] > 0, rows)
    assert agent.recommend([[0, 1], [-1, 0], [0, 0], [3, 0], [1, 0]]) == 3
    assert agent.theta.shape == (1, 3)
    with pytest.raises(ValueError, match="a row of features for each arm"):
        agent.act([1, 2])


@pytest.mark.parametrize("cls", CLASSES)
def test_a_fading_model_for_all_arms_is_saved(cls):
    rows, agent = np.random.default_rng(0).normal(size=(40, 3, 2)), cls(3, 2, discount=0.9, seed=0)
    agent.fit([0, 1] * 10, [0, 1] * 10, rows[:20]).save("agent.npz")
    loaded = Agent.load("agent.npz")
    for x in rows[20:]:
        arm = agent.act(x)
        assert arm == loaded.act(x)
        for each in (agent, loaded):
            each.observe(arm, float(x[arm, 0] > 0))


@pytest.mark.parametrize("size", [1, 1e9])
def test_a_long_run_stays_sound_when_a_feature_is_always_0(size):
    """Without a ridge that stays, that feature's variance would grow as 2^t, and overflow."""
    luck, agent = np.random.default_rng(0), LinUCB(1, 3, intercept=False, discount=0.5)
    for x in luck.normal(size=1_500) * size:
        agent.observe(0, 2 * x / size, [x, x, 0])
    assert np.ravel(agent.beliefs(np.array([0.0, 0, 1]))) == approx([0, 1])
    mean, variance = agent.beliefs(np.array([size, size, 0.0]))
    assert 0 < mean[0] <= 2 + 1e-6 and 0 < variance[0] < math.inf
