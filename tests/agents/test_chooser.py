"""`Chooser`: names, chances, agents and its file."""

import copy
import threading
from collections import Counter
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from support import ROOT

import bandit_agents
from bandit_agents import (
    Agent,
    Chooser,
    ContextualAgent,
    EpsilonGreedy,
    LinUCB,
    SquareCB,
    auto,
    make_agent,
)
from bandit_agents.names import AGENTS

ONE_ARM = [n for n, f in AGENTS.items() if getattr(f, "picks", "one arm") == "one arm"]
SONGS = {"a": {"genre": "jazz", "tempo": 90}, "b": {"genre": "rock", "tempo": 90}}


class DeltaRule(ContextualAgent):
    """Its intercept comes first, and it has no formula for its chances."""

    def __init__(self, k, d, seed=None):
        super().__init__(k, d, seed)
        self.weights = np.zeros((k, 1 + d))

    def estimates(self, obs=None):
        return self.weights @ np.append(1, obs)

    def choose(self, x):
        return np.where(self.available, self.rng.normal(self.estimates(x), 0.2), -np.inf).argmax()

    def update(self, x, action, reward):
        self.weights[action] += 0.2 * (reward - self.estimates(x)[action]) * np.append(1, x)


def serve(chooser, steps, cities=("Oslo", "Rome"), liked=("a", "b")):
    decisions = []
    for step in range(steps):
        visitor = {"city": cities[step % len(cities)]}
        decisions.append(arm := chooser.decide(visitor))
        chooser.observe(arm[0], arm[0] == liked[step % len(cities)], visitor, arm[1])
    return decisions


def stored(chooser):
    chooser.save("state.npz", overwrite=True)
    with np.load("state.npz") as outer:
        with open("inner.npz", "wb") as file:
            file.write(outer["agent"].tobytes())
        with np.load("inner.npz") as inner:
            return [f[name].tobytes() for f in (outer, inner) for name in f if name != "agent"]


def test_without_exploring_it_plays_as_auto_does_on_the_numbers():
    x = np.random.default_rng(0).normal([0, 1e9], [1e-3, 1e3], size=(150, 2))
    chooser, agent = Chooser(list("xyz"), explore=0, seed=1), auto(3, d=2, seed=1)
    for step, row in enumerate(x):
        context = dict([("p", row[0]), ("q", row[1])][:: -1 if step % 2 else 1])
        action = agent.act(row)
        assert chooser.decide(context)[0] == "xyz"[action]
        reward = abs(1e3 * row[0] - action)
        chooser.observe("xyz"[action], reward, context)
        agent.observe(action, reward, row)
    assert chooser.estimates(context).to_numpy() == approx(agent.estimates(row), abs=1e-6)


@pytest.mark.parametrize("name", ONE_ARM)
def test_every_agent_serves_with_the_chance_that_it_states(name, few_samples):
    agent = make_agent(name, 3, d=None if name == "auto" else 1, horizon=60)
    chooser = Chooser([2, 0, "1"], agent, explore=0.3, seed=0)
    context = {"city": "Oslo", "age": 3} if agent._needs_context else None
    for step in range(8):
        arm, chance = chooser.decide(context)
        chooser.observe(arm, step % 2, context, chance)
    chooser.retire(0)
    stated = chooser.action_probabilities(context)
    arm, chance = chooser.decide(context)
    assert list(stated.index) == [2, "1"] and stated.sum() == approx(1)
    assert chance == approx(stated[arm]) or name == "top-two"  # which has no formula
    assert stated.min() >= 0.15 - 1e-12


def test_the_chance_is_the_agents_mixed_with_an_even_split():
    chooser = Chooser(list("abcd"), "epsilon-greedy:epsilon=0.3", explore=0.6, seed=0)
    chooser.fit(list("abcd"), [0, 1, 0, 2])
    seen = Counter(chooser.decide(available=["c", "b", "a"]) for _ in range(2_000))
    expected = {"a": 0.24, "b": 0.52, "c": 0.24}
    assert len(seen) == 3
    for (arm, chance), n in seen.items():
        assert chance == approx(expected[arm])
        assert n / 2_000 == approx(chance, abs=4 * np.sqrt(0.25 / 2_000))


def test_a_rule_without_a_formula_logs_chances_that_are_unbiased():
    class Lopsided(Agent):
        def choose(self):
            return int(self.rng.random() < 0.2)

    chooser = Chooser(list("abc"), Lopsided, explore=0.6, seed=0)
    log = pd.DataFrame([chooser.decide() for _ in range(800)], columns=["arm", "chance"])
    for arm in "abc":
        weights = (log["arm"] == arm) / log["chance"]
        assert weights.mean() == approx(1, abs=4 * weights.sem())


