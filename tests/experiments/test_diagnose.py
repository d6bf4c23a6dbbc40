"""A probe is proved as a test is: what is healthy passes, and each planted fault is found."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from planted import ALL, CASES, misjudged, table

from bandit_agents import EpsilonGreedy, LinUCB
from gym_bandits import Learner, SB3Learner, diagnose, plot_scorecard, sb3_preset
from gym_bandits.cli import main
from gym_bandits.experiments.diagnosis import scorecard, trials

COLUMNS = ["score", "passed", "required", "pulls", "hint"]
ONE_OF_EACH = [
    *("table, no last action", "table, step 1", "table, clips to 1", "table, rounds"),
    *("table, greedy", "table, averages"),
]
OTHER_STYLES = [
    *("gradient, wrong sign", "window of 2", "gradient, no baseline", "batched, no baseline"),
    *("batched, unscaled", "batched, blind", "network, next observation", "agent, greedy"),
    *("agent, clips", "batched, freezes", "table, stops exploring", "table, one feature"),
]


def test_a_healthy_learner_passes_all_and_scores_what_its_exploration_leaves():
    report = diagnose(Learner(table), one_step=True, seed=1, workers=1)
    assert list(report.index) == list(ALL) and list(report) == COLUMNS
    assert list(report.index[report["required"]]) == ["learns", "observations"]
    assert set(report["pulls"]) == {2_000}
    assert report["passed"].all() and set(report["hint"]) == {""}
    # It pulls the best arm with chance 1 − ε + ε/k, which scores 1 − ε. A score is the mean of at
    # least 1,000 pulls, and so has a standard error of at most 0.011.
    assert np.allclose(report["score"].drop("noise"), 0.9, atol=4 * 0.011)


@pytest.mark.parametrize("name", ONE_OF_EACH)
def test_a_fault_fails_its_own_probe_and_no_unrelated_one(name):
    assert misjudged(name, steps=2_000, runs=1, seed=2) == []


@pytest.mark.parametrize("name", OTHER_STYLES)
def test_other_styles_of_fault_are_found(name):
    assert misjudged(name, probes=CASES[name][1], steps=2_000, runs=1, seed=2) == []


@pytest.mark.parametrize(
    ("name", "hint"),
    [
        ("table, wrong sign", "a sign is probably wrong"),
        ("table, no first action", "It fails with action 0 as the best. It never takes action 0."),
        ("table, no update", "Check that updates reach the policy"),
    ],
)
def test_the_hint_tells_ways_of_not_learning_apart(name, hint):
    report = diagnose(CASES[name][0], probes=["change", "learns"], steps=400, runs=1)
    assert hint in report.loc["learns", "hint"]
    assert report.loc["change", "passed"] or "Mend learns first" in report.loc["change", "hint"]


@pytest.mark.parametrize("seed", range(5))
def test_a_lucky_first_pull_never_passes(seed):
    def stays(env, steps, seed):
        arm = env.action_space.sample()
        while True:
            env.step(arm)

    report = diagnose(Learner(stays), steps=100, runs=1, seed=seed, one_step=True)
    assert not report["passed"].any() and report["score"].drop("observations").max() <= 0.375


def test_an_error_in_one_probe_is_its_failure_and_in_all_is_raised():
    def fragile(env, steps, seed):
        table(env, steps, seed, seen=lambda r: r if abs(r) < 100 else 1 / 0)

    report = diagnose(Learner(fragile), probes=["learns", "scale"], steps=400, runs=1)
    assert report["passed"].tolist() == [True, False]
    assert "-1000 and 1000" in report.loc["scale", "hint"]
    assert "ZeroDivisionError" in report.loc["scale", "hint"]
    with pytest.raises(ValueError, match="stopped after 0 of 2,000 pulls"):
        diagnose(Learner(lambda env, steps, seed: None))


def test_a_table_gets_numbered_states():
    def numbered(env, steps, seed):
        states = range(env.observation_space.n)
        table(env, steps, seed, state=states.__getitem__, gamma=0.9)

    report = diagnose(Learner(numbered), probes=["observations", "delay"], steps=1_000, runs=1)
    assert report["passed"].all()


def test_an_agent_that_needs_rewards_from_0_to_1_gets_them():
    report = diagnose("beta-thompson", probes=["learns", "noise", "offset"], steps=800, runs=1)
    assert report["passed"].tolist() == [True, True, False]
    assert "needs rewards from 0 to 1" in report.loc["offset", "hint"]


@pytest.mark.parametrize(
    ("agent", "sees"),
    [(EpsilonGreedy(2), False), (LinUCB(3, d=1), True), (LinUCB(2, d=4), True), ("linucb", True)],
    ids=str,
)
def test_the_probes_fit_a_built_agent(agent, sees):
    report = diagnose(agent, probes=["learns", "observations"], steps=300, runs=1)
    assert report["passed"].tolist() == [True, sees]


def test_workers_change_no_score(monkeypatch):
    options = {"probes": ["noise", "change"], "steps": 200, "runs": 1}
    alone = diagnose(Learner(table), workers=1, **options)
    monkeypatch.setattr(trials, "_WORTH_PROCESSES", 0)
    assert diagnose(Learner(table), workers=2, **options).equals(alone)
    parent = os.getpid()

    def dies(env, steps, seed):
        table(env, steps, seed) if os.getpid() == parent else os._exit(1)

    with pytest.raises(ValueError, match="agent 'dies': the worker process that ran it died"):
        diagnose(Learner(dies), workers=2, **options)


def test_an_sb3_spec():
    assert diagnose("a2c", probes="exploration", steps=400, runs=1, workers=1)["passed"].all()


def test_agents_and_presets_for_bandits_have_no_future():
    from stable_baselines3 import DQN

    assert list(diagnose("greedy", steps=100, runs=1).index) == list(ALL)
    plain = [SB3Learner.from_spec("dqn", {}, False), SB3Learner(DQN, **sb3_preset("dqn"))]
    deep = [SB3Learner.from_spec("dqn", {"preset": "sb3"}, False), SB3Learner(DQN, gamma=0)]
    assert [scorecard._has_a_future(each) for each in plain + deep] == [False, False, True, True]


@pytest.mark.parametrize(
    ("learner", "options", "message"),
    [
        ("ucb1", {"probes": "ofset"}, "Did you mean 'offset'"),
        ("ucb1", {"probes": []}, "number of probes"),
        ("ucb1", {"steps": 5}, "steps must be"),
        ("ucb1", {"runs": 0}, "runs must be"),
        ("ucb", {}, "Did you mean 'ucb1'"),
        ("rucb", {}, "picks pairs"),
        (EpsilonGreedy(21), {}, "number of arms"),
        (table, {}, r"Learner\(table\)"),
    ],
)
def test_bad_arguments(learner, options, message):
    with pytest.raises(ValueError, match=message):
        diagnose(learner, **options)


GREEDY = """
def train(env, steps, seed):
    print("training")
    q = [0.0] * env.action_space.n
    while True:
        arm = q.index(max(q))
        q[arm] = env.step(arm)[1]
