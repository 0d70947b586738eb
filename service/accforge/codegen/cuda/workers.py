"""The shared memory slots and the barriers that `acc-cg-to-gpu` gives to a block or to each of its workers."""

from dataclasses import replace

from accforge.codegen.dialects.memref import compute_buffer_descriptor
from accforge.codegen.dialects.memref_types import get_memref_type
from accforge.codegen.emitter import DEVICE_OPS, Emitter
from accforge.ir.dialects import nvvm
from accforge.ir.dialects.acc import GpuSharedMemoryOp
from accforge.ir.interfaces.types import get_type_bytes


@DEVICE_OPS.register("acc.gpu_shared_memory")
def _emit_shared_memory(out: Emitter, op: GpuSharedMemoryOp) -> None:
    """With several copies, each worker gets its own."""
    element, copy_count = get_memref_type(op.result).element_type, op.num_copies.value.data
    buffer, count = compute_buffer_descriptor(out, op.result, op.dynamic_sizes)
    max_count = op.static_upper_bound_bytes.value.data // (get_type_bytes(element) or 1)
    base = out.allocate_on_stack(
        out.get_type(element),
        copy_count * count if isinstance(count, int) else max_count,
        alignment=16,
        prefix="__shared__ ",
    )
    replace(buffer, base=base if copy_count == 1 else f"({base} + threadIdx.y * ({count}))").define_value(
        out, op.result
    )


@DEVICE_OPS.register("nvvm.barrier")
def _emit_barrier(out: Emitter, op: nvvm.BarrierOp) -> None:
    if op.barrier_id is None:
        out.emit_line("__syncthreads();")
    else:
        thread_count = (
            "(af_block_threads() + 31) / 32 * 32" if op.thread_count is None else out.get_expr(op.thread_count)
        )
        out.emit_line(f"__barrier_sync_count({out.get_expr(op.barrier_id)}, {thread_count});")
