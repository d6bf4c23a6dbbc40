"""Whether a name, read whole, is that of an outcome, and whether more of it is better."""

import re

from gym_bandits.data.reading.vocabulary import (
    AMOUNTS,
    AVERAGES,
    COUNTS,
    EVENTS,
    LOSSES,
    UNITS,
    gist,
    names_a_time,
    phrase,
    word_set,
    words,
)

GAINS = (COUNTS | EVENTS) - word_set(
    "bounced bounce churned churn unsubscribed results"
) | word_set(
    """reward rewards payoff revenue order-value profit income earnings gmv margin arpu rpv
    aov lifetime-value ltv ctr cvr click-through conv-value conversion-value retention order ordered
    bought sale sold sign-up registered installed win won booking bookings booked
    add-to-cart"""
)
# These say nothing of the direction, as in "event=purchase" or "orders × price".
_NEUTRAL = word_set(
    "mean avg average event event-type event-name activity value amount price unit-price fee"
)
_COUNT_OF = re.compile(r"^(?:(?:total )?number|no\.?|num\.?|n|#) of ", re.IGNORECASE)
# What may stand around an outcome's name, and leave it the same outcome.
_QUALIFIED = re.compile(
    r"(?:(?:(?:number|no|num|n) of|number|num|n|of|total|unique|is|has|mean|avg|average) )*(.+?)"
    r"(?: (?:count|total|all|mean|avg|average|rate|usd|eur|gbp|cad|aud|chf|jpy|inr|"
    r"[1-9]\d*d?|per (?:visitor|user|visit|session|impression|recipient)))*"
)
_NO_OUTCOMES = word_set("visit exposure rank position")  # unless the user says so


def whole(name: str) -> str:
    """Return all of a name but the words that cannot change what it measures.

    >>> [whole(name) for name in ("No. of clicks", "Revenue (USD)", "no_clicks", "Orders (lost)")]
    ['clicks', 'revenue', 'no clicks', 'orders lost']
    """
    match = _QUALIFIED.fullmatch(phrase(name))
    return match[1] if match and not name.lstrip().startswith(tuple("-−!~¬")) else ""


def plainly_good(outcome: str) -> bool:
    """Is more of it surely better? It may be "a × b", "column=value" or "column of metric"."""
    parts = {whole(part) for part in re.split(" × |=| of ", re.sub(_COUNT_OF, "", outcome))}
    return bool(parts & GAINS) and parts <= GAINS | _NEUTRAL


def is_one_of(name: str, outcomes: frozenset[str]) -> bool:
    """Is it that outcome itself, and no statistic, id or other kind of it?"""
    return gist(name) in outcomes and whole(name) in outcomes


def names_a_loss(name: str) -> bool:
    """Is it wholly an outcome of which less may be better, and no statistic or date of one?"""
    is_loss = LOSSES.fullmatch(gist(name)) and _is_a_loss(name)
    return bool(is_loss) and not names_a_time(name) and not words(name) & _NO_OUTCOMES


def names_an_outcome(name: str) -> bool:
    """Is it a usual outcome or its mean, or just "mean"?"""
    return whole(name) in GAINS | AMOUNTS | AVERAGES or _is_a_loss(name)


def _is_a_loss(name: str) -> bool:
    """A unit of time may follow a loss. After a gain, as in "click ms", it makes a wait of it."""
    return bool(LOSSES.fullmatch(" ".join(w for w in whole(name).split() if w not in UNITS)))
