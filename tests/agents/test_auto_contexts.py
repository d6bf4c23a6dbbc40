"""`auto` with contexts: the problems on which it once lost, and what it must do in any."""

import json
import math
import zipfile

import numpy as np
import pytest
from pytest import approx
from support import SAMPLES

import gym_bandits
from bandit_agents import AdaptiveLinUCB, Agent, auto, check_agent


def regrets(env, agents, **options):
    result = gym_bandits.compare(env, agents, workers=1, seed=0, **options)
    return [result[agent].final_regret for agent in agents]


def assert_within(factor, env, rival, **options):
    """`auto` has at most `factor` times the rival's regret, give or take two standard errors."""
    ours, theirs = regrets(env, ["auto", rival], **options)
    excess = ours - factor * theirs
    assert excess.mean() <= 2 * excess.std(ddof=1) / math.sqrt(len(excess))


def play(agent, weights, steps, luck, contexts=lambda x: x):
    """Return the share of the pulls that were of the best arm."""
    hits = 0
    for x in luck.normal(size=(steps, weights.shape[1])):
        arm, means = agent.act(contexts(x)), weights @ x
        agent.observe(arm, means[arm] + luck.normal(0, 0.3))
        hits += arm == means.argmax()
    return hits / steps


def test_rare_clicks_in_segments():
    rates = {"means": [[0.04, 0.03], [0.03, 0.04]]}
    options = {"env_kwargs": rates, "steps": 50_000, "runs": 30}
    assert_within(1, "Bandit10Segments-v0", "logistic-thompson", **options)


def test_many_arms_and_one_feature():
    assert_within(0.8, "Bandit10Linear-v0", "linucb", env_kwargs={"d": 1, "k": 50}, runs=30)


def test_a_stated_drift():
    options = {"env_kwargs": {"drift_std": 0.05}, "steps": 3_000, "runs": 10}
    assert_within(1, "Bandit10Linear-v0", "linucb:discount=0.995", **options)


def test_a_few_features_are_minus_999():
    luck = np.random.default_rng(0)
    rows = luck.normal(size=(800, 5))
    labels = (rows @ luck.normal(size=(5, 4))).argmax(axis=1)
    rows[luck.random(rows.shape) < 0.003] = -999
    env = gym_bandits.env_from_labels(rows, labels)
    ours, theirs = regrets(env, ["auto", "linucb"], runs=2, engine="python")
    assert (ours < theirs).all()


def test_arms_with_features():
    assert_within(1.1, "Bandit10Features-v0", "linucb", steps=150, runs=12, engine="python")


def test_one_model_serves_any_number_of_rows():
    luck, agent = np.random.default_rng(0), auto(1_000_000, d=2, seed=0)
    for _ in range(200):
        rows = luck.normal(size=(luck.integers(1, 9), 2))
        agent.observe(arm := agent.act(rows), rows[arm, 0] + luck.normal(0, 0.1))
    assert agent.theta == approx(np.array([[1, 0, 0]]), abs=0.04)
    assert agent.rank([[0, 1], [-1, 0], [2, 0], [1, 0]], n=4) == [2, 3, 0, 1]


def test_wild_values_count_once_they_predict_the_rewards():
    luck, wild = np.random.default_rng(0), np.arange(600) % 50 == 49
    x = np.where(wild, 300, luck.normal(size=600))
    for paid, expected in (x, 300), (np.where(wild, 0, x), 0):
        agent = AdaptiveLinUCB(1, 1).fit([0] * 600, paid + luck.normal(0, 0.3, 600), x[:, None])
        assert agent.estimates([300])[0] == approx(expected, abs=0.5)
        assert agent.estimates([1])[0] == approx(1, abs=0.1)


@pytest.mark.parametrize("told", [{"drift_std": 0.05}, {"switch_rate": 0.002}, {"changes": True}])
def test_it_forgets_when_told_of_change(told):
    """The third feature is always 0, and the agent outlives its horizon."""
    luck, agent = np.random.default_rng(0), auto(2, 300, d=3, seed=0, **told)
    for weights, steps in (np.eye(2), 700), (-np.eye(2), 200), (-np.eye(2), 200):
        share = play(agent, weights, steps, luck, lambda x: [*x, 0])
    assert share > 0.8
    assert np.isfinite(agent.theta).all() and not agent.theta[:, 2].any()


@pytest.mark.parametrize("horizon", [None, 100])
def test_a_late_arm_is_found(horizon):
    luck, agent = np.random.default_rng(0), auto(2, horizon, d=2, seed=0)
    play(agent, np.eye(2), 400, luck)
    agent.add_arm()
    play(agent, weights := np.array([[1, 0], [0, 1], [-2, -2]]), 100, luck)
    assert play(agent, weights, 200, luck) > 0.85


def test_a_batch_is_spread_as_its_chances_say():
    agent = auto(3, 5_000, "bernoulli", feedback_every=1_000, d=1, seed=0)
    agent.fit([0, 1, 2] * 10, [1, 1, 0, 0, 0, 1, 1, 0, 0, 0] * 3, [[0]] * 30)
    shares = np.bincount([agent.act([0]) for _ in range(1_000)], minlength=3) / 1_000
    assert shares.min() > 0.1
    assert shares == approx(agent.action_probabilities([0]), abs=4 * 0.5 / math.sqrt(1_000))


def test_the_contract_with_every_fact():
    check_agent(auto(3, None, "bernoulli", drift_std=0.01, delay=5, d=2))


def test_an_older_file_keeps_what_it_learned():
    """The file holds only fits. Their sums are compared with what the base class counted."""
    with zipfile.ZipFile(SAMPLES / "agents-v2.zip") as bundle:
        agent = Agent.load(bundle.extract("adaptive-linucb.npz"))
    counts, totals = agent._older[:, -2, -2:].T
    assert counts == approx(agent.counts)
    assert agent._origin() + totals / counts == approx(agent.values)
    contexts = np.array([[math.cos(step), math.sin(3 * step)] for step in range(agent.t)])
    z = (contexts - agent._units[0]) * agent._units[1]
    assert agent._older[:, :2, :2].sum(axis=0) == approx(z.T @ z)


@pytest.mark.parametrize("name", ["linear", "clicks", "fading", "features", "wild", "new"])
def test_a_file_of_release_0_3_predicts_as_it_did(name):
    """Each has seen 1,000 rows, of which it kept about half. Only the prior is another."""
    with zipfile.ZipFile(SAMPLES / "adaptive-linucb-v3.zip") as bundle:
        agent, then = Agent.load(bundle.extract(f"{name}.npz")), json.loads(bundle.read(name))
    for x, estimates in then:
        assert agent.estimates(x) == approx(estimates, abs=0.03, rel=0.01)
    if name in ("linear", "features"):
        assert agent._older[:, -2, -2].sum() + agent._rows[:, -1].sum() == approx(1_000)
    assert vars(agent).keys() - {"_edits"} <= vars(agent.clone()).keys() | {"_has_acted"}
    agent.observe(agent.act(x), 1.0)
