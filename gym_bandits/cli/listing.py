"""What `gym-bandits list` prints. It comes from the tables and docstrings, and so stays true."""

import doctest
import inspect
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from bandit_agents.names import AGENTS, FACTS, FAMILIES, parameters_of
from bandit_common import checks
from gym_bandits.engines.learners import sb3
from gym_bandits.envs.assembly import find_model, model_arguments
from gym_bandits.envs.table import ENVIRONMENTS
from gym_bandits.experiments.experiment_file import PRESETS, read_experiment

_TOPICS = {
    "auto": "An agent for any problem, and the rules that it picks from",
    "stationary": "Agents for steady arms",
    "changing": "Agents for arms that change",
    "adversarial": "Agents that assume nothing of how rewards arise",
    "contextual": "Agents for contexts",
    "best_arm": "Agents that look for the best arm",
    "duelling": "Agents for duels",
}
_COMMON_ARGUMENTS = {"k": 10, "problem_seed": 0, "resample": False, "arm_names": None}


def text(name: str | None) -> str:
    """Return the whole catalogue, or the page of one name in it."""
    if name is None:
        return _catalogue()
    kinds: list[tuple[Any, Callable[[str], list[str]]]] = [
        (AGENTS, _agent),
        (FAMILIES, _family),
        (sb3.PRESETS, _learner),
        (ENVIRONMENTS, _environment),
        (PRESETS, _experiment),
    ]
    pages = {each: partial(page, each) for names, page in kinds for each in names}
    return "\n\n".join(filter(None, pages[checks.one_of("name", name, pages)]()))


def _catalogue() -> str:
    groups: dict[str, dict[str, str]] = {}
    for name, row in ENVIRONMENTS.items():
        kind = find_model(row.model)(None, None).problem_kind()
        heading = f"with {kind.name}" if row.time_limit else "of gym-bandits"
        groups.setdefault(f"Environments {heading}", {})[name] = row.summary
    groups |= {heading: {} for heading in _TOPICS.values()}
    for name, factory in AGENTS.items():
        groups[_TOPICS[factory.__module__.split(".")[1]]][name] = _summary(factory)
    groups[_TOPICS["stationary"]] |= {name: _family_summary(name) for name in FAMILIES}
    groups["Deep RL learners"] = {name: _learner_summary(name) for name in sb3.PRESETS}
    groups["Published experiments"] = {
        name: read_experiment(path).title or "" for name, path in PRESETS.items()
    }
    usage = {
        "gym-bandits list NAME": "shows a formula and its parameters",
        "gym-bandits compare --env ID --agent NAME": "ranks agents",
        "gym-bandits reproduce NAME": "runs a published experiment",
    }
    return "\n\n".join(_table(*group) for group in (groups | {"Next": usage}).items() if group[1])


def _agent(name: str) -> list[str]:
    factory = AGENTS[name]
    parameters = parameters_of(factory)
    rows = {key: _default(value, told=key in FACTS) for key, value in parameters.items()}
    bounded = getattr(factory, "reward_range", None) == (0, 1)
    return [
        f"{name}, in Python bandit_agents.{factory.__name__}",
        _prose(factory),
        "It needs rewards from 0 to 1." if bounded else "",
        _table(f"Parameters (--agent {name}:KEY=VALUE,KEY=VALUE)", rows),
        _prose(inspect.getmodule(factory)),  # which names the paper
    ]


def _family_summary(name: str) -> str:
    forms = [f"{form}-{name}" for form in ("beta", "gaussian", "student")]
    return f"Whichever of {', '.join(filter(AGENTS.get, forms))} suits the rewards."


def _family(name: str) -> list[str]:
    return [
        f"{name}: {_family_summary(name)}",
        *_agent(f"beta-{name}"),
        *_agent(f"gaussian-{name}"),
    ]


def _learner_summary(name: str) -> str:
    return f"{name.upper()} from stable-baselines3, with settings that suit a bandit."


def _learner(name: str) -> list[str]:
    def settings(heading: str, preset: str) -> str:
        values = sb3.preset_settings(name, preset)
        return _table(heading, {key: _default(value) for key, value in values.items()})

    return [
        _learner_summary(name),
        settings("Without contexts (preset=bandit)", "bandit"),
        settings("With contexts (preset=contexts)", "contexts"),
        f"--agent {name}:KEY=VALUE takes all of SB3's arguments; preset=sb3 selects its defaults.",
    ]


def _environment(name: str) -> list[str]:
    row = ENVIRONMENTS[name]
    model = find_model(row.model)
    means = {"means": None} if model(None, None).problem_kind().takes_means else {}
    arguments = model_arguments(model) | means | _COMMON_ARGUMENTS | row.arguments
    arguments["k"] = model(None, arguments.get("means")).k
    ending = f"The time limit is {row.time_limit:,} steps." if row.time_limit else None
    return [
        f"{name}: {row.summary}",
        "" if row.arguments else _prose(model),  # it describes the defaults
        ending or "Every pull ends the episode.",
        _table(
            "Arguments (--env-arg KEY=VALUE)",
            {key: _default(value) for key, value in arguments.items()},
        ),
    ]


def _experiment(name: str) -> list[str]:
    return [
        f"gym-bandits reproduce {name} runs this file. Give an edited copy to gym-bandits run.",
        PRESETS[name].read_text(encoding="utf-8").strip(),
    ]


def _prose(documented: object) -> str:
    """Return a docstring without its examples."""
    parts = doctest.DocTestParser().parse(inspect.getdoc(documented) or "")
    return "".join(part for part in parts if isinstance(part, str)).strip()


def _summary(documented: object) -> str:
    return " ".join(_prose(documented).partition("\n\n")[0].split())


def _default(value: Any, told: bool = False) -> str:
    if value is inspect.Parameter.empty:
        return "set by the experiment" if told else "required"
    shown = f"{value:.4g}" if isinstance(value, float) else str(value).lower()
    return f"set by the experiment, or else {shown}" if told else shown


def _table(heading: str, rows: Mapping[str, str]) -> str:
    if not rows:
        return ""
    width = max(map(len, rows))
    return "\n".join([heading, *(f"  {name:<{width}}  {about}" for name, about in rows.items())])
