"""Nests of independent loops that can be collapsed without a `collapse` clause."""

from xdsl.dialects import acc
from xdsl.ir import Operation

from accforge.analysis.dependence import iter_conflicts
from accforge.analysis.loop_values import LoopValueAnalysis
from accforge.analysis.memory_access import MemoryAccessAnalysis
from accforge.analysis.storage import find_storage, is_whole_storage, may_alias_indirectly
from accforge.ir.interfaces import memory
from accforge.ir.op_utils import iter_child_ops


def can_repeat_intervening_code(loop: acc.LoopOp, inner: acc.LoopOp, access_analysis: MemoryAccessAnalysis) -> bool:
    """Whether the code in `loop` outside `inner` can be repeated for any subset of the iterations of `inner`."""
    intervening_accesses = (
        access for op in iter_child_ops(loop) if op is not inner for access in access_analysis.get_all_accesses(op)
    )
    written = {access.storage for access in access_analysis.get_all_accesses(inner) if access.is_write}
    if any(
        storage.allocating_op and not storage.is_allocated_in(inner) and storage.is_allocated_in(loop)
        for storage in written
    ):
        return False
    return all(
        access.storage.is_allocated_in(loop)
        if access.is_write
        else not any(may_alias_indirectly(access.storage, written_storage) for written_storage in written)
        for access in intervening_accesses
    )


def can_collapse(loop: acc.LoopOp, inner: acc.LoopOp, access_analysis: MemoryAccessAnalysis) -> bool:
    """Whether each iteration of `inner` can run on a separate thread, after its own copy of the preceding code.

    `independent` is not trusted here: a missing `reduction` is harmless only while the loop runs sequentially.
    """
    if any(
        nest_loop.reduction_operands or nest_loop.firstprivate_operands or nest_loop.cache_operands
        for nest_loop in (loop, inner)
    ):
        return False
    if any(op.regions for op in iter_child_ops(loop) if op is not inner) or not can_repeat_intervening_code(
        loop, inner, access_analysis
    ):
        return False
    return all(conflict.requires_aliasing for conflict in iter_conflicts(LoopValueAnalysis(inner, access_analysis)))


def is_invariant_load(op: Operation, values: LoopValueAnalysis) -> bool:
    """Whether `op` loads a whole variable that the loop does not modify, such as the bound of an inner loop."""
    load_access = memory.get_element_access(op)
    if load_access is None or load_access.is_store or load_access.indices or not is_whole_storage(load_access.address):
        return False
    return not find_storage(load_access.address).indirections and values.get_invariant(load_access.value) is not None
