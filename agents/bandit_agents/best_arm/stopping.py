"""When the best arm is known: Chernoff's generalised likelihood-ratio test, and its lower bound.

Garivier & Kaufmann, COLT 2016. All but `characteristic_time` compile.
"""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bandit_agents.best_arm.weights import bernoulli_cost, gaussian_cost, optimal_weights, workspace
from bandit_agents.numerics.selection import Floats

Counts = NDArray[np.int64]


def leader_of(counts: Counts, means: Floats) -> int:
    """Return the tried arm with the highest mean, and of several, the most tried."""
    leader = 0
    for arm in range(1, len(counts)):
        ahead = means[arm] > means[leader] or counts[leader] == 0
        surer = means[arm] == means[leader] and counts[arm] > counts[leader]
        if counts[arm] > 0 and (ahead or surer):
            leader = arm
    return leader


def evidence(
    counts: Counts,
    means: Floats,
    leader: int,
    rival: int,
    bernoulli: bool,
    variances: Floats,
    epsilon: float,
) -> float:
    """Return the log likelihood ratio against "the rival beats the leader by ε or more"."""
    n, rival_n = int(counts[leader]), int(counts[rival])
    if n == 0 or rival_n == 0:
        return 0.0
    mean, rival_mean = float(means[leader]), float(means[rival])
    if bernoulli:
        return bernoulli_cost(n, mean, rival_n, rival_mean, epsilon)
    variance = float(variances[leader]) / n + float(variances[rival]) / rival_n
    return gaussian_cost(mean - rival_mean + epsilon, variance)


def heuristic_threshold(t: int, delta: float) -> float:
    """Return ln((ln t + 1)/δ), which the papers' experiments use. It has no guarantee."""
    return math.log((math.log(t) + 1) / delta)


def proven_threshold(n: int, rival_n: int, k: int, delta: float, bernoulli: bool) -> float:
    """Return a level that false evidence on a pair ever passes with probability ≤ δ/(k − 1).

    Evidence against the truth is at most the log ratio of the pair's highest likelihood to its
    true one. Put a mixture over the means in place of the highest, and the ratio is a martingale
    under any sampling rule, which passes (k − 1)/δ that rarely. The rest is the price of the swap:

    - Bernoulli: the Beta(½, ½) mixture is within a factor 2√n of the highest likelihood. This is
      Theorem 10 of Garivier & Kaufmann, ln(2t(k − 1)/δ), before 4√(n·rival_n) is rounded up to 2t.
    - Gaussian: the normal mixture, which gives Theorem 1 of Abbasi-Yadkori, Pál & Szepesvári,
      NeurIPS 2011, here in two dimensions. A wide prior suits an arm with few pulls and a narrow
      one suits many, so each gets half of δ and the lower level counts.
    """
    odds = (k - 1) / delta
    if bernoulli:
        return math.log(odds * 4 * math.sqrt(float(n) * rival_n))
    wide, narrow = _normal_mixture(n, rival_n, 0.25, odds), _normal_mixture(n, rival_n, 16.0, odds)
    return min(wide, narrow)


def _normal_mixture(n: int, rival_n: int, prior_pulls: float, odds: float) -> float:
    volume = math.sqrt((1 + n / prior_pulls) * (1 + rival_n / prior_pulls))
    return (1 + prior_pulls / min(n, rival_n)) * math.log(2 * odds * volume)


def winner(
    counts: Counts,
    means: Floats,
    bernoulli: bool,
    variances: Floats,
    epsilon: float,
    delta: float,
    proven: bool,
) -> int:
    """Return the leader if the evidence against each rival passes the threshold, or else −1.

    `variances` holds each arm's noise variance, and is not read for Bernoulli arms.

    >>> counts, means = np.array([100, 100]), np.array([0.3, 0.7])
    >>> [winner(n, means, True, np.ones(2), 0.0, 0.1, True) for n in (counts // 10, counts)]
    [-1, 1]
    """
    k, leader = len(counts), leader_of(counts, means)
    t, closest = 0, leader
    for arm in range(k):
        if counts[arm] == 0:
            return -1
        t += int(counts[arm])
        if arm != leader and (closest == leader or means[arm] > means[closest]):
            closest = arm
    # The runner-up goes first, since it nearly always ends the test.
    for offset in range(k):
        rival = closest + offset if closest + offset < k else closest + offset - k
        if rival == leader:
            continue
        if proven:
            level = proven_threshold(int(counts[leader]), int(counts[rival]), k, delta, bernoulli)
        else:
            level = heuristic_threshold(t, delta)
        if not evidence(counts, means, leader, rival, bernoulli, variances, epsilon) > level:
            return -1
    return leader


def characteristic_time(
    means: ArrayLike, rewards: str, noise_std: ArrayLike | None, epsilon: float = 0.0
) -> float:
    """Return T*: a rule that errs with probability ≤ δ needs T*·kl(δ, 1 − δ) pulls on average.

    Where several arms are within ε of the best, that bound holds only as δ → 0. `noise_std` is one
    number or one for each arm, and is not read unless `rewards` is "gaussian".

    >>> round(characteristic_time([0.5, 0.45, 0.43, 0.4], "bernoulli", None), 2)
    989.79
    """
    arms, bernoulli = np.asarray(means, dtype=np.float64), rewards != "gaussian"
    variances = np.ones(len(arms))
    if not bernoulli:
        variances *= np.square(np.asarray(noise_std, dtype=np.float64))
    answers = [int(arms.argmax())]
    if variances.min() < variances.max():  # a quieter arm within ε may be quicker to prove
        answers += np.flatnonzero(arms + epsilon > arms.max()).tolist()
    out = workspace(len(arms))
    return min(optimal_weights(arms, a, bernoulli, variances, epsilon, 1e-10, out) for a in answers)
