"""Tables as tools export them: what must be read, what must be noticed, and what must not."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from gym_bandits.data.advice.judging import read_settled as read_table
from gym_bandits.data.reading import workbooks
from gym_bandits.data.reading.options import Reading

TWO = {"A": (900, 30), "B": (800, 45)}


def read(data, **options):
    if isinstance(data, str):
        Path("ab.csv").write_text(data, encoding=options.get("encoding", "utf-8"))
        data = "ab.csv"
    table = read_table(data, Reading(**options))
    return table


def totals(table):
    return dict(zip(table.names, zip(table.trials, table.sums, strict=True), strict=True))


def alarms(table):
    return " ".join(note for note in table.notes if note.startswith("Warning"))


@pytest.mark.parametrize(
    "header",
    [
        "variant,visitors,conversions",
        "Ad name,Impr.,Link clicks",
        "variationName,Unique Visitors,# of Orders",
        "test_group,n_users,converted",
        "Subject Line,Emails Sent,Unique Opens",
        ",sessions,purchases",
    ],
)
def test_usual_names_need_no_option_and_are_reported(header):
    table = read(f"{header}\nA,900,30\nB,800,45\n")
    assert totals(table) == TWO and f"{header.split(',')[2]!r} as the successes" in table.notes[0]


def test_our_own_names_come_before_usual_ones():
    table = read("group,arm,reward,impressions,clicks\nx,A,1,1,0\nx,B,0,1,1\n")
    assert totals(table) == {"A": (1, 1), "B": (1, 0)} and table.notes == []


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("ad,views,CTR\nA,900,3.3333333333%\nB,800,5.625%\n", {"successes": "CTR"}),
        ("ad;views;orders\nA;450;14,5\nA;450;15,5\nB;800;45\n", {}),
        ("ad\tviews\torders\nA\t900\t30\nB\t800\t45\n", {"encoding": "utf-16"}),
        (
            "site,ad,views,orders\nx,A,900,30\ny,A,5,5\nz,B,800,45\n",
            {"where": {"site": ["x", "z"]}},
        ),
        ("v,ad,views,orders\n1.0,A,900,30\n2,A,,\n1,B,800,45\n", {"where": {"v": 1}}),
        ("ad,views,orders\nA,850,30\nA,50,--\nB,800,45\n", {"missing": "zero"}),
        ("ad,views,orders\nA,900,30\nA,50,\n,7,1\nB,800,45\n", {"missing": "drop"}),
    ],
)
def test_options(text, options):
    found = totals(read(text, **options))
    assert list(found) == ["A", "B"] and [*found["A"], *found["B"]] == approx([900, 30, 800, 45])


def test_a_value_that_no_row_has_is_an_error():
    with pytest.raises(ValueError, match=r"no row has site=X.*'x'"):
        read("site,arm,reward\nx,A,1\n", where={"site": ["x", "X"]})


@pytest.mark.parametrize(
    "last",
    [
        "x,Total: Account,2000,90",
        "Total,,1700,75",
        "Total,A,900,30",
        "x,B Total,800,45",
        "x,合計,--,--",
    ],
)
def test_summary_rows_are_named_and_left_out(last, monkeypatch):
    for size in (1_000, 4):
        monkeypatch.setattr("gym_bandits.data.reading.text._CHARACTERS_PER_CHUNK", size)
        table = read(f"site,ad,views,orders\nx,A,900,30\nx,B,800,45\n{last}\n")
        assert totals(table) == TWO and "summary rows were left out" in alarms(table)


@pytest.mark.parametrize("first", ["", "Unnamed: 0", "user_id", "date"])
def test_a_column_for_each_arm(first):
    table = read(
        f"{first},A,B\n1,1,0.5\n2,0,2\n3,,1\n", wide=True, missing="drop", lower_is_better=False
    )
    assert totals(table) == {"A": (2, 1), "B": (3, 3.5)}


def test_a_wide_table_leaves_out_text_and_names_the_column_of_a_fault():
    table = read("A,remark,B\n1,fine,0.5\n0,,2\n", wide=True, lower_is_better=False)
    assert totals(table) == {"A": (2, 1), "B": (2, 2.5)}
    assert "Not read as arms: 'remark'." in table.notes
    with pytest.raises(ValueError, match="row 3: the B cell is empty"):
        read("A,B\n1,0\n0,\n", wide=True)


def test_a_file_for_each_arm():
    Path("old.csv").write_text("user,revenue\n1,0\n2,4.5\n")
    Path("new.csv").write_text("Revenue;user\n1,5;3\n")
    assert totals(read([Path("old.csv"), Path("new.csv")])) == {"old": (2, 4.5), "new": (1, 1.5)}
    frames = {name: pd.DataFrame({"views": [n], "orders": [s]}) for name, (n, s) in TWO.items()}
    assert totals(read(frames)) == TWO
    shared = {name: frame.assign(campaign="spring") for name, frame in frames.items()}
    with pytest.raises(ValueError, match="--arm file"):
        read(shared)
    assert totals(read(shared, arm="file")) == TWO
    Path("old.csv").write_text("user,revenue\n1,$4\n")
    Path("new.csv").write_text("user,revenue\n3,£4\n")
    with pytest.raises(ValueError, match=r"new\.csv: revenue mixes units"):
        read([Path("old.csv"), Path("new.csv")])
    Path("new.csv").write_text("user,clicked\n3,1\n")
    with pytest.raises(ValueError, match=r"new\.csv: .*'clicked' where the first file has"):
        read([Path("old.csv"), Path("new.csv")])


def test_workbooks_parquet_and_indexed_frames():
    frame = pd.read_csv(io.StringIO("variant,visitors,conversions\nA,900,30\nB,800,45\n"))
    with pd.ExcelWriter("ab.xlsx") as book:
        pd.DataFrame({"About": ["our test"]}).to_excel(book, sheet_name="notes")
        frame.to_excel(book, sheet_name="data", startrow=2)
    frame.set_index("variant").to_parquet("ab.parquet")
    for source in (Path("ab.xlsx"), Path("ab.parquet"), frame.set_index("variant")):
        assert totals(read(source)) == TWO
    frame.assign(conversions=[30, None]).to_excel("ab.xlsx", startrow=2)
    with pytest.raises(ValueError, match="row 5: the conversions cell is empty"):
        read(Path("ab.xlsx"))


@pytest.mark.parametrize("twin", ["control.", "**control**", "con trol", "contröl", "control\x07"])
def test_names_that_look_alike(twin):
    assert "two arms" in alarms(read(pd.DataFrame({"arm": ["control", twin], "reward": 1})))


def daily(rng, days=14, rates=(0.05, 0.055, 0.05), swing=0.1):
    """Traffic and rates follow the week, and each arm's share wobbles."""
    day, arm = np.indices((days, len(rates))).reshape(2, -1)
    trials = (
        rng.uniform(800, 2_000, days)[day] * rng.uniform(1 - swing, 1 + swing, len(day))
    ).astype(int)
    won = rng.binomial(trials, np.array(rates)[arm] * (1 + 0.2 * np.sin(day)))
    dates = (pd.Timestamp("2026-03-05") + pd.to_timedelta(day, "D")).strftime("%d/%m/%Y")
    table = {
        "date": dates,
        "variant": np.array(list("ABC"))[arm],
        "visitors": trials,
        "orders": won,
    }
    return pd.DataFrame(table).assign(cost=trials * 0.37, rate=won / trials)


