"""Learners that make their own environments: vectors of copies, and scripts that take an id."""

import json
import multiprocessing
import os
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import DRIFTING, GAUSSIAN, assert_same_numbers

from bandit_agents import Agent
from gym_bandits import BanditEnv, ContextualArms, Learner, compare, env_from_labels, sweep
from gym_bandits.cli import main
from gym_bandits.engines.learners import script
from gym_bandits.experiments.watching import watch

SMALL = {"runs": 2, "steps": 24, "workers": 1, "engine": "python"}


class InTurn(Agent):
    def choose(self):
        return self.t % self.k


def side_by_side(env, steps, seed, copies=3):
    """Pulls the arms in turn, and the copies too."""
    envs = [env, *(gym.make(env.spec.id) for _ in range(copies - 1))]
    for each in envs:
        each.reset()
    for t in range(steps):
        envs[t % copies].step(t % env.action_space.n)


@pytest.mark.parametrize(
    ("env", "arguments"),
    [
        (GAUSSIAN, {}),
        (DRIFTING, {}),
        ("Bandit10Sleeping-v0", {}),
        ("Bandit10Segments-v0", {}),
        ("Bandit10Linear-v0", {"drift_std": 0.3}),
        (env_from_labels(np.arange(24.0)[:, None], np.arange(24) % 5), {}),
        (gym.wrappers.TransformReward(gym.make(DRIFTING), abs), {}),
    ],
    ids=str,
)
def test_the_copies_between_them_meet_what_one_environment_would(env, arguments):
    learners = {n: Learner(side_by_side, copies=n) for n in (1, 2, 5)}
    one, *several = compare(env, learners, env_kwargs=arguments, keep_runs=2, **SMALL).values()
    for result in several:
        for ours, theirs in zip(result.runs, one.runs, strict=True):
            assert np.array_equal(ours.rewards, theirs.rewards)
            assert np.array_equal(ours.regret, theirs.regret)


@given(st.lists(st.integers(0, 3), min_size=24, max_size=24))
def test_each_copy_is_paid_for_its_own_observation_in_any_order(order):
    def by_segment(env, steps, seed):
        envs = [gym.make(env.spec.id) for _ in range(4)]
        shown = [each.reset(seed=seed + i)[0] for i, each in enumerate(envs)]
        for i in order:
            shown[i] = envs[i].step(shown[i].argmax())[0]

    options = SMALL | {"env_kwargs": {"means": np.eye(3)}, "runs": 1}
    [r] = compare("Bandit10Segments-v0", [Learner(by_segment)], **options).values()
    assert r.total_reward.tolist() == [24] and r.final_regret.tolist() == [0]
    assert r.fixed_arm_regret is None  # some rounds were drawn and never played


def test_copies_of_another_make_share_the_problem_and_not_the_noise():
    class Foreign(gym.Env):
        action_space, observation_space = gym.spaces.Discrete(2), gym.spaces.Discrete(1)

        def reset(self, *, seed=None, options=None):
            super().reset(seed=seed)
            self.mean = self.np_random.integers(10**6)
            return 0, {}

        def step(self, action):
            return 0, self.mean + self.np_random.random(), False, False, {}

    def train(env, steps, seed):
        rewards = [gym.make(env.spec.id).unwrapped.step(0)[1] for _ in range(steps)]
        assert len(set(map(int, rewards))) == 1 and len(set(rewards)) == steps

    [r] = compare(Foreign, [Learner(train)], **SMALL).values()
    assert abs(np.diff(r.total_reward)) > 24  # while each run has its own


def test_a_model_whose_pulls_a_copy_would_lose_is_refused():
    class Tiring(ContextualArms):
        def __init__(self):
            self.tired = 0

        def mean(self, arm, x):
            return -self.tired * arm

        def pull(self, arm, noise):
            self.tired += 1
            return self.means[arm] + noise.normal()

    with pytest.raises(ValueError, match="Tiring has contexts or masks, and its pull changes it"):
        compare(BanditEnv(Tiring), [Learner(side_by_side)], **SMALL)


