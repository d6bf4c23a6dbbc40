"""Many copies of a reward model, with each changing attribute in an array, and their kernel."""

from collections.abc import Sequence
from functools import partial
from types import FunctionType
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.cpython.listobj import ListInstance
from numba.np.arrayobj import populate_array
from numba.np.numpy_support import as_dtype

from gym_bandits.engines.compiled import kernel, lists, sfc64, state, watching
from gym_bandits.engines.compiled.calls import Callee
from gym_bandits.engines.compiled.following import Code as Calls
from gym_bandits.engines.compiled.refusing import Refusal
from gym_bandits.engines.compiled.running import one_line
from gym_bandits.engines.compiled.self_test import check_samplers
from gym_bandits.engines.compiled.state import State, WidenedError
from gym_bandits.engines.compiled.translate import Part
from gym_bandits.engines.compiled.values import (
    I64,
    Code,
    Kinds,
    Site,
    Type,
    Value,
    is_number,
    tuple_of,
)
from gym_bandits.engines.loop import new_progress
from gym_bandits.envs.arms import Arms

START, PULL, NEW_ROUND, DRAW_SEED = range(4)
STREAMS = {"rng": 0, "context_rng": 1, "noise": 2}

# `_kernel_for` binds these.
load: Any = None
save: Any = None
unowned: Any = None

_KERNELS: dict[str, Any] = {}


def serve(order: int, which: Any, fields: Any, words: Any, actions: Any, results: Any) -> None:
    fields, words, actions, results = unowned((fields, words, actions, results))
    arms_pulled, pulls, rewards, regrets, seeds = results
    for place in range(len(which)):
        i = which[place]
        model = load(fields, words, i)
        if order == PULL:
            reward, regret = model.step(actions[i])
            rewards[i], regrets[i] = reward, regret
            for shown in range(arms_pulled.shape[1]):
                pulls[i, arms_pulled[i, shown]] += 1
        elif order == START:
            model.start()
        if order == DRAW_SEED:  # the draw of integers(2**63), whose bound no int64 holds
            seeds[i] = model.noise.integers(-(2**63), 0) & (2**63 - 1)
        else:
            model.next_round()
        save(model, fields, i)


class Stack:
    """Made from a model as its `__init__` left it, or raises `CannotCompileError`.

    Attributes:
        columns: For each attribute that may change, an array with a row for each copy.
        words: For each of the `STREAMS`, the state of each copy's generator.
        seeds: What `DRAW_SEED` drew.
        pulls: How often each copy has pulled each arm.
        trusted: Whether all of the model's code is ours.
    """

    def __init__(self, fresh: Arms, n: int, action_shape: tuple[int, ...]) -> None:
        self.words = tuple(np.zeros((n, sfc64.WORDS), np.uint64) for _ in STREAMS)
        self.pulls = np.zeros((n, fresh.k), np.int64)
        self.seeds, self._progress = np.zeros(n, np.int64), new_progress()
        self._no_actions = np.zeros((n, *action_shape), np.int64)
        with one_line():
            check_samplers()
            self._part = _Model(fresh, ["start", "next_round", "step", "noise"], STREAMS)
            self._kernel = self._compile(n)
        self.trusted = not self._part.checked

    def _compile(self, n: int) -> Any:
        while True:
            part = self._part
            values = {
                name: getattr(part.owner, name)
                for name, kind in part.state.fields.items()
                if not isinstance(kind, sfc64.Rng)
            }
            self.columns = {
                name: np.full((n, *np.shape(value)), value, dtype)
                for name, value in values.items()
                if (dtype := _column_type(part, name)) is not None
            }
            self._fields = tuple((values | self.columns).values())
            try:
                return _kernel_for(part, set(self.columns), self._arguments(START, np.arange(0)))
            except WidenedError as need:
                part.widen(need)

    def rewind(self, which: Any) -> None:
        self.pulls[which] = 0
        for name, column in self.columns.items():
            column[which] = getattr(self._part.owner, name)

    def serve(self, order: int, which: Any, actions: Any = None) -> Any:
        """Return the rewards and regrets. After an error, some copies are half changed."""
        arguments = self._arguments(order, which, actions)
        if self.trusted:
            self._kernel(*arguments)
            return arguments[-1][2:4]
        watching.watch(self._progress)
        try:
            self._kernel(*arguments)
        except Exception as error:
            raise watching.given_up(error, self._progress) from error
        return arguments[-1][2:4]

    def _arguments(self, order: int, which: Any, actions: Any = None) -> tuple[Any, ...]:
        actions, n = self._no_actions if actions is None else actions, len(self.seeds)
        results = actions.reshape(n, -1), self.pulls, np.zeros(n), np.zeros(n), self.seeds
        return order, which, self._fields, self.words, actions, results


class _Model(Part):
    def layout_of(self, owner: Any) -> dict[str, tuple[Type, Kinds]]:
        return super().layout_of(owner) | {"noise": (sfc64.PCG, frozenset())}


