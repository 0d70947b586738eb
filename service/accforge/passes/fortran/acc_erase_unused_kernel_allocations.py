"""Remove heap memory that device code allocates but never uses, like a `private` array (OpenACC 3.3, section 2.5.13).

acc.compute_region {                        acc.compute_region {
  %work = fir.allocmem !fir.array<?xf64>
  fir.declare %work                   =>
  fir.freemem %work
}                                           }
"""

from dataclasses import dataclass

from xdsl.ir import Operation

from accforge.ir.dialects.acc import ComputeRegionOp
from accforge.ir.interfaces import memory
from accforge.ir.walk import find_ops, walk_ops
from accforge.passes.manager.base import Pass, PassReport
from accforge.passes.utils.region_utils import erase_op


@dataclass(frozen=True)
class EraseUnusedKernelAllocations(Pass):
    """Erase the heap allocations in compute regions that are only declared and freed."""

    name = "acc-erase-unused-kernel-allocations"
    anchor = "func.func"

    def run(self, op: Operation, report: PassReport) -> None:
        regions = find_ops(op, ComputeRegionOp)
        heap_allocation = memory.Allocation(on_heap=True)
        for allocation in [
            nested
            for region in regions
            for nested in walk_ops(region)
            if memory.get_allocation(nested) == heap_allocation
        ]:
            for dead_op in reversed(_collect_dead_ops(allocation)):
                erase_op(dead_op)


def _collect_dead_ops(allocation: Operation) -> list[Operation]:
    """Return `allocation` and its transitive users, definitions first. Empty if any op accesses the memory."""
    dead_ops = [allocation]
    for op in dead_ops:
        for address in op.results:
            for user in dict.fromkeys(use.operation for use in address.uses):
                effects, derived = memory.get_memory_effects(user), memory.get_address_derivation(user)
                is_view = effects == memory.NO_EFFECTS and derived is not None and derived.base is address
                if not is_view and effects != memory.MemoryEffects(frees=(address,)):
                    return []
                dead_ops.append(user)
    return dead_ops