def in_batches(env, steps, seed, batch=16):
    """Counts an autoreset as a step, and drops the last batch, as CleanRL's scripts do."""
    envs, t = gym.make_vec(env.spec.id, num_envs=2), 0
    envs.reset(seed=seed)
    resets = np.zeros(2, bool)
    for _ in range(steps // batch * batch // 2):
        _, _, terminated, truncated, _ = envs.step(np.array([t, t + 1]) % env.action_space.n)
        t, resets = t + 2 * (not resets.any()), terminated | truncated


@pytest.mark.parametrize("batch", [2, 16, 22, 200])
@pytest.mark.parametrize("env", [DRIFTING, "BanditTenArmedGaussian-v0"])
def test_a_loop_that_ends_short_is_scored_on_as_many_pulls_as_any_agent(env, batch):
    result = compare(env, {"loop": Learner(in_batches, batch=batch), "agent": InTurn}, **SMALL)
    assert_same_numbers(*result.values())
    is_exact = batch == 2 and env == DRIFTING
    assert any("loop makes fewer pulls" in note for note in result.notes) != is_exact


def test_a_loop_that_ends_short_can_be_watched():
    film = watch(DRIFTING, {"loop": Learner(in_batches), "agent": InTurn}, steps=24)
    loop, agent = ([frame.regret for frame in frames] for frames in film.frames.values())
    assert loop == agent


def one_in_each_slot(env, steps, seed, seeded):
    envs = gym.vector.SyncVectorEnv([lambda: gym.wrappers.RecordEpisodeStatistics(env)] * 3)
    envs.reset(seed=seed if seeded else None)
    while True:
        envs.step(np.zeros(3, int))


@pytest.mark.parametrize(
    ("env", "seeded"), [(GAUSSIAN, True), ("BanditTenArmedGaussian-v0", False)]
)
def test_one_environment_in_several_slots_is_refused(env, seeded):
    with pytest.raises(ValueError, match=r"several slots.*gym.make\(env.spec.id\)"):
        compare(env, [Learner(one_in_each_slot, seeded=seeded)], **SMALL)


@pytest.mark.parametrize("first", [0, 1])
def test_sound_loops_that_reset_twice_hear_nothing(first):
    def train(env, steps, seed):
        env.reset(seed=seed)
        for episode in range(first, steps):
            env.reset(seed=seed + episode)
            while not any(env.step(0)[2:4]):
                pass

    options = SMALL | {"env_kwargs": {"max_episode_steps": 5}}
    assert compare(GAUSSIAN, [Learner(train)], **options).notes == []


def test_pulls_for_evaluation_count_and_are_noted():
    def train(env, steps, seed):
        trial = gym.make(env.spec.id).unwrapped
        for t in range(steps):
            (env if t < 20 else trial).step(int(t >= 20))

    result = compare(GAUSSIAN, [Learner(train)], **SMALL)
    assert result["train"].pulls[:2].tolist() == [20, 4] and "for evaluation" in result.notes[0]
    assert compare(GAUSSIAN, [Learner(side_by_side)], **SMALL).notes == []


def test_a_loop_that_never_resets_after_a_truncation_is_told_even_at_the_last_step():
    def waits(env, steps, seed):
        while not env.step(0)[2]:
            pass

    options = SMALL | {"env_kwargs": {"max_episode_steps": 24}, "checkpoint": "kept"}
    for _ in ("at first", "resumed"):
        [note] = compare(GAUSSIAN, [Learner(waits)], **options).notes
        assert note.startswith("waits steps on after a truncation, without a reset")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("how", multiprocessing.get_all_start_methods()[:2])
def test_copies_in_other_processes_are_refused(how):
    def train(env, steps, seed):
        env_id = env.spec.id
        envs = gym.vector.AsyncVectorEnv([lambda: gym.make(env_id)], context=how)
        envs.reset()
        while True:
            envs.step(np.zeros(1, int))

    with pytest.raises(ValueError, match=r"another process cannot be counted.*SyncVectorEnv"):
        compare(GAUSSIAN, [Learner(train)], **SMALL)


def test_the_id_and_its_copies_end_with_the_run():
    kept = []

    def train(env, steps, seed):
        kept.append(gym.make(env.spec.id).unwrapped)
        while True:
            kept[0].step(0)

    before = set(gym.registry)
    with pytest.raises(ValueError, match="from an earlier run"):
        compare(GAUSSIAN, [Learner(train)], **SMALL)
    assert set(gym.registry) == before


SETTINGS = """
import argparse
parser = argparse.ArgumentParser()
parser.add_argument("--id")
parser.add_argument("--name")
for name in ("--steps", "--seed", "--stride"):
    parser.add_argument(name, type=int, default=1)
args = parser.parse_args()
"""
SCRIPT = """
import json, sys
import gymnasium as gym
import its_settings
from its_settings import args

if __name__ == "__main__":
    print("training", args.name)
    env = gym.make(args.id, render_mode=None)
    env.reset()
    first = json.load(open("conf/first.json"))
    for t in range(args.steps):
        env.step((first + t * args.stride) % env.action_space.n)
    for path in ("model.txt", __file__ + ".txt", its_settings.__file__ + ".txt"):
        open(path, "w").write("a toy")
    sys.exit(0)
"""
COMMAND = "'my code/train.py' --id {env} --steps={steps} --seed {seed}"


@pytest.fixture
def project():
    files = {"my code/train.py": SCRIPT, "my code/its_settings.py": SETTINGS}
    for name, text in (files | {"conf/first.json": "0", "model.txt": "a week's work"}).items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)


