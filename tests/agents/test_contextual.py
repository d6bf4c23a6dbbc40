"""What `ContextualAgent` does for every rule: pairing, checking and copying contexts."""

import copy
import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bandit_agents import LinUCB, make_agent
from bandit_agents.contextual import AGENTS
from bandit_agents.core.comparing import differences
from bandit_agents.core.contextual import ContextualAgent

every_agent = pytest.mark.parametrize("name", AGENTS)


class Diary(ContextualAgent):
    def __init__(self, k=2, d=1, seed=None):
        super().__init__(k, d, seed)
        self.seen = []

    def choose(self, x):
        return int(x[0] > 0)

    def update(self, x, action, reward):
        self.seen.append((x.tolist(), action, reward))


class Scribbler(Diary):
    def choose(self, x):
        x[:] = 99
        return 0


def trained(name, steps=30):
    agent, luck = make_agent(name, 3, d=2, horizon=100, seed=0), np.random.default_rng(0)
    for x in luck.normal(size=(steps, 2)):
        action = agent.act(x)
        agent.observe(action, luck.random() < 0.5 + 0.1 * action * x[0])
    return agent


@given(st.lists(st.tuples(st.sampled_from(["act", "pay", "omit", "log"]), st.integers(0, 3))))
def test_a_reward_is_paired_with_its_own_context_or_refused(moves):
    agent, waiting = Diary(), []
    for move, number in moves:
        if move == "act":
            agent.act([number])
            waiting.append(number)
        elif move == "log":  # a row from elsewhere, for which no choice was made
            agent.observe(0, 1.0, [-1])
        elif move == "pay" and waiting:
            agent.observe(0, 1.0, [waiting.pop(number % len(waiting))])
        elif len(waiting) == 1:
            agent.observe(0, 1.0)
            assert agent.seen[-1][0] == [waiting.pop()]
        else:
            with pytest.raises(ValueError, match="several choices" if waiting else "no choice"):
                agent.observe(0, 1.0)
    assert agent.t == len(agent.seen)


def test_choices_without_rewards_take_bounded_memory_and_are_never_mispaired():
    agent = Diary()
    for number in range(1500):
        agent.act([number])
    assert len(agent._waiting) == 1000
    for number in range(1, 1499):
        agent.observe(1, 0.0, [number])
    with pytest.raises(ValueError, match="several choices"):
        agent.observe(1, 0.0)
    agent.observe(0, 0.0, [0])
    agent.observe(1, 0.0)
    assert agent.seen[-1][0] == [1499]


def test_changing_the_array_in_place_does_no_harm():
    agent, obs = Scribbler(), np.array([1.0])
    agent.act(obs)
    assert obs[0] == 1
    obs[0] = 2
    agent.observe(0, 0.5)
    assert agent.seen == [([1.0], 0, 0.5)]


@pytest.mark.parametrize(
    ("obs", "cause"),
    [
        ([1.0], r"d = 2 numbers .* not one of shape \(1,\)"),
        ([1.0, 2.0, 3.0], "d = 2"),
        ([[1.0, 2.0]] * 2, r"shape \(2, 2\)"),
        ([[1.0], [2.0]], r"shape \(2, 1\)"),
        (1.0, "not 1.0"),
        (["1", "2"], "d = 2"),
        (pd.Series([1.0, "2"]), "d = 2"),
        ([1j, 2], "d = 2"),
        ([1, [2, 3]], "d = 2"),
        ({"a": 1, "b": 2}, "d = 2"),
        ([0.0, math.nan], "feature 1 .* not nan"),
        ([-math.inf, 0.0], "feature 0 .* not -inf"),
        ([0.0, 1e51], r"feature 1 .* to 1e\+50"),
    ],
)
def test_a_bad_context_is_an_error_that_changes_nothing(obs, cause):
    agent = trained("linear-thompson")
    agent.act([0.5, 0.5])
    before = copy.deepcopy(agent)
    for call in (agent.act, agent.action_probabilities, lambda obs: agent.observe(0, 1.0, obs)):
        with pytest.raises(ValueError, match=cause):
            call(obs)
    assert not differences(agent, before)
    assert agent.rng.random() == before.rng.random()


@pytest.mark.parametrize(
    "obs", [(1, 0), [True, False], np.float32([1, 0]), pd.Series([1.0, False]), np.eye(2)[:, 0]]
)
def test_any_sequence_of_numbers_is_a_context(obs):
    agent = Diary(d=2)
    agent.observe(agent.act(obs), 1)
    assert agent.seen == [([1.0, 0.0], 1, 1.0)]


def test_a_refused_reward_leaves_its_choice_waiting():
    agent = Diary()
    agent.act([3])
    for action, reward in [(2, 1.0), (1, math.nan)]:
        with pytest.raises(ValueError, match="must be"):
            agent.observe(action, reward)
    agent.observe(1, 1.0)
    assert agent.seen == [([3.0], 1, 1.0)]


@every_agent
def test_questions_leave_no_choice_waiting_and_only_sampling_draws(name):
    agent, batch = trained(name), np.random.default_rng(1).normal(size=(2, 5, 2))
    before = copy.deepcopy(agent)
    best = [[agent.estimates(x).argmax() for x in rows] for rows in batch]
    assert agent.predict(batch, deterministic=True)[0].tolist() == best
    assert agent.recommend(batch[0, 0]) == best[0][0]
    assert agent.action_probabilities(batch[0, 0]).sum() == pytest.approx(1)
    assert not differences(agent, before)
    assert agent.predict(batch[0])[0].tolist() == [before.act(x) for x in batch[0]]
    assert agent.predict(batch[0, 0])[0].shape == ()
    with pytest.raises(ValueError, match="no choice awaits"):
        agent.observe(0, 1.0)


@pytest.mark.parametrize("method", ["act", "estimates", "recommend", "action_probabilities"])
def test_a_question_without_a_context_is_an_error(method):
    with pytest.raises(ValueError, match="LinUCB needs obs"):
        getattr(LinUCB(2, 3), method)()


@every_agent
@pytest.mark.parametrize("steps", [0, 30])
def test_probabilities_are_the_frequencies_of_actions(name, steps):
    agent, x, draws = trained(name, steps), [0.3, -1.0], 500
    chances = agent.action_probabilities(x)
    shares = np.bincount(agent.predict([x] * draws)[0], minlength=3) / draws
    assert (abs(shares - chances) <= 4 * np.sqrt(chances * (1 - chances) / draws)).all()


def test_a_subclass_with_its_own_choice_gets_its_own_probabilities(few_samples):
    class Coin(LinUCB):
        def choose(self, x):
            return int(self.rng.random() < x[0])

    chances = Coin(3, 1, seed=0).action_probabilities([0.2])
    assert chances == pytest.approx([0.8, 0.2, 0], abs=4 * math.sqrt(0.16 / 300))
    assert Diary().predict([[1], [-1]], deterministic=True)[0].tolist() == [1, 0]


@every_agent
def test_a_saved_agent_carries_on_with_its_waiting_choice(name, tmp_path):
    agent = trained(name)
    action = agent.act([0.1, 0.2])
    agent.save(tmp_path / "agent.npz")
    loaded = ContextualAgent.load(tmp_path / "agent.npz")
    for each in (agent, loaded):
        each.observe(action, 1.0)
    batch = np.random.default_rng(1).normal(size=(20, 2))
    assert loaded.estimates(batch[0]).tolist() == agent.estimates(batch[0]).tolist()
    assert loaded.predict(batch)[0].tolist() == agent.predict(batch)[0].tolist()
