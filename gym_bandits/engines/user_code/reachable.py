"""Whose code something is, and what a function names."""

import contextlib
import dis
import os
import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import bandit_agents
import bandit_common


def is_ours(value: FunctionType | type | ModuleType) -> bool:
    return _author(file_of(value)) == "us"


def is_users(value: FunctionType | type | ModuleType) -> bool:
    """Return whether it comes from neither this package, Python, nor an installed library."""
    return _author(file_of(value)) == "user"


def is_users_file(file: str) -> bool:
    return _author(file) == "user"


def file_of(value: FunctionType | type | ModuleType) -> str:
    if isinstance(value, FunctionType):  # `functools.wraps` can lend it any module's name
        file = value.__code__.co_filename
        if str(value.__globals__.get("__name__")).startswith("namedtuple_"):
            return "<frozen>"
        generated = file in ("<string>", "<dynamic-code>")  # by `dataclass`, and by cloudpickle
        return str(value.__globals__.get("__file__", file)) if generated else file
    module = value if isinstance(value, ModuleType) else sys.modules.get(value.__module__)
    if module is None or module.__name__ in ("__main__", "__mp_main__"):
        return "<script>"
    if module.__name__.partition(".")[0] in sys.builtin_module_names:
        return "<frozen>"
    return vars(module).get("__file__") or next(iter(vars(module).get("__path__", ())), "<script>")


@cache
def _author(file: str) -> str:
    def under(folders: Iterable[str]) -> bool:
        return os.path.realpath(file).startswith(
            tuple(os.path.realpath(f) + os.sep for f in folders)
        )

    if file.startswith("<"):
        return "library" if file.startswith("<frozen") else "user"
    if under([*bandit_agents.__path__, *bandit_common.__path__, str(Path(__file__).parents[2])]):
        return "us"
    installed = [sysconfig.get_path(name) for name in ("stdlib", "platstdlib")]
    installed += [*site.getsitepackages(), site.getusersitepackages()]
    return "library" if under(installed) or "site-packages" in file.split(os.sep) else "user"


@lru_cache(maxsize=1_000)
def names_in(code: CodeType) -> list[str]:
    """Return the globals and attributes that the code names."""
    nested = (name for c in code.co_consts if isinstance(c, CodeType) for name in names_in(c))
    return sorted({*code.co_names, *nested})


def instructions(code: CodeType) -> Iterator[dis.Instruction]:
    """Yield the instructions of the code, and of the functions and comprehensions in it."""
    for instruction in dis.get_instructions(code):
        yield instruction
        if isinstance(instruction.argval, CodeType):
            yield from instructions(instruction.argval)


def outer_values(function: FunctionType) -> dict[str, Any]:
    """Return the globals and the enclosing variables that a function names."""
    scope = function.__globals__
    values = {name: scope[name] for name in names_in(function.__code__) if name in scope}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with contextlib.suppress(ValueError):  # not assigned yet
            values[name] = cell.cell_contents
    return values
