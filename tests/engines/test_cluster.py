"""Against a real Dask cluster on loopback."""

import os
import signal
import threading
from functools import partial
from pathlib import Path

import dask
import pytest
from distributed import Client, LocalCluster
from support import BERNOULLI, DUELLING, GAUSSIAN, assert_same_numbers

from bandit_agents import UCB1
from gym_bandits import compare, identify, load, scan
from gym_bandits.cli import main
from gym_bandits.engines.workers import cluster
from gym_bandits.engines.workers.cluster import dask_client


def local(workers):
    options = {"n_workers": workers, "threads_per_worker": 1, "dashboard_address": None}
    scheduler = {"dashboard_address": "127.0.0.1:0"}
    return LocalCluster(host="127.0.0.1", scheduler_kwargs=scheduler, **options)


@pytest.fixture(scope="module")
def address():
    with local(2) as shared:
        yield shared.scheduler_address


def test_the_same_numbers_from_the_command_and_after_a_worker_is_killed(address, tmp_path):
    local = compare(GAUSSIAN, ["ucb1"], runs=32, steps=500)["ucb1"]
    arguments = ["compare", "--agent", "ucb1", "--runs", "32", "--steps", "500", "--out", "out"]
    assert main([*arguments, "--scheduler", address]) == 0
    assert_same_numbers(load("out")["ucb1"], local)

    killed = str(tmp_path / "killed")

    class KillsOneWorker(UCB1):
        def update(self, action, reward):
            if self.t == 250 and not os.path.exists(killed):
                Path(killed).touch()
                os.kill(os.getpid(), signal.SIGKILL)
            super().update(action, reward)

    with dask_client(address) as executor:
        options = {"runs": 32, "steps": 500, "engine": "python", "executor": executor}
        remote = compare(GAUSSIAN, {"ucb1": KillsOneWorker}, **options)["ucb1"]
    assert os.path.exists(killed)
    assert_same_numbers(remote, local)


def test_a_client_serves_every_kind_of_experiment(address):
    options = {"runs": 16, "engine": "python"}
    calls = [
        partial(compare, DUELLING, ["rucb"], steps=50, keep_runs=2),
        partial(compare, "Bandit10Linear-v0", ["linucb"], steps=20, delay=3),
        partial(identify, BERNOULLI, ["top-two"], env_kwargs={"means": [0.2, 0.8]}),
    ]
    with Client(address, set_as_default=False) as client:
        for call in calls:
            remote, local = call(executor=client, **options), call(**options)
            assert_same_numbers(*remote.values(), *local.values())
        over = partial(scan, GAUSSIAN, ["ucb1"], {"k": [2, 3]}, steps=20, **options)
        assert over(executor=client).rows() == over().rows()


def test_an_agent_that_kills_every_worker_costs_only_itself():
    class Kills(UCB1):
        def update(self, action, reward):
            os._exit(1)

    with dask.config.set({"distributed.scheduler.allowed-failures": 0}), local(1) as own:
        options = {"runs": 2, "steps": 5, "engine": "python", "keep_going": True}
        with Client(own, set_as_default=False) as client:
            result = compare(GAUSSIAN, [Kills, "ucb1"], executor=client, **options)
    assert list(result) == ["ucb1"] and "died" in result.failures["Kills"]


def test_a_cluster_without_workers_or_one_that_closes(monkeypatch, capsys):
    line = ["compare", "--agent", "ucb1", "--runs", "2", "--engine", "python", "--scheduler"]
    with local(0) as empty:
        with monkeypatch.context() as hurried:
            hurried.setattr(cluster, "PATIENCE", 1.5)
            assert main([*line, empty.scheduler_address]) == 2
        assert "has had no workers" in capsys.readouterr().err
        closing = threading.Timer(1, empty.close)
        closing.start()
        assert main([*line, empty.scheduler_address]) == 2
        closing.join()
    assert "the Dask cluster has closed" in capsys.readouterr().err
