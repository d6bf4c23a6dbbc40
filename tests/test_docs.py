"""Run the manual's examples and the scripts. Commands are shortened; Python runs as written."""

import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from support import ENV_IDS, ROOT

import bandit_agents
import gym_bandits
from bandit_agents.names import NAMES
from gym_bandits.cli import main

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
FEWER = ["--runs", "2", "--engine", "python", "--workers", "1"]


def shortened(words):
    if words[0] not in ("compare", "sweep", "scan", "run", "reproduce", "identify"):
        return words
    if "--budget" in words or any(word.startswith(("steps=", "--score-from")) for word in words):
        return words + FEWER
    return [*words, *FEWER, "--max-steps" if words[0] == "identify" else "--steps", "20"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_links_lead_somewhere(page):
    text, scope = page.read_text(encoding="utf-8"), {"__name__": "example"}
    for link in re.findall(r"\]\((?!https:)([^)#]+)", text):
        assert (page.parent / link).exists(), link
    for language, file, body in re.findall(r"```(\w+)(?: file=(\S+))?\n(.*?)```", text, re.DOTALL):
        if file:
            Path(file).parent.mkdir(exist_ok=True)
            Path(file).write_text(body, encoding="utf-8")
        elif language == "python":
            exec(compile(body, str(page), "exec"), scope)
        elif language == "sh":
            for line in re.findall(
                r"(?:^|&& )gym-bandits (.*)", body.replace("\\\n", ""), re.MULTILINE
            ):
                words = shlex.split(line, comments=True)
                if "--scheduler" not in words:  # the cluster has a test of its own
                    assert main(shortened(words)) == 0, line


def test_every_agent_and_environment_is_in_the_manual():
    text = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    assert [name for name in (*NAMES, *ENV_IDS) if not re.search(f"`{name}[`:]", text)] == []


def test_the_api_reference_builds():
    command = [sys.executable, "-m", "sphinx", "--quiet", ROOT / "docs" / "api", "site"]
    subprocess.run(command, check=True)
    page = Path("site/index.html").read_text(encoding="utf-8")
    for package in (bandit_agents, gym_bandits):
        assert [n for n in package.__all__ if f'id="{package.__name__}.{n}"' not in page] == []


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("env_loop.py", "Regret: "),
        ("check_envs.py", "Bandit10Drifting-v0 passes"),
        ("train_sb3.py --steps 50", "Regret per pull"),
        ("classic_vs_sb3.py --runs 2 --steps 20", "dqn"),
        ("learn_to_explore.py --pulls 3 --steps 100 --problems 10", "thompson: "),
        ("leaderboard.py --runs 2 --sb3-runs 2 --steps 10 --engine python", "| `kalman` |"),
        ("auto_tables.py --runs 2 --steps 3 --engine python --workers 1", "best possible"),
        ("auto_search.py --problems 3 --steps 5 --runs 2 --engine python", "95th percentile"),
    ],
)
def test_scripts(line, expected, capsys, monkeypatch):
    monkeypatch.setattr(sys, "argv", line.split())
    monkeypatch.syspath_prepend(ROOT / "scripts")
    runpy.run_path(str(ROOT / "scripts" / sys.argv[0]), run_name="__main__")
    assert expected in capsys.readouterr().out
