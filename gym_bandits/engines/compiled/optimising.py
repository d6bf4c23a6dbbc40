"""What LLVM does with the generated code. Numba would optimise and assemble it at every level."""

from typing import Any

import numba
from llvmlite import binding, ir
from numba.core import callconv, codegen

_SUCCESS = (callconv.RETCODE_OK, callconv.RETCODE_NONE)
_RARE, _USUAL = 1, 1_000_000


def mark_errors_as_rare(function: Any) -> None:
    """Untold, LLVM expects a loop with many ways out to end soon, and spares it no registers."""
    failing = {
        block
        for block in function.blocks
        if isinstance(block.terminator, ir.Ret) and block.terminator.return_value not in _SUCCESS
    }
    for branch in (block.terminator for block in function.blocks):
        if isinstance(branch, ir.ConditionalBranch) and failing & set(branch.operands[1:]):
            branch.set_weights([_RARE if way in failing else _USUAL for way in branch.operands[1:]])


class Piece(codegen.JITCodeLibrary):  # type: ignore[misc]
    """Code that is only ever inlined."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def finalize(self) -> None:
        self._finalized = True


class Kernel(codegen.JITCodeLibrary):  # type: ignore[misc]
    """Code that Python calls. It links each piece once, and optimises the whole."""

    def add_ir_module(self, module: Any) -> None:
        for function in module.functions:
            if function.name.startswith("_ZN7cpython"):  # which only unpacks the arguments
                function.attributes.add("noinline")
                function.attributes.add("optnone")
        super().add_ir_module(module)

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def finalize(self) -> None:
        # A function that nothing calls yet would be left out, so callers are linked first.
        ordered: dict[Any, None] = {}
        _callees_first(self, ordered)
        self._linking_libraries = [*ordered][::-1]
        super().finalize()

    def _optimize_final_module(self) -> None:
        if numba.version_info.short < (0, 62):  # which has another interface to LLVM's passes
            super()._optimize_final_module()
            return
        inlining = binding.create_new_module_pass_manager()
        inlining.add_always_inliner_pass()
        inlining.add_global_dead_code_eliminate_pass()
        inlining.add_sroa_pass()
        inlining.add_instruction_combine_pass()
        inlining.add_simplify_cfg_pass()
        inlining.add_refprune_pass()  # Numba's, which drops needless reference counts
        inlining.run(self._final_module, self._pass_builder())
        builder = self._pass_builder()
        usual = builder.getModulePassManager()
        usual.add_refprune_pass()
        usual.run(self._final_module, builder)

    def _pass_builder(self) -> Any:
        options = binding.create_pipeline_tuning_options(speed_level=2)
        options.loop_vectorization = True
        options.loop_interleaving = options.slp_vectorization = False  # most loops are short
        return binding.create_pass_builder(self._codegen._tm, options)


def _callees_first(library: Any, ordered: dict[Any, None]) -> None:
    for callee in library._linking_libraries:
        if callee not in ordered:
            if isinstance(callee, Piece):
                _callees_first(callee, ordered)
            ordered[callee] = None
