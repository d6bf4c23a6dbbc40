"""A verdict is right by default, or withheld with its cause."""

import math
from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import stats
from study_data import TRENDS, followed_test, lone_revenue, watched_orders

from gym_bandits import allocate, env_from_data, evaluate, replay
from gym_bandits.cli import main
from gym_bandits.data.advice import beliefs


@pytest.fixture(autouse=True)
def few_draws(monkeypatch):
    monkeypatch.setattr(beliefs, "_MOST_DRAWS", 500)


def totals(trials, successes, **more):
    arms = list("ABCDE")[: len(trials)]
    return pd.DataFrame({"variant": arms, "visitors": trials, "conversions": successes} | more)


def winner(table, **options):
    return allocate(table, **options).attrs["winner"]


# B gets the traffic when the rate is high, and pays as A does in each period.
SHIFTING = pd.DataFrame(
    {"arm": list("ABAB"), "trials": [9_000, 1_000, 1_000, 9_000], "successes": [270, 30, 60, 540]}
)


@pytest.mark.parametrize(
    ("name", "first", "second"),
    [
        ("date", "2026-03-01", "2026-03-02"),
        ("Reporting starts", "1/3/2026", "2/3/2026"),
        ("Datum", "01.03.2026", "02.03.2026"),
        ("Week", "W9", "W10"),
        ("month", "Jan", "Feb"),
        ("test_day", 1, 2),
        ("ds", 20260301, 20260302),
        ("hour", 9, 10),
        ("as of", pd.Timestamp("2026-03-01 09:00"), pd.Timestamp("2026-03-01 10:00")),
    ],
)
def test_periods_need_no_option(name, first, second):
    arms = allocate(SHIFTING.assign(**{name: [first, first, second, second]}))
    assert arms["mean"].tolist() == approx([0.045, 0.045]) and arms.attrs["winner"] is None
    assert arms.attrs["columns"]["period"] == name and not arms.attrs["in_doubt"]


@pytest.mark.parametrize("column", ["date_of_birth", "app_version", "purchase_date", "last_seen"])
def test_other_dates_do_not_excuse_an_uneven_split(column):
    rng = np.random.default_rng(0)
    arms = (rng.random(4_000) < 0.4) * 1
    events = pd.DataFrame({"arm": arms, "reward": rng.random(4_000) < 0.1 + 0.1 * arms})
    events[column] = rng.choice(["10.11.2001", "10.12.2001"], 4_000)
    assert winner(events) is None and winner(events.rename(columns={column: "date"})) == "1"


def test_the_split_is_tested_at_one_in_a_thousand():
    """With 20,000 trials, z = 3.29 is a gap of 465."""
    assert winner(totals([10_230, 9_770], [300, 600])) == "B"
    for table in (
        totals([10_235, 9_765], [300, 600]),
        totals([10_235, 9_765], [300, 600], date="2026-03-01"),
    ):
        arms = allocate(table)
        assert arms.attrs["winner"] is None and "--split" in arms.attrs["notes"][-1]
        assert arms["next_batch"].tolist() == [250, 750]


@pytest.mark.parametrize("split", [(0.8, 0.1, 0.1), (80, 10, 10), (8, 1, 1)])
def test_a_planned_split(split):
    plan = dict(zip("ABC", split, strict=True))
    assert winner(totals([16_050, 1_980, 1_970], [800, 95, 190]), split=plan) == "C"
    assert winner(totals([6_000] * 3, [300, 300, 600]), split=plan) is None
    thin = allocate(totals([1_600, 200, 200], [80, 9, 14]), split=plan)
    assert thin["next_batch"].tolist() == [800, 100, 100]


