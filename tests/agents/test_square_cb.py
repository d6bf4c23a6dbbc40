import math

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression, SGDRegressor
from sklearn.neural_network import MLPRegressor

from bandit_agents import Agent, check_agent
from bandit_agents.contextual.square_cb import SquareCB
from gym_bandits import compare


class Latest:
    def partial_fit(self, X, y):
        self.value = y[0]

    def predict(self, X):
        return [self.value]


class Wrapped:
    def __init__(self):
        self.inner, self.squash = MLPRegressor(hidden_layer_sizes=3), np.tanh

    def partial_fit(self, X, y):
        self.inner.partial_fit(self.squash(X), y)

    def predict(self, X):
        return self.inner.predict(self.squash(X))


def play(agent, steps=15):
    for x in np.random.default_rng(0).normal(size=(steps, 2)):
        action = agent.act(x)
        agent.observe(action, x[action])
    return agent.estimates([1, 2]).tolist()


def test_probabilities_follow_the_formula():
    agent = SquareCB(4, 1, Latest(), gamma=5)
    assert agent.action_probabilities([0]).tolist() == [0.25] * 4
    for arm, reward in enumerate([0.4, 1.0, 0.9]):
        agent.observe(arm, reward, [0])
    assert agent.action_probabilities([0])[3] == agent.action_probabilities([0])[1]
    agent.observe(3, -0.6, [0])
    chances = [1 / 10, 0.65, 1 / 5, 1 / 20]  # γ = 5·√4
    assert agent.action_probabilities([0]) == pytest.approx(chances)
    shares = np.bincount(agent.predict(np.zeros((2500, 1)))[0]) / 2500
    assert shares == pytest.approx(chances, abs=4 * 0.01)


def test_it_keeps_the_contract(short_checks):
    check_agent(SquareCB(3, 2, Latest()))


@pytest.mark.parametrize("regressor", [MLPRegressor(hidden_layer_sizes=3), Wrapped()])
def test_the_seed_decides_all_and_the_regressor_is_untouched(regressor):
    before, global_state = repr(vars(regressor)), np.random.get_state()[1:3]  # noqa: NPY002
    agent = SquareCB(2, 2, regressor, seed=0)
    first = play(agent)
    agent.reset(seed=0)
    assert play(agent) == first != play(SquareCB(2, 2, regressor, seed=1))
    assert repr(vars(regressor)) == before
    np.testing.assert_equal(np.random.get_state()[1:3], global_state)  # noqa: NPY002


@pytest.mark.parametrize(
    "new",
    [
        SGDRegressor,
        lambda: SGDRegressor(average=True),
        lambda: MLPRegressor(hidden_layer_sizes=(3, 2)),
        Wrapped,
        Latest,
    ],
)
def test_a_saved_agent_carries_on_exactly(new, tmp_path):
    agent = SquareCB(2, 2, new(), gamma=3, seed=0)
    play(agent)
    agent.save(tmp_path / "agent.npz")
    loaded = SquareCB.load(tmp_path / "agent.npz", new())
    assert play(loaded) == play(agent)
    for each in (agent, loaded):
        each.reset(seed=1)
    assert play(loaded) == play(agent)


def test_loading_needs_a_regressor_of_the_same_kind(tmp_path):
    agent, path = SquareCB(2, 2, SGDRegressor(), seed=0), tmp_path / "agent.npz"
    play(agent)
    agent.save(path)
    with pytest.raises(ValueError, match=r"open it with SquareCB\.load"):
        Agent.load(path)
    with pytest.raises(ValueError, match=r"SquareCB.load\(path, regressor\)"):
        SquareCB.load(path)
    with pytest.raises(ValueError, match="has a SGDRegressor where"):
        SquareCB.load(path, MLPRegressor())


class Window(Latest):
    def partial_fit(self, X, y):
        self.value, self.recent = y[0], iter(y)


class Aliased(Latest):
    def partial_fit(self, X, y):
        if not vars(self):
            self.value = self.alias = [0.0]
        self.alias[0] += y[0]

    def predict(self, X):
        return self.value


@pytest.mark.parametrize(("cls", "cause"), [(Window, "holds a iterator"), (Aliased, "do not hold")])
def test_a_model_that_would_not_carry_on_is_not_saved(cls, cause, tmp_path):
    agent = SquareCB(2, 2, cls(), seed=0)
    play(agent)
    with pytest.raises(ValueError, match=f"cannot save SquareCB with a {cls.__name__}.*{cause}"):
        agent.save(tmp_path / "agent.npz")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("regressor", [LinearRegression(), SGDRegressor, None])
def test_a_regressor_must_learn_online(regressor):
    with pytest.raises(ValueError, match="partial_fit and predict"):
        SquareCB(2, 2, regressor)


def test_a_prediction_that_is_not_a_number_is_an_error():
    agent = SquareCB(2, 1, Latest())
    agent.observe(1, 0.0, [0])
    agent.models[1].value = math.nan
    with pytest.raises(ValueError, match="what Latest predicts for arm 1"):
        agent.act([0])


def test_it_learns_from_contexts_in_an_experiment():
    regressor = SGDRegressor(learning_rate="constant", eta0=0.1)
    found = compare(
        "Bandit10Segments-v0",
        {"square": SquareCB(2, 2, regressor)},
        env_kwargs={"means": [[0.9, 0.1], [0.1, 0.9]]},
        runs=2,
        steps=150,
        workers=1,
    )
    assert found["square"].regret[-1] < 0.4 * 150 / 3  # any blind agent loses 0.4 a step
    assert not hasattr(regressor, "coef_")
