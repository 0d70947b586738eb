"""Loops that rely on `gang(static:)` to give the same iterations to the same gang (OpenACC 3.3, section 2.9.2)."""

from itertools import permutations

from xdsl.dialects import acc
from xdsl.dialects.acc import DeviceType
from xdsl.ir import Operation

from accforge.analysis.loop_tree import find_nested_loops
from accforge.analysis.loop_values import LinearValueAnalysis, add_scaled
from accforge.analysis.memory_access import MemoryAccessAnalysis
from accforge.analysis.storage import may_overlap
from accforge.ir.dialects.acc.loops import get_loop_levels


def find_dependent_static_loops(
    scope: Operation, access_analysis: MemoryAccessAnalysis, device_type: DeviceType
) -> set[acc.LoopOp]:
    """The loops with `gang(static:)` that write what another such loop accesses, or access what it writes."""
    accesses = {
        loop: {
            (access.storage, access.is_write)
            for access in access_analysis.get_all_accesses(loop)
            if not access.storage.is_allocated_in(loop)
        }
        for loop in find_nested_loops(scope)
        if get_loop_levels(loop, device_type).gang_static is not None
    }
    return {
        loop
        for writer, other in permutations(accesses, 2)
        if any(
            writes and may_overlap(writer_storage, other_storage)
            for writer_storage, writes in accesses[writer]
            for other_storage, _ in accesses[other]
        )
        for loop in (writer, other)
    }


def has_equal_inner_ranges(loops: set[acc.LoopOp], scope: Operation, access_analysis: MemoryAccessAnalysis) -> bool:
    """Whether equal trip counts imply equal shapes: all collapsed ranges but the outermost have the same lengths."""
    values = LinearValueAnalysis(scope, access_analysis)
    shapes = [
        [
            (add_scaled(values.get_linear_expr(upper), values.get_linear_expr(lower), -1), values.get_linear_expr(step))
            for lower, upper, step in zip(loop.lowerbound[1:], loop.upperbound[1:], loop.step[1:], strict=True)
        ]
        for loop in loops
    ]
    return all(shape == shapes[0] for shape in shapes)
