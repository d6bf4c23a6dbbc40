"""The base of the agents that keep a ridge regression: one for each arm, or one for all."""

from typing import Any

import numpy as np

from bandit_agents.core.base import Seed
from bandit_agents.core.contextual import ContextualAgent
from bandit_agents.core.marks import in_turn
from bandit_agents.core.parameters import Parameter
from bandit_agents.numerics import fading, regression
from bandit_agents.numerics.selection import Floats, Ints
from bandit_common import checks
from bandit_common.arrays import copy_into, with_zeros
from bandit_common.compiling import compiled_as
from bandit_common.errors import BadArgumentError

MAX_SIZE = 50_000_000  # models·d², at 16 bytes each


def check_size(models: int, d: int) -> None:
    if models * d**2 > MAX_SIZE:
        raise BadArgumentError(
            f"k·d² must be at most {MAX_SIZE:,}, and k = {models:,} arms with d = {d:,} "
            f"features give {models * d**2:,}; use fewer features, or SquareCB",
            "d",
        )


def _beliefs_by_row(self: "RidgeAgent", rows: Floats) -> tuple[Floats, Floats]:
    room = self._room_for_all
    for arm in range(len(rows)):
        room[0, arm], room[1, arm], _ = self._predict(0, self._features(rows[arm]))
    return room[0], room[1]


class RidgeAgent(ContextualAgent):
    """Keeps A = ridge·I + Σ xxᵀ and θ̂ = A⁻¹·Σ reward·x.

    On contexts of d numbers, each arm has its own. Where each arm has a row of d features, one
    serves all. With `intercept`, x has one more feature at its end, which is always 1. With a
    `discount` below 1, both sums of every arm are multiplied by it at each reward.
    """

    ridge = Parameter(at_least=1e-50, at_most=1e50, shapes_start=True)
    intercept = Parameter(bool, shapes_start=True)
    discount = Parameter(at_least=checks.SMALLEST, at_most=1, shapes_start=True)
    _keeps_models = True
    # Only compiled code uses these.
    _room_for_one: Any = None
    _room_for_all: Any = None
    _room_for_sums: Any = None

    def __init__(
        self, k: int, d: int, ridge: float, intercept: bool, discount: float, seed: Seed
    ) -> None:
        super().__init__(k, d, seed)
        self.ridge, self.intercept, self.discount = ridge, intercept, discount
        self._forgets = self.discount < 1
        self._room_for_x = np.ones(self.d + 1 if self.intercept else self.d)
        self._start_models(shared=True)  # which takes the least memory until a context tells

    def _start_models(self, shared: bool) -> None:
        models, n = 1 if shared else self.k, self.d + 1 if self.intercept else self.d
        check_size(models, self.d)
        self._shared = shared
        self._fit, self._lost = np.zeros((n, n + 1, models)), np.zeros((n, n + 1, models))
        self._fit[range(n), range(n)] = 1.0
        self._scales = np.full((n, models), 1 / self.ridge)
        self._sums = np.zeros((n, n + 1, models if self._forgets else 0))

    def _widen(self, places: Ints) -> None:
        super()._widen(places)
        check_size(self._scales.shape[1], self.d)
        self._fit, self._lost, self._sums = (
            with_zeros(each, places, 0, 1) for each in (self._fit, self._lost, self._sums)
        )
        new = places + np.arange(len(places))
        self._fit[new, new] = 1.0
        self._scales = np.insert(self._scales, places, 1 / self.ridge, axis=0)
        self._room_for_x = np.ones(len(self._scales))

    @property
    @in_turn
    def theta(self) -> Floats:
        """A copy of θ̂, with a row for each arm, or one row if it serves them all."""
        theta = self._fit[:, -1].T
        return np.array(theta if self.t > 0 else np.broadcast_to(theta, (self.k, theta.shape[1])))

    def beliefs(self, x: Floats) -> tuple[Floats, Floats]:
        """Return θ̂·x and xᵀA⁻¹x for every arm."""
        means, variances = self._beliefs(self._read_context(x))
        return means.copy(), variances.copy()

    def _beliefs(self, x: Floats) -> tuple[Floats, Floats]:
        """Compiled, the next call overwrites the two arrays."""
        if x.ndim == 2:
            return self._beliefs_by_row(x)
        return regression.predict_all(
            self._fit, self._scales, self._features(x), self._room_for_all
        )

    @compiled_as(_beliefs_by_row)
    def _beliefs_by_row(self, rows: Floats) -> tuple[Floats, Floats]:
        return regression.predict_rows(self._fit, self._scales, self._features_by_row(rows))

    def _arm_scores(self, x: Floats) -> Floats:
        return self._beliefs(x)[0]

    def update(self, x: Floats, action: int, reward: float) -> None:  # type: ignore[override]
        if x.ndim == 2:
            self._regress(0, self._features(x[action]), reward)
        else:
            self._regress(action, self._features(x), reward)

    def _regress(self, model: int, features: Floats, reward: float) -> None:
        mean, variance, z = self._predict(model, features)
        weight, error = self._weight_and_error(mean, variance, reward)
        if self._forgets:
            target = weight * mean + error
            fading.fade_and_add(self._sums, self.discount, model, features, weight, target)
            fading.refit(self._sums, self.ridge, self._fit, self._scales, self._room_for_sums)
        else:
            regression.include(self._fit, self._lost, self._scales, model, z, weight, error)

    def _weight_and_error(self, mean: float, variance: float, reward: float) -> tuple[float, float]:
        """A gains weight·xxᵀ, and θ̂ then gains error·A⁻¹x."""
        return 1.0, reward - mean

    def estimates(self, obs: object = None) -> Floats:
        """Return each arm's predicted reward in the context `obs`."""
        return self._beliefs(self._read_context(obs))[0]

    def _features(self, x: Floats) -> Floats:
        """The next call overwrites the array."""
        copy_into(x, self._room_for_x)
        return self._room_for_x

    def _features_by_row(self, x: Floats) -> Floats:
        return np.concatenate((x, np.ones((*x.shape[:-1], 1))), axis=-1) if self.intercept else x

    def _predict(self, model: int, features: Floats) -> tuple[float, float, Floats]:
        return regression.predict(self._fit, self._scales, model, features, self._room_for_one)

    def _prepare(self, obs: Floats, masked: bool, size: int) -> None:
        super()._prepare(obs, masked, size)
        n = len(self._scales)
        self._room_for_one = np.zeros(n)
        self._room_for_all = np.zeros((2 if self._shared else n + 1, self.k))
        self._room_for_sums = np.zeros_like(self._sums)