def _column_type(part: Part, name: str) -> Any:
    """Return None for an attribute that is the same in all copies, and stays so."""
    kind, is_stored = part.state.fields[name], name in part.code.stored
    is_array = isinstance(kind, types.Array)
    if isinstance(kind, types.List) or (is_array and kind.mutable and kind.layout == "C"):
        return as_dtype(kind.dtype)
    if is_number(kind) and is_stored:
        return as_dtype(kind)
    if is_stored or (is_array and kind.mutable):
        raise Refusal(f"self.{name} changes, and is not always a number or a plain array")
    return None


def _kernel_for(part: Part, own: set[str], example: tuple[Any, ...]) -> Any:
    key = f"{part.state.name}_{example[4].ndim}"
    if key not in _KERNELS:
        stored = own & part.code.stored | {n for n in own if _is_list(part.state, n)}
        bound = {"load": partial(_load, part.state, own), "save": partial(_save, stored)}
        callees = {name: Callee(each) for name, each in (bound | {"unowned": _unowned}).items()}
        body = FunctionType(serve.__code__, serve.__globals__ | callees)
        _KERNELS[key] = kernel.entry_point(body, Calls(), example, None if part.checked else key)
    return _KERNELS[key]


def _unowned(value: Value) -> Value:
    if isinstance(value.type, types.BaseTuple):
        return tuple_of(*map(_unowned, value.items()))
    return state.unowned(value) if isinstance(value.type, types.Array) else value


def _is_list(model: State, name: str) -> bool:
    return isinstance(model.fields[name], types.List)


def _by_name(model: State, fields: Value) -> dict[str, Value]:
    names = (name for name, kind in model.fields.items() if not isinstance(kind, sfc64.Rng))
    return dict(zip(names, fields.items(), strict=True))


def _view(site: Site, array: Value) -> Any:
    return site.context.make_array(array.type)(site.context, site.builder, site[array])


def _row(column: Value, i: Value) -> Value:
    """Return `column[i]` as an array, even if that has no dimensions."""
    kind = types.Array(column.type.dtype, column.type.ndim - 1, "C")

    def emit(site: Site) -> Code:
        context, builder, whole = site.context, site.builder, _view(site, column)
        shape, strides = (cgutils.unpack_tuple(builder, t) for t in (whole.shape, whole.strides))
        data = cgutils.pointer_add(builder, whole.data, builder.mul(site[i], strides[0]))
        row = context.make_array(kind)(context, builder)
        populate_array(row, data, shape[1:], strides[1:], whole.itemsize, None)
        return row._getvalue()

    return Value(kind, emit)


def _load(model: State, own: set[str], fields: Value, words: Value, i: Value) -> Value:
    """Make a `self` whose arrays and generators are those of copy `i`."""
    values = _by_name(model, fields)

    def field(site: Site, name: str, kind: Type) -> Code:
        context, builder = site.context, site.builder
        if name in STREAMS:
            row = _row([*words.items()][STREAMS[name]], i)
            return builder.bitcast(_view(site, row).data, context.get_value_type(kind))
        value = values[name]
        if name not in own:
            return site.cast(value, kind)
        if is_number(kind):
            return context.unpack_value(builder, kind, _view(site, _row(value, i)).data)
        row = _row(value, i)
        return (lists.copied(kind.dtype, row) if _is_list(model, name) else row).emit(site)

    def emit(site: Site) -> Code:
        codes = [field(site, name, kind) for name, kind in model.fields.items()]
        return site.on_stack(site.context.make_tuple(site.builder, model.struct, codes))

    return Value(model, emit)


def _save(stored: set[str], owner: Value, fields: Value, i: Value) -> Value:
    """Put back what the methods have assigned to attributes, and free it."""
    model, values = owner.type, _by_name(owner.type, fields)

    def emit(site: Site) -> Code:
        context, builder = site.context, site.builder
        for name in sorted(stored):
            kind, row = model.fields[name], _view(site, _row(values[name], i))
            code = builder.load(model.pointer_to(name, site, site[owner]))
            if is_number(kind):
                context.pack_value(builder, kind, code, row.data)
                continue
            if _is_list(model, name):
                new = ListInstance(context, builder, kind, code)
                shape = [new.size]
            else:
                new = context.make_array(kind)(context, builder, code)
                shape = cgutils.unpack_tuple(builder, new.shape)
            _copy_back(site, name, new, shape, row)
        return state.release(owner).emit(site)

    return Value(types.none, emit)


def _copy_back(site: Site, name: str, new: Any, shape: Sequence[Code], row: Any) -> None:
    builder = site.builder
    for length, room in zip(shape, cgutils.unpack_tuple(builder, row.shape), strict=True):
        site.require(builder.icmp_signed("==", length, room), f"self.{name} changes its length")
    with builder.if_then(builder.icmp_unsigned("!=", new.data, row.data)):
        # A copy would part it from any other attribute that shares its memory.
        shared = f"self.{name} comes to share memory with another attribute"
        site.require(cgutils.is_not_null(builder, new.meminfo), shared)
        references = builder.load(builder.bitcast(new.meminfo, I64.as_pointer()))
        site.require(builder.icmp_signed("==", references, I64(1)), shared)
        cgutils.raw_memcpy(builder, row.data, new.data, row.nitems, row.itemsize)
