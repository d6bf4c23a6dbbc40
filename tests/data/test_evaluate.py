import math

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from study_data import MASKS, evaluated_log, masked_log, targeted_log

from bandit_agents import ContextualAgent, EpsilonGreedy
from gym_bandits.data.logs import evaluation
from gym_bandits.data.logs.evaluation import evaluate

SMALL = pd.DataFrame(
    {"arm": list("baab"), "reward": [1, 0, 1, 0], "propensity": [0.25, 0.5, 0.8, 0.5]}
)


class Suited(ContextualAgent):
    def choose(self, x):
        return 0 if x[0] >= 0.5 else 1

    def action_probabilities(self, obs=None):
        return np.eye(self.k)[self.choose(obs)]


@pytest.fixture(scope="module")
def log():
    return targeted_log(np.random.default_rng(0), 20_000)


def test_by_hand():
    scores = evaluate(SMALL)  # the weights are 2, 1, 0.625 and 1
    assert scores["estimate"][["ips", "snips"]].tolist() == approx([2.625 / 4, 2.625 / 4.625])
    assert scores.attrs["effective_events"] == approx(4.625**2 / (6 + 0.625**2))


@pytest.mark.parametrize(
    ("policy", "truth"),
    [
        ("uniform", 0.8 / 3),
        (2, 0.2),
        ("2", 0.2),
        ({0: 0.25, "2": 0.75}, 0.225),
        ([0.25, 0, 0.75], 0.225),
        ("target", 0.4),
        (Suited(3, 1), 0.4),
    ],
)
def test_each_kind_of_policy_gets_its_true_value(policy, truth, log, monkeypatch):
    monkeypatch.setattr(evaluation, "_BLOCK_CELLS", 30_001)
    scores = evaluate(log.assign(target=log["arm"] == (log["x"] < 0.5)), policy, features="x")
    error = math.sqrt(truth / scores.attrs["effective_events"])
    assert scores["estimate"].to_numpy() == approx(truth, abs=4 * error)
    assert (scores["high"] - scores["low"]).max() < 1.2 * 2 * 1.96 * error
    assert scores.attrs["notes"] == []


def test_an_agents_actions_are_the_arms_of_those_numbers_or_those_listed(log):
    agent = EpsilonGreedy(3, epsilon=0.3)
    agent.observe(2, 1.0)
    expected = evaluate(log, {0: 0.1, 1: 0.1, 2: 0.8})["estimate"].tolist()
    assert evaluate(log[::-1], agent)["estimate"]["ips"] == approx(expected[0])
    named = log.assign(arm=log["arm"].map({0: "z", 1: "y", 2: "x"}))
    assert evaluate(named, agent, arms=list("zyx"))["estimate"].tolist() == approx(expected)
    for unclear in (named, log.assign(arm=log["arm"] + 1)):
        for policy in (agent, [0.1, 0.1, 0.8]):
            with pytest.raises(ValueError, match="--arms"):
                evaluate(unclear, policy)


def test_wrong_propensities_are_refused_and_the_model_narrows_the_interval(log):
    noise = np.random.default_rng(1).normal(0, 0.01, len(log))
    exact = log.assign(reward=np.where(log["arm"] == 0, 0.1 + 0.4 * log["x"], 0) + noise)
    with pytest.raises(ValueError, match="as often as its propensities say"):
        evaluate(exact.assign(propensity=1 / 3), 0, features="x")
    with pytest.raises(ValueError, match=r"the weights average 0\.333 and not 1"):
        evaluate(exact.assign(propensity=1.0))
    right = evaluate(exact, 0, features="x")
    widths = right["high"] - right["low"]
    assert widths["dr"] < widths["snips"] / 2


def test_a_feature_may_be_text(log):
    halves = log.assign(side=np.where(log["x"] < 0.5, "right", "left"))
    scores = evaluate(halves, Suited(3, 2), features="side")  # the first feature is side=left
    assert scores["estimate"]["ips"] == approx(
        evaluate(log, Suited(3, 1), features="x")["estimate"]["ips"]
    )


@pytest.mark.parametrize("setting", [(1_000, 1, 0.1, False), (2_000, 0.1, 0.02, True)])
def test_intervals_cover(setting):
    rng = np.random.default_rng(0)
    assert np.mean([evaluated_log(rng, *setting) for _ in range(150)], axis=0).min() >= 0.92


