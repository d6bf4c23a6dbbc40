"""From arguments to library calls."""

import contextlib
import json
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import gym_bandits
from bandit_agents.names import parse_pairs, parse_value
from bandit_common import checks
from gym_bandits.cli import diagnose, listing, table_commands
from gym_bandits.cli.options import given
from gym_bandits.engines.environment import Environment
from gym_bandits.engines.workers.cluster import dask_client
from gym_bandits.experiments.experiment_file import PRESETS, Experiment, read_experiment
from gym_bandits.report import exports
from gym_bandits.report.folder import Folder
from gym_bandits.results import identification
from gym_bandits.results.outcome import Outcome
from gym_bandits.results.result import CURVES, PANELS

USUAL_SAMPLERS = ("auto", "round-robin")
WATCHED_AGENTS = ("epsilon-greedy", "ucb1", "thompson")

Printed = dict[str, Any]  # what --json shows

_OPTIONS = (
    *("runs", "steps", "seed", "feedback_every", "score_from", "keep_runs", "keep_going"),
    *("delta", "budget", "epsilon", "threshold", "max_steps", "engine", "workers", "checkpoint"),
)


@contextlib.contextmanager
def _options(args: Namespace, panels: Sequence[str]) -> Iterator[dict[str, Any]]:
    for panel in args.panel or ():
        checks.one_of("panel for this command", panel, panels)
    options = given(args, *_OPTIONS) | {"progress": not args.json}
    options |= {name: parse_value(text) for name, text in given(args, "delay").items()}
    with (
        dask_client(args.scheduler) if args.scheduler else contextlib.nullcontext() as executor,
        # What an agent prints must not end up inside the JSON.
        contextlib.redirect_stdout(sys.stderr if args.json else sys.stdout),
    ):
        yield options | {"executor": executor}


def _problem(args: Namespace) -> dict[str, Any]:
    if args.data is not None and (args.env or args.env_arg):
        raise ValueError(f"{'--env' if args.env else '--env-arg'} does not go with --data")
    if (env := table_commands.environment_from(args)) is not None:
        return {"env": env}
    return {"env": args.env or "Bandit10-v0", "env_kwargs": parse_pairs(args.env_arg)}


def _contest(args: Namespace) -> dict[str, Any]:
    """Return the problem and the agents, which by default suit it."""
    problem = _problem(args)
    if args.agent or args.data:
        return problem | {"agents": args.agent or table_commands.DATA_AGENTS}
    return problem | {"agents": Environment(*problem.values()).kind.usual_agents()}


def _folder(args: Namespace, name: str, out: Path | None = None) -> Folder:
    return Folder(out or args.out, name, args.overwrite, args.format, args.command != "report")


def _finish(args: Namespace, outcome: Outcome, folder: Folder) -> Printed:
    written = folder.write(outcome, args.panel)
    if not args.json:
        if title := outcome.main.setup.get("title"):
            print(title)
        print(outcome)
        print(f"\nWrote {', '.join(written)} to {folder.path}", flush=True)
    return exports.as_object(outcome) | {"out": str(folder.path)}


def _values(text: str, usage: str) -> tuple[str, list[Any]]:
    """Read `name=a,b,c`, whose values may be lists."""
    name, equals, values = (part.strip() for part in text.partition("="))
    if not (name and equals and values):
        raise ValueError(usage)
    with contextlib.suppress(ValueError):
        lists = json.loads(f"[{values}]")
        if len(lists) > 1:
            return name, lists
    parsed = parse_value(values)
    return name, parsed if isinstance(parsed, list) else list(map(parse_value, values.split(",")))


def compare(args: Namespace) -> Printed:
    folder = _folder(args, "compare")
    with _options(args, PANELS) as options:
        result = gym_bandits.compare(**_contest(args), **options)
    return _finish(args, result, folder)


