"""The Gaussian process against its textbook formula, and the two agents that use it."""

import math
import pickle
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from sklearn.datasets import make_moons

from bandit_agents import AdaptiveLinUCB, Agent, BlendedUCB, KernelUCB, auto, check_agent
from bandit_agents.auto.contexts.blended import tolerated_variance, trust
from bandit_agents.numerics import kernels, process
from bandit_agents.numerics.process import Processes

BOTH = pytest.mark.parametrize("cls", [KernelUCB, BlendedUCB])


@pytest.fixture
def small(monkeypatch):
    """An arm is full at 40 rows, and they are factored 16 at a time."""
    monkeypatch.setattr(process, "_MOST_ROWS", 40)
    monkeypatch.setattr(process, "_BLOCK", 16)


def share_right(agent, contexts, means, noise=0.0):
    """Return the share of the later half of the pulls that were of the best arm."""
    luck, hits = np.random.default_rng(0), []
    for x, row in zip(contexts, means, strict=True):
        agent.observe(arm := agent.act(x), row[arm] + noise * luck.normal())
        hits.append(row[arm] == row.max())
    return np.mean(hits[len(hits) // 2 :])


def gram(u, v):
    distances = np.sqrt(((u[:, None] - v) ** 2).sum(axis=2) + 1e-6)
    return 0.3 + 2 * u @ v.T + 2 * (u @ v.T) ** 2 + np.exp(-2 * distances)


def test_predictions_are_the_textbooks_before_and_after_rows_are_merged(small):
    luck, agent = np.random.default_rng(0), KernelUCB(2, 3)
    for _ in range(6):
        contexts = luck.normal(5, [1, 10, 0.1], size=(27, 3))
        agent.fit(luck.integers(2, size=27), np.sin(contexts[:, 0]), contexts)
        held, x = agent._processes, luck.normal(5, [1, 10, 0.1], size=(1, 3))
        for arm, (mean, variance) in enumerate(zip(*held.predict(x, 0.25), strict=True)):
            n, (centre, gain) = held.sizes[arm], held.units[arm]
            u, at = (
                held.shrinks[arm] * np.clip((rows - centre) * gain, -4, 4)
                for rows in (held.contexts[arm, :n], x)
            )
            noisy = gram(u, u) + np.diag(held.noises[arm] / held.counts[arm, :n])
            k = gram(at, u)[0]
            weights = np.linalg.solve(noisy, k)
            assert mean == approx(0.25 + weights @ (held.rewards[arm, :n] - 0.25), abs=1e-3)
            assert variance == approx(held.signals[arm] * (gram(at, at).item() - weights @ k), 1e-3)
    assert held.sizes.max() < 40 < agent.counts.min()


def test_the_score_is_the_mean_plus_alpha_deviations():
    """Arm 0 has paid more, and arm 1 is unknown, so some α makes them equal."""
    agent = KernelUCB(2, 1).fit([0] * 20, [0, 0, 1, 1] * 5, [[0], [0], [1], [1]] * 5)
    variances = agent._processes.predict(np.ones((1, 1)), 0.5)[1]
    lead = -np.diff(agent.estimates([1])).item()
    even = lead / (0.5 * np.diff(np.sqrt(variances)).item())  # the rewards' deviation is 0.5
    for factor, arm in (0.99, 0), (1.01, 1):
        agent.alpha = factor * even
        assert agent.act([1]) == arm


def test_the_nearest_rows_merge_by_wards_measure():
    """The first two are nearest, but heavy: 1²·(10·10/20) is more than 2²·(1·3/4)."""
    points = np.array([[0.0], [1], [10], [12]])
    rows, counts = np.column_stack([points, [0, 1, 4, 8]]), np.array([10.0, 10, 1, 3])
    rows, counts = kernels.merged(points, rows, counts, 3)
    assert (rows.tolist(), counts.tolist()) == ([[0, 0], [1, 1], [11.5, 7]], [10, 10, 4])


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 3), st.integers(1, 9)), min_size=4, max_size=30))
def test_merging_keeps_the_sums_and_frees_its_share_even_of_equal_rows(cells):
    points, counts = np.array(cells, float).T
    rows, wanted = np.column_stack([points, np.arange(len(cells))]), (len(cells) + 1) // 2
    left, weights = kernels.merged(points[:, None], rows, counts, wanted)
    assert len(left) == wanted and weights.sum() == counts.sum()
    assert weights @ left == approx(counts @ rows)


