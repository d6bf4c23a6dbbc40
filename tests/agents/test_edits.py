"""An agent does what its attributes and its own methods say."""

import copy
import math

import numpy as np
import pytest
from bandit_agents.core.edits import as_template
from every_kind import build, play
from pytest import approx
from support import BERNOULLI

from bandit_agents import (
    IMED,
    KLUCB,
    UCB1,
    Agent,
    BetaThompson,
    EpsilonGreedy,
    ExploreThenCommit,
    GradientBandit,
    Greedy,
    IndexAgent,
    argmax,
)
from bandit_agents.names import AGENTS, parameters_of
from gym_bandits import compare

CLASSES = {name: cls for name, cls in AGENTS.items() if name != "auto"}
INDEX_AGENTS = [name for name, cls in CLASSES.items() if issubclass(cls, IndexAgent)]
PARAMETERS = [(name, p) for name, cls in CLASSES.items() for p in parameters_of(cls)]
OTHER = {"decay": "linear", "decay_steps": 9, "rewards": "bernoulli", "pulls": 3, "d": 3}
every_parameter = pytest.mark.parametrize(("name", "parameter"), PARAMETERS)


def with_another_value(name, parameter):
    given = {"decay": "inverse"} if parameter == "decay_steps" else {}
    agent = build(name, **given)
    value = getattr(agent, parameter)
    if isinstance(value, bool):
        return agent, given, not value
    halved = (
        value // 10 + 1 if isinstance(value, int) else value / 2 if isinstance(value, float) else 0
    )
    return agent, given, OTHER.get(parameter, halved or 0.3)


@every_parameter
def test_setting_a_parameter_is_building_with_it(name, parameter):
    agent, given, value = with_another_value(name, parameter)
    setattr(agent, parameter, value)
    built = build(name, **given, **{parameter: value})
    assert getattr(agent, parameter) == value and agent.parameters == built.parameters
    expected = play(built, 60)
    assert play(agent, 60) == expected
    agent.save("agent.npz")
    for again in (agent, Agent.load("agent.npz")):
        again.reset(seed=0)
        assert f"{parameter}={value!r}" in repr(again) and play(again, 60) == expected


@every_parameter
def test_a_bad_value_is_refused_and_changes_nothing(name, parameter):
    agent = build(name)
    with pytest.raises(ValueError, match=parameter):
        setattr(agent, parameter, "much")
    assert repr(agent) == repr(build(name)) and play(agent, 20) == play(build(name), 20)


@pytest.mark.parametrize(
    ("name", "parameter", "value"),
    [
        ("greedy", "initial", 5),
        ("beta-thompson", "prior_beta", 3),
        ("kalman", "start_std", 2),
        ("sliding-window-ucb", "window", 9),
        ("linucb", "ridge", 2),
        ("ucb1", "k", 5),
    ],
)
def test_what_cannot_change_in_mid_run_says_so(name, parameter, value):
    agent = build(name)
    play(agent, 9)
    twin = copy.deepcopy(agent)
    with pytest.raises(ValueError, match=f"{parameter} cannot be changed"):
        setattr(agent, parameter, value)
    assert play(agent, 30) == play(twin, 30)


def test_edits_in_mid_run_count_at_once():
    ucb, greedy, kalman = UCB1(1), Greedy(1), build("kalman", k=1)
    for agent in (ucb, greedy, kalman):
        agent.observe(0, 1.0)
        agent.observe(0, 1.0)
    ucb.c, greedy.step_size, kalman.noise_std, kalman.drift_std = 3, 0.25, 0, 2
    assert ucb.index(0) == approx(1 + 3 * math.sqrt(math.log(2) / 2))
    for agent in (greedy, kalman):
        agent.observe(0, 5.0)
    assert (greedy.values[0], kalman.means[0], kalman.variances[0]) == (2, 5, 4)


def test_more_pulls_reopen_a_finished_test():
    agent = ExploreThenCommit(2, pulls=1, seed=0)
    play(agent, 3)
    agent.pulls = 9
    play(agent, 15)
    assert agent.counts.tolist() == [9, 9]


class Decays(EpsilonGreedy):
    def update(self, action, reward):
        self.epsilon *= 0.9


class DecaysInObserve(EpsilonGreedy):
    def observe(self, action, reward):
        super().observe(action, reward)
        shrink(self)


def shrink(agent):
    agent.epsilon *= 0.9


@pytest.mark.parametrize("cls", [Decays, DecaysInObserve])
def test_what_an_agent_sets_itself_is_learning(cls):
    agent = cls(3, epsilon=0.5)
    for start in (0.5, 0.8):
        play(agent, 10)
        agent.save("agent.npz", overwrite=True)
        loaded = cls.load("agent.npz")
        assert loaded.epsilon == approx(start * 0.9**10)
        for again in (as_template(agent), loaded):
            again.reset()
            assert again.epsilon == again.parameters["epsilon"] == start
        agent.epsilon = 0.8


class OwnMeanings(EpsilonGreedy):
    initial = "a class constant"

    def __init__(self, k, seed=None):
        super().__init__(k, seed=seed)
        self.decay, self.step_size = 0.5, 0.5

    def update(self, action, reward):
        self.step_size *= self.decay


def test_a_subclass_may_use_a_parameters_name_for_something_else():
    agent, plain = OwnMeanings(3, seed=0), EpsilonGreedy(3, seed=0)
    agent.decay = 0.25
    assert play(agent, 50) == play(plain, 50) and (agent.values == plain.values).all()
    assert (agent.initial, agent.step_size) == ("a class constant", 0.5 * 0.25**50)


