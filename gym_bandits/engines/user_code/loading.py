"""Agents and environments from a user's code: `module:Name`, `file.py` or `file.py:Name`."""

import importlib
import inspect
import re
import runpy
import sys
from pathlib import Path
from typing import Any

import gymnasium as gym

from bandit_agents import Agent
from bandit_agents.names import NAMES, parse_parameters
from bandit_common import checks
from gym_bandits.engines.learners.learner import Learner
from gym_bandits.engines.learners.sb3 import PRESETS
from gym_bandits.engines.learners.script import EXAMPLE
from gym_bandits.engines.user_code import reachable
from gym_bandits.envs.arms import Arms

Loaded = tuple[Any, dict[str, Any]]  # a class, a function or a learner, and its parameters

_SPEC = re.compile(
    r"(?:(?P<file>.+?\.py)|(?P<module>[\w.]+)(?=:\w+(?::|$)))"
    r"(?::(?P<name>\w+))?(?::(?P<parameters>.*=.*))?"
)
_FILE_MODULE = "__agent_file__"
_BUILDERS = ("make", "build")
_AS_A_COMMAND = f". A training script needs its command, as in {EXAMPLE}"


def load_agent(spec: str) -> Loaded | None:
    """Return None if `spec` names no code of the user's.

    With `{env}` it is a script's command. A function is a training loop, unless its name begins
    with "make" or "build".
    """
    match = _SPEC.fullmatch(spec.strip())
    if "{env}" in spec or (match is None and re.search(r"\.py\s+\S", spec)):
        return Learner(spec), {}
    if match is None or match["module"] in (*NAMES, *PRESETS):
        return None
    found, parameters = _load(match, "agent", (Agent,))
    is_ours = inspect.isfunction(found) and reachable.is_ours(found)
    if is_ours or isinstance(found, type | Learner) or (match["name"] or "").startswith(_BUILDERS):
        return found, parameters
    return Learner(found), parameters


def load_environment(spec: str) -> Loaded | None:
    """Return None if `spec` is an id, which may follow its module and a colon."""
    match = _SPEC.fullmatch(spec.strip())
    if match is None or match["name"] in gym.registry:
        return None
    return _load(match, "environment", (Arms, gym.Env))


def _load(match: re.Match[str], what: str, bases: tuple[type, ...]) -> Loaded:
    source = match["file"] or match["module"]
    if match["file"] and not Path(source).is_file():
        raise FileNotFoundError(f"there is no {what} file {Path(source).absolute()}")
    try:
        members = (
            _run_file(Path(source)) if match["file"] else vars(importlib.import_module(source))
        )
    except (Exception, SystemExit) as error:
        advice = _AS_A_COMMAND * (isinstance(error, SystemExit) and Agent in bases)
        cause = f"{type(error).__name__}: {error}{advice}"
        raise ValueError(f"cannot load {source}: {cause}") from error
    name = match["name"] or _only_subclass(source, members, bases)
    usable = [k for k, value in members.items() if callable(value) or isinstance(value, Learner)]
    offered = [key for key in usable if key[0] != "_"]
    factory = members[checks.one_of(f"class or function in {source}", name, offered)]
    return factory, parse_parameters(match["parameters"] or "")


def _run_file(path: Path) -> dict[str, Any]:
    """Run the source itself, so that an edit is never hidden by an import or bytecode cache."""
    if (folder := str(path.resolve().parent)) not in sys.path:
        sys.path.append(folder)  # for the modules beside it
    return runpy.run_path(str(path), run_name=_FILE_MODULE)


def _only_subclass(source: str, members: dict[str, Any], bases: tuple[type, ...]) -> str:
    names = [
        name
        for name, value in members.items()
        if inspect.isclass(value) and issubclass(value, bases) and value.__module__ == _FILE_MODULE
    ]
    if not names and Agent in bases and "train" in members:
        return "train"
    if len(names) != 1:
        wanted, found = " or ".join(base.__name__ for base in bases), ", ".join(names) or "none"
        raise ValueError(
            f"{source} must define one {wanted} subclass, not {found}; or write {source}:Class"
            f"{_AS_A_COMMAND * (Agent in bases)}"
        )
    return names[0]
