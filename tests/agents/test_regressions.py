"""The linear and logistic agents against their formulas, computed in other ways."""

import math
import tracemalloc
from fractions import Fraction
from types import FunctionType

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, optimize, special, stats

from bandit_agents import (
    AdaptiveLinUCB,
    LinearEpsilonGreedy,
    LinearThompson,
    LinUCB,
    LogisticThompson,
    LogisticUCB,
    make_agent,
)
from bandit_agents.contextual import AGENTS
from bandit_agents.contextual.logistic import laplace_step
from bandit_agents.numerics import regression
from bandit_agents.numerics.highest import chance_of_highest


def feed(agent, contexts, rewards, arm=0):
    for x, reward in zip(contexts, rewards, strict=True):
        agent.observe(arm, reward, x)
    return agent


def exact_beliefs(contexts, rewards, x, passes=1):
    """θ̂·x and xᵀA⁻¹x with ridge 1 and an intercept, by elimination in whole numbers."""
    rows = np.column_stack([contexts, np.ones(len(rewards)), rewards])
    whole = np.vectorize(int, otypes=[object])(np.ldexp(rows, 120))
    n, x = rows.shape[1] - 1, np.array([*map(Fraction, x), Fraction(1)])
    sums = whole.T @ whole * Fraction(passes, 2**240)
    table = np.column_stack([sums[:n, :n] + np.eye(n, dtype=object), sums[:n, n], x])
    for i in range(n):
        pivot = table[i] / table[i, i]
        table -= np.outer(table[:, i], pivot)
        table[i] = pivot
    return tuple(map(float, x @ table[:, n:]))


@pytest.mark.parametrize("intercept", [False, True])
def test_linucb_scores_follow_the_formula(intercept):
    luck, agent = np.random.default_rng(0), LinUCB(3, 4, alpha=0.7, ridge=2.5, intercept=intercept)
    rows = np.column_stack([luck.normal(size=(61, 4)), np.ones(61)])[:, : 4 + intercept]
    x, rewards = rows[60], luck.normal(size=60)
    for arm in range(3):
        own, paid = rows[arm:60:3], rewards[arm::3]
        feed(agent, own[:, :4], paid, arm)
        inverse = np.linalg.inv(2.5 * np.eye(len(x)) + own.T @ own)
        theta = inverse @ own.T @ paid
        assert agent.theta[arm] == pytest.approx(theta)
        assert agent._arm_scores(x[:4])[arm] == pytest.approx(
            theta @ x + 0.7 * (x @ inverse @ x) ** 0.5
        )


AWKWARD = {
    "constant": lambda a, b, time: [a, 5 + 0 * a, 0 * a],
    "collinear": lambda a, b, time: [a, a, b, 2 * a - b],
    "scales": lambda a, b, time: [1e-6 * a, 1e9 * b],
    "large and collinear": lambda a, b, time: [1e9 * a, 3e9 * a, 1e9 * (a + b), 1e9 * b],
    "timestamps": lambda a, b, time: [time, time, a],
    "milliseconds": lambda a, b, time: [1e3 * time, time + 60, 1e9 + 0 * a, a],
    "a change of units": lambda a, b, time: [np.where(time < time[100], 1, 1e9) * b, a],
}


def awkward_rows(case, rows):
    a, b, noise = np.random.default_rng(0).normal(size=(3, rows))
    return np.column_stack(AWKWARD[case](a, b, 1.7e9 + np.arange(rows))), a + b / 2 + noise


@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_features_keep_their_accuracy(case):
    contexts, rewards = awkward_rows(case, 3000)
    (mean,), (variance,) = feed(LinUCB(1, contexts.shape[1]), contexts, rewards).beliefs(
        contexts[-1]
    )
    exact_mean, exact_variance = exact_beliefs(contexts, rewards, contexts[-1])
    assert mean == pytest.approx(exact_mean, abs=3e-8)
    assert variance == pytest.approx(exact_variance, rel=5e-8, abs=0)


