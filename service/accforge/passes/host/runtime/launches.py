"""`gpu.launch_func` to the calls that pass each argument and start the kernel."""

from collections.abc import Sequence

from xdsl.dialects import acc, arith
from xdsl.dialects import complex as complex_ops
from xdsl.dialects.builtin import AnyFloat, ComplexType, IndexType, IntegerType, f32, f64, i1, i64
from xdsl.ir import SSAValue

from accforge.analysis.callees import CalleeResolver
from accforge.analysis.entities import get_source_name
from accforge.analysis.kernel_memory import READ_ONLY
from accforge.analysis.memory_access import MemoryAccessAnalysis
from accforge.analysis.storage import Storage
from accforge.analysis.visible_clauses import collect_enclosing_entry_ops, iter_ancestors
from accforge.ir.builder import Builder
from accforge.ir.diagnostics import create_input_error, create_unsupported_error
from accforge.ir.dialects import gpu
from accforge.ir.dialects.acc import KernelEnvironmentOp
from accforge.ir.dialects.acc.clauses import get_if_condition
from accforge.ir.dialects.acc.op_groups import MappingOp
from accforge.ir.interfaces.storage import (
    ArgumentComponent,
    ByValueArgument,
    PointerArgument,
    get_storage_model,
    unpack_kernel_argument,
)
from accforge.ir.interfaces.types import VariableTypeCategory, get_type_bytes, get_variable_model
from accforge.passes.host.runtime.calls import MapFlags, RuntimeCallBuilder
from accforge.passes.host.runtime.clauses import ClauseCallEmitter
from accforge.passes.host.runtime.device_views import translate_to_device
from accforge.passes.host.runtime.origins import find_source_clause, get_section, get_variable_keys
from accforge.passes.host.runtime.queues import get_async_queue
from accforge.passes.host.runtime.routine_globals import map_routine_globals
from accforge.passes.host.runtime.sections import Section

_OPENACC = gpu.KernelSourceLangAttr(gpu.KernelSourceLang.OPENACC)


def lower_launch(runtime: RuntimeCallBuilder, op: gpu.LaunchFuncOp) -> None:
    kernel = runtime.symbols.lookup(op.kernel)
    if not isinstance(kernel, gpu.FuncOp):
        raise create_input_error(op, f"the kernel {op.kernel} is not a 'gpu.func' of this module")
    if op.cluster_size is not None:
        raise create_unsupported_error(op, "'gpu.launch_func' with a cluster size is not supported")
    if kernel.kernel_source_lang == _OPENACC:
        _reject_pointer_assignments(op, kernel)
    environment = next((outer for outer in iter_ancestors(op) if isinstance(outer, KernelEnvironmentOp)), None)
    builder, queue = Builder.before(op), get_async_queue(environment)
    clauses = list(dict.fromkeys(filter(None, map(find_source_clause, op.kernel_operands))))
    calls, conditional_sections = (
        ClauseCallEmitter(runtime, builder, queue, MapFlags.IMPLICIT),
        _find_conditionally_mapped(op, clauses),
    )
    for section in conditional_sections:
        calls.emit_transfer("data_enter", MapFlags.TO_DEVICE, section)
    with map_routine_globals(runtime, builder, kernel, queue):
        for clause in clauses:
            calls.merge_sections(clause)
        _emit_launch(runtime, builder, op, kernel, queue)
    for section in reversed(conditional_sections):
        calls.emit_transfer("data_exit", MapFlags.TO_HOST, section)


def _reject_pointer_assignments(op: gpu.LaunchFuncOp, kernel: gpu.FuncOp) -> None:
    """Each launch gets its own copy of a descriptor, so later code would not see a change to it."""
    for value, parameter in zip(op.kernel_operands, kernel.regions[0].blocks[0].args, strict=False):
        section = Section(op, value, get_source_name(value))
        if get_storage_model(value.type) is None or not section.refers_to_target:
            continue
        for access in MemoryAccessAnalysis(CalleeResolver(acc.DeviceType.NVIDIA)).get_nested_accesses(kernel):
            if access.is_write and access.storage == Storage(parameter) and not access.is_conservative:
                message = f"not yet implemented: changing what {section.label} points to, in a kernel"
                raise create_unsupported_error(access.op, f"{message}; make it private")


