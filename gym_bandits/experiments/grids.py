"""`sweep` and `scan`: `compare` on a grid of agents' parameters, or of problems."""

import inspect
import itertools
import math
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from bandit_agents.names import format_parameters
from bandit_common import archive, checks
from bandit_common.errors import BadArgumentError
from gym_bandits.engines.contenders import MAX_AGENTS, Agents, Varied, contender, label_of, labelled
from gym_bandits.engines.environment import EnvSource
from gym_bandits.experiments.comparison import RegretTestbed, compare
from gym_bandits.results.grids import Scan, Sweep
from gym_bandits.results.result import Result

Grids = Mapping[Any, Mapping[str, Iterable[Any]]]

_SETTINGS = "settings in a sweep"

# The names that stand for an argument of `compare`. All others are the environment's.
_OPTIONS = {
    **dict.fromkeys(("steps", "horizon"), "steps"),
    **dict.fromkeys(("feedback_every", "feedback-every", "batch"), "feedback_every"),
    "delay": "delay",
}

MAX_POINTS = 1_000


def sweep(
    env: EnvSource,
    grids: Grids,
    *,
    seed: int = 0,
    checkpoint: archive.PathLike | None = None,
    **options: Any,
) -> Sweep:
    """Try every combination of values, and rerun each agent's best with `seed + 1`.

    Args:
        grids: `{spec or class: {parameter: values}}`. A spec may fix other parameters.
        options: As for `compare`.

    >>> found = sweep("Bandit10-v0", {"ucb1": {"c": [1, 10]}}, runs=100)
    >>> found.best, list(found.confirmed)
    ('ucb1:c=1', ['ucb1:c=1'])
    """
    seed = checks.integer("seed", seed, 0, checks.MAX_SEED - 1)
    entries, settings = _expand(grids)

    def run(stage: str, labels: Iterable[str], seed: int) -> Result:
        folder = None if checkpoint is None else Path(checkpoint) / stage
        agents = {label: entries[label] for label in labels}
        return compare(env, agents, seed=seed, checkpoint=folder, **options)

    search = run("search", entries, seed)
    settings = {label: settings[label] for label in search}  # without those that failed
    families = itertools.groupby(settings, key=lambda label: settings[label]["agent"])
    winners = [min(labels, key=lambda at: search.losses(at).mean()) for _, labels in families]
    return Sweep(search, run("confirmed", winners, seed + 1), settings)


def _expand(grids: Grids) -> tuple[dict[str, Varied], dict[str, dict[str, Any]]]:
    if not isinstance(grids, Mapping) or not all(isinstance(g, Mapping) for g in grids.values()):
        raise ValueError(f"a sweep is {{agent: {{parameter: [values]}}}}, not {grids!r:.200}")
    entries, settings = {}, {}
    for entry, grid in grids.items():
        agent = label_of(entry)
        for varied in combinations(grid, _SETTINGS):
            joint = "," if "=" in agent else ":"
            label = agent + joint + format_parameters(varied) if varied else agent
            if label in entries:
                raise ValueError(f"the sweep has {label} twice")
            entries[label] = Varied(entry, varied)
            settings[label] = {"agent": agent, "parameters": as_shown(varied)}
        checks.integer(f"the number of {_SETTINGS}", len(entries), 1, MAX_AGENTS)
    return entries, settings


def scan(
    env: EnvSource,
    agents: Agents,
    over: Mapping[str, Iterable[Any]],
    *,
    checkpoint: archive.PathLike | None = None,
    **options: Any,
) -> Scan:
    """Compare the agents at every combination of values, each time with the same seed.

    Args:
        over: `{name: values}`. A name is "steps" (or "horizon"), "feedback_every" (or "batch"),
            "delay", or any argument of the environment.
        options: As for `compare`.

    >>> found = scan("Bandit10-v0", ["ucb1"], {"k": [2, 50]}, runs=50)
    >>> found.summary()[["k", "label"]].values.tolist()
    [[2, 'ucb1'], [50, 'ucb1']]
    """
    if not isinstance(over, Mapping) or not over:
        raise BadArgumentError(f"a scan is over {{name: [values]}}, not {over!r:.200}", "scan")
    entries, points = labelled(agents), combinations(over, "points in a scan")
    shown = list(map(as_shown, points))
    for i, point in enumerate(shown):
        if point in shown[:i]:
            raise ValueError(f"the scan has {point} twice")
    calls = [_options_at(point, options) for point in points]
    for call in calls:  # so that a bad last value costs no time
        problem = call.keys() & inspect.signature(RegretTestbed).parameters.keys()
        testbed = RegretTestbed(env, **{name: call[name] for name in problem})
        for label, entry in () if options.get("keep_going") else entries.items():
            contender(label, entry, testbed)
    folders = (
        None if checkpoint is None else Path(checkpoint, f"point-{i}") for i in range(len(calls))
    )
    results = [
        compare(env, entries, checkpoint=folder, **call)
        for call, folder in zip(calls, folders, strict=True)
    ]
    return Scan(shown, results)


def _options_at(point: Mapping[str, Any], options: Mapping[str, Any]) -> dict[str, Any]:
    call, env_kwargs = dict(options), dict(options.get("env_kwargs") or {})
    for name, value in point.items():
        target = call if name in _OPTIONS else env_kwargs
        if target.get(_OPTIONS.get(name, name)) is not None:
            raise BadArgumentError(f"{name} is both scanned and set to one value", name)
        target[_OPTIONS.get(name, name)] = value
    return call | {"env_kwargs": env_kwargs}


def combinations(grid: Mapping[str, Iterable[Any]], what: str) -> list[dict[str, Any]]:
    """Return every way to pick one value for each name.

    >>> combinations({"a": [1, 2], "b": [3]}, "points")
    [{'a': 1, 'b': 3}, {'a': 2, 'b': 3}]
    """
    lists = [_values(name, values) for name, values in grid.items()]
    checks.integer(f"the number of {what}", math.prod(map(len, lists)), 1, MAX_POINTS)
    return [dict(zip(grid, values, strict=True)) for values in itertools.product(*lists)]


def as_shown(point: Mapping[str, Any]) -> dict[str, Any]:
    """Return numbers as they are, and other values as text."""
    return {k: v if isinstance(v, int | float) else str(v) for k, v in point.items()}


def _values(name: str, values: Iterable[Any]) -> list[Any]:
    if isinstance(values, Iterable) and not isinstance(values, str):
        listed = [checks.plain(value) for value in itertools.islice(values, MAX_POINTS + 1)]
        if 1 <= len(listed) <= MAX_POINTS:
            return listed
    raise BadArgumentError(
        f"{name} needs a list of 1 to {MAX_POINTS:,} values, not {values!r:.200}", name
    )
