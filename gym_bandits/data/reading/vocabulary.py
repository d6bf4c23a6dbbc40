"""What exports usually call their columns and their summary rows."""

import re
import unicodedata


def word_set(text: str) -> frozenset[str]:
    return frozenset(word.replace("-", " ") for word in text.split())


PAGES = word_set("page landing-page")  # arms only where nothing else is, as they often mirror one
ARMS = word_set(
    """arm variant variation group treatment version bucket condition alternative branch recipe
    test-group test-variant experiment-group experiment-variant treatment-group ab-group
    ab-variant assignment experience ad ad-group ad-set campaign creative banner headline subject
    subject-line design offer option item action"""
)
TRIALS = word_set(
    """trials visitors impressions impr users sessions visits views pageviews page-views sent sends
    emails-sent delivered recipients exposures exposed participants samples sample-size n count
    shown pulls attempts total frequency freq"""
)
# These count outcomes among trials, or are the rewards where there are no trials.
COUNTS = word_set(
    """successes conversions conv clicks link-clicks website-clicks orders purchases transactions
    signups sign-ups opens installs leads sales subscriptions registrations downloads wins
    converters key-events results"""
)
# These say what happened in one event, though some tables of totals use them too.
EVENTS = word_set(
    """converted conversion click clicked purchase purchased opened success signup signed-up
    subscribed retained bounced bounce churned churn unsubscribed"""
)
MONEY = word_set("revenue order-value amount profit")
AMOUNTS = MONEY | word_set("reward outcome payoff latency")
PROPENSITIES = word_set("propensity propensities propensity-score pscore action-prob logging-prob")
PROBABILITIES = word_set(
    "probability probabilities prob action-probability chance"
)  # failing those
TESTS = word_set("test experiment ab-test metric goal")
EVENT_KINDS = word_set("event event-type activity")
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
_BARE_IDS = word_set("id uuid guid login")
ROW_LABELS = {*PEOPLE} | word_set("id index row round step trial unnamed no t")
MEASURES = TRIALS | COUNTS | EVENTS | AMOUNTS | PROPENSITIES | word_set("cost spend reach ctr")
NOT_DATES = word_set("birth birthday birthdate dob born version build ip phone")

# The rest are looked for among the words of a name.
RESULTS = COUNTS | EVENTS | AMOUNTS | word_set("retention duration spent order ordered bought paid")
TAKINGS = word_set("revenue sales gmv turnover income earnings profit total")
PRICES = word_set("price value amount margin fee aov arpu rpv usd eur gbp")
READINGS = word_set("time latency duration delay wait seconds ms minutes score rating nps csat")
LOSSES = re.compile(
    r"(bounc|churn|unsub|error|fail|crash|complain|refund|cancel|abandon|defect|chargeback|"
    r"uninstall|timeout|latenc|dropout|dropoff|attrit|fraud|spam|reject|declin|penalt|relaps)\w*|"
    r"readmi\w*|no ?shows?|late|pain|rank|position|r?mse|mae|mape|"
    r"(cost|exit|loss|death|bug|return|ticket|incident|default|optout|expense|regret)(e?s|ed)?|"
    r"lost|died|dropped|drop (off|out)s?|opt(ed)? outs?|mortality|cpa|cpc|cpm|cac|lcp|ttfb|"
    r"wait(ing)?|delay|duration|time|(days|hours|minutes|seconds) to"
)
UNITS = word_set("ms milliseconds s sec secs seconds mins minutes hours")
_SPREADS = {
    "se": re.compile(r"se|sem|stderr|(std|standard) err(or)?"),
    "std": re.compile(r"sd|std|stde?v|stddev|sigma|deviation|st dev"),
    "variance": re.compile(r"var|variance"),
}
_PERIODS = (  # from the longest to the shortest
    *("year", "quarter", "month", "monat", "mes", "mois", "phase", "wave", "period", "week"),
    *("woche", "semana", "semaine", "date", "datum", "fecha", "day", "jour", "batch", "hour"),
)
_CLOCKS = word_set(
    """time timestamp datetime ts dt ds event-time event-timestamp event-date unix-time epoch as-of
    snapshot updated last-updated created-at"""
)
_SUMS = word_set(
    """total totals grand-total subtotal sub-total sum overall totale totales totalt totaal gesamt
    summe gesamtergebnis total-général total-general total-geral razem итого 合計 総計 合计 总计"""
)
SUM_STEMS = word_set("total sum overall totaal gesamt razem итого 計 计")  # one is in each of those
PLACEHOLDERS = frozenset(
    {"(not set)", "(not provided)", "(other)", "(blank)", "(empty)", "unassigned", "undefined"}
)
AVERAGES = word_set("average avg mean median")
_SUM_WORDS = _SUMS | AVERAGES | word_set("all combined summary")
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
    return bool(words(name) & after) or _has(LOSSES, phrase(name).replace("time", ""))


def times_the_event(name: str) -> bool:
    """The time at which someone signed up does not order a log."""
    before = word_set("signup registration registered joined install first account since")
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
        MONEY | PRICES | READINGS | UNITS | word_set("cost costs spend cpa cpc cpm median min max")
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
