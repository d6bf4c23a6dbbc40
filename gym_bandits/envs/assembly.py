"""Finding a reward model, and building it from the arguments of `BanditEnv`."""

import importlib
import inspect
import pkgutil
from collections.abc import Mapping
from typing import Any

from numpy.typing import ArrayLike

from bandit_common import checks
from bandit_common.errors import BadArgumentError, UnknownKeywordError
from gym_bandits.envs import models, own_model, sleeping
from gym_bandits.envs.arms import Arms
from gym_bandits.envs.kinds.pulls import Pulls

COMMON_ARGUMENTS = ("k", "means", "problem_seed", "resample", "awake", "render_mode", "arm_names")
MODEL_NAMES = [module.name for module in pkgutil.iter_modules(models.__path__)]

Model = str | type[Arms]


def find_model(model: Model) -> type[Arms]:
    """Return a subclass of `Arms`, given it or the name of its file in `models`."""
    if isinstance(model, type) and issubclass(model, Arms):
        return model
    if not isinstance(model, str):
        raise ValueError(
            f"model must be a subclass of Arms (the class itself, with its arguments after it) "
            f"or the name of one, not {model!r:.100}"
        )
    name = checks.one_of("model", model, MODEL_NAMES)
    module = importlib.import_module(f"{models.__name__}.{name}")
    found: type[Arms] = getattr(module, f"{name.title().replace('_', '')}Arms")
    return found


def model_arguments(model: Model) -> dict[str, Any]:
    """Return the arguments particular to a reward model, with their defaults."""
    return {
        name: parameter.default
        for name, parameter in inspect.signature(find_model(model)).parameters.items()
        if name not in ("k", "means")
        and parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
    }


def build(
    model: Model, k: int | None, means: ArrayLike | None, arguments: Mapping[str, Any]
) -> Arms:
    cls, own = find_model(model), model_arguments(model)
    users = not own_model.is_built_in(cls)
    if users:
        own = dict.fromkeys(own_model.sizes_of(cls)) | own
    arguments = dict(arguments)
    awake = None if "awake" in own else arguments.pop("awake", None)
    if not any(p.kind is p.VAR_KEYWORD for p in inspect.signature(cls).parameters.values()):
        for name in arguments:
            try:
                checks.one_of("environment argument", name, [*COMMON_ARGUMENTS, *own])
            except BadArgumentError as error:
                as_python_says = f"got an unexpected keyword argument {name!r}"
                raise UnknownKeywordError(f"{error} (it {as_python_says})", name) from None
    for name, default in own.items():
        if default is inspect.Parameter.empty and name not in arguments:
            raise ValueError(f"{cls.__name__} needs a value for {name}")
    arms = own_model.build(cls, k, means, arguments) if users else cls(k, means, **arguments)
    if not users:
        arms.changes = arms._advances
    kind = arms.problem_kind()
    if awake is not None and arms._masks:
        raise ValueError(f"{cls.__name__} draws its own available arms, so drop awake")
    if awake is not None:
        arms._masks, arms._awake = True, sleeping.checked(awake, arms.k, kind.size)
    if arms._masks and kind.picks != Pulls.picks:
        raise ValueError(f"there are no masks on {kind.name}, so drop awake")
    return arms
