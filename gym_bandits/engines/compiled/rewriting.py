"""Changes to Numba's IR of a function, before its types are inferred."""

import operator
from collections.abc import Callable
from functools import partial
from inspect import CO_GENERATOR
from types import ModuleType
from typing import Any

import numpy as np
from numba import types
from numba.core import analysis, inline_closurecall, ir, ir_utils, postproc, untyped_passes
from numba.core.rewrites import rewrite_registry
from numba.core.unsafe import eh
from numba.core.utils import OPERATORS_TO_BUILTINS

from bandit_common.errors import CannotCompileError
from gym_bandits.engines.compiled import bytecode, known, members
from gym_bandits.engines.compiled.calls import Callee
from gym_bandits.engines.compiled.refusing import Refusal, obstacle_in
from gym_bandits.engines.compiled.state import State
from gym_bandits.engines.compiled.values import UNKNOWN, Code, Site, Value
from gym_bandits.engines.user_code import reachable

_EXPRESSIONS = {"build_map": "a dict", "build_set": "a set", "make_function": "a lambda"}
_LEFT_TO_NUMBA = {"getiter", "iternext", "pair_first", "pair_second", "exhaust_iter", "cast"}
_LEFT_TO_NUMBA |= {"build_tuple", "build_list", "null", "undef"}


class _Unknown:
    """Takes the place of what does not compile, so that the search for obstacles can go on."""

    _numba_type_ = UNKNOWN


def _unknown(loc: Any) -> Any:
    return ir.Global("unknown", _Unknown(), loc)


def _refused(state: Any, reason: str, loc: Any) -> Any:
    body = state.metadata["function"].body
    state.metadata["obstacles"].append(obstacle_in(body, loc.line, reason))
    return _unknown(loc)


def inline_comprehensions(state: Any) -> None:
    """Run Numba's pass, but not its shortcut for `np.array([...])`, which guesses the dtype."""
    for assign in _assignments(state.func_ir):
        if _is(assign.value, "make_function") and assign.value.code.co_flags & CO_GENERATOR:
            assign.value = _refused(state, bytecode.GENERATOR, assign.loc)
            _refresh(state)
    usual, inline_closurecall.enable_inline_arraycall = (
        inline_closurecall.enable_inline_arraycall,
        False,
    )
    try:
        untyped_passes.InlineClosureLikes().run_pass(state)
    finally:
        inline_closurecall.enable_inline_arraycall = usual


def drop_dead_code(state: Any) -> None:
    """Cut what need not compile: branches on constants, and the making of an error's message."""
    function_ir, body = state.func_ir, state.metadata["function"].body
    for block in function_ir.blocks.values():
        if isinstance(block.terminator, ir.Raise):  # Python will run it again, and raise its own
            loc = block.terminator.loc
            texts = [
                a.value.value for a in block.find_insts(ir.Assign) if isinstance(a.value, ir.Const)
            ]
            reason = (
                texts[0].rstrip(": ")
                if reachable.is_ours(body) and len(texts) == 1 and isinstance(texts[0], str)
                else "it raises an error"
            )
            block.body = [ir.StaticRaise(CannotCompileError, (reason,), loc)]
    _refresh(state)
    for assign in _assignments(function_ir):
        if _is(assign.value, "getattr"):
            owner = _definition(function_ir, assign.value.value)
            kind = state.args[owner.index] if isinstance(owner, ir.Arg) else None
            if isinstance(kind, State) and assign.value.attr in kind.constants:
                assign.value = ir.Const(kind.constants[assign.value.attr], assign.loc)
            elif isinstance(kind, types.Array) and assign.value.attr == "ndim":
                assign.value = ir.Const(kind.ndim, assign.loc)
    function_ir._definitions = ir_utils.build_definitions(function_ir.blocks)
    analysis.dead_branch_prune(function_ir, state.args)
    _refresh(state)


