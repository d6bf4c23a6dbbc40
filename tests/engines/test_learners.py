"""Training loops as users write them."""

import copy
import json
import random
import subprocess
import sys
import threading
from functools import partial
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from support import DRIFTING, GAUSSIAN, assert_same_numbers

from bandit_agents import Agent
from gym_bandits import Learner, compare, scan, sweep
from gym_bandits.cli import main

SMALL = {"runs": 3, "steps": 25, "workers": 1, "engine": "python"}


class InTurn(Agent):
    def choose(self):
        return self.t % self.k


def in_turn(env, steps, seed, resets=(), stride=1):
    """Reseeds all that it can."""
    for t in range(10**9):
        if t in resets:
            env.reset(seed=7)
            env.unwrapped.np_random = np.random.default_rng(7)
            np.random.seed(7)  # noqa: NPY002
            random.seed(7)
            env.action_space.seed(7)
        env.np_random.random(), np.random.random(), env.action_space.sample()  # noqa: NPY002
        env.unwrapped.step(t * stride % env.action_space.n)


class Slippery(gym.Wrapper):
    def step(self, action):
        action = self.action_space.sample() if random.random() < 0.3 else action
        obs, reward, *rest = self.env.step(action)
        return obs, reward + np.random.normal() + self.np_random.normal(), *rest  # noqa: NPY002


@pytest.mark.parametrize(
    "env",
    [DRIFTING, "Bandit10Linear-v0", "BanditTwoArmedHighLowFixed-v0", Slippery(gym.make(GAUSSIAN))],
    ids=str,
)
@given(resets=st.sets(st.integers(0, 24), max_size=4))
def test_no_reset_or_seed_changes_the_problem_or_the_noise(env, resets):
    agents = {"agent": InTurn, "learner": Learner(in_turn, resets=sorted(resets))}
    assert_same_numbers(*compare(env, agents, keep_runs=1, **SMALL | {"runs": 2}).values())


def test_it_meets_a_plain_environment():
    class Masked(gym.Wrapper):
        def reset(self, **arguments):
            return self.env.reset(**arguments)[0], {"action_mask": self.action_masks()}

        def action_masks(self):
            return [1, 0, 1]

    seen = []

    def train(env, steps, seed):
        assert isinstance(env, gym.Env) and env.action_space == gym.spaces.Discrete(3)
        assert (env.spec.max_episode_steps, steps) == (4, 25)
        assert env.action_masks() == env.unwrapped.action_masks() == [1, 0, 1]
        env = gym.wrappers.RecordEpisodeStatistics(env)
        assert env.get_wrapper_attr("action_masks")() == [1, 0, 1]
        for length in (2, 4, 4):
            obs, info = env.reset(seed=seed)
            assert obs in env.observation_space and info == {"action_mask": [1, 0, 1]}
            outcomes = [env.step(np.int64(0)) for _ in range(length)]
            assert [each[3] for each in outcomes] == [False, False, False, True][:length]
            assert outcomes[0][4] == {"regret": 2, "optimal": False}
        assert outcomes[-1][4]["episode"]["l"] == 4
        seen.append(seed)
        envs = gym.vector.SyncVectorEnv([lambda: env])
        envs.reset(seed=seed)
        while True:
            envs.step(np.array([2]))

    env = Masked(gym.make(GAUSSIAN, means=[0, 1, 2], max_episode_steps=4))
    [r] = compare(env, [Learner(train)], **SMALL).values()
    assert r.pulls.tolist() == [10, 0, 15] and len(set(seen)) == 3


def test_a_reset_starts_a_foreign_episode_anew_and_actions_keep_their_numbers():
    class Corridor(gym.Env):
        action_space, observation_space = gym.spaces.Discrete(2, start=5), gym.spaces.Discrete(9)

        def reset(self, *, seed=None, options=None):
            self.place = 0
            return 0, {}

        def step(self, action):
            self.place += action - 5
            return self.place, self.place + self.np_random.random(), self.place == 3, False, {}

    def train(env, steps, seed):
        assert not hasattr(env, "action_masks")
        while True:
            assert env.reset()[0] == 0
            assert [env.step(6)[0] for _ in range(5)] == [1, 2, 3, 1, 2]

    [r] = compare(Corridor(), [Learner(train)], **SMALL).values()
    assert r.pulls.tolist() == [0, 25]


def test_it_is_scored_on_contexts():
    def by_segment(env, steps, seed):
        obs, _ = env.reset()
        for _ in range(steps):
            obs = env.step(obs.argmax())[0]

    options = SMALL | {"env_kwargs": {"means": np.eye(3)}}
    [r] = compare("Bandit10Segments-v0", [Learner(by_segment)], **options).values()
    assert r.final_regret.tolist() == [0] * 3 and r.pulls.all()


def swallows(env, steps, seed):
    while True:
        try:  # noqa: SIM105
            env.step(env.action_space.sample())
        except Exception:
            pass


@given(st.integers(1, 50))
def test_it_is_stopped_at_steps(steps):
    [r] = compare(GAUSSIAN, [Learner(swallows)], **SMALL | {"steps": steps}).values()
    assert r.pulls.sum() == approx(steps)


