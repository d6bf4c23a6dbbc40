import io
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gym_bandits.data.checks import read_trials as read_table
from gym_bandits.data.reading import cells
from gym_bandits.data.reading.options import Reading

CLEAN = "arm,reward\nNA,0.5\n007,1\n日本語,0\nNA,1234.25\n"
EXPECTED = {"NA": (2, 1234.75), "007": (1, 1), "日本語": (1, 0)}


def read(text, decimal=None, **options):
    Path("ab.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return totals(read_table("ab.csv", Reading(decimal=decimal, **options)))


def totals(table):
    return dict(zip(table.names, zip(table.trials, table.sums, strict=True), strict=True))


@pytest.fixture(params=[4, 1_000_000], ids=["tiny chunks", "one chunk"])
def chunked(request, monkeypatch):
    monkeypatch.setattr("gym_bandits.data.reading.text._CHARACTERS_PER_CHUNK", request.param)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.strip(),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", ";").replace(".", ",").replace("1234", "1.234"),
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("1234.25", '"1,234.25"'),
        CLEAN.replace("arm,reward", " Arm ,REWARD"),
        CLEAN.replace("\n", "\n\n,\n  \n"),
        CLEAN.replace("\n", ",\n"),
        "Spring test; all, users\n\n" + CLEAN,
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace(",1\n", ",TRUE\n").replace(",0\n", ",false\n"),
        CLEAN.replace(",1\n", ",Yes\n").replace(",0\n", ",NO\n"),
        CLEAN.replace("1234", "1\u2019234"),
        CLEAN.replace(",1\n", ",Y\n").replace(",0\n", ",n\n"),
        CLEAN.replace("1234.25", '"$1,234.25"').replace(",1\n", ",$1.00\n"),
        CLEAN.replace(",", ";").replace(".", ",").replace("1234,25", "1.234,25 €"),
        CLEAN.replace("0.5", "50%").replace(",1\n", ",100%\n").replace("1234.25", "123425%"),
        CLEAN.replace("0.5", "０．５"),
        CLEAN.replace("arm,reward", "Variant Name,Revenue (USD)"),
        ",arm,reward\n0,NA,0.5\n1,007,1\n2,日本語,0\n3,NA,1234.25\n",
        CLEAN + "Grand Total,1235.75\n",
        'note,reward,arm\n"two\nlines",0.5,NA\n,1,007\nx,0,日本語\n"a,b",1234.25,NA\n',
    ],
)
def test_as_people_save_them(text, chunked):
    assert read(text) == EXPECTED


def test_a_dataframe():
    frame = pd.read_csv(io.StringIO(CLEAN), dtype={"arm": str}, keep_default_na=False)
    assert totals(read_table(frame, Reading())) == EXPECTED
    frame.loc[2, "reward"] = None
    with pytest.raises(ValueError, match="row 3: the reward cell is empty"):
        read_table(frame, Reading())


@pytest.mark.parametrize(
    "text",
    [
        "v,n,won\nA,12000,30\n",
        'v,n,won\nA,"12,000",30\n',
        "V;N;Won\nA;12.000;30\n",
        "v,n,won\nA,2000,10\nA,10000.0,20\n",
    ],
)
def test_totals_under_other_names(text):
    assert read(text, arm="v", trials="n", successes="won") == {"A": (12_000, 30)}


def test_an_arm_that_equals_the_sum_of_the_others_is_kept_with_a_warning():
    rows = pd.DataFrame({"arm": ["Alle", "A", "B total"], "trials": [10, 5, 5]})
    (note,) = read_table(rows.assign(successes=[3, 1, 2]), Reading()).notes
    assert "'Alle' equals the sum" in note
    assert read_table(rows.assign(successes=[4, 1, 2]), Reading()).notes == []


@pytest.mark.parametrize("mark", [";", "\t", ","])
def test_a_mean_with_three_decimals_is_no_count(mark):
    assert read(
        "arm,n,mean revenue,sd\nA,100,12.125,3.250\n".replace(",", mark),
        "." if mark == ";" else None,
    ) == {"A": (100, 1212.5)}