def identify(args: Namespace) -> Printed:
    folder = _folder(args, "identify")
    with _options(args, identification.PANELS) as options:
        agents = args.agent or USUAL_SAMPLERS
        found = gym_bandits.identify(agents=agents, **_problem(args), **options)
    return _finish(args, found, folder)


def sweep(args: Namespace) -> Printed:
    grids: dict[str, dict[str, Any]] = {}
    for option, text in args.grid or ():
        if option == "--agent":
            if text in grids:
                raise ValueError(f"--agent {text} is given twice")
            grid = grids[text] = {}
            continue
        usage = f"--vary {text} must follow an --agent, once, as in --vary c=0.5,1,2"
        name, values = _values(text, usage)
        if not grids or name in grid:
            raise ValueError(usage)
        grid[name] = values
    if not any(grids.values()):
        raise ValueError("a sweep needs values, as in: --agent ucb1 --vary c=0.5,1,2")
    folder = _folder(args, "sweep")
    with _options(args, CURVES) as options:
        found = gym_bandits.sweep(grids=grids, **_problem(args), **options)
    return _finish(args, found, folder)


def scan(args: Namespace) -> Printed:
    usage = "--over takes each name once, with its values, as in --over k=2,10,50"
    over = dict(_values(text, usage) for text in args.over)
    if len(over) < len(args.over):
        raise ValueError(usage)
    folder = _folder(args, "scan")
    with _options(args, CURVES) as options:
        found = gym_bandits.scan(over=over, **_contest(args), **options)
    return _finish(args, found, folder)


def _run(args: Namespace, experiment: Experiment, folder: Folder, **more: Any) -> Printed:
    with _options(args, experiment.possible_panels) as options:
        outcome = experiment.run(**(options | more))
    return _finish(args, outcome, folder)


def run(args: Namespace) -> Printed:
    changes = {"agents": args.agent, "env_kwargs": parse_pairs(args.env_arg)}
    return _run(args, read_experiment(args.file), _folder(args, args.file.stem), **changes)


def reproduce(args: Namespace) -> Printed:
    if checks.one_of("experiment", args.name, [*PRESETS, "all"]) != "all":
        return _run(args, read_experiment(PRESETS[args.name]), _folder(args, args.name))
    folders = {name: _folder(args, name, args.out and args.out / name) for name in PRESETS}
    done = {}
    for name, folder in folders.items():
        checkpoint = args.checkpoint and args.checkpoint / name
        try:
            done[name] = _run(args, read_experiment(PRESETS[name]), folder, checkpoint=checkpoint)
        except ModuleNotFoundError as error:  # an extra that is not installed
            print(f"Skipped {name}: {error}", file=sys.stderr)
        print(file=sys.stderr)
    return {"experiments": done}


def watch(args: Namespace) -> None:
    from gym_bandits.experiments import watching
    from gym_bandits.report import animation

    animation.check_target(args.out, args.fps)
    if args.out.exists() and not args.overwrite:
        raise FileExistsError(f"{args.out} exists; choose another --out, or add --overwrite")
    options = given(args, "steps", "frames", "seed", "feedback_every", "delay")
    film = watching.watch(agents=args.agent or WATCHED_AGENTS, **_problem(args), **options)
    animation.write(film, args.out, args.overwrite, args.fps)
    print(*film.notes, f"Wrote {args.out}", sep="\n")


def report(args: Namespace) -> Printed:
    return _finish(args, gym_bandits.load(args.path), _folder(args, "report"))


def _command(work: Callable[[Namespace], Printed | None]) -> Callable[[Namespace], int]:
    def run_command(args: Namespace) -> int:
        printed = work(args) or {}
        if getattr(args, "json", False):
            print(exports.as_json(printed))
        return 1 if printed.get("failures") and args.command != "report" else 0

    return run_command


COMMANDS = {
    "diagnose": diagnose.run,
    "list": _command(lambda args: print(listing.text(args.name))),
    "watch": _command(watch),
} | {
    work.__name__: _command(work)
    for work in (compare, sweep, scan, identify, run, reproduce, report, *table_commands.COMMANDS)
}
