"""Arms that pay what real arms once paid."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bandit_common import checks
from bandit_common.arrays import Floats
from gym_bandits.envs.arms import Arms

_ALL, _LOW, _HIGH = range(3)


class RecordedArms(Arms):
    """A pull returns one of the arm's recorded rewards, drawn with replacement.

    `rewards` holds the first arm's `sizes[0]` rewards, then the second arm's, and so on. To reach
    another mean, a share of the pulls comes from the arm's low rewards alone, or its high ones.
    That mean is in `means`, or in a row of `truths` that each problem draws.
    """

    def __init__(
        self,
        k: int | None,
        means: ArrayLike | None,
        rewards: ArrayLike,
        sizes: ArrayLike,
        truths: ArrayLike | None = None,
    ) -> None:
        paid = checks.array("rewards", rewards, *self.reward_range)
        counts = checks.array("sizes", sizes, 1, len(paid)).astype(np.int64)
        if counts.sum() != len(paid) or (means is not None and truths is not None):
            raise ValueError("sizes must add up to the rewards, and means do not go with truths")
        tilted = means is not None or truths is not None
        self.rewards, self.starts, self.sizes, self.averages = _parts(paid, counts, tilted)
        wanted = self.averages[:, _ALL] if means is None else checks.array("means", means)
        rows = wanted[None] if truths is None else checks.array("truths", truths, dimensions=2)
        if rows.shape[1] != len(counts):
            raise ValueError(f"{rows.shape[1]} means do not match the {len(counts)} sizes")
        self.truths = rows.clip(self.averages.min(axis=1), self.averages.max(axis=1))
        for shared in (self.rewards, self.truths):
            shared.flags.writeable = False
        super().__init__(
            len(counts) if k is None else k, self.truths[0] if truths is None else None
        )
        self.row = 0
        self.reward_range = (float(paid.min()), float(paid.max()))
        self.spread = float(paid.std())
        self.binary = truths is not None and bool(((paid == 0) | (paid == 1)).all())

    def draw_problem(self) -> None:
        self.row = int(self.rng.random() * len(self.truths))

    def draw_mean(self, arm: int) -> float:
        return float(self.truths[self.row, arm])

    def pull(self, arm: int, noise: np.random.Generator) -> float:
        luck, part = noise.random(), _ALL
        shift = self.means[arm] - self.averages[arm, _ALL]
        if shift != 0:
            side = _HIGH if shift > 0 else _LOW
            share = shift / (self.averages[arm, side] - self.averages[arm, _ALL])
            if luck < share:
                luck, part = luck / share, side
            else:
                luck = (luck - share) / (1 - share)
        size = self.sizes[arm, part]
        return float(self.rewards[self.starts[arm, part] + min(int(luck * size), size - 1)])

    def facts(self, horizon: int) -> dict[str, Any]:
        if self.binary:
            return {"rewards": "bernoulli", "noise_std": 0.5}
        # Only the scale of all rewards together, which says nothing of which arm is best.
        noise = {"noise_std": self.spread, "pooled_noise": True}
        return {"rewards": "gaussian", "prior_std": None} | noise

    def noise_by_arm(self) -> tuple[Floats, Floats]:
        """Return each arm's standard deviation, and the furthest that a reward is from its mean.

        Where the means are drawn, these hold for the average draw.
        """
        deviations, reaches = np.zeros((2, self.k))
        for arm, mean in enumerate(self.truths.mean(axis=0)):
            shift = mean - self.averages[arm, _ALL]
            side = _ALL if shift == 0 else _HIGH if shift > 0 else _LOW
            share = shift and shift / (self.averages[arm, side] - self.averages[arm, _ALL])
            own, other = (self._part(arm, part) - mean for part in (_ALL, side))
            deviations[arm] = np.sqrt((1 - share) * np.mean(own**2) + share * np.mean(other**2))
            reaches[arm] = max(np.abs(own).max(), np.abs(other).max())
        return deviations, reaches

    def _part(self, arm: int, part: int) -> Floats:
        return self.rewards[self.starts[arm, part] :][: self.sizes[arm, part]]


def _parts(paid: Floats, counts: Any, tilted: bool) -> tuple[Floats, Any, Any, Floats]:
    """Return the rewards, and by arm and part, where they start, their number and their mean.

    An arm whose rewards are all equal borrows the lowest and the highest of all arms'.
    """
    starts = counts.cumsum() - counts
    averages = np.add.reduceat(paid, starts) / counts
    firsts, sizes, means = (np.repeat(each[:, None], 3, 1) for each in (starts, counts, averages))
    if not tilted:
        return paid, firsts, sizes, means
    rewards = np.concatenate([paid, [paid.min(), paid.max()]])
    for arm, (start, count) in enumerate(zip(starts, counts, strict=True)):
        own = rewards[start : start + count]
        own.sort()
        low = int(own.searchsorted(averages[arm], "right"))
        if own[0] < own[-1] and 0 < low < count:
            firsts[arm, _HIGH], sizes[arm, 1:] = start + low, (low, count - low)
            means[arm, 1:] = own[:low].mean(), own[low:].mean()
        else:
            firsts[arm, 1:], sizes[arm, 1:] = (len(paid), len(paid) + 1), 1
            means[arm, 1:] = rewards[-2:]
    return rewards, firsts, sizes, means
