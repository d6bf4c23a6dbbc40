"""A subclass does what its own methods say, however it is written and whatever names it uses."""

import copy
import dataclasses
import math
import pickle

import numpy as np
import pytest
from every_kind import build, play, pulls
from pytest import approx

from bandit_agents import (
    KLUCB,
    UCB1,
    Agent,
    EpsilonGreedy,
    Greedy,
    IndexAgent,
    argmax,
    check_agent,
)
from bandit_agents.names import AGENTS

INDEX_AGENTS = [n for n, cls in AGENTS.items() if n != "auto" and issubclass(cls, IndexAgent)]


def subclass(name, **methods):
    return type("Mine", (AGENTS[name],), methods)(**build(name).parameters, seed=0)


@pytest.mark.parametrize("name", INDEX_AGENTS)
def test_an_overridden_index_is_asked_about_every_arm(name):
    def index(self, arm):
        return math.inf if self.t >= 50 and arm == 0 else min(AGENTS[name].index(self, arm), 1e9)

    agent = subclass(name, index=index)
    assert play(agent, 70)[50:] == [0] * 20
    assert agent.rank(n=2)[0] == 0 and agent.act(available=[1, 1, 0, 0]) == 0


@pytest.mark.parametrize("name", ["ucb1", "kl-ucb", "imed", "moss", "epsilon-greedy", "softmax"])
def test_a_rule_of_counts_and_values_needs_no_update(name):
    assert play(subclass(name, update=lambda *_: None), 200) == play(build(name), 200)


@pytest.mark.parametrize("name", ["ucb1", "ucb-tuned", "beta-thompson", "gaussian-thompson"])
@pytest.mark.parametrize("method", ["update", "observe"])
def test_fit_goes_through_an_override(name, method):
    seen = []
    subclass(name, **{method: lambda _, *row: seen.append(row)}).fit([0, 2], [1, 0.5])
    assert seen == [(0, 1), (2, 0.5)]


def test_an_overridden_radius_is_never_pruned():
    class Negative(KLUCB):
        def mean_and_radius(self, arm):
            return 0.5 + arm / 10, ((9.0, 0.1) if self.t < 3 else (0.0, -9.0))[arm]

    assert play(Negative(2, seed=0), 6)[3:] == [1, 1, 1]


def test_an_update_of_ones_own_reaches_thompsons_draws():
    def update(self, action, reward):
        self.beta[:] = 1e9
        self.beta[self.t % 4] = 1e-2

    assert play(subclass("beta-thompson", update=update), 41)[1:] == [1, 2, 3, 0] * 10


def test_a_slate_never_goes_round_an_override():
    with pytest.raises(ValueError, match="defines act but not rank"):
        subclass("ucb1", act=lambda *_: 0).rank()
    with pytest.raises(ValueError, match="defines observe but not observe_slate"):
        subclass("ucb1", observe=lambda *_: None).observe_slate([0], [1])


class Bonus(Agent):
    def __init__(self, k, c=1.0, seed=None):
        super().__init__(k, seed)
        self.c = c

    def choose(self):
        return argmax(self.values + self.c / (1 + self.counts), self.rng)


@dataclasses.dataclass
class DataBonus(Agent):
    k: int
    c: float = 1.0
    seed: int | None = None
    choose = Bonus.choose

    def __post_init__(self):
        super().__init__(self.k, self.seed)


class DefaultBonus(Bonus):
    c = 1.0


class TakesC:
    def __init__(self, k, c=1.0, seed=None):
        super().__init__(k, seed=seed)
        self.c = c


class MixedBonus(TakesC, Bonus):
    pass


class PassesAllOn(Bonus):
    def __init__(self, *args, **kwargs):
        super().__init__(*args, **kwargs)


@pytest.mark.parametrize("cls", [Bonus, DataBonus, DefaultBonus, MixedBonus, PassesAllOn])
def test_an_argument_is_a_parameter_however_the_class_is_written(cls):
    agent, expected = cls(3), play(Bonus(3, c=9.0, seed=0), 30)
    play(agent, 5)
    agent.c = 9.0
    agent.save("agent.npz")
    for again in (cls.load("agent.npz"), pickle.loads(pickle.dumps(agent)), agent.clone(), agent):
        again.reset(seed=0)
        assert play(again, 30) == expected
    assert pulls(agent.clone()) == pulls(Bonus(3, c=9.0)) != pulls(cls)


