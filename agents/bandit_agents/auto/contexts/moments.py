"""Small jobs on sums of products, and on fits in the form of `numerics.regression`.

They are loops, which compile far sooner than array expressions.
"""

import numpy as np

from bandit_agents.numerics.selection import Floats
from bandit_common.compiling import compiled_as


def _add_outer_by_loop(sums: Floats, model: int, row: Floats, weight: float) -> None:
    n = np.uint64(len(row))  # unsigned, or the inner loop is not vectorised
    for i in range(len(row)):
        factor = weight * row[i]
        for j in range(n):
            sums[model, i, j] += factor * row[j]


@compiled_as(_add_outer_by_loop)
def add_outer(sums: Floats, model: int, row: Floats, weight: float) -> None:
    sums[model, : len(row), : len(row)] += (weight * row)[:, None] * row


def change_unit(sums: Floats, j: int, factor: float, shift: float) -> None:
    """Replace each row's entry j by factor·entry + shift. Its last entry but one is 1."""
    models, size, _ = sums.shape
    for model in range(models):
        for i in range(size):
            sums[model, j, i] = factor * sums[model, j, i] + shift * sums[model, size - 2, i]
        for i in range(size):
            sums[model, i, j] = factor * sums[model, i, j] + shift * sums[model, i, size - 2]


def squared_error(sums: Floats, fit: Floats, model: int) -> float:
    """Return Σ (y − θ̂·x)², from the sums of rows (x, y)."""
    n = len(fit)
    total = float(sums[model, n, n])
    for i in range(n):
        fitted = 0.0
        for j in range(n):
            fitted += sums[model, i, j] * fit[j, n, model]
        total += fit[i, n, model] * (fitted - 2 * sums[model, i, n])
    return max(total, 0.0)


def variance_of(fit: Floats, scales: Floats, model: int, i: int) -> float:
    """Return entry i of the diagonal of A⁻¹."""
    total = 0.0
    for j in range(i, len(fit)):
        total += scales[j, model] * fit[i, j, model] * fit[i, j, model]
    return total


def summed_covariance(fit: Floats, scales: Floats) -> Floats:
    """Return the sum of all models' A⁻¹, as the one entry of a stack."""
    n, models = scales.shape
    total = np.zeros((1, n, n))
    for j in range(n):
        column = np.zeros(j + 1)
        for model in range(models):
            for i in range(j + 1):
                column[i] = fit[i, j, model]
            add_outer(total, 0, column, scales[j, model])
    return total


def mean_squares(sums: Floats) -> Floats:
    """Return the mean square of each entry of the rows (z, 1, y), but for y."""
    models, size, _ = sums.shape
    squares, count = np.zeros(size - 1), 1e-12
    for model in range(models):
        count += sums[model, size - 2, size - 2]
    for model in range(models):
        for j in range(size - 1):
            squares[j] += sums[model, j, j] / count
    return squares