@pytest.mark.parametrize(
    ("split", "message"),
    [
        ({"A": 1}, "no share to 'B'"),
        ({"A": 0.5, "X": 0.5}, "'X', an arm"),
        ({"A": 0.9, "B": 0.2}, r"add up to 1\.1"),
        ([0.5, 0.5], "must be a dict"),
    ],
)
def test_a_bad_split(split, message):
    with pytest.raises(ValueError, match=message):
        allocate(totals([9, 9], [1, 2]), split=split)


@pytest.mark.parametrize("dated", [True, False])
def test_following_the_advice_leads_to_the_right_verdict(dated):
    rng = np.random.default_rng(0)
    assert [followed_test(rng, TRENDS["rising"], dated=dated) for _ in range(4)] == [None] * 4
    assert [followed_test(rng, TRENDS["falling"], 2, 0.01, dated) for _ in range(8)].count(1) >= 6


def test_a_dated_table_leans_to_the_leader_but_starves_no_arm():
    days = pd.concat(totals([2_000] * 3, [20, 100, 125]).assign(day=day) for day in (1, 2))
    arms = allocate(days, batch=600)
    assert arms.attrs["winner"] is None
    assert arms["next_batch"].tolist() == approx(100 + 300 * arms["p_best"].to_numpy(), abs=1)


def test_totals_that_grow_have_two_readings():
    """z is 2.8 for the last day alone, and 3.9 for both."""
    days = pd.concat(
        [totals([9_000] * 2, [450, 535], day=1), totals([9_500] * 2, [475, 563], day=2)]
    )
    assert allocate(days).attrs["in_doubt"] and winner(days) is None
    assert (winner(days, totals="separate"), winner(days, totals="running")) == ("B", None)
    days["conversions"] = [450, 900, 475, 950]
    assert winner(days) == "B" and allocate(days)["trials"].tolist() == [18_500] * 2
    with pytest.raises(ValueError, match="no running totals"):
        allocate(days.assign(day=[2, 1, 1, 2]), totals="running")


def test_long_running_totals_with_a_correction_are_not_added_up():
    days = pd.concat(totals([500 * d] * 2, [25 * d, 29 * d], day=d) for d in range(1, 15))
    days.iloc[10, 2] -= 30
    arms = allocate(days)
    assert arms["trials"].tolist() == [7_000] * 2 and arms.attrs["in_doubt"]


@given(st.lists(st.tuples(st.integers(0, 60), st.booleans(), st.booleans()), max_size=40))
def test_a_person_is_one_trial(visits):
    """Each person's usual arm is that of the id's parity, and a stray visit goes to the other."""
    rows = [(person, person % 2, False) for person in range(61)]
    rows += [(person, (person + (stray and person < 8)) % 2, won) for person, stray, won in visits]
    events = pd.DataFrame(rows, columns=["visitorId", "group", "converted"])
    people = events.groupby("visitorId").filter(lambda rows: rows["group"].nunique() == 1)
    expected = people.groupby(["group", "visitorId"])["converted"].any().groupby("group")
    arms = allocate(events).sort_values("name")
    assert arms["trials"].tolist() == expected.size().tolist()
    assert arms["mean"].tolist() == approx(expected.mean().tolist())


VISITS = pd.DataFrame({"user_id": [1, 1, 2, 3, 3, 4, None, None], "arm": list("AABAABAB")})


@pytest.mark.parametrize(
    ("name", "options", "mean"),
    [("revenue", {}, 21 / 3), ("latency", {"lower_is_better": True}, (1.5 + 5 + 8) / 3)],
)
def test_a_persons_money_adds_up_and_times_are_averaged(name, options, mean):
    visits = VISITS.assign(**{name: [1, 2, 9, 4, 6, 9, 8, 9]})
    assert allocate(visits, **options)["mean"][0] == approx(mean)
    assert allocate(visits, person="none", **options)["mean"][0] == approx(21 / 5)


