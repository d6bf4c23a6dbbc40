"""Choosing the rows of a chunk that hold data, and turning a wide chunk into events."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gym_bandits.data.reading import vocabulary as usual
from gym_bandits.data.reading.columns import HIDDEN, Header
from gym_bandits.data.reading.labels import DATE
from gym_bandits.data.reading.numbers import NOTHING, distinct, holds_text, zeroed
from gym_bandits.data.reading.options import Reading, TableError
from gym_bandits.data.reading.vocabulary import gist, key
from gym_bandits.data.table import listed

Mask = NDArray[np.bool_]


def _blank(cells: "pd.Series[Any]") -> Mask:
    codes, texts = distinct(cells)
    return np.array([not text.strip() for text in texts], dtype=bool)[codes]


def gaps_in(cells: Any) -> Any:
    return cells.isna() | cells.isin(NOTHING)


def refuse_faults(chunk: pd.DataFrame, header: Header, columns: Iterable[int]) -> None:
    """Refuse a workbook's error, or its formula without a value, in the cells that are used."""
    used = set(columns)
    for (row, column), fault in sorted(header.faults.items()):
        if column in used and row in chunk.index:
            raise TableError(f"row {row}: the {header.names[column]} cell {fault}")


class Sieve:
    """Leaves out empty rows, summary rows and what the user asks, and keeps count."""

    def __init__(self, reading: Reading) -> None:
        self.reading = reading
        self.wanted = {
            name: [
                _text(value) for value in (given if pd.api.types.is_list_like(given) else [given])
            ]
            for name, given in (reading.where or {}).items()
        }
        self.met: dict[str, set[str]] = {name: set() for name in self.wanted}
        self.examples: dict[str, list[str]] = {name: [] for name in self.wanted}
        self.kinds: list[str] = []  # of events
        self.unmatched: str | None = None
        self.sums: list[str] = []
        self.arms: set[str] = set()
        self.labelling: set[int] = set()  # the columns that hold other labels than sums
        self.read = self.picked = self.gaps = self.armless = 0

    def data_rows(self, chunk: pd.DataFrame, header: Header) -> pd.DataFrame:
        # Each column narrows the search for empty rows, and the arm's column narrows it most.
        suspects = chunk.iloc[:, : len(header.names)]
        for position in [*header.parts.values()][:1] + list(suspects):
            if position in suspects and len(suspects):
                suspects = suspects[_blank(suspects[position])]
        chunk = chunk.drop(index=suspects.index) if len(suspects) else chunk
        self.read += len(chunk)
        return chunk

    def picked_rows(self, chunk: pd.DataFrame, header: Header) -> pd.DataFrame:
        refuse_faults(chunk, header, map(header.position, self.wanted))
        keep = np.ones(len(chunk), dtype=bool)
        for name, values in self.wanted.items():
            codes, texts = distinct(chunk[header.position(name)])
            cells = pd.Index([_text(text) for text in texts], dtype=object)
            if any(DATE.fullmatch(value) for value in values):  # a day picks all of its times
                days = cells.str.replace(r"[ T]+\d\d?:.*", "", regex=True)
                cells = cells.where(cells.isin(values), days)
            self.met[name] |= set(cells.intersection(values))
            self.examples[name] = self.examples[name] or cells.unique()[:1_000].tolist()
            keep &= cells.isin(values)[codes]
        self.picked += int(keep.sum())
        return chunk if keep.all() else chunk[keep]

    def without_sums(self, chunk: pd.DataFrame, header: Header) -> pd.DataFrame:
        """A sum is labelled in the arm's column, or in a column before it."""
        arm = header.parts.get("arm", 0)
        for position in [arm, *range(min(arm, 3))]:
            if chunk[position].dtype.kind in "biufM":
                continue
            codes, texts = distinct(chunk[position])
            if not _may_hold_sums(texts):
                self.labelling.add(position)
                self.arms |= set(map(key, texts)) if position == arm and header.parts else set()
                continue
            keys, rows = set(map(key, texts)), np.bincount(codes)
            # Among events, a label that comes again and again is an ordinary one.
            most = 1 if position == arm else chunk[arm].nunique()
            most = len(chunk) if "trials" in header.parts else most
            sums = [
                i
                for i, text in enumerate(texts)
                if rows[i] <= most
                and usual.names_a_sum(text, keys | self.arms)
                and key(text) not in self.arms
            ]
            if position == arm:
                self.arms |= keys - set(map(key, texts[sums]))
            if len(sums) < len(texts):
                self.labelling.add(position)
            if position in self.labelling:
                self.sums += texts[sums].tolist()
                chunk = chunk[~np.isin(codes, sums)]
        return chunk

    def without_gaps(
        self, chunk: pd.DataFrame, arm: int | None, numbers: list[int]
    ) -> pd.DataFrame:
        if self.reading.missing is None:
            return chunk
        gaps = gaps_in(chunk[numbers])
        if self.reading.missing == "drop":
            lacking = gaps.any(axis="columns").to_numpy()
            armless = lacking if arm is None else _blank(chunk[arm])
            dropped = lacking | armless
            self.armless += int((armless & ~lacking).sum())
            self.gaps += int(dropped.sum())
            return pd.DataFrame(chunk[~dropped])
        chunk = chunk.copy()
        for position in numbers:
            if gaps[position].any():
                self.gaps += int(gaps[position].sum())
                chunk[position] = zeroed(chunk[position], gaps[position])
        return chunk

    def matches(self, cells: "pd.Series[Any]", column: str, value: str) -> Mask:
        """Mark the rows that hold the value in any letter case, for --reward event=purchase."""
        codes, texts = distinct(cells)
        found = np.array([key(_text(text)) == key(_text(value)) for text in texts], bool)
        self.kinds = self.kinds or texts[:1_000].tolist()
        self.unmatched = "" if found.any() or self.unmatched == "" else f"{column}={value}"
        return found[codes]

    def notes(self) -> list[str]:
        for name, values in self.wanted.items():
            if unmet := [value for value in values if value not in self.met[name]]:
                raise TableError(
                    f"no row has {name}={unmet[0]}; the column holds {listed(self.examples[name])}"
                )
        if self.unmatched:
            raise TableError(f"no row has {self.unmatched}; the column holds {listed(self.kinds)}")
        notes = []
        if self.wanted:
            notes.append(f"--where kept {self.picked:,} of {self.read:,} rows.")
        if self.sums:
            notes.append(
                f"Warning: summary rows were left out: {listed(dict.fromkeys(self.sums))}."
            )
        if self.gaps and self.reading.missing == "drop":
            notes.append(f"Rows left out for an empty cell: {self.gaps:,}.")
        elif self.gaps:
            notes.append(f"Empty cells read as 0: {self.gaps:,}.")
        if self.armless:
            notes.append(
                f"Warning: {self.armless:,} of {self.read:,} rows have outcomes but no arm, and "
                "were left out as asked. If an empty cell means the same as above, fill it in."
            )
        return notes


