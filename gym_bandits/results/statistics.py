"""95% intervals, and the ranks that they support."""

import math
from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from bandit_agents.numerics.selection import Floats

Spread = TypeVar("Spread", float, Floats)


class Estimate(NamedTuple):
    """A mean, and the half-width of its 95% interval, which is None for a single run."""

    mean: float
    ci: float | None

    @property
    def tie(self) -> bool:
        """For a difference: whether the data leave its sign open."""
        return self.ci is None or abs(self.mean) <= self.ci


def half_width(deviation: Spread, n: int) -> Spread | None:
    """Return Student's t interval for the mean of n values with this standard deviation."""
    from scipy.special import stdtrit

    return deviation * (float(stdtrit(n - 1, 0.975)) / math.sqrt(n)) if n > 1 else None


def estimate(values: Floats) -> Estimate:
    n = len(values)
    return Estimate(float(values.mean()), half_width(float(values.std(ddof=n > 1)), n))


def columns(name: str, value: Estimate) -> dict[str, float | None]:
    return {name: value.mean, f"{name}_ci": value.ci}


def quantiles(name: str, values: Floats) -> dict[str, float]:
    names = (f"{name}_p5", f"{name}_median", f"{name}_p95")
    return dict(zip(names, np.quantile(values, [0.05, 0.5, 0.95]).tolist(), strict=True))


def share_interval(happened: NDArray[np.bool_]) -> tuple[float, float]:
    """Return Clopper and Pearson's 95% interval, which holds with few cases or none."""
    from scipy.special import betaincinv

    some, rest = int(happened.sum()), int((~happened).sum())
    low = float(betaincinv(some, rest + 1, 0.025)) if some else 0.0
    return low, float(betaincinv(some + 1, rest, 0.975)) if rest else 1.0


def ranked_rows(losses: Mapping[str, Floats]) -> list[dict[str, Any]]:
    """Return each label's `rank`, and whether it is `tied`, from the lowest mean loss.

    The best agent shares its rank with each whose paired difference from it is a tie, whatever
    lies between them. The rest are ranked likewise.
    """
    ranks: dict[str, int] = {}
    left = sorted(losses, key=lambda label: losses[label].mean())
    while left:
        leader, *others = left
        tied = [label for label in others if estimate(losses[label] - losses[leader]).tie]
        ranks |= dict.fromkeys([leader, *tied], len(ranks) + 1)
        left = [label for label in others if label not in ranks]
    shared = Counter(ranks.values())
    return [{"rank": n, "tied": shared[n] > 1, "label": label} for label, n in ranks.items()]
