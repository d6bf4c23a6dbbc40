"""Generating a function's code: Numba's way, but for calls of operations and for the guards."""

from functools import cached_property
from typing import Any

from llvmlite import ir as llvm
from numba import types
from numba.core import analysis, ir, lowering
from numba.core.runtime.context import NRTContext

from gym_bandits.engines.compiled import optimising, watching
from gym_bandits.engines.compiled.calls import CalleeType
from gym_bandits.engines.compiled.kinds import applied
from gym_bandits.engines.compiled.refusing import Refusal, explained, place_in
from gym_bandits.engines.compiled.values import I64, INT, Code, Site, Value, given
from gym_bandits.engines.user_code import reachable


class _References(NRTContext):  # type: ignore[misc]
    """Numba's own takes an array apart, number by number, to find its one count."""

    def get_meminfos(self, builder: Any, kind: Any, code: Code) -> Any:
        if type(kind) is types.Array:
            return [(kind, builder.extract_value(code, 0))]
        return super().get_meminfos(builder, kind, code)


class Lower(lowering.Lower):  # type: ignore[misc]
    def init(self) -> None:
        super().init()
        self.context.nrt = _References(self.context, True)  # the context is this function's own
        self.body, self.checked = self.metadata["function"].body, self.metadata["function"].checked
        self.is_users = self.checked and not reachable.is_ours(self.body)

    def site(self) -> Site:
        return Site(self.context, self.builder, self.checked)

    def value_of(self, variable: Any) -> Value:
        name = variable.name
        return given(self.typeof(name), self.loadvar(name), self.metadata["kinds"].get(name))

    @cached_property
    def loop_starts(self) -> list[Any]:
        loops = analysis.compute_cfg_from_blocks(self.blocks).loops()
        return [self.blocks[header] for header in loops]

    def post_lower(self) -> None:
        super().post_lower()
        optimising.mark_errors_as_rare(self.function)

    def pre_block(self, block: Any) -> None:
        super().pre_block(block)
        if self.checked and any(block is start for start in self.loop_starts):
            is_for = any(block.find_exprs("iternext"))
            if self.is_users or not is_for:
                watching.stop_if_asked(self.site(), seldom=is_for)

    def lower_inst(self, inst: Any) -> None:
        first, count = self.builder.block, len(self.function.blocks)
        try:
            if not self.checked:
                self.expect_no_negative_index(inst)
            super().lower_inst(inst)
        except Refusal as refusal:
            raise explained(refusal, self.body, inst.loc.line) from None
        if self.is_users and not isinstance(inst, ir.Return):
            for block in (first, *self.function.blocks[count:]):
                if isinstance(block.terminator, llvm.Ret):  # so it returns an error
                    watching.note_place(self.context, block, place_in(self.body, inst.loc.line))

    def expect_no_negative_index(self, inst: Any) -> None:
        """Our code never counts from the end by a variable, so LLVM may drop that arithmetic."""
        reads = isinstance(inst, ir.Assign) and getattr(inst.value, "op", None) == "getitem"
        if not (reads or isinstance(inst, ir.SetItem)):
            return
        index = self.value_of((inst.value if reads else inst).index)
        site = self.site()
        for part in index.items() if isinstance(index.type, types.BaseTuple) else [index]:
            if part.exact_type == INT:
                site.require(
                    self.builder.icmp_signed(">=", site[part], I64(0)), "an index is negative"
                )

    def lower_assign(self, kind: Any, inst: Any) -> Code:
        value, op = inst.value, getattr(inst.value, "op", None)
        widened = []
        if isinstance(value, ir.Var) or op == "cast":
            widened = [(value if op is None else value.value, kind)]
        elif op == "build_list":
            widened = [(item, kind.dtype) for item in value.items]
        elif op == "build_tuple":
            widened = list(zip(value.items, kind, strict=True))
        elif op == "call" and isinstance(
            callee := self.typeof(value.func.name), types.BoundFunction
        ):
            widened = [
                (item, getattr(callee.this, "dtype", None)) for item in value.args
            ]  # `append`
        for variable, target in widened if self.checked else ():
            self.site().guard_cast(self.loadvar(variable.name), self.typeof(variable.name), target)
        return super().lower_assign(kind, inst)

    def lower_call(self, kind: Any, call: Any) -> Code:
        callee = self.typeof(call.func.name)
        if not isinstance(callee, CalleeType):
            return super().lower_call(kind, call)
        return self.site().result(applied(call, callee, self.value_of), kind)
