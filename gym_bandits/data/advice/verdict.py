"""Naming a winner by a test that stays valid however often one looks.

For two arms, the likelihood ratio of "the first is ahead" to "they are equal", averaged over
sizes of the lead, is a martingale when they are equal. By Ville's inequality it then ever
reaches k/α with a chance of at most α/k. A winner must reach that against every other arm, and
an arm that is not the best would have to reach it against the best: at most k such events.
"""

from typing import NamedTuple

import numpy as np
from scipy import special, stats

from bandit_agents.numerics.selection import Floats
from gym_bandits.data.advice.beliefs import Beliefs
from gym_bandits.data.reading.rows import listed
from gym_bandits.data.table import Cells, ratio

FALSE_WINNERS = 0.05

_LEADS = np.array([0.003, 0.01, 0.03, 0.1, 0.3, 1.0])  # in standard deviations of one reward


class Verdict(NamedTuple):
    winner: str | None
    sentence: str


def verdict(beliefs: Beliefs) -> Verdict:
    table = beliefs.table
    judged = ~beliefs.barely_tried & (table.trials > 0)
    if table.in_doubt:
        return Verdict(
            None, "No winner yet: settle the warnings below before acting on this table."
        )
    if len(table.names) == 1 or not judged.any():
        return Verdict(None, "No winner yet: there is nothing to compare.")
    leader = int(np.where(judged, table.sign * beliefs.means, -np.inf).argmax())
    z, information = lead_over_each(beliefs.cells, leader, table.binary)
    open_ = log_evidence(table.sign * z, information) < np.log(len(z) / FALSE_WINNERS)
    open_[leader] = False
    name = table.names[leader]
    if not open_.any():
        rivals = "every other arm" if len(z) > 2 else repr(table.names[1 - leader])
        return Verdict(name, f"{name!r} is the winner: it beats {rivals}.")
    rivals = listed((table.names[i] for i in np.flatnonzero(open_)), 3)
    return Verdict(None, f"No winner yet: {name!r} is not shown to beat {rivals}.")


def log_evidence(z: Floats, information: Floats) -> Floats:
    """The log likelihood ratio of a z-score, mixed over half-normal priors on the lead."""
    spread = information[..., None] * _LEADS**2
    shrunk = z[..., None] * np.sqrt(spread / (1 + spread))
    each = shrunk**2 / 2 - np.log1p(spread) / 2 + np.log(2) + special.log_ndtr(shrunk)
    return np.asarray(np.logaddexp.reduce(each, axis=-1) - np.log(len(_LEADS)))


def lead_over_each(cells: Cells, leader: int, binary: bool) -> tuple[Floats, Floats]:
    """Return the z-score of the leader's lead over each arm, and its worth, Σ n₁n₂/(n₁ + n₂).

    Periods are weighted as Cochran, Mantel and Haenszel weight them.
    """
    first = cells.of([leader])
    n = first.trials + cells.trials
    weights, gaps = ratio(first.trials * cells.trials, n), first.means - cells.means
    lead, information = (weights * gaps).sum(axis=0), weights.sum(axis=0)
    pooled = ratio(first.squares + cells.squares + weights * gaps**2, n - 1)  # if they are equal
    z = ratio(lead, np.sqrt((weights * pooled).sum(axis=0)))
    if binary:
        # With a lopsided split, a few lucky successes make z too large, but not the deviance.
        rates = ratio(first.sums + cells.sums, n)
        deviance = sum(
            special.rel_entr(each.sums, each.trials * rates)
            + special.rel_entr(each.trials - each.sums, each.trials * (1 - rates))
            for each in (first, cells)
        )
        bound = np.sqrt(2 * np.maximum(np.sum(deviance, axis=0), 0))
    else:
        # The arms may have equal means and yet unequal variances, as in Welch's test.
        own = [
            np.where(c.trials > 1, ratio(c.squares, c.trials - 1), pooled) for c in (first, cells)
        ]
        parts = [
            (weights**2 * ratio(variance, each.trials)).sum(axis=0)
            for variance, each in zip(own, (first, cells), strict=True)
        ]
        spare = [np.maximum(1, np.maximum(c.trials - 1, 0).sum(axis=0)) for c in (first, cells)]
        total = parts[0] + parts[1]
        freedom = ratio(1, sum(ratio(p, total) ** 2 / s for p, s in zip(parts, spare, strict=True)))
        tail = stats.t.sf(ratio(np.abs(lead), np.sqrt(total)), np.maximum(freedom, 1))
        bound = np.where(total > 0, stats.norm.isf(tail), np.inf)
    return z.clip(-bound, bound), information
