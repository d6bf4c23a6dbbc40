"""Run Gymnasium's and SB3's checkers on every environment. Needs the sb3 extra."""

import warnings

import gymnasium as gym
from gymnasium.utils.env_checker import check_env as gymnasium_check
from stable_baselines3.common.env_checker import check_env as sb3_check

import gym_bandits  # noqa: F401  (registers the environments)

warnings.simplefilter("error")
# SB3 advises a flat observation, and Bandit10Features-v0 has a row for each arm.
warnings.filterwarnings("ignore", "Your observation .* has an unconventional shape")
for env_id in [name for name in gym.registry if name.startswith("Bandit")]:
    gymnasium_check(gym.make(env_id).unwrapped)  # it warns of any wrapper
    sb3_check(gym.make(env_id))
    print(f"{env_id} passes")
