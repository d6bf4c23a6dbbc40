"""The one way in which fields become features, in a service and in a whole table.

A number is a feature, and each value of a text is a flag. So is a gap, beside which a number stands
at its centre. A feature is added when it is first needed, and was 0 in all rows before.
"""

import dataclasses
import hashlib
from collections import Counter
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from bandit_agents.core.inputs import LARGEST_FEATURE
from bandit_agents.numerics.scaling import centre_and_scale
from bandit_agents.numerics.selection import Floats
from bandit_agents.serving.rows import GAP, NUMBER, Column, Rows
from bandit_common import checks

TABLE_VALUES = 100  # flags for a field of a whole table

_VALUE = "value"  # a number's key among its `places`
_RECURS = 3  # times, among so many other values that are remembered
_REMEMBERED = 1_000
_DROWNED = 1e-9  # times the centre, below which a number would lose its digits to it
_SAMPLE = 2_000  # of a table's numbers, which give their units


@dataclass(frozen=True)
class Field:
    """`places` has each feature's column, and `met` counts the latest values without one."""

    most: int  # flags for values
    sort: str | None = None
    places: dict[str, int] = dataclasses.field(default_factory=dict)
    met: dict[str, int] = dataclasses.field(default_factory=dict)
    sample: tuple[float, ...] = ()
    centre: float = 0.0
    scale: float = 0.0  # until it varies

    def place_of(self, text: str) -> int:
        """Return its flag, or −1. Once all are taken, values that recur share the later half."""
        if text in self.places or text == GAP or len(self.places) < self.most:
            return self.places.get(text, -1)
        if self.met.get(digest := _digest(text), 0) < _RECURS:
            return -1
        shared = [place for key, place in self.places.items() if key != GAP][self.most // 2 :]
        return shared[int(digest, 16) % len(shared)]


@dataclass(frozen=True)
class Encoding:
    """It never changes, so a row that is refused leaves no trace. The first rows name the fields.

    Attributes:
        few: While a field has shown no more values, each gets a flag at once. Later ones must
            recur, so that ids get none.
        most: The most flags of a field.
        settles: Numbers are centred and scaled by at least their first so many values, or with 0
            stay as they are.
        reserved: The least width.
    """

    few: int = TABLE_VALUES
    most: int = TABLE_VALUES
    settles: int = 0
    reserved: int = 0
    used: int = 0
    fields: dict[str, Field] = dataclasses.field(default_factory=dict)

    @property
    def width(self) -> int:
        return max(self.used, self.reserved)

    @property
    def sorts(self) -> dict[str, str | None]:
        return {name: field.sort for name, field in self.fields.items()}

    @property
    def names(self) -> list[str]:
        """The features' names, as `pandas.get_dummies` gives them."""
        named = {
            place: name if field.sort == NUMBER and key == _VALUE else f"{name}_{key}"
            for name, field in self.fields.items()
            for key, place in field.places.items()
        }
        return [named[place] for place in range(self.used)]

    def knowing(self, rows: Rows) -> Self:
        """Return one that knows the sorts of these rows' fields."""
        fields = self.fields.copy() or dict.fromkeys(rows.columns, Field(self.most))
        for name, column in rows.columns.items():
            if name not in fields:
                checks.one_of("field", name, fields)
            if column.sort and not fields[name].sort:
                fields[name] = replace(fields[name], sort=column.sort)
        return replace(self, fields=fields)

    def after(self, rows: Rows) -> Self:
        """Return one that has learned from these rows."""
        fields, used = {}, self.used
        for name, field in self.knowing(rows).fields.items():
            column = _column_of(rows, name, field)
            learn = self._with_numbers if column.sort == NUMBER else self._with_texts
            field, keys = learn(field, column)
            if new := [key for key in keys if key not in field.places]:
                order = new if column.sort == NUMBER else sorted(new)
                field = replace(
                    field, places=field.places | {k: used + order.index(k) for k in new}
                )
            fields[name], used = field, used + len(new)
        return replace(self, fields=fields, used=used)

    def reserving(self, spare: int) -> Self:
        """Return one whose width is final, with room for so many more values of each field."""
        fields = {name: replace(f, most=len(f.places) + spare) for name, f in self.fields.items()}
        room = sum(2 if field.sort == NUMBER else field.most + 1 for field in fields.values())
        return replace(self, fields=fields, reserved=max(room, self.reserved))

    def encode(self, rows: Rows, dtype: Any = np.float64) -> Any:
        """Return a row of features for each. A field that is left out is a gap."""
        x = np.zeros((rows.size, self.width), dtype)
        for name, field in self.fields.items():
            column = _column_of(rows, name, field)
            if column.sort != NUMBER:
                places = np.array([field.place_of(t) for t in column.values], int)[column.codes]
                (flagged,) = (places >= 0).nonzero()
                x[flagged, places[flagged]] = 1
                continue
            gaps = np.isnan(numbers := column.numbers())
            if _VALUE in field.places:
                x[:, field.places[_VALUE]] = self._in_units(
                    field, np.where(gaps, field.centre, numbers)
                )
            if GAP in field.places:
                x[:, field.places[GAP]] = gaps
        return x

    def _in_units(self, field: Field, numbers: Floats) -> Any:
        if not self.settles:
            return numbers
        z = (numbers - field.centre) / (field.scale or np.inf)
        return np.minimum(np.maximum(z, -LARGEST_FEATURE), LARGEST_FEATURE)

    def _with_numbers(self, field: Field, column: Column) -> tuple[Field, list[str]]:
        """Units must settle, or what was learned in the earlier ones would be misread."""
        gaps = np.isnan(numbers := column.numbers())
        numbers = numbers[~gaps]
        if not field.scale and (np.abs(numbers[numbers != 0]) < _DROWNED * abs(field.centre)).any():
            field = replace(field, sample=())  # all so far was a code, such as 2⁶³
        if len(numbers) and len(field.sample) < max(self.settles, 1):
            sample = np.append(field.sample, numbers[:: 1 + len(numbers) // _SAMPLE])
            centre, scale, _ = centre_and_scale(sample.copy())
            kept = tuple(sample[: max(self.settles, 1)].tolist())
            field = replace(field, sample=kept, centre=float(centre), scale=scale)
        if len(numbers) and not field.scale and (reach := np.abs(numbers - field.centre).max()):
            field = replace(field, scale=max(float(reach), checks.SMALLEST))
        return field, [_VALUE] * bool(len(numbers)) + [GAP] * bool(gaps.any())

    def _with_texts(self, field: Field, column: Column) -> tuple[Field, list[str]]:
        codes = np.arange(len(column.values))[column.codes]
        counts = Counter[str]()
        for text, n in zip(column.values, np.bincount(codes).tolist(), strict=True):
            if text not in field.places:
                counts[text] += n
        is_few = len(field.places) + len(field.met) + len(counts) <= self.few
        flagged = [GAP] if counts.pop(GAP, 0) else []
        if not counts:
            return field, flagged
        met, needed = field.met.copy(), max(_RECURS, len(codes) // (2 * _REMEMBERED))
        for text, n in counts.most_common(_REMEMBERED):
            n += met.pop(digest := _digest(text), 0)
            if (is_few or n >= needed) and len(field.places) + len(flagged) < field.most:
                flagged.append(text)
            else:
                met[digest] = n
        while len(met) > _REMEMBERED:
            del met[next(iter(met))]
        return replace(field, met=met), flagged


def _column_of(rows: Rows, name: str, field: Field) -> Column:
    if name in rows.columns:
        return rows.columns[name]
    gap = np.array([np.nan]) if field.sort == NUMBER else [GAP]
    return Column(field.sort, gap, np.zeros(rows.size, np.int64))


def _digest(text: str) -> str:
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=8).hexdigest()
