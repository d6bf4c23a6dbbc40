"""Environments of other makers, and wrappers."""

import random
import threading
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from scipy import stats
from support import BERNOULLI, GAUSSIAN, assert_mean, assert_same_numbers

from gym_bandits import compare, load, play, sweep
from gym_bandits.engines.workers import scheduling
from gym_bandits.report.folder import Folder

SHARED = np.random.default_rng(0)


class Coins(gym.Env):
    """Actions 5 and 6 pay 1 with chances 0.2 and 0.8. Every pull ends the episode."""

    def __init__(self, tells=False):
        self.action_space = gym.spaces.Discrete(2, start=5)
        self.observation_space = gym.spaces.Discrete(1)
        self.tells = tells

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return 0, {}

    def step(self, action):
        chance = {5: 0.2, 6: 0.8}[action]
        info = {"regret": 0.8 - chance} if self.tells else {}
        return 0, float(self.np_random.random() < chance), True, False, info


class Locked(Coins):
    def __init__(self):
        super().__init__()
        self.lock = threading.Lock()


gym.register("TestCoins-v0", Coins)


@pytest.mark.parametrize("env", [Coins(), "TestCoins-v0", Coins, lambda: Locked()])
def test_without_regret_agents_are_ranked_by_reward(env):
    result = compare(env, ["random", "ucb1"], runs=30, steps=100, keep_runs=1)
    assert [row["label"] for row in result.rows()] == ["ucb1", "random"]
    assert_mean(result["random"].total_reward, 50)
    assert len(set(result["random"].total_reward)) > 10
    assert result["ucb1"].regret is result["ucb1"].final_regret is None
    assert set(result["ucb1"].runs[0].actions) == {5, 6} and result["ucb1"].runs[0].regret is None


def test_nothing_shown_or_saved_speaks_of_regret_that_is_unknown():
    result = compare(Coins(), ["random", "auto"], runs=5, steps=50)
    folder = Folder(Path("out"), "", False, "svg")
    folder.write(result, None)
    texts = [path.read_text(encoding="utf-8") for path in Path("out").glob("*.[cs][sv][vg]")]
    texts += [result.to_latex(), *result.summary(), *result.to_frame()]
    assert len(texts) > 4 and not [text for text in texts if "regret" in text.lower()]
    assert load("out").rows() == result.rows() and "ranked by reward" in repr(result)
    with pytest.raises(ValueError, match="unknown panel for this result 'regret'"):
        result.plot(panels="regret")
    assert (
        sweep(Coins(), {"epsilon-greedy": {"epsilon": [1, 0.2]}}, runs=9, steps=99).best[-1] == "2"
    )


def test_regret_is_used_where_it_is_told():
    r = compare(Coins(tells=True), ["random"], runs=30, steps=100)["random"]
    assert_mean(r.final_regret, 30)
    assert r.fixed_arm_regret is None


def test_what_cannot_be_copied_needs_a_function():
    with pytest.raises(ValueError, match="pass a function"):
        compare(Locked(), ["random"])


class GuessTheState(gym.Env):
    """Overwrites its observation in place, as some environments do."""

    def __init__(self):
        self.action_space = gym.spaces.Discrete(2)
        self.observation_space = gym.spaces.Dict({"state": gym.spaces.Discrete(2)})
        self.obs = {"state": 0}

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return self.obs, {}

    def step(self, action):
        reward = float(action == self.obs["state"])
        self.obs["state"] = int(self.np_random.integers(2))
        return self.obs, reward, False, False, {}


def test_contextual_agents_read_any_observation():
    result = compare(GuessTheState(), ["linucb", "auto", "ucb1"], runs=5, steps=200, delay=2)
    assert_mean(result["ucb1"].total_reward, 100)
    assert min(result[label].total_reward.mean() for label in ("linucb", "auto")) > 170


class Noisy(gym.RewardWrapper):
    def __init__(self, env, draw):
        super().__init__(env)
        self.draw = draw

    def reward(self, reward):
        return reward + self.draw()


def closure():
    rng = np.random.RandomState(0)
    return lambda: rng.rand()


class Jittery(gym.RewardWrapper):
    def __init__(self, env, rng):
        super().__init__(env)
        self.rng = rng

    def reward(self, reward):
        return reward + self.rng.random()


