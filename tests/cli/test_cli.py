import json
import os
import subprocess
from pathlib import Path

import pytest
from support import COMMAND, GAUSSIAN

from bandit_agents.names import NAMES
from gym_bandits import compare, load
from gym_bandits.cli import main
from gym_bandits.experiments.experiment_file import PRESETS
from gym_bandits.report.folder import Folder


@pytest.fixture
def as_json(capsys):
    def run(line):
        assert main([*line.split(), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return run


def test_the_bare_command_is_the_textbook_experiment(as_json):
    output = as_json("compare")
    assert (output["runs"], output["steps"], output["fixed_problem"]) == (2_000, 1_000, False)
    for row, reference in zip(output["agents"], (520, 339, 236), strict=True):
        assert row["engine"] == "compiled" and abs(row["regret"] - reference) < 2 * row["regret_ci"]
        assert 1 < row["mean_reward"] < 1.54 and 0.3 < row["optimal"] < 0.91
    assert {"figure.png", "summary.csv", "report.html"} < {
        p.name for p in Path(output["out"]).iterdir()
    }


def test_earlier_results_are_kept_and_can_be_redrawn(as_json):
    line = "compare --agent ucb1 --env-arg means=[0,1] --runs 1 --steps 5"
    first, second = as_json(line), as_json(line)
    assert first["out"] != second["out"] and first["agents"][0]["regret_ci"] is None
    assert main([*line.split(), "--out", first["out"]]) == 2
    assert as_json(f"{line} --out {first['out']} --overwrite") == first
    assert as_json(f"report {first['out']} --out again --format svg")["agents"] == first["agents"]
    assert Path("again/figure.svg").exists()


def test_list_shows_every_agent_and_experiment(capsys):
    assert main(["list"]) == 0
    assert {*NAMES, *PRESETS, "ppo", GAUSSIAN} <= set(capsys.readouterr().out.split())


def test_sweep(as_json):
    output = as_json("sweep --agent ucb1 --vary c=1,30 --agent greedy --vary initial=0 --runs 50")
    assert output["best"] == "ucb1:c=1" and len(output["agents"]) == 3
    assert as_json(f"report {output['out']}")["confirmed"] == output["confirmed"]


def test_every_published_experiment_runs(as_json):
    output = as_json("reproduce all --runs 2 --steps 20 --engine python --out all")["experiments"]
    assert (
        output.keys() == PRESETS.keys() == {p.parent.name for p in Path("all").glob("*/figure.png")}
    )


def test_allocate(as_json):
    Path("ab.csv").write_text("Variant;Users;Sales\nNA;1000;10\n007;1000;90\nnew;0;0\n")
    arms = as_json("allocate ab.csv --arm variant --trials users --successes sales")["arms"]
    assert [(arm["name"], arm["mean"]) for arm in arms] == [
        ("NA", 0.01),
        ("007", 0.09),
        ("new", None),
    ]
    assert sum(arm["p_best"] for arm in arms) == pytest.approx(1)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("compare --agent greedy --agent thomson --runs 1000000", "Did you mean 'thompson'"),
        ("compare --env Bandit10", "Did you mean 'Bandit10-v0'"),
        ("compare --env-arg k", "key=value"),
        ("compare --env-arg k=two", "not 'two'"),
        ("compare --env-arg max_episode_steps=0", "max_episode_steps"),
        ("compare --agent missing.py", "no agent file"),
        ("compare --agent missing:Agent", "No module named"),
        ("compare --arm variant", "goes with --data"),
        ("compare --data missing.csv", "missing.csv"),
        ("sweep --vary c=1,2", "must follow an --agent"),
        ("reproduce figure-22", "Did you mean 'figure-2.2'"),
        ("report missing", "missing"),
    ],
)
def test_errors_are_one_line_and_leave_nothing_behind(line, message, capsys):
    assert main(line.split()) == 2
    (error,) = capsys.readouterr().err.splitlines()
    assert message in error and not list(Path().iterdir())


def test_a_console_without_greek_letters():
    Path("ab.csv").write_text("arm,trials,successes\nε,1000,10\nb,1000,90\n", encoding="utf-8")
    for line in (
        "list",
        "reproduce figure-2.2 --runs 2 --steps 5 --engine python",
        "allocate ab.csv",
    ):
        env = os.environ | {"PYTHONIOENCODING": "cp1252"}
        done = subprocess.run([*COMMAND, *line.split()], env=env, capture_output=True)
        assert (done.returncode, done.stderr) == (0, b""), line  # and no progress bar in the pipe
        assert rb"\u03b5" in done.stdout


