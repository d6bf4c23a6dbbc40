import shutil
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from scipy import stats
from support import GAUSSIAN, SAMPLES, assert_same_numbers

from bandit_agents import Agent, EpsilonGreedy
from bandit_common import archive
from gym_bandits import BanditEnv, compare, env_from_distributions, identify, load, scan, sweep
from gym_bandits.engines import loop
from gym_bandits.experiments.experiment_file import read_experiment

SMALL = {"runs": 32, "steps": 20, "env_kwargs": {"k": 3}, "engine": "python"}


@pytest.fixture
def saved():
    result = compare(GAUSSIAN, ["greedy", "ucb1"], **SMALL)
    result.save("result.npz")
    return result


def test_a_result_comes_back_whole(saved):
    loaded = load("result.npz")
    assert (loaded.setup, loaded.rows()) == (saved.setup, saved.rows())
    assert loaded.libraries["numpy"] == np.__version__
    assert_same_numbers(saved["ucb1"], loaded["ucb1"])


def test_nothing_is_overwritten_or_half_written(saved, monkeypatch):
    before = Path("result.npz").read_bytes()
    with pytest.raises(FileExistsError):
        saved.save("result.npz")

    def disk_full(file, **arrays):
        file.write(b"half")
        raise OSError("disk full")

    monkeypatch.setattr(np, "savez", disk_full)
    with pytest.raises(OSError, match="disk full"):
        saved.save("result.npz", overwrite=True)
    assert [path.read_bytes() for path in Path().iterdir()] == [before]


def test_damage_is_reported(saved):
    whole = Path("result.npz").read_bytes()
    for damaged in (b"", b"text", whole[:-100], whole[:200] + b"xx" + whole[202:]):
        Path("bad.npz").write_bytes(damaged)
        with pytest.raises(ValueError, match=r"bad\.npz is damaged"):
            load("bad.npz")


def test_pickles_other_kinds_and_newer_versions_are_refused(saved, monkeypatch):
    np.savez("pickle.npz", header=np.array([{}], dtype=object))
    with pytest.raises(ValueError, match="allow_pickle=False"):
        load("pickle.npz")
    with pytest.raises(ValueError, match="holds a saved result"):
        Agent.load("result.npz")
    with monkeypatch.context() as future:
        future.setattr(archive.Format, "version", 99)
        saved.save("newer.npz")
    with pytest.raises(ValueError, match="upgrade"):
        load("newer.npz")


def test_files_of_format_1_still_open(saved):
    assert load(SAMPLES / "result-v1.npz")["ucb1"].regret == pytest.approx(saved["ucb1"].regret)
    old, new = load(SAMPLES / "sweep-v1.npz"), sweep(GAUSSIAN, {"ucb1": {"c": [1, 2]}}, **SMALL)
    assert (old.best, old.settings) == (new.best, new.settings)
    assert old.confirmed[old.best].regret == pytest.approx(new.confirmed[new.best].regret)
    from_file = read_experiment(SAMPLES / "experiment-v1.toml").run(engine="python")
    assert_same_numbers(from_file["ucb1"], saved["ucb1"])


def test_a_checkpoint_of_format_1_still_resumes(saved):
    """The sample was stopped in the middle of its second agent."""
    shutil.copytree(SAMPLES / "checkpoint-v1", "checkpoint")
    resumed = compare(GAUSSIAN, ["greedy", "ucb1"], checkpoint="checkpoint", **SMALL)
    assert resumed["ucb1"].regret_ci == pytest.approx(saved["ucb1"].regret_ci)


