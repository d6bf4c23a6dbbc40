"""The outcome of a sweep over agents' parameters."""

from dataclasses import dataclass
from typing import Any, Self

from bandit_common import archive
from gym_bandits.results import formats
from gym_bandits.results.outcome import Outcome, Packed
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