@pytest.fixture(scope="module")
def learn_quickly():
    """The compiled forms of an update, since Python would take many minutes."""
    predict, include = regression.predict.compiled_as, regression.include.compiled_as
    helpers = vars(regression) | {"_add": numba.njit(regression._add)}
    predict, include = (numba.njit(FunctionType(f.__code__, helpers)) for f in (predict, include))

    @numba.njit
    def learn(fit, lost, scales, room, rows, rewards, passes):
        for _ in range(passes):
            for i in range(len(rows)):
                mean, _, z = predict(fit, scales, 0, rows[i], room)
                include(fit, lost, scales, 0, z, 1.0, rewards[i] - mean)

    return learn


@pytest.mark.parametrize("case", ["constant", "collinear", "scales"])
def test_ten_million_updates_keep_their_accuracy(case, learn_quickly):
    contexts, rewards = awkward_rows(case, 1_000)
    agent, rows = LinUCB(1, contexts.shape[1]), np.column_stack([contexts, np.ones(1_000)])
    agent.act(contexts[0])
    learn_quickly(agent._fit, agent._lost, agent._scales, rows[0].copy(), rows, rewards, 10_000)
    (mean,), (variance,) = agent.beliefs(contexts[-1])
    exact_mean, exact_variance = exact_beliefs(contexts, rewards, contexts[-1], 10_000)
    assert mean == pytest.approx(exact_mean, abs=3e-8)
    assert variance == pytest.approx(exact_variance, rel=5e-8, abs=0)


@pytest.mark.parametrize("name", [name for name in AGENTS if name.startswith(("lin", "log"))])
@pytest.mark.filterwarnings("error")
def test_extreme_contexts_and_rewards_stay_finite(name):
    luck, agent = np.random.default_rng(0), make_agent(name, 2, d=3, horizon=400, seed=0)
    for _ in range(4):
        agent.reset()
        for x in luck.choice([0, 1, 1e-300, 1e-50, -1e50, 1e50], size=(30, 3)):
            assert agent.action_probabilities(x).sum() == pytest.approx(1)
            agent.observe(agent.act(x), luck.choice([*agent.reward_range, 0, 1e-200, 0.5]))
        assert np.isfinite(agent.estimates(x)).all()


@pytest.mark.parametrize("name", AGENTS)
def test_too_large_a_model_is_refused_before_any_allocation(name):
    tracemalloc.start()
    with pytest.raises(ValueError, match="k·d² must be at most 50,000,000"):
        make_agent(name, 10_000, d=71, horizon=10).act(np.zeros(71))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4_000_000  # the models would take 800,000,000


def test_epsilon_greedy_probabilities():
    agent = feed(LinearEpsilonGreedy(4, 1, epsilon=0.2, intercept=False), [[1.0]], [1.0], arm=2)
    assert agent.action_probabilities([1.0]) == pytest.approx([0.05, 0.05, 0.85, 0.05])
    assert agent.action_probabilities([-1.0]) == pytest.approx([0.95 / 3, 0.95 / 3, 0.05, 0.95 / 3])


def test_thompson_probabilities_for_two_arms():
    # Arm 0 has θ ~ N(3/2, α²/2) and arm 1 has N(0, α²).
    agent = feed(LinearThompson(2, 1, alpha=2, intercept=False), [[1.0]], [3.0])
    first = stats.norm.cdf(1.5 / math.sqrt(2 + 4))
    assert agent.action_probabilities([5.0]) == pytest.approx([first, 1 - first], abs=1e-12)
    agent.alpha = 0
    assert agent.action_probabilities([5.0]).tolist() == [1, 0]


@given(st.floats(-8, 8), st.floats(-12, 12), st.floats(-12, 12))
def test_chance_of_highest_at_any_ratio_of_spreads(z, first, second):
    stds = 10.0 ** np.array([first, second])
    chances = chance_of_highest(np.array([z * math.hypot(*stds), 0]), stds)
    assert chances[0] == pytest.approx(stats.norm.cdf(z), abs=1e-12)


