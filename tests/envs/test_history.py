"""`HistoryObservation` with contexts, and around vector environments."""

import copy
import pickle

import gymnasium as gym
import numpy as np
import pytest
from support import BERNOULLI
from vectors import MODES, N, assert_same, every_mode, pair, play_both

from gym_bandits import HistoryObservation, env_from_labels

CONTEXTUAL = ["Bandit10Linear-v0", "Bandit10Features-v0"]


@pytest.mark.parametrize(
    "make",
    [
        *(lambda env_id=env_id: gym.make(env_id, k=2) for env_id in CONTEXTUAL),
        lambda: env_from_labels([[0.25], [0.5], [0.75]], [0, 1, 1]),  # the space of the dummy
        lambda: gym.wrappers.TimeAwareObservation(gym.make(BERNOULLI, k=2)),
        lambda: gym.make("Blackjack-v1"),
    ],
)
def test_the_context_follows_the_history(make):
    bare, env = make(), HistoryObservation(make())

    def assert_shows(observation, history, context):
        expected = [*history, *gym.spaces.flatten(bare.observation_space, context)]
        assert_same(observation, np.array(expected, np.float32))
        assert observation in env.observation_space

    assert_shows(env.reset(seed=0)[0], [0, 0, 0, 0], bare.reset(seed=0)[0])
    context, reward, *_ = bare.step(1)
    assert_shows(env.step(1)[0], [0, 1, 0, reward], context)


@pytest.mark.parametrize("space", [None, gym.spaces.Discrete(1), gym.spaces.Box(0, 0, (2,))])
def test_a_constant_observation_is_dropped(space):
    env = gym.make("Bandit10Sleeping-v0", k=3)
    if space is not None:
        env = gym.wrappers.TransformObservation(env, lambda _: space.sample(), space)
    assert HistoryObservation(env).reset(seed=0)[0].tolist() == [0] * 6


@every_mode
@pytest.mark.parametrize("history", ["summary", "last"])
@pytest.mark.parametrize("env_id", [BERNOULLI, "BanditTenArmedGaussian-v0", CONTEXTUAL[1]])
def test_around_a_vector_it_is_as_around_each_copy(env_id, history, mode):
    kwargs = {"k": 3, "max_episode_steps": 4}
    chosen = {} if mode == "NextStep" else {"autoreset_mode": mode}
    wrappers = [lambda env: HistoryObservation(env, history)]
    for inner in pair(env_id, mode=mode, **kwargs):
        envs = HistoryObservation(inner, mode=history)
        oracle = gym.make_vec(env_id, N, "sync", chosen, wrappers, **kwargs)
        assert envs.observation_space == oracle.observation_space
        play_both(envs, oracle, 4, seed=0)
        if len(MODES) > 1:
            mask = np.array([False, True, False])
            assert_same(*(each.reset(options={"reset_mask": mask}) for each in (envs, oracle)))
        play_both(copy.deepcopy(envs), oracle, 9)


def test_around_a_vector_of_another_make():
    envs = HistoryObservation(gym.make_vec("Blackjack-v1", N))
    play_both(envs, gym.make_vec("Blackjack-v1", N, wrappers=[HistoryObservation]), 9, seed=0)


def test_it_survives_pickle_and_its_spec():
    env = HistoryObservation(gym.make(CONTEXTUAL[0]), "last")
    for twin in (pickle.loads(pickle.dumps(env)), gym.make(env.spec)):
        assert_same((twin.reset(seed=0), twin.step(1)), (env.reset(seed=0), env.step(1)))
