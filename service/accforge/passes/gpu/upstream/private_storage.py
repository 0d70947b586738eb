"""Give each `acc.private_local` its memory: a thread's stack, the block's shared memory, or the heap."""

from dataclasses import dataclass, field

from xdsl.dialects import acc, arith, memref
from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, IntegerAttr, MemRefType, i8, i32
from xdsl.ir import Attribute, Operation, SSAValue

from accforge.analysis.callees import CalleeResolver
from accforge.analysis.gpu_dims import WORKER_DIM, get_constant_through_casts
from accforge.analysis.memoization import RecursiveMemo
from accforge.analysis.storage import iter_views
from accforge.analysis.thread_groups import (
    MAX_THREADS_PER_BLOCK,
    THREAD_DIMS,
    WARP_SIZE,
    ThreadGroup,
    get_thread_dims,
    is_routine_region,
)
from accforge.ir.builder import Builder
from accforge.ir.diagnostics import create_unsupported_error
from accforge.ir.dialects import gpu
from accforge.ir.dialects.acc import GpuSharedMemoryOp, ParDim, PrivateLocalOp, PrivateType, PrivatizeOp
from accforge.ir.dialects.acc.attributes import VAR_NAME
from accforge.ir.interfaces.types import get_variable_model
from accforge.passes.gpu.gpu_primitives import build_leader_guard, emit_id
from accforge.passes.gpu.loop_mapping import Owner
from accforge.passes.gpu.upstream.privatization import ALL_THREAD_DIMS, Dims
from accforge.passes.gpu.upstream.threads import ThreadInfo, require_convergence
from accforge.passes.utils.index_math import IndexBuilder
from accforge.passes.utils.region_utils import move_ops, replace_op

_ALIGNMENT = 16
_MAX_WORKERS = MAX_THREADS_PER_BLOCK // WARP_SIZE
# The shared memory that one routine may take for variables of the block, and for those of each worker.
_ROUTINE_BYTES = 256
_ROUTINE_WORKER_BYTES = 64

_STACK, _SHARED, _HEAP = "Local memory or registers", "GPU shared memory", "GPU global memory"


