"""Compiling one function, with as few of Numba's passes as will do."""

import inspect
from collections.abc import Callable
from functools import cached_property
from types import FunctionType
from typing import Any

from numba import types
from numba.core import compiler, typed_passes, untyped_passes
from numba.core.compiler_machinery import FunctionPass, PassManager, register_pass
from numba.core.cpu import ParallelOptions
from numba.core.registry import cpu_target

from gym_bandits.engines.compiled import kinds, lowering, optimising, rewriting
from gym_bandits.engines.compiled.refusing import Refusal, explained
from gym_bandits.engines.compiled.values import (
    Code,
    Site,
    Value,
    constant,
    joined,
    usual_kinds,
)


class Function:
    """A Python function as an operation. It is compiled for each set of types that it is given.

    `resolve` returns what compiled code sees in place of a global, or of a module's member.
    A body that `stands_in` for another is known to mean the same only for arrays and numbers.
    """

    def __init__(
        self,
        body: FunctionType,
        checked: bool,
        resolve: Callable[[Any], Any] = lambda value: value,
        stands_in: bool = False,
    ) -> None:
        self.body, self.checked, self.resolve, self.stands_in = body, checked, resolve, stands_in
        self._compiled: dict[Any, Any] = {}

    @cached_property
    def _signature(self) -> inspect.Signature:
        return inspect.signature(self.body, follow_wrapped=False)

    def __call__(self, /, *args: Value, **keywords: Value) -> Value:
        bound = self._signature.bind(*args, **keywords)
        bound.apply_defaults()
        values = [v if isinstance(v, Value) else constant(v) for v in bound.arguments.values()]
        if self.checked and self.stands_in and any(isinstance(v.type, types.List) for v in values):
            raise Refusal("it passes a list where an array is expected")
        arguments = tuple(types.unliteral(value.exact_type) for value in values)
        result = self._compile(
            arguments, tuple(joined(v.kinds, usual_kinds(v.type)) for v in values)
        )

        def emit(site: Site) -> Code:
            codes = [site.cast(value, kind) for value, kind in zip(values, arguments, strict=True)]
            site.context.add_linking_libs([result.library])
            return site.context.call_internal(site.builder, result.fndesc, result.signature, codes)

        return Value(result.signature.return_type, emit, result.metadata.get("returned"))

    def _compile(self, arguments: tuple[Any, ...], argument_kinds: tuple[Any, ...]) -> Any:
        key = arguments, argument_kinds
        if key not in self._compiled:
            self._compiled[key] = Refusal(f"{self.body.__name__} calls itself")
            try:
                self._compiled[key] = self._run_pipeline(arguments, argument_kinds)
            except BaseException as error:
                del self._compiled[key]
                if not isinstance(error, Exception):
                    raise
                self._compiled[key] = explained(error, self.body)
                raise explained(error, self.body) from error
        if isinstance(self._compiled[key], Refusal):
            raise explained(self._compiled[key], self.body)
        return self._compiled[key]

    def _run_pipeline(self, arguments: tuple[Any, ...], argument_kinds: tuple[Any, ...]) -> Any:
        rewriting.check_bytecode(self.body)
        flags = compiler.Flags()
        flags.nrt = flags.forceinline = flags.no_compile = True
        flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
        flags.error_model, flags.boundscheck = "numpy", self.checked
        flags.auto_parallel = ParallelOptions(False)
        target = cpu_target.target_context
        piece = optimising.Piece(target.codegen(), self.body.__name__)
        pipeline = Pipeline(cpu_target.typing_context, target, piece, arguments, None, flags, {})
        pipeline.state.metadata.update(function=self, argument_kinds=argument_kinds)
        result = pipeline.compile_extra(self.body)
        piece.finalize()
        return result


def _as_pass(run: Callable[[Any], None]) -> Any:
    class Pass(FunctionPass):  # type: ignore[misc]
        _name = f"gym_bandits_{run.__name__}"

        def __init__(self) -> None:
            FunctionPass.__init__(self)

        def run_pass(self, state: Any) -> bool:
            run(state)
            return True

    return register_pass(mutates_CFG=True, analysis_only=False)(Pass)


class _Lowering(typed_passes.NativeLowering):  # type: ignore[misc]
    _name = "gym_bandits_lowering"
    lowering_class = lowering.Lower


_PASSES = (
    untyped_passes.TranslateByteCode,
    untyped_passes.FixupArgs,
    untyped_passes.IRProcessing,
    _as_pass(rewriting.inline_comprehensions),
    _as_pass(rewriting.drop_dead_code),
    _as_pass(rewriting.call_operations),
    untyped_passes.ReconstructSSA,
    typed_passes.NopythonTypeInference,
    _as_pass(kinds.infer_kinds),
    typed_passes.PreLowerStripPhis,
    typed_passes.InlineOverloads,
    typed_passes.IRLegalization,
    register_pass(mutates_CFG=True, analysis_only=False)(_Lowering),
    typed_passes.NoPythonBackend,
)


class Pipeline(compiler.CompilerBase):  # type: ignore[misc]
    def define_pipelines(self) -> list[Any]:
        manager = PassManager("nopython")
        for step in _PASSES:
            manager.add_pass(step)
        manager.finalize()
        return [manager]