def _find_conditionally_mapped(op: gpu.LaunchFuncOp, clauses: Sequence[MappingOp]) -> list[Section]:
    """Return the sections that the kernel uses through a clause of `data if(...)`.

    They need an implicit `copy` if the condition is false.
    """
    sectioned = {key for clause in clauses if clause.bounds for key in get_variable_keys(clause)}
    siblings = (
        entry
        for entry in collect_enclosing_entry_ops(op)
        if isinstance(entry, MappingOp) and get_variable_keys(entry) & sectioned
    )
    return [
        get_section(clause)
        for clause in dict.fromkeys((*clauses, *siblings))
        if isinstance(clause, acc.CopyinOp | acc.CreateOp | acc.PresentOp)
        and any(
            isinstance(use.operation, acc.DataOp) and get_if_condition(use.operation) for use in clause.acc_var.uses
        )
    ]


def _emit_launch(
    runtime: RuntimeCallBuilder, builder: Builder, op: gpu.LaunchFuncOp, kernel: gpu.FuncOp, queue: SSAValue | int
) -> None:
    read_only = _get_read_only_parameters(kernel)
    for index, value in enumerate(op.kernel_operands):
        # The result of a data clause means the device's copy, whatever the kernel's language.
        is_mapped = kernel.kernel_source_lang == _OPENACC or find_source_clause(value) is not None
        argument = value
        if is_mapped and get_storage_model(value.type):
            argument = translate_to_device(runtime, builder, value, queue, MapFlags.KERNEL_ARGUMENT)
        match _unpack_argument(op, builder, argument):
            case [PointerArgument(address)] if index in read_only:
                runtime.emit_call(builder, "argument_read_only", address, _get_scalar_bytes(builder, argument))
            case components:
                for component in components:
                    _emit_argument(runtime, builder, component)
    shared_bytes = op.dynamic_shared_memory_size or 0
    runtime.emit_call(
        builder, "launch", op.module_name, op.kernel_name, *op.grid_size, *op.block_size, shared_bytes, queue
    )


def _get_read_only_parameters(kernel: gpu.FuncOp) -> set[int]:
    return {index for index, attributes in enumerate(kernel.arg_attrs or ()) if READ_ONLY in attributes.data}


def _get_scalar_bytes(builder: Builder, variable: SSAValue) -> SSAValue | int:
    """Return the size of `variable` if it is a scalar, otherwise 0."""
    model, storage = get_variable_model(variable.type), get_storage_model(variable.type)
    if model is None or storage is None or storage.is_pointer_variable(variable.type):
        return 0
    return (
        storage.emit_layout(builder, variable).element_bytes
        if model.get_type_category(variable) is VariableTypeCategory.SCALAR
        else 0
    )


def _unpack_argument(op: gpu.LaunchFuncOp, builder: Builder, value: SSAValue) -> Sequence[ArgumentComponent]:
    type_ = value.type
    if isinstance(type_, IntegerType | IndexType | AnyFloat) and (get_type_bytes(type_) or 0) <= 8:
        return [value]
    if isinstance(type_, ComplexType):
        complex_parts = (
            complex_part.create(operands=[value], result_types=[type_.element_type])
            for complex_part in (complex_ops.ReOp, complex_ops.ImOp)
        )
        return [
            component
            for complex_part in complex_parts
            for component in _unpack_argument(op, builder, builder.emit_value(complex_part))
        ]
    if (components := unpack_kernel_argument(type_, builder, value)) is None:
        raise create_unsupported_error(op, f"a kernel cannot take an argument of type '{type_}'")
    return components


def bitcast_to_integer(builder: Builder, number: SSAValue) -> SSAValue:
    """An integer whose low bytes are those of the number in memory."""
    if isinstance(number.type, AnyFloat):
        return builder.emit_value(arith.BitcastOp(number, IntegerType(number.type.bitwidth)))
    return builder.emit_value(arith.ExtUIOp(number, i64)) if number.type == i1 else number


def _emit_argument(runtime: RuntimeCallBuilder, builder: Builder, component: ArgumentComponent) -> None:
    if isinstance(component, PointerArgument):
        runtime.emit_call(builder, "argument_pointer", component.address)
    elif isinstance(component, ByValueArgument):
        runtime.emit_call(builder, "argument_bytes", component.address, component.size, component.alignment)
    elif component.type in (f32, f64):
        runtime.emit_call(builder, f"argument_{component.type.name}", component)
    else:
        runtime.emit_call(
            builder, "argument_integer", bitcast_to_integer(builder, component), get_type_bytes(component.type) or 0
        )