def test_a_persons_totals_are_one_trial_but_an_account_is_no_person():
    rows = pd.DataFrame({"user_id": range(100), "arm": list("AB") * 50, "sessions": 9})
    rows["orders"] = [3, 0, 0, 0] * 25
    assert allocate(rows)[["trials", "mean"]].values.tolist() == [[50, 0.5], [50, 0]]
    accounts = rows.drop(columns="user_id").assign(customer_id=np.repeat(range(4), 25))
    assert allocate(accounts)["trials"].tolist() == [450, 450]


@pytest.mark.parametrize("column", ["device", "session", "client_id", "id", "converted_at"])
def test_a_column_that_only_looks_like_people_or_periods(column):
    rng = np.random.default_rng(0)
    events = pd.DataFrame(
        {"arm": list("AB") * 2_000, "converted": rng.random(4_000) < [0.1, 0.2] * 2_000}
    )
    dates = np.where(events["converted"], "2026-03-01", "")
    arms = allocate(
        events.assign(**{column: dates if "_at" in column else rng.integers(30, size=4_000)})
    )
    assert arms["trials"].tolist() == [2_000] * 2 and arms.attrs["winner"] == "B"


def test_a_person_counts_in_the_period_of_the_first_visit():
    rows = pd.DataFrame({"user_id": [*range(40), *range(20)], "arm": list("AB") * 30})
    rows["date"] = ["2026-03-02"] * 40 + ["2026-03-01"] * 20
    arms = allocate(rows.assign(converted=rows.index < 10))
    assert "all 2" in " ".join(arms.attrs["notes"]) and arms["trials"].tolist() == [20, 20]


def test_arms_that_were_chosen_for_each_row():
    rng = np.random.default_rng(0)
    people = rng.integers(50, size=3_000)
    log = pd.DataFrame({"user": people, "arm": rng.integers(2, size=3_000), "reward": people < 20})
    with pytest.raises(ValueError, match="--person none"):
        allocate(log)
    assert replay(log, ["ucb1"], runs=1).attrs["events"] == 3_000
    _, low, high = evaluate(log.assign(propensity=0.5)).loc["snips"]
    assert high - low == approx(2 * 1.96 * math.sqrt(0.24 / 50), rel=0.1)


@pytest.mark.parametrize("bucket", ["$multiple", "__multiple__", "(Mixed)", "both", "A,B", "B | A"])
def test_a_bucket_of_several_arms_is_no_arm(bucket):
    table = totals([5_000, 5_000, 400], [250, 400, 200]).assign(variant=["A", "B", bucket])
    assert winner(table) == "B" and "its 400 trials" in allocate(table).attrs["notes"][1]


def test_an_arm_may_be_called_both():
    assert winner(totals([5_000] * 3, [250, 250, 400]).assign(variant=["A", "B", "both"])) == "both"


@pytest.mark.parametrize(
    "name",
    [
        "Churned users",
        "unsubscribes",
        "refunds",
        "loadTimeMs",
        "page_load_ms",
        "cost",
        "days_to_pay",
        "infections",
        "outcome",
        "no_purchase",
        "Orders (cancelled)",
        "clicks per purchase",
        "price per click",
        "revenue_lost",
        "Abbrüche",
        "!converted",
        "-revenue",
        "purchase_seconds",
        "turnover",
        "converted_0",
    ],
)
def test_a_doubtful_outcome_needs_its_direction(name):
    events = pd.DataFrame({"variant": list("AB") * 200, name: [1, 0, 1, 1] * 100})
    for command in (allocate, env_from_data, partial(replay, agents=["random"])):
        with pytest.raises(ValueError, match="of which less may be better"):
            command(events, reward=name)
    assert winner(events, reward=name, lower_is_better=False) == "A"
    verdict = allocate(events, reward=name, lower_is_better=True).attrs["verdict"]
    assert verdict.startswith(f"'B' is the winner on {name} (lower is better)")


@pytest.mark.parametrize(
    "name", ["lifetime_value", "No. of clicks", "Revenue (USD)", "isConverted", "retained_7d"]
)
def test_plainly_good_outcomes_need_none(name):
    assert winner(pd.DataFrame({"arm": list("AB") * 200, name: [1, 0] * 200}), reward=name) == "A"


