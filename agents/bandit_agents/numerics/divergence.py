"""The Kullback–Leibler divergence between Bernoulli distributions, and its inverse."""

import math

_HALF = 0.5 + 1e-6  # since the rounding of a running sum may take a rate past an end


def kl(p: float, q: float) -> float:
    """Return p·ln(p/q) + (1 − p)·ln((1 − p)/(1 − q)), the divergence between two rates.

    It is exact at the ends, where 0·ln 0 is 0.

    >>> round(kl(0.5, 0.9), 4)
    0.5108
    """
    if not (abs(p - 0.5) < _HALF and abs(q - 0.5) < _HALF):
        raise ValueError(f"kl takes two numbers from 0 to 1, not {p} and {q}")
    return divergence(p, q)


def divergence(p: float, q: float) -> float:
    """The same without the check, for our own agents."""
    if q < 1e-300 or q >= 1:
        return 0.0 if abs(p - q) < 1e-300 else math.inf
    successes = p * math.log(p / q) if p > 0 else 0.0
    failures = (1 - p) * math.log((1 - p) / (1 - q)) if p < 1 else 0.0
    return successes + failures


def kl_upper_bound(p: float, radius: float) -> float:
    """Return the largest q with kl(p, q) ≤ radius.

    >>> round(kl_upper_bound(0.0, math.log(100) / 10), 4)
    0.369
    """
    if radius <= 0 or p >= 1:
        return p
    # kl is convex in q, so Newton's method falls straight to the root from any upper bound.
    # These two come from kl ≥ (q − p)²/2q and kl ≥ p·ln p + (1 − p)·ln((1 − p)/(1 − q)).
    q = p + radius + math.sqrt(radius * (radius + 2 * p))
    if q > 0.5:
        p_log_p = p * math.log(p) if p > 0 else 0.0
        q = min(q, 1 - (1 - p) * math.exp((p_log_p - radius) / (1 - p)))
    for _ in range(50):
        if not p < q < 1:
            break
        excess = divergence(p, q) - radius
        if excess < 1e-15:
            break
        q -= excess * q * (1 - q) / (q - p)
        if excess < 1e-4 * radius:  # the error squares at each step
            break
    return q
