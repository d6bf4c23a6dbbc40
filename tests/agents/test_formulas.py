"""Each rule against a hand calculation, a brute-force oracle or SciPy."""

import copy
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import optimize, special, stats
from support import assert_mean, drive, new_agent

from bandit_agents import make_agent
from bandit_agents.names import AGENTS
from bandit_agents.numerics.divergence import kl_upper_bound
from bandit_agents.numerics.selection import argmax, argmax_afresh
from bandit_agents.stationary.bayes_ucb import beta_upper_quantile
from bandit_agents.stationary.kl_ucb import LazyIndexAgent


def fed(spec, history, k=2, **facts):
    agent = make_agent(spec, k, 0, **facts)
    for arm, reward in history:
        agent.observe(arm, reward, probability=0.5)
    return agent


def divergence(p, q):
    return special.rel_entr(p, q) + special.rel_entr(1 - p, 1 - q)


@pytest.mark.parametrize(("step", "expected"), [(0.1, 4.6), (None, 1.0)])
def test_the_first_sample(step, expected):
    assert fed(f"greedy:initial=5,step_size={step}", [(0, 1)]).values[0] == approx(expected)


@given(st.lists(st.floats(-100, 100), min_size=1, max_size=40), st.floats(0.01, 1))
def test_estimates_are_the_mean_or_a_geometric_average(rewards, step):
    history = [(0, reward) for reward in rewards]
    weights = step * (1 - step) ** np.arange(len(rewards))[::-1]
    geometric = 3 * (1 - step) ** len(rewards) + weights @ rewards
    assert fed("greedy:initial=3", history).values[0] == approx(np.mean(rewards), abs=1e-9)
    assert fed(f"greedy:initial=3,step_size={step}", history).values[0] == approx(
        geometric, abs=1e-9
    )


@pytest.mark.parametrize(("step", "variance"), [(None, 4 / 60), (0.2, 0.2 * 4 / (2 - 0.2))])
def test_estimates_are_unbiased_with_the_known_variance(step, variance):
    rewards = np.random.default_rng(0).normal(1, 2, (60, 600))
    history = [(arm, reward) for row in rewards.tolist() for arm, reward in enumerate(row)]
    estimates = fed(f"greedy:step_size={step}", history, k=600).values
    assert_mean(estimates, 1)
    assert_mean((estimates - 1) ** 2, variance)


@pytest.mark.parametrize(
    ("decay", "at_50", "at_200"),
    [("inverse", 2 / 3, 1 / 3), ("exponential", math.exp(-0.5), math.exp(-2)), ("linear", 0.5, 0)],
)
def test_decay(decay, at_50, at_200):
    for t, chance in ((50, at_50), (200, at_200)):
        agent = fed(f"epsilon-greedy:epsilon=1,decay={decay},decay_steps=100", [(0, 1)] * t)
        assert_mean([agent.act() for _ in range(4_000)], chance / 2)


@pytest.mark.parametrize("offset", [0, 1_000])
def test_softmax_neither_overflows_nor_rescales(offset):
    agent = fed("softmax:temperature=1", [(0, offset), (1, offset + 2)])
    assert_mean([agent.act() for _ in range(10_000)], 0.8808)
    assert fed("softmax:temperature=1e-12", [(0, offset), (1, offset + 1e-3)]).act() == 1


def test_the_gradient_baseline_includes_the_current_reward():
    agent = fed("gradient:step_size=0.4", [(0, 2), (1, 4)])
    assert agent.preferences == approx([-0.2, 0.2])  # 0.4·(4 − 3)·½


@pytest.mark.parametrize(
    "name",
    [
        "ucb1",
        "ucb-tuned",
        "moss",
        "kl-ucb",
        "imed",
        "sliding-window-ucb",
        "discounted-ucb",
        "kalman",
    ],
)
def test_every_arm_is_tried_first(name):
    assert sorted(drive(new_agent(name, k=3), 3)) == [0, 1, 2]


@pytest.mark.parametrize(
    ("a", "b", "horizon", "exact"),
    [
        (1, 1, 10, 0.7029),
        (2, 1, 10, 0.8001),
        (1, 2, 10, 0.5001),
        (2, 2, 10, 0.6346),
        (1, 3, 10, 0.3796),
        (1, 1, 100, 0.8699),
    ],
)
def test_the_closed_form_is_near_the_published_gittins_index(a, b, horizon, exact):
    index = fed(f"beta-gittins:prior_alpha={a},prior_beta={b}", [], horizon=horizon).index(0)
    # An approximation, made for discounts near 1: at 0.9 it finds two thirds of the bonus.
    assert 0.6 < (index - a / (a + b)) / (exact - a / (a + b)) < 1.1