def test_a_few_heavy_weights_bring_a_warning():
    log = targeted_log(np.random.default_rng(0), 3_000, least=0.003)
    assert "a few weights dominate" in evaluate(log).attrs["notes"][0]


@pytest.mark.parametrize("value", [0, -0.1, 1.01, None])
def test_a_bad_propensity_names_its_row(value):
    log = SMALL.assign(propensity=[0.5, 0.5, value, 0.5])
    with pytest.raises(ValueError, match=r"row 3: .*propensity"):
        evaluate(log, missing="drop")


@pytest.mark.parametrize(
    ("policy", "options", "message"),
    [
        ("c", {}, "'c', an arm that the table never shows"),
        ({"a": 0.5, "c": 0.5}, {}, "never shows 'c'"),
        ("uniform", {"arms": list("abc")}, "never shows 'c'"),
        ({"a": 0.5, "b": 0.2}, {}, "add up to 0.7"),
        (EpsilonGreedy(3), {}, "has 3 arms"),
        (Suited(2, 1), {}, "needs 1 features"),
        (0.5, {}, "policy must be"),
        ("uniform", {"features": "reward"}, "two parts"),
        ("uniform", {"propensity": "p"}, "no column is named 'p'"),
    ],
)
def test_faults(policy, options, message):
    with pytest.raises(ValueError, match=message):
        evaluate(SMALL, policy, **options)


def test_the_self_normalised_interval_is_as_wide_as_the_delta_method_says():
    rng = np.random.default_rng(0)
    arms = rng.integers(2, size=20_000)
    log = pd.DataFrame({"arm": arms, "reward": rng.normal(10, 1, 20_000), "propensity": 0.5})
    _, low, high = evaluate(log).loc["snips"]
    assert high - low == approx(2 * 1.96 / math.sqrt(20_000), rel=0.03)


class Highest:
    """A stand-in for an agent: it takes the available arm with the highest number."""

    def __init__(self):
        self.asked = 0

    def action_probabilities(self, obs=None, available=None):
        self.asked += 1
        return np.eye(4)[np.flatnonzero(available)[-1]]


@pytest.fixture(scope="module")
def service():
    return masked_log(np.random.default_rng(0), 20_000)


@pytest.mark.parametrize(
    ("policy", "truth"),
    [
        ("uniform", np.mean([0.4 / 2, 0.6 / 3, 0.8 / 3, 1.0 / 4])),
        ({0: 0.25, 3: 0.75}, np.mean([0.1, 0.325])),
        (Highest(), np.mean([0.3, 0.4])),
    ],
)
def test_a_policy_chooses_among_the_available_arms(policy, truth, service):
    scores = evaluate(service, policy, available=MASKS)
    error = math.sqrt(truth / scores.attrs["effective_events"])
    assert scores["estimate"].to_numpy() == approx(truth, abs=4 * error)
    assert getattr(policy, "asked", 0) <= 5
    late = service.assign(has_3=service["has_3"].where(service["has_3"] == 1))
    assert evaluate(late, policy, available=MASKS).equals(scores)


@pytest.mark.parametrize(
    ("policy", "available", "message"),
    [
        ("uniform", None, "--available"),
        ("uniform", MASKS[::-1], "marks as not available"),
        ("uniform", MASKS[:3], "--available has 3 arms"),
        (3, MASKS, "at event 1 none of the policy's arms is available"),
    ],
)
def test_masks_that_are_missing_or_wrong(policy, available, message, service):
    with pytest.raises(ValueError, match=message):
        evaluate(service, policy, available=available)


def test_an_arm_that_was_added_midway_is_scored_from_then_on(service):
    log = service[service["has_1"] == 1].drop(columns=MASKS)
    for policy, truth, share in (("uniform", 0.25, 0.5), (3, 0.4, 0.5), (0, 0.1, 1)):
        scores = evaluate(log, policy)
        error = math.sqrt(truth / scores.attrs["effective_events"])
        assert scores["estimate"].to_numpy() == approx(truth, abs=4 * error)
        assert scores.attrs["events"] == approx(share * len(log), rel=0.05)
