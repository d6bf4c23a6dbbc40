"""Units, rows, named columns and masks, as users bring them."""

import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from sklearn.linear_model import SGDRegressor
from support import AGENT_NAMES, new_agent

from bandit_agents import (
    UCB1,
    Agent,
    BetaThompson,
    ContextualAgent,
    Exp3,
    LinUCB,
    SquareCB,
    SuccessiveElimination,
    auto,
    make_agent,
)
from gym_bandits import env_from_labels, evaluate, play, replay

LUCK = np.random.default_rng(0)
USERS = pd.DataFrame(LUCK.integers(2, size=(200, 3)), columns=["mobile", "member", "new"])
SHOWN = LUCK.integers(2, size=200)
CLICKED = 1.0 * (USERS["mobile"] == SHOWN)
TURNED = USERS[["new", "mobile", "member"]]


def fitted():
    return LinUCB(2, 3, seed=0).fit(SHOWN, CLICKED, USERS)


def choices(agent, unit):
    luck, arms = np.random.default_rng(0), []
    for _ in range(300):
        arms.append(agent.act())
        agent.observe(arms[-1], unit * luck.normal([30, 40, 90][arms[-1]], 200))
    return arms


@pytest.mark.parametrize("facts", [{}, {"horizon": 300}, {"changes": True}, {"goal": "confidence"}])
def test_auto_chooses_alike_in_any_unit(facts):
    dollars, large_units = (choices(auto(3, seed=0, **facts), unit) for unit in (1, 2**-10))
    assert dollars == large_units


@pytest.mark.parametrize("late", [{"delay": 1_000}, {"feedback_every": 1_000, "changes": True}])
@pytest.mark.parametrize("d", [None, 3])
@pytest.mark.parametrize("is_added", [True, False])
def test_a_latecomer_gets_about_half_of_a_batch(late, d, is_added):
    agent = auto(2 if is_added else 3, rewards="bernoulli", d=d, seed=0, **late)
    repeats, x = 1 if d else 20, [1, 0, 1] if d else None
    agent.fit(np.tile(SHOWN, repeats), np.tile([0, 1], 100 * repeats), USERS if d else None)
    assert not is_added or agent.add_arm() == 2
    share = np.mean([agent.act(x) == 2 for _ in range(400)])
    error = 4 * math.sqrt(0.25 / 400)
    assert 0.25 < share < 0.5 + error
    assert not d or share == approx(agent.action_probabilities(x)[2], abs=error)


@pytest.mark.parametrize("spec", ["linucb", "linear-thompson", "logistic-ucb", "auto"])
@pytest.mark.parametrize("form", [lambda row: row, np.asarray, lambda row: row.values.tolist()])
def test_one_row_is_one_context(spec, form):
    agent, twin = (make_agent(spec, 2, seed=0, d=3) for _ in range(2))
    for i in range(30):
        row, flat = form(USERS.iloc[[i]]), USERS.to_numpy()[i]
        arm = agent.act(row)
        assert arm == twin.act(flat)
        agent.observe(arm, float(arm == 1), row)
        twin.observe(arm, float(arm == 1), flat)
    assert agent.estimates(row) == approx(twin.estimates(flat))
    assert agent.recommend(row) == 1 and sorted(agent.rank(row, n=2)) == [0, 1]


def after_an_offer():
    (agent := LinUCB(5, 2, seed=0)).act(np.eye(3, 2))
    return agent


@pytest.mark.parametrize(
    "make",
    [
        after_an_offer,
        lambda: LinUCB(5, 2, seed=0).fit([0, 2], [0, 1], [[[1, 0]], np.eye(3, 2)]),
        lambda: auto(5, d=2, arm_features=True, seed=0),
    ],
)
def test_among_arms_with_features_one_row_is_the_only_arm(make):
    agent, item = make(), [[0.3, 0.4]]
    assert {agent.act(item) for _ in range(20)} == {agent.recommend(item)} == {0}
    assert agent.action_probabilities(item).tolist() == [1]
    with pytest.raises(ValueError, match="action"):
        agent.observe(1, 1.0, item)


