"""An edit counts or is refused, and what an agent sets as it plays starts afresh."""

import copy
import math

import numpy as np
import pytest
from every_kind import build, play, pulls
from pytest import approx

from bandit_agents import (
    IMED,
    UCB1,
    Agent,
    BetaThompson,
    EpsilonGreedy,
    ExploreThenCommit,
    GradientBandit,
    Greedy,
    LinUCB,
    argmax,
)
from bandit_agents.names import AGENTS, parameters_of
from bandit_agents.template import Template

CLASSES = {name: cls for name, cls in AGENTS.items() if name != "auto"}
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
    expected = play(built, 30)
    assert play(agent, 30) == expected
    agent.save("agent.npz")
    for again in (agent, Agent.load("agent.npz")):
        again.reset(seed=0)
        assert f"{parameter}={value!r}" in repr(again) and play(again, 30) == expected


@every_parameter
def test_a_bad_value_is_refused_and_changes_nothing(name, parameter):
    agent = build(name)
    with pytest.raises(ValueError, match=parameter):
        setattr(agent, parameter, "much")
    assert repr(agent) == repr(build(name)) and play(agent, 5) == play(build(name), 5)


@pytest.mark.parametrize(
    ("name", "parameter", "value"),
    [
        ("greedy", "initial", 5),
        ("beta-thompson", "prior_beta", 3),
        ("kalman", "start_std", 2),
        ("sliding-window-ucb", "window", 9),
        ("linucb", "ridge", 2),
        ("linucb", "discount", 0.5),
    ],
)
def test_what_cannot_change_in_mid_run_says_so(name, parameter, value):
    agent = build(name)
    play(agent, 9)
    twin = copy.deepcopy(agent)
    with pytest.raises(ValueError, match=f"{parameter} cannot be changed"):
        setattr(agent, parameter, value)
    assert play(agent, 30) == play(twin, 30)


def test_the_number_of_arms_is_no_setting():
    with pytest.raises(ValueError, match="call add_arm"):
        UCB1(3).k = 4


def test_an_edit_between_the_first_choice_and_its_reward():
    agent = LinUCB(3, 1, intercept=False)
    agent.act([1])
    agent.ridge = 3
    agent.observe(2, 8.0)
    assert agent.theta.tolist() == [[0], [0], [2]]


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
        for again in (agent.clone(), loaded):
            again.reset()
            assert again.epsilon == again.parameters["epsilon"] == start
        agent.epsilon = 0.8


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


@pytest.mark.parametrize("engine", ["python", "compiled"])
def test_compare_runs_an_agent_as_edited(engine):
    ucb, greedy = UCB1(3), Greedy(3, step_size=0.1)
    ucb.c = 0.0
    greedy.values[:] = 5
    assert pulls(ucb) == pulls(UCB1(3, c=0)) != pulls(UCB1(3))
    assert pulls(greedy, engine) == pulls(Greedy(3, 5, 0.1)) != pulls(Greedy(3, 0, 0.1))


def test_compare_keeps_edits_to_state_and_to_own_attributes():
    thompson, in_place, assigned = BetaThompson(3), Biased(3), Biased(3)
    thompson.alpha[2] = 1e9
    in_place.bonus[2] = 9
    assigned.bonus = np.array([0.0, 0, 9])
    assert pulls(thompson) == pulls(in_place) == pulls(assigned) == [0, 0, 30]


def test_a_random_start_is_no_edit_unless_it_is_changed():
    agent = Biased(3)
    assert min(pulls(agent)) > 0
    agent.start[:] = 0, 1, 0
    assert pulls(agent) == [0, 30, 0]


@pytest.mark.parametrize("name", CLASSES)
def test_an_agent_that_has_played_is_no_template_but_its_clone_is(name):
    new, learned, waiting = (build(name) for _ in range(3))
    play(learned, 9)
    waiting.predict(np.ones((3, 2)))
    new.save("agent.npz")
    for agent in (learned, waiting):
        with pytest.raises(ValueError, match=r"already played.*agent\.clone\(\)"):
            Template(agent)
    for agent in (new, learned.clone(), waiting.clone(), Agent.load("agent.npz")):
        assert Template(agent).changes == {}


