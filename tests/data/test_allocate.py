import math

import numpy as np
import pandas as pd
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import integrate, stats
from study_data import revenue, revenue_test, shifting_test, watched_test
from support import assert_mean

from gym_bandits import allocate, compare, env_from_data
from gym_bandits.data.advice import allocation, beliefs, verdict
from gym_bandits.data.reading.options import Reading
from gym_bandits.data.reading.reader import read_table


def totals(trials, successes):
    return pd.DataFrame(
        {"arm": list("ABC")[: len(trials)], "trials": trials, "successes": successes}
    )


@pytest.mark.filterwarnings("error")
def test_totals_make_a_named_environment():
    env = env_from_data(totals([1_000, 3_000], [20, 150]))
    check_env(env.unwrapped)
    assert env.unwrapped.arm_names == ("A", "B") and env.unwrapped.means.tolist() == [0.02, 0.05]
    result = compare(env, ["random", "auto"], runs=300, workers=1)
    best = result.rows()[0]
    assert result.setup["steps"] == 4_000 and best["settled"] > 0.9
    assert_mean(result["random"].gain, 0)
    assert_mean(
        result["auto"].total_reward - result["random"].total_reward, best["gain_over_even_split"]
    )


def test_events_are_resampled():
    with pytest.warns(UserWarning, match="too thin"):
        env = env_from_data(pd.DataFrame({"arm": list("abab"), "reward": [1.5, 0, 2.5, 9]}))
    env.reset(seed=0)
    drawn = [env.unwrapped.step(1)[1] for _ in range(2_000)]
    assert set(drawn) == {0, 9}
    assert_mean(drawn, 4.5)


def test_an_arm_without_trials_can_be_allocated_but_not_simulated():
    assert 250 <= allocate(totals([0, 80], [0, 9]))["next_batch"][0] <= 500
    with pytest.raises(ValueError, match="'A' has no trials"):
        env_from_data(totals([0, 8], [0, 1]))


def test_chances_of_being_best_against_integration():
    trials, successes = np.array([272, 300, 140]), np.array([4, 2, 0])
    arms = allocate(totals(trials, successes), batch=101)
    posteriors = [stats.beta(1 + s, 1 + n - s) for n, s in zip(trials, successes, strict=True)]
    for i, own in enumerate(posteriors):
        rivals = posteriors[:i] + posteriors[i + 1 :]
        exact = integrate.quad(
            lambda u, a=own, b=rivals: math.prod(r.cdf(a.ppf(u)) for r in b), 0, 1
        )[0]
        assert arms["p_best"][i] == approx(exact, abs=4 * 0.5 / math.sqrt(200_000))
    assert arms["mean"].tolist() == list(successes / trials) and arms["next_batch"].sum() == 101
    assert (arms["low"][0], arms["high"][0]) == approx(posteriors[0].interval(0.95))


def test_chances_for_other_rewards_against_the_normal_approximation():
    rewards = np.random.default_rng(0).normal([10, 10.1], 3, (2_000, 2))
    arms = allocate(pd.DataFrame({"arm": ["a", "b"] * 2_000, "reward": rewards.ravel()}))
    z = stats.ttest_ind(*rewards.T).statistic
    assert arms["p_best"][0] == approx(stats.norm.cdf(z), abs=0.005)


def test_an_untried_arm_comes_with_a_warning():
    arms = allocate(totals([20_000, 0], [400, 0]))
    assert arms["p_best"][1] == approx(0.5, abs=0.05)  # as likely above the other as below
    assert "'B' has no trials" in arms.attrs["notes"][0]


def test_equal_arms_are_equally_likely():
    arms = allocate(pd.DataFrame({"arm": list("abab"), "reward": 2.5}))
    assert arms["p_best"].tolist() == [0.5, 0.5]


@pytest.fixture
def few_draws(monkeypatch):
    monkeypatch.setattr(beliefs, "_MOST_DRAWS", 200)
    monkeypatch.setattr(allocation, "_LIFT_DRAWS", 2_000)


@pytest.mark.parametrize(("trials", "successes"), [(2, 1), (5, 5), (12, 0), (150, 0), (20, 20)])
def test_a_barely_tried_arm_neither_takes_the_batch_nor_is_cut_off(trials, successes):
    arms = allocate(totals([15_000, 15_000, trials], [450, 540, successes]), min_share=0)
    assert 166 <= arms["next_batch"][2] <= 334 and arms["next_batch"][1] >= 660
    assert "'C' has too few trials" in arms.attrs["notes"][0] and arms.attrs["winner"] is None