def test_numbers_are_names_and_not_positions():
    chooser = Chooser(np.array([2, 0, 1]), explore=0).fit([0, 1.0, np.int8(2)] * 3, [5, 0, 1] * 3)
    assert chooser.rank() == chooser.rank(n=5) == [0, 2, 1]
    assert chooser.rank(n=1, available={1, 2}) == [2]
    assert type(chooser.recommend()) is int and chooser.recommend(available=[1]) == 1
    assert chooser.estimates()[0] == approx(5, abs=0.01)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda c: c.decide({"town": "Oslo"}), "unknown field 'town'"),
        (lambda c: c.decide({"city": "Bern", "age": "old"}), "'age' holds numbers"),
        (lambda c: c.observe(0, 1, {"city": 7}), "'city' holds text"),
        (lambda c: c.observe(0, 1, {"city": ["Oslo"]}), "'city'"),
        (lambda c: c.observe(0, 1, {"age": np.inf}), "'age' holds inf"),
        (lambda c: c.observe(0, 1, {"age": pd.Timestamp(0)}), "'age'.*weekday"),
        (lambda c: c.observe(0, np.nan, {"city": "Bern", "age": None}), "reward"),
        (lambda c: c.observe(0, 1, {"city": "Bern"}, probability=0), "probability"),
        (lambda c: c.observe(0, 1), "pass the context"),
        (lambda c: c.observe(2, 1, {}), "no arm is named 2"),
        (lambda c: c.observe("0", 1, {}), "no arm is named '0'"),
        (lambda c: c.decide({"late": 1}, available=[]), "no arm is available"),
        (lambda c: c.decide({}, available=[1, 1, 0]), "looks like a mask"),
        (lambda c: c.decide({}, available=[True, False]), "no arm is named True"),
        (lambda c: c.decide({}, available={0: False, 1: True}), "list of names"),
        (lambda c: c.decide([0, 1]), "must name its fields"),
        (lambda c: c.decide(pd.DataFrame({"age": [1, 2]})), "one row"),
        (lambda c: c.rank({"late": 1}, n=0), "n must be"),
        (lambda c: c.fit(pd.Series([0, 1]), pd.Series([0, 1])[::-1], [{}] * 2), "different orders"),
        (lambda c: c.fit([0, 1], [1, None], [{"city": "Bern"}] * 2), "row 1"),
        (lambda c: c.fit([0, 1], [1, 0], [{}]), "2 arms and 1 contexts"),
        (lambda c: c.fit([0], [1]), "pass the log's contexts"),
        (lambda c: c.add_arm(1.0), "already"),
        (lambda c: c.add_arm(9, {"genre": "pop"}), "no features"),
    ],
)
def test_a_refusal_names_its_cause_and_changes_nothing(call, message):
    chooser = Chooser([0, 1, 5], seed=0)
    chooser.observe(5, 1, {"city": "Oslo", "age": 30, "late": None})
    before = stored(chooser)
    with pytest.raises(ValueError, match=message):
        call(chooser)
    assert stored(chooser) == before


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Chooser(3), "list of names"),
        (lambda: Chooser("red"), "list of names"),
        (lambda: Chooser([1, 1.0]), "two arms"),
        (lambda: Chooser(["a", None]), "text or a number"),
        (lambda: Chooser(["a"], explore=5), "explore"),
        (lambda: Chooser(["a", "b"], "rucb"), "picks one arm"),
        (lambda: Chooser(["a"], EpsilonGreedy(2)), "has 2 arms"),
        (lambda: Chooser(["a"], LinUCB(1, 1).fit([0], [1], [[1]])), "not have learned"),
        (lambda: Chooser(SONGS, "thompson"), "would ignore"),
        (lambda: Chooser(["a"], "thompson").decide({"age": 1}), "would ignore"),
        (lambda: Chooser(SONGS, "linucb").decide({"age": 1}), "change no choice"),
        (lambda: Chooser(["a"]).fit(["a"], [1]).decide({"age": 1}), "unknown field 'age'"),
        (lambda: Chooser(SONGS).add_arm("c", {"mood": "sad"}), "unknown field 'mood'"),
        (lambda: Chooser(["a"], "exp3").observe("a", 1), "probability="),
    ],
)
def test_what_cannot_work_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_a_first_call_that_fails_or_only_asks_settles_no_field():
    chooser = Chooser(["a", "b"])
    with pytest.raises(ValueError, match="reward"):
        chooser.observe("a", "much", {"slip": 1})
    chooser.recommend({"other": 1})
    arm, _ = chooser.decide()
    serve(chooser, 2)
    chooser.observe(arm, 1)  # its decision had no context
    assert chooser.agent.t == 3


