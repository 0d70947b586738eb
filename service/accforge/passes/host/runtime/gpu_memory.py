"""The `gpu` dialect's host ops on memory. All run in program order, which satisfies any use of async tokens."""

from collections.abc import Sequence

from xdsl.dialects import arith, memref, scf
from xdsl.dialects.builtin import DYNAMIC_INDEX, AnyFloat, IndexType, IntegerType, MemRefType, NoneAttr
from xdsl.ir import Block, Operation, SSAValue

from accforge.analysis.entities import get_source_name
from accforge.ir.builder import INDEX, Builder
from accforge.ir.diagnostics import create_unsupported_error
from accforge.ir.dialects import gpu
from accforge.ir.interfaces.memref_storage import build_memref_at_address, get_element_bytes
from accforge.ir.interfaces.storage import StorageLayout
from accforge.ir.interfaces.types import get_variable_model
from accforge.passes.host.runtime.calls import SYNC_QUEUE, RuntimeCallBuilder
from accforge.passes.host.runtime.device_views import translate_to_device
from accforge.passes.host.runtime.launches import bitcast_to_integer
from accforge.passes.host.runtime.origins import find_source_clause
from accforge.passes.host.runtime.sections import Section
from accforge.passes.utils.predication import build_guard, emit_compare

MemoryOp = gpu.AllocOp | gpu.DeallocOp | gpu.MemcpyOp | gpu.MemsetOp | gpu.HostRegisterOp | gpu.HostUnregisterOp


def lower_memory_op(runtime: RuntimeCallBuilder, op: MemoryOp) -> SSAValue | None:
    """Returns the memref that the op allocates, if any."""
    builder = Builder.before(op)
    if isinstance(op, gpu.AllocOp):
        return _lower_alloc(runtime, builder, op)
    if isinstance(op, gpu.DeallocOp):
        runtime.emit_call(
            builder, "free", builder.emit_value(memref.ExtractAlignedPointerAsIndexOp.get(op.memref)), SYNC_QUEUE
        )
    elif isinstance(op, gpu.MemcpyOp):
        _lower_memcpy(runtime, builder, op)
    elif isinstance(op, gpu.MemsetOp):
        _lower_memset(runtime, builder, op)
    else:
        _lower_host_register(runtime, builder, op)
    return None


def _lower_alloc(runtime: RuntimeCallBuilder, builder: Builder, op: gpu.AllocOp) -> SSAValue:
    type_ = op.memref.type
    if not isinstance(type_.layout, NoneAttr):
        raise create_unsupported_error(op, f"allocating '{type_}' on the device is not supported: it has a layout")
    dynamic = iter(op.dynamic_sizes)
    sizes = [next(dynamic) if size == DYNAMIC_INDEX else builder.emit_constant(size) for size in type_.get_shape()]
    strides, count = [], builder.emit_constant(1)
    for size in reversed(sizes):
        strides.append(count)
        count = builder.emit_value(arith.MuliOp(count, size))
    size = builder.emit_value(arith.MuliOp(count, builder.emit_constant(get_element_bytes(builder, type_))))
    function = "allocate" if op.host_shared is None else "allocate_shared"
    address = runtime.emit_address_call(builder, function, size, get_source_name(op.memref))
    return build_memref_at_address(builder, type_, address, builder.emit_constant(0), sizes, strides[::-1])


def _get_storage_layout(runtime: RuntimeCallBuilder, builder: Builder, op: Operation, value: SSAValue) -> StorageLayout:
    if find_source_clause(value) is not None:
        value = translate_to_device(runtime, builder, value, SYNC_QUEUE)
    return Section(op, value, "").model.emit_layout(builder, value)


def _count_contiguous_axes(value: SSAValue) -> int:
    """Return how many of the innermost axes are known to be contiguous."""
    type_ = value.type
    assert isinstance(type_, MemRefType)
    if isinstance(type_.layout, NoneAttr):
        return len(type_.shape)
    return int(list(type_.get_strides() or ())[-1:] == [1])


def _build_contiguous_run_loops(
    builder: Builder, storages: Sequence[StorageLayout], contiguous_axes: int
) -> tuple[Builder, list[SSAValue], SSAValue]:
    """Build loops over the contiguous runs.

    Return the body's builder, each storage's address in it, and the run's element count.
    """
    addresses, count = [storage.address for storage in storages], builder.emit_constant(1)
    for axis_index, axes in enumerate(zip(*(storage.dimensions for storage in storages), strict=True)):
        extent = axes[0].extent
        assert extent is not None
        if axis_index < contiguous_axes:
            count = builder.emit_value(arith.MuliOp(count, extent))
            continue
        body = Block([terminator := scf.YieldOp()], arg_types=[INDEX])
        builder.insert(scf.ForOp(builder.emit_constant(0), extent, builder.emit_constant(1), [], body))
        builder = Builder.before(terminator)
        steps = [builder.emit_value(arith.MuliOp(body.args[0], axis.byte_stride)) for axis in axes if axis.byte_stride]
        addresses = [builder.emit_value(arith.AddiOp(*pair)) for pair in zip(addresses, steps, strict=True)]
    return builder, addresses, count


def _lower_memcpy(runtime: RuntimeCallBuilder, builder: Builder, op: gpu.MemcpyOp) -> None:
    target, source = (_get_storage_layout(runtime, builder, op, value) for value in (op.dst, op.src))
    for target_axis, source_axis in zip(target.dimensions, source.dimensions, strict=True):
        assert target_axis.extent is not None and source_axis.extent is not None
        mismatch_builder = build_guard(builder, [emit_compare(builder, target_axis.extent, "ne", source_axis.extent)])
        runtime.emit_call(mismatch_builder, "fail", "the source and destination of 'gpu.memcpy' differ in shape")
    body_builder, addresses, count = _build_contiguous_run_loops(
        builder, [target, source], min(_count_contiguous_axes(op.dst), _count_contiguous_axes(op.src))
    )
    runtime.emit_call(
        body_builder,
        "memcpy",
        *addresses,
        body_builder.emit_value(arith.MuliOp(count, target.element_bytes)),
        SYNC_QUEUE,
    )


def _lower_memset(runtime: RuntimeCallBuilder, builder: Builder, op: gpu.MemsetOp) -> None:
    type_ = op.value.type
    if not (isinstance(type_, IndexType) or (isinstance(type_, IntegerType | AnyFloat) and type_.bitwidth <= 64)):
        raise create_unsupported_error(op, f"filling memory with a value of type '{type_}' is not supported")
    storage = _get_storage_layout(runtime, builder, op, op.dst)
    body_builder, [address], count = _build_contiguous_run_loops(builder, [storage], _count_contiguous_axes(op.dst))
    runtime.emit_call(
        body_builder,
        "memset",
        address,
        bitcast_to_integer(body_builder, op.value),
        storage.element_bytes,
        count,
        SYNC_QUEUE,
    )


def _lower_host_register(
    runtime: RuntimeCallBuilder, builder: Builder, op: gpu.HostRegisterOp | gpu.HostUnregisterOp
) -> None:
    ranked = op.value.owner.source if isinstance(op.value.owner, memref.CastOp) else op.value
    model = get_variable_model(ranked.type)
    if model is None or not isinstance(ranked.type, MemRefType):
        raise create_unsupported_error(
            op, "the registered operand must be the result of a 'memref.cast' of a ranked memref"
        )
    address, size = model.emit_byte_range(builder, ranked)
    if isinstance(op, gpu.HostRegisterOp):
        runtime.emit_call(builder, "host_register", address, size, get_source_name(ranked))
    else:
        runtime.emit_call(builder, "host_unregister", address)
