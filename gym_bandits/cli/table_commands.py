"""The commands and options that read a table. Nothing heavy is imported until one runs."""

import contextlib
import re
import shlex
import sys
import warnings
from argparse import Namespace
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import gym_bandits
from bandit_common import archive, checks
from bandit_common.files import new_file
from gym_bandits.cli.options import Parser, add_agents, add_engine, add_json, add_seed, given

DATA_AGENTS = ("auto", "thompson", "epsilon-greedy", "random")
CONTEXT_AGENTS = ("auto", "linucb", "thompson", "random")

_COLUMN = {"metavar": "COLUMN"}
_FLAG = {"action": "store_true", "default": None}
_READING: dict[str, tuple[str, dict[str, Any]]] = {
    "arm": ("the column that names the arm", _COLUMN),
    "reward": ("the column of each event's reward, or a pair such as event=purchase", _COLUMN),
    "trials": ("the column of trials, in a table of totals", _COLUMN),
    "successes": ("the column of successes, in a table of totals", _COLUMN),
    "mean": ("the column of means, in a table of totals", _COLUMN),
    "std": ("the column of their standard deviations", _COLUMN),
    "value": ("the column that says what a success is worth", _COLUMN),
    "person": ("the column of people's ids, or none to make each row a trial", _COLUMN),
    "totals": ("whether each row includes the earlier ones", {"choices": ["running", "separate"]}),
    "split": ("the planned shares (default: even)", {"metavar": "ARM=SHARE,..."}),
    "wide": ("each column is an arm", _FLAG),
    "period": ("compare the arms within each value of this column (default: the dates)", _COLUMN),
    "where": ("keep these rows; may be repeated", {"metavar": "COLUMN=VALUE", "action": "append"}),
    "missing": ("read an empty cell as zero, or drop its row", {"choices": ["zero", "drop"]}),
    "lower_is_better": ("as for bounces, costs or waiting times", _FLAG),
    "decimal": (". or , if the numbers could be either", {"metavar": "MARK"}),
    "encoding": ("such as utf-16 or cp1252 (default: utf-8)", {"metavar": "NAME"}),
}
_NOT_FOR_LOGS = ("trials", "successes", "mean", "std", "totals", "split", "period")
# These are repeated in the command that an error suggests.
_OWN = (
    "agent",
    "policy",
    "propensity",
    "features",
    "arms",
    "available",
    "control",
    "min_share",
    "batch",
)


def add_commands(command: Callable[..., Parser]) -> None:
    sub = command(
        "allocate", "name a winner, and split the next batch of traffic", add_seed, add_json
    )
    add = sub.add_argument
    add("file", type=Path, nargs="+", metavar="FILE", help="events or totals, or one for each arm")
    add("--batch", type=int, metavar="N", help="the size of the batch (default: 1000)")
    add("--control", metavar="ARM", help="show each arm's lift over this one")
    add(
        "--min-share",
        type=float,
        metavar="SHARE",
        help="split by Thompson sampling alone, with at least this for each arm",
    )
    add("--figure", type=Path, metavar="FILE", help="draw the posteriors to a png, svg or pdf")
    add("--overwrite", action="store_true", help="replace an earlier figure")
    _add_reading(sub)

    sub = command(
        "replay", "score learning agents on a log", add_agents, add_seed, add_engine, add_json
    )
    sub.add_argument("--runs", type=int, metavar="N", help="passes over the log (default: 20)")
    _add_log(sub)
    _add_reading(sub, without=_NOT_FOR_LOGS)

    sub = command("evaluate", "score a fixed policy on a log with propensities", add_json)
    sub.add_argument(
        "--policy",
        help="uniform (the default), an arm, shares such as A=0.2,B=0.8, a column with the "
        "policy's probability of each row's arm, or a saved agent's .npz file",
    )
    sub.add_argument("--arms", metavar="A,B,...", help="the arms that an agent's actions mean")
    sub.add_argument(
        "--available",
        metavar="A,B,...",
        help="for each arm in order, a column that is 1 where it was available",
    )
    _add_log(sub)
    _add_reading(sub, without=(*_NOT_FOR_LOGS, "wide"))


def add_data_options(parser: Parser) -> None:
    parser.add_argument(
        "--data",
        type=Path,
        nargs="+",
        action="extend",
        metavar="FILE",
        help="build the environment from a table",
    )
    _add_reading(parser)


def _add_log(parser: Parser) -> None:
    add = parser.add_argument
    add("file", type=Path, nargs="+", metavar="FILE", help="a table with a row for each event")
    add("--propensity", metavar="COLUMN", help="the chance with which each row's arm was chosen")
    add("--features", action="append", metavar="A,B,...", help="the columns of the context")


def _add_reading(parser: Parser, without: tuple[str, ...] = ()) -> None:
    group = parser.add_argument_group("reading a table")
    direction = group.add_mutually_exclusive_group()
    for name, (about, settings) in _READING.items():
        if name not in without:
            add = (direction if name == "lower_is_better" else group).add_argument
            add(f"--{name.replace('_', '-')}", help=about, **settings)
    direction.add_argument(
        "--higher-is-better",
        dest="lower_is_better",
        action="store_false",
        default=None,
        help="for an outcome whose name suggests otherwise",
    )


