"""Columns of text: the arms' names, and the other columns, along which rows may differ."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bandit_common import checks
from gym_bandits.data.reading import vocabulary as usual
from gym_bandits.data.reading.numbers import distinct
from gym_bandits.data.reading.options import TableError
from gym_bandits.data.table import Column

MAX_LABELS = 20_000

_SAMPLE = 500  # cells kept from each chunk
DATE = re.compile(r"\d{1,4}[-/.]\d\d?[-/.]\d{2,4}(?!\.?\d)|(\d\d? \w{3,9}|\w{3,9} \d\d?),? \d{4}")
_HOUR = re.compile(r"[ T]+\d\d?$")
_MARKUP = re.compile(r"\x1b\[[\d;]*m|[\x00-\x1f\u0300-\u036f]|</?[a-z]+>|&nbsp;|\*\*")
_JOINS = re.compile(r"^0+(?=\d+$)|(?<=\d)\.0+$|(?<=\w)[ _-](?=[^\W\d])|(?<=[^\W\d])[ _-](?=\d)")
_TWINS = str.maketrans("аеорсхіο‘’", "aeopcxio''")  # Cyrillic and Greek, and curly quotes
_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u200e\u200f\u2060\ufeff"))


class Names:
    """Numbers the arms in the order in which they first appear."""

    def __init__(self) -> None:
        self.first_seen: dict[str, tuple[int, str, int]] = {}  # by folded name: code, name, row

    def codes(self, cells: "pd.Series[Any]", column: str, stream: bool) -> NDArray[np.int32]:
        """In a `stream` of events, a row with no arm gets −1, and later its person's arm."""
        local, texts = distinct(cells)
        first_rows = cells.index[np.unique(local, return_index=True)[1]].tolist()
        codes = [
            -1 if stream and not text.strip() else self._code(text, row, column)
            for text, row in zip(texts, first_rows, strict=True)
        ]
        return np.array(codes, dtype=np.int32)[local]

    def _code(self, text: str, row: int, column: str) -> int:
        name = unicodedata.normalize("NFC", text.translate(_INVISIBLE).strip())
        if not name:
            raise TableError(
                f"row {row}: the {column} cell is empty. If it means the same as above, as in a "
                "pivot table, fill it in; if it has no arm, --missing drop leaves the row out"
            )
        folded = " ".join(unicodedata.normalize("NFKC", name).casefold().split())
        code, known, known_row = self.first_seen.setdefault(
            folded, (len(self.first_seen), name, row)
        )
        if known != name:
            how = (
                "letter case" if known.casefold() == name.casefold() else "spacing or letter width"
            )
            raise TableError(
                f"row {row}: arm {name!r} differs only in {how} from {known!r} in row "
                f"{known_row}; spell them alike, or give them distinct names"
            )
        if code >= checks.MAX_ARMS:
            raise TableError(f"row {row}: more arms than the limit of {checks.MAX_ARMS:,}")
        return code

    def lookalikes(self) -> str | None:
        """Describe two names that differ by a slip of the hand. "Buy!" beside "Buy" is none."""
        rows = {name: row for _, name, row in self.first_seen.values()}
        for known, name in slips(rows):
            return (
                f"{name!r} in row {rows[name]} and {known!r} were read as two arms. "
                "Spell them alike, or give them distinct names."
            )
        return None


def slips(names: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Yield an earlier name and a later one that differs from it by a slip of the hand."""
    seen: dict[str, str] = {}
    for name in names:
        if (known := seen.setdefault(_skeleton(name) or name, name)) != name:
            yield known, name


def slip_among(values: Iterable[str]) -> tuple[str, str] | None:
    """Values, unlike the names of a test's arms, may well be the letters a and A."""
    return next(slips(value for value in values if len(value) > 1), None)


def _skeleton(name: str) -> str:
    """Strip a name of markup, accents, stray punctuation and spacing, and of any second line."""
    text = unicodedata.normalize("NFKD", re.split("[\t\n]", name)[0]).casefold()
    text = _MARKUP.sub("", text).translate(_TWINS).strip(".,;:'\"`“” ")
    return _JOINS.sub("", " ".join(text.split()))


class Labels:
    """Collects a `Column`."""

    def __init__(self, name: str, events: bool) -> None:
        self.name, self.events, self.rows = name, events, 0
        self.seen: dict[str, int] | None = {}
        self.codes: list[NDArray[Any]] = []
        self.sample: list[str] = []
        self.dated = False
        self.per_second = 0  # of a column that counts from 1970

    def add(self, cells: "pd.Series[Any]") -> None:
        codes, texts = distinct(cells.iloc[:: 1 + len(cells) // _SAMPLE])
        self.sample += texts[codes].tolist()
        if not self.rows:
            first = next(filter(None, self.sample), "")
            self.dated = bool(DATE.match(first)) and not usual.words(self.name) & usual.NOT_DATES
            counted = re.fullmatch(r"[12]\d{9}((?:\d{3})*)(\.\d+)?", first)
            if counted and usual.names_a_time(self.name):
                self.dated, self.per_second = True, 10 ** len(counted[1])
        self.rows += len(cells)
        if self.seen is not None:
            codes, texts = self._by_hour(cells) if self.dated else distinct(cells)
            known = [self.seen.setdefault(text.strip(), len(self.seen)) for text in texts]
            self.codes.append(np.array(known, np.min_scalar_type(len(self.seen)))[codes])
            if len(self.seen) > MAX_LABELS:
                self.forget()

    def _by_hour(self, cells: "pd.Series[Any]") -> tuple[NDArray[np.intp], NDArray[np.object_]]:
        if self.per_second:
            hours = pd.to_numeric(cells, errors="coerce") // (3600 * self.per_second)
            cells = pd.to_datetime(hours * 3600, unit="s", errors="coerce")
        if cells.dtype.kind == "M":
            cells = cells.dt.tz_localize(None).dt.floor("h")
        codes, texts = distinct(cells)
        merged, texts = pd.factorize(np.array([text.partition(":")[0] for text in texts], object))
        return merged[codes], texts

    def forget(self) -> None:
        self.seen, self.codes = None, []

    def column(self) -> Column:
        labels, codes = list(self.seen or ()), np.concatenate(self.codes or [np.zeros(0, int)])
        if self.dated and labels:
            merged, days = pd.factorize(np.array([_HOUR.sub("", text) for text in labels], object))
            # The events of two days count by the hour, and so do totals that have hours.
            if len(days) > 2 if self.events else len(labels) == len(days):
                labels, codes = days.tolist(), merged.astype(codes.dtype)[codes]
        return Column(self.name, labels, codes, self.sample, self.dated, self.is_time)

    @property
    def is_time(self) -> bool:
        return self.dated or usual.names_a_time(self.name)
