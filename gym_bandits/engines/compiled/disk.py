"""Numba's cache on disk, with a checksum on each file, so that a damaged one is made anew.

Numba would raise on some damage, and would run whatever machine code the rest leaves.
"""

import contextlib
import hashlib
import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from numba.core.caching import IndexDataCacheFile

_SEAL_LENGTH = hashlib.sha256().digest_size


def keep_on_disk(dispatcher: Any) -> None:
    with contextlib.suppress(RuntimeError):  # nowhere to write
        dispatcher.enable_caching()
        cache = dispatcher._cache
        stamp = cache._impl.locator.get_source_stamp()
        cache._cache_file = _SealedFiles(cache.cache_path, cache._impl.filename_base, stamp)


class _SealedFiles(IndexDataCacheFile):  # type: ignore[misc]
    """The seal comes last in a file, where unpickling does not look."""

    @contextlib.contextmanager
    def _open_for_write(self, path: str) -> Iterator[io.BytesIO]:
        yield (buffer := io.BytesIO())
        # A full disk costs only the next process some time.
        with contextlib.suppress(OSError), super()._open_for_write(path) as file:
            file.write(_sealed(buffer.getvalue()))

    def _load_index(self) -> Any:
        return super()._load_index() if _is_intact(self._index_path) else {}

    def _load_data(self, name: str) -> Any:
        return super()._load_data(name) if _is_intact(self._data_path(name)) else None


def _sealed(contents: bytes) -> bytes:
    return contents + hashlib.sha256(contents).digest()


def _is_intact(path: str) -> bool:
    try:
        stored = Path(path).read_bytes()
    except OSError:
        return False
    return stored == _sealed(stored[:-_SEAL_LENGTH])