def _pair(text: str, option: str, example: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (equals and name.strip()):
        raise ValueError(f"{option} takes a pair such as {example}, not {text!r}")
    return name.strip(), value


@contextlib.contextmanager
def _reading(args: Namespace, files: list[Path], *before_files: str) -> Iterator[dict[str, Any]]:
    """Yield the keywords that read the table, and spell out any advice as a whole command."""
    from gym_bandits.data.reading.options import TableError, flags

    options = given(args, *_READING, "propensity")
    if args.where:
        options["where"] = {}
        for name, value in (_pair(text, "--where", "test=banner") for text in args.where):
            options["where"].setdefault(name, []).append(value)
    if vars(args).get("features"):
        options["features"] = _names(",".join(args.features))
    if "split" in options:
        options["split"] = _shares(args.split, "--split")
    try:
        with contextlib.redirect_stdout(sys.stderr if args.json else sys.stdout):
            yield options
    except TableError as error:
        if not error.remedy:
            raise
        kept = given(args, *_READING, *_OWN)
        if error.remedy.keys() & {"reward", "trials", "wide"}:  # another layout
            layout = ("reward", "trials", "successes", "mean", "std")
            kept = {name: value for name, value in kept.items() if name not in layout}
        words = [args.command, *before_files, *map(str, files)]
        command = f"gym-bandits {shlex.join(words)} {flags(kept | error.remedy)}"
        raise ValueError(f"{error.cause}. Try: {command}") from error


def environment_from(args: Namespace) -> Any:
    """Return the environment for --data, or None without it."""
    if args.data is None:
        if options := given(args, *_READING):
            name = "higher_is_better" if args.lower_is_better is False else next(iter(options))
            raise ValueError(f"--{name.replace('_', '-')} goes with --data")
        return None
    quiet = warnings.catch_warnings(action="ignore", category=UserWarning)  # the notes repeat them
    with _reading(args, args.data, "--data") as options, quiet:
        return gym_bandits.env_from_data(args.data, **options)


def allocate(args: Namespace) -> dict[str, Any]:
    from gym_bandits.report import data_tables

    if args.figure:
        kind = checks.one_of("figure format", args.figure.suffix[1:].lower(), ("png", "svg", "pdf"))
        if args.figure.exists() and not args.overwrite:
            raise FileExistsError(
                f"{args.figure} exists; choose another --figure, or add --overwrite"
            )
    with _reading(args, args.file) as options:
        arms = gym_bandits.allocate(
            args.file, **options, **given(args, "batch", "seed", "control", "min_share")
        )
    if args.figure:
        from gym_bandits.report.data_figures import render_posteriors

        with new_file(args.figure, args.overwrite) as file:
            file.write(render_posteriors(arms, kind))
    if not args.json:
        print(data_tables.allocation_text(arms))
    return data_tables.frame_object("arms", arms)


def replay(args: Namespace) -> dict[str, Any]:
    from gym_bandits.report import data_tables

    agents = args.agent or (CONTEXT_AGENTS if args.features else DATA_AGENTS)
    if any(name.endswith(".npz") for name in agents):
        agents = {name: _saved(name) if name.endswith(".npz") else name for name in agents}
    with _reading(args, args.file) as options:
        options |= given(args, "runs", "seed", "engine")
        scores = gym_bandits.replay(args.file, agents, progress=not args.json, **options)
    if not args.json:
        print(data_tables.replay_text(scores))
    return data_tables.frame_object("agents", scores)


def evaluate(args: Namespace) -> dict[str, Any]:
    from gym_bandits.report import data_tables

    with _reading(args, args.file) as options:
        policy = _policy(args.policy or "uniform")
        options |= {name: _names(text) for name, text in given(args, "arms", "available").items()}
        scores = gym_bandits.evaluate(args.file, policy, **options)
    if not args.json:
        print(data_tables.evaluation_text(scores))
    return data_tables.frame_object("estimates", scores.reset_index(names="name"))


def _policy(text: str) -> Any:
    if text.endswith(".npz"):
        return _saved(text)
    return _shares(text, "--policy") if "=" in text else text


def _saved(path: str) -> Any:
    from bandit_agents import Agent, Chooser

    return Chooser.load(path) if archive.kind_of(path) == "chooser" else Agent.load(path)


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def _shares(text: str, option: str) -> dict[str, float]:
    from gym_bandits.data.reading.numbers import read_number

    pairs = re.findall(r"(.+?)=([^,=]*)(?:,|$)", text)  # an arm's name may hold a comma
    shares = {name.strip(): read_number(share, ".") for name, share in pairs}
    if len(shares) < len(pairs) or "" in shares or ",".join(map("=".join, pairs)) != text:
        raise ValueError(f"{option} takes each arm's share once, as in A=0.2,B=0.8, not {text!r}")
    return shares


COMMANDS = (allocate, replay, evaluate)