def test_edits_that_a_copy_cannot_keep_are_refused():
    replaced, tied, played = UCB1(3), UCB1(3), Biased(3)
    replaced.index = lambda arm: float(arm == 1)
    tied.rule = lambda: tied.t
    play(played, 5)
    played.bonus[2] = 9
    causes = {"index was set": replaced, "rule was set": tied, "clone": played}
    for cause, agent in causes.items():
        with pytest.raises(ValueError, match=cause):
            pulls(agent)
    del replaced.index
    assert pulls(replaced) == pulls(UCB1(3))


def test_an_argument_that_is_kept_under_another_name_only_shapes_the_start():
    class Renames(Agent):
        def __init__(self, k, arm=1):
            super().__init__(k)
            self._arm = arm

        def choose(self):
            return self._arm

    agent = Renames(3)
    agent.arm += 1
    assert pulls(agent) == [0, 0, 30] and play(agent, 1) == [2]
    with pytest.raises(ValueError, match="arm cannot be changed"):
        agent.arm = 0


class Unseeded(Agent):
    """Like an agent with a torch module, whose weights are never the same twice."""

    def __init__(self, k, scale=1.0, seed=None):
        super().__init__(k, seed)
        self.scale, self.tools = scale, Tools()
        self.tools.weights = np.random.random(k)  # noqa: NPY002

    def choose(self):
        return int(self.tools.weights.argmax())


class DrawsInReset(Agent):
    def __init__(self, k, seed=None):
        super().__init__(k, seed)
        self.reset(seed)

    def reset(self, seed=None):
        super().reset(seed)
        self.start = self.rng.random(self.k)

    def choose(self):
        return int(self.start.argmax())


def test_an_edit_shows_also_where_the_constructor_never_gives_the_same_twice():
    agent = Unseeded(3)
    agent.scale = 2.0
    assert min(pulls(agent)) > 0
    agent.tools.weights[1] = 9
    assert pulls(agent) == [0, 30, 0]
    with pytest.raises(ValueError, match="would undo your change to tools"):
        agent.scale = 3.0
    assert agent.scale == 2


def test_what_an_own_reset_draws_is_no_edit():
    agent = DrawsInReset(3)
    agent.reset(seed=1)
    assert pulls(agent) == pulls(DrawsInReset) and max(pulls(agent)) < 30


def test_a_parameter_that_is_learned_late_starts_afresh():
    class Late(EpsilonGreedy):
        def update(self, action, reward):
            self.epsilon *= self.t < 300

    play(agent := Late(3, epsilon=0.9), 300)
    assert agent.epsilon == 0 and pulls(agent.clone()) == pulls(EpsilonGreedy(3, epsilon=0.9))


def test_a_clone_and_a_comparison_leave_an_argument_alone():
    class Uses(Greedy):
        def __init__(self, k, tools):
            super().__init__(k)
            self.tools, self.uses = tools, 0

        def update(self, action, reward):
            self.tools.size += 1
            self.uses += 1

    pulls(agent := Uses(3, Tools()))
    play(agent, 2)
    play(agent.clone(), 5)
    assert agent.tools.size == 3


def test_a_fitted_agent_starts_each_run_with_its_log():
    assert pulls(Greedy(3).fit([1] * 99, [1] * 99)) == [0, 30, 0]


def test_preferences_and_values_that_are_set_count_at_once():
    gradient, imed = GradientBandit(3, seed=0), IMED(3, seed=0)
    gradient.preferences[1] = 99
    assert {gradient.act() for _ in range(20)} == {1}
    imed.counts[:], imed.values[:] = (50, 60, 50), (0.1, 0.9, 0.1)
    assert imed.act() == 1
