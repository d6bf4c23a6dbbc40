"""`auto` against the textbook agents, and the formulas of the agents that it picks."""

import math
import tracemalloc
from unittest import mock

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats
from support import BERNOULLI, DRIFTING, GAUSSIAN, SWITCHING

from bandit_agents import AdaptiveUCB, Agent, StudentThompson, TrackingUCB, auto, make_agent
from bandit_agents.auto.adaptive_ucb import wilson_bound
from gym_bandits import compare, env_from_data

BATCHED = {"feedback_every": 1_000, "runs": 30}
MANY_MEANS = np.random.default_rng(0).normal(size=500)


def regrets(env, agents, arms, **options):
    result = compare(env, agents, env_kwargs=arms, workers=1, **options)
    return [result[agent].final_regret for agent in agents]


def assert_below(ours, theirs):
    """By two standard errors of the paired difference."""
    assert (theirs - ours).mean() > 2 * stats.sem(theirs - ours), (ours.mean(), theirs.mean())


def fed(agent, rewards_by_arm):
    for arm, rewards in enumerate(rewards_by_arm):
        for reward in rewards:
            agent.observe(arm, float(reward))
    return agent


@pytest.mark.parametrize(
    ("env", "arms", "options", "rival"),
    [
        (DRIFTING, {}, BATCHED, "thompson"),
        (DRIFTING, {"means": [0, 0.1, 0.3], "drift_std": 1e-6}, {"steps": 50_000}, "thompson"),
        (BERNOULLI, {"k": 1_000}, {}, "epsilon-greedy"),
        (GAUSSIAN, {"means": MANY_MEANS}, {}, "epsilon-greedy"),
    ],
    ids=["batched drift", "slow drift", "many rates", "many given means"],
)
def test_auto_beats_the_textbook_where_a_plain_index_does_not(env, arms, options, rival):
    assert_below(*regrets(env, ["auto", rival], arms, **{"runs": 40} | options))


@pytest.mark.parametrize("means", [[0, 0, 0, 0.002], [1, 0.998, 0.998, 0.998]])
def test_auto_tells_apart_rates_near_0_or_1(means):
    options = {"steps": 20_000, "runs": 200}
    assert_below(*regrets(BERNOULLI, ["auto", "thompson"], {"means": means}, **options))


def test_auto_finds_a_best_arm_that_is_also_the_noisiest():
    arms = {"means": [0] * 9 + [1], "noise_std": [1] * 9 + [5]}
    ours, theirs = regrets(GAUSSIAN, ["auto", "thompson"], arms, steps=5_000, runs=100)
    assert_below(ours, 1.25 * theirs)


def test_auto_finds_the_arm_with_rare_large_orders():
    revenue = np.r_[np.tile([10] * 20 + [0] * 80, 7), [120] * 3 + [0] * 97].astype(float)
    table = pd.DataFrame({"arm": np.repeat(list("abcdefgh"), 100), "revenue": revenue})
    env = env_from_data(pd.concat([table] * 200))
    ours, theirs = regrets(env, ["auto", "thompson"], None, steps=10_000, runs=100)
    assert_below(ours, 1.25 * theirs)


@pytest.mark.parametrize(
    ("env", "arms"),
    [("Sleeping", {}), ("Slate", {}), ("Cascade", {}), ("Cascade", {"k": 50, "size": 6})],
)
def test_auto_beats_thompson_on_sleeping_arms_and_slates(env, arms):
    assert_below(*regrets(f"Bandit10{env}-v0", ["auto", "thompson"], arms, steps=500, runs=100))


@pytest.mark.parametrize("env", [GAUSSIAN, BERNOULLI])
def test_without_a_horizon_auto_is_below_thompson_at_every_step(env):
    result = compare(env, ["auto:horizon=none", "thompson"], steps=3_000, runs=300, workers=1)
    ours, theirs = result.values()
    assert (ours.regret < theirs.regret)[ours.steps >= 100].all()


