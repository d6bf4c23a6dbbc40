import math

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats
from study_data import replayed_logs, targeted_log
from support import BERNOULLI, GAUSSIAN, assert_mean

from bandit_agents import Agent, ContextualAgent
from gym_bandits import compare, replay
from gym_bandits.data.logs.replaying import Scorer

MEANS = np.array([0.2, 0.5, 0.6])


def log(events, seed=0, shares=None):
    rng = np.random.default_rng(seed)
    arms = np.concatenate([[0, 1, 2], rng.choice(3, events - 3, p=shares)])
    return pd.DataFrame({"arm": arms, "reward": rng.random(events) < MEANS[arms]})


def test_replay_estimates_what_the_agent_earns_live():
    scores = pd.concat(replay(log(900, seed), ["ucb1"], runs=1, seed=seed) for seed in range(30))
    live = compare(BERNOULLI, ["ucb1"], steps=300, env_kwargs={"means": MEANS}, workers=1)
    means = live["ucb1"].total_reward / 300
    assert_mean(scores["mean_reward"], means.mean(), stats.sem(means))
    assert_mean(scores["events_used"], 300, 0.5)


class AlwaysTheLast(Agent):
    def choose(self):
        return self.k - 1


def test_replay_of_a_fixed_arm_is_that_arms_record():
    events = log(3_000)
    own = events["reward"][events["arm"] == 2]
    row = replay(events, [AlwaysTheLast], engine="compiled").iloc[0]
    assert (row["engine"], row["events_used"]) == ("compiled", len(own))
    wilson = stats.binomtest(own.sum(), len(own)).proportion_ci(method="wilson")
    assert (row["mean_reward"], row["low"], row["high"]) == approx((own.mean(), *wilson))


def test_replay_is_the_same_on_both_engines():
    plain, compiled = (
        replay(log(150), ["ucb1"], engine=e).drop(columns="engine") for e in ("python", "compiled")
    )
    assert plain.equals(compiled)


def test_replay_accepts_a_uniform_log_in_which_some_rows_repeat():
    rng = np.random.default_rng(0)
    arms = np.repeat(rng.integers(34, size=9_000), rng.geometric(0.85, size=9_000))
    row = replay(pd.DataFrame({"arm": arms, "reward": 1}), ["random"]).iloc[0]
    # A choice waits for its match, so each clump is one chance in 34. There are 20 passes.
    assert row["events_used"] == approx(9_000 / 34, abs=4 * math.sqrt(9_000 / 34 / 20))


@pytest.mark.parametrize(
    ("events", "message"),
    [
        (log(3_000, shares=[0.2, 0.2, 0.6]), "'2' has .* of the events"),
        (log(3_000).sort_values("arm"), "part .* of the log"),
        (log(3_000).sort_values("reward", kind="stable"), "sorted by reward"),
        (pd.DataFrame({"arm": [0, 1], "trials": 5, "successes": 1}), "a row for each event"),
    ],
)
def test_replay_refuses_other_logs(events, message):
    with pytest.raises(ValueError, match=message):
        replay(events, ["ucb1"])


@pytest.mark.parametrize(
    ("agent", "env", "means"),
    [("greedy", GAUSSIAN, [0, 0.5, 1]), ("explore-then-commit", BERNOULLI, [0.2, 0.5, 0.6])],
)
def test_intervals_cover_what_an_agent_that_settles_earns_live(agent, env, means):
    covered, _ = replayed_logs(np.random.default_rng(0), 30, agent, env, means, 600)
    assert covered >= 0.9


def test_a_steady_learners_interval_is_about_as_wide_as_its_noise_makes_it():
    rng = np.random.default_rng(0)
    arms = rng.integers(3, size=3_000)
    row = replay(pd.DataFrame({"arm": arms, "reward": rng.normal(arms)}), ["ucb1"]).iloc[0]
    assert 1 <= (row["high"] - row["low"]) / (2 * 1.96 / math.sqrt(row["events_used"])) < 1.5


def test_a_tiny_log_brings_a_warning():
    assert "too few pulls" in replay(log(30), ["ucb1"]).attrs["notes"][0]
    assert replay(log(300), ["ucb1"]).attrs["notes"] == []


def test_a_fixed_arms_real_rewards_get_students_interval():
    events = log(3_000).assign(reward=np.random.default_rng(1).normal(5, 2, 3_000))
    own = events["reward"][events["arm"] == 2]
    row = replay(events, [AlwaysTheLast]).iloc[0]
    exact = stats.t.interval(0.95, len(own) - 1, own.mean(), stats.sem(own))
    assert (row["low"], row["high"]) == approx(exact, abs=0.01 * stats.sem(own))


def test_an_agent_that_met_no_order_still_gets_an_interval():
    events = log(300).assign(reward=0.0)
    events.loc[events.index[events["arm"] == 0][[5, 20, 60]], "reward"] = [30, 80, 45]
    row = replay(events, [AlwaysTheLast]).iloc[0]
    assert row["low"] == row["mean_reward"] == 0 and row["high"] > 155 / 300


def test_lower_is_better_is_the_mirrored_log_in_the_logs_own_units():
    events, agents = log(900), ["thompson", "random"]
    lower = replay(events, agents, lower_is_better=True)
    mirrored = replay(events.assign(reward=~events["reward"]), agents)
    assert lower["label"].tolist() == agents and lower["mean_reward"][0] < 0.3
    assert lower[["mean_reward", "low"]].to_numpy() == approx(
        1 - mirrored[["mean_reward", "high"]].to_numpy()
    )