def test_a_small_arm_with_plain_evidence_speaks_for_itself():
    arms = allocate(totals([15_000, 200], [450, 60]), split={"A": 75, "B": 1})
    assert (arms.attrs["winner"], arms["next_batch"][1], arms.attrs["notes"]) == ("B", 1_000, [])


@pytest.mark.parametrize("paid", [[0] * 30, [0, 4_000]])
def test_a_barely_tried_arms_revenue_is_judged_by_the_others(paid):
    rewards = [*revenue(np.random.default_rng(0), 1_500, 0.03), *paid]
    arms = allocate(pd.DataFrame({"arm": ["old"] * 1_500 + ["new"] * len(paid), "reward": rewards}))
    assert 250 <= arms["next_batch"][1] <= 500 and arms["high"][1] > arms["mean"][0]


def test_a_stray_arm_does_not_become_the_simulations_best():
    with pytest.warns(UserWarning, match="too few trials"):
        env = env_from_data(totals([15_000, 15_000, 2], [450, 540, 1]))
    assert env.unwrapped.means.argmax() == 1


def test_revenue_intervals_and_lifts_cover(few_draws):
    """Student's t covers 90% here. Ours allow for a heavier tail than this, and so cover more."""
    rng = np.random.default_rng(0)
    covered = np.mean([revenue_test(rng, 1_000, 0.03, 1) for _ in range(400)], axis=0)
    assert covered.min() > 0.95 - 3 * math.sqrt(0.95 * 0.05 / 400) and covered.max() < 1


def test_costs_are_revenue_mirrored():
    events = pd.DataFrame(
        {"arm": [0, 1] * 1_000, "reward": revenue(np.random.default_rng(0), 2_000, 0.05)}
    )
    gains, losses = (
        allocate(events),
        allocate(events.assign(reward=-events["reward"]), lower_is_better=True),
    )
    assert losses["low"].tolist() == approx((-gains["high"]).tolist())
    assert losses["p_best"].tolist() == approx(gains["p_best"].tolist(), abs=0.005)


def test_lift_against_the_delta_method():
    arms = allocate(totals([40_000, 30_000], [2_000, 1_800]), control="A")
    error = math.sqrt(0.95 / 2_000 + 0.94 / 1_800)
    expected = [0.2, *(1.2 * np.exp([-1.96 * error, 1.96 * error]) - 1)]
    assert arms.loc[1, ["lift", "lift_low", "lift_high"]].tolist() == approx(expected, abs=0.003)
    assert arms.loc[0, ["lift", "lift_low", "difference_high"]].tolist() == [0, 0, 0]
    with pytest.raises(ValueError, match="'old', an arm that the table never shows"):
        allocate(totals([9, 9], [1, 2]), control="old")


