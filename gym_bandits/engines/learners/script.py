"""A training script that takes an environment's id, as the function of a `Learner`."""

import contextlib
import importlib
import io
import os
import re
import runpy
import shlex
import shutil
import sys
from collections.abc import Iterator, Mapping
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
_MOST_COPIED, _LARGEST_COPIED = 500, 1_000_000  # files and folders; bytes
_LINES_SHOWN = 20


class Script:
    """Runs in this process, so that the id makes copies that we count. No shell sees the text."""

    def __init__(self, command: str) -> None:
        self.__name__, self.fields = command, set(_FIELD.findall(command))
        if "env" not in self.fields:
            raise ValueError(f"a command needs {{env}} where it takes the id, as in {EXAMPLE}")
        words = shlex.split(command)
        words = words[1:] if _PYTHON.fullmatch(words[0]) else words
        self.folder = self.home = Path.cwd()
        if words[0] == "-m":
            self._start = partial(runpy.run_module, words[1], alter_sys=True)
            self.arguments = words[2:]
        elif (path := Path(words[0]).expanduser().resolve()).is_file():
            self._start, self.home = partial(runpy.run_path, str(path)), path.parent
            self.arguments = words[1:]
        else:
            raise FileNotFoundError(
                f"there is no script {path}. A command begins with its file, as in {EXAMPLE}"
            )

    def check(self, parameters: Mapping[str, Any]) -> None:
        for field in sorted(self.fields):
            checks.one_of("field in the command", field, ["env", "steps", "seed", *parameters])
        if unused := sorted(parameters.keys() - self.fields):
            raise ValueError(f"the command has no {{{unused[0]}}} to take that parameter")

    def __call__(self, env: Any, steps: int, seed: int, /, **parameters: Any) -> None:
        values = parameters | {"env": env.spec.id, "steps": steps, "seed": seed}
        arguments = [_FIELD.sub(lambda m: str(values[m[1]]), word) for word in self.arguments]
        with _in_a_copy_of(self.folder), self._as_a_program(arguments):
            try:
                self._start(run_name="__main__")
            except SystemExit as end:
                if end.code:
                    raise

    @contextlib.contextmanager
    def _as_a_program(self, arguments: list[str]) -> Iterator[None]:
        """Its own modules are forgotten afterwards, as they may hold a run's arguments or state."""
        argv, path, modules = sys.argv, sys.path[:], set(sys.modules)
        folders = tuple(f"{each}{os.sep}" for each in (self.home, self.folder, Path.cwd()))
        sys.argv = ["", *arguments]  # runpy fills in the first
        sys.path.insert(0, str(self.home))
        try:
            yield
        finally:
            sys.argv, sys.path[:] = argv, path
            for name in sys.modules.keys() - modules:
                file = getattr(sys.modules[name], "__dict__", {}).get("__file__") or ""
                if file.startswith(folders) and reachable.is_users_file(file):
                    del sys.modules[name]
            importlib.invalidate_caches()  # in which "." is this run's folder


@contextlib.contextmanager
def _in_a_copy_of(folder: Path) -> Iterator[None]:
    """A script then finds its settings, and what it saves replaces none of the user's models."""
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        pending = sorted(folder.iterdir())
        for path in islice(pending, _MOST_COPIED):  # which grows meanwhile, level by level
            copy = scratch / path.relative_to(folder)
            with contextlib.suppress(OSError):  # the script could not have read it either
                if path.is_dir():
                    copy.mkdir()
                    pending += [] if path.name[0] == "." else sorted(path.iterdir())
                elif path.is_file() and path.stat().st_size <= _LARGEST_COPIED:
                    shutil.copyfile(path, copy)
        with contextlib.chdir(scratch):
            yield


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
