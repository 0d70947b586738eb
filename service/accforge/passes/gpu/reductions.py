"""Replace an `acc.reduction_combine_region` by the code that combines across threads and blocks."""

from xdsl.dialects import acc, memref
from xdsl.dialects.builtin import MemRefType, StridedLayoutAttr
from xdsl.ir import Block, Operation, Region, SSAValue

from accforge.analysis.liveness import is_branch
from accforge.analysis.loop_mapping import maps_one_to_one
from accforge.analysis.memory_access import MemoryAccessAnalysis
from accforge.analysis.storage import find_storage
from accforge.analysis.thread_groups import (
    ThreadGroup,
    get_distributed_dims,
    get_thread_group,
    is_per_thread,
    is_routine_region,
)
from accforge.ir.builder import Builder
from accforge.ir.diagnostics import create_unsupported_error
from accforge.ir.dialects.acc import ComputeRegionOp, ParDim, ReductionCombineRegionOp
from accforge.ir.interfaces import memory
from accforge.ir.interfaces.types import VariableTypeCategory, get_variable_model
from accforge.passes.gpu.all_reduce import (
    AllReduceConfig,
    CombineFunction,
    can_shuffle,
    emit_all_reduce,
    has_block_barrier,
)
from accforge.passes.gpu.combiners import CombinerUpdate, extract_updates
from accforge.passes.utils.region_utils import erase_op, inline_construct


def lower_combine(op: ReductionCombineRegionOp, access_analysis: MemoryAccessAnalysis) -> None:
    dims = get_distributed_dims(op)
    thread_group = get_thread_group(op).include_dims(dims)
    is_single_threaded = all(dim is ParDim.SEQUENTIAL for dim in thread_group.region.launch_dims)
    # Each thread of the group updates its own copy of a thread-private variable. Others are updated atomically.
    is_thread_private = is_per_thread(find_storage(op.dest))
    if is_single_threaded or (is_thread_private and not any(dim in thread_group.dims for dim in dims)):
        inline_construct(op)
        return
    for update in extract_updates(op, access_analysis):
        if not can_shuffle(update.partial.type):
            raise create_unsupported_error(op, f"not yet implemented: a reduction of '{update.partial.type}'")
        builder, stored = Builder.before(update.store), memory.get_element_access(update.store)
        assert stored is not None
        config = AllReduceConfig(
            thread_group, dims, broadcasts_result=is_thread_private, may_repeat=_may_repeat(update.store)
        )
        receiver_builder, total = emit_all_reduce(builder, update.partial, update.combine, config)
        (_update_non_atomically if is_thread_private else update_atomically)(
            receiver_builder, emit_element_address(receiver_builder, stored), total, update.combine
        )
        erase_update(update)
    inline_construct(op)


def has_reduction_barrier(op: ReductionCombineRegionOp, thread_group: ThreadGroup) -> bool:
    """Whether `lower_combine` is guaranteed to emit a barrier for `thread_group`.

    False for an array, which may be empty.
    """
    model, dims = get_variable_model(op.dest.type), get_distributed_dims(op)
    if (
        model is None
        or model.get_type_category(op.dest) is not VariableTypeCategory.SCALAR
        or any(step.regions for step in op.region.ops)
    ):
        return False
    return thread_group == get_thread_group(op).include_dims(dims) and has_block_barrier(thread_group, dims)


def _may_repeat(op: Operation) -> bool:
    """Whether a thread can reach the op twice."""
    while not isinstance(parent := op.parent_op(), ComputeRegionOp):
        assert parent is not None
        runs_once = isinstance(parent, ReductionCombineRegionOp) or is_branch(parent) or maps_one_to_one(parent)
        if not runs_once or any(len(region.blocks) > 1 for region in parent.regions):
            return True
        op = parent
    return is_routine_region(parent) or len(parent.region.blocks) > 1


def erase_update(update: CombinerUpdate) -> None:
    """Remove a store that has been replaced, and what only it used."""
    erase_op(update.store)
    for dead in reversed(update.ops):
        if not any(result.first_use for result in dead.results):
            if dead.parent is None:
                dead.erase()
            else:
                erase_op(dead)


def emit_element_address(builder: Builder, stored: memory.ElementAccess) -> SSAValue:
    """Return the address of the element that `stored` accesses."""
    array = stored.address.type
    if not stored.indices or not isinstance(array, MemRefType):
        return stored.address
    ones = [1] * len(stored.indices)
    scalar = MemRefType(array.element_type, [], StridedLayoutAttr([], None), array.memory_space)
    return builder.emit_value(memref.SubviewOp.get(stored.address, stored.indices, ones, ones, scalar))


def _update_non_atomically(builder: Builder, address: SSAValue, value: SSAValue, combine: CombineFunction) -> None:
    model = get_variable_model(address.type)
    assert model is not None
    model.emit_store(builder, combine(builder, model.emit_load(builder, address), value), address)


def update_atomically(builder: Builder, address: SSAValue, value: SSAValue, combine: CombineFunction) -> None:
    body = Block(arg_types=[value.type])
    body_builder = Builder.at_end(body, builder.location)
    body_builder.insert(acc.YieldOp(combine(body_builder, body.args[0], value)))
    builder.insert(acc.AtomicUpdateOp.create(operands=[address], regions=[Region(body)]))