def visits(rng, n=4_000, rates=(0.1, 0.14)):
    arm = rng.integers(2, size=n)
    won = rng.random(n) < np.array(rates)[arm]
    times = pd.Timestamp("2026-03-01") + pd.to_timedelta(
        np.sort(rng.integers(14 * 86_400, size=n)), "s"
    )
    return pd.DataFrame(
        {
            "user_id": rng.integers(10**6, size=n),
            "timestamp": times.astype(str),
            "group": np.array(["control", "treatment"])[arm],
            "landing_page": np.array(["old", "new"])[arm ^ (rng.random(n) < 0.013)],
            "country": rng.choice(["US", "UK", "CA"], n, p=[0.7, 0.25, 0.05]),
            "items": won * rng.integers(1, 4, n),
            "minutes": rng.poisson(5 + 3 * arm),
            "converted": won * 1,
        }
    )


def test_clean_tables_raise_no_alarm():
    rng = np.random.default_rng(0)
    tables = [daily(rng, days) for days in (2, 3, 7, 30) for _ in range(10)]
    tables += [visits(rng, rates=rates) for rates in [(0.1, 0.1), (0.1, 0.14)] * 10]
    assert sum(bool(alarms(read(table))) for table in tables) <= 1
    names = ["Total Care", "Buy now", "Buy now!", "A+", "A-", "Summer", "v1.0", "v10"]
    assert not alarms(read(pd.DataFrame({"ad": names, "views": 900, "orders": 30})))


@pytest.mark.parametrize(
    "arrange", [lambda t: t, lambda t: t[::-1], lambda t: t.sample(frac=1, random_state=0)]
)
@pytest.mark.parametrize("segments", [["web"], ["web", "app"]])
def test_running_totals(arrange, segments):
    rng = np.random.default_rng(0)
    table = pd.concat(daily(rng, 9).assign(device=device) for device in segments)
    sums = table.groupby(["variant", "device"])[["visitors", "orders"]].cumsum()
    found = read(
        arrange(
            table.assign(visitors=sums["visitors"].to_numpy(), orders=sums["orders"].to_numpy())
        )
    )
    assert totals(found) == totals(read(table))


def test_a_split_that_shifts_along_timestamps():
    rng = np.random.default_rng(0)
    table = visits(rng, 20_000, (0.1, 0.1))
    early = table["timestamp"] < "2026-03-08"
    table["converted"] |= early & (rng.random(len(table)) < 0.1)
    table = table[~(early & (table["group"] == "treatment") & (rng.random(len(table)) < 0.7))]
    for times in (
        table["timestamp"],
        pd.to_datetime(table["timestamp"]),
        1.7e12 + 60_000 * table.index,
    ):
        found = read(table.assign(timestamp=times))
        assert found.period.name == "timestamp" and not alarms(found)
    within = read(table.assign(date=table["timestamp"].str[:10]), period="timestamp")
    assert len(within.period.labels) == 14 and not alarms(within)


