"""The predicted rewards that doubly robust estimation starts from."""

import numpy as np
from numpy.typing import NDArray

from bandit_agents.numerics.selection import Floats
from bandit_common.arrays import groups
from gym_bandits.data.table import Table

MAX_COEFFICIENTS = 5_000_000  # arms × (features + 1)²

_FOLDS = 5
_RIDGE = 10.0  # in events


class RewardModel:
    """A ridge regression for each arm, shrunk towards one for all arms.

    Event i is predicted by a fit to the events outside its fold, i mod 5, since a model that had
    seen a reward would hide that reward's noise. With `by_arm` false, all arms share the one fit.
    """

    def __init__(self, table: Table, blocks: list[slice], by_arm: bool) -> None:
        self.table = table
        self.centre, self.scale = _standardisation(table, blocks)
        k, width = len(table.names), 1 + len(self.centre)
        if k * width**2 > MAX_COEFFICIENTS:
            raise ValueError(f"arms × (features + 1)² may be at most {MAX_COEFFICIENTS:,}")
        grams: Floats = np.zeros((_FOLDS * k, width, width))
        moments: Floats = np.zeros((_FOLDS * k, width))
        for rows in blocks:
            x, cells = self._design(rows), self._folds(rows) * k + table.arms[rows]
            for cell, events in groups(cells):
                part = x[events]
                grams[cell] += part.T @ part
                moments[cell] += table.rewards[rows][events] @ part
        grams = grams.reshape(_FOLDS, k, width, width)
        moments = moments.reshape(_FOLDS, k, width, 1)
        grams, moments = grams.sum(axis=0) - grams, moments.sum(axis=0) - moments
        ridge = np.diag([1e-9, *[_RIDGE] * (width - 1)])  # the level of the rewards is not shrunk
        shared = np.linalg.solve(grams.sum(axis=1) + ridge, moments.sum(axis=1))[:, None]
        own = np.linalg.solve(grams + _RIDGE * np.eye(width), moments - grams @ shared)
        self.coefficients = (shared + (own if by_arm else np.zeros_like(own)))[..., 0]

    def _design(self, rows: slice) -> Floats:
        x = np.ones((rows.stop - rows.start, 1 + len(self.centre)))
        if self.table.features is not None:
            x[:, 1:] = (self.table.features[rows] - self.centre) / self.scale
        return x

    @staticmethod
    def _folds(rows: slice) -> NDArray[np.int64]:
        return np.arange(rows.start, rows.stop) % _FOLDS

    def predict(self, rows: slice, chances: Floats | None) -> tuple[Floats, Floats]:
        """Return the reward expected of the logged arm, and of a policy with these chances."""
        x, folds = self._design(rows), self._folds(rows)
        logged = (x * self.coefficients[folds, self.table.arms[rows]]).sum(axis=1)
        if chances is None:
            return logged, logged
        mixed = chances @ self.coefficients  # by fold, row of chances and feature
        return logged, (x * mixed[folds, np.arange(len(x)) % len(chances)]).sum(axis=1)


def _standardisation(table: Table, blocks: list[slice]) -> tuple[Floats, Floats]:
    if table.features is None:
        return np.zeros(0), np.ones(0)
    centre = table.features.mean(axis=0, dtype=np.float64)
    squares = np.sum(
        [((table.features[rows] - centre) ** 2).sum(axis=0) for rows in blocks], axis=0
    )
    return centre, np.where(squares > 0, np.sqrt(squares / len(table.features)), 1)