@pytest.mark.parametrize("agent", ["auto", "kernel-ucb", "logistic-thompson", DeltaRule])
def test_a_category_that_comes_in_service_is_learned(agent):
    chooser = Chooser(["a", "b", "c"], agent, seed=0)
    serve(chooser, 60)
    serve(chooser, 150, ("Oslo", "Rome", "Bern"), "abc")
    cities = pd.DataFrame({"city": ["Bern", "Oslo", "Rome", "Bern"]}, index=list("wxyz"))
    assert chooser.recommend(cities).to_dict() == dict(zip("wxyz", "cabc", strict=True))
    assert chooser.estimates(cities).loc["x"].tolist() == approx(
        chooser.estimates({"city": "Oslo"}).tolist()
    )


@pytest.mark.parametrize("by_row", [False, True])
@pytest.mark.parametrize("spec", ["linucb", "linucb:discount=0.99", "blended-ucb", "kernel-ucb"])
def test_widening_is_as_if_the_features_had_been_zero(spec, by_row):
    rng = np.random.default_rng(0)
    x, actions = rng.normal(size=(300, 2, 5) if by_row else (300, 5)), rng.integers(2, size=300)
    x[:270, ..., [0, 2, 4]] = 0
    rewards = (x[range(300), actions] if by_row else x).sum(axis=1) ** 2
    wide = make_agent(spec, 2, d=5).fit(actions, rewards, x)
    narrow = make_agent(spec, 2, d=2).fit(actions[:270], rewards[:270], x[:270, ..., [1, 3]])
    before, widened = narrow.estimates(x[0, ..., [1, 3]].T), copy.copy(narrow)
    widened._widen(np.array([0, 1, 2]))
    assert widened.estimates(x[0]) == approx(before)
    assert narrow.estimates(x[0, ..., [1, 3]].T) == approx(before)
    if "blend" in spec:
        assert len(set(widened._ridges[:-1])) == 1  # all slopes have one prior
    widened.fit(actions[270:], rewards[270:], x[270:])
    # The blend's first guesses depend on d.
    assert widened.estimates(x[-1]) == approx(
        wide.estimates(x[-1]), rel=1e-2 if "blend" in spec else 1e-9
    )


@pytest.mark.parametrize("agent", ["auto", "linucb"])
def test_numbers_in_any_units_with_gaps_that_mean_something(agent):
    rng = np.random.default_rng(0)
    chooser = Chooser(["a"], agent)
    for _ in range(40):
        chooser.observe("a", 5 + rng.normal(0, 0.1), {"time": None, "dose": None})
    for z, u in rng.normal(size=(300, 2)):
        chooser.observe("a", z - u + rng.normal(0, 0.1), {"time": 1.7e9 + z, "dose": 1e-9 * u})
    rows = pd.DataFrame({"dose": [-1e-9, None], "time": [1.7e9 + 1, None]})
    assert chooser.estimates(rows)["a"].tolist() == approx([2, 5], abs=0.25)


def test_a_new_arm_starts_from_those_like_it_and_can_then_differ():
    songs = Chooser(pd.DataFrame(SONGS).T, seed=0).fit(["a", "b"] * 50, [1, 3] * 50)
    songs.add_arm("c", {"genre": "rock", "tempo": 90})
    assert songs.estimates().tolist() == approx([1, 3, 3], abs=0.1)
    songs.fit(["c"] * 200, [0] * 200)
    assert songs.rank() == ["b", "a", "c"]
    assert songs.decide(available=["c"]) == ("c", 1.0)


def test_who_likes_what_outlasts_new_features():
    songs, cities = Chooser(SONGS, seed=0), pd.DataFrame({"city": ["Oslo", "Rome"]})
    serve(songs, 50)
    before = songs.estimates(cities)
    assert before.to_numpy() == approx(np.eye(2), abs=0.2)
    assert songs.agent._tells_arms_apart[:2].all()  # the genres, which a line can then use
    songs.add_arm("c", {"genre": "pop"})
    pd.testing.assert_frame_equal(songs.estimates(cities, available=["a", "b"]), before)


def test_a_retired_arm_takes_late_rewards_and_can_return():
    chooser = Chooser(["a", "b"], explore=1, seed=0)
    chooser.retire("a")
    chooser.add_arm("c")
    chooser.observe("a", Decimal(9))
    assert {chooser.decide(available=["a", "b", "c"]) for _ in range(30)} == {
        ("b", 0.5),
        ("c", 0.5),
    }
    assert chooser.arms == ["b", "c"] and chooser.estimates().isna().all()
    chooser.add_arm("a")
    assert chooser.recommend() == "a"


