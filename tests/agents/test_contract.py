import math
import random

import gymnasium as gym
import numpy as np
import pytest
from every_kind import build, context, every_agent, play, pull
from hypothesis import given, settings
from hypothesis import strategies as st
from support import GAUSSIAN

import bandit_agents
from bandit_agents import Agent, GaussianThompson, Greedy, check_agent, make_agent, names
from bandit_agents.core.contextual import ContextualAgent
from bandit_agents.core.duelling import DuellingAgent
from bandit_agents.names import AGENTS, parameters_of

EXTREMES = [0, 1, -1, 0.5, 1e-12, 1e-100, 1e-320, 1e9, 1e100, -1e100, 1e308, math.inf, math.nan]


@every_agent
def test_agents_keep_the_contract(name, short_checks):
    one_arm = not isinstance(build(name), DuellingAgent)
    check_agent(AGENTS[name], masks=one_arm, slates=one_arm)
    assert AGENTS[name].__name__ in bandit_agents.__all__


@every_agent
def test_a_docstring_starts_with_one_whole_line(name):
    summary = AGENTS[name].__doc__.split("\n\n")[0]
    assert summary.endswith(".") and "\n" not in summary


class OffTheEnd(Agent):
    def choose(self):
        return self.k


class GlobalRandomness(Agent):
    def choose(self):
        return random.randrange(self.k)


class NeverForgets(Greedy):
    def reset(self, seed=None):
        pass


class TakesAnything(Greedy):
    def observe(self, action, reward):
        super().observe(int(action) % self.k, reward)


class NeedsFeedbackAtOnce(Greedy):
    def choose(self):
        self.last = self.rng.integers(self.k)
        return self.last

    def update(self, action, reward):
        assert self.t > 200 or action == getattr(self, "last", action)


class GlobalContexts(ContextualAgent):
    def choose(self, x):
        return random.randrange(self.k)


class TakesAnyContext(ContextualAgent):
    def choose(self, x):
        return 0

    def observe(self, action, reward, obs=None):
        super().observe(action, reward, np.zeros(self.d))


class OneArm(DuellingAgent):
    def choose(self):
        return 0


class Released(Greedy):
    def observe(self, action, reward):
        super().observe(action, reward)


def test_an_observe_of_two_arguments_keeps_the_contract():
    assert check_agent(Released) is None


@pytest.mark.parametrize(
    ("broken", "rule"),
    [
        (OffTheEnd, "the action of OffTheEnd must be"),
        (GlobalRandomness, "same seed"),
        (NeverForgets, "as new"),
        (TakesAnything, "bad action"),
        (NeedsFeedbackAtOnce, "many times"),
        (GlobalContexts, "same seed"),
        (TakesAnyContext(3, d=2), "bad action"),
        (OneArm, "pair of arms"),
    ],
)
def test_the_check_names_the_broken_rule(broken, rule):
    with pytest.raises(AssertionError, match=rule):
        check_agent(broken)


class FirstArm(Agent):
    def choose(self):
        return 0


class RanksTwice(Greedy):
    def rank(self, obs=None, n=1, available=None):
        return [0] * n


class LearnsFromUnseen(Greedy):
    def observe_slate(self, slate, outcomes, obs=None, probabilities=None, seen=None):
        super().observe_slate(slate, outcomes)


class OneContext(ContextualAgent):
    def choose(self, x):
        return int(self.k > 1 and float(x @ np.ones(self.d) * x[0].item()) > 0)


class RowForEachArm(ContextualAgent):
    def choose(self, x):
        return x[:, 0].argmax()


@pytest.mark.parametrize(
    ("cls", "option", "cause"),
    [
        (FirstArm, {"masks": True}, "not available"),
        (FirstArm, {"slates": True}, "to rank, choose must"),
        (RanksTwice, {"slates": True}, r"it ranked \[0, 0\]"),
        (LearnsFromUnseen, {"slates": True}, "counts are"),
        (Released, {"slates": True}, "observe but not observe_slate"),
        (OneContext, {"arm_features": True}, "raises"),
        (RowForEachArm, {"arm_features": False}, "IndexError"),
    ],
)
def test_an_option_checks_what_the_default_lets_pass(cls, option, cause, short_checks):
    check_agent(cls)
    with pytest.raises(AssertionError, match=cause):
        check_agent(cls, **option)


def test_a_regression_keeps_the_contract_where_arms_have_features(short_checks):
    agent = build("linear-thompson", discount=0.9)
    assert check_agent(agent, masks=True, slates=True, arm_features=True) is None


@pytest.mark.parametrize("seed", range(10))
def test_the_check_sees_old_state_in_an_agent_that_sticks_to_one_arm(seed, short_checks):
    with pytest.raises(AssertionError, match="as new"):
        check_agent(NeverForgets(2, seed=seed))


