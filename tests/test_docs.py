"""Run the manual's examples and the scripts, and compare what they print with what is shown.

A `text` block shows what the example before it prints, and a `console` block what its command
does. In both, `...` stands for anything. Commands whose output is not shown are shortened.
"""

import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import gymnasium as gym
import pytest
from support import ENV_IDS, ROOT

import bandit_agents
import gym_bandits
from bandit_agents.names import NAMES
from gym_bandits.cli import main

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
FEWER = ["--runs", "2", "--engine", "python", "--workers", "1"]
ENGINE = re.compile(r"(?<=  )(python|compiled) *$", re.MULTILINE)  # which a clock decides
BLOCK = re.compile(r"```(\w+)(?: (file|from)=(\S+))?\n(.*?)```", re.DOTALL)


# Stands in for the reader's own script, which the pages call ppo.py.
THEIR_SCRIPT = """
import sys, gymnasium
options = dict(zip(sys.argv[1::2], sys.argv[2::2]))
env, arm = gymnasium.make(options["--env-id"]), 0
env.reset(seed=int(options["--seed"]))
for _ in range(int(options["--total-timesteps"])):
    arm = (arm + (env.step(arm)[1] < 0)) % env.action_space.n
"""


def shortened(words):
    if words[0] == "diagnose":
        return [*words, "--probe", "learns", "--steps", "100"]
    if words[0] not in ("compare", "sweep", "scan", "run", "reproduce", "identify"):
        return words
    if "--budget" in words or any(word.startswith(("steps=", "--score-from")) for word in words):
        return words + FEWER
    return [*words, *FEWER, "--max-steps" if words[0] == "identify" else "--steps", "20"]


def is_shown(printed, shown):
    printed, shown = (ENGINE.sub("either", text) for text in (printed, shown))
    pieces = (re.escape(" ".join(piece.split())) for piece in shown.split("..."))
    return re.fullmatch(".*".join(pieces), " ".join(printed.split())) is not None


def run_script(words, monkeypatch):
    monkeypatch.setattr(sys, "argv", words)
    monkeypatch.syspath_prepend(ROOT / "scripts")
    runpy.run_path(str(ROOT / words[0]), run_name="__main__")


def run_commands(body, in_full, monkeypatch):
    for line in re.findall(r"^(?:\$ )?(gym-bandits .*)", body.replace("\\\n", ""), re.MULTILINE):
        words = shlex.split(line, comments=True)[1:]
        if "--scheduler" not in words:  # the cluster has a test of its own
            status = main(words if in_full else shortened(words))
            assert status == (1 if "FAIL" in body else 0), line
    for line in re.findall(r"^\$ python (.*)", body, re.MULTILINE):
        run_script(line.split(), monkeypatch)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_examples_print_what_is_shown(page, capsys, monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    monkeypatch.setattr(gym.envs.registration, "registry", dict(gym.registry))
    Path("ppo.py").write_text(THEIR_SCRIPT, encoding="utf-8")
    blocks, scope = BLOCK.findall(page.read_text(encoding="utf-8")), {"__name__": "example"}
    for (language, role, file, body), after in zip(blocks, [*blocks[1:], None], strict=False):
        shown = after[-1] if after and after[0] == "text" else None
        if role == "file":
            Path(file).parent.mkdir(exist_ok=True)
            Path(file).write_text(body, encoding="utf-8")
        elif role == "from":
            assert is_shown((ROOT / file).read_text(encoding="utf-8"), f"...{body}...")
        elif language == "python":
            exec(compile(body, str(page), "exec"), scope)
            printed = capsys.readouterr().out
            assert is_shown(printed, shown or ""), f"{body}\nprints\n\n{printed}"
        elif language in ("sh", "console"):
            shown = body.partition("\n")[2] if language == "console" else shown
            run_commands(body, shown is not None, monkeypatch)
            printed = capsys.readouterr().out
            assert shown is None or is_shown(printed, shown), f"{body}\nprints\n\n{printed}"


def test_other_output_is_noticed():
    assert is_shown("a  1\nb 2\nc", "a 1\n...\nc")
    assert not any(is_shown("a 12", shown) for shown in ("a 1", "", "b ...", "... 3"))


def test_every_agent_and_environment_is_in_the_manual():
    text = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    assert [name for name in (*NAMES, *ENV_IDS) if not re.search(f"`{name}[`:]", text)] == []


def test_the_site_holds_the_manual_and_the_api_reference():
    command = [sys.executable, "-m", "sphinx", "--quiet", "-W", ROOT / "docs" / "api", "site"]
    subprocess.run(command, check=True)  # a link to no file or heading is a warning
    for page in PAGES:
        assert ("site" / page.relative_to(ROOT).with_suffix(".html")).exists()
    api = Path("site/docs/api/index.html").read_text(encoding="utf-8")
    for package in (bandit_agents, gym_bandits):
        assert [n for n in package.__all__ if f'id="{package.__name__}.{n}"' not in api] == []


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
    run_script(f"scripts/{line}".split(), monkeypatch)
    assert expected in capsys.readouterr().out


def test_the_script_for_labelled_tables_takes_text_and_gaps(capsys, monkeypatch):
    rows = ["red;?;None", "blue;2;Mild", "red;1;None"] * 30
    Path("pets.csv").write_text("\n".join(["colour;age;label", *rows]), encoding="utf-8")
    run_script(["scripts/auto_labelled.py", ".", "--runs", "1"], monkeypatch)
    printed = capsys.readouterr()
    head, _, ours = (line.split(" | ") for line in printed.out.splitlines()[:3])
    assert printed.err == "pets.csv: 90 rows, k=2, d=4\n"
    assert (head[1], ours[0]) == ("pets", "| `auto`") and float(ours[1]) > 0.9
