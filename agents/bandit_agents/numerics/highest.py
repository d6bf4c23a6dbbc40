"""The chance that each arm has the highest of some normal or Beta draws."""

import math
from collections.abc import Callable

import numpy as np

from bandit_agents.numerics.selection import Floats, Mask, argmax_probabilities

_BETA_STEP = 0.02  # in arcsin √G, which gives the tails finer steps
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
    # Measuring from the arm with the highest floor keeps narrow densities resolved.
    means = means - means[np.argmax(means - _REACH * stds)]
    floor, ceilings = (means - _REACH * stds).max(), means + _REACH * stds
    fixed, live = (stds == 0) & (means == floor), (stds > 0) & (ceilings > floor)
    means, stds, ceilings = means[live, None], stds[live, None], ceilings[live]
    chances = np.zeros(len(live))
    if fixed.any():
        chances[fixed] = _normal_cdf((floor - means) / stds).prod() / fixed.sum()
    nodes, weights = np.polynomial.legendre.leggauss(10)
    start = floor
    while (ceilings > start).any():
        width = stds[ceilings > start].min()
        z = (start + width * (nodes + 1) / 2 - means) / stds
        below = _normal_cdf(z)
        densities = np.exp(-z * z / 2) / (stds * math.sqrt(2 * math.pi))
        chances[live] += (densities * (below.prod(axis=0) / below)) @ weights * width / 2
        start += width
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


def _normal_cdf(z: Floats) -> Floats:
    return np.reshape([math.erfc(v) / 2 for v in (-z / math.sqrt(2)).ravel().tolist()], z.shape)


def chance_of_highest_beta(alpha: Floats, beta: Floats) -> Floats:
    """The same for Beta draws, to about 10⁻⁴, by a sum over narrow steps of y.

    Each step holds little of the distribution of the highest draw, G = ∏ F_b. Since dG/G is
    Σ dF_b/F_b, an arm's part of a step is its part of the rise of ln G.
    """
    from scipy import special

    def log_cdfs(logits: Floats) -> Floats:
        # From the nearer end, so that a density that piles up at 1 stays resolved.
        a, b, high = alpha[:, None], beta[:, None], logits > 0
        tails = special.betainc(
            np.where(high, b, a), np.where(high, a, b), special.expit(-np.abs(logits))
        )
        with np.errstate(divide="ignore"):
            return np.maximum(np.where(high, np.log1p(-tails), np.log(tails)), -700.0)

    logits = np.sinh(np.linspace(-7.2, 7.2, 25))
    logs = log_cdfs(logits)
    for _ in range(60):
        rises = np.diff(np.arcsin(np.exp(logs.sum(axis=0) / 2)))
        parts = np.minimum(np.ceil(rises / _BETA_STEP), 8).astype(int)
        wide = np.flatnonzero(parts > 1)
        if len(wide) == 0:
            break
        more = np.concatenate(
            [np.linspace(logits[i], logits[i + 1], parts[i] + 1)[1:-1] for i in wide]
        )
        order = np.argsort(logits := np.concatenate([logits, more]))
        logits, logs = logits[order], np.concatenate([logs, log_cdfs(more)], axis=1)[:, order]
    logs = np.column_stack([logs, np.zeros(len(alpha))])
    rises = np.maximum(np.diff(logs), 0)
    chances = rises / np.maximum(rises.sum(axis=0), 1e-300) @ np.diff(np.exp(logs.sum(axis=0)))
    return np.asarray(chances / chances.sum())