@pytest.mark.parametrize(
    ("then", "message"),
    [
        (lambda env: None, "train stopped after 3 of 25 pulls, even when asked for 6,400 steps"),
        (lambda env: 1 / 0, "train raised ZeroDivisionError after 3 of 25 pulls: division by zero"),
        (lambda env: sys.exit(0), "raised SystemExit"),
        (lambda env: env.step(10), "action must be an integer from 0 to 9, not 10"),
        (lambda env: env.step(-1), "from 0 to 9, not -1"),
        (lambda env: env.reset(options={"k": 2}), "same problem"),
        (copy.deepcopy, "cannot be copied, since every pull is scored"),
    ],
)
def test_what_goes_wrong_is_named(then, message):
    def train(env, steps, seed):
        for _ in range(3):
            env.step(0)
        then(env)

    with pytest.raises(ValueError, match=message) as raised:
        compare(GAUSSIAN, {"mine": Learner(train)}, **SMALL)
    assert "agent 'mine'" in raised.value.__notes__[0]


def test_learners_in_the_wrong_place():
    with pytest.raises(ValueError, match=r"Learner\(in_turn\)"):
        compare(GAUSSIAN, [in_turn])
    with pytest.raises(ValueError, match="no delay"):
        compare(GAUSSIAN, [Learner(in_turn)], delay=1)
    with pytest.raises(ValueError, match="takes a function"):
        Learner(InTurn)


def test_scans_sweeps_and_labels():
    found = scan(GAUSSIAN, [InTurn, Learner(in_turn)], {"k": [2, 3]}, **SMALL)
    regrets = found.summary().pivot(index="k", columns="label", values="regret")
    assert regrets["in_turn"].tolist() == regrets["InTurn"].tolist()
    options = SMALL | {"env_kwargs": {"means": [1, 0]}}
    assert sweep(GAUSSIAN, {Learner(in_turn): {"stride": [1, 2]}}, **options).best == (
        "in_turn:stride=2"
    )
    assert repr(Learner(partial(in_turn, stride=2))) == "in_turn(stride=2)"


SCRIPT = """
import numpy as np
import gym_bandits
from bandit_agents import UCB1

def train(env, steps, seed, arm=0):
    for _ in range(steps):
        env.step(arm)

def wander(env, steps, seed):
    while True:
        env.step(np.random.randint(3))

def make_ucb(k):
    return UCB1(k)

second = gym_bandits.Learner(train, arm=1)

if __name__ == "__main__":
    one, two = (
        gym_bandits.compare("Bandit10-v0", [gym_bandits.Learner(wander)], steps=150, workers=n)
        for n in (1, 2)
    )
    assert one.rows() == two.rows() and len(set(one["wander"].final_regret)) == 20
"""


def test_the_command_tells_loops_from_builders(capsys):
    Path("mine.py").write_text(SCRIPT)
    specs = ["mine.py", "mine.py:train:arm=2", "mine.py:second", "mine.py:make_ucb", "ucb1"]
    line = "compare --env-arg means=[0,1,2] --runs 2 --steps 9 --engine python --json --agent"
    assert main([*line.split(), *specs, "bandit_agents:auto"]) == 0
    regrets = {row["label"]: row["regret"] for row in json.loads(capsys.readouterr().out)["agents"]}
    assert [regrets[spec] for spec in specs[:4]] == [18, 0, 9, regrets["ucb1"]]
    assert main([*line.split(), "mine.py:train:arm=3"]) == 2
    assert "(agent 'mine.py:train:arm=3', in train, line 8)" in capsys.readouterr().err


def test_a_function_of_the_main_script_crosses_to_workers():
    Path("mine.py").write_text(SCRIPT)
    subprocess.run([sys.executable, "mine.py"], check=True)


def test_one_that_cannot_cross_runs_here(caplog):
    lock = threading.Lock()

    def train(env, steps, seed):
        with lock:
            in_turn(env, steps, seed)

    options = SMALL | {"steps": 1_000, "workers": 2}
    assert_same_numbers(
        *compare(GAUSSIAN, [Learner(train)], **options).values(),
        *compare(GAUSSIAN, [InTurn], **options).values(),
    )
    assert "train runs in one process: it cannot be sent" in caplog.text


def test_a_checkpoint_resumes_and_notices_an_edit():
    Path("mine.py").write_text(
        "import os\nRARE = 100\ndef train(env, steps, seed):\n"
        "    open('calls', 'a').write('.')\n"
        "    if os.path.exists('stop') and os.path.getsize('calls') > 20: raise KeyboardInterrupt\n"
        "    while True: env.step(int(env.step(0)[1] > RARE))\n"
    )
    run = partial(compare, GAUSSIAN, ["mine.py:train"], **SMALL | {"runs": 30})
    Path("stop").touch()
    with pytest.raises(KeyboardInterrupt):
        run(checkpoint="kept")
    for name in ("stop", "calls"):
        Path(name).unlink()
    resumed = run(checkpoint="kept")
    assert len(Path("calls").read_text()) < 30
    assert_same_numbers(*resumed.values(), *run().values())
    Path("mine.py").write_text(Path("mine.py").read_text().replace("100", "1"))
    with pytest.raises(ValueError, match="code of an agent has changed"):
        run(checkpoint="kept")
