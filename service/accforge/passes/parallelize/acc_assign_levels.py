"""Choose gang, worker and vector for the independent loops without such clauses (OpenACC 3.3, section 2.9.2).

    acc.loop control(%i) = ... {                acc.loop gang control(%i) = ... {
      acc.loop control(%j) = ... {                acc.loop vector control(%j) = ... {
        memref.store %v, %a[%i, %j]      =>         memref.store %v, %a[%i, %j]
      } independent                               } independent
    } independent                               } independent

The loop with unit-stride accesses gets the vector lanes. A loop for which no level remains becomes `seq`.
Where the outer loop of a perfect nest has the lanes, the inner loops are collapsed into it, for occupancy.
"""

from dataclasses import dataclass, replace
from functools import partial

from xdsl.dialects import acc
from xdsl.dialects.acc import DeviceType, LoopParMode
from xdsl.ir import Block, Operation, SSAValue

from accforge.analysis.callees import CalleeResolver
from accforge.analysis.gpu_dims import GANG_DIMS, VECTOR_DIM, WORKER_DIM
from accforge.analysis.level_assignment import LevelAssignment, choose_levels, is_short_loop
from accforge.analysis.loop_tree import find_device_scopes, is_independent
from accforge.analysis.loop_values import LoopValueAnalysis
from accforge.analysis.memory_access import MemoryAccessAnalysis
from accforge.analysis.overlap import CHECK_OVERLAP
from accforge.analysis.perfect_nests import can_collapse, is_invariant_load
from accforge.analysis.static_gangs import find_dependent_static_loops, has_equal_inner_ranges
from accforge.analysis.strides import compute_contiguity_score
from accforge.ir.builder import Builder
from accforge.ir.dialects.acc import ParDim
from accforge.ir.dialects.acc.loops import (
    clear_loop_levels,
    get_inclusive_upper_bounds,
    get_loop_levels,
    get_loop_mode,
    set_inclusive_upper_bounds,
    set_loop_levels,
    set_loop_mode,
)
from accforge.ir.dialects.acc.op_groups import OffloadRegion
from accforge.ir.dialects.acc.segments import get_segment, set_segment
from accforge.passes.manager.base import Pass, PassReport, define_option
from accforge.passes.utils.loop_nests import collapse_rectangular_loop, find_collapsible_inner_loop
from accforge.passes.utils.region_utils import move_ops

_CLAUSE_BY_DIM = {
    ParDim.BLOCK_Z: "gang(dim:3)",
    ParDim.BLOCK_Y: "gang(dim:2)",
    ParDim.BLOCK_X: "gang",
    WORKER_DIM: "worker",
    VECTOR_DIM: "vector",
}


