"""How checked code hears of Ctrl-C, and tells where it gave up, without an argument for either.

Each thread keeps the address of its `progress` array in thread-local storage.
"""

import ctypes
from typing import Any

from llvmlite import ir
from numba.core import cgutils

from bandit_common.errors import CannotCompileError
from gym_bandits.engines.compiled.values import I64, Code, Site
from gym_bandits.engines.loop import STOP, Progress

_PLACE = 2  # a spare entry of `progress`
_ITERATIONS_A_LOOK = 1024
_places = {"": 0}


def _python_function(name: str, returns: Any, *takes: Any) -> Any:
    return ctypes.PYFUNCTYPE(returns, *takes)((name, ctypes.pythonapi))


_KEY = _python_function("PyThread_tss_alloc", ctypes.c_void_p)()
_python_function("PyThread_tss_create", ctypes.c_int, ctypes.c_void_p)(_KEY)
_set = _python_function("PyThread_tss_set", ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)
_GET = ctypes.cast(ctypes.pythonapi.PyThread_tss_get, ctypes.c_void_p).value or 0


def watch(progress: Progress) -> None:
    """Call this before a kernel, in the same thread."""
    progress[_PLACE] = 0
    _set(_KEY, progress.ctypes.data)


def given_up(error: Exception, progress: Progress) -> CannotCompileError:
    """Say why a kernel stopped, and at which innermost line of the user's, if there is one."""
    ours = isinstance(error, CannotCompileError)
    reason = str(error) if ours else f"it raises {type(error).__name__}"
    place = list(_places)[int(progress[_PLACE])]
    return CannotCompileError(f"{reason} ({place})" if place else reason)


def _entry(site: Site, index: int) -> Code:
    return site.builder.gep(site.call_address(_GET, I64.as_pointer(), I64(_KEY)), [I64(index)])


def stop_if_asked(site: Site, seldom: bool) -> None:
    builder = site.builder
    counter = cgutils.alloca_once(builder, I64)
    with builder.goto_entry_block():
        builder.store(I64(0), counter)
    count = builder.add(builder.load(counter), I64(1))
    builder.store(count, counter)
    left = builder.urem(count, I64(_ITERATIONS_A_LOOK if seldom else 1))
    with cgutils.if_unlikely(builder, cgutils.is_null(builder, left)):
        asked = builder.load_atomic(_entry(site, STOP), "monotonic", 8)
        site.require(cgutils.is_null(builder, asked), "it was interrupted")


def note_place(context: Any, block: Any, place: str) -> None:
    """Make a block that returns an error note the place, unless an inner function has."""
    builder = ir.IRBuilder()
    builder.position_before(block.terminator)
    kind = ir.FunctionType(ir.VoidType(), [I64])
    note = cgutils.get_or_insert_function(block.module, kind, "gym_bandits_note_place")
    if note.is_declaration:
        note.linkage = "linkonce_odr"
        note.attributes.add("noinline")
        note.attributes.add("cold")
        inner = ir.IRBuilder(note.append_basic_block())
        entry = _entry(Site(context, inner, checked=True), _PLACE)
        with inner.if_then(cgutils.is_null(inner, inner.load(entry))):
            inner.store(note.args[0], entry)
        inner.ret_void()
    builder.call(note, [I64(_places.setdefault(place, len(_places)))])