@pytest.mark.parametrize(
    ("money", "remedy"),
    [
        ({"Price (USD)": [10, 20]}, r"--value 'Price \(USD\)'"),
        ({"revenue": ["$9,000", "$14,000"]}, "a row for each visitor.*--successes conversions"),
        ({"AOV": [10, 20]}, "--successes conversions"),
        ({"revenue per visitor": [0.5, 0.78]}, "--successes conversions"),
        (
            {"mean_revenue": [0.5, 0.78], "sd_revenue": [2, 4]},
            "--mean mean_revenue --std sd_revenue",
        ),
    ],
)
def test_money_that_has_another_winner(money, remedy):
    table = totals([18_000] * 2, [900, 700], **money)
    with pytest.raises(ValueError, match=remedy):
        allocate(table)
    assert winner(table, successes="conversions") == "A"


def test_the_arms_may_be_the_prices():
    table = totals([18_000] * 2, [900, 700], price=[10, 20])
    with pytest.raises(ValueError, match="--value price"):
        allocate(table, arm="price")
    assert winner(table, arm="price", value="price") == "20"


def test_money_that_has_the_same_winner_is_no_obstacle():
    assert winner(totals([18_000] * 2, [900, 700], revenue=[9_100, 6_900], cost=[5, 9e6])) == "A"


def test_totals_of_amounts_give_what_their_events_do():
    rng = np.random.default_rng(0)
    events = pd.DataFrame({"arm": list("AB") * 2_000, "day": np.repeat([1, 2], 2_000)})
    paid = events.assign(reward=rng.normal(5 + events["day"] + 0.3 * (events["arm"] == "B"), 2))
    groups, columns = (
        paid.groupby(["day", "arm"], as_index=False)["reward"],
        ["mean", "low", "high"],
    )
    for spread in ("std", "sem", "var"):
        arms = allocate(groups.agg(["count", "mean", spread]), lower_is_better=False)
        assert arms[columns].to_numpy() == approx(allocate(paid)[columns].to_numpy())
        assert arms.attrs["winner"] == "B"
    sold = events.assign(orders=rng.random(4_000) < 0.1, price=np.where(events["arm"] == "A", 4, 9))
    counts = sold.groupby(["arm", "price"], as_index=False).agg(
        n=("day", "size"), orders=("orders", "sum")
    )
    by_event = allocate(sold.drop(columns="day"), value="price")[columns].to_numpy()
    assert allocate(counts, value="price")[columns].to_numpy() == approx(by_event, rel=0.01)
    with pytest.raises(ValueError, match="a total or an average"):
        allocate(counts.rename(columns={"price": "revenue"}), value="revenue")


def test_a_stream_with_amounts():
    rows = [
        (1, "A", "view", None),
        (1, None, "order", 5),
        (1, None, "order", 7),
        (2, "B", "view", None),
    ]
    rows += [(3, "A", "view", None), (4, "B", "order", 9), (5, None, "order", 99)]
    stream = pd.DataFrame(rows, columns=["distinct_id", "variant", "event", "amount"])
    arms = allocate(stream, reward="event=order", value="amount")
    assert arms[["trials", "mean"]].values.tolist() == [[2, 6], [2, 4.5]]
    for table, options, message in [
        (stream, {"reward": "event=buy"}, "no row has event=buy.*'order'"),
        (stream, {"reward": "event=view", "value": "amount"}, "row 1: a success has no amount"),
        (stream.iloc[[0, 3, 5], 1:], {"reward": "event=order"}, "--person"),
    ]:
        with pytest.raises(ValueError, match=message):
            allocate(table, **options)


