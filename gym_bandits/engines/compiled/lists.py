"""Lists, which unlike arrays can start with ints and be given floats later.

A list holds its numbers in the widest type that any of them needs, and its kinds say what they
are in Python. Other names may refer to it, so a change in place widens it where it came from:
an attribute, or the expression that made it.
"""

from functools import partial, reduce
from typing import Any

from numba import types
from numba.core import cgutils, ir, ir_utils
from numba.core.registry import cpu_target
from numba.cpython.listobj import ListInstance

from gym_bandits.engines.compiled.calls import Callee
from gym_bandits.engines.compiled.refusing import Refusal
from gym_bandits.engines.compiled.values import (
    EXACT,
    I64,
    UNKNOWN,
    WIDE,
    Code,
    Kinds,
    Site,
    Type,
    Value,
    given,
    is_number,
    joined,
    plain,
)


def is_list(value: Any) -> bool:
    """Return whether compiled code can hold it as an attribute."""
    if type(value) is not list or not value or not set(map(type, value)) <= WIDE:
        return False
    return all(isinstance(member, float) or -EXACT <= member <= EXACT for member in value)


def holding(dtype: Type, member: Type) -> Type:
    """Return the dtype that a list needs to hold this member too."""
    if member == plain(dtype):
        return dtype
    if not (is_number(dtype) and is_number(member)):
        raise Refusal(f"a list holds both {dtype} and {member}")
    return cpu_target.typing_context.unify_pairs(dtype, member)


def as_member(items: Value, member: Value) -> Value:
    """Return the member as the list holds it, once `Origins` has made room for it."""
    items.admit(member.type, member.kinds)
    dtype = items.type.dtype

    def emit(site: Site) -> Code:
        if holding(dtype, member.type) != dtype:
            raise Refusal(f"a list of {dtype} is given {member.type}")
        return site.borrowed(dtype, site.cast(member, dtype))

    return Value(dtype, emit)


def _allocated(site: Site, dtype: Type, length: Code) -> Any:
    made = ListInstance.allocate(site.context, site.builder, types.List(dtype), length)
    made.size = length
    return made


def of(dtype: Type, *members: Value) -> Value:
    def emit(site: Site) -> Code:
        made = _allocated(site, dtype, I64(len(members)))
        for i, member in enumerate(members):
            made.inititem(I64(i), site.cast(member, dtype))
        return made.value

    kinds: Kinds = reduce(joined, (member.kinds for member in members), frozenset())
    return Value(types.List(dtype), emit, kinds, is_new=True)


def copied(dtype: Type, numbers: Value) -> Value:
    """Return a new list with the members of a list, or of a contiguous vector."""

    def emit(site: Site) -> Code:
        context, builder, kind = site.context, site.builder, numbers.type
        if isinstance(kind, types.List):
            source = ListInstance(context, builder, kind, site[numbers])
            length = source.size
        else:
            source = context.make_array(kind)(context, builder, site[numbers])
            length = source.nitems
        made = _allocated(site, dtype, length)
        with cgutils.for_range(builder, length) as loop:
            member = context.unpack_value(
                builder, kind.dtype, builder.gep(source.data, [loop.index])
            )
            made.inititem(loop.index, site.cast(given(kind.dtype, member), dtype), incref=False)
        return made.value

    return Value(types.List(dtype), emit, numbers.kinds, is_new=True)


class Origins:
    """Where the variables of one function have their values from.

    Attributes:
        too_narrow: For each variable that makes a list, the wider dtype that it turns out to need.
    """

    def __init__(self, state: Any, assigns: dict[str, Any], results: dict[str, Value]) -> None:
        self.state, self.assigns, self.results = state, assigns, results
        self.too_narrow: dict[str, Type] = {}
        self._kept: set[str] = set()  # in an attribute

    @staticmethod
    def copied_by(value: Any) -> list[Any]:
        """Return the variables whose value an assignment merely passes on."""
        op = getattr(value, "op", None)
        sources = value.incoming_values if op == "phi" else [value.value if op == "cast" else value]
        return [source for source in sources if isinstance(source, ir.Var)]

    def of(self, variable: Any) -> list[str]:
        names = [variable.name]
        for name in names:
            sources = self.copied_by(self.assigns[name].value)
            names += [source.name for source in sources if source.name not in names]
        return [name for name in names if not self.copied_by(self.assigns[name].value)]

    def is_new(self, variable: Any) -> bool:
        """Return whether it is a list that no one else can reach once the function has returned."""
        return all(self._makes(name) and name not in self._kept for name in self.of(variable))

    def _makes(self, name: str) -> bool:
        if name in self.results:
            return self.results[name].is_new
        return getattr(self.assigns[name].value, "op", None) == "build_list"

    def admit(self, variable: Any, dtype: Type, kinds: Kinds, is_kept: bool) -> list[str]:
        """Make room in a list for members like these. Return the variables that make it here."""
        made_here = []
        for name in self.of(variable):
            result = self.results.get(name)
            if self._makes(name):
                made_here.append(name)
                made = result.type if result else self.state.typemap[name]
                held = getattr(made, "dtype", dtype)  # Numba may have found none for a `[]`
                if holding(held, dtype) != held or made == UNKNOWN != dtype:
                    self.too_narrow[name] = holding(self.too_narrow.get(name, held), dtype)
            elif result and result.widen:
                result.widen(dtype, kinds)
            elif getattr(self.assigns[name].value, "op", None) not in ("null", "undef"):
                raise Refusal(
                    "a list can be changed or kept only where it is made, or through self"
                )
        self._kept.update(made_here if is_kept else ())
        return made_here

    def widen(self) -> None:
        """Rewrite the function so that it makes each list wide enough."""
        blocks = self.state.func_ir.blocks
        for name, dtype in self.too_narrow.items():
            assign = self.assigns[name]
            loc = assign.loc
            block = next(b for b in blocks.values() if any(s is assign for s in b.body))
            position = next(i for i, statement in enumerate(block.body) if statement is assign)
            callee, narrow = (block.scope.redefine("$widening", loc) for _ in range(2))
            is_call = name in self.results
            widening = Callee(partial(copied, dtype) if is_call else partial(of, dtype))
            block.body.insert(
                position, ir.Assign(ir.Global("operation", widening, loc), callee, loc)
            )
            if is_call:
                block.body.insert(position, ir.Assign(assign.value, narrow, loc))
            assign.value = ir.Expr.call(
                callee, [narrow] if is_call else assign.value.items, (), loc
            )
        self.state.func_ir._definitions = ir_utils.build_definitions(blocks)