@dataclass
class PrivateStorageAllocator:
    thread_info: ThreadInfo
    owner: Owner
    stack_bytes: int
    # The unallocated bytes of the block's shared memory.
    shared_bytes: int
    # The names of the variables in each kind of memory.
    names: dict[str, list[str]] = field(default_factory=dict)

    def allocate_all(self) -> None:
        region, privatization = self.thread_info.region, self.thread_info.privatization
        self.shared_bytes = self._compute_free_shared_bytes()
        for allocation in privatization.group_allocations:
            self._share_allocation(allocation)
        entry = Builder.at_start(region.body, region.location)
        locals_ = [
            (op, privatization.get_private_dims(op.output)) for op in region.walk() if isinstance(op, PrivateLocalOp)
        ]
        allocations: dict[tuple[PrivatizeOp, Dims], SSAValue] = {}
        views = []
        for local, private_dims in locals_:
            entry.location, key = local.location, (privatization.get_privatize_op(local), private_dims)
            if key not in allocations:
                allocations[key] = self._allocate_local(entry, local, private_dims)
            views.append(_cast_to_local_type(Builder.before(local), allocations[key], local))
        for (local, _), view in zip(locals_, views, strict=True):
            replace_op(local, [view])

    def _compute_free_shared_bytes(self) -> int:
        region = self.thread_info.region
        if is_routine_region(region):
            buffers = [] if self.owner is None else [buffer.type for buffer in self.owner.workgroup_attributions]
            limit = _ROUTINE_BYTES if self._is_block_shared(frozenset()) else _ROUTINE_WORKER_BYTES * _MAX_WORKERS
            return limit - sum(_align_size(_get_static_bytes(type_) or 0) for type_ in buffers)
        slots = (op for op in region.walk() if isinstance(op, GpuSharedMemoryOp))
        used_bytes = sum(_align_size(op.static_upper_bound_bytes.value.data) for op in slots)
        return (
            self.shared_bytes
            - used_bytes
            - _compute_routine_shared_bytes(region, self.thread_info.access_analysis.callees)
        )

    def _is_block_shared(self, private_dims: Dims) -> bool:
        return (
            not private_dims and ThreadGroup(self.thread_info.region, get_thread_dims(self.thread_info.region)).is_block
        )

    def _allocate_local(self, builder: Builder, local: PrivateLocalOp, private_dims: Dims) -> SSAValue:
        region, privatize = self.thread_info.region, self.thread_info.privatization.get_privatize_op(local)
        type_ = _get_storage_type(local)
        sizes = [
            size if region.is_ancestor(privatize) else region.get_block_argument(size) or region.append_input_arg(size)
            for size in privatize.dynamic_sizes
        ]
        if sizes and region.is_ancestor(privatize):
            raise create_unsupported_error(
                privatize, "not yet implemented: private storage that is sized inside its region"
            )
        size, kind, storage = _get_static_bytes(type_), _SHARED, None
        if private_dims == ALL_THREAD_DIMS and (
            not is_routine_region(region) if size is None else size < self.stack_bytes
        ):
            kind, storage = (
                _STACK,
                builder.emit_value(memref.AllocaOp.build(operands=[sizes, []], result_types=[type_])),
            )
        elif private_dims != ALL_THREAD_DIMS and size is not None:
            storage = (self._allocate_routine_slot if is_routine_region(region) else self._allocate_kernel_slot)(
                builder, local, private_dims, size
            )
        if storage is None:
            allocation = builder.insert(memref.AllocOp.build(operands=[sizes, []], result_types=[type_]))
            assert region.body.last_op is not None
            dealloc = Builder.before(region.body.last_op).insert(memref.DeallocOp.get(allocation.memref))
            kind, storage = _HEAP, self._broadcast_allocation(allocation, [dealloc], private_dims)
        name = local.attributes.get(VAR_NAME) or privatize.attributes.get(VAR_NAME)
        if isinstance(name, acc.VarNameAttr):
            self.names.setdefault(kind, []).append(name.var_name.data)
        return storage

    def _allocate_kernel_slot(
        self, builder: Builder, local: PrivateLocalOp, private_dims: Dims, size: int
    ) -> SSAValue | None:
        count = self._get_worker_count(local) if private_dims else 1
        if not self._reserve_shared_bytes(count * size):
            return None
        return builder.emit_value(GpuSharedMemoryOp(_to_workgroup_type(_get_storage_type(local)), count, count * size))

    def _allocate_routine_slot(
        self, builder: Builder, local: PrivateLocalOp, private_dims: Dims, size: int
    ) -> SSAValue | None:
        type_, is_block = _get_storage_type(local), self._is_block_shared(private_dims)
        total = size if is_block else _MAX_WORKERS * _align_size(size)
        if local.output.type != type_ or not self._reserve_shared_bytes(total):
            return None
        if is_block:
            return self._add_attribution(local, type_)
        math = IndexBuilder(builder)
        offset = math.materialize(math.multiply(emit_id(builder, WORKER_DIM), _align_size(size)))
        slab = self._add_attribution(local, MemRefType(i8, [total]))
        return builder.emit_value(memref.ViewOp(slab, offset, [], _to_workgroup_type(type_)))

    def _reserve_shared_bytes(self, size: int) -> bool:
        fits = 0 < _align_size(size) <= self.shared_bytes
        self.shared_bytes -= _align_size(size) * fits
        return fits

    def _get_worker_count(self, op: Operation) -> int:
        width = self.thread_info.region.get_known_width(WORKER_DIM)
        if (count := 1 if width is None else _compute_upper_bound(width)) is None:
            raise create_unsupported_error(
                op, "worker-private variables in shared memory require compile-time constant num_workers"
            )
        return count

    def _add_attribution(self, op: Operation, type_: MemRefType) -> SSAValue:
        if self.owner is None:
            raise create_unsupported_error(
                op, f"'{op.name}' needs shared memory, so it must be in a gpu.launch or gpu.func"
            )
        buffer = self.owner.add_workgroup_attribution(_to_workgroup_type(type_))
        if isinstance(self.owner, gpu.FuncOp):
            attributes = list(self.owner.workgroup_attrib_attrs or ())
            attributes += [DictionaryAttr({})] * (len(self.owner.workgroup_attributions) - 1 - len(attributes))
            aligned = DictionaryAttr({"llvm.align": IntegerAttr(_ALIGNMENT, i32)})
            self.owner.workgroup_attrib_attrs = ArrayAttr([*attributes, aligned])
        return buffer

    def _share_allocation(self, allocation: memref.AllocOp) -> None:
        users = [use.operation for view in iter_views(allocation.memref) for use in view.uses]
        deallocs = [user for user in users if isinstance(user, memref.DeallocOp)]
        self._broadcast_allocation(
            allocation, deallocs, self.thread_info.privatization.get_private_dims(allocation.memref)
        )

    def _broadcast_allocation(
        self, allocation: memref.AllocOp, deallocs: list[memref.DeallocOp], private_dims: Dims
    ) -> SSAValue:
        """Allocate and free in the first thread of those that share a copy.

        Return the address, broadcast to all of them.
        """
        thread_info, address = self.thread_info, allocation.memref
        thread_group = thread_info.dims - private_dims
        if not thread_group:
            return address
        require_convergence(thread_info, allocation, thread_group)
        builder, uses, dims = (
            Builder.after(allocation),
            list(address.uses),
            [dim for dim in THREAD_DIMS if dim in thread_group],
        )
        slot_indices = [] if self._is_block_shared(private_dims) else [emit_id(builder, WORKER_DIM)]
        slot = self._add_attribution(allocation, MemRefType(address.type, [_MAX_WORKERS] * len(slot_indices)))
        leader_builder = build_leader_guard(builder, dims)
        move_ops([allocation], leader_builder)
        leader_builder.insert(memref.StoreOp.get(address, slot, slot_indices))
        thread_info.emit_barrier(builder, thread_group)
        received = builder.emit_value(memref.LoadOp.get(slot, slot_indices))
        thread_info.emit_barrier(builder, thread_group)  # the slot may be overwritten later
        for use in uses:
            use.operation.operands[use.index] = received
        for dealloc in deallocs:
            thread_info.emit_barrier(Builder.before(dealloc), thread_group)
            move_ops([dealloc], build_leader_guard(Builder.before(dealloc), dims))
        return received


