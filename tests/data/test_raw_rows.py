"""Tables with text and gaps: as a chooser's log, and as labelled data."""

import json

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from bandit_agents import Chooser
from gym_bandits import env_from_labels, evaluate, replay
from gym_bandits.cli import main
from gym_bandits.data.logs.checks import read_log
from gym_bandits.data.logs.choosers import Replayer
from gym_bandits.data.reading.options import Reading

ARMS, FIELDS = [30, 0, 1], ["zip", "since", "id"]


def uniform_log(events, seed):
    """Arm 30 pays in 007, and arm 0 in 7 unless `since` is unknown, where arm 1 does."""
    rng = np.random.default_rng(seed)
    log = pd.DataFrame({"zip": rng.choice(["007", "7"], events), "arm": rng.choice(ARMS, events)})
    log["since"] = np.where(rng.random(events) < 0.5, np.nan, 1.7e9 + rng.integers(2, size=events))
    best = np.select([log["zip"] == "007", log["since"].notna()], [30, 0], 1)
    ids = [f"u{seed}-{i}" for i in range(events)]
    return log.assign(reward=1 * (log["arm"] == best), propensity=1 / 3, id=ids)


@pytest.fixture(scope="module")
def trained():
    log = uniform_log(200, seed=0)
    return Chooser(ARMS, explore=0.3, seed=0).fit(log["arm"], log["reward"], log[FIELDS])


@pytest.mark.parametrize("kind", ["frame", "csv", "semicolons", "parquet"])
def test_evaluate_asks_a_chooser_by_name(trained, kind):
    data = log = uniform_log(600, seed=1).iloc[:, ::-1]
    if kind == "parquet":
        log.to_parquet(data := "log.parquet")
    elif kind != "frame":
        marks = {"sep": ";", "decimal": ","} if kind == "semicolons" else {}
        log.astype({"arm": float}).rename(columns=str.upper).to_csv(data := "log.csv", **marks)
    scores = evaluate(data, trained, missing="zero")
    # It picks the arm that pays, but for its exploring: 0.7 + 0.3 / 3.
    assert scores["estimate"]["ips"] == approx(3 * 0.8 * log["reward"].mean())
    assert scores["low"]["dr"] < 0.8 < scores["high"]["dr"]


def test_evaluate_offers_a_chooser_the_available_arms():
    rng = np.random.default_rng(0)
    has_b = rng.random(900) < 0.5
    arms = np.where(has_b, rng.choice(list("abc"), 900), rng.choice(list("ac"), 900))
    log = pd.DataFrame({"arm": arms, "propensity": 1 / (2 + has_b), "b": has_b, "a": 1, "c": 1})
    log["reward"] = log["arm"].map({"a": 1, "b": 2, "c": 3})
    chooser = Chooser(list("cba"), "greedy", explore=0).fit(log["arm"], log["reward"])
    chooser.retire("c")
    expected = (log["reward"] / log["propensity"])[arms == np.where(has_b, "b", "a")].sum() / 900
    for order in ({"available": list("cba")}, {"available": list("abc"), "arms": list("abc")}):
        assert evaluate(log, chooser, **order)["estimate"]["ips"] == approx(expected)
    chooser.retire("a")
    with pytest.raises(ValueError, match=f"at event {has_b.argmin() + 1} none"):
        evaluate(log, chooser, available=list("cba"))
    assert evaluate(log[has_b], chooser)["estimate"]["snips"] == approx(2)


def test_replay_lets_a_copy_of_a_chooser_learn(trained):
    log, before = uniform_log(150, seed=1), trained.agent.counts.tolist()
    log["time"] = pd.date_range("2026-01-01", periods=150, freq="min")[::-1]  # so rows are sorted
    choosers = {"trained": trained, "new": Chooser(ARMS, "linucb"), "blind": Chooser(ARMS, "ucb1")}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("gym_bandits.data.logs.replaying._COST_OF_PYTHON", 10**6)  # the fewest passes
        scores = replay(log, choosers, runs=2)
    assert list(scores["label"]) == ["trained", "new", "blind"]
    assert scores["low"][0] < 0.8 < scores["high"][0]
    assert trained.agent.counts.tolist() == before and choosers["new"].agent.t == 0


def test_an_event_that_does_not_match_is_no_late_reward():
    replayer = Replayer(Chooser(ARMS), read_log(uniform_log(30, seed=1), Reading()))
    for _ in range(5):
        action = replayer.act(0)
    replayer.observe(action, 1.0)
    assert replayer.chooser.agent.delay == 0


def test_what_a_log_lacks_is_named(trained):
    log = uniform_log(300, seed=1)
    for score in (evaluate, replay):
        with pytest.raises(ValueError, match="no column is named 'zip'"):
            score(log.drop(columns="zip"), trained)
        with pytest.raises(ValueError, match=r"never shows.*'2'"):
            score(log, Chooser([0, 1, 2]))
        with pytest.raises(ValueError, match="cannot tell"):
            score(log, Chooser([0, "0"]))