def one_arm():
    return gym.make(GAUSSIAN, means=[0], noise_std=0)


@pytest.mark.parametrize(
    "env",
    [
        Jittery(one_arm(), np.random.default_rng(0)),
        Jittery(one_arm(), np.random.RandomState(0)),
        Jittery(one_arm(), random.Random(0)),
        lambda: Jittery(one_arm(), SHARED),
        Noisy(one_arm(), stats.uniform().rvs),
        Noisy(one_arm(), lambda: np.random.rand()),  # noqa: NPY002
    ],
)
def test_a_wrappers_own_generator_differs_from_run_to_run(env):
    before = SHARED.bit_generator.state
    first, second = compare(env, ["random", "greedy"], runs=40, steps=12).values()
    assert len(set(first.total_reward)) == 40
    assert_mean((first.total_reward - 6) ** 2, 1)  # twelve uniform numbers
    assert np.array_equal(first.total_reward, second.total_reward)  # the same luck for all
    assert SHARED.bit_generator.state == before


class Late:
    def __init__(self):
        self.rng, self.calls = np.random.default_rng(0), 0

    def __call__(self):
        self.calls += 1
        return self.rng.random() if self.calls > 400 else 0


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (np.random.default_rng(0).random, "Noisy"),  # which older NumPy does not even copy
        (Late(), "Noisy draws the same random numbers"),
        (closure(), "Noisy: .*state is shared.* the enclosing variable rng"),
        (lambda: SHARED.random(), "Noisy: .*state is shared.* the global SHARED"),
    ],
)
def test_any_other_generator_is_refused(draw, message):
    with pytest.raises(ValueError, match=message):
        compare(Noisy(one_arm(), draw), ["random"], runs=2, steps=500)


def test_workers_change_nothing_under_a_wrapper(monkeypatch):
    monkeypatch.setattr(scheduling, "_WORTH_A_PROCESS", 1_000)
    env = Jittery(gym.wrappers.NormalizeReward(gym.make(GAUSSIAN)), random.Random(0))
    alone, pooled = (compare(env, ["ucb1"], runs=n, steps=100, workers=2) for n in (2, 40))
    assert np.array_equal(alone["ucb1"].total_reward, pooled["ucb1"].total_reward[:2])


class ReseedsItself(Noisy):
    def reset(self, **arguments):
        self.draw = np.random.default_rng(0).random
        return super().reset(**arguments)


def test_a_wrapper_that_cannot_be_made_independent_is_named():
    with pytest.raises(ValueError, match="ReseedsItself draws the same random numbers"):
        compare(ReseedsItself(gym.make(GAUSSIAN), None), ["random"])


class NegatesLate(gym.RewardWrapper):
    pulls = 0

    def reward(self, reward):
        self.pulls += 1
        return -reward if self.pulls > 400 else reward


@pytest.mark.parametrize(
    "wrap", [lambda env: gym.wrappers.TransformReward(env, lambda r: -r), NegatesLate]
)
def test_changed_rewards_rank_the_agents(wrap):
    env = wrap(gym.make(GAUSSIAN, means=[0, 2]))
    result = compare(env, ["random", "ucb1"], runs=8, steps=2_000, checkpoint="kept")
    assert result.rows()[0]["label"] == "ucb1" and result.difference("ucb1", "random").mean < 0
    assert type(env).__name__ in result.notes[0] and "ranked by the reward" in result.notes[0]
    resumed = compare(env, ["random", "ucb1"], runs=8, steps=2_000, checkpoint="kept")
    assert resumed.rows() == result.rows()


def test_a_wrapper_that_changes_no_reward_changes_no_number():
    plain, wrapped = gym.make(BERNOULLI), gym.wrappers.RecordEpisodeStatistics(gym.make(BERNOULLI))
    first, second = (compare(env, ["auto"], runs=5, steps=50) for env in (plain, wrapped))
    assert second.by_regret
    assert_same_numbers(first["auto"], second["auto"])


def test_play_builds_a_spec_with_the_facts_and_the_seed():
    first, second = (play("Bandit10Bernoulli-v0", "thompson", steps=50, seed=3) for _ in range(2))
    assert np.array_equal(first.actions, second.actions) and len(set(first.actions)) > 3
    assert play("Bandit10Duelling-v0", "rucb", steps=5).actions.shape == (5, 2)