def test_chance_of_highest_with_many_and_with_fixed_arms():
    means, stds = np.array([0.0, 0.5, 0.4, -1.0]), np.array([1.0, 0.1, 0.3, 3.0])
    density = lambda y: stats.norm.pdf(y) * special.ndtr((y - means[1:]) / stds[1:]).prod()  # noqa: E731
    assert chance_of_highest(means, stds)[0] == pytest.approx(integrate.quad(density, -1, 9)[0])
    assert chance_of_highest(np.zeros(3), np.array([0, 1.0, 0])) == pytest.approx([0.25, 0.5, 0.25])
    assert chance_of_highest(np.zeros(500), np.ones(500)) == pytest.approx(np.full(500, 0.002))


@pytest.mark.parametrize("cls", [LogisticUCB, LogisticThompson])
def test_each_logistic_update_is_the_mode_and_curvature_of_the_posterior(cls):
    luck, agent = np.random.default_rng(0), cls(1, 2, ridge=0.5)
    theta, precision = np.zeros(3), 0.5 * np.eye(3)
    for reward in [1, 0, 0, 1, 0.3, 1, 1]:
        x = np.append(3 * luck.normal(size=2), 1)

        def slope(new, old=theta, precision=precision, x=x, reward=reward):
            return (reward - special.expit(new @ x)) * x - precision @ (new - old)

        theta = optimize.fsolve(slope, theta, xtol=1e-12)
        chance = special.expit(theta @ x)
        precision = precision + chance * (1 - chance) * np.outer(x, x)
        agent.observe(0, reward, x[:2])
        assert agent.theta[0] == pytest.approx(theta)
        assert agent.estimates(x[:2])[0] == pytest.approx(chance)
        assert agent.beliefs(x[:2])[1][0] == pytest.approx(x @ np.linalg.solve(precision, x))


@given(st.floats(-1e6, 1e6), st.floats(-20, 20), st.floats(0, 1))
def test_the_mode_is_found_at_any_scale(mean, log_variance, reward):
    variance = 10**log_variance
    weight, error = laplace_step(mean, variance, reward)

    def excess(u):
        return u - mean - variance * (reward * special.expit(-u) - (1 - reward) * special.expit(u))

    mode = optimize.brentq(excess, -2e6, 2e6, xtol=1e-12)
    assert mean + variance * error / (1 + weight * variance) == pytest.approx(mode, 1e-7, 1e-6)


def test_adaptive_fit_is_what_a_fit_from_scratch_gives():
    """The older rows were summed in other units than the last."""
    luck, n = np.random.default_rng(0), 1_500
    contexts = luck.normal(size=(n, 3)) * [1, 100, 0] * np.linspace(0.5, 3, n)[:, None] + 7
    rewards = contexts[:, 0] + luck.normal(size=n)
    agent = feed(AdaptiveLinUCB(2, 3), contexts, rewards)
    centre, gain = agent._own_units[0]
    rows, origin = np.column_stack([(contexts - centre) * gain, np.ones(n)]), rewards[0]
    targets = rows.T @ (rewards - origin) + agent._ridges * [0, 0, 0, agent._level]
    expected = origin + rows @ np.linalg.solve(np.diag(agent._ridges) + rows.T @ rows, targets)
    assert contexts @ agent.theta[0, :-1] + agent.theta[0, -1] == pytest.approx(expected)
    assert agent._noise * rewards.var() == pytest.approx(1, abs=4 * (2 / n) ** 0.5)


def test_adaptive_choices_do_not_depend_on_units():
    luck = np.random.default_rng(0)
    contexts = luck.normal(size=(300, 3))
    rewards = contexts @ luck.normal(size=(3, 4)) + luck.normal(size=(300, 4))

    def play(contexts, rewards):
        agent, actions = AdaptiveLinUCB(4, 3, horizon=300, seed=0), []
        for x, paid in zip(contexts, rewards, strict=True):
            actions.append(agent.act(x))
            agent.observe(actions[-1], paid[actions[-1]])
        return actions

    plain = play(contexts, rewards)
    assert play(contexts * [1e-6, -1, 1e5] + [0, 50, 1.7e9], 1e6 * rewards - 1e9) == plain
    assert play(contexts, 1e-9 * rewards) == plain
