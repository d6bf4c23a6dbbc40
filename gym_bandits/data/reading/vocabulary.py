"""What exports usually call their columns and their summary rows."""

import re
import unicodedata


def _words(text: str) -> frozenset[str]:
    return frozenset(word.replace("-", " ") for word in text.split())


PAGES = _words("page landing-page")  # arms only where nothing else is, as they often mirror one
ARMS = _words(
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
# These count outcomes among trials, or are the rewards where there are no trials.
COUNTS = _words(
    """successes conversions conv clicks link-clicks website-clicks orders purchases transactions
    signups sign-ups opens installs leads sales subscriptions registrations downloads wins
    converters key-events results"""
)
# These say what happened in one event, though some tables of totals use them too.
EVENTS = _words(
    """converted conversion click clicked purchase purchased opened success signup signed-up
    subscribed retained bounced bounce churned churn unsubscribed"""
)
MONEY = _words("revenue order-value amount profit")
AMOUNTS = MONEY | _words("reward outcome payoff latency")
PROPENSITIES = _words("propensity propensities propensity-score pscore action-prob logging-prob")
PROBABILITIES = _words("probability probabilities prob action-probability chance")  # failing those
TESTS = _words("test experiment ab-test metric goal")
EVENT_KINDS = _words("event event-type activity")
PEOPLE = (  # the surest signs of a person come first
    *(
        "user",
        "userid",
        "username",
        "uid",
        "visitor",
        "visitorid",
        "customer",
        "person",
        "member",
        "player",
    ),
    *("patient", "participant", "respondent", "student", "subject", "subscriber", "recipient"),
    *("shopper", "contact", "distinct", "anonymous", "client", "cookie", "device", "email"),
    *("unit", "account", "session"),
)
_BARE_IDS = _words("id uuid guid login")
ROW_LABELS = {*PEOPLE} | _words("id index row round step trial unnamed no t")
MEASURES = TRIALS | COUNTS | EVENTS | AMOUNTS | PROPENSITIES | _words("cost spend reach ctr")
NOT_DATES = _words("birth birthday birthdate dob born version build ip phone")
GAINS = (COUNTS | EVENTS) - _words("bounced bounce churned churn unsubscribed results") | _words(
    """reward rewards payoff revenue order-value profit income earnings gmv margin arpu rpv
    aov lifetime-value ltv ctr cvr click-through conv-value conversion-value retention order ordered
    bought sale sold sign-up registered installed win won booking bookings booked
    add-to-cart"""
)
# These say nothing of the direction, as in "event=purchase" or "orders × price".
_NEUTRAL = _words(
    "mean avg average event event-type event-name activity value amount price unit-price fee"
)
_COUNT_OF = re.compile(r"^(?:(?:total )?number|no\.?|num\.?|n|#) of ", re.IGNORECASE)
# What may stand around an outcome's name, and leave it the same outcome.
_QUALIFIED = re.compile(
    r"(?:(?:(?:number|no|num|n) of|number|num|n|of|total|unique|is|has|mean|avg|average) )*(.+?)"
    r"(?: (?:count|total|all|mean|avg|average|rate|usd|eur|gbp|cad|aud|chf|jpy|inr|"
    r"[1-9]\d*d?|per (?:visitor|user|visit|session|impression|recipient)))*"
)

# The rest are looked for among the words of a name.
RESULTS = COUNTS | EVENTS | AMOUNTS | _words("retention duration spent order ordered bought paid")
TAKINGS = _words("revenue sales gmv turnover income earnings profit total")
PRICES = _words("price value amount margin fee aov arpu rpv usd eur gbp")
READINGS = _words("time latency duration delay wait seconds ms minutes score rating nps csat")
_LOSSES = re.compile(
    r"(bounc|churn|unsub|error|fail|crash|complain|refund|cancel|abandon|defect|chargeback|"
    r"uninstall|timeout|latenc|dropout|dropoff|attrit|fraud|spam|reject|declin|penalt|relaps)\w*|"
    r"readmi\w*|no ?shows?|late|pain|rank|position|r?mse|mae|mape|"
    r"(cost|exit|loss|death|bug|return|ticket|incident|default|optout|expense|regret)(e?s|ed)?|"
    r"lost|died|dropped|drop (off|out)s?|opt(ed)? outs?|mortality|cpa|cpc|cpm|cac|lcp|ttfb|"
    r"wait(ing)?|delay|duration|(?<!first )(?<!one )(?<!on )time|(days|hours|minutes|seconds) to"
)
_NO_OUTCOMES = _words("visit exposure rank position")  # unless the user says so
_UNITS = _words("ms milliseconds s sec secs seconds mins minutes hours")
_SPREADS = {
    "se": re.compile(r"se|sem|stderr|(std|standard) err(or)?"),
    "std": re.compile(r"sd|std|stde?v|stddev|sigma|deviation|st dev"),
    "variance": re.compile(r"var|variance"),
}
_PERIODS = (  # from the longest to the shortest
    *("year", "quarter", "month", "monat", "mes", "mois", "phase", "wave", "period", "week"),
    *("woche", "semana", "semaine", "date", "datum", "fecha", "day", "jour", "batch", "hour"),
)
_CLOCKS = _words(
    """time timestamp datetime ts dt ds event-time event-timestamp event-date unix-time epoch as-of
    snapshot updated last-updated created-at"""
)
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


def phrase(name: object) -> str:
    """Return all the words of a name, in lower case and with single spaces."""
    return " ".join(re.findall(r"\w+", key(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name)[:200]))))


