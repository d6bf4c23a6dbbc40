"""What a value holds at one moment, to compare with later or to go back to."""

import copyreg
import io
import pickle
import zlib
from types import FunctionType, ModuleType
from typing import Any

_LARGEST_COPIED = 10_000_000  # bytes in one array


class Image(pickle.Pickler):
    """A value as pickle writes it, but for its code and what pickle refuses. It stays in memory.

    Attributes:
        data: Equal for two images of a value that has not changed.
        parts: All that the value holds, apart from plain data.
        copyable: False if it holds a large array, or a lock, a file or the like, which a copy
            might close.
    """

    def __init__(self, value: Any) -> None:
        written = io.BytesIO()
        super().__init__(written, 5, buffer_callback=self._is_small)
        self.parts: list[Any] = []
        self.copyable, self._checksum = True, 0
        try:
            self.dump(value)
        except Exception:  # nested too deeply, say
            self.copyable = False
        self.data = written.getvalue() + self._checksum.to_bytes(4)

    def _is_small(self, buffer: pickle.PickleBuffer) -> bool:
        if buffer.raw().nbytes <= _LARGEST_COPIED:
            return True
        self.copyable, self._checksum = False, zlib.crc32(buffer.raw(), self._checksum)
        return False

    def reducer_override(self, part: Any) -> Any:
        if part is _part:
            return NotImplemented
        self.parts.append(part)
        if not isinstance(part, FunctionType | type | ModuleType):
            reduce = copyreg.dispatch_table.get(type(part), lambda it: it.__reduce_ex__(5))
            try:
                if not isinstance(reduced := reduce(part), str):
                    return reduced
            except Exception:  # each refuses in its own way
                self.copyable = False
        return _part, (len(self.parts) - 1,)

    def value(self) -> Any:
        """Return a copy of the value as it was."""
        parts = self.parts

        class Reader(pickle.Unpickler):
            def find_class(self, module: str, name: str) -> Any:
                return parts.__getitem__

        return Reader(io.BytesIO(self.data)).load()


def _part(index: int) -> None:
    """Stands in an image for looking up one of its `parts`."""