def _may_hold_sums(texts: Iterable[str]) -> bool:
    text = "\n".join(texts).casefold()
    return any(word in text for word in usual.SUM_STEMS)


def _text(value: object) -> str:
    """Spell a value so that 1 meets 1.0, True meets TRUE, and a date meets its midnight."""
    text = str(value).strip().removesuffix(" 00:00:00")
    if text.casefold() in ("true", "false"):
        return text.casefold()
    return text.removesuffix(".0") if text[:-2].isdigit() else text


def wide_arms(header: Header, chunk: pd.DataFrame, reading: Reading, notes: list[str]) -> list[int]:
    """Return the columns that are arms: all but row labels, times, sums, text and those in use."""
    in_use = [*(reading.where or ()), *reading.features, *filter(None, [reading.period])]
    used = set(map(header.position, in_use))
    faulty = {column for _, column in header.faults}
    arms = [
        i
        for i, name in enumerate(header.names)
        if i not in used
        and not (gist(name) in usual.ROW_LABELS and (i == 0 or len(name) > 2))
        and name.strip() not in ("", HIDDEN)
        and not usual.names_a_time(name)
        and not usual.names_a_sum(name, set())
        and (i in faulty or not holds_text(chunk[i]))
    ]
    if not arms:
        raise TableError(f"none of {listed(header.names)} looks like an arm")
    if left := [name for i, name in enumerate(header.names) if i not in arms and name.strip()]:
        notes.append(f"Not read as arms: {listed(left)}.")
    return arms


def melted(chunk: pd.DataFrame, header: Header, arms: list[int]) -> tuple[Header, pd.DataFrame]:
    """Give each cell of the arms' columns a row of its own, in reading order."""
    refuse_faults(chunk, header, arms)
    others = [i for i in range(len(header.names)) if i not in arms]
    long = chunk[others].iloc[np.repeat(np.arange(len(chunk)), len(arms))]
    long = long.set_axis(range(2, 2 + len(others)), axis="columns")
    names = np.array([header.names[i] for i in arms], dtype=object)
    labels: Any = pd.Categorical.from_codes(np.tile(range(len(arms)), len(chunk)), pd.Index(names))
    long.insert(0, 0, labels)
    same = chunk[arms].dtypes.nunique() == 1
    long.insert(1, 1, chunk[arms].to_numpy(None if same else object).ravel())
    columns = ["arm", "reward", *(header.names[i] for i in others)]
    return header._replace(names=columns, parts={"arm": 0, "reward": 1}, faults={}), long
