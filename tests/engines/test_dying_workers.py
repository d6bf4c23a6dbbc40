import ctypes
import os
import signal
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import pytest
from support import GAUSSIAN, assert_same_numbers

from bandit_agents import UCB1
from gym_bandits import compare
from gym_bandits.engines.workers import scheduling

SMALL = {"runs": 4, "steps": 20, "engine": "python", "workers": 2}


def dying(how):
    parent = os.getpid()

    class Dies(UCB1):
        def update(self, action, reward):
            assert os.getpid() != parent
            how()

    return Dies


def test_each_death_costs_only_its_agent():
    agents = {
        "first": "ucb1",
        "exit": dying(lambda: os._exit(3)),
        "kill": dying(lambda: os.kill(os.getpid(), signal.SIGKILL)),
        "segfault": dying(lambda: ctypes.string_at(0)),
        "last": "ucb1",
    }
    result = compare(GAUSSIAN, agents, keep_going=True, **SMALL)
    assert list(result) == ["first", "last"] and list(result.failures) == list(agents)[1:4]
    for cause, how in zip(result.failures.values(), ["EXIT(3)", "SIGKILL", "SIGSEGV"], strict=True):
        assert "worker process that ran it died" in cause and how in cause
    assert_same_numbers(result["last"], compare(GAUSSIAN, ["ucb1"], **SMALL)["ucb1"])


def test_without_keep_going_the_error_names_it_also_on_a_pool_of_the_users():
    agents = {"ucb1": "ucb1", "exit": dying(lambda: os._exit(0))}
    with (
        ProcessPoolExecutor(1, get_context("spawn")) as pool,
        pytest.raises(ValueError, match="agent 'exit': the worker process that ran it died"),
    ):
        compare(GAUSSIAN, agents, executor=pool, **SMALL)


def test_a_death_that_does_not_recur_costs_nothing(monkeypatch, caplog):
    monkeypatch.setattr(scheduling, "_WORTH_A_PROCESS", 0)
    mark = str(Path("killed").absolute())

    def once():
        if not os.path.exists(mark):
            Path(mark).touch()
            os.kill(os.getpid(), signal.SIGKILL)

    [survivor] = compare(GAUSSIAN, [dying(once)], **SMALL).values()
    assert_same_numbers(survivor, compare(GAUSSIAN, ["ucb1"], **SMALL)["ucb1"])
    assert "A worker process died" in caplog.text