def words(name: object) -> set[str]:
    return set(phrase(name).split())


def _has(pattern: re.Pattern[str], name: str) -> bool:
    return bool(re.search(rf"\b(?:{pattern.pattern})\b", phrase(name)))


def names_a_time(name: str) -> bool:
    """Does it say when? "Day of week" and "clicks per day" do not."""
    last = re.sub(r" (no|nr|num|number|index|start|starting|end|ending)$", "", gist(name)).split()[
        -1
    ]
    when = last in (*_PERIODS, "timestamp", "datetime", "ts", "at") or "date" in words(name)
    how_often = words(name) & {"per", "of"} and not words(name) & {"date"}
    return plainly_a_time(name) or (when and not how_often and not words(name) & NOT_DATES)


def plainly_a_time(name: str) -> bool:
    return gist(name) in _CLOCKS or gist(name) in _PERIODS


def time_rank(name: str) -> int:
    """Longer periods come first, and clocks last."""
    return min((i for i, unit in enumerate(_PERIODS) if unit in words(name)), default=len(_PERIODS))


def follows_the_trial(name: str) -> bool:
    """Is it a time such as that of the last visit or the purchase, which the arm may have moved?"""
    after = RESULTS - {"signup", "installs"} | {"last", "end", "ended", "updated", "until"}
    return bool(words(name) & after) or _has(_LOSSES, phrase(name).replace("time", ""))


def times_the_event(name: str) -> bool:
    """The time at which someone signed up does not order a log."""
    before = _words("signup registration registered joined install first account since")
    return not follows_the_trial(name) and not words(name) & before


def says_id(name: str) -> bool:
    return bool(re.search(r"\b(u?u?id|userid|visitorid|key|hash|token|guid)$", phrase(name)))


def names_a_person(name: str) -> bool:
    numbered = says_id(name) or phrase(name).endswith((" no", " nr", " number"))
    return phrase(name) in (*PEOPLE, *_BARE_IDS) or (numbered and bool(words(name) & {*PEOPLE}))


def surely_a_person(name: str) -> bool:
    return person_rank(name) < PEOPLE.index("client")


def person_rank(name: str) -> int:
    return min((i for i, word in enumerate(PEOPLE) if word in words(name)), default=len(PEOPLE))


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
    is_loss = _LOSSES.fullmatch(gist(name)) and _is_a_loss(name)
    return bool(is_loss) and not names_a_time(name) and not words(name) & _NO_OUTCOMES


def names_an_outcome(name: str) -> bool:
    """Is it a usual outcome or its mean, or just "mean"?"""
    return whole(name) in GAINS | AMOUNTS | AVERAGES or _is_a_loss(name)


def _is_a_loss(name: str) -> bool:
    """A unit of time may follow a loss. After a gain, as in "click ms", it makes a wait of it."""
    return bool(_LOSSES.fullmatch(" ".join(w for w in whole(name).split() if w not in _UNITS)))


def names_failures(name: str) -> bool:
    """Is it the other half of a cross table, beside the successes?"""
    return phrase(name) in ("0", "false", "no", "failures") or phrase(name).startswith("not ")


def names_a_mean(name: str) -> bool:
    return bool(words(name) & {"mean", "avg", "average"}) and not spread_in(name)


def spread_in(name: str) -> str | None:
    """Return "std", "se" or "variance" for a column that holds one."""
    return next((kind for kind, pattern in _SPREADS.items() if _has(pattern, name)), None)


def may_count(name: str) -> bool:
    """Could it count successes or trials? Money, times and statistics cannot."""
    amounts = (
        MONEY | PRICES | READINGS | _UNITS | _words("cost costs spend cpa cpc cpm median min max")
    )
    statistic = names_a_mean(name) or spread_in(name) or names_a_rate(name)
    return not (words(name) & amounts or statistic)


def names_a_rate(name: str) -> bool:
    return bool({"rate", "ctr", "cvr", "cr", "%", "percent", "pct"} & set(gist(name).split()))


def names_a_measure(name: str) -> bool:
    return gist(name) in MEASURES or names_a_rate(name) or names_a_mean(name)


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
