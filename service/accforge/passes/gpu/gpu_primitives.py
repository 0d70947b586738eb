"""Emit GPU primitives for a thread group: ids, barriers, shared memory and broadcasts."""

from collections.abc import Iterable, Sequence

from xdsl.dialects.builtin import MemRefType, i8
from xdsl.ir import Attribute, Operation, SSAValue

from accforge.analysis.gpu_dims import WORKER_DIM
from accforge.analysis.thread_groups import MAX_THREADS_PER_BLOCK, WARP_SIZE, ThreadGroup, get_constant_width
from accforge.ir.builder import Builder
from accforge.ir.diagnostics import create_unsupported_error
from accforge.ir.dialects import gpu
from accforge.ir.dialects.acc import ComputeRegionOp, GpuSharedMemoryOp, ParDim
from accforge.ir.interfaces.types import get_address_type, get_type_bytes, get_variable_model
from accforge.ir.memref_type import create_memref_type
from accforge.passes.utils.index_math import Index, IndexBuilder
from accforge.passes.utils.predication import build_guard, emit_compare
from accforge.passes.utils.region_utils import move_ops

_ALIGNMENT = 16


def emit_id(builder: Builder, dim: ParDim) -> SSAValue:
    return builder.emit_value((gpu.ThreadIdOp if dim.is_thread else gpu.BlockIdOp)(dim.axis))


def emit_launch_width(builder: Builder, dim: ParDim) -> SSAValue:
    return builder.emit_value((gpu.BlockDimOp if dim.is_thread else gpu.GridDimOp)(dim.axis))


def get_dim_size(builder: Builder, region: ComputeRegionOp, dim: ParDim) -> Index:
    return get_constant_width(region, dim) or emit_launch_width(builder, dim)


def build_leader_guard(builder: Builder, dims: Iterable[ParDim]) -> Builder:
    """Return a builder for ops that only the first thread or block along each of `dims` runs."""
    return build_guard(builder, [emit_compare(builder, emit_id(builder, dim), "eq", 0) for dim in dims])


def emit_barrier(builder: Builder, thread_group: ThreadGroup) -> None:
    builder.insert(gpu.BarrierOp(gpu.BarrierScope.WORKGROUP if thread_group.is_block else gpu.BarrierScope.SUBGROUP))


def allocate_shared_array(builder: Builder, element: Attribute, length: int) -> SSAValue:
    """Allocate one array in shared memory for the whole block."""
    type_ = create_memref_type(element, [length], gpu.WORKGROUP_SPACE)
    return builder.emit_value(GpuSharedMemoryOp(type_, 1, length * (get_type_bytes(element) or _ALIGNMENT)))


def compute_shared_bytes(thread_group: ThreadGroup, size: int) -> int:
    """Return the shared memory that a block needs for `size` bytes per thread group."""
    group_count = (
        1
        if thread_group.is_block
        else get_constant_width(thread_group.region, WORKER_DIM) or MAX_THREADS_PER_BLOCK // WARP_SIZE
    )
    return group_count * _align_size(size)


def allocate_shared_variable(builder: Builder, thread_group: ThreadGroup, type_: Attribute, size: int) -> SSAValue:
    """Allocate one variable per thread group in shared memory, and return its address as `type_`."""
    model, math = get_variable_model(type_), IndexBuilder(builder)
    assert model is not None
    offset = 0 if thread_group.is_block else math.multiply(emit_id(builder, WORKER_DIM), _align_size(size))
    return model.emit_buffer_view(
        builder,
        allocate_shared_array(builder, i8, compute_shared_bytes(thread_group, size)),
        math.materialize(offset),
        type_,
    )


def predicate_on_leader(ops: Sequence[Operation], thread_group: ThreadGroup, dims: Iterable[ParDim]) -> bool:
    """Let only the first thread along `dims` run adjacent `ops`, and broadcast their results to `thread_group`.

    Returns whether there were results, in which case a barrier follows the ops.
    """
    builder = Builder.after(ops[-1])
    results = [(result, list(result.uses)) for op in ops for result in op.results if result.first_use]
    slots = [_allocate_broadcast_slot(builder, thread_group, result) for result, _ in results]
    guarded = build_leader_guard(builder, dims)
    move_ops(ops, guarded)
    if not results:
        return False
    emit_barrier(builder, thread_group)
    for (result, uses), slot in zip(results, slots, strict=True):
        model = get_variable_model(slot.type)
        assert model is not None
        model.emit_store(guarded, result, slot)
        received = model.emit_load(builder, slot)
        for use in uses:
            use.operation.operands[use.index] = received
    # All threads must read the slots before they are overwritten.
    emit_barrier(builder, thread_group)
    return True


def _allocate_broadcast_slot(builder: Builder, thread_group: ThreadGroup, value: SSAValue) -> SSAValue:
    # A memref is an address and an offset, with a size and a stride for each dimension.
    size = 16 * (1 + value.type.get_num_dims()) if isinstance(value.type, MemRefType) else get_type_bytes(value.type)
    if size is None:
        assert isinstance(value.owner, Operation)
        raise create_unsupported_error(
            value.owner, f"not yet implemented: passing a '{value.type}' to the other threads of a gang"
        )
    return allocate_shared_variable(builder, thread_group, get_address_type(value.type), size)


def _align_size(size: int) -> int:
    return -(-max(size, 1) // _ALIGNMENT) * _ALIGNMENT