@pytest.mark.parametrize(
    ("rows", "column", "message"),
    [
        (
            "x,A,5000,500 x,B,5000,400 y,A,40000,800 y,B,40000,1040",
            "site",
            "order differs along 'site'",
        ),
        ("x,A,900,90 x,B,900,95 y,A,800,20 y,B,800,22", "experiment", "2 values of 'experiment'"),
        ("x,A,9000,900 x,B,1000,110 y,A,1000,20 y,B,9000,200", "site", "split shifts along 'site'"),
        ("1,A,9000,900 2,A,900,80 3,B,9000,200", "week", "side by side"),
        (
            "x,A,900,90 x,B,900,95 y,A,80,2 y,B,80,3 both,A,980,92 both,B,980,98",
            "site",
            "counted twice",
        ),
    ],
)
def test_rows_that_must_not_be_added_up(rows, column, message):
    table = read("\n".join([f"{column},arm,trials,successes", *rows.split()]))
    assert table.doubts and message in alarms(table)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("arm,kind,people\nA,yes,150\nA,no,4850\nB,yes,210\nB,no,4790", {"reward": "people"}),
        ("day,ad,clicks\n" + "".join(f"{d},A,{d}\n{d},B,3\n" for d in range(1, 9)), {}),
        ("day,ad,revenue\n" + "".join(f"{d},A,{d}.5\n{d},B,3\n" for d in range(1, 9)), {}),
        ("day,A,B\n" + "".join(f"{d},{30 + d % 3},45\n" for d in range(1, 9)), {"wide": True}),
        ("ad,clicks\nA,150\nB,210", {}),
        ("day,ad,clicks\n1,A,150\n1,B,210\n2,A,140\n2,B,90\n3,A,99\n3,B,95\n4,A,70\n4,B,80", {}),
        ("ad,views,won\nA,900,30\nA,800,20\nB,90,9", {"reward": "won"}),
    ],
)
def test_counts_are_not_taken_for_events(text, options):
    assert "counts" in alarms(read(text, lower_is_better=False, **options))


BY_DAY = pd.DataFrame(
    {"variant": list("AABB"), "week": [1, 2, 1, 2], "visitors": [450, 450, 400, 400]}
).assign(conversions=[18, 12, 25, 20])


@pytest.mark.parametrize("labels", [["variant", "week"], ["week", "variant"]])
def test_a_merged_label_counts_for_each_of_its_rows(labels):
    BY_DAY.set_index(labels).sort_index().to_excel("ab.xlsx", merge_cells=True)
    table = read(Path("ab.xlsx"), period="week")
    assert totals(table) == TWO and len(table.period.labels) == 2


def test_a_merged_count_is_refused():
    BY_DAY.set_index(["variant", "visitors", "week"]).to_excel("ab.xlsx", merge_cells=True)
    with pytest.raises(ValueError, match="one visitors cell is merged"):
        read(Path("ab.xlsx"))


@pytest.mark.parametrize("decimal", [None, ","])
def test_a_workbooks_percentages_and_hidden_rows(decimal):
    frame = pd.DataFrame({"arm": ["A", "B"], "trials": [1_000, 800], "successes": [0.035, 0.05]})
    with pd.ExcelWriter("ab.xlsx", engine="openpyxl") as book:
        frame.to_excel(book, index=False)
        sheet = book.sheets["Sheet1"]
        sheet["C2"].number_format = sheet["C3"].number_format = "0.0%"
        sheet.row_dimensions[3].hidden = True
    table = read(Path("ab.xlsx"), decimal=decimal)
    assert table.sums == approx([35, 40]) and "hidden rows were read too" in table.notes[0]


def test_a_workbook_too_large_for_its_layout_is_still_read(monkeypatch):
    monkeypatch.setattr(workbooks, "_LARGEST_WITH_LAYOUT", 0)
    BY_DAY.to_excel("ab.xlsx")
    assert totals(read(Path("ab.xlsx"))) == TWO


def test_an_empty_arm_may_mean_the_same_as_above():
    text = BY_DAY.assign(variant=["A", "", "B", ""]).to_csv(index=False)
    with pytest.raises(ValueError, match=r"row 3: .* same as above"):
        read(text)
    assert "2 of 4 rows have outcomes but no arm" in alarms(read(text, missing="drop"))


def test_a_placeholder_is_no_arm():
    table = read("arm,trials,successes\nA,900,30\n(not set),90,40\nB,800,45\n")
    assert table.doubts and "'(not set)'" in alarms(table)


def test_a_table_on_its_side_is_named():
    with pytest.raises(ValueError, match="give each arm a row"):
        read("Metric,Control,Variant B\nVisitors,900,800\nConversions,30,45\n")