@given(st.floats(0, 0.999), st.floats(1e-7, 5))
def test_the_kl_bound_is_the_root(p, radius):
    top = 1 - 1e-15
    inside = divergence(p, top) > radius
    root = optimize.brentq(lambda q: divergence(p, q) - radius, p, top) if inside else 1
    assert kl_upper_bound(p, radius) == approx(root, abs=1e-7)


@given(st.floats(0.5, 1e5), st.floats(0.5, 1e5), st.floats(1e-8, 0.5))
def test_the_beta_quantile_is_scipys(a, b, tail):
    assert beta_upper_quantile(a, b, tail) == approx(stats.beta.isf(tail, a, b), abs=1e-7)


@pytest.mark.parametrize(
    "name", [n for n, cls in AGENTS.items() if LazyIndexAgent in getattr(cls, "__mro__", ())]
)
def test_lazy_agents_choose_as_if_they_solved_every_index(name):
    agent = new_agent(name, k=5)
    for _ in range(150):
        eager = copy.deepcopy(agent)  # solving would refresh what the lazy one remembers
        indices = [eager.index(arm) for arm in range(5)]
        assert indices[drive(agent, 1)[0]] == max(indices)


def test_posteriors():
    beta = fed("beta-thompson", [(0, 1), (0, 0.25)])
    assert_mean([beta.act() == 0 for _ in range(5_000)], 2.25 / 4)  # against a uniform draw
    normal = fed("gaussian-thompson:noise_std=2", [(0, 1), (0, 5)])  # N(1, 2/3)
    assert_mean([normal.act() == 0 for _ in range(5_000)], stats.norm.cdf(1 / math.sqrt(5 / 3)))


def test_exp3_does_not_overflow():
    agent = make_agent("exp3:gamma=0.1", 3, 0)
    agent.observe(0, 1.0, probability=1e-6)  # γ·G/k is 33,333
    assert_mean([agent.act() == 0 for _ in range(5_000)], 0.9333)


def test_explore_then_commit():
    actions = drive(make_agent("explore-then-commit:pulls=5", 3, 0), 60)
    assert np.bincount(actions[:15]).tolist() == [5, 5, 5]
    assert len(set(actions[15:])) == 1


def test_elimination_waits_for_the_intervals_to_part():
    agent = make_agent("successive-elimination", 2, 0)
    for _ in range(1_000):
        agent.observe(arm := agent.act(), arm)
    parted = next(n for n in range(1, 999) if 2 * math.sqrt(2 * math.log(160 * n * n) / n) < 1)
    assert agent.counts[0] in (parted - 1, parted)


@pytest.mark.parametrize("seed", range(5))
def test_glr_fires_when_a_search_of_every_split_does(seed):
    rewards = 1.0 * (np.random.default_rng(seed).random(400) < np.repeat([0.3, 0.7], 200))

    def fires(n):
        s, heads, mean = np.arange(1, n), rewards[: n - 1].cumsum(), rewards[:n].mean()
        tails = rewards[:n].sum() - heads
        evidence = s * divergence(heads / s, mean) + (n - s) * divergence(tails / (n - s), mean)
        return evidence.max() > math.log(n**1.5 * 20)

    first = next(n for n in range(2, 401) if fires(n))
    history = [(0, reward) for reward in rewards[:first]]
    assert fed("glr-kl-ucb", history, k=1, horizon=400).restarted_at == first


@given(st.lists(st.sampled_from([-math.inf, 0.0, 1.0, math.inf]), min_size=1, max_size=40))
def test_both_forms_of_argmax_agree(scores):
    rngs = [np.random.default_rng(1) for _ in range(2)]
    forms = argmax, argmax_afresh.compiled_as
    picks = [form(np.array(scores), rng) for form, rng in zip(forms, rngs, strict=True)]
    assert picks[0] == picks[1] and scores[picks[0]] == max(scores)
    assert rngs[0].random() == rngs[1].random()


@pytest.mark.parametrize("counts", [[0, 1, 7], [3, 2**16 - 1, 5], [0, 2**16, 10**9]])
@pytest.mark.parametrize("c", [0, 0.3])
def test_both_forms_of_ucb1_agree(counts, c):
    agent = fed(f"ucb1:c={c}", [], k=3)
    agent.counts[:], agent.values[:], agent.t = counts, [0.1, 0.2, 0.3], sum(counts)
    assert agent._arm_scores(None).tolist() == [agent.index(arm) for arm in range(3)]