@every_agent
def test_a_reset_agent_equals_a_new_one(name):
    agent = build(name, seed=5)
    play(agent, 50)
    agent.reset(seed=1)
    assert play(agent, 50) == play(type(agent)(**agent.parameters, seed=1), 50)


@every_agent
def test_ties_break_at_random(name):
    """Some rules take the arms in turn, so it is the share over many pulls that is even."""
    agent = build(name, k=5)
    if not isinstance(agent, DuellingAgent):
        shares = np.bincount([agent.act(*context(agent)) for _ in range(500)], minlength=5)
        assert np.abs(shares - 100).max() <= 4 * math.sqrt(500 * 0.2 * 0.8)


@every_agent
def test_bounded_agents_refuse_other_rewards(name):
    agent = build(name)
    for reward in (5, -1) if agent.reward_range == (0, 1) else (1e308, "1", None):
        with pytest.raises(ValueError, match="reward"):
            pull(agent, reward)
    pull(agent, 0.5)
    assert agent.t == 1


@every_agent
@settings(max_examples=8)
@given(data=st.data())
def test_extreme_values_give_an_answer_or_a_clear_error(name, data):
    k = data.draw(st.sampled_from([1, 2, 5]))
    tunable = sorted(parameters_of(AGENTS[name]))
    chosen = (
        data.draw(st.lists(st.sampled_from(tunable), max_size=2, unique=True)) if tunable else []
    )
    spec = name + ":" + ",".join(f"{p}={data.draw(st.sampled_from(EXTREMES))}" for p in chosen)
    try:
        agent = make_agent(spec, k, 0, horizon=10, **({} if name == "auto" else {"d": 2}))
    except ValueError as error:
        assert any(parameter in str(error) for parameter in chosen)
        return
    rewards = st.floats(*agent.reward_range) | st.sampled_from(agent.reward_range)
    for offset, reward in data.draw(st.lists(st.tuples(st.integers(0, 1), rewards), max_size=25)):
        x = context(agent)
        chance = {"probability": 1e-100} if offset else {}  # for an action that it did not choose
        agent.observe((np.array(agent.act(*x)) + offset) % k, reward, *x, **chance)
    assert np.isin(agent.act(*context(agent)), range(k)).all()
    assert np.isfinite(agent.values).all() and not np.isnan(agent.estimates(*context(agent))).any()


def test_one_integer_seeds_agent_and_environment_apart():
    env, hits = gym.make(GAUSSIAN, resample=True), 0
    for seed in range(1_000):
        env.reset(seed=seed)
        hits += env.step(GaussianThompson(10, seed=seed).act())[4]["optimal"]
    assert abs(hits - 100) < 4 * math.sqrt(1_000 * 0.1 * 0.9)


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("ucb", "Did you mean 'ucb1'"),
        ("epsilon-greedy:epsilom=0.1", "Did you mean 'epsilon'"),
        ("epsilon-greedy:epsilon=2", "epsilon must be .* 0 to 1, not 2"),
        ("epsilon-greedy:epsilon=0,1", "not '0,1'"),
        ("ucb1:2", "key=value"),
        ("ucb1:c=1,c=2", "twice"),
        ("moss", "needs a value for horizon"),
    ],
)
def test_bad_specs(spec, message):
    with pytest.raises(ValueError, match=message):
        make_agent(spec, 3)


@pytest.mark.parametrize(
    ("observation", "shape"),
    [
        (0, ()),
        (np.int64(2), ()),
        (np.array([0]), (1,)),
        (np.array([0, 2, 1]), (3,)),
        (np.ones(1, np.float32), ()),
        (np.ones((3, 1), np.float32), (3,)),
        (np.ones((3, 2), np.int8), (3,)),
    ],
)
@pytest.mark.parametrize("deterministic", [False, True])
def test_predict_gives_an_action_for_each_observation(observation, shape, deterministic):
    assert Greedy(3).predict(observation, deterministic=deterministic)[0].shape == shape


class Untold(Greedy):
    def __init__(self, k, noise_std=7.0, prior_std=None, horizon=0, d=5):
        super().__init__(k)
        self.told = noise_std, prior_std, horizon, d


class Told(Untold):
    wants_facts = True


def test_a_users_agent_is_told_the_facts_only_if_it_asks():
    facts = {"noise_std": 2.0, "prior_std": 3.0, "horizon": 9, "d": 4}
    assert names.build(Untold, 2, {}, facts).told == (7.0, None, 9, 5)
    assert names.build(Told, 2, {"d": 1}, facts).told == (2.0, 3.0, 9, 1)
    assert names.build(Told, 2, {}, {"noise_std": None}).told[0] == 7.0


def test_unknown_noise():
    assert make_agent("moss", 2, horizon=9, noise_std=None).noise_std == 1
    assert make_agent("gaussian-thompson", 2, prior_std=None).prior_std is None
    assert type(make_agent("thompson", 2, noise_std=None)) is AGENTS["student-thompson"]
    assert type(make_agent("thompson:noise_std=2", 2, noise_std=None)) is GaussianThompson
