import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, special, stats

from bandit_agents.best_arm.stopping import (
    characteristic_time,
    evidence,
    heuristic_threshold,
    leader_of,
    proven_threshold,
    winner,
)
from bandit_agents.best_arm.weights import bernoulli_cost, optimal_weights, workspace

RATES = st.sampled_from([0.0, 1.0, 1e-4, 0.999]) | st.integers(1, 99).map(lambda n: n / 100)
EPSILONS = st.sampled_from([0.0, 0.001, 0.05, 0.5])
PULLS = st.sampled_from([1, 2, 10, 1_000, 1_000_000])


def kl(p, q):
    return special.rel_entr(p, q) + special.rel_entr(1 - p, 1 - q)


def least_cost(n, mean, rival_n, rival, epsilon):
    """Search a grid of ties, and then a finer one around the best."""
    if mean + epsilon <= rival:
        return 0.0
    low, high = 0.0, 1 - epsilon
    for _ in range(6):
        x = np.linspace(low, high, 101)
        costs = n * kl(mean, x) + rival_n * kl(rival, np.minimum(1, x + epsilon))
        low, high = x[max(0, costs.argmin() - 1)], x[min(100, costs.argmin() + 1)]
    return costs.min()


def decide(counts, means, noise_std=None, epsilon=0.0, proven=True):
    variances = np.ones(len(counts)) * np.square(1 if noise_std is None else noise_std)
    arms = np.array(counts), np.array(means, dtype=float)
    return winner(*arms, noise_std is None, variances, epsilon, 0.1, proven)


@given(PULLS, RATES, PULLS, RATES, EPSILONS)
def test_the_bernoulli_cost_is_the_least_over_all_ties(n, mean, rival_n, rival, epsilon):
    expected = least_cost(n, mean, rival_n, rival, epsilon)
    assert bernoulli_cost(n, mean, rival_n, rival, epsilon) == pytest.approx(expected, 1e-6, 1e-8)


def test_gaussian_evidence_is_a_log_likelihood_ratio():
    first, second = np.array([1.0, 2.0, 4.5]), np.array([-1.0, 0.5])

    def surprise(mean, rival):
        return -stats.norm.logpdf(first, mean, 2).sum() - stats.norm.logpdf(second, rival, 3).sum()

    means = np.array([first.mean(), second.mean()])
    expected = optimize.minimize_scalar(lambda x: surprise(x, x + 0.3)).fun - surprise(*means)
    found = evidence(np.array([3, 2]), means, 0, 1, False, np.array([4.0, 9.0]), 0.3)
    assert found == pytest.approx(expected)


def test_thresholds_have_their_published_values():
    assert heuristic_threshold(1_000, 0.1) == pytest.approx(4.3704, abs=1e-4)
    # An even split of t = 1,000 gives ln(2t(k − 1)/δ), and any other split less.
    assert proven_threshold(500, 500, 4, 0.1, True) == pytest.approx(math.log(60_000))
    assert proven_threshold(900, 100, 4, 0.1, True) == pytest.approx(math.log(36_000))
    assert proven_threshold(6, 2, 4, 0.1, False) == pytest.approx(9 / 8 * math.log(60 * 15))
    assert proven_threshold(384, 128, 4, 0.1, False) == pytest.approx(9 / 8 * math.log(60 * 15))


@given(st.integers(1, 300), st.integers(1, 300))
def test_bernoulli_evidence_passes_the_threshold_only_where_the_martingale_does(n, rival_n):
    def worst_shortfall(n):  # of the Beta(½, ½) mixture from the highest likelihood
        won = np.arange(n + 1)
        highest = special.xlogy(won, won / n) + special.xlogy(n - won, 1 - won / n)
        return (highest - special.betaln(won + 0.5, n - won + 0.5) + math.log(math.pi)).max()

    needed = math.log(4 / 0.1) + worst_shortfall(n) + worst_shortfall(rival_n)
    assert needed - 1e-9 <= proven_threshold(n, rival_n, 5, 0.1, True) <= needed + 0.25


@given(PULLS, PULLS, st.floats(0, 1))
def test_gaussian_evidence_passes_the_threshold_only_where_the_martingale_does(n, rival_n, part):
    def log_mixture(n, deviation, prior):  # the mean's density under N(0, prior), over that under 0
        mean = math.sqrt(2 * deviation / n)
        mixed = stats.norm.logpdf(mean, scale=math.sqrt(prior + 1 / n))
        return mixed - stats.norm.logpdf(mean, scale=math.sqrt(1 / n))

    level = proven_threshold(n, rival_n, 5, 0.1, False)
    reached = max(
        log_mixture(n, part * level, prior) + log_mixture(rival_n, (1 - part) * level, prior)
        for prior in (4, 1 / 16)
    )
    assert reached >= math.log(2 * 4 / 0.1) - 1e-9