def test_resuming_repeats_no_finished_run(monkeypatch):
    expected = compare(GAUSSIAN, ["ucb1"], **SMALL)["ucb1"]
    run, calls = loop.run, []

    def interrupted_once(*parts):
        calls.append(parts)
        if len(calls) == 11:
            raise KeyboardInterrupt
        run(*parts)

    monkeypatch.setattr(loop, "run", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        compare(GAUSSIAN, ["ucb1"], checkpoint="kept", **SMALL)
    before = len(calls)
    assert_same_numbers(compare(GAUSSIAN, ["ucb1"], checkpoint="kept", **SMALL)["ucb1"], expected)
    assert len(calls) - before == 22


@pytest.mark.parametrize(
    "change",
    [
        {"seed": 1},
        {"runs": 33},
        {"steps": 21},
        {"env_kwargs": {"k": 3, "noise_std": 2}},
        {"agents": {"a": "ucb1:c=2"}},
        {"feedback_every": 2},
    ],
)
def test_a_checkpoint_of_another_set_up_is_refused(change):
    setup = SMALL | {"agents": {"a": "ucb1"}, "checkpoint": "kept"}
    compare(GAUSSIAN, **setup)
    before = Path("kept/checkpoint.npz").read_bytes()
    with pytest.raises(ValueError, match="different set-up"):
        compare(GAUSSIAN, **setup | change)
    assert Path("kept/checkpoint.npz").read_bytes() == before


def test_a_checkpoint_of_an_edited_agent_is_refused():
    source = "from bandit_agents import Agent\nclass A(Agent):\n  def choose(self): return {}\n"
    Path("mine.py").write_text(source.format(0))
    for _ in range(2):
        compare(GAUSSIAN, ["mine.py"], checkpoint="kept", **SMALL)
    Path("mine.py").write_text(source.format(1))
    with pytest.raises(ValueError, match="code of an agent has changed"):
        compare(GAUSSIAN, ["mine.py"], checkpoint="kept", **SMALL)


HELPED = """
from bandit_agents import Agent

class Helper:
    def arm(self): return {helper}

class A(Agent):
    ARM = {constant}

    @property
    def favourite(self): return {prop}

    def choose(self): return self.favourite + self.ARM + Helper().arm()
"""


@pytest.mark.parametrize("part", ["helper", "constant", "prop"])
def test_an_edit_to_anything_that_an_agent_reads_is_refused(part):
    parts = {"helper": 0, "constant": 0, "prop": 0}
    for text in (HELPED, f"# A comment changes nothing.\n{HELPED}"):
        Path("mine.py").write_text(text.format(**parts))
        compare(GAUSSIAN, ["mine.py"], checkpoint="kept", **SMALL)
    Path("mine.py").write_text(HELPED.format(**parts | {part: 1}))
    with pytest.raises(ValueError, match="code of an agent has changed"):
        compare(GAUSSIAN, ["mine.py"], checkpoint="kept", **SMALL)


def own_model(pay):
    Path("arms.py").write_text(
        "from gym_bandits import Arms\nclass A(Arms):\n  def draw_mean(self, arm): return arm\n"
        f"  def pull(self, arm, noise): return arm + {pay} * noise.normal()\n"
    )
    return "arms.py"


@pytest.mark.parametrize(
    "make",
    [
        own_model,
        lambda n: BanditEnv("gaussian", k=3, noise_std=n),
        lambda n: env_from_distributions([stats.norm(0, n), stats.norm(1)]),
        lambda n: gym.wrappers.TransformReward(gym.make(GAUSSIAN), lambda r: n * r),
        lambda n: gym.make("FrozenLake-v1", is_slippery=n == 1).unwrapped,
    ],
)
def test_a_checkpoint_of_an_edited_environment_is_refused(make):
    options = {"runs": 4, "steps": 5, "engine": "python", "checkpoint": "kept"}
    for _ in range(2):
        compare(make(1), ["random"], **options)
    with pytest.raises(ValueError, match="different set-up"):
        compare(make(2), ["random"], **options)


@pytest.mark.parametrize("edit", [lambda a: setattr(a, "epsilon", 0.5), lambda a: a.values.fill(5)])
def test_an_edited_attribute_makes_another_set_up(edit):
    agent = EpsilonGreedy(3)
    compare(GAUSSIAN, {"a": agent}, checkpoint="kept", **SMALL)
    edit(agent)
    with pytest.raises(ValueError, match="different set-up"):
        compare(GAUSSIAN, {"a": agent}, checkpoint="kept", **SMALL)


EASY = {"runs": 32, "engine": "python", "env_kwargs": {"means": [0, 2]}}
LATEST = {
    "result-v2": lambda **more: compare(
        GAUSSIAN, ["greedy", "ucb1"], keep_runs=2, delay=3, **SMALL | more
    ),
    "sweep-v2": lambda: sweep(GAUSSIAN, {"ucb1": {"c": [1, 2]}}, **SMALL),
    "scan-v1": lambda: scan(GAUSSIAN, ["ucb1"], {"noise_std": [1, 2]}, **SMALL),
    "identification-v1": lambda: identify(GAUSSIAN, ["round-robin"], budget=6, **EASY),
}


@pytest.mark.parametrize("name", LATEST)
def test_each_sample_holds_what_its_experiment_gives(name):
    stored, made = load(SAMPLES / f"{name}.npz"), LATEST[name]()
    assert name == f"{made.stored_as.kind}-v{made.stored_as.version}"
    for row, expected in zip(stored.rows(), made.rows(), strict=True):
        assert row == pytest.approx(expected)


def test_a_checkpoint_of_format_2_resumes():
    """The sample was stopped in the middle of its second agent."""
    shutil.copytree(SAMPLES / "checkpoint-v2", "kept")
    resumed, whole = LATEST["result-v2"](checkpoint="kept"), load(SAMPLES / "result-v2.npz")
    assert resumed["ucb1"].regret_ci == pytest.approx(whole["ucb1"].regret_ci)
    assert np.array_equal(resumed["ucb1"].runs, whole["ucb1"].runs)


def test_a_field_with_a_default_needs_no_migration(saved):
    header, arrays = saved.pack()
    for i, agent in enumerate(header["agents"]):
        del agent["duels"], arrays[f"{i}.fixed_arm_regret"]
    archive.write("lean.npz", saved.stored_as, header, arrays, overwrite=False)
    assert load("lean.npz")["ucb1"].fixed_arm_regret is None


@pytest.mark.parametrize("model", ["drifting", "switching"])
def test_format_1_gives_changing_problems_no_fixed_arm_regret(model):
    with np.load(SAMPLES / "result-v1.npz") as old:
        members = dict(old)
    header = members["header"].tobytes()
    text = header.replace(b'"model": "gaussian"', f'"model": "{model}"'.encode())
    np.savez("old.npz", **members | {"header": np.frombuffer(text, np.uint8)})
    assert load("old.npz")["ucb1"].fixed_arm_regret is None
    assert load(SAMPLES / "result-v1.npz")["ucb1"].fixed_arm_regret is not None
