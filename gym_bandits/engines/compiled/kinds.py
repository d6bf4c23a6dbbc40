"""Finding the type and the kinds of each variable of a function, or else all of its obstacles.

A number's kinds are the Python types that it may have, of which Numba's types say too little. Its
`float64` may be Python's float, which raises on division by zero, or NumPy's, which does not; or
an int that met a float where two branches join.
"""

from collections.abc import Iterable
from functools import partial, reduce
from typing import Any, Self

from numba import types
from numba.core import ir, ir_utils, typed_passes
from numba.np.numpy_support import as_dtype

from gym_bandits.engines.compiled.calls import CalleeType
from gym_bandits.engines.compiled.lists import Origins, holding
from gym_bandits.engines.compiled.refusing import (
    Obstacle,
    Refusal,
    Unsupported,
    explained,
    obstacle_in,
)
from gym_bandits.engines.compiled.values import (
    UNKNOWN,
    Kinds,
    Type,
    Value,
    given,
    joined,
    kinds_of,
    plain,
    usual_kinds,
)

_NONE: Kinds = frozenset()


def infer(state: Any) -> None:
    is_obstructed = bool(state.metadata["obstacles"]) or UNKNOWN in state.args
    error = None if is_obstructed else _error_in_typing(state)
    if is_obstructed or error:
        # Numba keeps only the text of the first refusal, so type what can be, and try each call.
        typed_passes.PartialTypeInference().run_pass(state)
    flow = Flow(state)
    if is_obstructed or error or state.metadata["function"].checked:
        flow.run()
    if flow.lists.too_narrow:
        flow.lists.widen()
        state.return_type = None  # or else Numba would convert the result to what it was before
        infer(state)
    elif is_obstructed or flow.obstacles:
        raise Refusal(*flow.obstacles)
    elif error:
        raise error
    else:
        state.metadata.update(kinds=flow.kinds, returned=flow.returned())


def _error_in_typing(state: Any) -> Exception | None:
    try:
        typed_passes.NopythonTypeInference().run_pass(state)
    except Exception as error:
        return error
    return None


def applied(call: Any, callee: CalleeType, value_of: Any) -> Value:
    """Return the result of a call, given the `Value` for each variable."""
    spread = value_of(call.vararg).items() if call.vararg else ()
    keywords = {name: value_of(variable) for name, variable in call.kws}
    return callee.apply([*map(value_of, call.args), *spread], keywords)


