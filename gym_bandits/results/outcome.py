"""What every outcome of an experiment can do, and the ranking of agents that most of them hold."""

from __future__ import annotations

import dataclasses
import pkgutil
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeVar

import numpy as np

from bandit_common import archive, checks

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

A = TypeVar("A")
Packed = tuple[archive.Header, dict[str, Any]]

# These say how a result is shown or how much of it is kept, and change no number.
_PRESENTATION = ("title", "panels", "published", "keep_runs")


class Outcome(ABC):
    """The base of `Result`, `Identification`, `Sweep` and `Scan`."""

    stored_as: ClassVar[archive.Format]

    @property
    @abstractmethod
    def main(self) -> Ranking[Any]:
        """The ranking whose set-up, title and panels stand for the whole."""

    @abstractmethod
    def describe(self) -> str:
        """Say in one line what was run."""

    @abstractmethod
    def rows(self) -> list[dict[str, Any]]:
        """Return `summary()` as plain dicts."""

    @abstractmethod
    def pack(self, prefix: str = "") -> Packed:
        """Split it into a JSON header and named arrays."""

    def summary(self) -> pd.DataFrame:
        """Return a table with a row for each agent, best first."""
        import pandas as pd

        return pd.DataFrame(self.rows())

    def save(self, path: archive.PathLike, *, overwrite: bool = False) -> None:
        """Write everything to one file, which `gym_bandits.load` reads."""
        archive.write(path, self.stored_as, *self.pack(), overwrite)

    # `report` builds on this package, so these look it up only when they are called.

    def plot(self, ax: Any = None, **options: Any) -> Figure:
        """Draw it, as `gym_bandits.plot` does, and return the figure."""
        figure: Figure = pkgutil.resolve_name("gym_bandits:plot")(self, ax, **options)
        return figure

    def to_latex(self, *, math: bool = False) -> str:
        """Return a table for LaTeX's booktabs package, with the best and its ties in bold.

        Labels stay text. With `math`, any `$...$` in them is left for LaTeX to typeset.
        """
        return str(pkgutil.resolve_name("gym_bandits.report.latex:as_latex")(self, math))

    def __repr__(self) -> str:
        return str(pkgutil.resolve_name("gym_bandits.report.tables:printed")(self))

    def _repr_html_(self) -> str:
        return str(pkgutil.resolve_name("gym_bandits.report.tables:in_a_notebook")(self))


@dataclass(frozen=True, eq=False, repr=False)
class Ranking(Mapping[str, A], Outcome):
    """Maps each label to that agent's results, all from one set-up.

    Attributes:
        setup: How the experiment was made.
        libraries: The versions that it ran on.
        notes: What a reader should know, warnings included.
        failures: With `keep_going`, the cause for each agent that had to be left out.
    """

    agents: dict[str, A]
    setup: dict[str, Any]
    libraries: dict[str, str]
    notes: list[str]
    failures: dict[str, str] = field(default_factory=dict)

    agent_type: ClassVar[type[Any]]

    def __getitem__(self, label: str) -> A:
        if label not in self.agents:
            try:
                checks.one_of("label", label, self.agents)
            except ValueError as error:
                raise KeyError(str(error)) from None
        return self.agents[label]

    def __iter__(self) -> Iterator[str]:
        return iter(self.agents)

    def __len__(self) -> int:
        return len(self.agents)

    @property
    def main(self) -> Self:
        return self

    def __or__(self, other: Self) -> Self:
        """Add the agents of a later experiment with the same set-up, and so the same luck."""
        if not isinstance(other, type(self)):
            return NotImplemented
        for key in sorted((self.setup.keys() | other.setup.keys()).difference(_PRESENTATION)):
            mine, theirs = self.setup.get(key), other.setup.get(key)
            if mine != theirs:
                change = f"{key} is {mine!r:.200} in one and {theirs!r:.200} in the other"
                raise ValueError(
                    "these results are from different set-ups: "
                    + ("the environments' code or state differs" if key == "env_code" else change)
                )
        if shared := [label for label in other if label in self.agents]:
            raise ValueError(f"both results have an agent labelled {shared[0]!r}")
        agents = self.agents | other.agents
        failures = {k: v for k, v in (self.failures | other.failures).items() if k not in agents}
        notes = list(dict.fromkeys(self.notes + other.notes))
        return dataclasses.replace(self, agents=agents, notes=notes, failures=failures)

    def _problems(self) -> tuple[str, str]:
        """Return the environment and its problems, in words."""
        setup = self.setup
        name = setup["data"]["name"] if setup["data"] else setup["env"]
        problems = "one fixed problem" if setup["fixed_problem"] else "a new problem in each run"
        if setup["kind"] == "foreign":
            problems = "reset with a new seed for each run"
        return f"{name}, {counted(setup['k'], 'arm')}", f"{problems}, seed {setup['seed']}"

    def pack(self, prefix: str = "") -> Packed:
        agents: list[dict[str, Any]] = []
        arrays: dict[str, Any] = {}
        for i, agent in enumerate(self.values()):
            own = {name: v for name, v in vars(agent).items() if isinstance(v, np.ndarray)}
            arrays |= {f"{prefix}{i}.{name}": value for name, value in own.items()}
            agents.append({name: v for name, v in vars(agent).items() if name not in own})
        return vars(self) | {"agents": agents}, arrays

    @classmethod
    def unpack(cls, header: archive.Header, arrays: archive.Arrays, prefix: str = "") -> Self:
        names = [each.name for each in dataclasses.fields(cls.agent_type)]
        agents = {}
        for i, plain in enumerate(header["agents"]):
            stored = {n: arrays[key] for n in names if (key := f"{prefix}{i}.{n}") in arrays}
            agents[plain["label"]] = cls.agent_type(**plain, **stored)
        parts = (header[name] for name in ("setup", "libraries", "notes"))
        return cls(agents, *parts, header.get("failures", {}))  # type: ignore[call-arg]

    def all_notes(self) -> list[str]:
        return self.notes + [f"{label} failed: {cause}" for label, cause in self.failures.items()]


def counted(n: int, thing: str) -> str:
    return f"{n:,} {thing}{'' if n == 1 else 's'}"
