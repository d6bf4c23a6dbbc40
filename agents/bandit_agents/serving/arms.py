"""Arms by name."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

from bandit_common import checks
from bandit_common.errors import BadArgumentError

Name = str | int | float


class Arms:
    """Gives each name a number, which it keeps when it is retired."""

    def __init__(self, names: Iterable[Any]) -> None:
        self.names: list[Name] = []
        self.retired: set[int] = set()
        self._numbers: dict[tuple[bool, Name], int] = {}
        for name in names:
            self.add(name)

    def add(self, name: Any) -> None:
        if self.find(name) is not None:
            raise BadArgumentError(f"two arms are named {name!r}", "arms")
        self._numbers[key := _key(name)] = len(self.names)
        self.names.append(key[1])

    def find(self, name: Any) -> int | None:
        return self._numbers.get(_key(name))

    def number_of(self, name: Any) -> int:
        if (number := self.find(name)) is None:
            raise BadArgumentError(
                f"no arm is named {checks.plain(name)!r:.100}; the arms are {self.names!r:.200}",
                "arm",
            )
        return number

    def numbers_of(self, names: Any, what: str) -> list[int]:
        return [self.number_of(name) for name in listed(names, what)]

    def on_offer(self, available: Any) -> list[int]:
        """Return, in order, the arms that `available` names, or all, but for retired ones."""
        named: Iterable[int] = range(len(self.names))
        if available is not None:
            named = self.numbers_of(available, "available")
            if len(set(named)) < len(named) and {self.names[arm] for arm in named} <= {0, 1}:
                raise BadArgumentError(
                    f"available lists arms by name, and {available!r:.100} looks like a mask",
                    "available",
                )
        if not (offered := sorted(set(named) - self.retired)):
            raise BadArgumentError("no arm is available that is not retired", "available")
        return offered


def listed(names: Any, what: str) -> list[Any]:
    if isinstance(names, str | bytes | Mapping) or not isinstance(names, Iterable):
        raise BadArgumentError(f"{what} must be a list of names, not {names!r:.100}", what)
    return sorted(names, key=str) if isinstance(names, set | frozenset) else list(names)


def _key(name: Any) -> tuple[bool, Name]:
    """True is not the arm 1, though 1.0 is."""
    name = checks.plain(name)
    if not (isinstance(name, str | int) or (isinstance(name, float) and math.isfinite(name))):
        raise BadArgumentError(f"an arm's name is text or a number, not {name!r:.100}", "arm")
    return isinstance(name, bool), name
