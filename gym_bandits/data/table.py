"""A table of outcomes: one row for each event, or rows of totals."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bandit_agents.numerics.selection import Floats
from bandit_common.errors import BadArgumentError


def listed(names: Iterable[str], most: int = 5) -> str:
    shown = [f"{name!r:.60}" for name in names]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most:,} more" if shown[most:] else "")


def ratio(above: Any, below: Any) -> Floats:
    """Divide, with 0 for anything over 0."""
    zeros = np.zeros(np.broadcast(above, below).shape)
    return np.asarray(np.divide(above, below, out=zeros, where=below != 0))


class Column(NamedTuple):
    """A column that plays no part. Timestamps are coarsened to days or hours."""

    name: str
    labels: list[str]  # empty if there are too many
    codes: NDArray[Any]
    sample: list[str]  # evenly spaced cells, in their order
    dated: bool = False  # its cells are dates
    is_time: bool = False  # by its cells or by its name

    def take(self, rows: Any) -> "Column":
        if not self.labels:
            return self
        codes, kept = pd.factorize(self.codes[rows])
        labels = [self.labels[i] for i in kept]
        return self._replace(labels=labels, codes=codes.astype(self.codes.dtype))


class Cells(NamedTuple):
    """Totals for each group of rows (first axis) and each arm (second axis)."""

    trials: Floats
    sums: Floats
    squares: Floats  # about the cell's own mean

    @property
    def means(self) -> Floats:
        return ratio(self.sums, self.trials)

    def pooled(self, axis: int) -> "Cells":
        trials, sums = self.trials.sum(axis, keepdims=True), self.sums.sum(axis, keepdims=True)
        squares = self.squares + self.trials * (self.means - ratio(sums, trials)) ** 2
        return Cells(trials.squeeze(axis), sums.squeeze(axis), squares.sum(axis))

    def of(self, arms: Any) -> "Cells":
        return Cells(*(values[:, arms] for values in self))


class Rival(NamedTuple):
    """Another fair reading of a table, which matters if it gives another verdict."""

    changes: dict[str, Any]  # to the `Reading`
    question: str  # with what settles it
    remedy: dict[str, Any] | None = None  # if there is one, the table is refused and not doubted


@dataclass
class Table:
    """The arrays have an entry for each row."""

    source: str
    names: list[str]
    columns: dict[str, str]  # the name of the column that plays each part
    arms: NDArray[np.int32]
    rewards: Floats  # in a table of totals, each row's sum
    sizes: Floats | None = None  # the trials of each row, in a table of totals
    squares: Floats | None = None  # the squared deviations within each row, in totals of amounts
    prices: Floats | None = None  # what a success is worth, in totals that say so
    people: NDArray[np.uint64] | None = None  # a hash of each row's id, or 0 if it has none
    propensities: Floats | None = None
    policy: Floats | None = None
    features: NDArray[np.float32] | None = None
    feature_names: list[str] = field(default_factory=list)
    fields: pd.DataFrame | None = None  # the features' columns as they came, for a `Chooser`
    available: NDArray[np.bool_] | None = None
    others: list[Column] = field(default_factory=list)
    period: Column | None = None
    outcome: str = "reward"  # what `rewards` measures, in the table's words
    lower_is_better: bool = False
    notes: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)  # why rows may not mean what they were read as
    rivals: list[Rival] = field(default_factory=list)

    def warn(self, warning: str) -> None:
        self.notes.append(f"Warning: {warning}")

    def doubt(self, warning: str) -> None:
        self.warn(warning)
        self.doubts.append(warning)

    def refuse_if_in_doubt(self) -> None:
        if self.doubts:
            raise ValueError(f"{self.source}: {' Also, '.join(self.doubts)}")

    def take(self, rows: Any) -> "Table":
        """Keep these rows, and number their arms in the order in which they first appear."""
        arrays: dict[str, Any] = {
            name: value[rows] for name, value in vars(self).items() if isinstance(value, np.ndarray)
        }
        arms, kept = pd.factorize(arrays.pop("arms"))
        return replace(
            self,
            names=[self.names[i] for i in kept],
            arms=arms.astype(np.int32),
            others=[column.take(rows) for column in self.others],
            fields=None if self.fields is None else self.fields.iloc[rows],
            period=self.period.take(rows) if self.period else None,
            **arrays,
        )

    def number_of(self, name: object, role: str) -> int:
        text = unicodedata.normalize("NFC", str(name).strip())
        if text not in self.names:
            raise BadArgumentError(
                f"{self.source}: the {role} names {text!r}, an arm that the table never shows; "
                f"it has {listed(self.names, 10)}",
                role,
            )
        return self.names.index(text)

    def numbers(self) -> NDArray[np.int64] | None:
        """Return the arms' names as numbers, if all are distinct whole numbers from 0 up."""
        if not all(re.fullmatch(r"[0-9]{1,18}(\.0)?", name) for name in self.names):
            return None
        numbers = np.array([int(name.removesuffix(".0")) for name in self.names])
        return numbers if len(set(numbers)) == len(numbers) else None

    @property
    def sign(self) -> int:
        return -1 if self.lower_is_better else 1

    @property
    def goal(self) -> str:
        return f"{self.outcome} ({'lower' if self.lower_is_better else 'higher'} is better)"

    @property
    def mirror(self) -> float:
        """Where lower is better, a reward is this minus the outcome, so 0 to 1 stays in range."""
        events_in_range = self.sizes is None and 0 <= self.rewards.min() <= self.rewards.max() <= 1
        return float(self.binary or events_in_range)

    def as_rewards(self, outcomes: Floats) -> Floats:
        """Turn outcomes into rewards, or rewards back into outcomes."""
        return self.mirror - outcomes if self.lower_is_better else outcomes

    @cached_property
    def binary(self) -> bool:
        if self.sizes is not None:
            return self.squares is None
        return bool(((self.rewards == 0) | (self.rewards == 1)).all())

    @cached_property
    def totals(self) -> Cells:
        return self.cells(None)

    @property
    def trials(self) -> Floats:
        return np.asarray(self.totals.trials[0])

    @property
    def sums(self) -> Floats:
        return np.asarray(self.totals.sums[0])

    def cells(self, by: Column | None) -> Cells:
        shape = (len(by.labels) if by else 1, len(self.names))
        cell = by.codes.astype(np.intp) * shape[1] + self.arms if by else self.arms

        def added(values: Floats | None) -> Floats:
            return np.bincount(cell, values, shape[0] * shape[1]).astype(np.float64).reshape(shape)

        trials, sums = added(self.sizes), added(self.rewards)
        if self.binary:
            return Cells(trials, sums, sums * (1 - ratio(sums, trials)))
        deviations = ratio(sums, trials).ravel()[cell]
        if self.sizes is not None:
            between = self.sizes * (deviations - ratio(self.rewards, self.sizes)) ** 2
            return Cells(trials, sums, added(between) + added(self.squares))
        deviations -= self.rewards
        return Cells(trials, sums, added(np.square(deviations, out=deviations)))