@pytest.mark.parametrize("horizon", [None, 500])
@pytest.mark.parametrize("facts", [{"rewards": "bernoulli"}, {"noise_std": 0.5, "prior_std": 1}])
def test_auto_keeps_exploring_with_no_end_in_sight(horizon, facts):
    luck, rates = np.random.default_rng(0), [0.1, 0.15, 0.2, 0.3, 0.6]
    agent = auto(5, horizon, **facts, seed=0)
    fed(agent, [luck.random(200) < rate for rate in rates[:4]] + [[0] * 5])  # a bad start
    for _ in range(1_000):
        arm = agent.act()
        agent.observe(arm, float(luck.random() < rates[arm]))
    assert agent.counts[4] > 500


def test_auto_serves_without_a_horizon(tmp_path):
    agent = auto(k=5, rewards="bernoulli", seed=0)
    agent.fit(np.arange(5_000) % 5, np.arange(5_000) % 5 == 2)
    assert agent.decide() == (2, 1.0)
    assert agent.add_arm() == 5
    agent.save(tmp_path / "agent.npz")
    agent = Agent.load(tmp_path / "agent.npz")
    assert (agent.act(), agent.act(available=[0, 1, 1, 0, 0, 0])) == (5, 2)


def test_a_budget_needs_a_horizon():
    with pytest.raises(ValueError, match="for a budget, horizon"):
        auto(5, goal="budget")


def test_a_log_in_bulk_teaches_what_its_rows_do():
    luck = np.random.default_rng(0)
    arms = luck.integers(3, size=300)
    rewards = np.where(arms == 0, 0.1, luck.lognormal(arms))
    agent, twin = (fed(AdaptiveUCB(4), [[], [5, 7]]) for _ in range(2))
    agent.fit(arms, rewards)
    for row in zip(arms, rewards, strict=True):
        twin.observe(*row)
    twin.refit()
    assert agent.squares[0] == 0
    for name in ("squares", "large_square", "averages", "weights", "tried", "diversity"):
        assert getattr(agent, name) == pytest.approx(getattr(twin, name)), name


def test_the_draws_for_a_duel_grow_in_proportion_to_the_arms():
    agent = auto(60, goal="duel", seed=0)
    with mock.patch.object(agent, "_draw", return_value=0.6) as draw:
        for _ in range(24):
            agent.act()
    assert draw.call_count < 24 * 4 * 60  # a draw for every pair would take 30 × 60 a duel


def test_keeping_the_first_arm_of_a_duel_costs_little():
    agents = ["auto", "double-thompson"]
    ours, theirs = regrets("Bandit10Duelling-v0", agents, {"k": 20}, steps=1_000, runs=20)
    assert_below(ours, 1.25 * theirs)


@pytest.mark.parametrize("k", [2, 3])
def test_auto_spreads_a_batch_of_bernoulli_pulls_over_arms_in_doubt(k):
    agent = auto(k, 2_000, "bernoulli", feedback_every=500, seed=0)
    fed(agent, [[1] * wins + [0] * (10 - wins) for wins in (6, 5, 4)[:k]])
    assert np.bincount([agent.act() for _ in range(500)], minlength=k).min() >= 10


@pytest.mark.parametrize(("k", "steps"), [(3, 12), (5, 10), (5, 30)])
def test_auto_learns_no_prior_from_a_few_pulls_of_a_few_arms(k, steps):
    assert_below(*regrets(BERNOULLI, ["auto", "adaptive-ucb"], {"k": k}, steps=steps, runs=1_000))


def test_auto_does_not_forget_what_it_has_no_time_to_learn_again():
    agents = {"untold": "auto:changes=true,noise_std=none", "rival": "epsilon-greedy"}
    arms = {"means": np.linspace(0, 4, 60), "noise_std": [0.2, 2, 8] * 20}
    assert_below(*regrets(GAUSSIAN, agents, arms, steps=200, runs=300))


@pytest.mark.parametrize("timing", [{"feedback_every": 50}, {"delay": 50}])
def test_auto_gains_from_being_told_that_bernoulli_rewards_are_late(timing):
    agents = ["auto", "auto:feedback_every=1,delay=0"]
    options = {"runs": 1_000, "steps": 300} | timing
    assert_below(*regrets(BERNOULLI, agents, {"k": 5}, **options))


