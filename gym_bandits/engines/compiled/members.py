"""Attributes and methods: of `self`, of generators, and of arrays and lists."""

import operator
from functools import partial

from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target

from gym_bandits.engines.compiled import known, lists
from gym_bandits.engines.compiled.calls import called, numba_attribute, numba_method
from gym_bandits.engines.compiled.refusing import Refusal, Unsupported
from gym_bandits.engines.compiled.sfc64 import Rng
from gym_bandits.engines.compiled.state import State, WidenedError
from gym_bandits.engines.compiled.values import (
    INT,
    UNKNOWN,
    Code,
    Kinds,
    Site,
    Type,
    Value,
    constant,
    joined,
    named,
    usual_kinds,
)

_OF_ARRAYS = ("shape", "size", "ndim", "dtype", "T")


def _missing(state: State, name: str) -> Refusal:
    if name in state.methods:
        return Unsupported(f"self.{name} is a method, and compiles only where it is called")
    return Unsupported(f"self.{name} {state.unfit.get(name, 'is not set in __init__')}")


def attribute(checked: bool, name: str, owner: Value) -> Value:
    state = owner.type
    if not isinstance(state, State):
        if checked and not (isinstance(state, types.Array) and name in _OF_ARRAYS):
            raise Refusal(f".{name} of {state} does not compile")
        return numba_attribute(name, owner)
    if name in state.constants:
        return constant(state.constants[name])
    if name in state.getters:
        return state.getters[name](owner)
    if name not in state.fields:
        raise _missing(state, name)

    def emit(site: Site) -> Code:
        stored = site.builder.load(state.pointer_to(name, site, site[owner]))
        return site.borrowed(state.fields[name], stored)

    return Value(state.fields[name], emit, state.kinds[name], widen=partial(_widen, state, name))


def _widen(state: State, name: str, dtype: Type, kinds: Kinds) -> None:
    kind = types.List(lists.holding(state.fields[name].dtype, dtype))
    kinds = joined(state.kinds[name], kinds)
    if (kind, kinds) != (state.fields[name], state.kinds[name]):
        raise WidenedError(state, name, kind, kinds)


def method(checked: bool, name: str, owner: Value, /, *args: Value, **keywords: Value) -> Value:
    kind = owner.type
    if isinstance(kind, State):
        if name not in kind.methods:
            raise _missing(kind, name)
        return called(f"self.{name}", partial(kind.methods[name], owner), args, keywords)
    if name == "item" and isinstance(kind, types.Array) and kind.ndim == len(args) == 1:
        return _item(checked, owner, args[0])
    if not (isinstance(kind, Rng) or checked):
        return numba_method(name, owner, *args)
    methods = known.METHODS.get(type(kind), {})
    if name not in methods:
        refusal = Refusal if kind == UNKNOWN else Unsupported
        raise refusal(f".{name}() of {named(kind)} does not compile")
    return called(f".{name}()", partial(methods[name], owner), args, keywords)


def _item(checked: bool, array: Value, index: Value) -> Value:
    """`array.item(i)`, which in Python is the quickest way to read a number."""
    dtype = array.type.dtype
    if checked:
        python = {types.Float: float, types.Integer: int, types.Boolean: bool}[type(dtype)]
        return known.FUNCTIONS[id(python)](known.OPERATORS[operator.getitem](array, index))

    def emit(site: Site) -> Code:
        context, builder = site.context, site.builder
        view = context.make_array(array.type)(context, builder, site[array])
        place = cgutils.get_item_pointer(
            context, builder, array.type, view, [site.cast(index, INT)]
        )
        return context.unpack_value(builder, dtype, place)

    return Value(dtype, emit)


def store(name: str, owner: Value, value: Value) -> Value:
    state = owner.type
    if not isinstance(state, State):
        raise Refusal(f"it sets .{name} of a class or a module, which would outlive the run")
    if name in state.getters or name in state.constants:
        raise Unsupported(f"setting self.{name} does not compile: it is a property")
    if name not in state.fields:
        raise _missing(state, name)
    kind, given = state.fields[name], types.unliteral(value.exact_type)
    wider = cpu_target.typing_context.unify_pairs(kind, given)
    is_list = isinstance(kind, types.List)
    if wider is None or is_list != isinstance(wider, types.List):
        raise Refusal(f"self.{name} starts as {named(kind)}, and is given {named(given)}")
    kinds = joined(state.kinds[name], value.kinds)
    if is_list:
        value.admit(kind.dtype, kinds, is_kept=True)
    else:
        kinds = joined(kinds, usual_kinds(wider))

    def emit(site: Site) -> Code:
        if wider != kind or kinds != state.kinds[name]:  # types are final only by now
            raise WidenedError(state, name, wider, kinds)
        field, code = state.pointer_to(name, site, site[owner]), site.cast(value, kind)
        site.context.nrt.incref(site.builder, kind, code)
        site.context.nrt.decref(site.builder, kind, site.builder.load(field))
        site.builder.store(code, field)
        return site.context.get_dummy_value()

    return Value(types.none, emit)
