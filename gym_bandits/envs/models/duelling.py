"""Arms that can only be compared, two at a time."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bandit_common import checks
from bandit_common.arrays import Floats
from gym_bandits.envs.kinds.duels import Duels
from gym_bandits.envs.models.bernoulli import PaysZeroOrOne

_ROUNDING = 1e-6


class DuellingArms(PaysZeroOrOne):
    """Arm i beats j with probability preferences[i][j], or sᵢ/(sᵢ + sⱼ) for `strengths` s.

    With neither, ln s ~ N(0, 1). The reward is 1 if the first of the pair wins. `means` holds
    scores, and regret is the best score minus the pair's average. An arm's score is its chance
    against the arm that beats all others, or without one the share of the others that it beats.
    """

    def __init__(
        self,
        k: int | None,
        means: ArrayLike | None,
        preferences: ArrayLike | None = None,
        strengths: ArrayLike | None = None,
    ) -> None:
        if means is not None or (preferences is not None and strengths is not None):
            raise ValueError("duels take either preferences or strengths, and no means")
        if k is not None:
            _check_size(k)
        if strengths is not None:
            given = checks.array("strengths", strengths, checks.SMALLEST)
            _check_size(len(given))
            preferences = given[:, None] / (given[:, None] + given)
        self.matrix = np.zeros((0, 0)) if preferences is None else _valid_matrix(preferences)
        self.matrix.flags.writeable = False
        if preferences is not None and k not in (None, len(self.matrix)):
            raise ValueError(f"k={k} does not match the {len(self.matrix)} arms given")
        scores, self.copeland = (None, False) if preferences is None else _scores(self.matrix)
        super().__init__(k, scores)
        self.strengths = np.ones(self.k)

    @property
    def preferences(self) -> Floats:
        """The chance that each row's arm beats each column's."""
        if self.given:
            return self.matrix
        return self.strengths[:, None] / (self.strengths[:, None] + self.strengths)

    def chance(self, first: int, second: int) -> float:
        if self.given:
            return float(self.matrix[first, second])
        return float(self.strengths[first] / (self.strengths[first] + self.strengths[second]))

    def draw_problem(self) -> None:
        if not self.given:
            winner = 0
            for arm in range(self.k):
                self.strengths[arm] = math.exp(self.rng.standard_normal())
                if self.strengths[arm] > self.strengths[winner]:
                    winner = arm
            for arm in range(self.k):
                self.means[arm] = self.chance(arm, winner)

    def problem_kind(self) -> Duels:
        return Duels(self.k, 2, **self._offers())

    def step(self, action: Any) -> tuple[float, float]:
        first, second = action[0], action[1]
        won = 1.0 if self.noise.random() < self.chance(first, second) else 0.0
        return won, self._best_mean - float(self.means[first] + self.means[second]) / 2

    def notes(self) -> list[str]:
        if not self.copeland:
            return []
        return [
            "No arm beats all others (there is no Condorcet winner), so this is Copeland regret: "
            "an arm's score is the share of the others that it beats, and a tie counts half."
        ]


def _check_size(k: int) -> None:
    checks.integer("k, the number of arms in a duel,", k, 1, checks.MAX_DUELLING_ARMS)


def _valid_matrix(preferences: Any) -> Floats:
    rows = preferences.to_numpy() if hasattr(preferences, "to_numpy") else preferences
    if isinstance(rows, str):
        raise ValueError(f"preferences must be rows of numbers, not the text {rows!r:.100}")
    try:
        _check_size(k := len(rows))
        lengths = [len(row) for row in rows]
    except TypeError:
        raise ValueError(f"preferences must be a square matrix, not {rows!r:.100}") from None
    for i, length in enumerate(lengths):
        if length != k:
            fault = f"[{length}] is missing" if length < k else f"[{k}] is one too many"
            raise ValueError(f"preferences must be square, {k} by {k}, but preferences[{i}]{fault}")
    matrix = np.array(rows)
    if matrix.dtype.kind not in "iuf" or matrix.ndim != 2:
        matrix = np.array([[_cell(rows[i][j], i, j) for j in range(k)] for i in range(k)])
    matrix = matrix.astype(float)
    if not (chances := (matrix >= 0) & (matrix <= 1)).all():
        i, j = np.argwhere(~chances)[0]
        _cell(matrix[i, j], i, j)
    if (unpaired := np.abs(matrix + matrix.T - 1) > _ROUNDING).any():
        i, j = np.argwhere(unpaired)[0]
        raise ValueError(
            f"preferences[{i}][{j}] + preferences[{j}][{i}] must be 1, not "
            f"{matrix[i, j]:.7g} + {matrix[j, i]:.7g}"
        )
    return matrix


def _cell(value: object, i: int, j: int) -> float:
    return checks.number(f"preferences[{i}][{j}]", value, 0, 1)


def _scores(matrix: Floats) -> tuple[Floats, bool]:
    """Return each arm's score, and whether these are Copeland scores."""
    margins = matrix - matrix.T
    wins, ties = (margins > 1e-12).sum(axis=1), (np.abs(margins) <= 1e-12).sum(axis=1) - 1
    if wins.max() == len(matrix) - 1:
        return 0.5 + margins[:, wins.argmax()] / 2, False
    return (wins + ties / 2) / (len(matrix) - 1), True