@dataclass(frozen=True)
class AssignLevels(Pass):
    """Give every loop in device code its levels of parallelism, or make it sequential."""

    name = "acc-assign-levels"

    device_type: DeviceType = define_option(DeviceType.NONE, "The device type whose clauses apply.")

    def run(self, op: Operation, report: PassReport) -> None:
        access_analysis = MemoryAccessAnalysis(CalleeResolver(self.device_type))
        for scope in find_device_scopes(op):
            choices = choose_levels(scope, access_analysis, self.device_type)
            static_loops = find_dependent_static_loops(scope, access_analysis, self.device_type)
            for choice in _align_static_loops(choices, static_loops, scope, access_analysis):
                if choice.loop.parent is None:
                    continue  # collapsed into its parent loop
                self._emit_remark(choice, report)
                if self._can_collapse(choice, scope):
                    self._collapse_inner_loops(choice.loop, access_analysis, report)
                self._apply_levels(choice)
                if VECTOR_DIM in choice.dims and choice.loop not in static_loops:
                    _move_contiguous_variable_last(choice.loop, scope, access_analysis)

    def _can_collapse(self, choice: LevelAssignment, scope: OffloadRegion) -> bool:
        """A loop with explicit levels is not collapsed, and arrays that may alias require the original loop order."""
        uses_gang_and_vector = GANG_DIMS[0] in choice.dims and VECTOR_DIM in choice.dims
        return (
            uses_gang_and_vector
            and not get_loop_levels(choice.loop, self.device_type)
            and CHECK_OVERLAP not in scope.attributes
        )

    def _collapse_inner_loops(
        self, loop: acc.LoopOp, access_analysis: MemoryAccessAnalysis, report: PassReport
    ) -> None:
        while isinstance(inner := find_collapsible_inner_loop(loop, self.device_type), acc.LoopOp):
            if (
                not is_independent(inner, self.device_type)
                or is_short_loop(inner)
                or not can_collapse(loop, inner, access_analysis)
            ):
                return
            if not collapse_rectangular_loop(
                loop, inner, partial(is_invariant_load, values=LoopValueAnalysis(loop, access_analysis))
            ):
                return
            report.emit_remark(
                loop, "Loop is collapsed with the independent loop inside it, for which no level is left"
            )

    def _emit_remark(self, choice: LevelAssignment, report: PassReport) -> None:
        reason = f": {choice.reason}" if choice.reason else ""
        if choice.dims:
            report.emit_remark(
                choice.loop, f"Loop runs on {', '.join(_CLAUSE_BY_DIM[dim] for dim in choice.dims)}{reason}"
            )
        elif reason and get_loop_mode(choice.loop, self.device_type) is not LoopParMode.SEQ:
            report.emit_remark(choice.loop, f"Loop stays sequential{reason}")

    def _apply_levels(self, choice: LevelAssignment) -> None:
        loop, dims = choice.loop, choice.dims
        gang_dim_number = next((GANG_DIMS.index(dim) + 1 for dim in dims if dim in GANG_DIMS), None)
        explicit_levels = get_loop_levels(loop, self.device_type)
        levels = replace(
            explicit_levels, gang=gang_dim_number is not None, worker=WORKER_DIM in dims, vector=VECTOR_DIM in dims
        )
        if gang_dim_number is not None and gang_dim_number > 1 and explicit_levels.gang_dim is None:
            levels = replace(levels, gang_dim=Builder.before(loop).emit_constant(gang_dim_number))
        clear_loop_levels(loop)
        set_loop_levels(loop, levels)
        set_loop_mode(loop, LoopParMode.INDEPENDENT if dims else LoopParMode.SEQ)


def _align_static_loops(
    choices: list[LevelAssignment], loops: set[acc.LoopOp], scope: OffloadRegion, access_analysis: MemoryAccessAnalysis
) -> list[LevelAssignment]:
    """A gang executes one iteration per thread, so `loops` must have equal levels and shapes, or no thread levels."""
    thread_dims = {choice.loop: set(choice.dims).difference(GANG_DIMS) for choice in choices if choice.loop in loops}
    used_dims = set[ParDim]().union(*thread_dims.values())
    is_uniform = all(dims == used_dims for dims in thread_dims.values())
    if not used_dims or (is_uniform and has_equal_inner_ranges(loops, scope, access_analysis)):
        return choices
    reason = "its `static` schedule must match that of a loop with other levels or another shape"
    return [
        LevelAssignment(choice.loop, tuple(dim for dim in choice.dims if dim in GANG_DIMS), reason)
        if thread_dims.get(choice.loop)
        else choice
        for choice in choices
    ]


def _move_contiguous_variable_last(
    loop: acc.LoopOp, scope: OffloadRegion, access_analysis: MemoryAccessAnalysis
) -> None:
    """Make the unit-stride induction variable the last one, which varies between adjacent vector lanes."""
    # If the run-time overlap check fails, one thread runs the loop, so the iteration order must be preserved.
    if len(loop.step) < 2 or len(loop.region.blocks) > 1 or CHECK_OVERLAP in scope.attributes:
        return
    old_block, loop_values = loop.region.block, LoopValueAnalysis(loop, access_analysis)
    contiguous_variable = max(
        reversed(old_block.args), key=lambda variable: compute_contiguity_score(loop_values, variable)
    )
    if contiguous_variable is old_block.args[-1]:
        return
    permutation = [
        *(index for index in range(len(old_block.args)) if index != contiguous_variable.index),
        contiguous_variable.index,
    ]
    inclusive_flags = get_inclusive_upper_bounds(loop)
    set_inclusive_upper_bounds(loop, [inclusive_flags[index] for index in permutation])
    for name in ("lowerbound", "upperbound", "step"):
        bounds: tuple[SSAValue, ...] = get_segment(loop, name)
        set_segment(loop, name, [bounds[index] for index in permutation])
    new_block = Block(arg_types=[old_block.args[index].type for index in permutation])
    for index, variable in zip(permutation, new_block.args, strict=True):
        variable.location = old_block.args[index].location
        old_block.args[index].replace_all_uses_with(variable)
    move_ops(old_block.ops, Builder.at_end(new_block, loop.location))
    loop.region.erase_block(old_block)
    loop.region.add_block(new_block)
