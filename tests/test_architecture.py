import ast
import graphlib
import re
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions

import pytest
from support import ROOT

import bandit_agents
import gym_bandits
from bandit_agents.names import AGENTS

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


MODULES = {
    ".".join(path.relative_to(root).with_suffix("").parts).removesuffix(".__init__"): path
    for root, folder in ((ROOT, "gym_bandits"), (ROOT / "agents", "."))
    for path in (root / folder).rglob("*.py")
}


def imports(path, nodes=ast.walk):
    for node in nodes(ast.parse(path.read_text(encoding="utf-8"))):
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


def test_no_modules_import_each_other():
    def module_of(name):
        return name if name in MODULES else name.rpartition(".")[0]

    needs = {
        module: {module_of(name) for name in imports(path, ast.iter_child_nodes)} - {module}
        for module, path in MODULES.items()
    }
    order = list(graphlib.TopologicalSorter(needs).static_order())  # which refuses a circle
    assert order.index("bandit_agents.core.inputs") < order.index("bandit_agents.core.base")


def test_all_that_is_imported_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = [project["optional-dependencies"][name] for name in ("sb3", "cluster", "files")]
    lists = project["dependencies"], *extras
    declared = {re.match(r"[\w-]+", each)[0] for listed in lists for each in listed}
    imported = {name.partition(".")[0] for path in MODULES.values() for name in imports(path)}
    providers = packages_distributions()
    for name in imported - sys.stdlib_module_names - MODULES.keys():
        assert declared & {each.lower().replace("_", "-") for each in providers[name]}, name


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


@pytest.mark.parametrize("name", sorted(AGENTS.keys() - {"auto"}))
def test_an_agent_has_few_classes_behind_it(name):
    assert bandit_agents.Agent.__bases__ == (object,) and len(AGENTS[name].__mro__[:-1]) <= 5


def test_the_reading_path_needs_neither_the_compiler_nor_the_table_reader():
    page = (ROOT / "docs" / "reference" / "architecture.md").read_text(encoding="utf-8")
    section = page.partition("## A path")[2].partition("\n## ")[0]
    files = re.findall(r"\]\(\.\./\.\./(\S+\.py)\)", section)
    assert "gym_bandits/engines/loop.py" in files
    needed = [m for m, path in MODULES.items() if path.relative_to(ROOT).as_posix() in files]
    assert len(needed) == len(files)
    for module in needed:  # which grows meanwhile
        named = (n if n in MODULES else n.rpartition(".")[0] for n in imports(MODULES[module]))
        needed += {name for name in named if name in MODULES} - set(needed)
    assert not [name for name in needed if re.search(r"\.(compiled|data|user_code)\b", name)]