class Flow:
    """Lets the kinds flow through a function, and notes each call that is refused on the way.

    The kinds of a list, or of anything else to loop over, are those of its members.
    """

    def __init__(self, state: Any) -> None:
        self.state, self.function = state, state.metadata["function"]
        blocks = state.func_ir.blocks
        in_order = [blocks[label] for label in ir_utils.find_topo_order(blocks)]
        self.assigns = {a.target.name: a for block in in_order for a in block.find_insts(ir.Assign)}
        self.returns = [b.terminator.value for b in in_order if isinstance(b.terminator, ir.Return)]
        self.kinds: dict[str, Kinds] = {}
        self.results: dict[str, Value] = {}  # of operations
        self.obstacles: list[Obstacle] = []
        self.lists = Origins(state, self.assigns, self.results)

    def run(self) -> Self:
        before = None
        while before != self.kinds:
            before, self.obstacles = dict(self.kinds), []
            for name, assign in self.assigns.items():
                self._add(name, self._kinds_or_obstacles(assign))
        return self

    def returned(self) -> tuple[Kinds, bool]:
        """Return the kinds of the function's result, and whether it is a new list."""
        if not self.function.checked:
            return None, False
        kinds = _all(self.kinds[variable.name] for variable in self.returns)
        return kinds, all(map(self.lists.is_new, self.returns))

    def _add(self, name: str, kinds: Kinds) -> None:
        self.kinds[name] = joined(self.kinds.get(name, _NONE), kinds)

    def _type_of(self, variable: Any) -> Type:
        return self.state.typemap.get(variable.name, UNKNOWN)

    def _value_of(self, variable: Any) -> Value:
        kinds = self.kinds.get(variable.name) if self.function.checked else None
        value = given(self._type_of(variable), None, kinds or None)
        value.admit = partial(self._admit, variable)
        return value

    def _admit(self, variable: Any, dtype: Type, kinds: Kinds, is_kept: bool = False) -> None:
        for name in self.lists.admit(variable, dtype, kinds, is_kept):
            self._add(name, kinds)

    def _kinds_or_obstacles(self, assign: Any) -> Kinds:
        result = self._type_of(assign.target)
        is_typed = UNKNOWN not in map(self._type_of, set(assign.list_vars()) - {assign.target})
        try:
            return self._kinds(assign, result)
        except Refusal as refusal:
            certain = is_typed or isinstance(refusal, Unsupported)
            found = Refusal(*(o for o in refusal.obstacles if certain or o.file))
            placed = explained(found, self.function.body, assign.loc.line).obstacles
            self.obstacles += [self._blamed(obstacle, assign) for obstacle in placed]
        except Exception:
            if is_typed and result != UNKNOWN:
                raise
        return usual_kinds(result)

    def _blamed(self, obstacle: Obstacle, assign: Any) -> Obstacle:
        """Where our code cannot use what the user's has returned, point at the user's."""
        names = (name for variable in assign.list_vars() for name in self.lists.of(variable))
        authors = (self.results[name].author for name in names if name in self.results)
        if obstacle.is_users or not (author := next(filter(None, authors), None)):
            return obstacle
        return obstacle_in(author, None, f"for what {author.__name__} returns, {obstacle.reason}")

    def _kinds(self, assign: Any, result: Type) -> Kinds:
        value, value_of = assign.value, self._value_of
        op = getattr(value, "op", None)
        if op == "call" and isinstance(callee := self._type_of(value.func), CalleeType):
            if result == UNKNOWN:  # so ask as Numba did, without kinds, to hear the same refusal
                applied(value, callee, lambda variable: given(self._type_of(variable), None))
            made = self.results[assign.target.name] = applied(value, callee, value_of)
            return made.kinds
        if not self.function.checked:
            return _NONE
        if isinstance(value, ir.Arg):
            return self.state.metadata["argument_kinds"][value.index]
        if isinstance(value, ir.Const | ir.Global):
            return kinds_of(value.value)
        if sources := self.lists.copied_by(value):
            for source in sources if isinstance(result, types.List) else ():
                if getattr(self._type_of(source), "dtype", None) != result.dtype:
                    self._admit(source, result.dtype, _NONE)
            return _all(self.kinds.get(source.name, _NONE) for source in sources)
        if op == "call":
            return self._kinds_from_numba(value, result)
        if op == "build_tuple":
            return tuple(value_of(item).kinds for item in value.items)
        if op == "build_list" and isinstance(result, types.List):
            for item in value.items:
                holding(result.dtype, value_of(item).type)
            return _all(value_of(item).kinds for item in value.items)
        if op in ("getiter", "iternext", "pair_first", "exhaust_iter"):
            source = value_of(value.value)
            if op == "exhaust_iter" and isinstance(source.type, types.BaseTuple):
                return source.kinds
            kinds = _of_members(source)
            return _completed((kinds,) * value.count if op == "exhaust_iter" else kinds, result)
        return usual_kinds(result)

    def _kinds_from_numba(self, call: Any, result: Type) -> Kinds:
        args = [self._value_of(variable) for variable in call.args]
        if isinstance(result, types.ZipType):
            return tuple(map(_of_members, args))
        if isinstance(result, types.EnumerateType):
            return frozenset({int}), _of_members(args[0])
        if isinstance(self._type_of(call.func), types.BoundFunction):  # `append`
            (look_up,) = self.lists.of(call.func)
            self._admit(self.assigns[look_up].value.value, args[0].type, args[0].kinds)
        elif not all(self._value_of(variable).is_usual for variable in call.list_vars()):
            raise Refusal("an argument is an int at some times and a float at others")
        return usual_kinds(result)


def _all(kinds: Iterable[Kinds]) -> Kinds:
    return reduce(joined, kinds, _NONE)


def _of_members(items: Value) -> Kinds:
    if isinstance(items.type, types.BaseTuple):
        return _all(items.kinds)
    if isinstance(items.type, types.Array) and items.type.ndim == 1:
        return frozenset({as_dtype(items.type.dtype).type})
    return frozenset({int}) if isinstance(items.type, types.RangeType) else items.kinds


def _completed(kinds: Kinds, result: Type) -> Kinds:
    """Give the usual kinds to members of which nothing is known."""
    if isinstance(kinds, tuple) and isinstance(plain(result), types.BaseTuple):
        return tuple(map(_completed, kinds, plain(result)))
    return kinds or usual_kinds(result)
