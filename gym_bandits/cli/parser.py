"""The command's arguments. Nothing heavy is imported here, so that --help is quick."""

import argparse
from pathlib import Path
from typing import Any

from bandit_agents.names import parse_value
from gym_bandits import __version__
from gym_bandits.cli import diagnose, table_commands
from gym_bandits.cli.options import Parser, add_engine, add_env, add_json, add_seed

_PANELS = [
    "reward",
    "optimal",
    "regret",
    "spread",
    "pulls",
    "violins",
    "duels",
    "samples",
    "errors",
]
_AGENT = (
    "name[:key=value,...], module:Class, file.py[:Class], file.py:train, a folder, "
    'or a command such as "script.py --env-id {env} --steps {steps} --seed {seed}"'
)


class _InOrder(argparse.Action):
    """Collects --agent and --vary in one list, since each --vary belongs to the agent before it."""

    def __call__(self, parser: Any, args: Any, value: Any, option: str | None = None) -> None:
        args.grid = [*(args.grid or []), (option, value)]


def build_parser() -> Parser:
    parser = Parser(prog="gym-bandits", description="Compare multi-armed bandit agents.")
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")

    def command(name: str, summary: str, *groups: Any) -> Parser:
        sub = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        for add_group in groups:
            add_group(sub)
        sub.add_argument("--traceback", action="store_true", help="show where an error arose")
        return sub

    running = (_runs, _machines, _files, add_json)
    comparing = (_steps, *running)
    summary = "rank agents; with no arguments, the textbook experiment"
    command("compare", summary, _agents, _problem, *comparing)
    sub = command("list", "show environments, agents and published experiments")
    sub.add_argument("name", nargs="?", metavar="NAME", help="show its formula and parameters")
    summary = "animate agents side by side on one problem"
    command("watch", summary, _agents, _problem, _watching)
    summary = "try a grid of agents' parameters, and confirm the winners"
    command("sweep", summary, _grid, _problem, *comparing)
    sub = command("scan", "compare agents as the problem varies", _agents, _problem, *comparing)
    sub.add_argument(
        "--over",
        action="append",
        required=True,
        metavar="KEY=A,B,...",
        help="values of an environment argument, or of steps, feedback_every or delay",
    )
    summary = "find the best arm: how many pulls, and how often wrong?"
    command("identify", summary, _agents, _problem, _goal, *running)
    summary = "find what is wrong with a training script or loop, an SB3 spec or an agent"
    command("diagnose", summary, diagnose.add_options)
    sub = command("run", "run the experiment in a TOML file", *comparing)
    sub.add_argument("file", type=Path, metavar="FILE")
    sub.add_argument("--agent", action="append", metavar="SPEC", help="in place of the file's")
    add_env(sub, with_id=False)
    sub = command("reproduce", "run a published experiment at full size", *comparing)
    sub.add_argument("name", metavar="NAME", help="a name from `gym-bandits list`, or all")
    sub = command("report", "redraw a saved result without running it", _files, add_json)
    sub.add_argument("path", type=Path, metavar="PATH", help="a result file, or its folder")
    table_commands.add_commands(command)
    return parser


def _agents(parser: Parser) -> None:
    # Several at once, for a shell's `students/*.py`.
    parser.add_argument("--agent", action="extend", nargs="+", metavar="SPEC", help=_AGENT)


def _grid(parser: Parser) -> None:
    shared: dict[str, Any] = {"action": _InOrder, "dest": "grid"}
    parser.add_argument("--agent", metavar="SPEC", help="an agent; may be repeated", **shared)
    parser.add_argument(
        "--vary", metavar="KEY=A,B,...", help="values for the agent before it", **shared
    )


def _problem(parser: Parser) -> None:
    add_env(parser)
    table_commands.add_data_options(parser)


def _goal(parser: Parser) -> None:
    add = parser.add_argument_group("when to stop").add_argument
    add("--delta", type=float, metavar="P", help="the chance of a wrong answer (default: 0.05)")
    add("--budget", type=int, metavar="N", help="make N pulls instead, and then recommend an arm")
    add("--epsilon", type=float, metavar="GAP", help="accept any arm within GAP of the best")
    add("--threshold", choices=["proven", "heuristic"], help="heuristic: no guarantee")
    add("--max-steps", type=int, metavar="N", help="end a run that is still unsure")


def _steps(parser: Parser) -> None:
    add = parser.add_argument
    add("--steps", type=int, metavar="N", help="default: the environment's time limit")
    add("--feedback-every", type=int, metavar="N", help="deliver rewards in batches of N")
    add("--delay", metavar="N", help="each reward arrives N steps late; random:N for N on average")
    add("--score-from", type=int, metavar="N", help="leave the first N steps out of the totals")
    add("--keep-runs", type=int, metavar="N", help="keep N whole runs in the saved result")


def _runs(parser: Parser) -> None:
    add = parser.add_argument
    add("--runs", type=int, metavar="N", help="default: 2000, or 1000 to identify; fewer if slow")
    add_seed(parser)
    add("--keep-going", action="store_true", help="leave out agents that fail, and exit with 1")


def _machines(parser: Parser) -> None:
    group = parser.add_argument_group("where it runs")
    add_engine(group)
    add = group.add_argument
    add("--workers", type=int, metavar="N", help="default: all cores")
    add("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
    add("--checkpoint", type=Path, metavar="DIR", help="keep finished runs here, and resume")


def _files(parser: Parser) -> None:
    add = parser.add_argument_group("files").add_argument
    add("--out", type=Path, metavar="DIR", help="default: a new folder in results/")
    add("--overwrite", action="store_true", help="replace earlier results")
    add("--format", choices=["png", "svg", "pdf"], default="png", help="of the figure")
    add("--panel", action="append", choices=_PANELS, help="a panel to draw; may be repeated")


def _watching(parser: Parser) -> None:
    add = parser.add_argument
    add("--steps", type=int, metavar="N", help="default: 200")
    add("--frames", type=int, metavar="N", help="default: one for each step, up to 200")
    add("--feedback-every", type=int, metavar="N", help="deliver rewards in batches of N")
    add(
        "--delay",
        type=parse_value,
        metavar="N",
        help="each reward arrives N steps late; random:N for N on average",
    )
    add_seed(parser)
    add("--fps", type=float, default=10, metavar="N", help="frames a second (default: 10)")
    add("--out", type=Path, default="watch.html", metavar="FILE", help="watch.html, or a .gif")
    add("--overwrite", action="store_true", help="replace an earlier file")
