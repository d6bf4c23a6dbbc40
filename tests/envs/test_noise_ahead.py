"""`step` draws its noise in blocks, and nobody can tell."""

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


def history(env, script, one_by_one):
    seen, held = [], None
    env.reset(seed=0)
    for move, steps in script:
        if move == "reset":
            env.reset()
        elif move == "seed":
            env.reset(seed=steps)
        elif move == "take":
            held = env.np_random
        elif move == "use" and held is not None:
            seen.append(held.random())
        elif move == "give":
            env.np_random = held = np.random.default_rng(steps)
        elif move in ("copy", "pickle"):
            env, held = (
                copy.deepcopy(env) if move == "copy" else pickle.loads(pickle.dumps(env)),
                None,
            )
        for step in range(steps):
            if one_by_one:
                assert env.np_random is env.arms.noise
            seen.append(env.step(step % env.k)[1])
    return [*seen, env.np_random.random()]


@pytest.mark.parametrize("env_id", PLAIN)
@pytest.mark.parametrize("resample", [False, True])
def test_whatever_is_done_between_steps_the_numbers_are_those_drawn_one_by_one(env_id, resample):
    rng = np.random.default_rng(0)
    moves = rng.choice(["reset", "seed", "seed", "take", "use", "give", "copy", "pickle"], 60)
    script = list(zip(moves, rng.choice([0, 1, 7, 256, 300], 60).tolist(), strict=True))
    ahead, one_by_one = (
        history(gym.make(env_id, resample=resample, means=None).unwrapped, script, way)
        for way in (False, True)
    )
    assert ahead == one_by_one


def test_each_observation_is_the_callers_own():
    env = gym.make("Bandit10-v0")
    env.reset(seed=0)
    for _ in range(600):
        obs = env.step(0)[0]
        assert obs.dtype == np.float32 and obs.tolist() == [1.0]
        obs[0] = 5
