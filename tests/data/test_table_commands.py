import json
import shlex
from pathlib import Path

import numpy as np
import pytest
from pytest import approx
from study_data import MASKS, masked_log, targeted_log

from bandit_agents import EpsilonGreedy
from gym_bandits import allocate
from gym_bandits.cli import main
from gym_bandits.report.data_figures import plot_posteriors


@pytest.fixture
def run(capsys):
    Path("my ads.csv").write_text(
        "site,Ad name,Impr.,Clicks,Conv.\nx,$old$,4000,400,90\nx,_new,4000,300,20\ny,_new,9,9,9\n"
    )

    def run(line, status=0):
        assert main(shlex.split(line)) == status
        out, error = capsys.readouterr()
        return error if status else json.loads(out) if "--json" in line else out

    return run


def test_the_suggested_command_works_and_keeps_the_options(run):
    error = run("allocate 'my ads.csv' --where site=x --lower-is-better --min-share 0.1", 2)
    suggested = error.partition("Try: gym-bandits ")[2]
    assert run(suggested).startswith("'_new' is the winner")
    output = run(f"{suggested} --control '$old$' --json --figure f.svg")
    assert output["winner"] == "_new" and output["arms"][1]["lift"] == approx(-0.25)
    assert [arm["next_batch"] for arm in output["arms"]] == [100, 900]
    assert "<svg" in Path("f.svg").read_text() and "exists" in run(f"{suggested} --figure f.svg", 2)


def test_identify_finds_the_lower_arm(run):
    line = "identify --data 'my ads.csv' --where site=x --lower-is-better --runs 4 --engine python"
    suggested = run(line, 2).partition("Try: gym-bandits ")[2]
    assert suggested.startswith("identify --data 'my ads.csv'")
    output = run(f"{line} --successes Conv. --agent round-robin --workers 1 --json")
    assert any("1 − Conv." in note for note in output["notes"])


def test_the_figure_shows_each_posterior_under_its_name(run):
    arms = allocate("my ads.csv", successes="Clicks", where={"site": "x"})
    (axes,) = plot_posteriors(arms).axes
    peaks = [line.get_xdata()[line.get_ydata().argmax()] for line in axes.lines]
    assert peaks == approx([0.1, 0.075], abs=1e-4)
    assert [text.get_text()[:4] for text in axes.get_legend().get_texts()] == ["$old", "_new"]


def test_evaluate_and_replay(run):
    log = targeted_log(np.random.default_rng(0), 300)
    log.to_csv("log.csv")
    agent = EpsilonGreedy(3, epsilon=0.3)
    agent.observe(2, 1.0)
    agent.save("agent.npz")
    ips = (log["reward"] * np.where(log["arm"] == 2, 0.8, 0.1) / log["propensity"]).mean()
    for policy in ("agent.npz", "0=0.1,1=10%,2=0.8"):
        row = run(f"evaluate log.csv --policy {policy} --features x --json")["estimates"][0]
        assert (row["name"], row["estimate"]) == ("ips", approx(ips))
    assert "doubly robust" in run("evaluate log.csv")
    line = "replay log.csv --features x --propensity propensity --agent auto --engine python"
    assert "Thinned by its propensities" in run(line)


def test_the_options_for_a_split_a_direction_and_masks(run):
    Path("t.csv").write_text('arm,trials,exits\n"old, plain",9000,900\nnew,1000,200\n')
    line = "allocate t.csv --higher-is-better --json"
    assert run(line)["winner"] is None
    assert run(f"{line} --split 'old, plain=90%,new=0.1'")["winner"] == "new"
    assert "each arm's share once" in run(f"{line} --split 0.9,0.1", 2)
    masked_log(np.random.default_rng(0), 2_000).to_csv("log.csv", sep=";")
    assert "among those available" in run(f"evaluate log.csv --available {','.join(MASKS)}")
