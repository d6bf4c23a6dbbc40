"""A table of outcomes: one row for each event, or rows of totals."""

import re
import unicodedata
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bandit_agents.numerics.selection import Floats
from bandit_common.errors import BadArgumentError
from gym_bandits.data.reading.labels import Column
from gym_bandits.data.reading.rows import listed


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


def ratio(above: Any, below: Any) -> Floats:
    """Divide, with 0 for anything over 0."""
    zeros = np.zeros(np.broadcast(above, below).shape)
    return np.asarray(np.divide(above, below, out=zeros, where=below != 0))


@dataclass
class Table:
    """The arrays have an entry for each row, in the order read."""

    source: str
    names: list[str]
    columns: dict[str, str]  # the name of the column that plays each part
    arms: NDArray[np.int32]
    rewards: Floats  # in a table of totals, the successes
    sizes: Floats | None = None  # the trials of each row, in a table of totals
    lower_is_better: bool = False
    others: list[Column] = field(default_factory=list)
    period: Column | None = None
    propensities: Floats | None = None
    policy: Floats | None = None
    features: NDArray[np.float32] | None = None
    notes: list[str] = field(default_factory=list)
    in_doubt: bool = False  # a warning says that the rows may not mean what they were read as

    def warn(self, warning: str) -> None:
        self.notes.append(f"Warning: {warning}")

    def doubt(self, warning: str) -> None:
        self.warn(warning)
        self.in_doubt = True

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
    def outcome(self) -> str:
        """The name of the column that `rewards` came from."""
        return self.columns.get("successes") or self.columns["reward"]

    @property
    def sign(self) -> int:
        return -1 if self.lower_is_better else 1

    @cached_property
    def binary(self) -> bool:
        return self.sizes is not None or bool(((self.rewards == 0) | (self.rewards == 1)).all())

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
        deviations -= self.rewards
        return Cells(trials, sums, added(np.square(deviations, out=deviations)))
