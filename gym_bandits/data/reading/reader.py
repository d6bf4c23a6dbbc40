"""From files or DataFrames to one checked `Table`."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bandit_common.errors import BadArgumentError
from gym_bandits.data.checks import misreadings
from gym_bandits.data.reading import cells
from gym_bandits.data.reading import vocabulary as usual
from gym_bandits.data.reading.columns import FILE, Header
from gym_bandits.data.reading.labels import MAX_LABELS, Column, Labels, Names
from gym_bandits.data.reading.numbers import KINDS, Numbers, Signs, holds_text
from gym_bandits.data.reading.options import Data, Reading, Source, TableError
from gym_bandits.data.reading.rows import Sieve, listed, melted, wide_arms
from gym_bandits.data.reading.vocabulary import gist, key
from gym_bandits.data.table import Table

MAX_ROWS = 50_000_000
MAX_FEATURE_CELLS = 500_000_000

_MOST_KEPT_LABELS = 200_000_000  # cells of other columns; past this the last ones go unchecked


def read_table(data: Data, reading: Reading) -> Table:
    sources = _sources(data)
    paths = {
        name: name if isinstance(s, pd.DataFrame) else os.fspath(s) for name, s in sources.items()
    }
    reader = _Reader(reading, several=len(sources) > 1)
    for name, source in sources.items():
        with _errors_in(paths[name]):
            reader.add(name, source)
    origin = ", ".join(paths.values())
    with _errors_in(origin):
        table = reader.table(origin)
        misreadings.check(table, reading)
    return table


@contextmanager
def _errors_in(source: str) -> Iterator[None]:
    try:
        yield
    except TableError as error:
        raise TableError(f"{source}: {error.cause}", error.remedy) from None
    except ValueError as error:  # a library's complaint
        raise ValueError(f"{source}: {error}") from error


def _sources(data: Data) -> dict[str, Source]:
    """Name each source as its arm would be named."""
    given = list(data.values()) if isinstance(data, Mapping) else data
    sources: list[Any] = list(given) if isinstance(given, list | tuple) else [given]
    if not sources or not all(isinstance(s, str | os.PathLike | pd.DataFrame) for s in sources):
        raise BadArgumentError(
            f"data must be a path or a DataFrame, or a list or dict of them, not {data!r:.80}",
            "data",
        )
    paths = [Path(s) for s in sources if not isinstance(s, pd.DataFrame)]
    if len({path.resolve() for path in paths}) < len(paths):
        raise BadArgumentError("a file is given twice", "data")
    if isinstance(data, Mapping):
        return dict(zip(map(str, data), sources, strict=True))
    short = len({path.stem for path in paths}) == len(paths)
    named: dict[str, Source] = {}
    for i, source in enumerate(sources, 1):
        if isinstance(source, pd.DataFrame):
            named[f"DataFrame {i}" if len(sources) > 1 else "DataFrame"] = source
        else:
            named[Path(source).stem if short else os.fspath(source)] = source
    return named


class _Reader:
    def __init__(self, reading: Reading, several: bool) -> None:
        self.reading, self.several = reading, several
        self.sieve, self.names = Sieve(reading), Names()
        self.columns: dict[str, str] = {}
        self.arms: list[NDArray[np.int32]] = []
        self.numbers: dict[tuple[str, str], list[NDArray[Any]]] = {}  # by part and feature
        self.labels: dict[str, Labels] = {}
        self.signs: Signs = {}
        self.notes: list[str] = []
        self.rows = 0

    def add(self, name: str, source: Source) -> None:
        numbers, read = None, self.sieve.read
        for header, chunk in self._chunks(name, source):
            if numbers is None:
                places = self._places(header, chunk)
                named = [(part, header.names[i].strip()) for (part, _), i in places.items()]
                numbers = Numbers(named, header.separator, self.reading.decimal, self.signs)
            arm = header.parts["arm"]
            fillable = [i for (part, _), i in places.items() if KINDS[part].may_be_missing]
            chunk = self.sieve.without_gaps(chunk, arm, list(dict.fromkeys(fillable)))
            self.rows += len(chunk)
            if self.rows > MAX_ROWS:
                raise TableError(f"more rows than the limit of {MAX_ROWS:,}")
            if chunk.empty:
                continue
            self.arms.append(self.names.codes(chunk[arm], header.names[arm].strip()))
            arms = chunk[arm] if self.reading.wide else None
            values = numbers.read(chunk[list(places.values())], arms)
            signs = [numbers.sign(i) for i in range(len(places))]
            if numbers.counts:
                values[1] = misreadings.successes(chunk.index, values, signs, self.columns)
            for place, column in zip(places, values, strict=True):
                kind = np.float32 if place[0] == "feature" else np.float64
                self.numbers.setdefault(place, []).append(column.astype(kind))
            self._add_labels(header, chunk, {arm, *places.values()})
        if self.sieve.read == read:
            raise TableError("there are no rows below the header")

    def _chunks(self, name: str, source: Source) -> Iterator[tuple[Header, pd.DataFrame]]:
        arms: list[int] = []
        for header, chunk in cells.chunks(source, self.reading, self.several, self.notes):
            chunk = self.sieve.data_rows(chunk, header)
            if self.reading.wide and not arms and len(chunk):
                arms = wide_arms(header, chunk, self.reading, self.notes)
            if self.several and FILE not in map(key, header.names):
                chunk = chunk.copy()
                chunk[len(header.names)] = name
                header = header._replace(names=[*header.names, FILE])
            chunk = self.sieve.without_sums(self.sieve.picked_rows(chunk, header), header)
            if len(chunk):
                yield melted(chunk, header, arms) if self.reading.wide else (header, chunk)

    def _places(self, header: Header, chunk: pd.DataFrame) -> dict[tuple[str, str], int]:
        """Return the position of each column of numbers."""
        reading, parts = self.reading, dict(header.parts)
        likely = [name for name in header.names if gist(name) in usual.PROPENSITIES]
        if reading.weighted and not reading.propensity and len(likely) != 1:
            raise TableError(
                "name the column that holds the chance with which each row's arm was chosen (for "
                "an even split of k arms, add one that is always 1/k); "
                f"the header has {', '.join(header.names):.300}",
                {"propensity": next(iter(likely), "COLUMN")},
            )
        if reading.propensity or reading.weighted:
            parts["propensity"] = header.position(reading.propensity or likely[0])
        if reading.period:
            parts["period"] = header.position(reading.period)
        features = [header.position(name) for name in reading.features]
        if len({*parts.values(), *features}) < len(parts) + len(features):
            raise TableError("one column cannot play two parts")
        if reading.policy and key(reading.policy) in map(key, header.names):
            parts["policy"] = header.position(reading.policy)
        columns = {part: header.names[i].strip() for part, i in parts.items()}
        if self.columns and _gists(columns) != _gists(self.columns):
            raise TableError(
                f"it has {listed(columns.values())} where the first file has "
                f"{listed(self.columns.values())}"
            )
        places = {(part, ""): i for part, i in parts.items() if part in KINDS}
        for name, i in zip(reading.features, features, strict=True):
            settled = bool(self.columns)  # by the first file
            if ("feature", name) in self.numbers if settled else not holds_text(chunk[i]):
                places["feature", name] = i
        self.columns = columns
        return places

    def _add_labels(self, header: Header, chunk: pd.DataFrame, playing: set[int]) -> None:
        positions = {key(name): i for i, name in enumerate(header.names) if i not in playing}
        events = "trials" not in header.parts
        for name, i in positions.items():
            self.labels.setdefault(name, Labels(header.names[i].strip(), events)).add(chunk[i])
        needed = {key(name) for name in (self.reading.period, *self.reading.features)}
        kept = [each for name, each in self.labels.items() if each.seen and name not in needed]
        for labels in kept[_MOST_KEPT_LABELS // self.rows :]:
            labels.forget()

    def table(self, source: str) -> Table:
        notes = [*dict.fromkeys(self.notes), *self.sieve.notes(), *self.names.lookalikes()]
        if not self.rows:
            raise TableError(" ".join(["no rows are left.", *notes]))
        parts = {part: name for part, name in self.columns.items() if part != "policy"}
        given = vars(self.reading)
        if any(key(name) != part and not given[part] for part, name in parts.items()):
            read = ", ".join(f"{name!r} as the {part}" for part, name in parts.items())
            notes.insert(0, f"Read {read}.")
        others = {
            name: each.column() for name, each in self.labels.items() if each.rows == self.rows
        }
        period = others.pop(key(self.reading.period)) if self.reading.period else None
        if period is not None and not period.labels:
            raise TableError(f"{period.name} has more periods than the limit of {MAX_LABELS:,}")
        if period is not None and "" in period.labels:
            raise TableError(f"some {period.name} cells are empty, so their rows have no period")
        totals = "trials" in self.columns
        return Table(
            source,
            [name for _, name, _ in self.names.first_seen.values()],
            self.columns,
            np.concatenate(self.arms),
            self._joined("successes" if totals else "reward"),
            self._joined("trials"),
            self.reading.lower_is_better,
            features=self._features(others, notes),
            others=list(others.values()),
            period=period,
            propensities=self._joined("propensity"),
            policy=self._joined("policy"),
            notes=notes,
        )

    def _joined(self, part: str, name: str = "") -> Any:
        chunks = self.numbers.pop((part, name), None)
        return None if chunks is None else np.concatenate(chunks)

    def _features(self, others: dict[str, Column], notes: list[str]) -> Any:
        """A column of text becomes a 0 or 1 for each of its values, in sorted order."""
        names = self.reading.features
        texts = {n: others.pop(key(n)) for n in names if ("feature", n) not in self.numbers}
        width = len(names) + sum(len(column.labels) - 1 for column in texts.values())
        for name, column in texts.items():
            if not 0 < len(column.labels) <= 100:
                raise TableError(f"the feature {name} is text with more than 100 values")
        if width * self.rows > MAX_FEATURE_CELLS:
            raise TableError(f"more rows × features than the limit of {MAX_FEATURE_CELLS:,}")
        features, filled = np.empty((self.rows, width), np.float32), 0
        for name in names:
            if name in texts:
                labels = texts[name].labels
                block = texts[name].codes[:, None] == np.argsort(labels)
                notes.append(f"{name} became a feature for each of {listed(sorted(labels))}.")
            else:
                block = self._joined("feature", name)[:, None]
            features[:, filled : filled + block.shape[1]] = block
            filled += block.shape[1]
        return features if names else None


def _gists(columns: dict[str, str]) -> dict[str, str]:
    return {part: gist(name) for part, name in columns.items()}
