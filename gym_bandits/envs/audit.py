"""Whether the rewards of a user's model average to its means. If not, every regret is false.

An audit is an array with two rows for each arm, since errors at low and at high means might
cancel: one for its pulls below the average of all means, and one for those above. Its last row
counts the changes of the means.
"""

import math
from typing import NamedTuple

import numpy as np

from bandit_common import checks
from bandit_common.arrays import Floats

PULLS, MEANS, SURPRISES, SQUARES, HIGHEST, LOWEST = range(6)

_MOST_ARMS = 1_000  # more than these share rows
_PLAIN = 6  # standard errors
_FEWEST = 20  # noisy rewards; fewer may lie close together by luck
_UNSEEN = 30  # so many large rewards do not all go unseen
_FAR = 25  # standard deviations; exponential rewards reach about 20


class Reach(NamedTuple):
    """What is known of a model's rewards beyond those of the runs."""

    stated: tuple[float, float]  # its reward_range
    probed: tuple[float, float]  # the extremes of a trial that forced rare events
    is_noisy: bool


def blank(k: int) -> Floats:
    audit = np.zeros((2 * min(k, _MOST_ARMS) + 1 if k else 0, 6))
    audit[:, HIGHEST], audit[:, LOWEST] = -math.inf, math.inf
    return audit


def average(means: Floats) -> float:
    total = 0.0
    for arm in range(len(means)):
        total += means[arm]
    return float(total) / len(means)


def note(audit: Floats, arm: int, mean: float, is_high: bool, reward: float) -> None:
    row, surprise = 2 * (arm % _MOST_ARMS) + int(is_high), reward - mean
    audit[row, PULLS] += 1
    audit[row, MEANS] += mean
    audit[row, SURPRISES] += surprise
    audit[row, SQUARES] += surprise * surprise
    if reward > audit[row, HIGHEST]:
        audit[row, HIGHEST] = reward
    if reward < audit[row, LOWEST]:
        audit[row, LOWEST] = reward


def note_change(audit: Floats) -> None:
    audit[len(audit) - 1, PULLS] += 1


def saw_changes(audit: Floats) -> bool:
    return len(audit) > 0 and bool(audit[-1, PULLS] > 0)


def add(total: Floats, audit: Floats) -> None:
    for row in range(len(total)):
        if audit[row, PULLS] > 0:
            for column in range(HIGHEST):
                total[row, column] += audit[row, column]
            total[row, HIGHEST] = max(total[row, HIGHEST], audit[row, HIGHEST])
            total[row, LOWEST] = min(total[row, LOWEST], audit[row, LOWEST])


def check(audit: Floats, reach: Reach, name: str) -> None:
    """Refuse rewards that neither chance nor rare rewards, unseen so far, can reconcile."""
    seen = audit[:-1, LOWEST].min(initial=math.inf), audit[:-1, HIGHEST].max(initial=-math.inf)
    for row, (pulls, means, surprises, squares, highest, lowest) in enumerate(audit[:-1].tolist()):
        if pulls < (_FEWEST if reach.is_noisy else 2):
            continue
        paid, side = (means + surprises) / pulls, int(surprises < 0)  # 1: the rewards fall short
        spread = math.sqrt(max(0.0, squares / pulls - (surprises / pulls) ** 2))
        tail = abs((lowest, highest)[side] - paid)
        if abs(reach.stated[side]) < checks.LARGEST:
            unseen = abs(reach.stated[side] - paid)
        elif highest == lowest or spread == 0:
            unseen = math.inf if reach.is_noisy else 0.0
        elif (reach.probed[side] - seen[side]) * (2 * side - 1) > _FAR * spread:
            unseen = math.inf
        else:  # the heavier the tail that was seen, the more may lie beyond it
            unseen = tail * max(1.0, min(tail / (4 * spread), 1e9) ** 2)
        chance = _PLAIN * spread * math.sqrt(pulls) + 1e-6 * abs(means) + 1e-15 * pulls
        if abs(surprises) > chance + _UNSEEN * (unseen if reach.is_noisy else 0.0):
            raise ValueError(
                f"{pulls:,.0f} rewards from arm {row // 2} of {name} average {paid:.4g}, but its "
                f"means average {means / pulls:.4g}, so every regret would be false. Make pull "
                "average self.means[arm]; if very rare rewards make up the gap, set reward_range"
            )