def _compute_upper_bound(width: SSAValue) -> int | None:
    """A constant that a launch width does not exceed."""

    @RecursiveMemo
    def compute_bound(value: SSAValue) -> int | None:
        op = value.owner
        if not isinstance(op, arith.AddiOp | arith.MuliOp | arith.MinSIOp):
            return get_constant_through_casts(value)
        left, right = compute_bound(op.lhs), compute_bound(op.rhs)
        if left is None or right is None:
            return (left or right) if isinstance(op, arith.MinSIOp) else None
        if isinstance(op, arith.MinSIOp):
            return min(left, right)
        total = left + right if isinstance(op, arith.AddiOp) else left * right
        return total if total.bit_length() < 64 else None

    return compute_bound(width)


def _compute_routine_shared_bytes(start: Operation, callees: CalleeResolver) -> int:
    pending, levels = [start], dict[Operation, ParDim]()
    while pending:
        for call in pending.pop().walk():
            if (function := callees.resolve_callee(call)) is not None and function not in levels:
                levels[function] = callees.get_parallel_level(call)
                pending.append(function)
    sizes = {ParDim.SEQUENTIAL: 0, ParDim.THREAD_X: _ROUTINE_WORKER_BYTES * _MAX_WORKERS}
    return sum(sizes.get(level, _ROUTINE_BYTES) for level in levels.values())


def _get_static_bytes(type_: Attribute) -> int | None:
    model = get_variable_model(type_)
    return None if model is None else model.get_static_bytes(type_)


def _align_size(size: int) -> int:
    return size + -size % _ALIGNMENT


def _to_workgroup_type(type_: MemRefType) -> MemRefType:
    return MemRefType(type_.element_type, type_.shape, type_.layout, gpu.WORKGROUP_SPACE)


def _has_same_elements(a: Attribute, b: Attribute) -> bool:
    if not isinstance(a, MemRefType) or not isinstance(b, MemRefType):
        return False
    return a.element_type == b.element_type and a.get_num_dims() == b.get_num_dims()


def _get_storage_type(local: PrivateLocalOp) -> MemRefType:
    """Storage that is used as another type is allocated as bytes."""
    handle = local.privatized.type
    assert isinstance(handle, PrivateType)
    base = handle.base_type
    if isinstance(base, MemRefType) and _has_same_elements(base, local.output.type):
        return base
    if (size := _get_static_bytes(base)) is None or _get_static_bytes(local.output.type) is None:
        raise create_unsupported_error(
            local, f"not yet implemented: private storage of '{base}' used as '{local.output.type}'"
        )
    return MemRefType(i8, [size])


def _cast_to_local_type(builder: Builder, storage: SSAValue, local: PrivateLocalOp) -> SSAValue:
    source_type, target_type = storage.type, local.output.type
    assert isinstance(source_type, MemRefType)
    if not isinstance(target_type, MemRefType) or not _has_same_elements(source_type, target_type):
        model = get_variable_model(target_type)
        if model is None or source_type.element_type != i8:
            raise create_unsupported_error(local, "not yet implemented: private storage that is used as several types")
        return model.emit_buffer_view(builder, storage, builder.emit_constant(0), target_type)
    if source_type.memory_space != target_type.memory_space:
        cast_type = MemRefType(
            source_type.element_type, source_type.shape, source_type.layout, target_type.memory_space
        )
        storage = builder.emit_value(memref.MemorySpaceCastOp(storage, cast_type))
    return storage if storage.type == target_type else builder.emit_value(memref.CastOp.get(storage, target_type))
