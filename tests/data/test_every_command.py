"""Each kind of troublesome table means the same to every command that reads one."""

import json
import shlex
from pathlib import Path

import pytest
from pytest import approx

from gym_bandits import cli, env_from_data
from gym_bandits.report.folder import Folder

TOTALS = "arm,trials,successes "
WEEKS = "week," + TOTALS + "1,A,9000,540 1,B,1000,64 2,A,5000,100 2,B,5000,120"
RUNNING = (
    "date,"
    + TOTALS
    + " ".join(
        f"2026-05-0{day},A,{500 * day},{20 * day} 2026-05-0{day},B,{500 * day},{30 * day}"
        for day in (1, 2, 3)
    )
)
TESTS = "test," + TOTALS + "cart,A,4000,480 cart,B,4000,360 mail,A,30000,600 mail,B,30000,900"
GAPS = "group,converted A,Y A, A,N A,N B,Y B,Y B, B,N"
STREAM = "uid,arm,event 1,A,view 2,B,view 3,A,view 1,,order 1,A,order 4,B,view 5,A,view 5,B,order"
QUICK = "--agent round-robin --runs 2 --engine python --workers 1"
COMMANDS = {
    "allocate": "allocate t.csv",
    "compare": f"compare --data t.csv --steps 4 {QUICK}",
    "identify": f"identify --data t.csv --max-steps 4 {QUICK}",
    "replay": "replay t.csv --agent random --runs 1 --engine python",
}


@pytest.fixture
def run(capsys, monkeypatch):
    """Return the status, the output or error, and the environments that were built."""
    monkeypatch.setattr(Folder, "write", lambda *given: [])  # figures are slow

    def run(command, rows, options):
        built = []

        def recorded(*given, **named):
            built.append(env_from_data(*given, **named))
            return built[-1]

        monkeypatch.setattr("gym_bandits.env_from_data", recorded)
        encoding = "utf-16" if "utf-16" in options else "utf-8"
        Path("t.csv").write_text(rows.replace(" ", "\n").replace("~", " "), encoding=encoding)
        status = cli.main(shlex.split(f"{COMMANDS[command]} {options} --json"))
        out, error = capsys.readouterr()
        return status, error if status else json.loads(out), built

    return run


@pytest.mark.parametrize(
    ("rows", "options", "means"),
    [
        ("Campaign,Impr.,Clicks A,1000,20 B,2000,50 Total:~Account,4100,170", "", [0.02, 0.025]),
        # B is 0.004 ahead in each week, and the two average 824/20,000 at a split of 7 to 3.
        (WEEKS, "", [0.04, 0.044]),
        (RUNNING, "--where date=2026-05-03", [0.04, 0.06]),
        (RUNNING, "--totals running", [0.04, 0.06]),
        ("arm,trials,successes A,900,90 B,900,45 __multiple__,90,40", "", [0.1, 0.05]),
        ("arm,trials,successes,fee A,900,90,5 B,900,45,20", "--value fee", [0.5, 1]),
        ("arm,trials,avg,sd A,900,3.5,2 B,900,-1,4", "--higher-is-better", [3.5, -1]),
        ("arm,converted,fee A,1,5 A,0, B,0,20 B,1,20", "--value fee", [2.5, 10]),
        (STREAM, "--reward Event=Order", [0.5, 0]),
        (TESTS, "--where test=cart", [0.12, 0.09]),
        (
            "arm,trials,reward A,500,10 B,50,4 A,500,20 B,50,6",
            "--trials trials --successes reward",
            [0.03, 0.1],
        ),
        ("Ad,Impressions,Conversions A,1000,4.5 B,2000,12.25", "", [0.0045, 0.006125]),
        ('variant,revenue A,$0.00 B,$15.50 A,"$1,100.00" B,$4.50', "", [550, 10]),
        (GAPS, "--missing zero", [1 / 4, 2 / 4]),
        (GAPS, "--missing drop", [1 / 3, 2 / 3]),
        ("arm\treward été\t1 hiver\t0 été\t0 hiver\t0", "--encoding utf-16", [0.5, 0]),
        ("Ad~1,Ad~2 1,1 0,1 0,0 0,1", "--wide --higher-is-better", [0.25, 0.75]),
    ],
)
def test_the_right_means(rows, options, means, run):
    assert [arm["mean"] for arm in run("allocate", rows, options)[1]["arms"]] == approx(means)
    for command in ("compare", "identify"):
        status, _, (env,) = run(command, rows, options)
        assert status == 0 and env.unwrapped.means.tolist() == approx(means)
    if "trials" not in rows and "Impr" not in rows:  # each arm has as many events
        assert run("replay", rows, options)[1]["log_mean"] == approx(sum(means) / 2)


@pytest.mark.parametrize(
    ("rows", "options", "named"),
    [
        (
            WEEKS.replace("week", "site").replace(" 1,", " x,").replace(" 2,", " y,"),
            "",
            "shifts along 'site'",
        ),
        (RUNNING, "", "grow along 'date'"),
        (TESTS, "", "differs along 'test'"),
        (
            "arm,paid,n A,yes,90 A,no,910 B,yes,70 B,no,930",
            "--reward n --higher-is-better",
            "look like counts",
        ),
    ],
)
def test_a_table_in_doubt_moves_no_traffic(rows, options, named, run):
    output = run("allocate", rows, options)[1]
    assert output["in_doubt"] and output["winner"] is None
    assert [arm["next_batch"] for arm in output["arms"]] == [500, 500]
    assert named in " ".join(output["notes"])
    for command in ("compare", "identify"):
        status, error, _ = run(command, rows, options)
        assert status == 2 and named in error
    assert "a row for each event" in str(run("replay", rows, options)[1])


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize(
    ("rows", "named"),
    [
        ("arm,trials,reward A,500,10 B,50,4", "'trials' says"),
        ('arm,reward "A,1 B,0 27",1 C,0', "row 2: a stray quotation mark"),
        (GAPS, "--missing"),
        ("arm,churned A,1 B,0", "--higher-is-better"),
        (STREAM, "--reward event=order"),
        ("Ad~1,Ad~2 1,1 0,1", "--wide"),
    ],
)
def test_the_error_names_the_cause(command, rows, named, run):
    status, error, _ = run(command, rows, "")
    assert status == 2 and named in error


def test_lower_is_better(run):
    rows = "page,bounced " + "long,1 short,0 long,1 short,1 long,0 short,0 " * 100
    assert run("allocate", rows, "--lower-is-better")[1]["winner"] == "short"
    for command in ("compare", "identify"):
        (env,) = run(command, rows, "--lower-is-better")[2]
        assert env.unwrapped.means.tolist() == approx([1 / 3, 2 / 3])
