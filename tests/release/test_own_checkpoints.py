"""Checkpoints of release 0.2.0 with a user's agent, model, wrapper or SB3 in them."""

import json
import shutil

import own_checkpoints
import pytest
from pytest import approx
from support import SAMPLES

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
