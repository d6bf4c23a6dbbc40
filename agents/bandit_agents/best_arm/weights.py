"""The shares of the pulls that tell the best arm soonest: w* of Garivier & Kaufmann, COLT 2016.

A transportation cost says how strongly the rewards so far deny that a rival beats an arm by ε.
w* maximises the least of those from the best arm to a rival. For Gaussian arms,
1/cost = p/w_best + q/w_rival with fixed p and q, which leaves one equation in one unknown. For
Bernoulli arms, p and q are fitted to the cost and its slopes at w, and w is solved for again,
until it stays put. It then meets the same conditions as the true maximum.
"""

import math

import numpy as np

from bandit_agents.numerics.divergence import divergence
from bandit_agents.numerics.selection import Floats

_LEAST_SHARE = 1e-12
# A smaller gap would take more pulls than floats can count, or vanish in the rounding of kl.
_LEAST_COST = 1e-280


def gaussian_cost(gap: float, variance: float) -> float:
    """Return gap²/(2·variance), for an estimated gap with that variance, or 0 if it is no lead."""
    if gap <= 0:
        return 0.0
    return gap * gap / (2 * variance) if variance > 0 else math.inf


def bernoulli_cost(n: float, mean: float, rival_n: float, rival: float, epsilon: float) -> float:
    """Return the least n·kl(mean, x) + rival_n·kl(rival, y) with y ≥ x + ε.

    >>> round(bernoulli_cost(10, 1.0, 10, 0.0, 0.0) / math.log(2), 6)
    20.0
    """
    if mean + epsilon <= rival:
        return 0.0
    if epsilon >= 1:
        return math.inf
    x = likeliest_tie(n, mean, rival_n, rival, epsilon)
    return n * divergence(mean, x) + rival_n * divergence(rival, min(1.0, x + epsilon))


def likeliest_tie(n: float, mean: float, rival_n: float, rival: float, epsilon: float) -> float:
    """Return the x at which `bernoulli_cost` is reached."""
    x = (n * mean + rival_n * (rival - epsilon)) / (n + rival_n)
    if epsilon == 0:
        return x
    # The cost is convex in x: Newton's method on its slope, inside a bracket.
    low, high = max(0.0, rival - epsilon), min(mean, 1 - epsilon)
    for _ in range(100):
        if not low < x < high:
            x = (low + high) / 2
        y = x + epsilon
        if high - low < 1e-15 or y >= 1:
            break
        x_variance, y_variance = x * (1 - x), y * (1 - y)
        x_score, y_score = (x - mean) / x_variance, (y - rival) / y_variance
        slope = n * x_score + rival_n * y_score
        curvature = n * (1 - x_score * (1 - 2 * x)) / x_variance
        curvature += rival_n * (1 - y_score * (1 - 2 * y)) / y_variance
        if abs(slope) <= 1e-7 * curvature * min(x, 1 - y):
            break
        low, high = (low, x) if slope > 0 else (x, high)
        if curvature > 0:
            x -= slope / curvature
    return x


def workspace(k: int) -> Floats:
    """Return the array that `optimal_weights` fills. Its rows are w, p and q."""
    return np.zeros((3, k))


def optimal_weights(
    means: Floats,
    best: int,
    bernoulli: bool,
    variances: Floats,
    epsilon: float,
    precision: float,
    out: Floats,
) -> float:
    """Fill `out[0]` with w*, and return T*. If a rival is too close to tell, return inf.

    >>> out = workspace(3)
    >>> round(optimal_weights(np.array([1.0, 0, 0]), 0, False, np.ones(3), 0, 1e-9, out), 4)
    11.6569
    >>> out[0].round(4).tolist()
    [0.4142, 0.2929, 0.2929]
    """
    w, p, q = out[0], out[1], out[2]
    k, mean, time = len(means), float(means[best]), 0.0
    w.fill(1 / k)
    if k == 1 or (bernoulli and epsilon >= 1):
        return 0.0
    for _ in range(200):
        for arm in range(k):
            rival, n, rival_n = float(means[arm]), float(w[best]), float(w[arm])
            if arm == best:
                p[arm] = q[arm] = 0.0
            elif bernoulli:
                x = likeliest_tie(n, mean, rival_n, rival, epsilon)
                own = n * max(0.0, divergence(mean, x))
                other = rival_n * max(0.0, divergence(rival, min(1.0, x + epsilon)))
                cost = own + other
                if mean + epsilon <= rival or not _LEAST_COST < cost < math.inf:
                    return math.inf
                p[arm], q[arm] = own / cost * n / cost, other / cost * rival_n / cost
            else:
                gap = mean - rival + epsilon
                if gap <= 0 or gap * gap <= _LEAST_COST * max(variances[best], variances[arm]):
                    return math.inf
                p[arm], q[arm] = 2 * variances[best] / gap / gap, 2 * variances[arm] / gap / gap
        previous, time = time, _solve(best, p, q, w)
        if not bernoulli or abs(time - previous) <= precision * time:
            break
    return time


def _solve(best: int, p: Floats, q: Floats, w: Floats) -> float:
    """Return the fewest pulls with p/n + q/rival_n ≤ 1 for each rival, and put their shares in w.

    The best arm's n is the root of Σ p·q/(n − p)² = 1. The sum's inverse square root is concave
    and almost straight, so Newton's method climbs to the root in a few steps.
    """
    n = 0.0
    for arm in range(len(w)):
        n = max(n, float(p[arm]) + math.sqrt(p[arm]) * math.sqrt(q[arm]))
    n = max(n * (1 + 1e-15), 1e-300)  # above each p, whatever the rounding
    for _ in range(50):
        total = fall = 0.0
        for arm in range(len(w)):
            room = n - float(p[arm])
            term = float(p[arm]) / room * (float(q[arm]) / room)
            total, fall = total + term, fall + term * (n / room)
        if total < 1 + 1e-9:
            break
        n *= 1 + total * (math.sqrt(total) - 1) / fall
    time = 0.0
    for arm in range(len(w)):
        w[arm] = n if arm == best else q[arm] / (1 - p[arm] / n)
        time += float(w[arm])
    for arm in range(len(w)):
        w[arm] = max(w[arm] / time, _LEAST_SHARE)
    return time