def test_a_dataclass_keeps_its_defaults_and_compiles():
    agent = DataBonus(3, c=9.0)
    assert DataBonus.c == 1.0 and pulls(agent, "compiled") == pulls(Bonus(3, c=9.0))


class Halves:
    def observe(self, action, reward):
        super().observe(action, reward)
        self.epsilon /= 2


class MixedHalves(Halves, EpsilonGreedy):
    pass


class HalvesAtReset(EpsilonGreedy):
    def reset(self, seed=None):
        super().reset(seed)
        self.epsilon /= 2


def test_what_a_mixin_or_an_own_reset_sets_is_no_edit():
    mixed, resetting = MixedHalves(3, epsilon=0.8), HalvesAtReset(3, epsilon=0.8)
    for agent in (mixed, resetting) * 2:
        play(agent, 3)
        agent.reset()
    assert (mixed.epsilon, resetting.epsilon) == (0.8, 0.4)
    assert pulls(resetting) == pulls(EpsilonGreedy(3, epsilon=0.4))


class Decays(EpsilonGreedy):
    def __init__(self, k, decay=0.9, seed=None):
        super().__init__(k, epsilon=1.0, seed=seed)
        self.decay = decay

    def update(self, action, reward):
        self.epsilon *= self.decay


def test_a_decay_of_ones_own_can_be_edited_and_compiles():
    agent = Decays(3)
    agent.decay = 0.5
    assert pulls(agent, "compiled") == pulls(Decays(3, 0.5)) != pulls(Decays(3))
    play(agent, 3)
    assert agent.exploration() == 0.125


def test_a_step_size_that_a_subclass_sets_counts_or_is_refused():
    class Steps(Greedy):
        def __init__(self, k, step):
            super().__init__(k)
            self.step_size = step

    assert Steps(1, 0.25).fit([0], [8]).values[0] == 2
    with pytest.raises(ValueError, match="step_size must be"):
        Steps(1, 5).observe(0, 1.0)


EVERYDAY = "scores probabilities decay step_size horizon rank fit clone picks _count _scratch"


class Everyday(UCB1):
    def __init__(self, k, rank=2, seed=None):
        super().__init__(k, seed=seed)
        for name in EVERYDAY.split():
            setattr(self, name, rank)

    def __deepcopy__(self, memo):
        twin = object.__new__(type(self))
        for name, value in vars(self).items():
            setattr(twin, name, copy.deepcopy(value, memo))
        return twin


def test_a_subclass_may_have_everyday_names_and_copy_itself():
    agent = copy.deepcopy(Everyday(3, seed=0))
    assert agent.action_probabilities(available=[1, 1, 0]) == approx([0.5, 0.5, 0])
    assert play(agent, 50) == play(UCB1(3, seed=0), 50) and pulls(Agent.clone(agent)) == pulls(
        UCB1(3)
    )
    agent.rank = 5
    agent.reset()
    assert agent.rank == agent.scores == 5


class Retires(IndexAgent):
    def __init__(self, k, seed=None):
        super().__init__(k, seed)
        self.available = np.arange(k) == k - 1

    def index(self, arm):
        return float(self.available[arm])


@pytest.mark.usefixtures("always_compiling")
def test_an_own_attribute_named_available_is_kept_or_refused():
    check_agent(agent := Retires(3))
    assert agent.action_probabilities().tolist() == [0, 0, 1] and pulls(agent) == [0, 0, 30]
    for engine in ("python", "auto"):
        with pytest.raises(ValueError, match="of its own named available"):
            pulls(agent, engine, "Bandit10Sleeping-v0")


def test_no_arm_is_retired_by_changing_available():
    with pytest.raises(ValueError, match="read-only"):
        UCB1(3).available[0] = False


@pytest.mark.parametrize("name", ["epsilon-greedy", "greedy", "exp3", "softmax"])
def test_an_index_that_would_be_ignored_is_refused(name):
    class Ignored(AGENTS[name]):
        def index(self, arm):
            return -arm

    class Asked(Ignored):
        def choose(self):
            return max(range(self.k), key=self.index)

    with pytest.raises(ValueError, match="Ignored defines index, which its parent never asks for"):
        Ignored(3)
    assert Asked(3).act() == 0
