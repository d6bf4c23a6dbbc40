"""Settings that suit PPO, A2C and DQN to a bandit."""

import copy
from collections.abc import Mapping
from typing import Any

from bandit_common import checks

# A bandit has no future to discount, and needs no hidden layer.
_PLAIN = {"gamma": 0.0, "net_arch": []}
PRESETS: dict[str, dict[str, Any]] = {
    "ppo": _PLAIN
    | {
        "learning_rate": 0.05,
        "n_steps": 8,
        "batch_size": 8,
        "n_epochs": 4,
        "clip_range": 0.4,
        "ent_coef": 0.01,
    },
    "a2c": _PLAIN | {"learning_rate": 0.03},
    "dqn": _PLAIN
    | {
        "learning_rate": 0.03,
        "learning_starts": 30,
        "train_freq": 2,
        "exploration_fraction": 0.1,
        "exploration_final_eps": 0.01,
    },
}
# With contexts the policy is linear in the observation. Each update must see several contexts,
# so the batches are longer, which also makes a step cheaper.
CONTEXT_PRESETS: dict[str, dict[str, Any]] = {
    "ppo": _PLAIN
    | {"learning_rate": 0.1, "n_steps": 64, "batch_size": 64, "n_epochs": 4, "ent_coef": 0.03},
    "a2c": _PLAIN | {"learning_rate": 0.05, "n_steps": 32, "ent_coef": 0.03},
    "dqn": PRESETS["dqn"] | {"train_freq": 16, "batch_size": 256, "exploration_fraction": 0.05},
}
_KINDS: dict[str, dict[str, dict[str, Any]]] = {
    "bandit": PRESETS,
    "sb3": {name: {} for name in PRESETS},
    "contexts": CONTEXT_PRESETS,
}


def sb3_preset(name: str, preset: str = "bandit") -> dict[str, Any]:
    """Return the keyword arguments that suit "ppo", "a2c" or "dqn" to a bandit.

    Use `preset="contexts"` where the best arm depends on the observation.

    >>> sb3_preset("a2c")
    {'gamma': 0.0, 'learning_rate': 0.03, 'policy_kwargs': {'net_arch': []}}
    """
    return model_arguments(preset_settings(name, preset))


def preset_settings(name: str, preset: str) -> dict[str, Any]:
    presets = _KINDS[checks.one_of("preset", preset, _KINDS)]
    return presets[checks.one_of("SB3 algorithm", name, presets)]


def model_arguments(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Return a copy that a model may change, with the shorthand `net_arch` in its place."""
    arguments = copy.deepcopy(dict(settings))
    if "net_arch" in arguments:
        shape = {"net_arch": arguments.pop("net_arch")}
        arguments["policy_kwargs"] = shape | (arguments.get("policy_kwargs") or {})
    return arguments
