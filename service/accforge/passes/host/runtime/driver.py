"""Add the calls for each op of host code, then remove the ops that they replace."""

from collections.abc import Sequence

from xdsl.dialects import acc, memref
from xdsl.dialects.builtin import UnrealizedConversionCastOp, i64
from xdsl.ir import Operation, SSAValue

from accforge.ir.builder import Builder
from accforge.ir.diagnostics import create_unsupported_error
from accforge.ir.dialects import gpu
from accforge.ir.dialects.acc import ParWidthOp
from accforge.ir.dialects.acc.attributes import ROUTINE_INFO, SPECIALIZED_ROUTINE
from accforge.ir.dialects.acc.op_groups import OffloadRegion, RecipeOp, RuntimeDirective
from accforge.ir.symbols import SymbolTableCollection
from accforge.passes.fortran.lifetimes import track_reallocations, unmap_dead_variables
from accforge.passes.host.runtime.calls import RuntimeCallBuilder
from accforge.passes.host.runtime.data import lower_data_clauses
from accforge.passes.host.runtime.declared import lower_declare_action, lower_globals
from accforge.passes.host.runtime.device_views import lower_device_address
from accforge.passes.host.runtime.gpu_memory import MemoryOp, lower_memory_op
from accforge.passes.host.runtime.launches import lower_launch
from accforge.passes.host.runtime.library_calls import emit_library_call_context
from accforge.passes.host.runtime.queues import lower_runtime_directive
from accforge.passes.utils.declare_actions import DECLARE_ACTION
from accforge.passes.utils.device_queries import HOST, fold_device_queries, is_device_query
from accforge.passes.utils.directives import strip_directives
from accforge.passes.utils.host_code import lower_orphaned_constructs
from accforge.passes.utils.region_utils import erase_op

_GpuHostOp = MemoryOp | gpu.LaunchFuncOp | gpu.WaitOp | gpu.SetDefaultDeviceOp


def lower_to_runtime_calls(module: Operation, is_linked: bool = False) -> None:
    runtime = RuntimeCallBuilder(module)
    lower_globals(runtime, module, is_linked)
    definitions = [op for op in module.regions[0].ops if not isinstance(op, gpu.ModuleOp)]
    device_only_definitions = [
        op for op in definitions if isinstance(op, RecipeOp | acc.RoutineOp) or SPECIALIZED_ROUTINE in op.attributes
    ]
    skipped, symbols = set(device_only_definitions), SymbolTableCollection()
    for definition in definitions:
        if definition not in skipped:
            definition.attributes.pop(ROUTINE_INFO, None)
            _lower_host_code(runtime, definition, symbols, is_linked)
    for definition in device_only_definitions:
        runtime.symbols.remove(definition)


def _lower_host_code(
    runtime: RuntimeCallBuilder, definition: Operation, symbols: SymbolTableCollection, is_linked: bool
) -> None:
    for op in definition.walk():
        if isinstance(op, OffloadRegion | gpu.LaunchOp):
            required_pass = "gpu-kernel-outlining" if isinstance(op, gpu.LaunchOp) else "acc-to-gpu"
            raise create_unsupported_error(op, f"'{op.name}' is not a kernel yet: run '{required_pass}' first")
    fold_device_queries([op for op in definition.walk() if is_device_query(op)], (HOST,))
    lower_orphaned_constructs(list(definition.walk()), symbols)

    # The acc and gpu ops stay until all calls are made, because they tell where each value comes from.
    ops = list(definition.walk())
    lower_data_clauses(runtime, ops)
    if is_linked:
        unmap_dead_variables(runtime, ops)
        track_reallocations(runtime, ops)
    allocated: dict[SSAValue, SSAValue] = {}
    for op in ops:
        if isinstance(op, gpu.LaunchFuncOp):
            lower_launch(runtime, op)
        elif isinstance(op, MemoryOp) and (memory := lower_memory_op(runtime, op)) is not None:
            allocated[op.results[0]] = memory
        elif isinstance(op, gpu.SetDefaultDeviceOp):
            runtime.emit_call(Builder.before(op), "set_device_number", op.device)
        elif isinstance(op, RuntimeDirective):
            lower_runtime_directive(runtime, op)
        else:
            emit_library_call_context(runtime, op)
        if DECLARE_ACTION in op.attributes:
            lower_declare_action(runtime, op)
    for op in reversed(ops):
        if isinstance(op, acc.UseDeviceOp | acc.GetDevicePtrOp):
            lower_device_address(runtime, op)
    _remove_lowered(ops, allocated)


def _remove_lowered(ops: Sequence[Operation], allocated: dict[SSAValue, SSAValue]) -> None:
    for op in reversed(ops):
        if isinstance(op, _GpuHostOp):
            casts = [value.owner for value in op.operands if isinstance(value.owner, memref.CastOp)]
            for result in op.results:
                if result.first_use is not None:
                    result.replace_all_uses_with(allocated.get(result) or _create_placeholder_token(op))
            erase_op(op)
            for cast in casts:
                if cast.parent is not None and cast.dest.first_use is None:
                    erase_op(cast)
    strip_directives([op for op in ops if op.parent is not None])
    for op in reversed(ops):
        if op.parent is None or not op.name.startswith(("acc.", "gpu.")):
            continue
        if not isinstance(op, acc.DataBoundsOp | ParWidthOp) or op.results[0].first_use is not None:
            raise create_unsupported_error(op, f"'{op.name}' is not supported in host code")
        erase_op(op)


def _create_placeholder_token(op: Operation) -> SSAValue:
    """Return a placeholder async token, for code that only forwards it."""
    builder = Builder.before(op)
    return builder.emit_value(UnrealizedConversionCastOp.get([builder.emit_constant(0, i64)], [gpu.TOKEN]))