@pytest.mark.parametrize("out", [None, Path("same")])
def test_commands_started_together_each_keep_their_results(out):
    folders = [Folder(out, "compare", False, "png") for _ in range(3)]
    for seed, folder in enumerate(folders):
        folder.write(compare(GAUSSIAN, ["ucb1"], runs=2, steps=5, seed=seed, engine="python"), None)
    assert [load(folder.path).setup["seed"] for folder in folders] == [0, 1, 2]


def test_a_class_of_students_is_ranked_though_some_fail(capsys):
    head = "from bandit_agents import Agent\nclass A(Agent):\n  def choose(self):\n    "
    files = {
        "good": head + "return 0",
        "late": head + "return 0 // (700 - self.t)",
        "off": head + "return self.k",
        "quits": head + "raise SystemExit(3)",
        "typo": "class A(",
        "empty": "",
    }
    Path("students").mkdir()
    for name, text in files.items():
        Path("students", f"{name}.py").write_text(text)
    line = [
        "compare",
        "--agent",
        "students",
        "--agent",
        "ucb1",
        "--runs",
        "4",
        "--engine",
        "python",
    ]
    assert main(line) == 2
    capsys.readouterr()
    assert main([*line, "--keep-going", "--json", "--out", "out"]) == 1
    output = json.loads(capsys.readouterr().out)
    assert [Path(row["label"]).stem for row in output["agents"]] == ["good", "ucb1"]
    causes = {Path(label).stem: cause for label, cause in output["failures"].items()}
    assert causes.keys() == files.keys() - {"good"} and load("out").failures == output["failures"]
    assert "ZeroDivisionError" in causes["late"] and "line 4" in causes["late"]
    assert "SyntaxError" in causes["typo"] and "one Agent subclass" in causes["empty"]
    assert "ZeroDivisionError" in Path("out/report.html").read_text(encoding="utf-8")


def test_run_takes_other_agents_and_arguments(as_json):
    Path("e.toml").write_text('agents = ["ucb1"]\nruns = 3\n[env_args]\nk = 4\nnoise_std = 0\n')
    output = as_json("run e.toml --agent greedy --env-arg k=2 --delay random:3 --engine python")
    assert [output[key] for key in ("k", "runs", "delay")] == [2, 3, "random:3"]
    assert [row["label"] for row in output["agents"]] == ["greedy"]
    assert load(output["out"]).setup["noise_std"] == 0


def test_scan(as_json):
    output = as_json("scan --agent random --over means=[0,1],[0,3] --over steps=10,20 --runs 2")
    assert [(row["means"], row["steps"]) for row in output["agents"]] == [
        *[("[0, 1]", 10), ("[0, 1]", 20), ("[0, 3]", 10), ("[0, 3]", 20)]
    ]
    assert as_json(f"report {output['out']}")["agents"] == output["agents"]


def test_how_many_visitors_a_test_needs(capsys):
    Path("ab.csv").write_text("arm,trials,successes\na,1000,100\nb,1000,300\nc,1000,50\n")
    assert main(["identify", "--data", "ab.csv", "--runs", "50", "--out", "out"]) == 0
    even, adaptive = (load("out")[label].samples.mean() for label in ("round-robin", "auto"))
    answer = f"about {even:,.0f} visitors with an even split, and about {adaptive:,.0f} visitors"
    assert answer in capsys.readouterr().out and adaptive < even


@pytest.mark.usefixtures("always_compiling")
def test_a_reward_model_from_a_file(as_json):
    Path("my_arms.py").write_text(
        "import gym_bandits\nclass Poisson(gym_bandits.Arms):\n"
        "  def draw_mean(self, arm): return 5 * self.rng.random()\n"
        "  def pull(self, arm, noise): return noise.poisson(self.means[arm])\n"
    )
    output = as_json("compare --env my_arms.py --env-arg k=4 --agent random --steps 10")
    (row,) = output["agents"]
    assert (output["env"], output["fixed_problem"], row["engine"]) == ("Poisson", False, "compiled")
    assert abs(row["regret"] - 10 * (4 - 2.5)) < 2 * row["regret_ci"]  # the best of four is 4


@pytest.mark.parametrize("env", ["Bandit10Linear-v0", "Bandit10Duelling-v0", "CartPole-v1"])
def test_each_kind_of_problem_has_agents_and_a_report(env, as_json):
    output = as_json(f"compare --env {env} --runs 2 --steps 20 --engine python")
    assert len(output["agents"]) > 1 and Path(output["out"], "report.html").exists()
