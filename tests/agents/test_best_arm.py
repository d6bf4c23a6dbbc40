import copy
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from bandit_agents import (
    Agent,
    RoundRobin,
    SequentialHalving,
    SuccessiveRejects,
    TopTwo,
    TrackAndStop,
    auto,
    check_agent,
    make_agent,
)
from bandit_agents.best_arm import AGENTS

BUDGETED = ["successive-rejects", "sequential-halving", "sequential-halving:keep=true"]
VARIANTS = [
    "top-two:adaptive=true",
    "top-two:rewards=bernoulli,tolerance=0.1",
    "track-and-stop:rewards=bernoulli",
    "track-and-stop:rewards=bounded,tolerance=0.1",
    "sequential-halving:keep=true",
]


def play(agent, means, steps, batch=1):
    """Pay each arm's mean, with no noise."""
    for _ in range(steps // batch):
        for arm in [agent.act() for _ in range(batch)]:
            agent.observe(arm, float(means[arm]))
    return agent


def told(agent, counts, means):
    for arm, (n, mean) in enumerate(zip(counts, means, strict=True)):
        for _ in range(n):
            agent.observe(arm, mean)
    return agent


def assert_shares(draws, expected):
    shares, expected = np.bincount(draws, minlength=len(expected)) / len(draws), np.array(expected)
    assert np.all(abs(shares - expected) <= 4 * np.sqrt(expected * (1 - expected) / len(draws)))


@pytest.mark.parametrize("spec", VARIANTS)
def test_variants_keep_the_contract_and_load(spec, short_checks):
    agent = make_agent(spec, 5, 0, horizon=100)
    check_agent(agent)
    play(agent, np.linspace(0, 1, 5), 30).save("agent.npz")
    loaded = Agent.load("agent.npz")
    assert loaded.reward_range == agent.reward_range
    assert [loaded.act() for _ in range(30)] == [agent.act() for _ in range(30)]


@pytest.mark.parametrize("spec", [*AGENTS, *VARIANTS])
def test_equal_arms_are_recommended_alike(spec):
    agents = (make_agent(spec, 3, seed, horizon=6) for seed in range(150))
    assert_shares([play(agent, [0, 0, 0], 6).recommend() for agent in agents], [1 / 3] * 3)


@pytest.mark.parametrize("name", AGENTS)
@pytest.mark.parametrize("steps", [0, 1, 9])
def test_action_probabilities_are_those_of_the_next_pull(name, steps, few_samples):
    agent = play(make_agent(name, 3, 0, horizon=30), [0, 1, 1], steps)
    twins = (copy.deepcopy(agent, {id(agent.rng): np.random.default_rng(s)}) for s in range(150))
    assert_shares([twin.act() for twin in twins], agent.action_probabilities())


def test_round_robin_takes_turns_before_any_reward():
    agent = RoundRobin(7, seed=0)
    first = [agent.act() for _ in range(7)]
    assert sorted(first) == list(range(7)) and [agent.act() for _ in range(14)] == 2 * first


@pytest.mark.parametrize(
    ("agent", "expected"),
    [
        # L = 107/60, so the quotas are ⌈1,000/(m·L)⌉; the last two share what is left.
        (SuccessiveRejects(5, 1_005), [113, 141, 187, 282, 282]),
        # Three rounds of 100 pulls, among 5, 3 and 2 arms.
        (SequentialHalving(5, 300), [20, 20, 53, 103, 104]),
        (SequentialHalving(8, 240, keep=True), [10] * 4 + [30] * 2 + [70] * 2),
    ],
)
def test_the_published_schedules(agent, expected):
    assert sorted(play(agent, range(agent.k), agent.horizon).counts) == expected


@pytest.mark.parametrize("spec", BUDGETED)
@given(k=st.integers(1, 40), budget=st.integers(1, 300), batch=st.sampled_from([1, 1, 7]))
def test_any_budget_finds_the_best_arm_tried(spec, k, budget, batch):
    means = np.random.default_rng(k).permutation(k) - 50
    agent = play(make_agent(spec, k, 0, horizon=budget), means, max(budget, batch), batch)
    tried = agent.counts > 0
    assert tried.sum() == min(k, agent.t)
    assert means[agent.recommend()] == means[tried].max()
    play(agent, means, 4 * k + 14, batch)  # past the budget, all arms take turns
    assert agent.recommend() == means.argmax()


@pytest.mark.parametrize(("keep", "expected"), [(False, 1), (True, 0)])
def test_halving_forgets_earlier_rounds_unless_told_to_keep_them(keep, expected):
    agent = play(SequentialHalving(4, 16, keep, seed=0), [9, 1, 0, 0], 8)
    assert play(agent, [0, 1, 5, 5], 8).recommend() == expected
    assert agent.predict([1.0], deterministic=True)[0] == expected


def test_a_dropped_arm_is_not_recommended():
    agent = play(SuccessiveRejects(3, 43, seed=0), [0, 1, 2], 30)
    assert play(agent, [0, -9, -8], 13).recommend() == 2


def test_a_budget_set_later_counts():
    agent = SuccessiveRejects(5, 10)
    agent.horizon = 1_005
    assert play(agent, range(5), 1_005).counts[0] == 113


@pytest.mark.parametrize("batch", [1, 500])
def test_track_and_stop_reaches_the_published_shares(batch):
    agent = play(TrackAndStop(4, "bounded", seed=0), [0.5, 0.45, 0.43, 0.4], 3_000, batch)
    assert agent.counts / 3_000 == pytest.approx([0.417, 0.390, 0.136, 0.057], abs=0.002)


def test_track_and_stop_never_gives_an_arm_up():
    agent = play(TrackAndStop(3, seed=0), [1, 0.99, -100], 900)
    assert agent.counts[2] == math.ceil(math.sqrt(900) - 3 / 2)


def test_track_and_stop_splits_the_pulls_among_tied_leaders():
    agent = play(TrackAndStop(3, "bernoulli", seed=0), [1, 0, 1], 401)
    assert agent.counts.tolist() == [191, 19, 191]


@pytest.mark.parametrize(
    ("parameters", "expected"),
    [
        ({}, [0.5, 0, 0.5]),
        ({"beta": 0.2}, [0.2, 0, 0.8]),
        ({"adaptive": True}, [0.1, 0, 0.9]),
    ],
)
def test_top_two_challenges_with_the_cheapest_rival_not_the_second_best(parameters, expected):
    agent = told(TopTwo(3, noise_std=0, seed=0, **parameters), [9, 100, 1], [1.0, 0.5, 0.0])
    assert_shares([agent.act() for _ in range(2_000)], expected)


@pytest.mark.parametrize("rewards", ["gaussian", "bounded"])
def test_tolerance_turns_top_two_to_the_rival_least_tried(rewards):
    for tolerance, expected in ((0, 1), (0.3, 2)):
        agent = TopTwo(3, rewards=rewards, tolerance=tolerance, seed=0)
        assert told(agent, [50, 50, 5], [0.5, 0.49, 0.4]).challenger(0) == expected


@pytest.mark.parametrize(
    ("parameters", "posterior"),
    [({"noise_std": 3}, stats.norm(0.25, 1.5)), ({"rewards": "bounded"}, stats.beta(2, 4))],
)
def test_top_two_draws_from_the_posterior(parameters, posterior):
    agent = told(TopTwo(1, seed=0, **parameters), [4], [0.25])
    assert stats.kstest([agent.draw(0) for _ in range(2_000)], posterior.cdf).pvalue > 0.001


@pytest.mark.parametrize("name", ["top-two", "track-and-stop"])
@given(
    history=st.lists(st.tuples(st.integers(0, 2), st.floats(0, 1)), max_size=30),
    tolerance=st.sampled_from([0, 1e-300, 1e-17, 0.1, 1 - 1e-16, 1, 1e100]),
    scale=st.sampled_from([None, 1e-200, 1, 1e120]),
)
def test_samplers_answer_on_any_history(name, history, tolerance, scale):
    rewards = "bounded" if scale is None else "gaussian"
    agent = make_agent(f"{name}:rewards={rewards},tolerance={tolerance}", 3, 0)
    for arm, reward in [(0, 0.0), (1, 0.0), (2, 1.0), *history]:
        agent.observe(arm, reward * (scale or 1))
        assert 0 <= agent.act() < 3


@pytest.mark.parametrize(
    ("facts", "expected"),
    [
        ({"goal": "confidence", "rewards": "bernoulli", "noise_std": None}, TopTwo),
        ({"goal": "confidence", "noise_std": None}, TrackAndStop),
        ({"goal": "budget", "noise_std": 2}, TopTwo),
        ({"goal": "budget", "noise_std": None}, SuccessiveRejects),
    ],
)
def test_auto_draws_from_a_posterior_only_where_it_knows_the_noise(facts, expected):
    agent = auto(5, 1_000, tolerance=0.1, **facts)
    assert type(agent) is expected and getattr(agent, "tolerance", 0.1) == 0.1
