"""Naming a winner by a test that stays valid however often one looks.

For two arms, the likelihood ratio of "the first is ahead" to "they are equal", averaged over
sizes of the lead, is a martingale when they are equal. By Ville's inequality it then ever
reaches k/α with a chance of at most α/k. A winner must reach that against every other arm, and
an arm that is not the best would have to reach it against the best: at most k such events.

That needs means that are near normal. An amount's is not while the arm has had few orders, since
the next may be of any size, so such an arm neither beats nor is beaten.
"""

from typing import NamedTuple

import numpy as np
from scipy import special, stats

from bandit_agents.numerics.selection import Floats
from gym_bandits.data.advice.beliefs import Beliefs
from gym_bandits.data.table import Cells, listed, ratio

FALSE_WINNERS = 0.05

_LEADS = np.array([0.003, 0.01, 0.03, 0.1, 0.3, 1.0])  # in standard deviations of one reward
_ENOUGH_FOR_A_VERDICT = 5  # unusual rewards of an arm's own, on an outcome other than 0 or 1
_ENOUGH_FOR_A_BOUND = 100  # telling events
_UNDERSTATED = 2  # a few orders tend to show too little of their own skew
_SMALL = 0.1  # of the mean: data that leave room for a larger difference are thin


class Verdict(NamedTuple):
    winner: str | None
    sentence: str
    beat_control: tuple[str, ...] = ()
    largest_difference: float | None = None  # from the leader, among the arms that it does not beat
    thin: bool = False


def withheld(beliefs: Beliefs, reason: str) -> Verdict:
    return Verdict(None, f"No winner yet on {beliefs.table.goal}: {reason}.")


def verdict(beliefs: Beliefs, control: int | None = None) -> Verdict:
    """Weigh the evidence alone. Whether the table can be trusted is for the caller to say."""
    table = beliefs.table
    judged = ~beliefs.barely_tried & (table.trials > 0)
    if len(table.names) == 1 or not judged.any():
        return withheld(beliefs, "there is nothing to compare")
    leader = int(np.where(judged, table.sign * beliefs.means, -np.inf).argmax())
    name, needed = table.names[leader], np.log(len(judged) / FALSE_WINNERS)
    z, information = _lead_if_equal(beliefs, leader)
    shown = log_evidence(table.sign * z, information) >= needed
    seen = np.full(len(z), True) if table.binary else beliefs.unusual >= _ENOUGH_FOR_A_VERDICT
    open_ = ~(shown & seen & seen[leader])
    open_[leader], shown[leader] = False, True
    beat: tuple[str, ...] = ()
    if control is not None:
        z_of_control, worth = _lead_if_equal(beliefs, control)
        ahead = log_evidence(-table.sign * z_of_control, worth) >= needed
        ahead &= judged & seen & seen[control]
        beat = tuple(table.names[i] for i in np.flatnonzero(ahead))
    told = "" if control is None or len(z) == 2 else _against_control(beat, table.names[control])
    if not open_.any():
        rivals = "every other arm" if len(z) > 2 else repr(table.names[1 - leader])
        sentence = f"{name!r} is the winner on {table.goal}: it beats {rivals}."
        return Verdict(name, sentence + (told if len(beat) > 1 else ""), beat)
    rivals = listed((table.names[i] for i in np.flatnonzero(open_)), 3)
    sentence = withheld(beliefs, f"{name!r} is not shown to beat {rivals}").sentence + told
    if (early := shown & ~seen).any() and (shown & open_).any():
        sentence += (
            f" Fewer than {_ENOUGH_FOR_A_VERDICT} orders, or other rewards than its usual one, "
            f"have come from {listed((table.names[i] for i in np.flatnonzero(early)), 3)}, and a "
            "large one could change the lead."
        )
    pending = [leader, *np.flatnonzero(open_)]
    if beliefs.telling[pending].min() < _ENOUGH_FOR_A_BOUND or not seen[pending].all():
        return Verdict(None, sentence, beat, thin=bool(judged[open_].any()))
    mean, variances = beliefs.means[leader], beliefs.variances()
    errors = np.sqrt(variances[open_] + variances[leader])
    margins = _needed_z(information[open_].clip(1), needed) * errors
    largest = float((np.abs(beliefs.means[open_] - mean) + margins).max())
    digits = np.format_float_positional(largest, 2, fractional=False, trim="-")
    share = f", or {largest / abs(mean):.1%} of its mean" if largest < abs(mean) else ""
    others = rivals if open_.sum() == 1 else "any of those others"
    sentence += f" The difference between {name!r} and {others} is at most {digits}{share}."
    size = abs(mean) if table.rewards.min() >= 0 else max(abs(mean), beliefs.variance**0.5 / 3)
    return Verdict(None, sentence, beat, largest, bool(largest > _SMALL * size))


def _against_control(beat: tuple[str, ...], control: str) -> str:
    who = f"{beat[0]!r} beats" if beat else "No arm is shown to beat"
    if len(beat) > 1:
        who = f"{listed(beat[:-1], 10)} and {beat[-1]!r} {'all' if beat[2:] else 'both'} beat"
    return f" {who} the control, {control!r}."


def _needed_z(information: Floats, needed: float) -> Floats:
    """Return the z-score that gives the needed evidence. So many errors hold at every look."""
    low, high = np.zeros(len(information)), np.full(len(information), 100.0)
    for _ in range(20):
        middle = (low + high) / 2
        enough = log_evidence(middle, information) >= needed
        low, high = np.where(enough, low, middle), np.where(enough, middle, high)
    return high


def log_evidence(z: Floats, information: Floats) -> Floats:
    """The log likelihood ratio of a z-score, mixed over half-normal priors on the lead."""
    spread = information[..., None] * _LEADS**2
    shrunk = z[..., None] * np.sqrt(spread / (1 + spread))
    each = shrunk**2 / 2 - np.log1p(spread) / 2 + np.log(2) + special.log_ndtr(shrunk)
    return np.asarray(np.logaddexp.reduce(each, axis=-1) - np.log(len(_LEADS)))


def _lead_if_equal(beliefs: Beliefs, leader: int) -> tuple[Floats, Floats]:
    """Return `lead_over_each`, with the variance that skewed arms would have if they were equal.

    An arm that has missed its large orders looks both poor and steady. If its mean is really x
    higher, its variance is x times the size of those orders higher too.
    """
    z, information = lead_over_each(beliefs.cells, leader, beliefs.table.binary)
    n, squares = beliefs.table.trials, beliefs.table.totals.squares[0]
    own, slopes = ratio(squares, n**2), ratio(beliefs.large, n)
    seen, gaps = own + own[leader], np.nan_to_num(beliefs.means[leader] - beliefs.means)
    added = gaps * ratio(slopes * own - slopes[leader] * own[leader], seen)
    return z / np.sqrt(1 + ratio(_UNDERSTATED * added.clip(0), seen)), information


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
