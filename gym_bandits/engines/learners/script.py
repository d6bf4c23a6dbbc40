"""A training script that takes an environment's id, as the function of a `Learner`."""

import contextlib
import importlib
import io
import re
import runpy
import shlex
import shutil
import sys
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from bandit_common import checks
from gym_bandits.engines.user_code import reachable

EXAMPLE = '"ppo.py --env-id {env} --total-timesteps {steps} --seed {seed}"'

_FIELD = re.compile(r"(?<!\$)\{([A-Za-z_]\w*)\}")  # neither JSON nor Hydra's ${name}
_PYTHON = re.compile(r"python[\d.]*")
_MOST_COPIED, _LARGEST_COPIED = 500, 200_000  # files and folders; bytes
_LINES_SHOWN = 20


class Script:
    """Runs in this process, so that the id makes copies that we count. No shell sees the text."""

    def __init__(self, command: str) -> None:
        self.__name__, self.fields = command, set(_FIELD.findall(command))
        if "env" not in self.fields:
            raise ValueError(f"a command needs {{env}} where it takes the id, as in {EXAMPLE}")
        words = shlex.split(command)
        words = words[1:] if _PYTHON.fullmatch(words[0]) else words
        self.folder, self.module = Path.cwd(), words[1] if words[0] == "-m" else None
        self.file = None if self.module else Path(words[0]).expanduser().resolve()
        self.arguments = words[2 if self.module else 1 :]
        if self.file and not self.file.is_file():
            raise FileNotFoundError(
                f"there is no script {self.file}. A command begins with its file, as in {EXAMPLE}"
            )

    def check(self, parameters: Mapping[str, Any]) -> None:
        for field in sorted(self.fields):
            checks.one_of("field in the command", field, ["env", "steps", "seed", *parameters])
        if unused := sorted(parameters.keys() - self.fields):
            raise ValueError(f"the command has no {{{unused[0]}}} to take that parameter")

    def __call__(self, env: Any, steps: int, seed: int, /, **parameters: Any) -> None:
        values = parameters | {"env": env.spec.id, "steps": steps, "seed": seed}
        arguments = [_FIELD.sub(lambda m: str(values[m[1]]), word) for word in self.arguments]
        home = self.file.parent if self.file else self.folder
        # In a copy it finds its settings, and what it saves replaces none of the user's models.
        with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            copied = partial(_within, Path(scratch).resolve())
            is_whole = _copy([self.folder, home, self.file or home], copied)
            own = [copied(home) if is_whole else home, copied(Path(home.anchor)), self.folder]
            with contextlib.chdir(copied(self.folder)), _as_a_program(arguments, own):
                if self.file:
                    runpy.run_path(str(copied(self.file)), run_name="__main__")
                else:
                    runpy.run_module(str(self.module), run_name="__main__", alter_sys=True)


def _within(scratch: Path, path: Path) -> Path:
    return scratch / path.relative_to(path.anchor)


def _copy(roots: list[Path], copied: Callable[[Path], Path]) -> bool:
    """Copy the nearest small files, level by level. Return whether no code was left behind."""
    pending, is_whole = list(dict.fromkeys(roots)), True
    for path in islice(pending, _MOST_COPIED):  # which grows meanwhile
        with contextlib.suppress(OSError):  # the script could not have read it either
            if path.is_dir():
                copied(path).mkdir(parents=True, exist_ok=True)
                is_skipped = path not in roots and path.name.startswith((".", "__pycache__"))
                pending += [] if is_skipped else sorted(set(path.iterdir()) - set(roots))
            elif path in roots or (path.is_file() and path.stat().st_size <= _LARGEST_COPIED):
                shutil.copyfile(path, copied(path))
            else:
                is_whole &= path.suffix not in (".py", ".so", ".pyd")
    return is_whole and len(pending) <= _MOST_COPIED


@contextlib.contextmanager
def _as_a_program(arguments: list[str], own: list[Path]) -> Iterator[None]:
    """It imports from the first of its `own` folders.

    Modules in any of them are forgotten afterwards, as they may hold a run's arguments or state.
    """
    argv, path, modules = sys.argv, sys.path[:], set(sys.modules)
    sys.argv = ["", *arguments]  # runpy fills in the first
    sys.path.insert(0, str(own[0]))
    try:
        yield
    except SystemExit as end:
        if end.code:
            raise
    finally:
        sys.argv, sys.path[:] = argv, path
        for name in sys.modules.keys() - modules:
            file = getattr(sys.modules[name], "__dict__", {}).get("__file__") or ""
            if any(map(Path(file).is_relative_to, own)) and reachable.is_users_file(file):
                del sys.modules[name]
        importlib.invalidate_caches()  # in which "." is this run's folder


@contextlib.contextmanager
def quiet() -> Iterator[None]:
    """Hold back what is printed, and add its last lines to any error."""
    held = io.BytesIO()
    stream = io.TextIOWrapper(held, "utf-8", "backslashreplace", write_through=True)
    try:
        with contextlib.redirect_stdout(stream), contextlib.redirect_stderr(stream):
            yield
    except Exception as error:
        if lines := held.getvalue().decode(errors="replace").splitlines()[-_LINES_SHOWN:]:
            error.add_note("\n    ".join(["\nIt last printed:", *lines]) + "\n")
        raise
