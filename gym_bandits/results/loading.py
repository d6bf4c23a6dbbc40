"""Opening saved results."""

from pathlib import Path
from typing import Any

from bandit_common import archive
from gym_bandits.results.grids import Scan, Sweep
from gym_bandits.results.identification import Identification
from gym_bandits.results.result import Result

RESULT_FILE = "result.npz"

_TYPES: tuple[Any, ...] = (Result, Sweep, Scan, Identification)


def load(path: archive.PathLike) -> Result | Sweep | Scan | Identification:
    """Read a saved outcome, from its file or from the command's output folder."""
    path = Path(path) / RESULT_FILE if Path(path).is_dir() else path
    outcome: Result = archive.read(path, {cls.stored_as: cls.unpack for cls in _TYPES})
    return outcome
