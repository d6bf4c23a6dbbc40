"""From an agent's passes over a log to its score and a 95% interval."""

import math
from typing import Any

import numpy as np
from scipy import stats

from gym_bandits.data import posteriors
from gym_bandits.data.table import Table

Passes = dict[str, Any]  # each column of `ReplayTracker`, with a value for each pass


def stops_early(passes: Passes) -> bool:
    """Say whether, in every pass, the agent keeps to one arm after the first tenth."""
    return bool((passes["last_switch"] < passes["events_used"] / 10).all())


class Scorer:
    """Scores are in the table's own units, even where lower is better."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.variance = float(table.rewards.var())
        self.least = 0.0 if table.rewards.min() >= 0 else -math.inf
        self.large = self.unseen = 0.0
        if not table.binary:
            self.large = posteriors.large_deviation(
                table.rewards - table.totals.means[0][table.arms]
            )
            self.unseen = posteriors.unseen_reward(table.rewards, self.large, len(table.names))

    def score(self, in_order: Passes, shuffled: Passes) -> dict[str, float]:
        """All passes in order share the log's luck, which can decide a greedy agent's whole run.

        Passes over the shuffled log average that luck out. The interval holds the one about the
        mean of each kind.
        """
        mean, low, high = self._one_pass(in_order)
        centre, below, above = self._one_pass(shuffled)
        means = shuffled["mean_reward"]
        doubt = stats.t.ppf(0.975, len(means) - 1) * means.std(ddof=1) / math.sqrt(len(means))
        # An agent that stops exploring may settle on a poor arm more rarely than the passes show.
        settles = np.mean(
            (shuffled["last_switch"] > 0) & (shuffled["last_switch"] < shuffled["events_used"] / 2)
        )
        arms = self.table.totals.means[0]
        worst = (arms.max() if self.table.lower_is_better else arms.min()) - centre
        unseen = 3 / len(means) * worst if settles > 0.9 else 0.0
        below = centre - math.hypot(centre - below, doubt, min(unseen, 0))
        above = centre + math.hypot(above - centre, doubt, max(unseen, 0))
        return {
            "mean_reward": mean,
            "low": max(min(low, below), self.least),
            "high": min(max(high, above), 1 if self.table.binary else math.inf),
            "events_used": float(in_order["events_used"].mean()),
        }

    def _one_pass(self, passes: Passes) -> tuple[float, float, float]:
        """Return the passes' mean, and the interval that the rewards of one pass give it."""
        used = passes["events_used"]
        if not used.any():
            raise ValueError(f"{self.table.source}: no event of the log matched an agent's choice")
        n = float(used.mean())
        mean = float(self.table.as_rewards(used @ passes["mean_reward"] / used.sum()))
        if self.table.binary:  # Wilson's interval, which holds with few successes or none
            z = float(stats.norm.ppf(0.975))
            centre = (n * mean + z * z / 2) / (n + z * z)
            reach = z * math.sqrt(max(0.0, n * mean * (1 - mean)) + z * z / 4) / (n + z * z)
            low, high = centre - reach, centre + reach
        else:
            squares = passes["squared_deviations"].mean() + self.variance
            ends = posteriors.interval_of_means(max(n, 1), mean, squares, self.large, self.unseen)
            low, high = map(float, ends)
        return mean, min(low, mean), max(high, mean)
