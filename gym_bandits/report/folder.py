"""The folder of files that a command leaves."""

import hashlib
import itertools
import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

from bandit_common.errors import StoredFileError
from bandit_common.files import drafting, new_file, pass_on_permissions
from gym_bandits.report import exports
from gym_bandits.results.loading import RESULT_FILE, load
from gym_bandits.results.outcome import Outcome

PAGE = "report.html"

_BESIDE_THE_PAGE = (*(f"figure.{kind}" for kind in ("png", "svg", "pdf")), *exports.FILES)
# The page ends with the checksums of the files that were written with it.
_LIST = "<!-- written with: {} -->\n"
_SAME_MOMENT = 2.0  # seconds


class Folder:
    """Made before the work starts, so that a name that is taken costs no time."""

    def __init__(
        self,
        path: Path | None,
        name: str,
        overwrite: bool,
        file_format: str,
        with_result: bool = True,
    ) -> None:
        self.overwrite, self.with_result, self.file_format = overwrite, with_result, file_format
        self.path = self._stem = path or Path("results", name)
        if path is None and not overwrite:
            self.path = next(self._free_names())
        parents = self.path.absolute().parents
        nearest = next(folder for folder in (self.path, *parents) if folder.exists())
        if not nearest.is_dir() or not os.access(nearest, os.W_OK):
            raise NotADirectoryError(f"{nearest} is not a folder that can be written to")
        files = [f"figure.{file_format}", PAGE, *exports.FILES]
        for file in [RESULT_FILE, *files] if with_result else files:
            if (self.path / file).is_dir():
                raise IsADirectoryError(f"{self.path / file} is a folder; choose another --out")
            if (self.path / file).exists() and not overwrite:
                raise FileExistsError(
                    f"{self.path / file} exists; choose another --out, or add --overwrite"
                )

    def _free_names(self) -> Iterator[Path]:
        stem = self._stem if self._stem.name not in ("", "..") else self._stem / "results"
        numbered = (stem.with_name(f"{stem.name}-{n}") for n in itertools.count(2))
        return (path for path in itertools.chain([stem], numbered) if not path.exists())

    def write(self, outcome: Outcome, panels: Sequence[str] | None) -> list[str]:
        """Return the names of the files written."""
        if self.overwrite and self.path.exists():
            try:
                return self._replace(outcome, panels)
            except Exception as error:
                if self.with_result:  # which may have taken hours
                    earlier, self.path = self.path, next(self._free_names())
                    self._save(outcome)
                    error.add_note(f"({earlier} is as it was; the new result is in {self.path})")
                raise
        if self.with_result:  # first, since the rest can be made again from it
            self._save(outcome)
        files = self._files(outcome, panels, {})
        for name, contents in files.items():
            with new_file(self.path / name, self.overwrite) as file:
                file.write(contents)
        return [*files, RESULT_FILE] if self.with_result else list(files)

    def _save(self, outcome: Outcome) -> None:
        """If another command has taken the folder meanwhile, move on to the next free name."""
        for self.path in itertools.chain([self.path], self._free_names()):  # noqa: B020
            try:
                return outcome.save(self.path / RESULT_FILE)
            except FileExistsError:
                continue

    def _files(
        self, outcome: Outcome, panels: Sequence[str] | None, kept: dict[str, str]
    ) -> dict[str, bytes]:
        from gym_bandits.report.figures import render
        from gym_bandits.report.page import page

        png = render(outcome, panels, "png")
        figure = png if self.file_format == "png" else render(outcome, panels, self.file_format)
        drawn = {f"figure.{self.file_format}": figure}
        sheets = {name: text.encode() for name, text in exports.csv_files(outcome).items()}
        sums = kept | {name: _checksum(contents) for name, contents in (drawn | sheets).items()}
        return (
            drawn | {PAGE: (page(outcome, png) + _LIST.format(json.dumps(sums))).encode()} | sheets
        )

    def _replace(self, outcome: Outcome, panels: Sequence[str] | None) -> list[str]:
        """Write everything aside, and then swap it in. Only an earlier result's files go."""
        earlier = None if self.with_result else _saved_result(self.path)
        redrawn = earlier is not None and _same(earlier, outcome)
        ours = _our_files(self.path)
        files = self._files(outcome, panels, ours if redrawn else {})
        saves_result = self.with_result or (earlier is not None and not redrawn)
        written = [*files, RESULT_FILE] if saves_result else list(files)
        with ExitStack() as stack:
            going, coming = [], []
            stale = [name for name in ours if not (redrawn or (self.path / name).is_symlink())]
            for name in dict.fromkeys([*written, *stale]):
                target, aside = stack.enter_context(drafting(self.path / name))
                aside.mkdir(0o700)
                if name in files:
                    with new_file(aside / "new", overwrite=False) as file:
                        file.write(files[name])
                elif name in written:
                    outcome.save(aside / "new")
                if name in written:
                    pass_on_permissions(target, aside / "new")
                    coming.append((aside / "new", target))
                if target.exists():
                    going.append((target, aside / "old"))
            _move_all(going + coming)
        return written


def _move_all(moves: list[tuple[Path, Path]]) -> None:
    """Make all the moves, or after an error or Ctrl-C, none."""
    begun = []
    try:
        for source, target in moves:
            begun.append((source, target))
            source.replace(target)
    except BaseException:
        for source, target in reversed(begun):
            if not os.path.lexists(source):
                target.replace(source)
        raise


def _checksum(contents: bytes) -> str:
    return hashlib.sha256(contents).hexdigest()[:16]


def _our_files(folder: Path) -> dict[str, str]:
    """Return the checksums of the files that were written with the page, and not changed since."""
    page = folder / PAGE
    if not page.is_file():
        return {}
    paths = [folder / name for name in _BESIDE_THE_PAGE if (folder / name).is_file()]
    sums, text = {path.name: _checksum(path.read_bytes()) for path in paths}, page.read_bytes()
    if listed := re.findall(_LIST.format("(.*)").encode(), text):
        return {
            name: each
            for name, each in sums.items()
            if f'"{name}": "{each}"'.encode() in listed[-1]
        }
    # The page of an earlier release has no list, but its files are as old as it is.
    ages = {path.name: abs(path.stat().st_mtime - page.stat().st_mtime) for path in paths}
    is_ours = b'<td class="words">gymnasium-bandits</td>' in text
    return {name: each for name, each in sums.items() if is_ours and ages[name] < _SAME_MOMENT}


def _saved_result(folder: Path) -> Outcome | None:
    try:
        return load(folder / RESULT_FILE)
    except (OSError, StoredFileError):
        return None


def _same(first: Outcome, second: Outcome) -> bool:
    return repr([first.main.setup, first.rows()]) == repr([second.main.setup, second.rows()])
