"""`step` draws its noise from Gymnasium's generator."""

import copy
import pickle

import gymnasium as gym
import numpy as np
import pytest
from support import ENV_IDS

PLAIN = [name for name in ENV_IDS if gym.make(name).unwrapped.kind.has_one_best_arm]


def test_the_rewards_are_gymnasiums_stream_of_normals():
    env = gym.make("Bandit10-v0", means=[0.0, 2.0], noise_std=3)
    env.reset(seed=5)
    rewards = [env.step(1)[1] for _ in range(700)]
    assert rewards == (2 + 3 * np.random.default_rng(5).standard_normal(700)).tolist()


@pytest.mark.parametrize("env_id", PLAIN)
def test_the_noise_comes_from_np_random_whoever_holds_or_replaces_it(env_id):
    env, twin = gym.make(env_id).unwrapped, gym.make(env_id).unwrapped
    env.reset(seed=1)
    twin.reset(seed=2)
    env.np_random.random()
    twin.np_random = copy.deepcopy(env.np_random)
    copies = [env, twin, copy.deepcopy(env), pickle.loads(pickle.dumps(twin))]
    paid = [[each.step(step % env.k)[1] for step in range(40)] for each in copies]
    assert paid == [paid[0]] * 4 and len({each.np_random.random() for each in copies}) == 1


def test_each_observation_is_the_callers_own():
    env = gym.make("Bandit10-v0")
    env.reset(seed=0)
    for _ in range(600):
        obs = env.step(0)[0]
        assert obs.dtype == np.float32 and obs.tolist() == [1.0]
        obs[0] = 5
