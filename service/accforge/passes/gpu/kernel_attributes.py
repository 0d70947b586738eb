"""Annotate a kernel with the aliasing and grid size that its launch proves, and hoist invariant descriptor loads."""

from collections import defaultdict
from collections.abc import Sequence
from math import prod

from xdsl.dialects import acc
from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, IndexType, IntegerAttr, UnitAttr
from xdsl.ir import Operation, OpResult, SSAValue

from accforge.analysis.entities import get_root_entity, iter_base_entities
from accforge.analysis.integer_ranges import IntegerRangeAnalysis
from accforge.analysis.kernel_memory import KernelAliasAnalysis
from accforge.analysis.memory_access import MemoryAccessAnalysis
from accforge.analysis.storage import Storage, find_storage, is_whole_storage
from accforge.analysis.thread_groups import MAX_THREADS_PER_BLOCK
from accforge.ir.builder import Builder
from accforge.ir.dialects import gpu
from accforge.ir.interfaces import memory
from accforge.ir.interfaces.types import get_variable_model, is_descriptor_reference
from accforge.ir.walk import find_ops, walk_ops
from accforge.passes.utils.region_utils import replace_op

# Their results are device addresses, unless the variable is absent. That of `no_create` may be the host's.
_DeviceMappingOp = acc.CopyinOp | acc.CreateOp | acc.PresentOp


def add_alias_attributes(
    kernel: gpu.FuncOp, arguments: Sequence[SSAValue], access_analysis: MemoryAccessAnalysis
) -> None:
    alias_analysis = KernelAliasAnalysis(kernel, arguments, access_analysis)
    alias_attributes = [alias_analysis.get_alias_attribute(Storage(parameter)) for parameter in kernel.parameters]
    if any(alias_attributes):
        kernel.arg_attrs = ArrayAttr(DictionaryAttr({name: UnitAttr()} if name else {}) for name in alias_attributes)
    argument_by_parameter: dict[object, SSAValue] = dict(zip(kernel.parameters, arguments, strict=True))
    entry = Builder.at_start(kernel.body.blocks[0], kernel.location)
    for storage, loads in _collect_descriptor_loads(kernel).items():
        is_readable = isinstance(storage.root, str) or (
            storage.root in argument_by_parameter and _is_dereferenceable(argument_by_parameter[storage.root])
        )
        if is_readable and alias_analysis.is_descriptor_invariant(storage):
            load = _hoist_loads(loads, entry)
            if (alias_attribute := alias_analysis.get_alias_attribute(Storage(storage.root, 1))) is not None:
                load.attributes[alias_attribute] = UnitAttr()


def set_grid_upper_bound(kernel: gpu.FuncOp, launch: gpu.LaunchFuncOp) -> None:
    """Set `upper_bound` on the x block id and grid size if the global thread index fits in 32 bits.

    The loosest sufficient bound is used.
    """
    range_analysis = IntegerRangeAnalysis()
    max_blocks = 2**30 // max(
        1, min(prod(map(range_analysis.get_upper_bound, launch.block_size)), MAX_THREADS_PER_BLOCK)
    )
    if range_analysis.get_upper_bound(launch.grid_size[0]) <= max_blocks:
        for op in find_ops(kernel, gpu.BlockIdOp | gpu.GridDimOp):
            if op.dimension.data == "x":
                op.properties.setdefault("upper_bound", IntegerAttr(max_blocks, IndexType()))


def _collect_descriptor_loads(kernel: gpu.FuncOp) -> dict[Storage, list[Operation]]:
    """The loads of each allocatable or pointer variable that is no component."""
    loads: dict[Storage, list[Operation]] = defaultdict(list)
    for op in walk_ops(kernel.body):
        access = memory.get_element_access(op)
        if access is not None and not access.is_store and is_descriptor_reference(access.address.type):
            loads[find_storage(access.address)].append(op)
    return {
        storage: ops
        for storage, ops in loads.items()
        if not storage.indirections and all(map(_is_whole_variable_load, ops))
    }


def _is_whole_variable_load(load: Operation) -> bool:
    address = load.operands[0]
    return is_whole_storage(address) and get_root_entity(address).type == address.type


def _is_dereferenceable(argument: SSAValue) -> bool:
    """Whether the kernel may load from `argument` speculatively."""
    if not isinstance(argument.owner, _DeviceMappingOp) or (model := get_variable_model(argument.type)) is None:
        return False
    entities = (
        value
        for value in iter_base_entities(argument)
        if isinstance(value, OpResult) and not isinstance(value.op, _DeviceMappingOp)
    )
    return not any(map(model.may_be_absent, entities))


def _hoist_loads(loads: list[Operation], entry: Builder) -> Operation:
    address = get_root_entity(loads[0].operands[0])
    if isinstance(address, OpResult):
        address = entry.emit_value(address.op.clone())
    hoisted_load = entry.insert(loads[0].clone({loads[0].operands[0]: address}))
    for load in loads:
        replace_op(load, hoisted_load.results)
    return hoisted_load