def test_the_arms_that_beat_the_control():
    table = totals([50_000] * 4, [2_000, 2_500, 2_510, 2_050])
    arms = allocate(table, control="A")
    assert (arms.attrs["winner"], arms.attrs["beat_control"]) == (None, ["B", "C"])
    assert "'B' and 'C' both beat the control" in arms.attrs["verdict"]
    assert allocate(table, control="B", lower_is_better=True).attrs["beat_control"] == ["A", "D"]
    assert (
        allocate(table.assign(visitors=[60_000, *[50_000] * 3]), control="A").attrs["beat_control"]
        == []
    )


def test_plenty_of_data_bound_the_difference():
    """The bound holds at every look, so it is wider than one look's, but not by much."""
    arms = allocate(totals([2_000_000] * 2, [80_000, 80_100]))
    error = math.sqrt(2 * 0.04 * 0.96 / 2_000_000)
    assert stats.norm.isf(0.025) < (arms.attrs["largest_difference"] - 5e-5) / error < 4
    assert "at most 0.0007" in arms.attrs["verdict"] and "thin" not in str(arms.attrs["notes"])
    assert "too thin" in allocate(totals([2_000] * 2, [80, 81])).attrs["notes"][-1]


def test_intervals_cover_a_heavy_tail():
    """Without the unseen reward they cover 78%."""
    rng = np.random.default_rng(0)
    covered = np.mean([lone_revenue(rng, 1_000, 0.03, 2) for _ in range(200)])
    assert covered >= 0.93 - 2 * math.sqrt(0.93 * 0.07 / 200)


def visits(column):
    """An A/A test of 100 people with 60 visits each, whose habits differ."""
    rng, person = np.random.default_rng(5), np.repeat(np.arange(100), 60)
    clicked = rng.random(6_000) < rng.beta(0.3, 1, 100)[person]
    return pd.DataFrame({column: person + 5_000, "variant": person % 2, "clicked": clicked})


@pytest.mark.parametrize("column", ["member_no", "Customer number", "uuid", "login"])
def test_more_names_for_people(column):
    assert allocate(visits(column))["trials"].tolist() == [50, 50]


def test_values_that_repeat_within_one_arm_may_be_people():
    arms = allocate(visits("Kunde"))
    assert arms.attrs["in_doubt"] and "--person Kunde" in " ".join(arms.attrs["notes"])
    assert allocate(visits("Kunde"), person="Kunde")["trials"].tolist() == [50, 50]
    assert not allocate(visits("Kunde"), person="none").attrs["in_doubt"]
    shuffled = np.random.default_rng(0).permutation(visits("Kunde")["Kunde"])
    assert not allocate(visits("Kunde").assign(Kunde=shuffled)).attrs["in_doubt"]


@pytest.mark.parametrize(
    ("table", "options", "cause"),
    [
        ({"0": [510, 540], "1": [490, 460]}, {"trials": "0", "successes": "1"}, "only failures"),
        ({"0": [510, 540], "1": [490, 460]}, {}, "--reward COLUMN"),
        ({"n": [900, 900], "rate (%)": [5, 7]}, {"successes": "rate (%)"}, "looks like a rate"),
        ({"n": [900, 900], "rate (%)": [0.5, 0.7]}, {}, "COLUMN"),
        (
            {"arm": list("AABB"), "converted": [0, 1, 0, 1], "count": [950, 50, 935, 65]},
            {"trials": "count", "successes": "converted"},
            "count each outcome",
        ),
    ],
)
def test_cross_tables_and_bare_rates_are_not_taken_for_totals(table, options, cause, capsys):
    pd.DataFrame({"arm": ["A", "B"]} | table).to_csv("t.csv", index=False)
    flags = [word for name, value in options.items() for word in (f"--{name}", value)]
    assert main(["allocate", "t.csv", *flags]) != 0
    assert cause in capsys.readouterr().err


