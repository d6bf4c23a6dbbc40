"""Gaussian process regression for several arms at once, each on a bounded number of rows.

With the kernel matrix K of an arm's rows, their noises N, and k the kernel between them and x:

    mean = prior + kᵀ(K + N)⁻¹(y − prior)        variance = k(x, x) − kᵀ(K + N)⁻¹k

This is algorithm 2.1 of Rasmussen and Williams (2006). It keeps W, the inverse of the Cholesky
factor of K + N, so a prediction is the product v = Wk, and a new row only lengthens W. Variances
are in units of the variance of all rewards.
"""

import copy
import math

import numpy as np

from bandit_agents.numerics import kernels, scaling
from bandit_agents.numerics.kernels import kernel
from bandit_agents.numerics.scaling import COUNT, MEAN
from bandit_agents.numerics.selection import Floats, Ints
from bandit_common.arrays import with_zeros

_BUDGET = 640  # arms × rows² stays within its square, which bounds a step's time and the memory
_FEWEST_ROWS, _MOST_ROWS = 8, 384
_LEFT_BY_MERGING = 0.75  # of the rows, so that the refit which follows is seldom due
_LONGEST_GAP = 1_000  # steps between refits
_BLOCK = 64  # rows that are factored together, which affects only the speed
_BY_ROW = ("contexts", "rewards", "counts", "points", "squares", "whitened")
_BY_ARM = ("sizes", "units", "shrinks", "signals", "noises", "refitted", "evidence")


