"""Expected values come from an independent simulator, with its standard errors."""

import pytest
from sklearn.datasets import load_digits
from support import assert_mean

from gym_bandits import compare, env_from_labels

LINEAR, LOGISTIC, WHEEL = "Bandit10Linear-v0", "Bandit10Logistic-v0", "BanditWheel-v0"


def regrets(env, agents, runs, **options):
    result = compare(env, agents, runs=runs, workers=1, **options)
    return [result[label].final_regret for label in agents]


@pytest.mark.parametrize(
    ("env", "agent", "expected"),
    [
        (LINEAR, "linucb:alpha=0", (547, 3)),
        (LINEAR, "linucb:alpha=0.5", (399, 1.2)),
        (LINEAR, "linucb:alpha=1", (357.3, 0.7)),
        (LINEAR, "linear-thompson:alpha=1", (550.9, 0.7)),
        (LOGISTIC, "linucb:alpha=1", (198.9, 0.6)),
    ],
)
def test_regret_of_the_linear_agents(env, agent, expected):
    (regret,) = regrets(env, [f"{agent},intercept=false"], runs=200)
    assert_mean(regret, *expected)


def test_logistic_ucb():
    """The simulator gives 130 to 141, by the kind of update."""
    (regret,) = regrets(LOGISTIC, ["logistic-ucb:intercept=false"], runs=200)
    assert_mean(regret, min(max(regret.mean(), 130), 141))


def test_rewards_on_the_digits():
    X, y = load_digits(return_X_y=True)
    agents = ["linucb:alpha=0.25", "linucb:alpha=1", "auto"]
    result = compare(env_from_labels(X / 16, y), agents, runs=6, workers=1)
    bold, careful, auto = (result[label].total_reward / len(y) for label in agents)
    assert_mean(bold, 0.859, 0.001)
    assert_mean(careful, 0.792, 0.001)
    assert auto.mean() >= 0.85


@pytest.mark.parametrize(("env", "most"), [(LINEAR, 1.05 * 345), (LOGISTIC, 150)])
def test_auto_needs_no_tuning(env, most):
    (regret,) = regrets(env, ["auto"], runs=200)
    assert regret.mean() <= most


@pytest.mark.parametrize(("delta", "share"), [(0.5, 0.06), (0.95, 0.4)])
def test_auto_finds_the_rim_of_the_wheel(delta, share):
    auto, random = regrets(WHEEL, ["auto", "random"], runs=8, env_kwargs={"delta": delta})
    assert auto.mean() <= share * random.mean()
