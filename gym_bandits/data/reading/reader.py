"""From files or DataFrames to one checked `Table`."""

import os
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bandit_agents.numerics.selection import Floats
from bandit_agents.serving.rows import NUMBER
from gym_bandits.data.reading import cells, features, outcomes, people, rows, times
from gym_bandits.data.reading import vocabulary as usual
from gym_bandits.data.reading.columns import FILE, Header, other_parts
from gym_bandits.data.reading.labels import MAX_LABELS, Labels, Names
from gym_bandits.data.reading.numbers import KINDS, Numbers, Signs, zeroed
from gym_bandits.data.reading.options import NOBODY, Data, Reading, Source, TableError, errors_in
from gym_bandits.data.reading.vocabulary import gist, key
from gym_bandits.data.table import Column, Table, listed

MAX_ROWS = 50_000_000

_MOST_KEPT_LABELS = 200_000_000  # cells of other columns; past this the last ones go unchecked


def read_table(data: Data, reading: Reading) -> Table:
    sources = cells.named_sources(data)
    paths = {
        name: name if isinstance(s, pd.DataFrame) else os.fspath(s) for name, s in sources.items()
    }
    reader = _Reader(reading, several=len(sources) > 1)
    for name, source in sources.items():
        with errors_in(paths[name]):
            reader.add(name, source)
    origin = ", ".join(paths.values())
    with errors_in(origin):
        return reader.table(origin)


