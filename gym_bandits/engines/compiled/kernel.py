"""The outermost compiled function, which plays a block of runs, and its cache on disk."""

import contextlib
import gc
import hashlib
import io
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
import numpy as np
from numba.core.caching import IndexDataCacheFile

from bandit_common.errors import NotCachedError
from gym_bandits.engines.compiled import optimising, state
from gym_bandits.engines.compiled.calls import Callee
from gym_bandits.engines.compiled.following import Code, digest
from gym_bandits.engines.compiled.functions import Function, Pipeline
from gym_bandits.engines.compiled.operations import draws
from gym_bandits.engines.compiled.translate import Part
from gym_bandits.engines.loop import run

# `kernel_for` binds these.
new_agent: Any = None
new_problem: Any = None
new_kind: Any = None
new_feedback: Any = None
new_tracker: Any = None
release: Any = Callee(state.release)
unowned: Any = Callee(state.unowned)

_KERNELS: dict[str, Any] = {}

_SEAL_LENGTH = hashlib.sha256().digest_size


def play(
    agents: Any, problems: Any, kinds: Any, feedbacks: Any, trackers: Any, seeds: Any, progress: Any
) -> None:
    seeds, progress = unowned(seeds), unowned(progress)
    tracker = new_tracker(trackers, seeds)
    for streams in seeds:
        agent = new_agent(agents, streams)
        problem = new_problem(problems, streams)
        kind = new_kind(kinds, streams)
        feedback = new_feedback(feedbacks, streams)
        problem.start()
        run(agent, problem, kind, feedback, tracker, progress)
        release(agent)
        release(problem)


@cache
def loop_code() -> Code:
    code = Code()
    code.follow(run)
    return code


def kernel_for(
    parts: dict[str, Part], example: Callable[[], tuple[Any, ...]], may_compile: bool
) -> Any:
    """Return `play`, compiled for these parts. `example` gives arguments of the right types."""
    key = digest([part.state.name for part in parts.values()])
    if key not in _KERNELS:
        makers = {
            f"new_{role}": Callee(partial(state.new, part.state, part.streams))
            for role, part in parts.items()
        }
        body = FunctionType(play.__code__, play.__globals__ | makers)
        lasting = not any(part.checked for part in parts.values())
        _KERNELS[key] = entry_point(
            body, loop_code(), example(), key if lasting else None, may_compile
        )
    return _KERNELS[key]


def entry_point(
    body: FunctionType,
    code: Code,
    example: tuple[Any, ...],
    key: str | None,
    may_compile: bool = True,
) -> Any:
    """Compile a function of ours for Python to call. With a `key`, keep it on disk."""
    function = Function(body, False, code.resolver(checked=False))

    class ForThis(Pipeline):
        def define_pipelines(self) -> list[Any]:
            if not may_compile:
                raise NotCachedError
            self.state.metadata.update(function=function, obstacles=[], unread_lines=())
            self.state.library = optimising.Kernel(self.state.targetctx.codegen(), body.__name__)
            self.state.library.enable_object_caching()
            return super().define_pipelines()

    # Numba files its cache under the function's name, so the name covers all that goes in.
    numpy = np.__version__, sorted(draws.LEFT_TO_NUMPY)
    body.__qualname__ = f"{body.__name__}_{digest(key, code.read, _sources(), numpy)}"
    options = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    dispatcher = numba.njit(body, pipeline_class=ForThis, **options)
    if key:
        keep_on_disk(dispatcher)
    kinds = (each if isinstance(each, numba.types.Type) else numba.typeof(each) for each in example)
    with _without_collecting():
        return dispatcher.compile(tuple(kinds))


@contextlib.contextmanager
def _without_collecting() -> Iterator[None]:
    """Compiling makes many objects, and searching them for cycles would take a tenth of it."""
    resume = gc.enable if gc.isenabled() else gc.disable
    gc.disable()
    try:
        yield
    finally:
        resume()


@cache
def _sources() -> str:
    return digest([path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py"))])


def keep_on_disk(dispatcher: Any) -> None:
    with contextlib.suppress(RuntimeError):  # nowhere to write
        dispatcher.enable_caching()
        cache = dispatcher._cache
        stamp = cache._impl.locator.get_source_stamp()
        cache._cache_file = _SealedFiles(cache.cache_path, cache._impl.filename_base, stamp)


class _SealedFiles(IndexDataCacheFile):  # type: ignore[misc]
    """Each file ends in a checksum, where unpickling does not look, so that damage is noticed.

    Numba would raise on some damage, and would run whatever machine code the rest leaves.
    """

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