@given(st.lists(st.tuples(PULLS, RATES), min_size=2, max_size=5), EPSILONS, st.booleans())
def test_the_winner_has_passed_the_test_against_each_rival(arms, epsilon, proven):
    counts, means = zip(*arms, strict=True)
    k = len(arms)
    leader = max(range(k), key=lambda arm: (means[arm], counts[arm]))
    n = counts[leader]
    sure = all(
        least_cost(n, means[leader], rival_n, rival, epsilon)
        > math.log(10 * (4 * (k - 1) * (n * rival_n) ** 0.5 if proven else np.log(sum(counts)) + 1))
        for rival_n, rival in arms[:leader] + arms[leader + 1 :]
    )
    assert decide(counts, means, None, epsilon, proven) == (leader if sure else -1)


@pytest.mark.parametrize(
    ("counts", "means", "noise_std", "epsilon", "expected"),
    [
        ([1], [0], None, 0, 0),
        ([0], [0], None, 0, -1),
        ([999, 999, 0], [1, 0, 0], None, 0, -1),
        ([20, 20], [0, 1], None, 0, 1),
        ([10**9, 10**9], [0, 0], None, 0, -1),
        ([10**9, 10**9], [1, 1], None, 0, -1),
        ([200, 300], [0, 0], None, 0.1, 1),
        ([300, 200], [1, 1], None, 0.1, 0),
        ([1, 1], [0, 0], None, 1, 0),
        ([1, 1], [-2, -1], 0, 0, 1),
        ([9, 9], [3, 3], 0, 0, -1),
        ([1, 1], [3, 3], 0, 1e-9, 0),
        ([50, 5_000], [1, 0], [0.1, 3], 0, 0),
        ([50, 5_000], [1, 0], [3, 0.1], 0, -1),
        ([1, 1], [1e100, -1e100], 1e-100, 0, 0),
    ],
)
def test_edge_cases_of_the_test(counts, means, noise_std, epsilon, expected):
    assert decide(counts, means, noise_std, epsilon) == expected


def test_an_untried_arm_never_leads():
    assert leader_of(np.array([0, 2, 0, 1]), np.array([0.0, -1.0, 0.0, -3.0])) == 1


@pytest.mark.parametrize(
    ("means", "rewards", "noise_std", "epsilon", "expected"),
    [
        ([0.5, 0.45, 0.43, 0.4], "bernoulli", None, 0, 989.79),
        ([0.18, 0.3, 0.21, 0.2, 0.19], "bernoulli", None, 0, 326.64),
        ([0, 1], "bernoulli", None, 0, 1 / math.log(2)),
        ([1, 1], "bernoulli", None, 0.1, -1 / math.log(0.9)),
        ([0, 0, 0], "bernoulli", None, 0.1, -2 / math.log(0.9)),
        ([0.2, 0.7], "bernoulli", None, 1, 0),
        ([0.5, 0.5, 0.1], "bernoulli", None, 0, math.inf),
        # Two Gaussian arms need 2(σ₁ + σ₂)²/(gap + ε)², and m equal rivals 2σ²(1 + √m)²/gap².
        ([0, 0.5], "gaussian", 2, 0, 128),
        ([0, 0.5], "gaussian", [1, 3], 0.5, 32),
        ([0, 0.5], "gaussian", [0, 3], 0, 72),
        ([0, 0.5], "gaussian", [3, 0], 0, 72),
        ([1] + [0] * 9, "gaussian", 1, 0, 32),
        ([0, 0, 0], "gaussian", [1, 0, 1], 1, 4),
        ([0, 1e-90], "gaussian", 1e-90, 0, 8),
        ([0, 1], "gaussian", 0, 0, 0),
        ([1, 1], "gaussian", 1, 0, math.inf),
        ([1], "gaussian", 1, 0, 0),
    ],
)
def test_the_characteristic_time(means, rewards, noise_std, epsilon, expected):
    found = characteristic_time(means, rewards, noise_std, epsilon)
    assert found == pytest.approx(expected, rel=1e-5)


@given(st.lists(RATES, min_size=2, max_size=4, unique=True), EPSILONS)
def test_no_other_shares_beat_the_optimal_weights(means, epsilon):
    k, best = len(means), int(np.argmax(means))
    out = workspace(k)
    time = optimal_weights(np.array(means), best, True, np.ones(k), epsilon, 1e-10, out)

    def rate(w):
        rivals = set(range(k)) - {best}
        return min(least_cost(w[best], means[best], w[a], means[a], epsilon) for a in rivals)

    assert out[0].sum() == pytest.approx(1) and rate(out[0]) == pytest.approx(1 / time, rel=1e-4)
    for nudge in 0.02 * np.eye(k):
        assert rate(0.98 * out[0] + nudge) <= 1.0001 / time