def call_operations(state: Any) -> None:
    """Turn each use of an attribute, and in checked code each operator, into a call."""
    function, function_ir = state.metadata["function"], state.func_ir
    for assign in _assignments(function_ir):
        try:
            _resolve_global(function, function_ir, assign)
        except Refusal as refusal:
            follows = state.metadata["unread_lines"] and _is_part_of_try(assign.value.value)
            loc = assign.loc
            assign.value = _unknown(loc) if follows else _refused(state, refusal.sentence(), loc)
    if not function.checked:
        rewrite_registry.apply("before-inference", state)
    unsure = _maybe_unbound(function_ir) if function.checked else set()
    methods = {
        call.func.name: found
        for block in function_ir.blocks.values()
        for call in block.find_exprs("call")
        if _is(found := _definition(function_ir, call.func), "getattr")
        and not _appends_to_list(function_ir, found)
    }
    for label, block in function_ir.blocks.items():
        writer = _Writer(state, block, methods)
        for name in sorted(unsure) if label == min(function_ir.blocks) else ():
            writer.mark(name, bound=False)
        for statement in block.body:
            writer.rewrite(statement, unsure)
        block.body = writer.body
    _refresh(state)


def _is_part_of_try(value: Any) -> bool:
    is_error = isinstance(value, type) and issubclass(value, BaseException)
    return is_error or any(value is helper for helper in vars(eh).values())


def _resolve_global(function: Any, function_ir: Any, assign: Any) -> None:
    value = assign.value
    if isinstance(value, ir.Global | ir.FreeVar):
        name, found = value.name, value.value
        if isinstance(found, _Unknown):
            return
    elif _is(value, "getattr"):
        owner = _definition(function_ir, value.value)
        if not (isinstance(owner, ir.Global) and isinstance(owner.value, ModuleType)):
            return
        name, found = (
            f"{owner.name.removeprefix('global ')}.{value.attr}",
            getattr(owner.value, value.attr, ir.UNDEFINED),
        )
    else:
        return
    if found is ir.UNDEFINED:
        raise Refusal(f"{name} is not defined")
    assign.value = ir.Global(
        f"global {name}",
        known.stand_in(name, function.resolve(found), function.checked),
        assign.loc,
    )
    definitions = function_ir._definitions[assign.target.name]
    definitions[:] = [assign.value if other is value else other for other in definitions]