def test_evidence_and_its_variances():
    """With K = 3, noise 2/2 and y = 8, the fit is 6. Its square over K is 12; the error is 2."""
    found = kernels.evidence(np.array([[0.5]]), np.array([4.0]), 2.0, np.array([2.0]))
    assert found.tolist() == [12, 2 * 2**2, 0.75, 0.25]
    # Signal (60/2 + 30)/(10 + 30), and noise (54/2 + 3)/(20 + 30).
    assert kernels.likelier_variances(np.array([60, 54, 10, 20]), 2) == approx((1.5, 0.6 / 1.5))
    assert kernels.likelier_variances(np.array([60, 0, 10, 900]), 2) == approx((1.5, 0.05))


def test_a_full_agent_stays_its_size_and_goes_on_learning(small):
    luck, agent, sizes = np.random.default_rng(0), KernelUCB(1, 1), []
    for _ in range(2):
        x = luck.integers(2, size=600)
        agent.fit([0] * 600, x + luck.normal(size=600), x[:, None])
        sizes.append(len(pickle.dumps(agent._processes)))
    assert sizes[0] == sizes[1]
    # The 40 rows that it can hold would leave an error of 0.22.
    assert [agent.estimates([x])[0] for x in (0, 1)] == approx([0, 1], abs=3 / math.sqrt(600))
    agent.fit([0] * 50, [-5] * 50, [[3]] * 50)
    assert agent.estimates([3])[0] == approx(-5, abs=0.2)


def test_a_discount_follows_a_change(small):
    for discount, expected in (1, 0.2), (0.97, 1):
        agent = KernelUCB(1, 1, discount=discount).fit(
            [0] * 750, [0] * 600 + [1] * 150, [[0]] * 750
        )
        assert agent.estimates([0])[0] == approx(expected, abs=0.02)


def test_added_arms_share_the_rows_that_there_were():
    held, luck = Processes(1, 1), np.random.default_rng(0)
    held.shrinks[:], held.units[:, 1] = 1, 1
    for x in luck.normal(size=(300, 1)):
        held.add(0, x, abs(x[0]), 0.0)
    for _ in range(63):
        held.add_arm()
    assert held.whiteners.size <= 640**2 and held.counts[0, : held.sizes[0]].sum() == 300
    assert held.predict(np.ones((1, 1)), 7.0)[0][:2] == approx([1, 7], abs=0.1)


@BOTH
def test_two_moons_in_any_units_then_a_third_arm_and_a_file(cls, small):
    contexts, labels = make_moons(800, noise=0.1, random_state=0)
    means, contexts = np.eye(3)[labels], contexts * [1e-3, 1e4] + 50
    means[400:, 2] = 2 * (contexts[400:, 0] < 50)
    agent = cls(2, 2, seed=0)
    assert share_right(agent, contexts[:400], means[:400, :2]) > 0.95  # a line gets 0.88
    agent.add_arm()
    agent.save("agent.npz")
    shares = [share_right(a, contexts[400:], means[400:]) for a in (agent, Agent.load("agent.npz"))]
    assert shares[0] == shares[1] > 0.9


@BOTH
def test_a_sorted_log_teaches_as_much(cls, small):
    x = np.linspace(-1, 1, 1_000)
    agent = cls(1, 1).fit([0] * len(x), abs(x), x[:, None])
    assert [agent.estimates([x])[0] for x in (-0.9, -0.3, 0.5)] == approx([0.9, 0.3, 0.5], abs=0.05)


@BOTH
@pytest.mark.parametrize(("kinds", "noise"), [(2, 0), (3, 0), (3, 0.2)])
def test_users_beside_items(cls, kinds, noise):
    """Each kind of user likes one item. A line fits the first few rewards, and is sure of it."""
    one_hot = np.eye(kinds)
    for seed in range(4):
        users = np.random.default_rng(seed).integers(kinds, size=100)
        contexts = [np.hstack([one_hot[[user] * kinds], one_hot]) for user in users]
        assert share_right(cls(kinds, 2 * kinds, seed=seed), contexts, one_hot[users], noise) > 0.9


@BOTH
def test_the_contract_with_arm_features(cls):
    check_agent(cls(3, 2), masks=True, arm_features=True)


EXTREMES = st.sampled_from([0.0, 1.0, -1.0, 1e-300, 1e-60, 0.1, 1e9, -999.0, 1e50, -1e50])


@BOTH
@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.lists(st.tuples(EXTREMES, EXTREMES, EXTREMES), min_size=1, max_size=12), st.booleans())
def test_no_value_makes_it_fail(cls, rows, has_features):
    agent = cls(2, 2, seed=0)
    with np.errstate(over="raise", invalid="raise", divide="raise"):
        for *x, reward in rows * 3:
            x = [x, x[::-1]] if has_features else x
            agent.observe(agent.act(x), reward)
            assert np.isfinite(agent.estimates(x)).all()


