"""Programs, seeds and files of release 0.1.0 keep working. `record.py` wrote the record."""

import json
import shutil

import pytest
import record
from pytest import approx
from support import GAUSSIAN, SAMPLES

from bandit_agents import Agent, make_agent
from gym_bandits import compare, load

RELEASE = json.loads((SAMPLES / "release-0.1.0.json").read_text())
# These weighted a late reward by the wrong probabilities.
CORRECTED_IN_BATCHES = ("exp3", "tsallis-inf", "gradient")
ROUNDED_OTHERWISE = ("moss", "ucb-tuned")  # so a tie may fall the other way


def each(part):
    return pytest.mark.parametrize("name", RELEASE[part])


@each("alone")
def test_a_seeded_agent_acts_as_it_did(name):
    agent = make_agent(name, 4, seed=3, horizon=300)
    for then in map(int, RELEASE["alone"][name]):
        if (now := agent.act()) != then:
            assert name in ROUNDED_OTHERWISE
            assert agent.index(now) == approx(agent.index(then), rel=1e-14)
            return
        agent.observe(now, float((7 * agent.t) % 10 < 2 + 2 * now))


@each("compared")
def test_a_seeded_comparison_gives_the_same_totals(name):
    if name != "auto":  # which may pick better
        assert record.compared(name, 1) == approx(RELEASE["compared"][name], rel=1e-12)
    if name not in ("auto", *CORRECTED_IN_BATCHES):
        assert record.compared(name, 7) == approx(RELEASE["batched"][name], rel=1e-12)


@each("stepped")
def test_a_seeded_environment_pays_as_it_did(name):
    assert record.stepped(name) == RELEASE["stepped"][name]
    if name in RELEASE["resampled"]:
        assert record.stepped(name, resample=True) == RELEASE["resampled"][name]


def test_a_seeded_replay_gives_the_same_scores():
    assert record.replayed() == approx(RELEASE["replayed"], rel=1e-12)


def test_every_released_call_still_fits():
    def positional(parameters):
        return [name for name, kind, _ in parameters if kind == "POSITIONAL_OR_KEYWORD"]

    signatures = record.signatures()
    for name, old in RELEASE["signatures"].items():
        if name.endswith((".condition", ".posterior_draws")):  # which were never documented
            continue
        new = signatures[name]
        assert positional(new)[: len(positional(old))] == positional(old), name
        optional = [[*p[:2], "<class 'inspect._empty'>"] for p in new]  # a default may be added
        changed = [p[0] for p in old if p not in new + optional and p[1][:3] != "VAR"]
        assert changed == (["noise_std"] if name.endswith("auto") else []), name  # now learned
        required = [p for p in new if "_empty" in p[2] and not p[1].startswith("VAR")]
        assert [p for p in required if p not in old] == [], name


@each("flags")
def test_every_released_flag_is_still_there(name):
    assert set(map("".join, record.flags(name))) >= set(RELEASE["flags"][name])


@each("agents next")
def test_a_saved_agent_does_next_what_it_would_have(name):
    agent = Agent.load(SAMPLES / "agents-v1" / f"{name}.npz")
    assert record.drive(agent, 100) == RELEASE["agents next"][name]


@pytest.mark.parametrize("cls", record.OWN)
def test_a_users_saved_agent_does_next_what_it_would_have(cls):
    agent = cls.load(SAMPLES / "own-agents-v1" / f"{cls.__name__}.npz")
    assert record.drive(agent, 100) == RELEASE["own agents next"][cls.__name__]


@pytest.mark.parametrize(
    ("sample", "agents"),
    [("checkpoint-v1", ["greedy", "ucb1"]), ("checkpoint-v1-own", ["greedy", record.Cautious])],
)
def test_a_checkpoint_ends_as_it_would_have(sample, agents):
    shutil.copytree(SAMPLES / sample, "kept")
    for label, r in compare(GAUSSIAN, agents, checkpoint="kept", **record.SMALL).items():
        assert r.final_regret.tolist() == approx(RELEASE["resumed"][label], rel=1e-12)


def test_an_old_checkpoint_is_never_mixed_with_other_runs():
    shutil.copytree(SAMPLES / "checkpoint-v1-batched", "kept")
    options = record.SMALL | {"feedback_every": 5}
    resumed = compare(GAUSSIAN, ["ucb1", "gradient"], checkpoint="kept", **options)
    assert [note.split()[:3] for note in resumed.notes] == [["gradient", "started", "afresh,"]]
    for label, whole in compare(GAUSSIAN, ["ucb1", "gradient"], **options).items():
        assert resumed[label].regret == approx(whole.regret)

    class Cautious(record.Cautious):
        def choose(self):
            return 0

    shutil.copytree(SAMPLES / "checkpoint-v1-own", "own")
    with pytest.raises(ValueError, match="code of an agent has changed"):
        compare(GAUSSIAN, ["greedy", Cautious], checkpoint="own", **record.SMALL)


def test_saved_results_give_the_same_tables():
    tables = {
        "result rows": load(SAMPLES / "result-v1.npz").rows(),
        "sweep rows": load(SAMPLES / "sweep-v1.npz").confirmed.rows(),
    }
    for name, rows in tables.items():
        for row, old in zip(rows, RELEASE[name], strict=True):
            kept = old.keys() - {"settled"}  # which counted luck as settling
            assert {key: row[key] for key in kept} == approx({key: old[key] for key in kept})
