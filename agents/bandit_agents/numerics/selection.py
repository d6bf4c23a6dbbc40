"""From rewards to an estimate, and from scores to a choice of arm."""

import math
import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bandit_common.arrays import all_of
from bandit_common.compiling import compiled_as

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]

_LOWEST = -sys.float_info.max
_FEW = 24  # up to here, a list is searched faster than an array


def moved_average(value: float, reward: float, n: int, step: float) -> float:
    """Return the estimate after its nth reward: by a constant `step`, or with 0 the average."""
    if step > 0:
        return value + step * (reward - value)
    return value + (reward - value) / n if n > 1 else reward


def random_below(n: int, rng: np.random.Generator) -> int:
    """Draw uniformly from 0 to n − 1, several times faster than `rng.integers`."""
    return int(rng.random() * n)


def _argmax_loop(scores: Floats, rng: np.random.Generator) -> int:
    if len(scores) == 0:
        raise ValueError("attempt to get argmax of an empty sequence")
    # No branch depends on which arm leads: that changes too often to predict.
    best = second = -math.inf
    leader = 0
    for arm in range(len(scores)):
        score = scores[arm]
        if score != score:
            raise ValueError("an arm's score is NaN")
        lower = best if best < score else score
        second = lower if lower > second else second
        leader = arm if score > best else leader
        best = score if score > best else best
    if second < best or len(scores) == 1:
        return leader
    ties = 0
    for arm in range(len(scores)):
        ties += scores[arm] == best
    skipped = random_below(ties, rng)
    seen = chosen = 0
    for arm in range(len(scores)):
        seen += scores[arm] == best
        chosen += seen <= skipped
    return chosen


def _last_leader_first(scores: Floats, rng: Any) -> int:
    """The compiled engine's generator remembers the last leader, and can confirm it quickly."""
    leader: int = rng._confirmed_leader(scores)
    if leader < 0:
        leader = _argmax_loop(scores, rng)
        rng._note_leader(leader)
    return leader


@compiled_as(_last_leader_first)
def argmax(scores: Floats, rng: np.random.Generator) -> int:
    """Return the arm with the highest score in an array or a list, breaking ties at random.

    >>> argmax([0.0, 2.0, 1.0], np.random.default_rng(0))
    1
    """
    if type(scores) is not np.ndarray:
        scores = np.asarray(scores)
    first = int(scores.argmax())
    if len(scores) <= _FEW:
        listed = scores.tolist()
        best = listed[first]
        is_alone = listed.count(best) == 1
    else:
        best = scores.item(first)
        is_alone = first + int(scores[::-1].argmax()) == len(scores) - 1
    if best != best:
        raise ValueError("an arm's score is NaN")
    if is_alone:
        return first
    tied = (scores == best).nonzero()[0]
    return int(tied[random_below(len(tied), rng)])


@compiled_as(_argmax_loop)
def argmax_afresh(scores: Floats, rng: np.random.Generator) -> int:
    """The same as `argmax`, and faster when compiled if the leader changes often."""
    return argmax(scores, rng)


def _restrict_by_loop(scores: Floats, available: Mask, room: Floats) -> Floats:
    for arm in range(len(room)):
        score = _LOWEST if scores[arm] < _LOWEST else scores[arm]
        room[arm] = score if available[arm] else -math.inf
    return room


@compiled_as(_restrict_by_loop)
def restricted(scores: Floats, available: Mask, room: Floats) -> Floats:
    """Return scores in which the unavailable arms, and no others, have −∞."""
    return np.where(available, np.maximum(scores, _LOWEST), -math.inf)


def rounded(scores: Floats) -> Floats:
    """Round scores of size about 1 in place, so that the order of BLAS's sums breaks no tie."""
    for arm in all_of(len(scores)):
        scores[arm] = np.rint(scores[arm] * 2.0**24) / 2.0**24
    return scores


def top_arms(scores: Floats, slate: Ints, rng: np.random.Generator) -> None:
    """Fill the slate with the highest of `restricted` scores, which it uses up."""
    for place in range(len(slate)):
        slate[place] = argmax_afresh(scores, rng)
        scores[slate[place]] = -math.inf


def _any_by_loop(available: Mask, rng: np.random.Generator) -> int:
    count = seen = chosen = 0
    for arm in range(len(available)):
        count += int(available[arm])
    skipped = random_below(count, rng)
    for arm in range(len(available)):
        seen += int(available[arm])
        chosen += seen <= skipped
    return chosen


@compiled_as(_any_by_loop)
def any_available(available: Mask, rng: np.random.Generator) -> int:
    arms = available.nonzero()[0]
    return int(arms[random_below(len(arms), rng)])


def _upcoming(rng: Any) -> float:
    return float(rng._upcoming())  # only the compiled engine's generator has this


@compiled_as(_upcoming)
def peek(rng: np.random.Generator) -> float:
    """Return what `rng.random()` will return next."""
    state = rng.bit_generator.state
    upcoming = rng.random()
    rng.bit_generator.state = state
    return upcoming


def argmax_without_drawing(scores: Floats, rng: np.random.Generator) -> int:
    """Return the arm with the highest score. Ties break at random, but `rng` does not move."""
    best, ties = -math.inf, 0
    for score in scores:
        if score > best:
            best, ties = score, 0
        if score == best:
            ties += 1
    skipped = int(peek(rng) * ties)
    for arm in range(len(scores)):
        if scores[arm] == best:
            if skipped == 0:
                return arm
            skipped -= 1
    raise ValueError("an arm's score is NaN")


def argmax_probabilities(scores: Floats) -> Floats:
    """Return the chance that `argmax` picks each arm."""
    if np.isnan(scores).any():
        raise ValueError("an arm's score is NaN")
    tied = scores == scores.max()
    return np.asarray(tied / tied.sum())


def softmax(scores: Floats, temperature: float, out: Floats) -> Floats:
    """Fill `out` with probabilities proportional to exp(score / temperature)."""
    top = -math.inf  # subtracted so that no exponential overflows
    for arm in range(len(scores)):
        top = max(top, scores[arm])
    total = 0.0
    for arm in range(len(scores)):
        out[arm] = math.exp((scores[arm] - top) / temperature)
        total += out[arm]
    for arm in range(len(scores)):
        out[arm] /= total
    return out


def renormalise(chances: Floats, available: Mask) -> None:
    """Give the chances of the unavailable arms to the others, in proportion."""
    total = 0.0
    for arm in range(len(chances)):
        chances[arm] = chances[arm] if available[arm] else 0.0
        total += chances[arm]
    if total == 0:
        raise ValueError(
            "arm_chances gives no chance to any available arm; let it read self.available"
        )
    for arm in range(len(chances)):
        chances[arm] /= total


def sample(probabilities: Floats, rng: np.random.Generator) -> int:
    """Draw an arm with the given probabilities."""
    left, last = rng.random(), len(probabilities) - 1
    for arm in range(last):
        left -= probabilities[arm]
        if left < 0:
            return arm
    while last > 0 and probabilities[last] == 0:  # what rounding left over
        last -= 1
    return last
