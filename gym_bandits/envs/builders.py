"""Environments from a user's distributions."""

from collections.abc import Iterable, Sequence
from typing import Any

import gymnasium as gym
from gymnasium.envs.registration import EnvSpec

from gym_bandits.envs.sharing import Shared
from gym_bandits.envs.table import ENTRY_POINT, VECTOR_ENTRY_POINT


def env_from_distributions(
    distributions: Iterable[Any],
    *,
    arm_names: Sequence[str] | None = None,
    render_mode: str | None = None,
) -> gym.Env[Any, Any]:
    """Build an environment with one SciPy distribution for each arm, and a time limit of 1,000.

    >>> from scipy import stats
    >>> env_from_distributions([stats.t(3, loc=1), stats.poisson(2)]).unwrapped.means.tolist()
    [1.0, 2.0]
    """
    if not isinstance(distributions, Iterable) or not (listed := Shared(distributions)):
        raise ValueError(f"distributions must be a list, one for each arm, not {distributions!r}")
    kwargs = {"model": "distribution", "distributions": listed, "arm_names": arm_names}
    return gym.make(spec_of("BanditFromDistributions-v0", 1000, kwargs), render_mode=render_mode)


def spec_of(name: str, steps: int, kwargs: dict[str, Any]) -> EnvSpec:
    vector = VECTOR_ENTRY_POINT
    return EnvSpec(
        name, ENTRY_POINT, max_episode_steps=steps, kwargs=kwargs, vector_entry_point=vector
    )
