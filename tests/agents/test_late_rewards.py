"""A late reward is weighted by the probabilities of the time of its pull."""

import collections

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import BERNOULLI, SAMPLES, assert_mean

from bandit_agents import Agent, Exp3, GradientBandit, make_agent
from bandit_agents.core import weighting
from gym_bandits import compare

SPECS = {"exp3": "gains", "tsallis-inf": "losses", "gradient:baseline=false": "preferences"}
every_rule = pytest.mark.parametrize("spec", SPECS)


def assert_weighted(agent, spec, arm, reward, p, **chance):
    state = getattr(agent, SPECS[spec])
    before, pulled = state.copy(), np.arange(agent.k) == arm
    agent.observe(arm, reward, **chance)
    expected = {
        "gains": pulled * reward / p[arm],
        "losses": pulled * (1 - reward) / p[arm],
        "preferences": 0.1 * reward * (pulled - p),
    }
    assert np.abs(state - before - expected[SPECS[spec]]).max() < 1e-9


def pulled(agent):
    return agent.act(), agent.rng.random(), agent.probabilities


@every_rule
@settings(max_examples=10)
@given(delay=st.integers(0, 30), batch=st.integers(1, 9), seed=st.integers(0, 99))
def test_rewards_in_order(spec, delay, batch, seed):
    agent, waiting = make_agent(spec, 3, seed), collections.deque()
    for step in range(80):
        waiting.append(pulled(agent))
        while step % batch == 0 and len(waiting) > delay:
            assert_weighted(agent, spec, *waiting.popleft())


@every_rule
def test_out_of_order_each_arm_pays_its_oldest_pull(spec):
    agent = make_agent(spec, 3, 0)
    waiting = [pulled(agent) for _ in range(20)]
    for _ in range(150):
        arm = waiting[agent.rng.integers(20)][0]
        assert_weighted(agent, spec, *waiting.pop([pull[0] for pull in waiting].index(arm)))
        waiting.append(pulled(agent))


@every_rule
def test_a_pull_older_than_the_memory_needs_its_chance(spec, monkeypatch):
    monkeypatch.setattr(weighting, "MAX_PULLS", 32)
    monkeypatch.setattr(weighting, "MAX_PULLS_FOR_ALL_ARMS", 32)
    agent = make_agent(spec, 50, 0)
    arm, reward, p = pulled(agent)
    for _ in range(32):
        agent.act(available=np.arange(50) != arm)
    with pytest.raises(ValueError, match="probability="):
        agent.observe(arm, reward)
    assert_weighted(agent, spec, arm, reward, p, probability=p[arm])


@every_rule
def test_an_overtaken_pull_keeps_its_probabilities_in_a_file(spec):
    agent = make_agent(spec, 50, 0)
    first = pulled(agent)
    for _ in range(5):
        assert_weighted(agent, spec, *pulled(agent))
    agent.save("agent.npz")
    assert_weighted(Agent.load("agent.npz"), spec, *first)


@pytest.mark.parametrize("spec", ["exp3", "tsallis-inf"])
def test_a_file_that_noted_no_pulls_still_takes_their_rewards(spec):
    agent = Agent.load(SAMPLES / "agents-v1" / f"{spec}.npz")
    assert_weighted(agent, spec, 1, 0.25, agent.probabilities)


@pytest.mark.parametrize("options", [{}, {"delay": 3}, {"feedback_every": 7}])
def test_an_observe_without_a_probability_is_exact_while_rewards_keep_their_order(options):
    class Plain(Exp3):
        def observe(self, action, reward):
            super().observe(action, reward)

    found = compare(BERNOULLI, [Plain, "exp3"], runs=2, steps=60, engine="python", **options)
    assert found["Plain"].total_reward.tolist() == found["exp3"].total_reward.tolist()


def test_regret_is_that_of_a_simulator_that_knows_each_pull():
    arms, spec = {"means": [0.7, 0.5, 0.5]}, "tsallis-inf"
    found = compare(BERNOULLI, [spec], runs=500, steps=3_000, delay=100, env_kwargs=arms, workers=1)
    assert_mean(found[spec].final_regret, 63, 1)


def test_the_memory_shrinks_with_many_arms():
    assert GradientBandit(1_000_000)._pull_chances.nbytes <= 2**25
