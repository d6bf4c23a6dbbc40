"""Compiling one function, with as few of Numba's passes as will do."""

import inspect
from collections.abc import Callable
from functools import cached_property
from types import FunctionType
from typing import Any

from numba import typeof, types
from numba.core import compiler, typed_passes, untyped_passes
from numba.core.compiler_machinery import FunctionPass, PassManager, register_pass
from numba.core.cpu import ParallelOptions
from numba.core.registry import cpu_target

from gym_bandits.engines.compiled import bytecode, kinds, lowering, optimising, rewriting
from gym_bandits.engines.compiled.refusing import Obstacle, Refusal, explained
from gym_bandits.engines.compiled.values import (
    UNKNOWN,
    Code,
    Site,
    Value,
    constant,
    given,
    joined,
    usual_kinds,
)
from gym_bandits.engines.user_code import reachable


class Function:
    """A Python function as an operation. It is compiled for each set of types that it is given.

    `resolve` returns what compiled code sees in place of a global, or of a module's member.
    """

    def __init__(
        self,
        body: FunctionType,
        checked: bool,
        resolve: Callable[[Any], Any] = lambda value: value,
    ) -> None:
        self.body, self.checked, self.resolve = body, checked, resolve
        self._compiled: dict[Any, Any] = {}

    @cached_property
    def _signature(self) -> inspect.Signature:
        return inspect.signature(self.body, follow_wrapped=False)

    def __call__(self, /, *args: Value, **keywords: Value) -> Value:
        bound = self._signature.bind(*args, **keywords)
        bound.apply_defaults()
        values = [v if isinstance(v, Value) else constant(v) for v in bound.arguments.values()]
        if is_ours := reachable.is_ours(self.body):
            values = list(map(self._as_declared, bound.arguments, values))
        arguments = tuple(types.unliteral(value.exact_type) for value in values)
        result = self._compile(
            arguments, tuple(joined(v.kinds, usual_kinds(v.type)) for v in values)
        )

        def emit(site: Site) -> Code:
            codes = [site.cast(value, kind) for value, kind in zip(values, arguments, strict=True)]
            site.context.add_linking_libs([result.library])
            return site.context.call_internal(site.builder, result.fndesc, result.signature, codes)

        author = None if is_ours else self.body
        kinds, is_new = result.metadata["returned"]
        return Value(result.signature.return_type, emit, kinds, author, is_new)

    def _as_declared(self, name: str, value: Value) -> Value:
        """With an obstacle in `choose`, this still gives `update` the types to find its own."""
        declared = self._signature.parameters[name].annotation
        return (
            given(typeof(declared()), None)
            if value.type == UNKNOWN and declared in (int, float)
            else value
        )

    def _compile(self, arguments: tuple[Any, ...], argument_kinds: tuple[Any, ...]) -> Any:
        key = arguments, argument_kinds
        if key not in self._compiled:
            self._compiled[key] = Refusal(f"{self.body.__name__} calls itself")
            obstacles = list(bytecode.obstacles_in(self.body))
            try:
                self._compiled[key] = self._run_pipeline(arguments, argument_kinds, obstacles)
            except Exception as error:
                # Numba's own complaints say little, and may only follow from an obstacle.
                is_news = isinstance(error, Refusal) or not (obstacles or UNKNOWN in arguments)
                more = explained(error, self.body).obstacles if is_news else []
                self._compiled[key] = Refusal(*obstacles, *more)
            except BaseException:
                del self._compiled[key]
                raise
        if isinstance(self._compiled[key], Refusal):
            raise explained(self._compiled[key], self.body)
        return self._compiled[key]

    def _run_pipeline(
        self, arguments: tuple[Any, ...], argument_kinds: tuple[Any, ...], obstacles: list[Obstacle]
    ) -> Any:
        flags = compiler.Flags()
        flags.nrt = flags.forceinline = flags.no_compile = True
        flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
        flags.error_model, flags.boundscheck = "numpy", self.checked
        flags.auto_parallel = ParallelOptions(False)
        target = cpu_target.target_context
        piece = optimising.Piece(target.codegen(), self.body.__name__)
        pipeline = Pipeline(cpu_target.typing_context, target, piece, arguments, None, flags, {})
        pipeline.state.metadata.update(
            function=self, argument_kinds=argument_kinds, obstacles=obstacles
        )
        pipeline.state.metadata["unread_lines"] = {obstacle.line for obstacle in obstacles}
        result = pipeline.compile_extra(bytecode.readable(self.body))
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
    _as_pass(kinds.infer),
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