@pytest.mark.parametrize("env", [GAUSSIAN, BERNOULLI, DRIFTING, SWITCHING])
def test_auto_keeps_under_200_bytes_for_each_arm(env):
    facts = gym.make(env).unwrapped.arms.facts(1_000)
    tracemalloc.start()
    agent = make_agent("auto", 100_000, horizon=1_000, **facts)
    kept = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert kept < 200 * agent.k


@pytest.mark.parametrize("cls", [AdaptiveUCB, TrackingUCB])
@pytest.mark.parametrize(("scale", "shift"), [(2.0**-100, 0), (2.0**100, 0), (1, -1_000)])
def test_choices_depend_on_neither_the_unit_nor_the_zero_of_rewards(cls, scale, shift):
    table = np.random.default_rng(0).normal(np.arange(4) / 3, size=(300, 4))

    def actions(rewards):
        agent, taken = cls(4, len(rewards), seed=0), []
        for row in rewards:
            taken.append(agent.act())
            agent.observe(taken[-1], row[taken[-1]])
        return taken

    assert actions(table * scale + shift) == actions(table)


def test_the_wilson_bound_is_scipys():
    high = stats.binomtest(7, 40).proportion_ci(0.95, "wilson").high
    assert wilson_bound(7 / 40, stats.norm.ppf(0.975) ** 2 / (2 * 40)) == pytest.approx(high)


def test_the_adaptive_index_with_a_known_prior():
    agent = fed(AdaptiveUCB(2, 1_000, noise_std=2, prior_mean=1, prior_std=1), [[3, 5]])
    # The posterior has precision 1 + 2/4 and mean (1 + 8/4) / 1.5, and is worth 6 rewards.
    level = math.log(1 + 997 / (6 * 3.125))
    assert agent.index(0) == pytest.approx(2 + math.sqrt(2 / 1.5 * level**2 / (level + 2)))


def test_the_learned_prior_and_noise_are_near_the_likeliest():
    rng = np.random.default_rng(0)
    table = rng.normal(rng.normal(5, 2, size=(300, 1)), 3, size=(300, 20))
    agent = fed(AdaptiveUCB(300, 10_000), table)
    agent.refit()
    averages, noise = table.mean(axis=1), table.var(axis=1, ddof=1).mean()
    likeliest = optimize.minimize_scalar(
        lambda v: -stats.norm.logpdf(averages, averages.mean(), np.sqrt(v + noise / 20)).sum(),
        bounds=(0, 20),
    )
    assert agent.common_noise == pytest.approx(noise)
    assert agent.centre == pytest.approx(averages.mean(), rel=0.005)
    assert likeliest.x < agent.diversity < 1.05 * likeliest.x  # it leans to the wide side


def test_tracking_a_drift_is_the_kalman_filter():
    agent = TrackingUCB(2, 100, noise_std=2, drift_std=0.5)
    mean, variance = 3.0, 4.0 + 0.25  # after a first reward of 3, from a flat prior
    agent.observe(0, 3.0)
    for arm, reward in [(1, 0.0), (0, 1.0), (0, 6.0), (1, 2.0), (0, -1.0)]:
        agent.observe(arm, reward)
        if arm == 0:
            gain = variance / (variance + 4)
            mean, variance = mean + gain * (reward - mean), (1 - gain) * variance
        variance += 0.25
    assert (agent.averages[0], 4 / agent.weights[0]) == pytest.approx((mean, variance))


def test_a_jump_is_noticed_but_not_one_outlier():
    calm = np.random.default_rng(0).normal(size=400)
    assert fed(TrackingUCB(1, 10_000), [[*calm[:200], 100, *calm[200:]]]).jumps == 0
    agent = fed(TrackingUCB(1, 10_000), [[*calm[:360], *(calm[360:] + 3)]])
    assert agent.jumps == 1
    assert agent.averages[0] == pytest.approx(3, abs=4 / math.sqrt(20))


def test_student_thompson_draws_from_students_t():
    agent = fed(StudentThompson(1, seed=0), [[1, 3, 8]])
    # The squared residuals are (3 − 1)²/2 = 2 and (8 − 2)²·2/3 = 24.
    variance = (26 + (2**2 + 24**2) / 26) / 5
    draws = [agent.index(0) for _ in range(20_000)]
    assert stats.kstest(draws, stats.t(5, 4, math.sqrt(variance / 3)).cdf).pvalue > 0.001
