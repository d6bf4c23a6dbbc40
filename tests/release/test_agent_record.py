"""Saved agents and seeded results of release 0.2.0 and later. `agent_record.py` wrote them."""

import json
import zipfile
from pathlib import Path

import agent_record
import pytest
from pytest import approx
from support import SAMPLES

from bandit_agents.core.migrations import FORMAT

BUNDLES = {path.stem: path for path in sorted(SAMPLES.glob("agents-v*.zip"))}


def record_in(path):
    with zipfile.ZipFile(path) as bundle:
        return json.loads(bundle.read("record.json"))


RECORDS = {version: record_in(path) for version, path in BUNDLES.items()}


def each(part):
    names = [(version, name) for version, record in RECORDS.items() for name in record[part]]
    return pytest.mark.parametrize(("version", "name"), names)


def test_each_version_of_the_format_has_samples():
    assert list(RECORDS) == [f"agents-v{n}" for n in range(2, FORMAT.version + 1)]


@each("agents")
def test_a_saved_agent_does_next_what_it_would_have(version, name):
    with zipfile.ZipFile(BUNDLES[version]) as bundle:
        agent = agent_record.load(Path(bundle.extract(f"{name}.npz")))
    then = RECORDS[version]["agents"][name]
    now = agent_record.what_follows(agent, then["waiting"])
    if name in (*agent_record.MAY_IMPROVE, "blended-ucb"):
        assert sum(now["counts"]) == sum(then["counts"])
    else:
        assert now == then | {"estimates": approx(then["estimates"], rel=1e-9)}


@each("totals")
def test_a_seeded_experiment_gives_the_same_totals(version, name):
    then = RECORDS[version]["totals"][name]
    assert agent_record.totals(name) == {label: approx(then[label], rel=1e-9) for label in then}
