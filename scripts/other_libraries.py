"""Play a bandit through TorchRL, skrl and Tianshou, each with its default constructor.

Install any of them first: pip install torchrl skrl tianshou
"""

import importlib.util
import sys

import gymnasium as gym
import numpy as np
import torch

import gym_bandits  # noqa: F401  (registers the environments)

ID, STEPS = "Bandit10-v0", 1_200  # past the time limit


def torchrl():
    from torchrl.envs import GymEnv, check_env_specs

    env = GymEnv(ID)
    check_env_specs(env)
    rollout = env.rollout(STEPS, break_when_any_done=False)
    return rollout["action"].argmax(-1), rollout["next", "reward"]


def skrl():
    from skrl.envs.wrappers.torch import wrap_env

    envs = wrap_env(gym.make_vec(ID, num_envs=4), verbose=False)
    envs.reset()
    actions = torch.randint(10, (STEPS // 4, 4, 1))
    return actions, torch.stack([envs.step(each)[1] for each in actions])


def tianshou():
    from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
    from tianshou.data import Collector, VectorReplayBuffer
    from tianshou.env import DummyVectorEnv
    from tianshou.utils.net.common import Net

    envs, buffer = DummyVectorEnv([lambda: gym.make(ID)]), VectorReplayBuffer(STEPS, 1)
    network = Net(state_shape=1, action_shape=10)
    policy = DiscreteQLearningPolicy(model=network, action_space=envs.action_space[0])
    Collector(policy, envs, buffer).collect(n_step=STEPS, random=True, reset_before_collect=True)
    return buffer.act, buffer.rew


installed = [each for each in (torchrl, skrl, tianshou) if importlib.util.find_spec(each.__name__)]
if not installed:
    sys.exit(__doc__)
for library in installed:
    actions, rewards = (np.ravel(each) for each in library())
    noise = rewards - gym.make(ID).unwrapped.means[actions]
    # The noise has a deviation of 1, which 1,200 pulls measure to within 0.02.
    assert len(noise) == STEPS and abs(np.sqrt(np.mean(noise**2)) - 1) < 0.1
    print(f"{library.__name__} is paid for the arms that it pulls")
