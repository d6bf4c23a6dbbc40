"""How boldly to explore, and how fast to forget. `scripts/auto_search.py` chose the constants."""

import math

import numpy as np

from bandit_agents.numerics.scaling import LATEST
from bandit_agents.numerics.selection import Floats
from bandit_common.arrays import all_of, total

UNTOLD_JUMPS = {False: 0.0, None: 0.3, True: 3.0}  # to expect in a run, by `changes`
SHARED_OPTIMISM = 0.3  # where one model serves all arms, since any pull then teaches about all
_STARVED = 4.0  # times the least variance, from where an arm counts as passed over
BOOST = 0.8  # of z², for each factor of e beyond that
_LATE_SHARE = 0.05  # of the rewards under way, which are taken to bear on one arm
_FASTEST_FADE, _LONGEST_WALK = 0.5, 1e3  # beyond which nothing can be learned anyway


def bonuses(variances: Floats, least: float, boost: float, left: float) -> Floats:
    """Return z standard deviations for each arm, where z is `least` for the best known.

    It grows without bound for an arm that is passed over, so that a few unlucky rewards do not rule
    it out. `left` is the share of the run that is still to come.
    """
    starved, found = _STARVED * variances.min(), np.zeros(len(variances))
    for arm in all_of(len(variances)):
        neglect = boost * math.sqrt(left) * np.log(np.maximum(variances[arm] / starved, 1.0))
        found[arm] = np.sqrt(variances[arm] * (least * least + neglect))
    return found


def wildness(square: float, n: int) -> float:
    """Return what divides the optimism in a context of n features whose squares add up so.

    Far from the centre, a wrong pull costs more than it teaches about the usual contexts.
    """
    return max(square / (2 * n), 1.0)


def jitters(variances: Floats, information: float, rewards: float, n: int) -> Floats:
    """Return how far each prediction may move when the rewards under way arrive.

    Adding that much noise spreads a batch over the arms that are in doubt.
    """
    found = np.zeros(len(variances))
    for arm in all_of(len(variances)):
        coming = _LATE_SHARE * rewards / n * variances[arm] * information
        found[arm] = np.sqrt(variances[arm] * coming / (coming + 1))
    return found


def untold_rate(jumps: float, steps: int) -> float:
    """Spread jumps over a run, which counts as longer: a short one has no time to learn again."""
    return jumps / (steps + 100)


def walk(drift_std: float, units: Floats, sizes: Floats) -> float:
    """Return how far a mean moves in a step: the weights' drift, times the root of mean |x|²."""
    square = 0.0
    for j in all_of(len(sizes)):
        centre, gain = units[0, j], units[1, j]
        square += total(centre * centre + sizes[j] / (gain * gain + (gain == 0)))
    return min(drift_std * math.sqrt(square), _LONGEST_WALK)


def fade(moved: float, gained: float, n: int) -> float:
    """Return the rate at which old rows lose weight, as in a Kalman filter that has settled.

    In each step, a mean moves by the variance `moved`, and its n weights gain this information.
    """
    return min(math.sqrt(moved * gained / n), _FASTEST_FADE)


def steps_to_review(seen: int, fade: float) -> int:
    """Wait for a quarter more rows, but not past the sample, or until an eighth has faded."""
    return min(min(1 + seen // 4, LATEST), 4 + int(1 / 8 / max(fade, 1e-9)))
