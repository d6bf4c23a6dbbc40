"""An agent in a service: shared by threads, saved over, and loaded again and again."""

import copy
import os
import pickle
import signal
import stat
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from support import GAUSSIAN

from bandit_agents import UCB1, Agent, BetaThompson, Exp3, LinUCB, RandomAgent, make_agent
from bandit_common.files import new_file
from gym_bandits import compare, load

posix = pytest.mark.skipif(os.name != "posix", reason="needs modes, links and signals")


class Pauses(Agent):
    """Stops within `choose` until it is told to go on."""

    entered, may_go = threading.Event(), threading.Event()

    def __init__(self, k, margin=0, seed=None):
        super().__init__(k, seed)
        self.margin = margin

    def choose(self):
        self.entered.set()
        assert self.may_go.wait(30)
        return int(self.available.argmax())

    def estimates(self):
        return np.zeros(self.k)


CALLS = {
    "act": lambda agent: agent.act(),
    "observe": lambda agent: agent.observe(0, 1.0),
    "observe_slate": lambda agent: agent.observe_slate([0], [1.0]),
    "fit": lambda agent: agent.fit([0], [1.0]),
    "add_arm": lambda agent: agent.add_arm(),
    "estimates": lambda agent: agent.estimates(),
    "recommend": lambda agent: agent.recommend(),
    "save": lambda agent: agent.save("agent.npz"),
    "reset": lambda agent: agent.reset(),
    "edit": lambda agent: setattr(agent, "margin", 2),
}


@pytest.mark.parametrize("name", CALLS)
def test_a_call_waits_for_the_one_under_way_and_other_agents_do_not(name):
    agent = Pauses(3).clone()
    agent.reset()
    Pauses.entered.clear(), Pauses.may_go.clear()
    with ThreadPoolExecutor(2) as pool:
        first = pool.submit(agent.act, available=[0, 0, 1])
        assert Pauses.entered.wait(30)
        Pauses.entered.clear()
        second = pool.submit(CALLS[name], agent)
        try:
            assert UCB1(1).act() == 0
            with pytest.raises(TimeoutError):
                second.result(0.05)
            assert not Pauses.entered.is_set()
        finally:
            Pauses.may_go.set()
        assert first.result() == 2
        second.result()
    assert agent.available.all() and agent.clone().margin == (2 if name == "edit" else 0)


@pytest.mark.parametrize("agent", [Exp3(8, seed=0), LinUCB(8, 1, seed=0)], ids=repr)
def test_threads_keep_to_their_own_masks_and_lose_no_reward(agent):
    def serve(i):
        for _ in range(300):
            arm, chance = agent.decide([1.0], available=np.arange(8) % 4 == i)
            agent.observe(arm, 1.0, [1.0], chance)

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(serve, range(4)))
    finally:
        sys.setswitchinterval(interval)
    assert agent.t == 1_200 and agent.counts.reshape(2, 4).sum(axis=0).tolist() == [300] * 4


def test_a_copy_takes_turns_of_its_own():
    agent = UCB1(2)
    twins = [copy.deepcopy(agent), pickle.loads(pickle.dumps(agent)), agent.clone()]
    with ThreadPoolExecutor(1) as pool, agent._lock_for_calls:
        assert all(pool.submit(twin.act).result(30) in (0, 1) for twin in twins)


def next_actions(path="agent.npz"):
    agent = Agent.load(path)
    return [agent.act() for _ in range(20)]


def after_reset(agent, seed=None):
    agent.reset(seed)
    return agent


@pytest.mark.parametrize(
    "agent",
    [
        BetaThompson(9),
        BetaThompson(9).clone(),
        after_reset(BetaThompson(9)),
        make_agent("exp3", 9),
    ],
)
def test_an_unseeded_agent_has_fresh_luck_at_each_load(agent):
    """Two runs of 20 fair choices among 9 agree with a chance of 10⁻¹⁹."""
    agent.act()  # so that Thompson sampling has drawn ahead
    agent.save("agent.npz")
    assert next_actions() != next_actions()
    Agent.load("agent.npz").save("again.npz")
    assert next_actions("again.npz") != next_actions("again.npz")


@pytest.mark.parametrize(
    "agent",
    [
        BetaThompson(9, seed=0),
        BetaThompson(9, seed=np.random.default_rng(0)),
        BetaThompson(9).clone(seed=0),
        BetaThompson(9, seed=0).clone(),
        after_reset(BetaThompson(9), 0),
        after_reset(BetaThompson(9, seed=0)),
        make_agent("exp3", 9, seed=0),
    ],
)
def test_a_seeded_agent_continues_exactly_until_it_is_unseeded(agent):
    agent.act()
    agent.save("agent.npz")
    Agent.load("agent.npz").save("again.npz")
    assert next_actions() == next_actions("again.npz") == [agent.act() for _ in range(20)]
    agent.unseed()
    agent.save("agent.npz", overwrite=True)
    assert next_actions() != next_actions()


def result():
    return compare(GAUSSIAN, ["random"], runs=2, steps=5, engine="python")


@posix
@pytest.mark.parametrize(
    ("make", "read"),
    [(lambda: RandomAgent(2), Agent.load), (result, load)],
    ids=["agent", "result"],
)
@pytest.mark.parametrize("mode", [0o600, 0o664, 0o400])
def test_saving_over_keeps_the_mode_and_the_link(make, read, mode):
    Path("volume").mkdir()
    (target := Path("volume/kept.npz")).write_bytes(b"old")
    target.chmod(mode)
    (link := Path("link.npz")).symlink_to(target)
    with pytest.raises(FileExistsError):
        make().save(link)
    make().save(link, overwrite=True)
    assert link.is_symlink() and stat.S_IMODE(target.stat().st_mode) == mode
    assert type(read(target)) is type(make()) and os.listdir("volume") == ["kept.npz"]


@posix
def test_the_draft_of_a_private_file_is_private_and_a_pipe_is_left_alone():
    Path("private").touch(0o600)
    with new_file("private", overwrite=True) as file:
        assert stat.S_IMODE(os.fstat(file.fileno()).st_mode) == 0o600
    os.mkfifo("pipe")
    with pytest.raises(OSError, match="no ordinary file"):
        RandomAgent(2).save("pipe", overwrite=True)


KILLED = """
import os, signal
from bandit_common.files import new_file
with new_file("agent.npz", True):
    os.kill(os.getpid(), signal.SIGKILL)
"""


@posix
def test_the_next_save_clears_what_a_killed_one_left():
    UCB1(2).save("agent.npz")
    assert subprocess.run([sys.executable, "-c", KILLED]).returncode == -signal.SIGKILL
    assert len(os.listdir()) == 2 and Agent.load("agent.npz").k == 2
    with new_file("other", overwrite=False):  # which is under way, and must be spared
        UCB1(3).save("agent.npz", overwrite=True)
    assert sorted(os.listdir()) == ["agent.npz", "other"]


def test_a_save_that_is_overtaken_ends_as_if_it_came_first():
    with new_file("file", overwrite=True) as slow:
        with new_file("file", overwrite=True) as quick:
            quick.write(b"later")
        slow.write(b"earlier")
    assert os.listdir() == ["file"] and Path("file").read_bytes() == b"later"


@posix
def test_a_draft_that_vanishes_for_no_reason_is_an_error():
    Path("file").write_bytes(b"old")
    with pytest.raises(FileNotFoundError), new_file("file", overwrite=True) as file:
        os.unlink(file.name)
