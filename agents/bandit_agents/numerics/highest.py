"""The chance that each arm has the highest of some independent draws."""

import functools
import math
from collections.abc import Callable

import numpy as np

from bandit_agents.numerics.selection import Floats, Mask, argmax_probabilities

_STEP = 0.02  # in arcsin √G, which gives the tails finer steps
_REACH = 8.5  # standard deviations, beyond which less than 1e-17 lies


def among(available: Mask, chances_of: Callable[..., Floats], *beliefs: Floats) -> Floats:
    """Return the chances when only the available arms draw."""
    chances = np.zeros(len(available))
    chances[available] = chances_of(*(belief[available] for belief in beliefs))
    return chances


def chance_of_highest(means: Floats, stds: Floats) -> Floats:
    """For independent normal scores, return each ∫ φₐ(y)·∏ Φ_b(y) dy, over the other arms b."""
    if not stds.any():
        return argmax_probabilities(means)
    from scipy import special

    # Measuring from the arm with the highest floor keeps narrow densities resolved.
    means = means - means[np.argmax(means - _REACH * stds)]
    floor, ceilings = (means - _REACH * stds).max(), means + _REACH * stds
    fixed, live = (stds == 0) & (means == floor), (stds > 0) & (ceilings > floor)
    means, stds, ceilings = means[live, None], stds[live, None], ceilings[live]
    chances = np.zeros(len(live))
    if fixed.any():
        chances[fixed] = special.ndtr((floor - means) / stds).prod() / fixed.sum()
    nodes, weights = _quadrature(10)
    start = floor
    while (ceilings > start).any():
        width = stds[ceilings > start].min()
        z = (start + width * nodes - means) / stds
        below = special.ndtr(z)
        densities = np.exp(-z * z / 2) / (stds * math.sqrt(2 * math.pi))
        chances[live] += (densities * (below.prod(axis=0) / below)) @ weights * width
        start += width
    return np.asarray(chances / chances.sum())


@functools.cache
def _quadrature(n: int) -> tuple[Floats, Floats]:
    """Return Gauss and Legendre's nodes and weights, on [0, 1]."""
    nodes, weights = np.polynomial.legendre.leggauss(n)
    return (nodes + 1) / 2, weights / 2


def chance_of_highest_pick(scores: Floats, shares: Floats) -> Floats:
    """The same where each arm picks from its row of scores, with these shares. Ties are fair.

    Going down the scores, an arm that has yet to show up does so at the next of its own with a
    chance q. It is then first among its ties with the chance ∫ ∏ (1 − q·u) du, over the others.
    """
    own, others = scores[:, :, None], scores[:, None, :]
    is_repeat = np.tril(own == others, -1).any(axis=2)
    q = np.where(is_repeat, 0.0, ((own == others) @ shares) / ((others <= own) @ shares)).ravel()
    _, level = np.unique(-scores.ravel(), return_inverse=True)
    nobody = np.ones(len(q))
    np.multiply.at(nobody, level, np.maximum(1 - q, 0.0))
    reached = np.append(1.0, nobody.cumprod())[level]
    span = 1 / np.maximum(np.bincount(level, q)[level] / 40, 1)  # beyond it lies under e⁻⁴⁰
    first = np.zeros(len(q))
    for node, weight in zip(*_quadrature(20), strict=True):
        logs = np.log1p(-q * span * node)
        first += weight * span * np.exp(np.bincount(level, logs)[level] - logs)
    chances = (reached * q * first).reshape(scores.shape).sum(axis=1)
    return np.asarray(chances / chances.sum())


def share_of_highest(fit: Floats, stds: Floats, rows: Floats) -> Floats:
    """For scores θ·row with one θ = θ̂ + U·(stds·normals), each row's share of 10,000 draws."""
    distinct, which, copies = np.unique(rows, axis=0, return_inverse=True, return_counts=True)
    rng, wins = np.random.default_rng(0), np.zeros(len(distinct))
    if not stds.any():
        return argmax_probabilities(rows @ fit[:, -1])
    for _ in range(20):
        thetas = fit[:, -1] + (rng.standard_normal((500, len(stds))) * stds) @ fit[:, :-1].T
        wins += np.bincount((thetas @ distinct.T).argmax(axis=1), minlength=len(distinct))
    return np.asarray((wins / copies / 10_000)[which.ravel()])


def chance_of_highest_beta(alpha: Floats, beta: Floats) -> Floats:
    """The same for Beta draws."""
    from scipy import special

    def log_cdfs(logits: Floats) -> Floats:
        # From the nearer end, so that a density that piles up at 1 stays resolved.
        a, b, high = alpha[:, None], beta[:, None], logits > 0
        tails = special.betainc(
            np.where(high, b, a), np.where(high, a, b), special.expit(-np.abs(logits))
        )
        with np.errstate(divide="ignore"):
            return np.maximum(np.where(high, np.log1p(-tails), np.log(tails)), -700.0)

    return _by_narrow_steps(log_cdfs, np.sinh(np.linspace(-7.2, 7.2, 25)))


def chance_of_highest_t(means: Floats, scales: Floats, freedoms: Floats) -> Floats:
    """The same for draws of mean + scale·t, where t is Student's with these degrees of freedom."""
    from scipy import special

    if np.isinf(means).any() or not scales.all():
        return argmax_probabilities(means)
    leader = means.argmax()

    def log_cdfs(y: Floats) -> Floats:
        t = (means[leader] - means[:, None] + scales[leader] * y) / scales[:, None]
        return np.asarray(np.log(np.maximum(special.stdtr(freedoms[:, None], t), 1e-300)))

    reach = math.asinh(100 * scales.max() / scales[leader])
    return _by_narrow_steps(log_cdfs, np.sinh(np.linspace(-4, reach, 15)))


def _by_narrow_steps(log_cdfs: Callable[[Floats], Floats], points: Floats) -> Floats:
    """Return the chances to about 10⁻⁴, from each arm's ln F at points that span the draws.

    Points are added until each step holds little of the distribution of the highest draw,
    G = ∏ F_b. Since dG/G is Σ dF_b/F_b, an arm's part of a step is its part of the rise of ln G.
    """
    logs = log_cdfs(points)
    for _ in range(60):
        rises = np.diff(np.arcsin(np.exp(logs.sum(axis=0) / 2)))
        parts = np.minimum(np.ceil(rises / _STEP), 8).astype(int)
        wide = np.flatnonzero(parts > 1)
        if len(wide) == 0:
            break
        more = np.concatenate(
            [np.linspace(points[i], points[i + 1], parts[i] + 1)[1:-1] for i in wide]
        )
        order = np.argsort(points := np.concatenate([points, more]))
        points, logs = points[order], np.concatenate([logs, log_cdfs(more)], axis=1)[:, order]
    logs = np.column_stack([logs, np.zeros(len(logs))])
    rises = np.maximum(np.diff(logs), 0)
    chances = rises / np.maximum(rises.sum(axis=0), 1e-300) @ np.diff(np.exp(logs.sum(axis=0)))
    return np.asarray(chances / chances.sum())
