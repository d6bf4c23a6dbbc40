"""Experiments as data: TOML files, the user's own and those that ship in `presets`."""

import re
import tomllib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from bandit_common import checks
from bandit_common.errors import BadArgumentError
from gym_bandits.engines.contenders import labelled
from gym_bandits.experiments.comparison import compare
from gym_bandits.experiments.grids import scan, sweep
from gym_bandits.experiments.identification import identify
from gym_bandits.results import identification
from gym_bandits.results.outcome import Outcome
from gym_bandits.results.result import CURVES, PANELS, AgentResult

VERSION = 1
MAX_BYTES = 10_000_000
PRESETS = {path.stem: path for path in sorted(Path(__file__).with_name("presets").glob("*.toml"))}


def _last_tenth(curve: Any) -> float:
    return float(curve[-max(1, len(curve) // 10) :].mean())


MEASURES: dict[str, Callable[[AgentResult], float]] = {
    "regret": lambda r: float(r.regret[-1]),
    "mean_reward": lambda r: float(r.total_reward.mean() / r.steps[-1]),
    "best_possible_reward": lambda r: float((r.total_reward + r.final_regret).mean() / r.steps[-1]),
    "final_reward": lambda r: _last_tenth(r.reward),
    "final_optimal": lambda r: _last_tenth(r.optimal),
    "peak_optimal": lambda r: float(r.optimal.max()),
    "early_spike_step": lambda r: float(r.steps[r.reward[:15].argmax()]),
}
ANSWER_MEASURES: dict[str, Callable[[identification.AgentAnswers], float]] = {
    "samples": lambda r: float(r.samples.mean()),
    "error_rate": lambda r: float(r.wrong.mean()),
}

_KINDS: dict[str, tuple[Any, str]] = {
    "version": (int, "a whole number"),
    "title": (str, "text"),
    "env": (str, "an environment id"),
    "env_args": (dict, "a table"),
    "agents": (list | dict, "a list of specs, or a table of label = spec"),
    "sweep": (dict, "a table for each agent"),
    "runs": (int, "a whole number"),
    "steps": (int, "a whole number"),
    "seed": (int, "a whole number"),
    "feedback_every": (int, "a whole number"),
    "delay": (int | str, 'a whole number, or text such as "random:100"'),
    "score_from": (int, "a whole number"),
    "keep_runs": (int, "a whole number"),
    "scan": (dict, "a table of name = [values]"),
    "identify": (dict, "a table with a delta or a budget"),
    "panels": (list, "a list"),
    "published": (list, "a list of tables"),
}
_OPTIONS = ("runs", "steps", "seed", "feedback_every", "delay", "score_from", "keep_runs")
_GOALS = ("delta", "budget", "epsilon", "threshold", "max_steps")
_ABOVE = "; settings belong above the first [table]"
_QUOTED = "; a key with a dot needs quotation marks"


@dataclass(frozen=True)
class Experiment:
    path: Path
    text: str
    env: str = "Bandit10-v0"
    title: str | None = None
    env_args: dict[str, Any] = field(default_factory=dict)
    agents: list[str] | dict[str, str] | None = None
    sweep: dict[str, dict[str, list[Any]]] | None = None
    scan: dict[str, list[Any]] | None = None
    identify: dict[str, Any] | None = None
    options: dict[str, Any] = field(default_factory=dict)
    panels: list[str] | None = None
    published: list[dict[str, Any]] = field(default_factory=list)

    @property
    def possible_panels(self) -> tuple[str, ...]:
        if self.identify is not None:
            return identification.PANELS
        return PANELS if self.sweep is None and self.scan is None else CURVES

    def run(self, agents: Any = None, env_kwargs: Any = None, **options: Any) -> Outcome:
        """The arguments are those of `compare`, and override the file's."""
        if {"steps", "score_from"} <= self.options.keys() and "steps" in options:  # keep its share
            share = self.options["score_from"] * options["steps"] // max(1, self.options["steps"])
            options = {"score_from": share} | options
        options = self.options | options | {"env_kwargs": self.env_args | (env_kwargs or {})}
        if agents and self.sweep is not None:
            raise ValueError(f"{self.path} is a sweep, which names its own agents")
        with _located(self.path, self.text):
            outcome = self._outcome(agents or self.agents, options)
        # Kept with the result, for any later report. A claim is about the file's own problem.
        main, measures = outcome.main, MEASURES | ANSWER_MEASURES
        beside = [
            claim | {"ours": measures[claim["measure"]](main[claim["agent"]])}
            for claim in self.published
            if claim["agent"] in main and not env_kwargs
        ]
        main.setup.update(title=self.title, panels=self.panels, published=beside)
        return outcome

    def _outcome(self, agents: Any, options: dict[str, Any]) -> Outcome:
        if self.sweep is not None:
            return sweep(self.env, self.sweep, **options)
        if self.scan is not None:
            return scan(self.env, agents, self.scan, **options)
        if self.identify is None:
            return compare(self.env, agents, **options)
        if "steps" in options:
            options["budget" if "budget" in self.identify else "max_steps"] = options.pop("steps")
        if unfit := sorted(options.keys() & set(_OPTIONS) - {"runs", "seed"}):
            raise BadArgumentError(f"{unfit[0]} does not go with [identify]", unfit[0])
        return identify(self.env, agents, **self.identify | options)


def read_experiment(path: Path) -> Experiment:
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"{path} is larger than the limit of {MAX_BYTES:,} bytes")
    try:
        text = path.read_text(encoding="utf-8-sig")
        settings = tomllib.loads(text)
    except UnicodeError:
        raise ValueError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        hint = (
            "It holds no-break spaces, as text from a web page does; type plain ones"
            if re.search(r"(?m)^[^\"'#\n]*\u00a0", text)
            else "Text, and a key with a space, need straight quotation marks, and numbers a "
            "decimal point"
        )
        raise ValueError(f"{path} is not valid TOML: {error}. {hint}") from None
    with _located(path, text):
        settings = _folded(settings)
        for key, value in settings.items():
            kind, wanted = _KINDS[checks.one_of("setting", key, _KINDS)]
            if not isinstance(value, kind) or isinstance(value, bool):
                raise BadArgumentError(f"{key} must be {wanted}, not {value!r:.200}", key)
        if (version := settings.pop("version", VERSION)) > VERSION:
            newer = f"version {version} is newer than this release's {VERSION}; upgrade"
            raise BadArgumentError(newer, "version")
        options = {key: settings.pop(key) for key in _OPTIONS if key in settings}
        experiment = Experiment(path, text, options=options, **settings)
        _check(experiment)
    return experiment


def _folded(settings: dict[str, Any]) -> dict[str, Any]:
    folded = {key.lower().replace("-", "_"): value for key, value in settings.items()}
    if len(folded) < len(settings):
        raise ValueError(f"a setting is given twice, in two spellings: {', '.join(settings)}")
    return folded


def _check(experiment: Experiment) -> None:
    if (experiment.agents is None) == (experiment.sweep is None):
        raise ValueError("the file needs either agents or a sweep, above any [env_args]")
    if (
        sum(part is not None for part in (experiment.sweep, experiment.scan, experiment.identify))
        > 1
    ):
        raise ValueError("the file can have only one of sweep, scan and identify")
    labels = {} if experiment.agents is None else labelled(experiment.agents)
    for label, spec in labels.items():
        if not isinstance(spec, str):
            hint = _ABOVE if label in _KINDS else _QUOTED if isinstance(spec, dict) else ""
            raise BadArgumentError(
                f'agent {label!r} must be a spec such as "ucb1:c=2", not {spec!r}{hint}', label
            )
    if misplaced := sorted(experiment.env_args.keys() & _KINDS.keys()):
        raise BadArgumentError(f"{misplaced[0]!r} is no environment argument{_ABOVE}", misplaced[0])
    for key in experiment.identify or ():
        checks.one_of("setting of [identify]", key, _GOALS)
    for spec, grid in (experiment.sweep or {}).items():
        if isinstance(grid, dict) and any(isinstance(values, dict) for values in grid.values()):
            raise BadArgumentError(
                f"sweep {spec!r} holds a table where values belong{_QUOTED}", spec
            )
    for panel in experiment.panels or ():
        checks.one_of("panel", panel, experiment.possible_panels)
    for claim in experiment.published:
        if not isinstance(claim, dict) or claim.keys() != {"agent", "measure", "value"}:
            fault = "needs agent, measure and value"
        elif not isinstance(claim["value"], int | float | str):
            fault = "needs a number or text as its value"
        elif experiment.scan is not None:
            fault = "goes with no scan"
        else:
            checks.one_of("agent", claim["agent"], labels)
            measures = MEASURES if experiment.identify is None else ANSWER_MEASURES
            checks.one_of("measure", claim["measure"], measures)
            continue
        raise BadArgumentError(f"published {fault}, not {claim!r}", "published")


@contextmanager
def _located(path: Path, text: str) -> Iterator[None]:
    """Name the file in an error, and the line that holds the error's subject."""
    try:
        yield
    except ValueError as error:
        line = _line_of(error.subject, text) if isinstance(error, BadArgumentError) else None
        located = ValueError(f"{path}{f', line {line}' if line else ''}: {error}")
        located.__notes__ = getattr(error, "__notes__", [])
        raise located from error


def _line_of(subject: str, text: str) -> int | None:
    word = re.escape(subject)
    pattern = re.compile(rf"""(?i)["']{word}["']|^\W*(\w+\.)?{word}\s*[=\]]""")
    for number, line in enumerate(text.split("\n"), 1):
        if pattern.search(line) and not line.lstrip().startswith("#"):
            return number
    return None