def test_trust_stretches_the_best_weight():
    # The doubt adds 6·2 to the 8.
    assert [trust(gain, 8, 2, 0) for gain in (-5, 2, 7, 12, 30)] == approx([0, 0, 0.5, 1, 1])
    assert trust(-5, 8, 2, guess=1) == approx(0.5)


@pytest.mark.parametrize("rewards", ["gaussian", "bounded"])
def test_auto_finds_out_how_far_the_truth_is_linear(rewards):
    x = np.random.default_rng(0).uniform(-1, 1, size=400)
    noise = np.random.default_rng(1).uniform(-0.1, 0.1, size=400)
    for truth, expected in (lambda x: 0.5 + 0.2 * x, 0), (lambda x: 0.15 + 0.7 * abs(x), 1):
        agent = auto(1, rewards=rewards, d=1).fit([0] * 400, truth(x) + noise, x[:, None])
        assert agent.nonlinearity == approx(expected, abs=0.2)
        assert [agent.estimates([x])[0] for x in (0, 0.8)] == approx(
            [truth(0), truth(0.8)], abs=0.06
        )


@pytest.mark.parametrize(("gain", "w", "curiosity"), [(7, 0.5, 0.5), (99, 0.9, 0.9), (-9, 0, 0.5)])
def test_the_blended_score(gain, w, curiosity):
    """Rewards vary by 1 and reach 10, a quarter of the run is left, and the line says 1 for all."""
    agent, rows = BlendedUCB(3, 2, horizon=3), np.array([[0.0, 0], [0, 1], [0, 2]])
    agent._tally[:], agent._best_reward, agent._units[1] = (1, 0, 0, 1), 10, 1
    agent.t, agent._gain, agent._gaps = 2, gain - 6, 14
    beliefs = np.array([2.0, 9.5, 12]), np.array([4 * math.e, 1, 1])
    with (
        mock.patch.object(AdaptiveLinUCB, "_bounds", return_value=(np.ones(3), np.zeros(3))),
        mock.patch.object(agent._processes, "predict", return_value=beliefs),
    ):
        scores = agent._bounds(rows)[0]
    # The second bonus would be 0.72, and like the third mean it is cut off at the best reward.
    bonuses = np.array([math.sqrt(4 * math.e * (0.72**2 + 2 * 0.5)), 0.5, 0])
    assert scores == approx(1 - w + w * np.array([2, 9.5, 10]) + curiosity * bonuses)


def test_one_wild_prediction_does_not_decide_the_trust():
    agent = BlendedUCB(1, 1).fit([0, 0], [0, 0], [[0], [0]])
    agent._gain = agent._gaps = 2_000.0
    with mock.patch.object(agent._processes, "add", return_value=100.0):
        agent.observe(0, 3.0, [0])  # which makes the variance 2
    tamed = 100 / (1 + 100**2 / 2)
    assert (agent._gain - 1_999, agent._gaps - 1_999) == approx((3 * tamed, 100 * tamed))


def test_a_sure_winner_is_not_passed_over():
    """Each segment has its label, so each other arm needs at most one try before that is found."""
    segments = np.random.default_rng(0).integers(12, size=700)
    agent = auto(4, rewards="bernoulli", d=12, seed=0)
    assert share_right(agent, np.eye(12)[segments], np.eye(4)[segments % 4]) == 1


def test_a_rich_corner_is_found():
    """Arm 1 pays a little less, but for a tenth of the contexts. Each seed has other luck."""
    assert tolerated_variance(7, 2, steps=99, signal=0.5) == approx(2**2 * 3 / 10)
    for seed in range(3):
        x = np.random.default_rng(seed).random((600, 1))
        means = np.hstack([np.full_like(x, 1.2), np.where(x > 0.9, 50, 1)])
        agent = auto(2, d=1, seed=0)
        share_right(agent, x, means, noise=0.05)
        assert agent.recommend([0.97]) == 1


def test_an_arm_is_found_where_it_is_good_again():
    """Arm 0 is best from 0 to 6 o'clock, and again from 12 to 18."""
    hours = np.random.default_rng(0).uniform(0, 24, size=(1_200, 1))
    agent = auto(2, d=1, seed=0).fit([0] * 60, np.sin(np.arange(60) / 12), np.c_[:60] / 2 / np.pi)
    share_right(agent, hours, np.hstack([np.sin(hours * np.pi / 6), 0 * hours]), noise=0.3)
    assert [agent.recommend([hour]) for hour in (3, 9, 15, 21)] == [0, 1, 0, 1]


def test_only_a_problem_that_says_so_is_taken_to_be_linear():
    assert [type(auto(2, d=1, **told)) for told in ({}, {"linear": True})] == [
        BlendedUCB,
        AdaptiveLinUCB,
    ]
