"""The container for all that is stored: a NumPy .npz with a JSON header, never a pickle."""

import json
import zipfile
from collections.abc import Callable, Mapping
from typing import IO, Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from bandit_common.errors import StoredFileError
from bandit_common.files import PathLike as PathLike
from bandit_common.files import new_file

MAX_BYTES = 4_000_000_000

Arrays = Mapping[str, NDArray[Any]]
Header = dict[str, Any]
Migration = Callable[[Header, Arrays], tuple[Header, Arrays]]
T = TypeVar("T")


class Format(NamedTuple):
    """A kind of file. `migrations[0]` turns version 1 into version 2, and so on."""

    kind: str
    migrations: tuple[Migration, ...] = ()

    @property
    def version(self) -> int:
        return len(self.migrations) + 1


def write(path: PathLike, stored: Format, header: Header, arrays: Arrays, overwrite: bool) -> None:
    label = {"format": "gymnasium-bandits", "kind": stored.kind, "version": stored.version}
    text = json.dumps(header | label)
    with new_file(path, overwrite) as file:
        np.savez(file, header=np.frombuffer(text.encode(), dtype=np.uint8), **arrays)  # type: ignore[arg-type]


def read(path: PathLike, builders: Mapping[Format, Callable[[Header, Arrays], T]]) -> T:
    """Read a file, bring it up to date, and pass it to the builder for its format."""
    header, arrays, kind, version = _opened(path)
    formats = {stored.kind: stored for stored in builders}
    if kind not in formats:
        raise StoredFileError(f"{path} holds a saved {kind}, not a saved {' or '.join(formats)}")
    stored = formats[kind]
    if not 1 <= version <= stored.version:
        raise StoredFileError(
            f"{path} has format version {version}, and this release reads up to "
            f"{stored.version}; upgrade gymnasium-bandits to open newer files"
        )
    try:
        for migrate in stored.migrations[version - 1 :]:
            header, arrays = migrate(header, arrays)
        return builders[stored](header, arrays)
    except (LookupError, TypeError, AttributeError) as error:
        raise _damaged(path, f"{type(error).__name__}: {error}") from error
    except ValueError as error:
        raise StoredFileError(f"{path}: {error}") from error


def kind_of(path: PathLike) -> str:
    return _opened(path)[2]


def _opened(path: PathLike) -> tuple[Header, Arrays, str, int]:
    with open(path, "rb") as file:
        try:
            header, arrays = _contents(file)
            return header, arrays, str(header["kind"]), int(header["version"])
        except Exception as error:  # zipfile, zlib, NumPy and json each raise their own
            raise _damaged(path, error) from error


def _damaged(path: PathLike, cause: object) -> StoredFileError:
    return StoredFileError(f"{path} is damaged, or was not saved by gymnasium-bandits ({cause})")


def _contents(file: IO[bytes]) -> tuple[dict[str, Any], Arrays]:
    with zipfile.ZipFile(file) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
            raise ValueError(f"it unpacks to more than the limit of {MAX_BYTES:,} bytes")
        if archive.testzip() is not None:
            raise ValueError("a checksum is wrong")
        arrays = {
            name.removesuffix(".npy"): np.lib.format.read_array(
                archive.open(name), allow_pickle=False
            )
            for name in archive.namelist()
        }
    return json.loads(arrays.pop("header").tobytes()), arrays