class _Reader:
    def __init__(self, reading: Reading, several: bool) -> None:
        self.reading, self.several = reading, several
        self.sieve, self.names = rows.Sieve(reading), Names()
        self.columns: dict[str, str] = {}
        self.arms: list[NDArray[np.int32]] = []
        self.numbers: dict[tuple[str, str], list[NDArray[Any]]] = {}  # by part and name
        self.texts: dict[str, list[Any]] = {}  # of the features that are no numbers
        self.ids: dict[str, list[people.Ids]] = {}
        self.times: dict[str, list[Floats]] = {}
        self.labels: dict[str, Labels] = {}
        self.signs: Signs = {}
        self.notes: list[str] = []
        self.rows = 0

    def add(self, name: str, source: Source) -> None:
        numbers, read = None, self.sieve.read
        dtypes = {"feature": np.float32 if self.reading.sorts is None else float, "available": bool}
        for header, chunk in self._chunks(name, source):
            if numbers is None:
                places = self._places(header, chunk)
                named = [(part, header.names[i].strip()) for (part, _), i in places.items()]
                numbers = Numbers(named, header.separator, self.reading.decimal, self.signs)
            arm = header.parts["arm"]
            rows.refuse_faults(chunk, header, [arm, *places.values(), *self._label_parts(header)])
            chunk, unpriced = self._filled(header, chunk, places)
            self.rows += len(chunk)
            if self.rows > MAX_ROWS:
                raise TableError(f"more rows than the limit of {MAX_ROWS:,}")
            if chunk.empty:
                continue
            self.arms.append(
                self.names.codes(chunk[arm], header.names[arm].strip(), bool(self.kind))
            )
            arms = chunk[arm] if self.reading.wide else None
            values = numbers.read(chunk[list(places.values())], arms)
            signs = [numbers.sign(i) for i in range(len(places))]
            if "successes" in header.parts:
                values[1] = outcomes.successes(chunk.index, values, signs, self.columns)
            paid = values[int("trials" in header.parts)] != 0
            if len(lacking := chunk.index[unpriced & paid]):
                raise TableError(f"row {lacking[0]}: a success has no {self.columns['value']}")
            for place, column in zip(places, values, strict=True):
                kind = dtypes.get(place[0], np.float64)
                self.numbers.setdefault(place, []).append(column.astype(kind))
            for feature, texts in self.texts.items():
                texts.append(features.as_text(chunk[header.position(feature)]))
            self._add_labels(header, chunk, {arm, *places.values()})
        if self.sieve.read == read:
            raise TableError("there are no rows below the header")

    def _chunks(self, name: str, source: Source) -> Iterator[tuple[Header, pd.DataFrame]]:
        arms: list[int] = []
        for header, chunk in cells.chunks(source, self.reading, self.several):
            chunk = self.sieve.data_rows(chunk, header)
            if self.reading.wide and not arms and len(chunk):
                arms = rows.wide_arms(header, chunk, self.reading, self.notes)
            if self.several and FILE not in map(key, header.names):
                chunk = chunk.copy()
                chunk[len(header.names)] = name
                header = header._replace(names=[*header.names, FILE])
            chunk = self.sieve.without_sums(self.sieve.picked_rows(chunk, header), header)
            if len(chunk):
                yield rows.melted(chunk, header, arms) if self.reading.wide else (header, chunk)

    def _places(self, header: Header, chunk: pd.DataFrame) -> dict[tuple[str, str], int]:
        """Return the position of each column of numbers."""
        reading, parts = self.reading, header.parts | other_parts(header, self.reading)
        columns = {part: header.names[i].strip() for part, i in parts.items()}
        if self.columns and _gists(columns) != _gists(self.columns):
            raise TableError(
                f"it has {listed(columns.values())} where the first file has "
                f"{listed(self.columns.values())}"
            )
        places = {(part, ""): i for part, i in parts.items() if part in KINDS}
        places |= {("available", name): header.position(name) for name in reading.available}
        for name in reading.features:
            i, sort = header.position(name), (reading.sorts or {}).get(name)
            if not self.columns and (sort != NUMBER if sort else features.is_text(chunk[i])):
                self.texts[name] = []  # which the first file settles
            if name not in self.texts:
                places["feature", name] = i
        self.columns = columns
        return places

    @property
    def kind(self) -> str | None:
        """The kind of event that counts as a success, in a stream of events."""
        return outcomes.event_kind(self.columns.get("reward", ""), self.reading)

    def _label_parts(self, header: Header) -> list[int]:
        names = [self.columns.get("period"), self.columns.get("person"), *self.reading.features]
        return [header.position(name) for name in names if name]

    def _filled(
        self, header: Header, chunk: pd.DataFrame, places: dict[tuple[str, str], int]
    ) -> tuple[pd.DataFrame, Any]:
        """Put a number in the cells that need hold none, and mark the rows without a value."""
        chunk, unpriced = chunk.copy(deep=False), False
        if self.kind:
            i = header.parts["reward"]
            chunk[i] = self.sieve.matches(chunk[i], self.columns["reward"], self.kind)
        keeps_gaps = () if self.reading.sorts is None else ("feature",)  # as a chooser met them
        fillable = [
            i for (p, _), i in places.items() if KINDS[p].may_be_missing and p not in keeps_gaps
        ]
        arm = None if self.kind else header.parts["arm"]
        chunk = self.sieve.without_gaps(chunk, arm, list(dict.fromkeys(fillable)))
        for (part, _), i in places.items():
            if part == "value" and self.reading.missing != "zero":
                unpriced = rows.gaps_in(chunk[i]).to_numpy()
            if part in ("value", "available"):  # an arm that is added later has empty cells
                chunk = chunk.copy(deep=False)
                chunk[i] = zeroed(chunk[i], rows.gaps_in(chunk[i]))
        return chunk, unpriced

    def _add_labels(self, header: Header, chunk: pd.DataFrame, playing: set[int]) -> None:
        positions = {key(name): i for i, name in enumerate(header.names) if i not in playing}
        events = "trials" not in header.parts
        for name, i in positions.items():
            labels = self.labels.setdefault(name, Labels(header.names[i].strip(), events))
            labels.add(chunk[i])
            if self._holds_ids(labels.name):
                self.ids.setdefault(labels.name, []).append(people.hashed(chunk[i]))
            if self.reading.events_for == "replay" and labels.is_time:
                self.times.setdefault(labels.name, []).append(times.as_times(chunk[i]))
        period = key(self.reading.period)
        kept = [each for name, each in self.labels.items() if each.seen and name != period]
        for labels in kept[_MOST_KEPT_LABELS // self.rows :]:
            labels.forget()

    def _holds_ids(self, name: str) -> bool:
        if self.reading.person:
            return self.reading.person != NOBODY and key(name) == key(self.reading.person)
        return usual.names_a_person(name) and not self.reading.wide

    def table(self, source: str) -> Table:
        notes = [*dict.fromkeys(self.notes), *self.sieve.notes()]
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
        ids = {name: np.concatenate(each) for name, each in self.ids.items() if key(name) in others}
        arms, events = np.concatenate(self.arms), "trials" not in self.columns
        person = (
            next(iter(ids), None) if self.reading.person else people.likeliest(ids, arms, events)
        )
        numbers = {part: self._joined(part) for part, name in list(self.numbers) if not name}
        masks = [self._joined("available", name) for name in self.reading.available]
        order = self._order_in_time(others, notes)
        table = Table(
            source,
            [name for _, name, _ in self.names.first_seen.values()],
            self.columns | ({"person": person} if person else {}),
            arms,
            **outcomes.fields(numbers, self.columns, self.reading),
            people=ids[person] if person else None,
            propensities=numbers.get("propensity"),
            policy=numbers.get("policy"),
            **self._features(others, notes),
            available=np.stack(masks, axis=1) if masks else None,
            others=list(others.values()),
            period=period,
            outcome=outcomes.description(self.columns, self.reading),
            lower_is_better=bool(self.reading.lower_is_better),
            notes=notes,
        )
        if lookalikes := self.names.lookalikes():
            table.doubt(lookalikes)
        kept = people.fill_in_arms(table)
        if order is None and kept.all():
            return table
        order = np.arange(self.rows) if order is None else order
        return table.take(order[kept[order]])

    def _order_in_time(self, others: dict[str, Column], notes: list[str]) -> Any:
        known = {
            name: (others[key(name)], np.concatenate(each, axis=1))
            for name, each in self.times.items()
            if key(name) in others and usual.times_the_event(name)
        }
        name, order = times.order_in_time(known) or (None, None)
        notes += [f"The rows were sorted by {name!r}."] if name else []
        return order

    def _joined(self, part: str, name: str = "") -> Any:
        chunks = self.numbers.pop((part, name), None)
        return None if chunks is None else np.concatenate(chunks)

    def _features(self, others: dict[str, Column], notes: list[str]) -> dict[str, Any]:
        if not self.reading.features:
            return {}
        columns = {}
        for name in self.reading.features:
            others.pop(key(name), None)
            columns[name] = features.joined(
                self.texts.get(name) or self.numbers.pop(("feature", name))
            )
        fields = pd.DataFrame(columns, copy=False)
        table = features.encoded(fields)
        notes += [*table.notes, *(f"Warning: {each}" for each in table.warnings)]
        kept = None if self.reading.sorts is None else fields
        return {"features": table.features, "feature_names": table.names, "fields": kept}


def _gists(columns: dict[str, str]) -> dict[str, str]:
    return {part: gist(name) for part, name in columns.items()}
