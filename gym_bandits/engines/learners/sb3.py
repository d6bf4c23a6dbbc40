"""Stable-baselines3 and its kin, scored on the pulls that they make while learning."""

import copy
import importlib.util
import inspect
import sys
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import gymnasium as gym
from gymnasium import spaces
from gymnasium.wrappers import FlattenObservation, TransformAction

from bandit_agents.names import format_parameters
from bandit_common import checks
from gym_bandits.engines.gym_problem import arms_of, first_action
from gym_bandits.engines.learners.learner import Learner, as_text
from gym_bandits.engines.learners.run import Run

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

_SET_BY_THE_RUN = ("env", "seed", "_init_setup_model")
_TRIAL_STEPS = 40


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


class SB3Learner(Learner):
    """An SB3-style algorithm as a `Learner`, which trains a new model in each run.

    Each run builds `algorithm(policy, env, seed=..., device="cpu", **arguments)`, from its own
    copy of the arguments. `net_arch=` is short for `policy_kwargs={"net_arch": ...}`.
    """

    def __init__(self, algorithm: type, policy: str | type = "MlpPolicy", **arguments: Any) -> None:
        if not (inspect.isclass(algorithm) and hasattr(algorithm, "learn")):
            raise ValueError(
                "SB3Learner takes a class with a learn method, such as PPO, not "
                f"{algorithm!r:.200} (wrap a trained model in SB3Agent)"
            )
        if isinstance(policy, str) and (aliases := getattr(algorithm, "policy_aliases", None)):
            checks.one_of(f"policy of {algorithm.__name__}", policy, aliases)
        _check_names(algorithm.__name__, algorithm, arguments)
        super().__init__(partial(_train, algorithm, policy), **copy.deepcopy(arguments))
        self.algorithm, self.policy = algorithm, policy

    @staticmethod
    def from_spec(name: str, given: Mapping[str, Any], contextual: bool) -> "SB3Learner":
        """Build "ppo", "a2c" or "dqn" with the preset for the problem, unless one is given."""
        if importlib.util.find_spec("stable_baselines3") is None:
            raise ModuleNotFoundError(
                f"{name} needs stable-baselines3. Install the sb3 extra: "
                "pip install '.[sb3]' in the clone, or pip install stable-baselines3"
            )
        import stable_baselines3

        settings = dict(given)
        preset = settings.pop("preset", "contexts" if contextual else "bandit")
        settings = preset_settings(name, preset) | settings
        algorithm = getattr(stable_baselines3, name.upper())
        _check_names(name, algorithm, settings, "preset")
        return _SpecLearner(algorithm, **settings)

    def varied(self, **arguments: Any) -> "SB3Learner":
        """Return a learner with some arguments changed."""
        return type(self)(self.algorithm, **{"policy": self.policy} | self.parameters | arguments)

    @property
    def is_for_bandits(self) -> bool:
        """Whether it is built on one of our presets, which have no future."""
        given = model_arguments(self.parameters)
        return given.get("gamma") == 0 and (given.get("policy_kwargs") or {}).get("net_arch") == []

    def check(self, spare: Callable[[int], Run]) -> None:
        """Train briefly, since SB3 finds most bad values only then."""
        try:
            self.run(spare(_TRIAL_STEPS), _TRIAL_STEPS)
        except ValueError as error:
            cause = error.__cause__ or error
            raise ValueError(f"SB3 refuses {self}: {str(cause) or repr(cause)}") from cause

    def __repr__(self) -> str:
        named = (f"{key}={as_text(value)}" for key, value in sorted(self.parameters.items()))
        return f"{self.algorithm.__name__}({', '.join([as_text(self.policy), *named])})"


class _SpecLearner(SB3Learner):
    def __repr__(self) -> str:
        """Stored checkpoints know a spec by this very text."""
        plain = {
            key: as_text(value) if " at 0x" in repr(value) else value
            for key, value in self.parameters.items()
        }
        return f"{self.algorithm.__name__}({format_parameters(plain).replace(',', ', ')})"


def _check_names(name: str, algorithm: type, arguments: Mapping[str, Any], *also: str) -> None:
    if taken := [key for key in _SET_BY_THE_RUN if key in arguments]:
        raise ValueError(f"{name} cannot be given {taken[0]}, which each run sets for itself")
    if (named := _parameters(algorithm)) is not None:
        known = [key for key in named if key not in ("policy", *_SET_BY_THE_RUN)]
        for key in arguments:
            checks.one_of(f"parameter of {name}", key, [*also, "net_arch", *known])


def _train(
    algorithm: type[Any],
    policy: Any,
    env: gym.Env[Any, Any],
    steps: int,
    seed: int,
    /,
    **given: Any,
) -> None:
    if not _is_readable(env.observation_space, takes_dicts=not str(policy).startswith("Mlp")):
        env = FlattenObservation(env)
    if first := first_action(env):  # SB3 counts actions from 0
        env = TransformAction(
            env, lambda arm: arm + first, spaces.Discrete(arms_of(env), seed=seed)
        )
    named = _parameters(algorithm)
    ours = {k: v for k, v in {"device": "cpu", "seed": seed}.items() if not named or k in named}
    model = algorithm(policy, env, **ours | model_arguments(given))
    _log_without_a_folder(model)
    model.learn(steps)


def _is_readable(space: gym.Space[Any], takes_dicts: bool) -> bool:
    """SB3 would refuse or misread any other observations."""
    if isinstance(space, spaces.Dict):
        return takes_dicts
    if isinstance(space, spaces.Discrete):
        return bool(space.start == 0)
    if isinstance(space, spaces.MultiDiscrete):
        return space.nvec.ndim == 1 and not space.start.any()
    return isinstance(space, spaces.Box | spaces.MultiBinary) and space.shape != ()


def _parameters(function: Callable[..., Any]) -> list[str] | None:
    """Return the names that `function` takes, or None if it takes any."""
    parameters = inspect.signature(function).parameters
    takes_any = any(each.kind is each.VAR_KEYWORD for each in parameters.values())
    return None if takes_any else list(parameters)


def _log_without_a_folder(model: Any) -> None:
    """Left to itself, SB3 makes a temporary folder for each model, and never removes it."""
    if not (getattr(model, "_custom_logger", True) or model.tensorboard_log):
        from stable_baselines3.common.logger import HumanOutputFormat, Logger

        model.set_logger(Logger(None, [HumanOutputFormat(sys.stdout)] if model.verbose else []))