class _Writer:
    """Builds the new body of one block."""

    def __init__(self, state: Any, block: Any, methods: dict[str, Any]) -> None:
        self.state, self.methods = state, methods
        self.function, self.function_ir = state.metadata["function"], state.func_ir
        self.scope, self.loc = block.scope, block.loc
        self.body: list[Any] = []

    def store(self, value: Any) -> Any:
        target = self.scope.redefine("$operation", self.loc)
        self.body.append(ir.Assign(value, target, self.loc))
        return target

    def call(self, operation: Callable[..., Value], *args: Any, keywords: Any = ()) -> Any:
        callee = self.store(ir.Global("operation", Callee(operation), self.loc))
        return ir.Expr.call(callee, list(args), keywords, self.loc)

    def flag(self, name: str) -> Any:
        return self.scope.get_or_define(f"{name}$is_bound", self.loc)

    def mark(self, name: str, bound: bool) -> None:
        self.body.append(ir.Assign(ir.Const(bound, self.loc), self.flag(name), self.loc))

    def rewrite(self, statement: Any, unsure: set[str]) -> None:
        self.loc, checked = statement.loc, self.function.checked
        target = statement.target if isinstance(statement, ir.Assign) else None
        for name in sorted({v.name for v in statement.list_vars() if v is not target} & unsure):
            self.store(self.call(_require_bound, self.flag(name)))
        if isinstance(statement, ir.SetAttr):
            store = partial(members.store, statement.attr)
            self.store(self.call(store, statement.target, statement.value))
        elif checked and isinstance(statement, ir.SetItem):
            operands = statement.target, statement.index, statement.value
            self.store(self.call(known.OPERATORS[operator.setitem], *operands))
        else:
            if target is not None and isinstance(statement.value, ir.Expr):
                statement.value = self.expression(statement.value)
            self.body.append(statement)
        if target is not None and target.name in unsure:
            self.mark(target.name, bound=True)

    def expression(self, expr: Any) -> Any:
        checked = self.function.checked
        if expr.op == "getattr" and any(expr is method for method in self.methods.values()):
            return expr.value  # the variable for the method holds its owner
        if expr.op == "getattr" and not _appends_to_list(self.function_ir, expr):
            return self.call(partial(members.attribute, checked, expr.attr), expr.value)
        if expr.op == "call" and expr.func.name in self.methods:
            method = partial(members.method, checked, self.methods[expr.func.name].attr)
            call = self.call(method, expr.func, *expr.args, keywords=expr.kws)
            call.vararg = expr.vararg
            return call
        if not checked or expr.op in _LEFT_TO_NUMBA or expr.op == "getattr":
            return expr
        if expr.op == "call":
            return self.with_literal_tuple(expr)
        if expr.op in ("binop", "inplace_binop") and expr.fn in known.OPERATORS:
            return self.call(known.OPERATORS[expr.fn], expr.lhs, expr.rhs)
        if expr.op == "unary":
            return self.call(known.OPERATORS[expr.fn], expr.value)
        if expr.op in ("getitem", "static_getitem"):
            index = (
                expr.index if expr.op == "getitem" else self.store(ir.Const(expr.index, self.loc))
            )
            return self.call(known.OPERATORS[operator.getitem], expr.value, index)
        if expr.op == "build_set" and self.loc.line in self.state.metadata["unread_lines"]:
            return _unknown(self.loc)
        what = _EXPRESSIONS.get(expr.op) or OPERATORS_TO_BUILTINS.get(getattr(expr, "fn", None))
        return _refused(self.state, f"{what or 'this expression'} does not compile", self.loc)

    def with_literal_tuple(self, call: Any) -> Any:
        """Make `f([1, x])` into `f((1, x))` for NumPy, since each member of a tuple has a type."""
        callee = _definition(self.function_ir, call.func)
        operation = getattr(getattr(callee, "value", None), "operation", None)
        if (
            operation in (known.FUNCTIONS[id(np.array)], known.FUNCTIONS[id(np.asarray)])
            and call.args
            and call.args[0].is_temp
        ):
            for assign in self.body:
                defines = isinstance(assign, ir.Assign) and assign.target.name == call.args[0].name
                if defines and _is(assign.value, "build_list"):
                    assign.value = ir.Expr.build_tuple(assign.value.items, assign.loc)
        return call


def _appends_to_list(function_ir: Any, look_up: Any) -> bool:
    """That is left to Numba, which learns from it the type of an empty list."""
    names = [look_up.value.name] if look_up.attr == "append" else []
    for name in names:
        for definition in function_ir._definitions[name]:
            if _is(definition, "build_list"):
                return True
            if isinstance(definition, ir.Var) and definition.name not in names:
                names.append(definition.name)
    return False


def _maybe_unbound(function_ir: Any) -> set[str]:
    """Return the variables that some path reads before it sets them."""
    blocks = function_ir.blocks
    graph, uses = analysis.compute_cfg_from_blocks(blocks), analysis.compute_use_defs(blocks)
    needed, before = {label: set(uses.usemap[label]) for label in blocks}, None
    while before != (before := sum(map(len, needed.values()))):
        for label in blocks:
            for following, _ in graph.successors(label):
                needed[label] |= needed[following] - uses.defmap[label]
    return needed[min(blocks)]


def _require_bound(is_bound: Value) -> Value:
    def emit(site: Site) -> Code:
        site.require(site[is_bound], "a variable is read before it is set")
        return site.context.get_dummy_value()

    return Value(types.none, emit)


def _definition(function_ir: Any, variable: Any) -> Any:
    """Return None for a variable that is assigned more than once."""
    return ir_utils.guard(ir_utils.get_definition, function_ir, variable)


def _is(value: Any, op: str) -> bool:
    return isinstance(value, ir.Expr) and value.op == op


def _assignments(function_ir: Any) -> list[Any]:
    blocks = function_ir.blocks
    order = ir_utils.find_topo_order(blocks)
    return [assign for label in order for assign in blocks[label].find_insts(ir.Assign)]


def _refresh(state: Any) -> None:
    state.func_ir._definitions = ir_utils.build_definitions(state.func_ir.blocks)
    state.func_ir._reset_analysis_variables()
    postproc.PostProcessor(state.func_ir).run()
