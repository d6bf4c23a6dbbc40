"""The `diagnose` command. Nothing heavy is imported until it runs."""

import contextlib
import sys
from argparse import Namespace
from pathlib import Path

import gym_bandits
from bandit_common.files import new_file
from gym_bandits.cli.options import Parser, add_json, add_seed, given

_PROBES = "learns, noise, offset, scale, observations, exploration or change"


def add_options(parser: Parser) -> None:
    add = parser.add_argument
    add("learner", metavar="SPEC", help="file.py:train, ppo, or anything else that --agent takes")
    add("--probe", action="append", metavar="NAME", help=f"{_PROBES}; may be repeated")
    add("--steps", type=int, metavar="N", help="the pulls in a run (default: 2000)")
    add("--runs", type=int, metavar="N", help="the seeds for each problem (default: 2)")
    add_seed(parser)
    add("--workers", type=int, metavar="N", help="default: all cores")
    add("--out", type=Path, metavar="DIR", help="default: a new folder in results/")
    add("--overwrite", action="store_true", help="replace an earlier scorecard")
    add("--format", choices=["png", "svg", "pdf"], default="png", help="of the scorecard")
    add_json(parser)


def run(args: Namespace) -> int:
    """Return 1 if a probe fails."""
    from gym_bandits.report import exports, scorecard
    from gym_bandits.report.folder import Folder

    folder = Folder(args.out, "diagnose", args.overwrite, args.format, with_result=False).path
    figure = folder / f"scorecard.{args.format}"
    if figure.exists() and not args.overwrite:
        raise FileExistsError(f"{figure} exists; choose another --out, or add --overwrite")
    probes = args.probe and [name.strip() for name in ",".join(args.probe).split(",")]
    options = given(args, "steps", "runs", "seed", "workers") | {"progress": not args.json}
    # What a learner prints must not end up inside the JSON.
    with contextlib.redirect_stdout(sys.stderr if args.json else sys.stdout):
        report = gym_bandits.diagnose(args.learner, probes=probes, **options)
    if args.json:
        print(exports.as_json(scorecard.scorecard_object(report) | {"out": str(folder)}))
    else:
        print(scorecard.scorecard_text(report))
    with new_file(figure, args.overwrite) as file:
        file.write(scorecard.render_scorecard(report, args.format))
    if not args.json:
        print(f"\nWrote {figure.name} to {folder}")
    return 0 if report["passed"].all() else 1
