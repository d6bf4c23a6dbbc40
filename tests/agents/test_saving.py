"""The agent format: what it holds, and each of its versions."""

import numpy as np
import pytest
from every_kind import build, every_agent, play
from support import SAMPLES

from bandit_agents import UCB1, Agent
from bandit_agents.core.comparing import differences, state_of
from bandit_agents.core.contextual import ContextualAgent
from bandit_agents.core.duelling import DuellingAgent


@every_agent
def test_a_saved_agent_continues_identically(name):
    agent = build(name)
    play(agent, 60)
    agent.save("agent.npz")
    assert play(Agent.load("agent.npz"), 40) == play(agent, 40)


@pytest.mark.parametrize("name", ["ucb1", "kl-ucb", "greedy"])
def test_a_file_holds_no_cache(name):
    build(name).save("agent.npz")
    assert sorted(np.load("agent.npz")) == ["array0", "array1", "header"]  # counts and values


@pytest.mark.parametrize("path", sorted(SAMPLES.glob("agents-v1/*")), ids=lambda path: path.stem)
def test_version_1_opens_with_the_attributes_of_a_new_agent(path):
    saved = Agent.load(path)
    new = type(saved)(**saved.parameters)
    assert state_of(saved).keys() - {"_step", "_knows_its_pulls"} == state_of(new).keys()


def test_an_edit_in_version_1_stays_an_edit():
    """The sample is UCB1(4, seed=0) of release 0.1.0, with c set to 0.5, after 60 steps."""
    saved, agent = Agent.load(SAMPLES / "edited-ucb1-v1.npz"), UCB1(4, c=0.5, seed=0)
    play(agent, 60)
    assert play(saved, 100) == play(agent, 100)
    saved.reset()
    assert repr(saved) == "UCB1(k=4, c=0.5)"


def test_a_new_attribute_starts_as_the_constructor_leaves_it():
    class Mine(UCB1):
        def __init__(self, k, seed=None):
            super().__init__(k, seed=seed)
            if is_later:
                self.added = 7

    is_later = False
    play(agent := Mine(3), 9)
    agent.save("agent.npz")
    is_later = True
    loaded = Mine.load("agent.npz")
    assert (loaded.t, loaded.added) == (9, 7)


class OwnContexts(ContextualAgent):
    def choose(self, x):
        return int(self.rng.random() < x[0])

    def update(self, x, action, reward):
        self._scores = self._leader = reward


class OwnDuels(DuellingAgent):
    def choose(self):
        return self.recommend(), self.rng.integers(self.k)


@pytest.mark.parametrize("agent", [OwnContexts(3, d=2, seed=0), OwnDuels(3, seed=0)], ids=repr)
def test_own_classes_load_whole_and_only_through_themselves(agent):
    play(agent, 20)
    agent.save("own.npz")
    loaded = type(agent).load("own.npz")
    assert not differences(agent, loaded) and play(loaded, 20) == play(agent, 20)
    with pytest.raises(ValueError, match=rf"{type(agent).__name__}\.load"):
        UCB1.load("own.npz")
    with pytest.raises(FileExistsError):
        UCB1(2).save("own.npz")
