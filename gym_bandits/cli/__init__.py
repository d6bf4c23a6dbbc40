"""The `gym-bandits` command."""

import io
import os
import sys
from collections.abc import Sequence

from gym_bandits.cli.parser import build_parser


def main(argv: Sequence[str] | None = None) -> int:
    """Return 0, or 1 if an agent was left out or a probe failed, 2 for an error, 130 for Ctrl-C."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # a Windows pipe has no ε
        sys.stdout.reconfigure(errors="backslashreplace")
    parser = build_parser()
    args = parser.parse_args(argv)
    if args.command is None:
        parser.print_help()
        return 0
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())  # for --agent module:Class
    try:
        from gym_bandits.cli.commands import COMMANDS

        return COMMANDS[args.command](args)
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (ValueError, OSError, ModuleNotFoundError, NotImplementedError) as error:
        if args.traceback:
            raise
        print(f"gym-bandits: error: {error}", *getattr(error, "__notes__", ()), file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        resume = " Run the same command to resume." if getattr(args, "checkpoint", None) else ""
        print(f"gym-bandits: stopped.{resume}", file=sys.stderr)
        return 130
    return 0
