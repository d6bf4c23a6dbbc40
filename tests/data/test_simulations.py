"""Environments from tables, as `compare` and `identify` meet them."""

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from gymnasium.envs.registration import EnvSpec
from pytest import approx
from study_data import revenue
from support import assert_mean, assert_same_numbers

from gym_bandits import BanditEnv, compare, env_from_data, identify, load
from gym_bandits.data.advice import environment
from gym_bandits.data.advice.beliefs import Beliefs
from gym_bandits.data.table import Table

pytestmark = pytest.mark.filterwarnings("ignore:the data are too thin")

ARMS = {"arm": ["a", "b"], "trials": 4_000}
TABLES = {
    "rates": (pd.DataFrame(ARMS | {"successes": [200, 260]}), {}),
    "prices": (pd.DataFrame(ARMS | {"successes": [200, 90], "fee": [5, 20]}), {"value": "fee"}),
    "means": (pd.DataFrame(ARMS | {"mean": [3, 4], "std": [2, 6]}), {"lower_is_better": True}),
    "events": (
        pd.DataFrame(
            {"arm": list("ab") * 500, "reward": revenue(np.random.default_rng(0), 1_000, 0.2)}
        ),
        {},
    ),
}


def rewards(env, arm, pulls=50):
    env.reset(seed=0)
    return [env.unwrapped.step(arm)[1] for _ in range(pulls)]


@pytest.mark.parametrize(("table", "options"), TABLES.values(), ids=TABLES)
def test_the_spec_survives_json(table, options):
    env = env_from_data(table, **options)
    twin = gym.make(EnvSpec.from_json(env.spec.to_json()))
    assert rewards(twin, 1) == rewards(env, 1) and twin.unwrapped.arm_names == ("a", "b")
    first, second = (compare(e, ["ucb1"], runs=3, steps=20, engine="python") for e in (env, twin))
    assert_same_numbers(first["ucb1"], second["ucb1"])
    assert first.setup["data"] == second.setup["data"]


@pytest.mark.parametrize(("kind", "mean", "std"), [("prices", 0.45, 2.966), ("means", -4, 6)])
def test_totals_of_amounts_pay_with_their_mean_and_spread(kind, mean, std):
    table, options = TABLES[kind]
    paid = np.array(rewards(env_from_data(table, **options), 1, 20_000))
    assert_mean(paid, mean)
    assert_mean((paid - mean) ** 2, std**2)


@pytest.mark.parametrize("means", [[0.5, 2], [4, 0.1], [8, 9]])
def test_recorded_rewards_reach_other_means(means):
    env = BanditEnv("recorded", rewards=[0, 9, 0, 7, 0, 0], sizes=[4, 2], means=means)
    for arm, mean in enumerate(means):
        paid = rewards(env, arm, 4_000)
        assert set(paid) <= {0, 7, 9} and env.means[arm] == mean
        assert_mean(paid, mean)
        assert env.arms.noise_by_arm()[0][arm] == approx(np.std(paid), rel=0.3)


def test_the_posterior_is_calibrated_where_its_prior_holds():
    """Three means share a spread between a tenth of a standard error and ten of them."""
    rng, covered = np.random.default_rng(0), []
    for _ in range(200):
        rates = rng.normal(0.3, 0.01 * 10 ** rng.uniform(-1, 0.7), 3)
        won = rng.binomial(2_000, rates).astype(float)
        table = Table("", list("abc"), {}, np.arange(3), won, np.full(3, 2_000.0))
        drawn = environment.plausible_means(Beliefs(table))
        low, high = np.quantile(drawn[:, 0] - drawn[:, 1], [0.05, 0.95])
        covered.append(low < rates[0] - rates[1] < high)
    assert np.mean(covered) == approx(0.9, abs=3 * np.sqrt(0.09 / 200))


def test_equal_arms_show_no_gain():
    won = np.random.default_rng(0).binomial(300, 0.04, 10)
    table = pd.DataFrame({"arm": range(10), "trials": 300, "successes": won})
    results = [
        compare(env_from_data(table, posterior=each), ["thompson"], runs=100, workers=1)
        for each in (True, False)
    ]
    (drawn,), (observed,) = (result.rows() for result in results)
    gain = "gain_over_even_split"
    assert drawn[f"{gain}_low"] < 0 < observed[gain] - observed[f"{gain}_ci"]
    assert drawn[gain] < observed[gain] / 2 and drawn[f"{gain}_ci"] > drawn[gain]
    results[0].save("r.npz")
    assert load("r.npz").rows() == [drawn]


def test_plenty_of_data_keep_their_gain_also_behind_a_wrapper():
    table = pd.DataFrame({"arm": ["a", "b"], "trials": 10**6, "successes": [100_000, 500_000]})
    env = gym.wrappers.RecordEpisodeStatistics(env_from_data(table))
    result = compare(env, ["thompson"], runs=4, steps=100)["thompson"]
    even = result.gain + result.final_regret
    assert even == approx(20, abs=0.15) and len(set(even)) == 4


def test_identify_keeps_its_delta_on_rare_large_orders():
    """The Gaussian rule alone is wrong in about 5% of these runs, after one large order."""
    rng = np.random.default_rng(0)
    steady, rare = revenue(rng, 2_000, 0.2, 0.5), revenue(rng, 2_000, 0.02, 1.2)
    paid = np.concatenate([steady, rare * 0.6 * steady.mean() / rare.mean()])
    table = pd.DataFrame({"arm": np.repeat([0, 1], 2_000), "reward": paid})
    env = env_from_data(table, posterior=False)
    found = identify(env, ["auto"], delta=0.01, runs=1_000, max_steps=5_000, workers=1)
    assert found["auto"].wrong.mean() <= 0.01
