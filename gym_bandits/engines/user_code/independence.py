"""Giving each run its own luck, also in generators that `reset(seed=...)` does not reach.

A copy of a wrapper carries a copy of its generator, so all runs would draw the same numbers.
"""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import gymnasium as gym
import numpy as np

from bandit_common.global_state import is_generator, state_of
from gym_bandits.engines.gym_problem import Env
from gym_bandits.engines.streams import Seeds
from gym_bandits.envs.env import BanditEnv


def layers(env: Env) -> list[Env]:
    """Return the wrappers from the outermost in, and then the environment itself."""
    return [env, *layers(env.env)] if isinstance(env, gym.Wrapper) else [env]


def _set_state(rng: Any, state: Any) -> None:
    if isinstance(rng, np.random.Generator):
        rng.bit_generator.state = state
    else:
        (rng.setstate if isinstance(rng, random.Random) else rng.set_state)(state)


def _seed(rng: Any, source: np.random.SeedSequence) -> None:
    if isinstance(rng, np.random.Generator):
        rng.bit_generator.state = type(rng.bit_generator)(source).state
    elif isinstance(rng, np.random.RandomState):
        rng.seed(source.generate_state(4))
    else:
        getattr(rng, "manual_seed", rng.seed)(int(source.generate_state(1, np.uint64)[0]))


@contextmanager
def reseeded(env: Env, entropy: Seeds) -> Iterator[None]:
    """Seed each layer's spaces, and the generators that are its attributes.

    They are put back afterwards, since a function that makes environments may lend them its own.
    """
    source = np.random.SeedSequence(entropy.tolist())
    for layer in layers(env):
        for space in (layer.action_space, layer.observation_space):
            space.seed(int(source.spawn(1)[0].generate_state(1)[0]))
    if not isinstance(env.unwrapped, BanditEnv):
        _ = env.unwrapped.np_random  # made on first use, and its reset may forget to seed it
    unpinned = [layer for layer in layers(env) if type(layer) is not BanditEnv]
    attributes = {id(v): v for layer in unpinned for v in reversed(vars(layer).values())}
    before = [(rng, state_of(rng)) for rng in attributes.values() if is_generator(rng)]
    try:
        for rng, _ in before:
            _seed(rng, source.spawn(1)[0])
        yield
    finally:
        for rng, state in before:
            _set_state(rng, state)