"""


GREEDY_BY_OBSERVATION = """
def train(env, steps, seed):
    obs, tables = env.reset()[0], {}
    while True:
        q = tables.setdefault(obs.argmax(), [0.0] * env.action_space.n)
        arm = q.index(max(q))
        obs, reward, *_ = env.step(arm)
        q[arm] += 0.2 * (reward - q[arm])
"""


def test_the_command_guards_a_build(capfd, monkeypatch):
    Path("mine.py").write_text(GREEDY)
    line = ["diagnose", "mine.py:train", "--steps", "100", "--probe", "learns"]
    assert main(line) == 0
    assert "mine.py:train passes 1 of 1 required probes" in capfd.readouterr().out
    assert Path("results/diagnose/scorecard.png").read_bytes().startswith(b"\x89PNG")

    monkeypatch.setattr(trials, "_WORTH_PROCESSES", 0)
    line += ["--probe", "exploration", "--out", "out", "--format", "svg"]
    assert main([*line, "--json", "--workers", "2"]) == 1
    printed = json.loads(capfd.readouterr().out)
    assert printed["passed"] is False
    assert [(p["probe"], p["score"], p["passed"]) for p in printed["probes"]] == [
        ("learns", 1, True),
        ("exploration", 0, False),
    ]
    assert main(line) == 2 and "--overwrite" in capfd.readouterr().err
    assert main([*line, "--overwrite", "--workers", "1"]) == 1
    assert "exploration: It stays with the first action that paid" in capfd.readouterr().out


def test_only_required_probes_set_the_exit_code(capsys):
    Path("mine.py").write_text(GREEDY_BY_OBSERVATION)
    line = ["diagnose", "mine.py", "--steps", "200", "--runs", "1", "--json"]
    assert main([*line, "--one-step"]) == 0
    printed = json.loads(capsys.readouterr().out)
    rows = {row["probe"]: (row["required"], row["passed"]) for row in printed["probes"]}
    assert printed["passed"] and rows["exploration"] == (False, False) and "delay" not in rows
    assert main([*line, "--probe", "exploration"]) == 1
    assert main([*line, "--one-step", "--probe", "delay"]) == 2
    assert "unknown one-step probe 'delay'" in capsys.readouterr().err


@pytest.mark.parametrize(("asleep", "pulls"), [(0, 400), (500, 1_600), (2_000, 6_400)])
def test_a_slow_learner_gets_more_pulls(asleep, pulls, monkeypatch):
    def late(env, steps, seed):
        for _ in range(min(asleep, steps)):
            env.step(env.action_space.sample())
        table(env, steps, seed)

    monkeypatch.setattr(scorecard, "_STEPS_FOR_EACH_ARM", 80)
    report = diagnose(Learner(late), probes="exploration", runs=1, workers=1)
    assert report.loc["exploration", ["passed", "pulls"]].tolist() == [True, pulls]


def test_it_is_blamed_at_the_limit_and_steps_fixes_the_length(monkeypatch):
    monkeypatch.setattr(scorecard, "_STEPS_FOR_EACH_ARM", 20)
    for steps, pulls in ((None, 1_600), (150, 150)):
        report = diagnose("greedy", probes="exploration", steps=steps)
        assert report.loc["exploration", ["passed", "pulls"]].tolist() == [False, pulls]


def test_printing_shows_only_with_an_error(capsys):
    def chatty(env, steps, seed):
        print("loss is nan")
        print("careful", file=sys.stderr)
        table(env, steps, seed, seen=lambda r: r if abs(r) < 100 else 1 / 0)

    report = diagnose(Learner(chatty), probes=["learns", "scale"], steps=200, runs=1)
    assert capsys.readouterr() == ("", "")
    assert "It last printed: loss is nan careful" in report.loc["scale", "hint"]


def test_a_progress_bar_in_a_worker_leaks_nothing():
    Path("mine.py").write_text(f"import tqdm\n{GREEDY}".replace("print(", "tqdm.tqdm("))
    code = (
        "from gym_bandits.experiments.diagnosis import scorecard, trials;"
        "trials._WORTH_PROCESSES = 0;"
        "scorecard.diagnose('mine.py', probes=['noise', 'scale'], steps=100, workers=2)"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).stderr == b""


def test_the_figure_shows_each_score():
    report = diagnose("greedy", probes=["learns", "exploration"], steps=100)
    [ax] = plot_scorecard(report).axes
    assert [bar.get_width() for bar in ax.patches] == report["score"].tolist()
    assert [text.get_text().split()[1] for text in ax.texts] == ["pass", "FAIL"]


def test_state_that_outlives_a_run_is_refused():
    pulls = iter(range(10**9))

    def remembers(env, steps, seed):
        while True:
            env.step(int(next(pulls) > 150))

    with pytest.raises(ValueError, match="when it is repeated"):
        diagnose(Learner(remembers), steps=100)
