import math

import gymnasium as gym
import numpy as np
import pytest
from pytest import approx
from scipy import stats
from support import BERNOULLI, GAUSSIAN

from bandit_agents import UCB1, RandomAgent
from gym_bandits import compare, play, sweep
from gym_bandits.results.statistics import estimate


def test_play_takes_any_discrete_environment():
    run = play(gym.make("CartPole-v1"), RandomAgent(2, seed=0), steps=300, seed=0)
    assert run.rewards.sum() == 300 and run.regret is None


def test_play_honours_the_first_action():
    space = gym.spaces.Discrete(2, start=5)
    env = gym.wrappers.TransformAction(gym.make(BERNOULLI, means=[0, 1]), lambda a: a - 5, space)
    run = play(env, UCB1(2, seed=0), steps=50)
    assert np.array_equal(run.rewards, run.actions == 6) and run.regret[-1] == sum(run.actions == 5)


def test_rewards_wait_for_their_batch():
    agent = UCB1(10)
    play(gym.make(GAUSSIAN), agent, steps=29, feedback_every=10)
    assert agent.t == 20


@pytest.mark.parametrize(
    ("kwargs", "fixed"),
    [
        ({}, False),
        ({"resample": True}, False),
        ({"problem_seed": 3}, True),
        ({"means": [1, 2]}, True),
    ],
)
def test_what_fixes_the_problem(kwargs, fixed):
    result = compare(GAUSSIAN, ["random"], runs=5, steps=1, env_kwargs=kwargs | {"noise_std": 0})
    best = result["random"].total_reward + result["random"].final_regret
    own = gym.make(GAUSSIAN, **kwargs).unwrapped.means.max()
    assert np.allclose(best, own) == fixed == ("one fixed problem" in result.describe())


def test_all_agents_meet_the_same_problems_and_noise():
    first, second = compare(GAUSSIAN, ["random", "ucb1"], runs=20).values()
    assert first.total_reward + first.final_regret == approx(
        second.total_reward + second.final_regret
    )


def test_intervals_are_students():
    result = compare(GAUSSIAN, ["greedy", "ucb1"], runs=37)
    greedy, ucb = (r.final_regret for r in result.values())
    assert result["greedy"].regret_ci[-1] == approx(stats.t.ppf(0.975, 36) * stats.sem(greedy))
    mean, ci = result.difference("greedy", "ucb1")
    assert (mean - ci, mean + ci) == approx(
        tuple(stats.ttest_rel(greedy, ucb).confidence_interval())
    )


def test_intervals_cover_the_truth_95_times_in_100():
    """On gaps (0, 1), a random agent loses ½ a step, and ε = 1 is the same agent."""
    agents, groups = ["random", "epsilon-greedy:epsilon=1"], 2_000
    options = {"runs": 8 * groups, "steps": 200, "env_kwargs": {"means": [1, 0]}}
    first, second = (
        r.final_regret.reshape(groups, 8) for r in compare(GAUSSIAN, agents, **options).values()
    )
    for samples in (first - 100, first - second):
        covered = np.mean([estimate(sample).tie for sample in samples])
        assert covered == approx(0.95, abs=4 * math.sqrt(0.95 * 0.05 / groups))


def test_ties_share_a_rank():
    agents = {"worst": "random", "a": "ucb1", "b": "ucb1"}
    table = compare(GAUSSIAN, agents, runs=30).summary()
    assert table[["label", "rank", "tied"]].values.tolist() == [
        ["a", 1, True],
        ["b", 1, True],
        ["worst", 3, False],
    ]


def test_one_run_gives_no_interval():
    result = compare(GAUSSIAN, ["greedy", "ucb1"], runs=1)
    assert result.difference("greedy", "ucb1").ci is None
    assert all(row["regret_ci"] is row["regret_sd"] is None for row in result.rows())


def test_long_runs_are_thinned_without_losing_a_step():
    r = compare(
        GAUSSIAN, ["random"], runs=1, steps=10_000_019, env_kwargs={"means": [2], "noise_std": 0}
    )["random"]
    assert len(r.reward) == 1_000 and r.steps[-1] == 10_000_019 == r.pulls[0]
    assert (r.reward == 2).all() and (r.optimal == 1).all()


def test_a_hundred_thousand_arms():
    r = compare(GAUSSIAN, ["ucb1"], runs=2, steps=50, env_kwargs={"k": 100_000})["ucb1"]
    assert r.pulls.shape == (100_000,) and r.pulls.sum() == 50


def test_the_largest_rewards_stay_finite():
    huge = {"prior_std": 1e100, "noise_std": 1e100}
    for row in compare(GAUSSIAN, ["auto", "thompson", "gradient"], runs=5, env_kwargs=huge).rows():
        assert all(math.isfinite(value) for value in row.values() if isinstance(value, float))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"env": "Bandit10-v1"}, "Did you mean 'Bandit10-v0'"),
        ({"env": "Pendulum-v1"}, "Discrete actions"),
        ({"agents": ["rucb"]}, "pairs of arms.*These fit: auto, .*random, greedy"),
        ({"env": "Bandit10Duelling-v0"}, "picks one arm.*These fit: auto, random-duel"),
        ({"delay": -1}, "delay must be"),
        ({"delay": "often"}, "random:MEAN"),
        ({"score_from": 1000}, "score_from must be an integer from 0 to 999"),
        ({"keep_runs": 10**6}, "keep_runs × steps"),
        ({"agents": []}, "number of agents"),
        ({"agents": ["ucb1", "ucb1"]}, "two agents"),
        ({"agents": [UCB1(3)]}, "3 arms, but the environment has 10"),
        ({"agents": ["kl-ucb"]}, "needs rewards from 0 to 1"),
        ({"agents": [3]}, "no spec"),
        ({"agents": ["ppo"], "feedback_every": 5}, "feedback_every=1"),
        ({"runs": 10**9}, "runs must be an integer from 1 to 1,000,000"),
        ({"steps": 0}, "steps must be"),
        ({"runs": 10**6, "steps": 10**9}, "agents × runs × steps"),
        ({"seed": -1}, "seed must be"),
        ({"workers": 0}, "workers must be"),
        ({"engine": "compile"}, "Did you mean 'compiled'"),
    ],
)
def test_bad_input(change, message):
    with pytest.raises(ValueError, match=message):
        compare(**{"env": GAUSSIAN, "agents": ["ucb1"]} | change)


def test_a_sweep_confirms_each_winner_on_fresh_seeds():
    grids = {UCB1: {"c": np.array([1, 20])}, "greedy:step_size=0.1": {"initial": [-5, 1]}}
    found = sweep(GAUSSIAN, grids, runs=100, seed=3)
    assert found.best == "UCB1:c=1" and len(found.search) == 4
    assert list(found.confirmed) == ["UCB1:c=1", "greedy:step_size=0.1,initial=1"]
    fresh = compare(GAUSSIAN, ["ucb1:c=1"], runs=100, seed=4)["ucb1:c=1"].final_regret
    assert np.array_equal(found.confirmed[found.best].final_regret, fresh)
    assert not np.isin(fresh, found.search[found.best].final_regret).any()


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        ({"c": 2}, "needs a list"),
        ({"c": range(10**12)}, "1 to 1,000"),
        ({"c": [1, 1]}, "twice"),
        ({"c": range(99), "d": range(99)}, "number of settings"),
    ],
)
def test_bad_sweeps(grid, message):
    with pytest.raises(ValueError, match=message):
        sweep(GAUSSIAN, {"ucb1": grid})