def test_an_ambiguous_mark_can_be_settled():
    text = "arm\treward\nA\t1,234\n"
    with pytest.raises(ValueError, match=r"row 2: .*--decimal"):
        read(text)
    assert (read(text, ",")["A"][1], read(text, ".")["A"][1]) == (1.234, 1234)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("arm,reward\n\n", "no rows"),
        ("Title\narm,rewards\nA,1\n", "row 2: no column is named 'reward'.*Did you mean 'rewards'"),
        ("arm,trials\nA,1\n", "row 1: no column is named 'successes'"),
        ("arm,reward,Reward\nA,1,0\n", "two columns"),
        ("arm,reward,trials,successes\nA,1,1,1\n", "say which"),
        ("A,1\narm,reward\nB,0\n", "row 1 looks like data"),
        ("Title\n\narm,reward\nA,1\n\nB,\n", "row 6: the reward cell is empty"),
        ("arm,reward\nA,1\nB\n", "row 3: the reward cell is empty"),
        ("arm,reward,x\nA,1,\n,,9\n", "row 3: the arm cell is empty"),
        ("arm,reward\nA,1\nB,nan\n", "row 3: reward must be"),
        ("arm,reward\nA,1\nB,1e308\n", "row 3: reward must be"),
        ("arm,reward\nA,0,5\n", "row 2: more cells"),
        ("arm,reward\nA,1\nB,1\nB,0,5,6\n", "row 4: more cells"),
        ("arm,reward\nA,1\nB,0,,5\n", "row 3: more cells"),
        ("arm,reward\nA,1\nB,0\nB,0,,5\n", "row 4: more cells"),
        ("arm,reward\nB,0,,5\n", "row 2: more cells"),
        ('arm,reward\nA,1\n"B,0\nC,1\n', "row 3: a quotation mark"),
        ("arm;reward\nA;0,5\nB;0.25\n", "row 3: decimal marks are mixed"),
        ("arm,reward\nBlue,1\nblue,0\n", "row 3: .*letter case"),
        ("arm,trials,successes\nA,5,1\nB,5,6\n", r"row 3: more successes \(6\) than trials \(5\)"),
        ("arm,trials,successes\nA,5.5,1\n", "row 2: trials must be a whole number"),
        ("arm,trials,successes\nA,5,-1\n", "row 2: successes must be a number from 0"),
        ("arm,trials,successes\nA,5,1\nB,5,2\nAll ads,10,3\n", "'All ads' is the sum"),
        ('arm,reward\n"A,1\nB,0\nC",1\nD,0\n', "row 2: a stray quotation mark"),
        ('arm,reward,note\nA,1,ok\nA,1,"big\nB,0,27"\nB,0,\n', "row 3: a stray quotation mark"),
        ("arm,reward\nblue,1\nｂｌｕｅ,0\n", "row 3: .*letter width"),
        ("arm,reward\nA,1\nB,n/a\n", "row 3: .*--missing"),
        ("arm,reward\nA,$1\nB,€2\n", "mixes units"),
        ("arm,reward\nA,5%\nB,5\n", "mixes units"),
        ("ad,views,sales\nA,500,$40\nB,500,$45\n", "sales is in .*no count"),
        ("ad,impressions,clicks,conversions\nA,9,2,1\n", "'clicks' or 'conversions'.*--successes"),
        ("group,variant,converted\nA,x,1\n", "'group' or 'variant'.*--arm group"),
        ("hue,seen,won\nA,90,3\nB,80,5\n", "--arm hue --trials seen --successes won"),
        ("hue,won\nA,0\nB,1\nB,1\n", "--arm hue --reward won"),
        ("hue,seen,price\nA,900,3\nB,800,5\n", "--reward COLUMN"),
        ("arm,n,mean\nA,900,3\nB,800,5\n", "no column is named 'std'.*mean and std$"),
        ("arm,n,std\nA,900,3\nB,800,5\n", "no column is named 'mean'.*mean and std$"),
        (
            "arm,user_id,age,zip\nA,1,30,10115\nB,2,41,20095\nA,3,9,1\nB,4,9,1\nA,5,9,1\n",
            "--reward COLUMN",
        ),
        ("A,B\n0,1\n1,1\n", "--wide"),
        ("arm,trials,reward\nA,900,30\nB,90,9\n", "--trials trials --successes reward"),
        ("arm,trials,reward\nA,3,2\nB,5,2\nA,1,0\n", "'trials' says"),
        ("day,group,users,revenue\n1,A,900,3.5\n1,B,90,9\n", "'users' says"),
        ("group,users,revenue\nA,900,300\nB,90,9\n", "'users' says.*a row for each event"),
        ("arm,converted,count\nA,1,50\nA,0,950\nB,1,60\nB,0,940\n", "count each outcome"),
        ("arm,reward,count\nA,1,50\nA,0,950\nB,1,60\nB,0,940\n", "'count' says"),
        (CLEAN.encode("utf-16"), "UTF-8.*--encoding"),
        ("arm,reward\né,1\n".encode("cp1252"), "UTF-8"),
    ],
)
def test_faults_name_the_file_row_and_cause(text, message, chunked):
    with pytest.raises(ValueError, match=rf"ab\.csv: .*{message}"):
        read(text)


def test_a_file_past_the_limit_is_refused_unread():
    with open("huge.csv", "wb") as file:
        file.truncate(cells.MAX_FILE_BYTES + 1)
    with pytest.raises(ValueError, match="larger than the limit"):
        read_table("huge.csv", Reading())


NAMES = st.sampled_from(
    ["NA", "null", "007", "7", "1e3", "a,b", "a;b", 'say "hi"', "Ωμέγα", "=1+1"]
)


@given(
    st.lists(st.tuples(NAMES, st.integers(-9_999, 9_999)), min_size=1),
    st.sampled_from([",.", ";,", "\t."]),
)
def test_what_pandas_writes_comes_back(events, marks):
    frame = pd.DataFrame([(name, n / 4) for name, n in events], columns=["arm", "reward"])
    expected = {name: (len(group), group.sum()) for name, group in frame.groupby("arm")["reward"]}
    assert read(frame.to_csv(sep=marks[0], decimal=marks[1])) == expected