@pytest.mark.parametrize(
    "name", ["avg_age", "refund_policy", "purchase_id", "Revenue (prior year)"]
)
def test_a_word_inside_a_longer_name_makes_no_outcome(name):
    events = pd.DataFrame({"arm": list("AB") * 20, name: [1, 0] * 20})
    summary = pd.DataFrame({"arm": list("AB"), "n": 500, name: [30, 40], "sd": 5})
    for table in (events, summary):
        with pytest.raises(ValueError, match="no column is named"):
            allocate(table, lower_is_better=False)


@pytest.mark.parametrize(
    ("table", "options"),
    [
        ({"arm": list("AB"), "n": 500, "mean": [30, 40], "std": 5}, {}),
        ({"arm": list("AB") * 9, "converted": [0, 1] * 9}, {"reward": "converted=0"}),
        ({"A": [3, 4], "B": [5, 6]}, {"wide": True}),
        ({"arm": list("AB"), "n": 500, "orders": 50, "cost": [3, 4]}, {"value": "cost"}),
        ({"arm": list("AB"), "n": 500, "conversions": [5, 50], "goal": "infection"}, {}),
    ],
)
def test_an_outcome_without_a_good_name_of_its_own_needs_its_direction(table, options):
    with pytest.raises(ValueError, match="Give the direction"):
        allocate(pd.DataFrame(table), **options)


def plans(yearly_orders, monthly_orders=200, n=2_000):
    paid = [500.0 * (np.arange(n) < yearly_orders), 10.0 * (np.arange(n) < monthly_orders)]
    return pd.DataFrame({"arm": np.repeat(["yearly", "monthly"], n), "revenue": np.ravel(paid)})


@pytest.mark.parametrize(
    ("form", "options"),
    [
        (lambda events: events, {}),
        (lambda events: events, {"lower_is_better": True}),
        (lambda events: events.assign(revenue=events["revenue"] - 0.25), {}),
        (
            lambda events: (
                events.groupby("arm")["revenue"].agg(["count", "mean", "std"]).reset_index()
            ),
            {"lower_is_better": False},
        ),
        (
            lambda events: (
                events.groupby("arm", as_index=False)
                .agg(n=("revenue", "size"), orders=("revenue", np.count_nonzero))
                .assign(price=[10, 500])
            ),
            {"value": "price"},
        ),
    ],
    ids=["events", "costs", "after a fee", "a summary", "prices"],
)
def test_an_arm_is_not_judged_before_its_own_orders_have_come(form, options):
    early = allocate(form(plans(0)), control="yearly", **options).attrs
    assert early["winner"] is None and early["beat_control"] == []
    assert "have come from 'yearly'" in early["verdict"]
    assert winner(form(plans(5, 10_000, 100_000)), **options) == (
        "yearly" if options.get("lower_is_better") else "monthly"
    )


def test_an_arm_that_has_missed_some_orders_does_not_pass_for_steady():
    """By its own variance it trails by 4.3 errors. Yet an equal arm expects 15 orders, and has 5
    or fewer as often as a normal falls 2.8 errors short, which is no verdict among many looks.
    """
    assert stats.norm.ppf(stats.poisson.cdf(5, 15)) == approx(-2.8, abs=0.05)
    assert winner(plans(5, 750, 10_000)) is None


def test_rare_large_orders_seldom_lose_to_steady_ones_that_earn_the_same():
    rng, arms = np.random.default_rng(0), ((0.01, 100, 1), (0.2, 5, 0))
    false = np.mean([any(watched_orders(rng, *arms, 2_000)) for _ in range(60)])
    assert false <= 0.05 + 2 * math.sqrt(0.05 * 0.95 / 60)


def test_twice_the_revenue_is_still_found():
    """At 5,000 visitors each, the lead is expected to be 5.2 standard errors."""
    rng, arms = np.random.default_rng(0), ((0.02, 50, 0.5), (0.04, 50, 0.5))
    assert np.mean([watched_orders(rng, *arms, 5_000)[1] for _ in range(20)]) >= 0.8