def test_a_recommendation_is_never_outside_the_offer():
    class ScoresAll(ContextualAgent):
        def estimates(self, obs=None):
            return np.arange(self.k)

    with pytest.raises(ValueError, match="5 scores for 2 arms"):
        ScoresAll(5, 2).recommend(np.eye(2))


@given(order=st.permutations(list(USERS)))
def test_columns_are_matched_by_name(order):
    agent, turned = fitted(), USERS[order].head(20)
    assert agent.predict(turned, deterministic=True)[0].tolist() == USERS["mobile"][:20].tolist()
    expected = agent.estimates(USERS.to_numpy()[3])
    for row in (turned.iloc[3], turned.iloc[[3]], list(turned.itertuples(index=False))[3]):
        assert agent.estimates(row) == approx(expected)


@pytest.mark.parametrize("rows", [TURNED, [row for _, row in TURNED.iterrows()]])
def test_names_outlast_saving_and_serve_later_logs(rows):
    fitted().save("agent.npz")
    again = Agent.load("agent.npz").fit(SHOWN, CLICKED, rows)
    assert again.theta == approx(fitted().fit(SHOWN, CLICKED, USERS.to_numpy()).theta)


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        (USERS.rename(columns={"new": "age"}), r"lacks \['new'\] and adds \['age'\]"),
        (USERS.assign(age=1), r"adds \['age'\]"),
        (USERS[["mobile", "member", "new", "new"]], "repeats a name"),
    ],
)
def test_other_columns_are_refused_by_name(frame, cause):
    agent = fitted()
    for call in (
        agent.predict,
        lambda f: agent.act(f.iloc[0]),
        lambda f: agent.fit(SHOWN, SHOWN, f),
    ):
        with pytest.raises(ValueError, match=cause):
            call(frame)
    assert agent.t == 200


def test_a_refused_log_leaves_no_names_behind():
    agent = LinUCB(2, 3)
    with pytest.raises(ValueError, match="row 0"):
        agent.fit(SHOWN + 2, CLICKED, USERS.add_prefix("old "))
    assert agent.fit(SHOWN, CLICKED, USERS).t == 200


def test_a_refused_first_request_leaves_no_names_behind():
    agent = LinUCB(2, 3, seed=0)
    with pytest.raises(ValueError, match="action"):
        agent.observe(9, 1.0, TURNED.iloc[0])
    assert agent.fit(SHOWN, CLICKED, USERS).theta == approx(fitted().theta)


def test_numbers_are_names_too_unless_they_are_plain_positions():
    agent = LinUCB(2, 3).fit(SHOWN, CLICKED, USERS.set_axis([10, 20, 40], axis=1))
    rows = pd.Series({20: 0, 40: 0, 10: 1}), pd.Series([1, 0, 0])
    assert [agent.recommend(row) for row in rows] == [1, 1]


def test_labelled_rows_pass_their_names_on():
    with pytest.raises(ValueError, match="list them in its order"):
        play(env_from_labels(TURNED, list(USERS["mobile"])), fitted())
    play(env_from_labels(USERS, list(USERS["mobile"])), agent := LinUCB(2, 3, seed=0), seed=0)
    assert (agent.predict(TURNED, deterministic=True)[0] == USERS["mobile"]).all()


def test_a_logs_features_are_matched_by_name():
    log = USERS.assign(arm=SHOWN, reward=CLICKED, propensity=0.5)
    assert evaluate(log, fitted(), features=list(TURNED))["estimate"]["snips"] == 1
    with pytest.raises(ValueError, match="list them in its order"):
        replay(log, [fitted()], features=list(TURNED))


def test_an_agent_whose_own_act_reads_obs_is_scored_on_each_rows_features():
    class Reads(Agent):
        def act(self, obs=None, available=None):
            return int(obs[0])

    log = USERS.assign(arm=SHOWN, reward=CLICKED, propensity=0.5)
    assert evaluate(log, Reads(2), features=["mobile", "new"])["estimate"]["snips"] == 1


def test_a_column_of_text_is_matched_as_get_dummies_names_it():
    log = pd.DataFrame({"device": np.where(USERS["mobile"], "phone", "desk"), "new": USERS["new"]})
    agent = LinUCB(2, 3).fit(SHOWN, CLICKED, pd.get_dummies(log))
    log = log.assign(arm=SHOWN, reward=CLICKED, propensity=0.5)
    assert evaluate(log, agent, features=["device", "new"])["estimate"]["snips"] == 1


