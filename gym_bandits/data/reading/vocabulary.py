"""What exports usually call their columns and their summary rows."""

import re
import unicodedata


def _words(text: str) -> frozenset[str]:
    return frozenset(word.replace("-", " ") for word in text.split())


PAGES = _words("page landing-page")  # arms only where nothing else is, as they often mirror one
ARMS = PAGES | _words(
    """arm variant variation group treatment version bucket condition alternative branch recipe
    test-group test-variant experiment-group experiment-variant treatment-group ab-group
    ab-variant assignment experience ad ad-group ad-set campaign creative banner headline subject
    subject-line design offer option item action"""
)
TRIALS = _words(
    """trials visitors impressions impr users sessions visits views pageviews page-views sent sends
    emails-sent delivered recipients exposures exposed participants samples sample-size n count
    shown pulls attempts total frequency freq"""
)
BAD_OUTCOMES = _words(
    """bounces bounce bounced churn churned unsubscribes unsubscribed errors failures crashes
    complaints refunds cancellations latency latency-ms load-time"""
)
# These count outcomes among trials, or are the rewards where there are no trials.
COUNTS = _words(
    """successes conversions conv clicks link-clicks website-clicks orders purchases transactions
    signups sign-ups opens installs leads sales subscriptions registrations downloads wins
    converters key-events results bounces unsubscribes errors failures crashes"""
)
# These say what happened in one event, though some tables of totals use them too.
EVENTS = _words(
    """converted conversion click clicked purchase purchased opened success signup signed-up
    subscribed retained bounced bounce churned churn unsubscribed"""
)
MONEY = _words("revenue order-value amount profit")
AMOUNTS = MONEY | _words("reward outcome payoff latency")
PROPENSITIES = _words("propensity propensities propensity-score pscore action-prob logging-prob")
TESTS = _words("test experiment ab-test metric goal")
PEOPLE = _words("user visitor customer client session member account person subject uid userid")
ROW_LABELS = PEOPLE | _words("id index row round step trial unnamed no t")
MEASURES = TRIALS | COUNTS | EVENTS | AMOUNTS | PROPENSITIES | _words("cost spend reach ctr")
RESULTS = COUNTS | EVENTS | AMOUNTS | _words("retention duration spent")  # as words of a name

_TIMES = _words("date day week month quarter year hour period timestamp datetime ts dt at")
_CLOCKS = _words("time event-time unix-time epoch as-of snapshot updated last-updated")
_SUMS = _words(
    """total totals grand-total subtotal sub-total sum overall totale totales totalt totaal gesamt
    summe gesamtergebnis total-général total-general total-geral razem итого 合計 総計 合计 总计"""
)
SUM_STEMS = _words("total sum overall totaal gesamt razem итого 計 计")  # one is in each of those
PLACEHOLDERS = frozenset(
    {"(not set)", "(not provided)", "(other)", "(blank)", "(empty)", "unassigned", "undefined"}
)
AVERAGES = _words("average avg mean median")
_SUM_WORDS = _SUMS | AVERAGES | _words("all combined summary")
_AROUND = re.compile(
    r"^(?:(?:number|no|num|n|total|unique|is|has) )?(?:of )?(.+?)(?: (?:name|id|key|label|count))?$"
)


def key(name: object) -> str:
    """Fold what people do not mean as a difference between two columns' names."""
    text = unicodedata.normalize("NFKC", str(name)).replace("\ufeff", "")
    return " ".join(text.replace("_", " ").casefold().split())


def gist(name: object) -> str:
    """Strip a column's name to the words that say what it holds.

    >>> [gist(name) for name in ("# of Impr.", "variationName", "Revenue (USD)", "Unnamed: 0")]
    ['impr', 'variation', 'revenue', 'unnamed']
    """
    text = key(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name)[:200]))
    text = " ".join(re.findall(r"\w+|%", re.sub(r"\([^%]*\)|\[[^%]*\]|: \d+$", "", text)))
    return _AROUND.sub(r"\1", text) or "unnamed"


def names_a_time(name: str) -> bool:
    words = gist(name).split()
    return gist(name) in _CLOCKS or (
        (words[-1] in _TIMES or "date" in words) and "per" not in words
    )


def names_a_rate(name: str) -> bool:
    return bool({"rate", "ctr", "cvr", "cr", "%", "percent", "pct"} & set(gist(name).split()))


def names_a_sum(label: str, arms: set[str]) -> bool:
    """Spreadsheets write "Total" and "A Total"; ad platforms, "Total: Account".

    `arms` holds the keys of the other labels in the column.
    """
    text = key(label).strip("*=-–— ")
    head, _, last = text.rpartition(" ")
    first, _, tail = text.partition(" ")
    return (
        re.split(r" ?[:(]| [-–—] ", text)[0] in _SUMS
        or (last in _SUMS and head in arms)
        or (first in _SUMS and tail in arms)
    )


def says_total(label: str) -> bool:
    return bool(_SUMS & set(re.findall(r"\w+", key(label))))


def hints_at_a_sum(label: str) -> bool:
    return bool(_SUM_WORDS & set(re.findall(r"\w+", key(label))))