@given(
    st.lists(st.integers(0, 60), min_size=3, max_size=3), st.integers(1, 5_000), st.floats(0, 1 / 3)
)
def test_the_split_adds_up_and_keeps_its_floor(successes, batch, share):
    arms = allocate(totals([400, 400, 60], successes), batch=batch, min_share=share)
    assert arms["next_batch"].sum() == batch
    assert arms["next_batch"].min() >= min(share * batch - 1e-6, batch // 3)


def test_a_floor_takes_from_the_others_in_proportion():
    table = totals([5_000] * 3, [100, 250, 262])
    free, floored = (allocate(table, min_share=least)["next_batch"] for least in (0, 0.1))
    assert floored.tolist() == approx([100, 0.9 * free[1], 0.9 * free[2]], abs=1)
    with pytest.raises(ValueError, match="at most 1/3"):
        allocate(table, min_share=0.4)


def test_lower_is_better():
    table = totals([4_000, 4_000], [2_200, 1_900])
    arms = allocate(table, lower_is_better=True)
    assert (arms.attrs["winner"], arms["mean"][1], arms["next_batch"][1]) == ("B", 0.475, 1_000)
    env = env_from_data(table, lower_is_better=True).unwrapped
    assert (
        env.means.tolist() == approx([0.45, 0.525]) and env.arms.facts(9)["rewards"] == "bernoulli"
    )
    assert "1 − successes" in env.metadata["data"]["notes"][-1]
    waits = pd.DataFrame({"arm": list("ab") * 50, "reward": [3, 1, 5, 2] * 25})
    assert env_from_data(waits, lower_is_better=True).unwrapped.means.tolist() == [-4, -1.5]


def test_the_evidence_is_the_mixture_of_likelihood_ratios():
    z, worth = 2.5, 800.0

    def ratio(lead, size):
        return stats.halfnorm.pdf(lead, scale=size) * math.exp(
            lead * z * worth**0.5 - lead**2 * worth / 2
        )

    exact = np.mean([integrate.quad(ratio, 0, min(0.5, 9 * s), (s,))[0] for s in verdict._LEADS])
    assert verdict.log_evidence(np.array(z), np.array(worth)) == approx(math.log(exact))


def test_more_arms_need_more_evidence():
    """The lead's z is 3.6: enough against one arm, but not among forty."""
    table = pd.DataFrame({"arm": range(40), "trials": 10_000, "successes": [617, 500] + [100] * 38})
    assert (allocate(table[:2]).attrs["winner"], allocate(table).attrs["winner"]) == ("0", None)


@pytest.mark.parametrize(
    "setting",
    [
        {"rates": [0.05] * 2},
        {"rates": [0.002] * 2, "shares": [0.95, 0.05]},
        {"rates": [0.05] * 2 + [0.02] * 4, "adaptive": True},
        {"rates": [0.05] * 2, "seasonal": True},
        {"rates": [0.1] * 2, "sigma": 1.5, "shares": [0.9, 0.1], "daily": 100},
    ],
)
def test_peeking_rarely_names_a_false_winner(setting):
    rng = np.random.default_rng(0)
    assert sum(watched_test(rng, days=15, **setting) is not None for _ in range(100)) <= 5


def test_six_percent_is_found_against_five():
    rng = np.random.default_rng(0)
    found = [watched_test(rng, [0.05, 0.06]) for _ in range(150)]
    assert sum(each is not None and each[0] == 1 for each in found) >= 0.9 * 150


def test_periods_give_the_mantel_haenszel_difference():
    weeks = pd.DataFrame(
        {"week": [1, 1, 2, 2], "arm": list("ABAB"), "trials": [9_000, 1_000, 5_000, 5_000]}
    )
    weeks["successes"] = [900, 130, 100, 150]
    arms = allocate(weeks, period="week", control="A")
    expected = (900 * 0.03 + 2_500 * 0.01) / 3_400
    assert arms["difference"][1] == approx(expected) and arms.attrs["winner"] == "B"
    assert np.diff(env_from_data(weeks, period="week").unwrapped.means) == approx(expected)
    with pytest.raises(ValueError, match="never ran in the same week"):
        env_from_data(weeks.iloc[[0, 3]])
    assert allocate(weeks.iloc[[0, 3]], split={"A": 9, "B": 5}).attrs["winner"] is None


def test_differences_within_periods_are_covered(few_draws):
    rng = np.random.default_rng(0)
    covered = np.mean([shifting_test(rng) for _ in range(150)], axis=0)
    assert covered == approx(0.95, abs=2.5 * math.sqrt(0.95 * 0.05 / 150))


def test_a_few_lucky_orders_on_a_small_arm_count_by_their_deviance():
    """Four orders where 0.1 are due give z = 12, but happen to about 1 in 200,000 such arms."""
    table = read_table(totals([1_000_000, 1_000], [100, 4]), Reading())
    z, _ = verdict.lead_over_each(table.totals, 1, binary=True)
    counts = [[100, 999_900], [4, 996]]
    deviance = stats.chi2_contingency(counts, correction=False, lambda_="log-likelihood").statistic
    assert z[0] == approx(math.sqrt(deviance))


def test_barely_tried_arms_share_at_most_half_of_the_batch():
    table = {"arm": list("ABCDEFG"), "trials": [9_000] + [3] * 6, "successes": [270] + [1] * 6}
    assert allocate(pd.DataFrame(table), min_share=0)["next_batch"][0] == 500


def test_alike_periods_change_no_chance_and_no_interval():
    weekly = pd.concat(totals([4_000, 4_000], [200, 230]).assign(week=week) for week in (1, 2))
    columns = ["low", "high", "p_best"]
    pooled, within = (
        allocate(t)[columns].to_numpy() for t in (weekly.drop(columns="week"), weekly)
    )
    assert within == approx(pooled, rel=0.02, abs=0.0005)
