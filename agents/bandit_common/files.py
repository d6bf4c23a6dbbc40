"""Writing a file whole or not at all, and leaving its links and permissions as they were."""

import hashlib
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

PathLike = str | os.PathLike[str]


@contextmanager
def new_file(path: PathLike, overwrite: bool) -> Iterator[IO[bytes]]:
    """Open a file that appears at `path`, or where that link leads, whole or not at all."""
    if os.path.isdir(path):
        raise IsADirectoryError(f"{path} is a folder; give the name of a file")
    if os.path.exists(path) and not overwrite:
        raise FileExistsError(f"{path} exists; choose another name or pass overwrite=True")
    with drafting(path) as (target, draft):
        before = _edition(target)
        draft.touch(0o600 if before else 0o666)
        with draft.open("wb") as file:
            pass_on_permissions(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        if not overwrite:
            target.touch(exist_ok=False)  # in one step, lest two writers both find the name free
        try:
            draft.replace(target)
        except FileNotFoundError:
            # A later save has finished, and removed this draft. It is as if this one came first.
            if not overwrite or _edition(target) in (None, before):
                raise


@contextmanager
def drafting(path: PathLike) -> Iterator[tuple[Path, Path]]:
    """Yield where `path` leads, and a free name beside it, which is cleared afterwards.

    After a success, so are the drafts that earlier saves to this file left when they were killed.
    """
    if os.path.exists(path) and not os.path.isfile(path):
        raise OSError(f"{path} is no ordinary file, and would be destroyed; give another name")
    target = Path(os.path.realpath(path))
    target.parent.mkdir(parents=True, exist_ok=True)
    mark = hashlib.sha256(os.fsencode(target.name)).hexdigest()[:24]  # the name may be long
    earlier = list(target.parent.glob(f".{mark}-*.part"))
    draft = target.with_name(f".{mark}-{uuid.uuid4().hex}.part")
    try:
        yield target, draft
    finally:
        _clear(draft)
    for each in earlier:
        _clear(each)


def pass_on_permissions(old: Path, new: Path) -> None:
    """Give `new` the mode and access list of `old`, and its group and owner as far as we may."""
    with suppress(FileNotFoundError, PermissionError):  # some file systems have no modes
        status = old.stat()
        for owner in (-1, status.st_uid) if hasattr(os, "chown") else ():
            with suppress(OSError):
                os.chown(new, owner, status.st_gid)
        shutil.copystat(old, new)
        os.utime(new)


def _edition(path: Path) -> tuple[int, int] | None:
    """Return what changes whenever the file is replaced, or None if there is none."""
    with suppress(FileNotFoundError):
        return (status := path.stat()).st_ino, status.st_mtime_ns
    return None


def _clear(draft: Path) -> None:
    shutil.rmtree(draft, ignore_errors=True)
    with suppress(OSError):  # it is gone, or another user's
        draft.unlink()
