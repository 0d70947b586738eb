"""Give each iteration its own copy of the scalars that it only uses as temporaries.

    acc.loop control(%i) = ... {            acc.loop control(%i) = ... {
      memref.store %v, %t[]                   %own = memref.alloca()
      %w = memref.load %t[]          =>       memref.store %v, %own[]
    } independent                             %w = memref.load %own[]
                                            } independent

OpenACC 3.3, section 2.6.2 makes such a scalar `firstprivate` for each gang, or `copy` in `kernels`, which the lanes
would share. Programs often omit `private(t)` anyway. Where the scalar is read later, the last iteration
also stores to the original.
"""

from dataclasses import dataclass

from xdsl.dialects import acc
from xdsl.dialects.acc import DeviceType, LoopParMode
from xdsl.dialects.builtin import UnitAttr
from xdsl.ir import Operation, SSAValue

from accforge.analysis.callees import CalleeResolver
from accforge.analysis.dependence import LAST_VALUE, format_variable
from accforge.analysis.entities import get_source_name
from accforge.analysis.gpu_dims import has_one_thread
from accforge.analysis.liveness import ScalarLiveness
from accforge.analysis.loop_tree import find_device_scopes, find_nested_loops, is_independent
from accforge.analysis.loop_values import LoopValueAnalysis
from accforge.analysis.memory_access import MemoryAccess, MemoryAccessAnalysis
from accforge.analysis.scalars import find_accessed_scalar, group_by_storage, is_aliased, is_local
from accforge.analysis.storage import Storage, find_storage, is_whole_storage
from accforge.ir.builder import Builder
from accforge.ir.dialects.acc.loops import get_inclusive_upper_bounds, get_loop_mode
from accforge.ir.dialects.acc.op_groups import ComputeConstruct, PrivatizingOp
from accforge.ir.interfaces.types import VariableModel
from accforge.passes.manager.base import Pass, PassReport, define_option
from accforge.passes.utils.index_math import IndexBuilder
from accforge.passes.utils.loop_nests import collapse_associated_loops
from accforge.passes.utils.predication import build_guard, emit_compare
from accforge.passes.utils.recipes import get_privatizing_operands
from accforge.passes.utils.redirect_uses import redirect_uses_to_copy


@dataclass(frozen=True)
class PrivatizeScalars(Pass):
    """Make the scalar temporaries of parallel loops private to each iteration."""

    name = "acc-privatize-scalars"

    device_type: DeviceType = define_option(DeviceType.NONE, "The device type whose clauses apply.")

    def run(self, op: Operation, report: PassReport) -> None:
        access_analysis = MemoryAccessAnalysis(CalleeResolver(self.device_type))
        for scope in find_device_scopes(op):
            for loop in find_nested_loops(scope):
                if loop.parent is not None:
                    collapse_associated_loops(loop, self.device_type)
            loops = find_nested_loops(scope)
            for user in (*reversed(loops), scope):
                _use_private_copies(user)
            if not has_one_thread(scope, self.device_type):
                for loop in loops:
                    if loop.step and get_loop_mode(loop, self.device_type) is not LoopParMode.SEQ:
                        self._privatize_in_loop(loop, scope, access_analysis, report)

    def _privatize_in_loop(
        self, loop: acc.LoopOp, scope: Operation, access_analysis: MemoryAccessAnalysis, report: PassReport
    ) -> None:
        loop_values = LoopValueAnalysis(loop, access_analysis)
        groups = group_by_storage(loop_values.accesses)
        for storage, group in groups.items():
            writes = [access for access in group if access.is_write and LAST_VALUE not in access.op.attributes]
            scalar = find_accessed_scalar(group, loop) if writes else None
            liveness = ScalarLiveness(storage, access_analysis)
            if scalar is None or liveness.is_read_on_entry(loop.region):
                continue
            if is_aliased(storage, groups, access_analysis):
                continue
            final_writes: dict[Operation, list[acc.LoopOp] | None] = {}
            if not is_local(storage, scope, access_analysis) or liveness.is_read_after(loop, scope):
                is_explicitly_independent = is_independent(loop, self.device_type)
                # A scalar that an independent loop only writes, such as a flag, is meant to be shared.
                if is_explicitly_independent and all(access.is_write for access in group):
                    continue
                final_writes = _find_final_writes(writes, loop_values, liveness)
                if not is_explicitly_independent and None in final_writes.values():
                    continue
            _create_private_copy(loop, storage, scalar, final_writes)
            if any(not access.is_write for access in group):
                report.emit_remark(loop, f"Each iteration has its own copy of {format_variable(writes[0])}")


