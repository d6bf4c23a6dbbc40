"""The `watch` command. Nothing heavy is imported until it runs."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from bandit_agents.core.specs import parse_value
from gym_bandits.cli.options import Parser, add_seed, given

WATCHED_AGENTS = ("epsilon-greedy", "ucb1", "thompson")


def add_options(parser: Parser) -> None:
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


def run(args: Namespace, problem: dict[str, Any]) -> None:
    """`problem` holds the `env` and any `env_kwargs` that the arguments name."""
    from gym_bandits.experiments.watching import watch
    from gym_bandits.report import animation

    animation.check_target(args.out, args.fps)
    if args.out.exists() and not args.overwrite:
        raise FileExistsError(f"{args.out} exists; choose another --out, or add --overwrite")
    options = given(args, "steps", "frames", "seed", "feedback_every", "delay")
    film = watch(agents=args.agent or WATCHED_AGENTS, **problem, **options)
    animation.write(film, args.out, args.overwrite, args.fps)
    print(*film.notes, f"Wrote {args.out}", sep="\n")