class OwnPrivateNames(UCB1):
    def __init__(self, k, seed=None):
        super().__init__(k, seed=seed)
        self._count = self._probabilities = self._origin = self._shortcut = self._scratch = 0

    def __deepcopy__(self, memo):
        twin = object.__new__(type(self))
        for name, value in vars(self).items():
            setattr(twin, name, copy.deepcopy(value, memo))
        return twin


def test_a_subclass_may_have_everyday_private_names_and_copy_itself():
    agent = copy.deepcopy(OwnPrivateNames(3, seed=0))
    assert agent.action_probabilities() == approx([1 / 3] * 3)
    assert play(agent, 50) == play(UCB1(3, seed=0), 50) and as_template(agent) is agent


class SlowsDown(Greedy):
    def update(self, action, reward):
        self.step_size = 1 / (1 + self.t) ** 2


def test_a_subclass_may_set_a_parameter_as_it_learns():
    agent = SlowsDown(1)
    for reward in (0.0, 4.0):
        agent.observe(0, reward)
    assert agent.values[0] == 1
    agent.save("agent.npz")
    loaded = SlowsDown.load("agent.npz")
    for reward in (10.0, 18.0):
        loaded.observe(0, reward)
    assert loaded.values[0] == 3
    loaded.reset()
    assert loaded.step_size is None


class Biased(Agent):
    def __init__(self, k, seed=None):
        super().__init__(k, seed)
        self.start = self.rng.random(k)
        self.bonus, self.tools = np.zeros(k), Tools()

    def choose(self):
        return argmax(self.start + self.bonus, self.rng)


class Tools:
    def __init__(self):
        self.size = 1


def pulls(agent, engine="python"):
    options = {"runs": 8, "steps": 30, "env_kwargs": {"k": 3}, "workers": 1, "engine": engine}
    return compare(BERNOULLI, {"a": agent}, **options)["a"].pulls.tolist()


@pytest.mark.parametrize("engine", ["python", "auto"])
def test_compare_runs_an_agent_as_edited(engine):
    ucb, greedy = UCB1(3), Greedy(3, step_size=0.1)
    ucb.c = 0.0
    greedy.values[:] = 5
    assert pulls(ucb, engine) == pulls(UCB1(3, c=0)) != pulls(UCB1(3))
    assert pulls(greedy, engine) == pulls(Greedy(3, 5, 0.1)) != pulls(Greedy(3, 0, 0.1))


def test_compare_keeps_edits_to_state_and_to_own_attributes():
    thompson, in_place, assigned = BetaThompson(3), Biased(3), Biased(3)
    thompson.alpha[2] = 1e9
    in_place.bonus[2] = 9
    play(assigned, 5)
    assigned.bonus = np.array([0.0, 0, 9])
    assert pulls(thompson) == pulls(in_place) == pulls(assigned) == [0, 0, 30]


def test_a_random_start_is_no_edit_unless_it_is_changed():
    agent = Biased(3)
    assert min(pulls(agent)) > 0
    agent.start[:] = 0, 1, 0
    assert pulls(agent) == [0, 30, 0]


@pytest.mark.parametrize("name", CLASSES)
def test_an_agent_that_has_only_played_is_a_template(name):
    new, learned, waiting = (build(name) for _ in range(3))
    play(learned, 9)
    waiting.predict(np.ones((3, 2)))
    new.save("agent.npz")
    for agent in (new, learned, waiting, Agent.load("agent.npz")):
        assert as_template(agent) is agent


def test_edits_that_a_copy_cannot_keep_are_refused():
    replaced, tied, deep = UCB1(3), UCB1(3), Biased(3)
    replaced.index = lambda arm: float(arm == 1)
    tied.rule = lambda: tied.t
    deep.tools.size = 2
    assert play(replaced, 5) == [1] * 5
    for agent, cause in ((replaced, "method index"), (tied, "rule refers"), (deep, "tools")):
        with pytest.raises(ValueError, match=cause):
            pulls(agent)
    del replaced.index
    assert pulls(replaced) == pulls(UCB1(3))


def subclass(name, **methods):
    return type("Mine", (AGENTS[name],), methods)(**build(name).parameters, seed=0)


@pytest.mark.parametrize("name", INDEX_AGENTS)
def test_an_overridden_index_is_asked_about_every_arm(name):
    def index(self, arm):
        return math.inf if self.t >= 50 and arm == 0 else min(AGENTS[name].index(self, arm), 1e9)

    agent = subclass(name, index=index)
    assert play(agent, 70)[50:] == [0] * 20
    assert agent.action_probabilities().tolist() == [1, 0, 0, 0]


@pytest.mark.parametrize("name", ["ucb1", "kl-ucb", "imed", "moss", "epsilon-greedy", "softmax"])
def test_a_rule_of_counts_and_values_needs_no_update(name):
    assert play(subclass(name, update=lambda *_: None), 200) == play(build(name), 200)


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


def test_preferences_and_values_that_are_set_count_at_once():
    gradient, imed = GradientBandit(3, seed=0), IMED(3, seed=0)
    gradient.preferences[1] = 99
    assert {gradient.act() for _ in range(20)} == {1}
    gradient.preferences[1], gradient.probabilities[:] = 98, (0, 0, 1)
    assert gradient.act() == 2
    imed.counts[:], imed.values[:] = (50, 60, 50), (0.1, 0.9, 0.1)
    assert imed.act() == 1 and imed.best_mean == 0.9
