"""Saying in one line why something runs in Python."""

import re
from pathlib import Path
from types import FunctionType
from typing import NamedTuple

from numba.core.errors import NumbaError, TypingError

from gym_bandits.engines.user_code import reachable


class Obstacle(NamedTuple):
    reason: str
    file: str = ""
    line: int = 0
    is_users: bool = False


class Refusal(TypingError):  # type: ignore[misc]
    """A `TypingError`, so that Numba's inference tries again if it learns of wider types."""

    def __init__(self, *obstacles: str | Obstacle) -> None:
        self.obstacles = [Obstacle(o) if isinstance(o, str) else o for o in obstacles]
        super().__init__(self.sentence(), highlighting=False)

    def sentence(self) -> str:
        """Name each obstacle in the user's code or else one in ours, an attribute if possible."""
        users = sorted({o for o in self.obstacles if o.is_users}, key=lambda o: (o.file, o.line, o))
        lines: dict[tuple[str, str], list[int]] = {}
        ours = sorted(self.obstacles, key=lambda o: not o.reason.startswith("self."))
        for obstacle in users or ours[:1]:
            lines.setdefault((obstacle.reason, obstacle.file), []).append(obstacle.line)
        return "; ".join(
            f"{reason} ({_place(file, *numbers)})" if file else reason
            for (reason, file), numbers in lines.items()
        )


class Unsupported(Refusal):
    """A refusal that holds whatever the types of the arguments are."""


def _place(file: str, *lines: int) -> str:
    return f"{file}, line{'s' * (len(lines) > 1)} {', '.join(map(str, lines))}"


def obstacle_in(function: FunctionType, line: int | None, reason: str) -> Obstacle:
    file, is_users = Path(reachable.file_of(function)).name, not reachable.is_ours(function)
    return Obstacle(reason, file, line or function.__code__.co_firstlineno, is_users)


def place_in(function: FunctionType, line: int | None = None) -> str:
    obstacle = obstacle_in(function, line, "")
    return _place(obstacle.file, obstacle.line)


def refusal_in(function: FunctionType, line: int | None, reason: str) -> Refusal:
    return Refusal(obstacle_in(function, line, reason))


def explained(error: BaseException, function: FunctionType, line: int | None = None) -> Refusal:
    """Return the reasons for an error, each at the innermost line that the user wrote."""
    line = line or getattr(getattr(error, "loc", None), "line", None)
    if not isinstance(error, Refusal):
        return refusal_in(function, line, _first_line(error))
    is_ours = reachable.is_ours(function)
    placed = (
        o if o.is_users or (o.file and is_ours) else obstacle_in(function, line, o.reason)
        for o in error.obstacles
    )
    return Refusal(*placed)


def _first_line(error: BaseException) -> str:
    """Pick the cause from what may be pages of diagnosis."""
    text = re.sub(r"\x1b\[[\d;]*m", "", str(error))
    found = re.search(r"^(?!Failed in)[\w'].*", text, re.MULTILINE)
    kind = "" if isinstance(error, NumbaError) else f"{type(error).__name__}: "
    cause = re.split(r" for '|\. Raised from", found[0])[0] if found else ""  # without its places
    return f"Numba cannot compile it: {kind}{cause}"[:200]