@pytest.mark.parametrize("agent", [auto(2), BetaThompson(2), Exp3(2)], ids=repr)
def test_fit_refuses_contexts_that_would_be_ignored(agent):
    with pytest.raises(ValueError, match=r"uses no contexts.*d="):
        agent.fit(SHOWN, CLICKED, USERS)
    assert agent.t == 0


def test_a_diverged_regressor_is_an_error_and_large_rewards_are_none():
    aged = USERS.assign(new=np.linspace(18, 80, 200))
    agent = SquareCB(2, 3, SGDRegressor(), seed=0).fit(SHOWN, CLICKED, aged)
    for call in (agent.act, agent.estimates):
        with pytest.raises(ValueError, match=r"diverged\. Scale the features"):
            call(aged.iloc[0])
    rich = SquareCB(2, 3, SGDRegressor(eta0=0.3), seed=0).fit(SHOWN, 1e6 * CLICKED, USERS)
    assert rich.estimates([1, 0, 0]) == approx([0, 1e6], abs=2e5)


@pytest.mark.parametrize(
    "mask",
    [[False, True, True], (0, 1, 1), np.array([0.0, 1, 1]), pd.Series([0, 1, 1]), [False, True]],
)
@pytest.mark.parametrize("agent", [BetaThompson(3), Exp3(3)], ids=repr)
def test_a_mask_in_the_place_of_obs_is_an_error(agent, mask):
    for call in (agent.act, agent.decide, agent.action_probabilities, agent.rank):
        with pytest.raises(ValueError, match="available="):
            call(mask)
    with pytest.raises(ValueError, match="action_masks="):
        agent.predict([1.0], mask)
    with pytest.raises(TypeError):
        agent.recommend(mask)


def test_other_arguments_in_the_place_of_obs_are_errors():
    agent = Exp3(5, seed=0)
    with pytest.raises(ValueError, match="n=3"):
        agent.rank(3)
    with pytest.raises(ValueError, match="seen="):
        agent.observe_slate(agent.rank(n=2), [1, 0], [1, 0])
    with pytest.raises(ValueError, match=r"probability=0\.2"):
        agent.observe(agent.act(), 1.0, 0.2)
    with pytest.raises(ValueError, match="action_masks="):
        agent.predict(np.arange(5) > 0)
    assert agent.t == 0


@pytest.mark.parametrize("obs", [0, [1.0], [0.2, 1, 0], np.zeros(3), {"a": 1}, (1, [2, 3])])
def test_an_observation_is_still_let_pass(obs):
    assert UCB1(3).act(obs, [0, 1, 0]) == UCB1(3).rank(obs, 1, [0, 1, 0])[0] == 1


@pytest.mark.parametrize("name", [n for n in AGENT_NAMES if new_agent(n).picks == "one arm"])
def test_recommend_and_predict_keep_to_masks(name):
    agent, masks = new_agent(name), np.array([[1, 1, 0, 0], [0, 0, 1, 0], [1, 0, 0, 1]])
    x = ([1.0],) if hasattr(agent, "d") else ()
    assert agent.recommend(*x, available=masks[1]) == 2
    for arm in [0, 1, 2, 3] * 20:
        agent.observe(arm, [0.1, 0.4, 0.6, 0.9][arm], *x, probability=0.25)
    best = agent.predict(np.ones((3, 1)), deterministic=True, action_masks=masks)[0]
    assert best.tolist() == [agent.recommend(*x, available=mask) for mask in masks] == [1, 2, 3]
    assert masks[range(3), agent.predict(np.ones((3, 1)), action_masks=masks)[0]].all()
    assert agent.predict(np.ones(1), action_masks=masks[1])[0] == 2
    with pytest.raises(ValueError, match="each of the 2 observations"):
        agent.predict(np.ones((2, 1)), action_masks=masks)


def test_a_dropped_arm_is_recommended_only_when_no_survivor_is_available():
    agent = SuccessiveElimination(3).fit([0, 1, 2, 0], [0, 0, 20, 100])
    assert [agent.recommend(available=mask) for mask in ([1, 1, 1], [1, 1, 0])] == [2, 0]
