"""Ridge regression for several arms, one row at a time, in Bierman's square-root form.

An arm's A⁻¹ is held as U·diag(scales)·Uᵀ, with U unit upper triangular. The scales only shrink by
ratios, so A⁻¹ stays positive definite. Subtracting from A⁻¹ itself, as the Sherman–Morrison
formula does, loses every digit once features reach about 1e8.

With n features, `fit[:, :n, arm]` is U and `fit[:, n, arm]` is θ̂, so one product with x gives both
z = Uᵀx and θ̂·x. Arms are the last axis, which makes that product a few long loops. `lost` holds
what rounding has dropped from each sum in `fit` (Kahan's summation): late changes are tiny, and
with large collinear features the last digits matter.

Each NumPy form adds in the same order as its loop. Only the loops use `room`, to avoid allocating.
"""

import math

import numpy as np

from bandit_agents.numerics.selection import Floats
from bandit_common.compiling import compiled_as


def _predict_all(fit: Floats, scales: Floats, x: Floats, room: Floats) -> tuple[Floats, Floats]:
    n, k = scales.shape
    size = np.uint64((n + 1) * k)  # unsigned, or the loop over m is not vectorised
    for m in range(size):
        room.flat[m] = fit.flat[m] * x[0]
    for i in range(1, n):
        feature, row = x[i], np.uint64(i) * size
        for m in range(np.uint64(i * k), size):
            room.flat[m] += fit.flat[row + m] * feature
    for arm in range(k):
        room[0, arm] = scales[0, arm] * room[0, arm] * room[0, arm]
    for j in range(1, n):
        for arm in range(k):
            room[0, arm] += scales[j, arm] * room[j, arm] * room[j, arm]
    return room[n], room[0]


@compiled_as(_predict_all)
def predict_all(fit: Floats, scales: Floats, x: Floats, room: Floats) -> tuple[Floats, Floats]:
    """Return θ̂·x and xᵀA⁻¹x for every arm. `room` has the shape of `fit[0]`."""
    z = np.add.reduce(fit * x[:, None, None])
    return z[-1], np.add.accumulate(scales * z[:-1] * z[:-1])[-1]


def predict_rows(fit: Floats, scales: Floats, rows: Floats) -> tuple[Floats, Floats]:
    """Return θ̂·x and xᵀA⁻¹x for every row, under the first model, as `predict` would."""
    z = np.zeros((len(scales) + 1, len(rows)))
    for feature, column in zip(fit[:, :, 0], rows.T, strict=True):
        z += feature[:, None] * column
    return z[-1], np.add.accumulate(scales * z[:-1] * z[:-1])[-1]


def _predict(
    fit: Floats, scales: Floats, arm: int, x: Floats, room: Floats
) -> tuple[float, float, Floats]:
    n = len(x)
    mean = variance = 0.0
    for j in range(n):
        z = 0.0
        for i in range(j + 1):
            z += fit[i, j, arm] * x[i]
        room[j] = z
        mean += fit[j, n, arm] * x[j]
        variance += scales[j, arm] * z * z
    return mean, variance, room


@compiled_as(_predict)
def predict(
    fit: Floats, scales: Floats, arm: int, x: Floats, room: Floats
) -> tuple[float, float, Floats]:
    """Return θ̂·x, xᵀA⁻¹x and z = Uᵀx for one arm. `room` has the shape of `x`."""
    sums = np.add.reduce(fit[:, :, arm] * x[:, None])
    z = sums[:-1]
    return float(sums[-1]), float(np.add.accumulate(scales[:, arm] * z * z)[-1]), z


def _add(fit: Floats, lost: Floats, place: tuple[int, int, int], change: float) -> None:
    old, change = fit[place], change + lost[place]
    new = old + change
    fit[place], lost[place] = new, change - (new - old)


def _include(
    fit: Floats, lost: Floats, scales: Floats, arm: int, z: Floats, weight: float, error: float
) -> None:
    n = len(z)
    gains = z  # z[j] is last read before gains[j] is first written
    total = 1.0
    for j in range(n):
        weighted, scaled = weight * z[j], scales[j, arm] * z[j]
        step = -weighted / total
        before, total = total, total + weighted * scaled
        scales[j, arm] *= before / total
        for i in range(j):
            gain = gains[i]
            gains[i] = gain + fit[i, j, arm] * scaled
            _add(fit, lost, (i, j, arm), gain * step)
        gains[j] = scaled
    step = error / total
    for i in range(n):
        _add(fit, lost, (i, n, arm), gains[i] * step)


@compiled_as(_include)
def include(
    fit: Floats, lost: Floats, scales: Floats, arm: int, z: Floats, weight: float, error: float
) -> None:
    """Add weight·xxᵀ to the arm's A, and then error·A⁻¹x to its θ̂. This uses up `z` = Uᵀx."""
    weighted, scaled = weight * z, scales[:, arm] * z
    totals = np.add.accumulate(np.concatenate(([1.0], weighted * scaled)))
    scales[:, arm] *= totals[:-1] / totals[1:]
    old = fit[:, :, arm].copy()
    gains = np.add.accumulate(old[:, :-1] * scaled, axis=1)
    change = gains * (np.concatenate((-weighted[1:], [error])) / totals[1:]) + lost[:, 1:, arm]
    fit[:, 1:, arm] = new = old[:, 1:] + change
    lost[:, 1:, arm] = change - (new - old[:, 1:])


def _draw_by_loop(
    fit: Floats, scales: Floats, alpha: float, rng: np.random.Generator, room: Floats
) -> Floats:
    n = len(room)
    for j in range(n):
        shift = alpha * math.sqrt(scales[j, 0]) * rng.standard_normal()
        room[j] = 0.0
        for i in range(j + 1):
            room[i] += fit[i, j, 0] * shift
    for i in range(n):
        room[i] += fit[i, n, 0]
    return room


@compiled_as(_draw_by_loop)
def draw(
    fit: Floats, scales: Floats, alpha: float, rng: np.random.Generator, room: Floats
) -> Floats:
    """Draw the first model's θ from N(θ̂, α²A⁻¹)."""
    shifts = alpha * np.sqrt(scales[:, 0]) * rng.standard_normal(len(scales))
    return np.add.accumulate(fit[:, :, 0] * np.append(shifts, 1.0), axis=1)[:, -1]
