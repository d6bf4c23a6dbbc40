"""Ridge regression on rows that fade: A = ridge·I + Σ γ^age·xxᵀ, and θ̂ = A⁻¹·Σ γ^age·reward·x.

The ridge does not fade, so A stays invertible when a feature is always 0. That rules out an update
of A⁻¹ by one row. Instead the sums are kept, and factored anew into the form of `regression`.

With n features, `sums[:, :n, arm]` is Σ xxᵀ and `sums[:, n, arm]` is Σ reward·x. Each NumPy form
adds in the same order as its loop.
"""

import numpy as np

from bandit_agents.numerics.selection import Floats
from bandit_common.compiling import compiled_as

# A pivot is at least the ridge, but for rounding. That is this share of its diagonal entry.
_ROUNDING = 1e-13


def _fade_by_loop(
    sums: Floats, discount: float, arm: int, x: Floats, weight: float, target: float
) -> None:
    n = len(x)
    for m in range(np.uint64(sums.size)):
        sums.flat[m] *= discount
    for i in range(n):
        for j in range(n):
            sums[i, j, arm] += weight * x[i] * x[j]
        sums[i, n, arm] += target * x[i]


@compiled_as(_fade_by_loop)
def fade_and_add(
    sums: Floats, discount: float, arm: int, x: Floats, weight: float, target: float
) -> None:
    """Let all arms' sums fade, and add weight·xxᵀ and target·x to those of one."""
    sums *= discount
    sums[:, :-1, arm] += np.outer(weight * x, x)
    sums[:, -1, arm] += target * x


def _refit_by_loop(sums: Floats, ridge: float, fit: Floats, scales: Floats, room: Floats) -> None:
    n, k = scales.shape
    models = np.uint64(k)  # unsigned, or the loops over the arms are not vectorised
    for m in range(np.uint64(sums.size)):
        room.flat[m] = sums.flat[m]
    for j in range(n):
        for arm in range(models):
            least = ridge + _ROUNDING * sums[j, j, arm]
            scales[j, arm] = 1 / max(ridge + room[j, j, arm], least)
        for i in range(j + 1, n):
            for arm in range(models):
                fit[j, i, arm] = -room[j, i, arm] * scales[j, arm]
            for later in range(i, n + 1):
                for arm in range(models):
                    room[i, later, arm] += fit[j, i, arm] * room[j, later, arm]
            for earlier in range(j):
                for arm in range(models):
                    fit[earlier, i, arm] += fit[j, i, arm] * fit[earlier, j, arm]
        for arm in range(models):
            fit[j, n, arm] = room[j, n, arm] * scales[j, arm]
        for earlier in range(j):
            for arm in range(models):
                fit[earlier, n, arm] += fit[j, n, arm] * fit[earlier, j, arm]


@compiled_as(_refit_by_loop)
def refit(sums: Floats, ridge: float, fit: Floats, scales: Floats, room: Floats) -> None:
    """Fill `fit` and `scales` by Gaussian elimination. `room` has the shape of `sums`."""
    left = sums.copy()
    for j in range(len(scales)):
        scales[j] = 1 / np.maximum(ridge + left[j, j], ridge + _ROUNDING * sums[j, j])
        fit[j, j + 1 :] = -left[j, j + 1 :] * scales[j]
        fit[j, -1] *= -1
        left[j + 1 :, j + 1 :] += fit[j, j + 1 : -1, None] * left[j, None, j + 1 :]
        fit[:j, j + 1 :] += fit[j, None, j + 1 :] * fit[:j, j, None]
