"""Checkpoints of release 0.2.0 with a user's agent, model, wrapper or SB3 in them."""

import json
import re
import shutil

import own_checkpoints
import pytest
from pytest import approx
from support import SAMPLES

from bandit_agents import Agent
from gym_bandits import Arms, Learner, compare
from gym_bandits.engines.user_code import records
from gym_bandits.engines.workers.scheduling import FinishedRuns

STORED = SAMPLES / "checkpoint-v2-own"


@pytest.mark.parametrize("name", ["model", "wrapper", "sb3"])
def test_they_keep_their_runs_and_end_as_they_would_have(name, monkeypatch):
    shutil.copytree(STORED / name, "kept")
    add, added = FinishedRuns.add, []
    monkeypatch.setattr(FinishedRuns, "add", lambda *a: added.append(len(a[1].per_run)) or add(*a))
    result = own_checkpoints.experiment(name, checkpoint="kept")
    ends = json.loads((STORED / "total_rewards.json").read_text())[name]
    assert [r.total_reward.tolist() for r in result.values()] == [approx(end) for end in ends]
    assert added == [4, 2, 1, 1]


def test_an_edit_since_is_refused(monkeypatch):
    class Curious(own_checkpoints.Curious):
        def choose(self):
            return 0

    shutil.copytree(STORED / "model", "kept")
    with pytest.raises(ValueError, match=r"code of an agent has changed \(Curious\)"):
        own_checkpoints.experiment("model", Curious, checkpoint="kept")
    monkeypatch.setattr(own_checkpoints.Counts, "pull", lambda self, arm, noise: self.means[arm])
    with pytest.raises(ValueError, match="or the environment"):
        own_checkpoints.experiment("model", checkpoint="kept")


def test_another_python_resumes_sound_work_and_no_refusal_advises_deleting_it(monkeypatch):
    """Another Python has other bytecode, and so other digests."""

    def train(env, steps, seed, pick):
        while True:
            env.step(pick())

    def run(arm):
        learner = Learner(train, pick=lambda: arm)
        return compare(Jittery, [learner], runs=20, steps=5, workers=1, checkpoint="kept")

    (first,) = run(1).values()
    monkeypatch.setattr(records, "_text", lambda value: f"{value!s:.3} in another Python")
    add, added = FinishedRuns.add, []
    monkeypatch.setattr(FinishedRuns, "add", lambda *a: added.append(len(a[1].per_run)) or add(*a))
    (resumed,) = run(1).values()
    assert added == [20] and resumed.agent != first.agent
    assert resumed.total_reward.tolist() == first.total_reward.tolist()
    with pytest.raises(ValueError, match="stored runs do not repeat") as refusal:
        run(2)
    assert not re.search("delet|remov", str(refusal.value))


class Jittery(Arms):
    means = (0, 1, 2)

    def pull(self, arm, noise):
        return self.means[arm] + noise.normal()


def test_an_edit_that_few_runs_meet_is_refused():
    def run(rare):
        class Seldom(Agent):
            def choose(self):
                return int(self.rng.random() < rare)

        return compare(Jittery, [Seldom], runs=2_000, steps=1, engine="python", checkpoint="kept")

    run(0)
    with pytest.raises(ValueError, match="do not repeat"):
        run(0.03)
