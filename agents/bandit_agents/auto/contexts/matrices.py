"""A regression's work on matrices: by BLAS in Python, and compiled as loops, which compile sooner.

A *fit* is A⁻¹ with θ̂ as one more row below it. *Sums* are Σ weight·rrᵀ over rows r = (z, 1, y).
The two forms of each function round differently, so scores must be rounded before they choose.
"""

import numpy as np

from bandit_agents.numerics.selection import Floats
from bandit_common.arrays import all_of, copy_into, total
from bandit_common.compiling import compiled_as

_LEAST_VARIANCE = 1e-30


def sum_of(values: Floats) -> float:
    result = 0.0
    for i in all_of(len(values)):
        result += total(values[i])
    return result


def dot(first: Floats, second: Floats) -> float:
    result = 0.0
    for i in all_of(len(first)):
        result += total(first[i] * second[i])
    return result


def scale(values: Floats, factor: float) -> None:
    for i in all_of(len(values)):
        values[i] *= factor


def _times_by_loop(matrix: Floats, vector: Floats) -> Floats:
    products = np.zeros(len(matrix))
    for i in range(len(matrix)):
        products[i] = dot(matrix[i], vector)
    return products


@compiled_as(_times_by_loop)
def times(matrix: Floats, vector: Floats) -> Floats:
    return matrix @ vector


def _add_outer_by_loop(matrix: Floats, left: Floats, right: Floats, weight: float) -> None:
    for i in range(len(left)):
        factor = weight * left[i]
        for j in range(np.uint64(len(right))):  # unsigned, or the loop is not vectorised
            matrix[i, j] += factor * right[j]


@compiled_as(_add_outer_by_loop)
def add_outer(matrix: Floats, left: Floats, right: Floats, weight: float) -> None:
    matrix += (weight * left)[:, None] * right


def include(fit: Floats, gains: Floats, weight: float, error: float, variance: float) -> None:
    """Add weight·zzᵀ to A, and then error·A⁻¹z to θ̂, given gains = A⁻¹z and variance = z·gains."""
    add_outer(fit[:-1], gains, gains, -weight / (1 + weight * variance))
    for j in all_of(len(gains)):
        fit[-1, j] += gains[j] * (error / (1 + weight * variance))


def _add_rows_by_loop(sums: Floats, z: Floats, targets: Floats) -> None:
    row = np.zeros(len(sums))
    for i in range(len(z)):
        copy_into(z[i], row)
        row[-1] = targets[i, 0]
        add_outer(sums, row, row, targets[i, 1])


@compiled_as(_add_rows_by_loop)
def add_rows(sums: Floats, z: Floats, targets: Floats) -> None:
    """Each row of `targets` has a y and a weight."""
    rows = np.concatenate((z, targets[:, :1]), axis=1)
    sums += np.dot(rows.T * targets[:, 1], rows)


def _shear_by_loop(sums: Floats, factors: Floats, shifts: Floats) -> None:
    for j in range(len(factors)):
        for i in range(len(sums)):
            sums[j, i] = factors[j] * sums[j, i] + shifts[j] * sums[-2, i]
        for i in range(len(sums)):
            sums[i, j] = factors[j] * sums[i, j] + shifts[j] * sums[i, -2]


@compiled_as(_shear_by_loop)
def _shear(sums: Floats, factors: Floats, shifts: Floats) -> None:
    for side in (sums, sums.T):
        side[:-2] = factors[:, None] * side[:-2] + shifts[:, None] * side[-2]


def change_units(sums: Floats, old: Floats, new: Floats) -> None:
    """Rewrite the sums for other centres and gains, in which z becomes factor·z + shift."""
    factors, shifts = np.zeros(old.shape[1]), np.zeros(old.shape[1])
    for j in all_of(len(factors)):
        factors[j] = new[1, j] / (old[1, j] + (old[1, j] == 0))  # where a gain was 0, so was z
        shifts[j] = (old[0, j] - new[0, j]) * new[1, j]
    _shear(sums, factors, shifts)


def solve(sums: Floats, ridges: Floats, level: float, fit: Floats) -> float:
    """Fill the fit, with slopes drawn towards 0 and the intercept towards `level`.

    Return the least squared error plus penalty. This uses up the sums.
    """
    n = len(ridges)
    for j in range(n):
        sums[j, j] += ridges[j]
    sums[n, n - 1] += ridges[-1] * level
    invert(sums[:n, :n], fit[:n])
    copy_into(times(fit[:n], sums[n, :n]), fit[n])
    return float(sums[n, n] + ridges[-1] * level * level - dot(fit[n], sums[n, :n]))


def _invert_by_sweeping(matrix: Floats, inverse: Floats) -> None:
    n, pivots = len(matrix), np.zeros(len(matrix))
    for i in range(n):
        copy_into(matrix[i], inverse[i])
    for j in range(n):  # Goodnight's (1979) sweep, which leaves minus the inverse
        copy_into(inverse[j], pivots)
        add_outer(inverse, pivots, pivots, -1 / pivots[j])
        for i in range(n):
            inverse[i, j] = inverse[j, i] = pivots[i] / pivots[j]
        inverse[j, j] = -1 / pivots[j]
    scale(inverse.ravel(), -1.0)


@compiled_as(_invert_by_sweeping)
def invert(matrix: Floats, inverse: Floats) -> None:
    inverse[:] = np.linalg.inv(matrix)


def _forecasts_by_loop(fits: Floats, z: Floats) -> tuple[Floats, Floats]:
    means, variances = np.zeros(len(z)), np.zeros(len(z))
    for arm in range(len(z)):
        model, variance = min(arm, len(fits) - 1), 0.0
        for i in range(z.shape[1]):
            half = 0.5 * fits[model, i, i] * z[arm, i]
            for j in range(i):
                half += fits[model, i, j] * z[arm, j]
            variance += 2 * half * z[arm, i]
            means[arm] += fits[model, -1, i] * z[arm, i]
        variances[arm] = max(variance, _LEAST_VARIANCE)
    return means, variances


@compiled_as(_forecasts_by_loop)
def forecasts(fits: Floats, z: Floats) -> tuple[Floats, Floats]:
    """Return θ̂·z and zᵀA⁻¹z for each row of z, by its own fit or else by the only one."""
    products = (fits @ z[:, :, None])[:, :, 0]
    return products[:, -1], np.maximum((products[:, :-1] * z).sum(axis=1), _LEAST_VARIANCE)
