"""A Numba type for `self`: a pointer to a struct on the stack.

Unlike a `jitclass` or a `structref` it needs no allocation, so LLVM keeps its fields in
registers, and kernels that use it can be cached on disk.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import NativeValue, models, register_model, unbox

from gym_bandits.engines.compiled import lists
from gym_bandits.engines.compiled.sfc64 import RNG, stream
from gym_bandits.engines.compiled.values import Code, Kinds, Site, Type, Value, absent


class WidenedError(BaseException):
    """A field is given what its type cannot hold, so compilation must start again.

    It is no `Exception`, since Numba would catch that and report it as a fault.
    """

    def __init__(self, state: "State", name: str, kind: Type, kinds: Kinds) -> None:
        self.state, self.name, self.kind, self.kinds = state, name, kind, kinds


class State(types.Type):  # type: ignore[misc]
    """Its name covers all that decides its code. Only the name and the fields are ever stored.

    Attributes:
        fields: The type of each attribute that is in the struct. `kinds` has its kinds.
        constants: The attributes whose values are compiled in.
        methods: An operation for each method. `getters` has one for each property.
        unfit: Why an attribute cannot be read.
    """

    def __init__(self, name: str, fields: dict[str, Type]) -> None:
        self.fields, self.struct = fields, types.Tuple(list(fields.values()))
        self.kinds: dict[str, Kinds] = {}
        self.constants: dict[str, Any] = {}
        self.methods: dict[str, Callable[..., Value]] = {}
        self.getters: dict[str, Callable[..., Value]] = {}
        self.unfit: dict[str, str] = {}
        super().__init__(name)

    def __reduce__(self) -> tuple[Any, ...]:
        return State, (self.name, self.fields)

    def pointer_to(self, name: str, site: Site, struct: Code) -> Code:
        return cgutils.gep_inbounds(site.builder, struct, 0, list(self.fields).index(name))


def _model(manager: Any, state: State) -> Any:
    struct = manager[state.struct].get_value_type()
    return models.PrimitiveModel(manager, state, struct.as_pointer())


register_model(State)(_model)


class Packed(types.Type):  # type: ignore[misc]
    """A large tuple from Python, behind a pointer.

    Numba would spread it over hundreds of arguments, and count its arrays' references at each
    use. Those take a tenth of the time to compile.
    """

    def __init__(self, contents: Type) -> None:
        self.contents = contents
        super().__init__(f"Packed({contents})")


register_model(Packed)(
    lambda manager, kind: models.PrimitiveModel(
        manager, kind, manager[kind.contents].get_value_type().as_pointer()
    )
)


def _unbox(kind: Packed, given: Code, c: Any) -> Any:
    native = c.unbox(kind.contents, given)
    free = partial(c.context.nrt.decref, c.builder, kind.contents, native.value)
    return NativeValue(cgutils.alloca_once_value(c.builder, native.value), native.is_error, free)


unbox(Packed)(_unbox)


def _member(packed: Value, half: int, place: int) -> Value:
    kind = packed.type.contents[half][place]

    def emit(site: Site) -> Code:
        pointer = cgutils.gep_inbounds(site.builder, site[packed], 0, half, place)
        return site.borrowed(kind, site.builder.load(pointer))

    return Value(kind, emit)


def new(state: State, streams: dict[str, int], both: Value, seeds: Value) -> Value:
    """Make a `self` from a pair of tuples with the fields' values: the initial and the working.

    A working array is refilled from the initial one. Where there is None, the initial value itself
    serves. A list comes as an array. Generators start from rows of `seeds`.
    """
    pairs = [(_member(both, 0, i), _member(both, 1, i)) for i in range(len(both.type.contents[0]))]

    def emit(site: Site) -> Code:
        fields, remaining = [], iter(pairs)
        for name, kind in state.fields.items():
            if kind == RNG:
                fields.append(stream(site, seeds, streams[name]))
                continue
            initial, working = next(remaining)
            if isinstance(working.type, types.Array):
                _refill(site, initial, working)
            chosen = initial if absent(working) else working
            if isinstance(kind, types.List):
                fields.append(lists.copied(kind.dtype, chosen).emit(site))
                continue
            chosen = unowned(chosen) if isinstance(chosen.type, types.Array) else chosen
            fields.append(site.borrowed(kind, site.cast(chosen, kind)))
        struct = site.context.make_tuple(site.builder, state.struct, fields)
        return cgutils.alloca_once_value(site.builder, struct)

    return Value(state, emit)


def _refill(site: Site, initial: Value, working: Value) -> None:
    context, builder = site.context, site.builder
    source, target = (
        context.make_array(a.type)(context, builder, site[a]) for a in (initial, working)
    )
    cgutils.raw_memcpy(builder, target.data, source.data, target.nitems, target.itemsize)


def unowned(array: Value) -> Value:
    """Return an array that Python keeps alive, without its atomic reference count.

    Counting at each access would cost more than most algorithms do.
    """

    def emit(site: Site) -> Code:
        view = site.context.make_array(array.type)(site.context, site.builder, site[array])
        view.meminfo = cgutils.get_null_value(view.meminfo.type)
        return view._getvalue()

    return Value(array.type, emit)


def release(owner: Value) -> Value:
    """Free the lists, and the arrays that the methods have made and assigned to attributes."""

    def emit(site: Site) -> Code:
        site.context.nrt.decref(site.builder, owner.type.struct, site.builder.load(site[owner]))
        return site.context.get_dummy_value()

    return Value(types.none, emit)
