"""The outcomes of a sweep over agents' parameters, and of a scan over problems."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Self

from bandit_common import archive
from gym_bandits.results import formats
from gym_bandits.results.outcome import Outcome, Packed, counted
from gym_bandits.results.result import Result


@dataclass(frozen=True, eq=False, repr=False)
class Sweep(Outcome):
    """The outcome of `sweep`. Its `summary()` and `to_latex()` are those of `confirmed`.

    Attributes:
        search: The comparison of all settings. Its best scores are flattered by selection.
        confirmed: Each agent's best setting, run again on fresh seeds. Report these.
        settings: For each label in `search`, its `agent` and the varied `parameters`.
    """

    search: Result
    confirmed: Result
    settings: dict[str, dict[str, Any]]

    stored_as = formats.SWEEP

    @property
    def best(self) -> str:
        """The label of the setting that ranks first in the search."""
        return min(self.search, key=lambda label: self.search.losses(label).mean())

    @property
    def main(self) -> Result:
        return self.search

    def describe(self) -> str:
        return self.search.describe()

    def rows(self) -> list[dict[str, Any]]:
        return self.confirmed.rows()

    def pack(self, prefix: str = "") -> Packed:
        search, arrays = self.search.pack("search")
        confirmed, more_arrays = self.confirmed.pack("confirmed")
        header = {"search": search, "confirmed": confirmed, "settings": self.settings}
        return header, arrays | more_arrays

    @classmethod
    def unpack(cls, header: archive.Header, arrays: archive.Arrays) -> Self:
        search, confirmed = (Result.unpack(header[p], arrays, p) for p in ("search", "confirmed"))
        return cls(search, confirmed, header["settings"])


@dataclass(frozen=True, eq=False, repr=False)
class Scan(Outcome):
    """The outcome of `scan`. Its `summary()` has a row for each value and agent.

    Attributes:
        points: The values that were varied, by name, for each comparison.
        results: The comparison at each point.
    """

    points: list[dict[str, Any]]
    results: list[Result]

    stored_as = formats.SCAN

    @property
    def main(self) -> Result:
        return self.results[0]

    def describe(self) -> str:
        setup = self.main.setup
        name = setup["data"]["name"] if setup["data"] else setup["env"]
        parts = [f"{name}, by {' and '.join(self.points[0])}"]
        for key in ("k", "runs", "steps"):
            if all(result.setup[key] == setup[key] for result in self.results):
                parts.append(counted(setup[key], {"k": "arm"}.get(key, key[:-1])))
        return ", ".join([*parts, f"seed {setup['seed']}"])

    def rows(self) -> list[dict[str, Any]]:
        pairs = zip(self.points, self.results, strict=True)
        return [point | row for point, result in pairs for row in result.rows()]

    def all_notes(self) -> list[str]:
        """Return each note once, with its points unless it holds at all of them."""
        places: dict[str, list[str]] = {}
        for point, result in zip(self.points, self.results, strict=True):
            for note in result.all_notes():
                places.setdefault(note, []).append(",".join(f"{k}={v}" for k, v in point.items()))
        return [
            note if len(where) == len(self.points) else f"At {'; '.join(where)}: {note}"
            for note, where in places.items()
        ]

    def pack(self, prefix: str = "") -> Packed:
        packed = [result.pack(f"point{i}.") for i, result in enumerate(self.results)]
        arrays = {name: array for _, own in packed for name, array in own.items()}
        return {"points": self.points, "results": [header for header, _ in packed]}, arrays

    @classmethod
    def unpack(cls, header: archive.Header, arrays: archive.Arrays) -> Self:
        parts = enumerate(header["results"])
        return cls(header["points"], [Result.unpack(h, arrays, f"point{i}.") for i, h in parts])