@pytest.mark.parametrize("env", [DRIFTING, "Bandit10Linear-v0"])
def test_a_script_plays_as_an_agent_does_and_leaves_all_as_it_was(env, project, capsys):
    before = sys.argv[:], sys.path[:], os.getcwd(), sorted(Path().rglob("*.txt"))
    result = compare(env, [f"python {COMMAND}", InTurn], **SMALL)
    assert_same_numbers(*result.values())
    assert (sys.argv, sys.path, os.getcwd(), sorted(Path().rglob("*.txt"))) == before
    assert Path("model.txt").read_text() == "a week's work" and capsys.readouterr() == ("", "")


def test_a_script_in_a_crowded_folder_still_finds_its_modules(project, monkeypatch):
    monkeypatch.setattr(script, "_MOST_COPIED", 4)
    with pytest.raises(ValueError, match=r"conf/first.json.*give others by full path"):
        compare(DRIFTING, [COMMAND], **SMALL)


def test_a_module_runs_as_a_script(project):
    Path("my code/train.py").rename("its_training.py")
    Path("my code/its_settings.py").rename("its_settings.py")
    command = "python3 -m its_training --id {env} --steps {steps} --seed {seed}"
    assert_same_numbers(*compare(DRIFTING, [command, InTurn], **SMALL).values())


def test_a_script_takes_parameters_anew_in_each_run(project):
    varied = {Learner(COMMAND + " --stride {stride}"): {"stride": [1, 2]}}
    found = sweep(GAUSSIAN, varied, **SMALL | {"env_kwargs": {"means": [1, 0]}})
    assert found.best.endswith("stride=2")


def test_a_script_crosses_to_workers_from_the_command_line(project, capsys):
    line = "compare --env-arg means=[0,1] --runs 4 --steps 1000 --workers 2 --json --agent"
    assert main([*line.split(), COMMAND]) == 0
    assert json.loads(capsys.readouterr().out)["agents"][0]["regret"] == 500


def test_no_shell_sees_the_command(project):
    Path("conf/first.json").unlink()
    with pytest.raises(ValueError, match="give others by full path") as raised:
        compare(GAUSSIAN, [COMMAND + """ --name '$(touch a); {"b": 1} ${c}'"""], **SMALL)
    assert 'training $(touch a); {"b": 1} ${c}' in raised.value.__notes__[0]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train.py --id CartPole-v1", "needs {env} where it takes the id"),
        ("nothing.py --id {env}", "there is no script"),
        (COMMAND + " --name {step}", "unknown field in the command 'step'. Did you mean 'steps'"),
        (COMMAND + " --nme a", "unrecognized arguments: --nme a"),
        ("'my code/train.py' --id {env}", "stopped after 1 of 24 pulls, even when asked for"),
        (
            "'my code/train.py' --id CartPole-v1 --name {env}",
            "make it from the id that it is",
        ),
    ],
)
def test_what_is_wrong_with_a_command_is_named(command, message, project, capsys):
    assert main(["compare", "--steps", "24", "--runs", "2", "--agent", command]) == 2
    assert message in capsys.readouterr().err


def test_a_script_must_repeat_only_if_it_takes_a_seed():
    Path("loose.py").write_text(
        "import sys, gymnasium, numpy\nenv = gymnasium.make(sys.argv[1])\nenv.reset()\n"
        "while True: env.step(numpy.random.default_rng().integers(10))\n"
    )
    assert compare(GAUSSIAN, {"a": "loose.py {env}"}, **SMALL)["a"].pulls.sum() == pytest.approx(24)
    with pytest.raises(ValueError, match="differently when it is repeated"):
        compare(GAUSSIAN, ["loose.py {env} {seed}"], **SMALL)
