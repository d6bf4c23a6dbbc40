"""What random play shows of an environment whose insides are not ours."""

import math
import pickle
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from bandit_common.global_state import (
    again_if_torch_arrives,
    global_states,
    is_generator,
    state_bytes,
)
from gym_bandits.engines.environment import Environment
from gym_bandits.engines.gym_problem import Env, context_length
from gym_bandits.engines.streams import Seeds, run_seeds
from gym_bandits.engines.user_code.independence import layers
from gym_bandits.engines.user_code.outside import Outside, held
from gym_bandits.engines.user_code.repeating import SharedStateError, mismatch

_STEPS = 300


class Survey(NamedTuple):
    rewards_changed: bool = False  # by a wrapper
    observations_vary: bool = False
    lowest: float = math.nan
    highest: float = math.nan
    draws_from_globals: bool = False
    masks: bool = False


class _Sample(NamedTuple):
    rewards: list[float]
    observations: set[bytes]
    rewards_changed: bool
    draws_from_globals: bool
    generators: dict[bytes, tuple[Env, bool]]  # by first state: the layer, and whether it drew
    masks: bool


def survey(environment: Environment, steps: int) -> Survey:
    """Play two short runs, and refuse an environment whose runs would share state or luck."""
    if environment.plain and not environment.has_users_code:
        return Survey()

    def sample(run: int, length: int = min(steps, _STEPS)) -> _Sample:
        [seeds] = run_seeds(0, range(run, run + 1))
        return again_if_torch_arrives(lambda: _sample(environment, seeds, length))

    outside = Outside(environment)
    first, second = sample(0), sample(1)
    if sample(0)[:2] != first[:2]:
        layered = " in ".join([environment.name, *reversed(environment.wrappers)])
        raise SharedStateError(f"{layered}: {mismatch(outside)}")
    # An environment may well fix its problem so, as long as its rewards still differ.
    alike = [
        state
        for state, (layer, _) in first.generators.items()
        if state in second.generators
        and (isinstance(layer, gym.Wrapper) or first.rewards == second.rewards)
    ]
    for layer, drew in map(sample(0, steps).generators.__getitem__, alike) if alike else ():
        if drew:
            raise ValueError(
                f"{type(layer).__name__} draws the same random numbers whatever the seed, so all "
                "runs would share their luck. Let it draw from self.np_random, or from a generator "
                "that is its own attribute and that it does not seed again"
            )
    rewards = first.rewards + second.rewards
    changed = first.rewards_changed or second.rewards_changed
    varied = len(first.observations | second.observations) > 1
    return Survey(
        changed, varied, min(rewards), max(rewards), first.draws_from_globals, first.masks
    )


def _sample(environment: Environment, seeds: Seeds, steps: int) -> _Sample:
    kind, luck, masks = environment.kind, np.random.default_rng(0), False
    rewards: list[float] = []
    observations = set()
    with environment.started(seeds) as problem:
        space, before = problem.env.observation_space, pickle.dumps(global_states())
        at_start = [(layer, rng, state_bytes(rng)) for layer, rng in _generators(problem.env)]
        for _ in range(steps):
            context, available = problem.next_round()
            masks |= available is not None
            offered = np.arange(kind.k) if available is None else np.flatnonzero(available)
            action = offered[luck.integers(len(offered), size=np.shape(kind.example()[0]))].tolist()
            if len(rewards) < _STEPS and context_length(space):
                observations.add(np.asarray(gym.spaces.flatten(space, context)).tobytes())
            rewards.append(problem.step(action)[0])
        generators = {state: (layer, state_bytes(rng) != state) for layer, rng, state in at_start}
        drew = pickle.dumps(global_states()) != before
        return _Sample(rewards, observations, problem.rewards_changed, drew, generators, masks)


def _generators(env: Env) -> list[tuple[Env, Any]]:
    """Return those that each layer can reach, from the outermost layer in."""
    found = []
    for layer in layers(env):
        # A watched `step` leads back to the wrappers.
        own = [value for name, value in vars(layer).items() if name not in ("env", "step")]
        parts = held([own, [each.read() for each in Outside(type(layer), own).variables]])
        found += [(layer, part) for part in parts if is_generator(part)]
    return found
