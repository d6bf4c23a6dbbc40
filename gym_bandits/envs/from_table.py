"""The entry point of an environment that was made from a table. Its arguments are all JSON."""

import base64
import copy
from typing import Any

import gymnasium as gym
import numpy as np

from bandit_common.arrays import Floats
from gym_bandits.envs.env import BanditEnv

ID, ENTRY_POINT = "BanditFromData-v0", "gym_bandits.envs.from_table:make"
VECTOR_ENTRY_POINT = "gym_bandits.engines.vector:TableVectorEnv"


def packed(numbers: Floats) -> str:
    """Spell an array as text, which is a third of a list's size, and which no deep copy repeats."""
    return base64.b64encode(np.ascontiguousarray(numbers, "<f8").data).decode()


def _unpacked(text: str) -> Floats:
    return np.frombuffer(base64.b64decode(text), "<f8")


def make(
    model: str,
    means: list[float] | None,
    rewards: str,
    sizes: list[int],
    truths: str | None,
    origin: dict[str, Any],
    drawn: bool = False,
    **options: Any,
) -> BanditEnv:
    """The arms have the table's `means`, or if `drawn`, a row of `truths` in each problem."""
    recorded: dict[str, Any] = {"rewards": _unpacked(rewards), "sizes": sizes}
    if drawn and truths:
        rows = _unpacked(truths).reshape(-1, len(sizes))
        env = BanditEnv("recorded", truths=rows, **recorded, **options)
    else:
        env = BanditEnv(model, means=means, **(recorded if model == "recorded" else {}), **options)
    env.metadata = env.metadata | {"data": origin}
    return env


make.metadata = BanditEnv.metadata  # type: ignore[attr-defined]  # for Gymnasium's render modes


def with_drawn_truths(env: gym.Env[Any, Any]) -> gym.Env[Any, Any]:
    """Return a copy whose problems come from the table's posterior. Others stay as they are."""
    spec = env.unwrapped.spec
    if spec is None or spec.entry_point != ENTRY_POINT or not spec.kwargs["truths"]:
        return env
    inner = gym.make(spec, drawn=True).unwrapped
    return copy.deepcopy(env, {id(env.unwrapped): inner})  # the same wrappers, around it
