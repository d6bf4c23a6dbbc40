import ast
import subprocess
import sys

import pytest
from support import ROOT

import bandit_agents
import gym_bandits

_BASE = {"bandit_common", "bandit_agents"}
MAY_IMPORT = {
    "bandit_common": set(),
    "bandit_agents": {"bandit_common"},
    "envs": {"bandit_common"},
    "results": _BASE,
    "engines": _BASE | {"envs"},
    "experiments": _BASE | {"envs", "engines", "results"},
    "data": _BASE | {"envs", "engines", "results"},
    "report": {"bandit_common", "results"},
    "cli": _BASE | {"envs", "engines", "results", "experiments", "data", "report"},
}
FOLDERS = {"bandit_common": "agents", "bandit_agents": "agents"}
HEAVY = {"torch", "numba", "matplotlib", "pandas", "scipy"}


def imports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("layer", MAY_IMPORT)
def test_imports_point_one_way(layer):
    paths = list((ROOT / FOLDERS.get(layer, "gym_bandits") / layer).rglob("*.py"))
    assert paths
    for path in paths:
        for name in imports(path):
            target = name.removeprefix("gym_bandits.").partition(".")[0]
            assert target not in MAY_IMPORT.keys() - MAY_IMPORT[layer] - {layer}, (path, name)
            assert target not in ("gym_bandits", *gym_bandits.__all__) or layer == "cli", (
                path,
                name,
            )
            assert target != "numba" or "compiled" in path.parts[-3:], (path, name)


def test_importing_and_help_load_nothing_heavy():
    code = (
        "import sys, gym_bandits, bandit_agents, gym_bandits.cli as cli;"
        "cli.main([]); print(*sys.modules)"
    )
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "gym_bandits.cli" in loaded and not loaded & HEAVY


@pytest.mark.parametrize("package", [gym_bandits, bandit_agents])
def test_every_public_name_exists_and_is_documented(package):
    manual = "".join(page.read_text(encoding="utf-8") for page in (ROOT / "docs").rglob("*.md"))
    for name in package.__all__:
        assert getattr(package, name).__doc__ and name in manual, name
