"""Choose the memory space of each private variable of a gang or worker.

    %t = memref.alloca() : memref<64xf32>           %bytes = acc.gpu_shared_memory : memref<256xi8, workgroup>
    scf.parallel (%j) ... {                  =>     %t = memref.view %bytes
      memref.store %v, %t[%j]                       ...
    } {acc.par_dims = [thread_x]}

A small variable that only redundantly executed code writes is unchanged: each thread keeps an equal copy in registers.
Any other goes to shared memory, or to the device heap when it is too large or its size is known only at run time.
"""

from collections import defaultdict
from dataclasses import dataclass

from xdsl.dialects import func
from xdsl.dialects.acc import DeviceType, SpecializedRoutineAttr
from xdsl.dialects.builtin import UnitAttr
from xdsl.ir import Operation

from accforge.analysis.callees import CalleeResolver
from accforge.analysis.entities import get_source_name
from accforge.analysis.memory_access import MemoryAccess, MemoryAccessAnalysis
from accforge.analysis.storage import Storage, iter_views
from accforge.analysis.thread_groups import (
    GROUP_SHARED,
    ThreadGroup,
    find_compute_regions,
    get_thread_dims,
    get_thread_group,
    is_routine_region,
)
from accforge.ir.builder import Builder
from accforge.ir.diagnostics import create_unsupported_error
from accforge.ir.dialects.acc import ComputeRegionOp
from accforge.ir.dialects.acc.attributes import SPECIALIZED_ROUTINE
from accforge.ir.interfaces import memory
from accforge.ir.interfaces.types import get_variable_model
from accforge.passes.gpu.gpu_primitives import allocate_shared_variable, compute_shared_bytes
from accforge.passes.manager.base import Pass, PassReport, define_option
from accforge.passes.utils.region_utils import erase_op, replace_op

_MAX_BYTES_IN_REGISTERS = 256
# A block has 48 KiB. The part that the kernel does not use is for its routines, reductions and broadcasts.
_ROUTINE_SHARED_MEMORY_BYTES = 4 * 1024


@dataclass(frozen=True)
class PlacePrivateStorage(Pass):
    """Put the private variables that the threads of a gang or worker share into shared memory or on the heap."""

    name = "acc-place-private-storage"

    device_type: DeviceType = define_option(DeviceType.NONE, "The device type whose clauses apply.")
    shared_memory: int = define_option(32 * 1024, "The bytes of shared memory that one kernel's variables may take.")

    def run(self, op: Operation, report: PassReport) -> None:
        access_analysis = MemoryAccessAnalysis(CalleeResolver(self.device_type))
        for region in find_compute_regions(op):
            if get_thread_dims(region):
                self._place_allocations(region, access_analysis, report)

    def _place_allocations(
        self, region: ComputeRegionOp, access_analysis: MemoryAccessAnalysis, report: PassReport
    ) -> None:
        writes: dict[Storage, list[MemoryAccess]] = defaultdict(list)
        for access in access_analysis.get_nested_accesses(region):
            if access.is_write:
                writes[access.storage].append(access)
        allocations = [
            (op, thread_group)
            for op in region.walk()
            if memory.get_allocation(op) and (thread_group := get_thread_group(op)).dims
        ]
        shared_allocations = [
            (op, thread_group)
            for op, thread_group in allocations
            if not _can_replicate(op, thread_group, writes, access_analysis)
        ]
        remaining_bytes = self._get_shared_memory_budget(region, access_analysis.callees) if shared_allocations else 0
        for op, thread_group in shared_allocations:
            size, name = _get_static_bytes(op), get_source_name(op.results[0])
            if (
                size is not None
                and compute_shared_bytes(thread_group, size) <= remaining_bytes
                and not _is_freed_indirectly(op, access_analysis)
            ):
                remaining_bytes -= compute_shared_bytes(thread_group, size)
                report.emit_remark(op, f"{_describe_variable(name, thread_group)} is in shared memory")
                _move_to_shared_memory(op, thread_group, size)
            else:
                report.emit_remark(op, f"{_describe_variable(name, thread_group)} is on the device heap")
                _move_to_heap(op).attributes[GROUP_SHARED] = UnitAttr()

    def _get_shared_memory_budget(self, region: ComputeRegionOp, callees: CalleeResolver) -> int:
        function = region.parent_op()
        routine = function.attributes.get(SPECIALIZED_ROUTINE) if isinstance(function, func.FuncOp) else None
        if not is_routine_region(region) or not isinstance(routine, SpecializedRoutineAttr):
            return self.shared_memory
        # Shared memory is static, so recursive calls would share it.
        return (
            0
            if callees.can_reach(region, routine.func_name.data)
            else min(_ROUTINE_SHARED_MEMORY_BYTES, self.shared_memory)
        )


def _describe_variable(name: str, thread_group: ThreadGroup) -> str:
    return f"Each {'gang' if thread_group.is_block else 'worker'}'s {f'copy of {name!r}' if name else 'temporary'}"


def _get_static_bytes(op: Operation) -> int | None:
    model = get_variable_model(op.results[0].type)
    return None if model is None or op.operands else model.get_static_bytes(op.results[0].type)


def _can_replicate(
    op: Operation,
    thread_group: ThreadGroup,
    writes: dict[Storage, list[MemoryAccess]],
    access_analysis: MemoryAccessAnalysis,
) -> bool:
    """Whether per-thread copies of the allocation `op` always hold equal values."""
    size = _get_static_bytes(op)
    if size is None or size > _MAX_BYTES_IN_REGISTERS or access_analysis.may_escape(op.results[0]):
        return False
    return all(
        _has_free_effect(access.op)
        or (memory.get_element_access(access.op) is not None and get_thread_group(access.op) == thread_group)
        for access in writes[Storage(op.results[0])]
    )


def _has_free_effect(op: Operation) -> bool:
    effects = memory.get_memory_effects(op)
    return effects is not None and bool(effects.frees)


def _is_freed_indirectly(op: Operation, access_analysis: MemoryAccessAnalysis) -> bool:
    allocation = memory.get_allocation(op)
    return allocation is not None and allocation.on_heap and access_analysis.may_escape(op.results[0])


def _move_to_shared_memory(op: Operation, thread_group: ThreadGroup, size: int) -> None:
    for free in [
        use.operation for view in iter_views(op.results[0]) for use in view.uses if _has_free_effect(use.operation)
    ]:
        erase_op(free)
    replace_op(op, [allocate_shared_variable(Builder.before(op), thread_group, op.results[0].type, size)])


def _move_to_heap(op: Operation) -> Operation:
    """Return the heap allocation that replaces `op`. A former stack allocation is freed at the exits of its region."""
    allocation, region = memory.get_allocation(op), op.parent_region()
    assert allocation is not None and region is not None
    if allocation.on_heap:
        return op
    exit_terminators = [block.last_op for block in region.blocks if block.last_op and not block.last_op.successors]
    views = set(iter_views(op.results[0]))
    moved = memory.allocate_on_heap(op, Builder.before(op))
    if (
        moved is None
        or op.parent is not region.first_block
        or any(views.intersection(terminator.operands) for terminator in exit_terminators)
    ):
        raise create_unsupported_error(op, "not yet implemented: sharing this variable among the threads of a gang")
    heap_address, replacement = moved
    model = get_variable_model(heap_address.type)
    assert model is not None and isinstance(heap_address.owner, Operation)
    for terminator in exit_terminators:
        model.emit_free(Builder.before(terminator), heap_address)
    replace_op(op, [replacement])
    return heap_address.owner