def test_a_log_may_spell_gaps_and_digits_otherwise():
    floors = pd.DataFrame({"floor": ["1", "2", None] * 40, "arm": list("ab") * 60})
    floors["reward"] = (floors["floor"] == "2") == (floors["arm"] == "a")
    chooser = Chooser(list("ab"), explore=0).fit(floors["arm"], floors["reward"], floors["floor"])
    log = floors.assign(propensity=0.5)
    log.astype({"floor": float}).to_csv("log.csv", na_rep="NA")
    pd.testing.assert_frame_equal(evaluate("log.csv", chooser), evaluate(log, chooser))
    assert evaluate(log, chooser)["estimate"]["ips"] == 1
    assert "knows floor as '1', '2'" in str(evaluate(log.assign(floor="one"), chooser).attrs)


def test_the_commands_take_a_saved_chooser(capsys):
    (log := uniform_log(90, seed=1)).to_csv("log.csv")
    Chooser([30], "greedy").save("mine.npz")
    for line, key, name in [
        ("evaluate log.csv --policy mine.npz --json", "estimates", "estimate"),
        ("replay log.csv --agent mine.npz --json", "agents", "mean_reward"),
    ]:
        assert main(line.split()) == 0
        score = json.loads(capsys.readouterr().out)[key][-1 if key == "agents" else 1][name]
        assert score == approx(log["reward"][log["arm"] == 30].mean())


def test_any_policy_takes_features_with_gaps_and_ids():
    scores = evaluate(uniform_log(900, seed=1), 30, features=FIELDS)
    assert scores["low"]["dr"] < 0.5 < scores["high"]["dr"]
    assert "id was left out" in " ".join(scores.attrs["notes"])


PETS = "kids,weight,sex,label\n1,2.5,F,10\nmore,?,M,9\n1,3.5,,10\n"
NAMES = ("kids_1", "kids_more", "weight", "weight_", "sex_", "sex_F", "sex_M")
FEATURES = [[1, 0, 2.5, 0, 0, 1, 0], [0, 1, 3, 1, 0, 0, 1], [1, 0, 3.5, 0, 1, 0, 0]]


@pytest.mark.parametrize(
    "kind", ["frame", "csv", "semicolons", "title", "index", "xlsx", "parquet"]
)
def test_a_labelled_table_works_as_it_is(kind, tmp_path):
    (data := tmp_path / "pets.csv").write_text(PETS)
    frame = pd.read_csv(data)
    if kind == "semicolons":
        data.write_text(PETS.replace(",", ";").replace(".", ",").replace("label", "Label"))
    elif kind == "title":
        data.write_text(f"Our pets\n\n{PETS}\n,,,\n")
    elif kind == "index":
        frame.to_csv(data)
    elif kind in ("xlsx", "parquet"):
        getattr(frame, "to_excel" if kind == "xlsx" else "to_parquet")(data := f"pets.{kind}")
    env = env_from_labels(frame if kind == "frame" else data, "label")
    assert (env.metadata["columns"], env.unwrapped.arm_names) == (NAMES, ("9", "10"))
    assert env.unwrapped.arms.features.tolist() == FEATURES
    assert env.unwrapped.arms.labels.tolist() == [1, 0, 1]


def test_amounts_are_no_labels_and_ids_no_features():
    frame = pd.DataFrame({"x": range(300), "id": [f"u{i}" for i in range(300)]})
    frame["price"] = frame["x"] / 2
    frame.to_csv("houses.csv", sep=";", decimal=",")
    for data in (frame, "houses.csv"):
        with pytest.raises(ValueError, match="300 different numbers"):
            env_from_labels(data, "price")
    with pytest.warns(UserWarning, match="id was left out"):
        env = env_from_labels(frame.astype({"price": "category"}), "price")
    assert (env.action_space.n, env.metadata["columns"]) == (300, ("x",))


def test_a_slip_among_numbers_is_no_category():
    frame = pd.DataFrame({"x": [*map(str, range(50)), "1O"], "label": [0, 1, 2] * 17})
    with pytest.raises(ValueError, match=r"row 50: x must be a number.*'1O'"):
        env_from_labels(frame, "label")


def test_values_that_differ_by_a_slip_are_named():
    frame = pd.DataFrame({"town": ["Åre", "A\u030are", "åre"], "label": ["yes", "Yes", "no"]})
    with pytest.raises(ValueError, match="'yes' and 'Yes'"):
        env_from_labels(frame, "label")
    with pytest.warns(UserWarning, match="'Åre' and 'åre' in town"):
        env = env_from_labels(frame.astype({"label": "category"}), "label")
    assert (env.metadata["columns"], env.action_space.n) == (("town_Åre", "town_åre"), 3)


def test_a_log_that_respells_a_choosers_values_is_refused():
    log = pd.DataFrame({"land": ["SE", "DE"] * 20, "arm": "a", "reward": 1, "propensity": 1})
    chooser = Chooser(["a"]).fit(log["arm"], log["reward"], log["land"])
    with pytest.raises(ValueError, match="knows land 'SE', which the log seems to spell 'se'"):
        evaluate(log.replace("SE", "se"), chooser)
    assert evaluate(log.replace("DE", "se"), chooser)["estimate"]["ips"] == 1  # it has both


def test_codes_are_text_and_a_file_needs_its_header(tmp_path):
    (path := tmp_path / "homes.csv").write_text("zip,y\n01234,p\n90210,q\n")
    assert env_from_labels(path, "y").metadata["columns"] == ("zip_01234", "zip_90210")
    path.write_text("1,p\n2,q\n3,p\n")
    with pytest.raises(ValueError, match="one row of column names"):
        env_from_labels(path, "p")