class Suited(ContextualAgent):
    def choose(self, x):
        return 0 if x[0] >= 0.5 else 1


def test_features_and_propensities_give_the_known_values():
    """Suited earns 0.4. Without the thinning, random would earn 0.35, not 0.8/3."""
    events = targeted_log(np.random.default_rng(0), 60_000)
    scores = replay(
        events,
        [Suited, "linucb", "random"],
        features="x",
        propensity="propensity",
        runs=4,
        engine="compiled",
    )
    rows = scores.set_index("label")
    assert set(rows["engine"]) == {"compiled"} and scores.attrs["arms"] == ["0", "1", "2"]
    assert rows["events_used"].to_numpy() == approx(6_000, rel=0.05)
    error = 4 * 0.5 / math.sqrt(6_000)
    assert rows["mean_reward"][["Suited", "random"]].tolist() == approx([0.4, 0.8 / 3], abs=error)
    assert rows["mean_reward"]["linucb"] > 0.36
    small = {"features": "x", "propensity": "propensity", "runs": 2}
    plain, compiled = (
        replay(events[:90], [Suited], engine=e, **small) for e in ("python", "compiled")
    )
    assert plain.drop(columns="engine").equals(compiled.drop(columns="engine"))


@pytest.mark.parametrize(
    "form",
    ["%Y-%m-%dT%H:%M:%SZ", "%d/%m/%Y %H:%M", "%m/%d/%y %I:%M %p", "%d %b %Y %H:%M", "", None],
)
def test_a_log_is_sorted_by_its_time(form):
    times = pd.date_range("2026-02-20", periods=100, freq="291min")
    cells = {"": times, None: 1.7e9 + np.arange(100)}
    events = log(100).assign(timestamp=times.strftime(form) if form else cells[form])

    def scores(events):
        return replay(events, ["ucb1"], runs=1, engine="python")

    expected = scores(log(100))
    assert scores(events).equals(expected) and scores(events).attrs["notes"] == []
    for other in (events[::-1], events.sample(frac=1, random_state=0), events.sort_values("arm")):
        found = scores(other)
        assert found.equals(expected) and "sorted by 'timestamp'" in found.attrs["notes"][0]


def test_a_date_and_a_clock_sort_together_but_an_hour_that_comes_round_does_not():
    times = pd.date_range("2026-02-20", periods=600, freq="17min")
    events = log(600).assign(time=times.strftime("%H:%M"), date=times.strftime("%d.%m.%Y"))
    expected = replay(log(600), ["ucb1"], runs=1)
    assert replay(events.sample(frac=1, random_state=0), ["ucb1"], runs=1).equals(expected)
    assert replay(log(600).assign(hour=times.hour), ["ucb1"], runs=1).equals(expected)
    assert replay(log(600).assign(signup_date=times[::-1]), ["ucb1"], runs=1).equals(expected)


@pytest.mark.parametrize(
    ("dates", "message"),
    [
        (["02/01/2026", "01/02/2026", "03/01/2026", "01/01/2026"], "day or the month first"),
        (["2026-01-02", "", "2026-01-01", "2026-01-03"], "75 of its cells hold no time"),
    ],
)
def test_times_that_give_no_one_order_are_refused(dates, message):
    with pytest.raises(ValueError, match=message):
        replay(log(300).assign(date=dates * 75), ["ucb1"])


def test_an_own_agent_meets_numbered_arms_under_their_numbers():
    events = log(900)[::-1].iloc[1:]
    assert events["arm"].unique().tolist() != [0, 1, 2]
    row = replay(events, [AlwaysTheLast], engine="python").iloc[0]
    assert row["mean_reward"] == approx(events["reward"][events["arm"] == 2].mean())


def test_a_log_in_which_an_arm_was_often_missing_is_refused():
    events = log(3_000)
    events = events[(events["arm"] < 2) | (events.index > 1_500)]
    with pytest.raises(ValueError, match="not always available"):
        replay(
            events.assign(p=np.where(events.index > 1_500, 1 / 3, 1 / 2)), ["ucb1"], propensity="p"
        )


def test_an_error_names_the_agent():
    class Broken(Agent):
        def choose(self):
            raise KeyError("oops")

    with pytest.raises(KeyError) as caught:
        replay(log(90), {"mine": Broken}, engine="python")
    assert "agent 'mine'" in caught.value.__notes__[0]


@pytest.mark.parametrize(("agent", "passes"), [("greedy", 30), ("random", 5)])
def test_a_long_log_is_shuffled_more_often_for_an_agent_that_stops_exploring(
    agent, passes, monkeypatch
):
    counted, score = [], Scorer.score

    def counting(self, in_order, shuffled):
        counted.append(len(shuffled["mean_reward"]))
        return score(self, in_order, shuffled)

    monkeypatch.setattr(Scorer, "score", counting)
    rng = np.random.default_rng(0)
    log = pd.DataFrame({"arm": rng.integers(2, size=10**6), "reward": rng.random(10**6) < 0.5})
    replay(log.assign(reward=log["reward"] & (log["arm"] == 0)), [agent])
    assert counted == [passes]