def test_auto_spreads_a_batch_once_it_has_seen_that_rewards_are_late():
    def second_batch(spec):
        rng, chooser = np.random.default_rng(0), Chooser(range(8), spec, explore=0, seed=0)
        for arm, _ in [chooser.decide() for _ in range(80)]:
            chooser.observe(arm, rng.normal())
        return chooser.action_probabilities().tolist()

    assert second_batch("auto") == second_batch("auto:delay=79") != second_batch("auto:delay=0")
    assert max(second_batch("auto")) < max(second_batch("auto:delay=0")) == 1


def test_threads_lose_no_reward():
    chooser = Chooser(["a", "b"], "linucb")

    def work(name):
        for step in range(40):
            chooser.observe(chooser.decide(row := {"city": f"{name}{step % 8}"})[0], 1, row)
            if step == 20:
                chooser.add_arm(name)
                chooser.save(f"{name}.npz")

    threads = [threading.Thread(target=work, args=(name,)) for name in "pqrs"]
    [thread.start() for thread in threads]
    [thread.join() for thread in threads]
    assert (chooser.agent.t, chooser.agent.k, chooser.agent.d) == (160, 6, 32)
    assert "p" in Chooser.load("p.npz").arms


@pytest.mark.parametrize("steps", [0, 70])
@pytest.mark.parametrize(("arms", "agent"), [(SONGS, "auto"), ("ab", "auto"), ("ab", DeltaRule)])
def test_a_loaded_chooser_continues_exactly(arms, agent, steps):
    chooser = Chooser(arms if arms is SONGS else list(arms), agent, explore=0.3, seed=0)
    serve(chooser, steps)
    for _ in range(5):  # whose rewards are late
        chooser.decide({"city": "Oslo"})
    chooser.add_arm(7.5)
    chooser.retire("a")
    chooser.save("chooser.npz")
    loaded = Chooser.load("chooser.npz", *[DeltaRule] * (agent is DeltaRule))
    later = 15, ("Oslo", "Bern", None), ("b", 7.5, "b")
    assert serve(loaded, *later) == serve(chooser, *later)
    assert stored(loaded)[0] == stored(chooser)[0]


def test_without_a_seed_each_load_has_fresh_luck():
    Chooser(range(1_000), "linucb", explore=1).save("chooser.npz")
    assert len({Chooser.load("chooser.npz").decide({"x": "y"}) for _ in range(4)}) > 1


def test_a_file_holds_no_code():
    from sklearn.linear_model import SGDRegressor

    Chooser(["a"], DeltaRule).save("own.npz")
    with pytest.raises(ValueError, match=r"Chooser.load\(path, DeltaRule\)"):
        Chooser.load("own.npz")
    with pytest.raises(ValueError, match="saved chooser"):
        Agent.load("own.npz")
    serve(chooser := Chooser(["a", "b"], SquareCB(2, 1, SGDRegressor()), seed=0), 4)
    chooser.save("square.npz")
    assert serve(Chooser.load("square.npz", SquareCB, regressor=SGDRegressor()), 4) == serve(
        chooser, 4
    )


def test_version_1_opens():
    """In its log, "a" paid 1 in Oslo and 2 did elsewhere. "d" was retired."""
    chooser = Chooser.load(ROOT / "tests" / "samples" / "chooser-v1.npz")
    assert (chooser.arms, chooser.explore, chooser.agent.t) == (["a", 2], 0.1, 80)
    rows = pd.DataFrame({"city": ["Oslo", "Rome", None], "age": [30, None, 50]})
    assert chooser.estimates(rows).to_numpy() == approx(np.eye(2)[[0, 1, 1]], abs=0.15)
    chooser.observe("d", 1, {"city": "Bern"})


def test_a_table_has_the_same_answers_in_blocks_of_any_size(monkeypatch):
    serve(chooser := Chooser(["a", "b"], seed=0), 20)
    cities = pd.DataFrame({"city": ["Rome", "Oslo", None, "Oslo", "Bern"]})
    whole = chooser.estimates(cities)
    monkeypatch.setattr("bandit_agents.serving.chooser._BLOCK", 2)
    pd.testing.assert_frame_equal(chooser.estimates(cities, iter("ab")), whole)
    pd.testing.assert_frame_equal(chooser.estimates(cities[:0]), whole[:0])


def test_it_is_public():
    assert "Chooser" in bandit_agents.__all__ and not hasattr(bandit_agents, "Choser")
