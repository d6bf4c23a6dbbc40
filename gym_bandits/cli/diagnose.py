"""The `diagnose` command. Nothing heavy is imported until it runs."""

from argparse import Namespace
from pathlib import Path

import gym_bandits
from bandit_common.files import new_file
from gym_bandits.cli.options import Parser, add_json, add_seed, given

_SPEC = 'file.py:train, "script.py --env-id {env} --steps {steps} --seed {seed}", ppo or an agent'
_PROBES = (
    "learns, observations, delay, termination, truncation, credit, noise, offset, scale, "
    "exploration or change"
)


def add_options(parser: Parser) -> None:
    add = parser.add_argument
    add("learner", metavar="SPEC", help=_SPEC)
    add("--probe", action="append", metavar="NAME", help=f"play and require only these: {_PROBES}")
    add("--one-step", action="store_true", help="leave out the problems that have a future")
    add("--steps", type=int, metavar="N", help="pulls in a run (default: 2000, and up to 32000)")
    add("--runs", type=int, metavar="N", help="the seeds for each problem (default: 2)")
    add_seed(parser)
    add("--workers", type=int, metavar="N", help="default: all cores")
    add("--out", type=Path, metavar="DIR", help="default: a new folder in results/")
    add("--overwrite", action="store_true", help="replace an earlier scorecard")
    add("--format", choices=["png", "svg", "pdf"], default="png", help="of the scorecard")
    add_json(parser)


def run(args: Namespace) -> int:
    """Return 1 if a required probe fails."""
    from gym_bandits.report import exports, scorecard
    from gym_bandits.report.folder import Folder

    def figure_path() -> Path:
        folder = Folder(args.out, "diagnose", args.overwrite, args.format, with_result=False).path
        return folder / f"scorecard.{args.format}"

    if (figure := figure_path()).exists() and not args.overwrite:
        raise FileExistsError(f"{figure} exists; choose another --out, or add --overwrite")
    probes = args.probe and [name.strip() for name in ",".join(args.probe).split(",")]
    options = given(args, "steps", "runs", "seed", "workers") | {"progress": not args.json}
    report = gym_bandits.diagnose(args.learner, probes=probes, one_step=args.one_step, **options)
    figure = figure_path()  # again, as another command may have taken the new folder meanwhile
    if args.json:
        print(exports.as_json(scorecard.scorecard_object(report) | {"out": str(figure.parent)}))
    else:
        print(scorecard.scorecard_text(report))
    with new_file(figure, args.overwrite) as file:
        file.write(scorecard.render_scorecard(report, args.format))
    if not args.json:
        print(f"\nWrote {figure.name} to {figure.parent}")
    return 0 if scorecard.has_no_fault(report) else 1