def _use_private_copies(user: Operation) -> None:
    """Redirect uses of the original variable in a region to its private copy; front ends leave them unchanged."""
    if isinstance(user, ComputeConstruct | acc.LoopOp):
        for private in get_privatizing_operands(user):
            if (
                isinstance(clause := private.owner, PrivatizingOp)
                and is_whole_storage(clause.var)
                and clause.var.type == private.type
            ):
                redirect_uses_to_copy(user, find_storage(clause.var), private)


def _find_final_writes(
    writes: list[MemoryAccess], loop_values: LoopValueAnalysis, liveness: ScalarLiveness
) -> dict[Operation, list[acc.LoopOp] | None]:
    """Map each op after which the copy may hold its final value to the loops that are then in their last iteration."""
    body = loop_values.loop.region
    if len(body.blocks) == 1 and liveness.is_overwritten_by(body):
        return {list(body.block.ops)[-2]: [loop_values.loop]}
    return {access.op: _find_enclosing_loops(access.op, loop_values) for access in writes}


def _find_enclosing_loops(write: Operation, loop_values: LoopValueAnalysis) -> list[acc.LoopOp] | None:
    """Return the loops whose last iterations perform the final `write`, or None if those are data-dependent."""
    enclosing_loops: list[acc.LoopOp] = []
    while write is not loop_values.loop:
        parent = write.parent_op()
        if not isinstance(parent, acc.LoopOp) or not parent.step or len(parent.region.blocks) > 1:
            return None
        if not all(map(loop_values.get_invariant, (*parent.lowerbound, *parent.upperbound, *parent.step))):
            return None
        enclosing_loops.append(write := parent)
    return enclosing_loops


def _create_private_copy(
    loop: acc.LoopOp,
    storage: Storage,
    scalar: tuple[SSAValue, VariableModel],
    final_writes: dict[Operation, list[acc.LoopOp] | None],
) -> None:
    original, model = scalar
    copy = model.allocate_like(
        Builder.at_start(loop.region.blocks[0], loop.location), original, get_source_name(original)
    )
    redirect_uses_to_copy(loop, storage, copy)
    is_ordered = None not in final_writes.values()
    for write, loops in final_writes.items():
        builder = Builder.after(_get_atomic_capture_or_self(write))
        guarded_builder = build_guard(
            builder,
            [
                test
                for enclosing_loop in (loops or ())
                if is_ordered
                for test in _build_last_iteration_tests(builder, enclosing_loop)
            ],
        )
        model.emit_store(guarded_builder, model.emit_load(guarded_builder, copy), original)
        assert guarded_builder.anchor is not None and guarded_builder.anchor.prev_op is not None
        guarded_builder.anchor.prev_op.attributes[LAST_VALUE] = UnitAttr()


def _get_atomic_capture_or_self(op: Operation) -> Operation:
    parent = op.parent_op()
    return parent if isinstance(parent, acc.AtomicCaptureOp) else op


def _build_last_iteration_tests(builder: Builder, loop: acc.LoopOp) -> list[SSAValue]:
    math = IndexBuilder(builder)
    ranges = zip(loop.region.block.args, loop.upperbound, loop.step, get_inclusive_upper_bounds(loop), strict=True)
    remaining_trip_counts = [
        math.emit_trip_count(variable, upper, step, inclusive=is_inclusive)
        for variable, upper, step, is_inclusive in ranges
    ]
    return [emit_compare(builder, math.materialize(count), "eq", 1) for count in remaining_trip_counts]