class Processes:
    """A process for each arm. A row is the average of `counts` contexts, and of their rewards.

    Arrays have room for as many rows as the fullest arm has. Past an arm's `sizes`, W is 0.
    """

    def __init__(self, arms: int, d: int) -> None:
        self.contexts, self.points = np.zeros((2, arms, 0, d))
        self.rewards, self.counts, self.squares = np.zeros((3, arms, 0))
        self.whiteners, self.whitened = np.zeros((arms, 0, 0)), np.zeros((arms, 0, 2))  # W(y, 1)
        self.sizes, self.refitted = np.zeros((2, arms), dtype=np.int64)
        self.units, self.shrinks = np.zeros((arms, 2, d)), np.zeros(arms)
        self.signals, self.noises = np.ones(arms), np.full(arms, kernels.NOISE)
        self.evidence = np.zeros((arms, 4))

    def predict(self, contexts: Floats, prior: float) -> tuple[Floats, Floats]:
        """Return the means and the variances: of each arm in one context, or of one in several."""
        _, squares, v = self._project(slice(None), contexts)
        variances = np.maximum(kernel(squares, 0.0) - (v * v).sum(axis=2), kernels.SMOOTHING)
        means = prior + v @ self.whitened @ np.array([1.0, -prior])
        return means.ravel(), (self.signals[:, None] * variances).ravel()

    def add(self, arm: int, context: Floats, reward: float, prior: float) -> float:
        """Add a row, and return the mean that had been predicted for it."""
        n = int(self.sizes[arm])
        if n == self.counts.shape[1]:
            self._resize(len(self.sizes), min(n + 1 + n // 4, max(self._most_rows(), n + 1)))
        self.contexts[arm, n], self.rewards[arm, n], self.counts[arm, n] = context, reward, 1.0
        self.sizes[arm] += 1
        return prior + float(self._factor(arm, n, n + 1)[0] @ np.array([1.0, -prior]))

    def due(self, tally: Floats, fade: float) -> int | None:
        """Return an arm that is full or, of the arms in turn, one whose units have grown old."""
        if self.sizes.max() >= self._most_rows():
            return int(self.sizes.argmax())
        step = int(tally[COUNT])
        arm = step % len(self.sizes)
        last = int(self.refitted[arm])
        gap = min(last / 4, _LONGEST_GAP, 0.25 / fade if fade > 0 else math.inf)
        return arm if step > last + gap else None

    def refit(self, arm: int, tally: Floats, sample: Floats, units: Floats, fade: float) -> None:
        """Let the arm's rows fade, and factor them anew, with the present units and variances."""
        n, step = int(self.sizes[arm]), int(tally[COUNT])
        residuals = self.whitened[arm, :n] @ np.array([1.0, -tally[MEAN]])
        self.evidence[arm] = kernels.evidence(
            self.whiteners[arm, :n, :n], residuals, self.noises[arm], self.counts[arm, :n]
        )
        self.signals[arm], self.noises[arm] = kernels.likelier_variances(
            self.evidence.sum(axis=0), scaling.variance_of(tally)
        )
        faded = self.counts[arm] * math.exp(-fade * (step - self.refitted[arm]))
        self.counts[arm], self.refitted[arm] = np.maximum(faded, kernels.SMOOTHING), step
        self.units[arm], self.shrinks[arm] = units, kernels.shrink(sample, units)
        self._factor_anew(arm)

    def add_arm(self) -> None:
        """The new arm starts in the units of the first, and the others make room for it."""
        self._resize(len(self.sizes) + 1, self.counts.shape[1])
        for values in (self.units, self.shrinks, self.signals, self.noises):
            values[-1] = values[0]
        for arm in np.flatnonzero(self.sizes >= self._most_rows()).tolist():
            self._factor_anew(arm)
        self._resize(len(self.sizes), int(self.sizes.max()))

    def widened(self, places: Ints) -> "Processes":
        """Return a shallow copy with more features, which have been 0 so far."""
        wider = copy.copy(self)
        wider.contexts, wider.points, wider.units = (
            with_zeros(each, places, 2) for each in (self.contexts, self.points, self.units)
        )
        return wider

    def _most_rows(self) -> int:
        return min(max(int(_BUDGET / math.sqrt(len(self.sizes))), _FEWEST_ROWS), _MOST_ROWS)

    def _resize(self, arms: int, rows: int) -> None:
        shapes = dict.fromkeys(_BY_ARM, (arms,)) | dict.fromkeys(_BY_ROW, (arms, rows))
        for name, shape in (shapes | {"whiteners": (arms, rows, rows)}).items():
            old = getattr(self, name)
            new = np.zeros(shape + old.shape[len(shape) :], old.dtype)
            common = tuple(map(slice, np.minimum(old.shape, new.shape)))
            new[common] = old[common]
            setattr(self, name, new)

    def _project(self, arms: slice, contexts: Floats) -> tuple[Floats, Floats, Floats]:
        """Return the point u, |u|² and Wk, by arm and by context."""
        u = self.shrinks[arms, None, None] * kernels.clipped(contexts, self.units[arms])
        squares, products = (u * u).sum(axis=2), u @ self.points[arms].swapaxes(1, 2)
        k = kernel(products, squares[..., None] + self.squares[arms, None] - 2 * products)
        return u, squares, k @ self.whiteners[arms].swapaxes(1, 2)

    def _factor_anew(self, arm: int) -> None:
        n = int(self.sizes[arm])
        if n >= self._most_rows():
            rows = np.column_stack((self.contexts[arm, :n], self.rewards[arm, :n]))
            wanted = int(_LEFT_BY_MERGING * self._most_rows())
            rows, counts = kernels.merged(self.points[arm, :n], rows, self.counts[arm, :n], wanted)
            n = self.sizes[arm] = len(rows)
            self.contexts[arm, :n], self.rewards[arm, :n] = rows[:, :-1], rows[:, -1]
            self.counts[arm, :n] = counts
        self.whiteners[arm] = 0.0
        for start in range(0, n, _BLOCK):
            self._factor(arm, start, min(start + _BLOCK, n))

    def _factor(self, arm: int, start: int, end: int) -> Floats:
        """Lengthen W by these rows. Return kᵀ(K + N)⁻¹(y, 1) for each, by the rows before them."""
        new, whitener = slice(start, end), self.whiteners[arm]
        (u,), (squares,), (v,) = self._project(slice(arm, arm + 1), self.contexts[arm, new])
        v, products = v[:, :start], u @ u.T
        own = kernel(products, squares[:, None] + squares - 2 * products)
        noises = self.noises[arm] / self.counts[arm, new] + kernels.SMOOTHING * own.diagonal()
        corner = np.linalg.inv(np.linalg.cholesky(own - v @ v.T + np.diag(noises)))
        whitener[new, :start], whitener[new, new] = -corner @ (v @ whitener[:start, :start]), corner
        expected, targets = v @ self.whitened[arm, :start], np.ones((end - start, 2))
        targets[:, 0] = self.rewards[arm, new]
        self.whitened[arm, new] = corner @ (targets - expected)
        self.points[arm, new], self.squares[arm, new] = u, squares
        return np.asarray(expected)
