"""Repeat a `reduction` clause on the inner loops that update its variable (OpenACC 3.3, section 2.9.11).

    acc.parallel reduction(%s) {             acc.parallel reduction(%s) {
      acc.loop gang vector {                   %part = acc.reduction varPtr(%s) recipe(@add)
        ... update %s                 =>       acc.loop gang vector reduction(%part) {
      }                                          ... update %part
    }                                          }
                                             }

Without the clause, the lanes of the inner loop would race for their gang's one copy.
"""

from dataclasses import dataclass

from xdsl.dialects import acc
from xdsl.dialects.acc import DeviceType, LoopParMode
from xdsl.ir import Operation

from accforge.analysis.callees import CalleeResolver
from accforge.analysis.dependence import format_variable
from accforge.analysis.gpu_dims import has_one_thread
from accforge.analysis.loop_tree import find_device_scopes, find_nested_loops
from accforge.analysis.memory_access import MemoryAccessAnalysis
from accforge.ir.builder import Builder
from accforge.ir.dialects.acc.loops import get_loop_mode
from accforge.ir.dialects.acc.op_groups import AtomicOp
from accforge.ir.dialects.acc.segments import extend_segment
from accforge.passes.manager.base import Pass, PassReport, define_option
from accforge.passes.utils.redirect_uses import redirect_uses_to_copy


@dataclass(frozen=True)
class InheritReductions(Pass):
    """Give a reduction clause to each parallel loop that updates the variable of an enclosing one."""

    name = "acc-inherit-reductions"

    device_type: DeviceType = define_option(DeviceType.NONE, "The device type whose clauses apply.")

    def run(self, op: Operation, report: PassReport) -> None:
        access_analysis = MemoryAccessAnalysis(CalleeResolver(self.device_type))
        for scope in find_device_scopes(op):
            if not has_one_thread(scope, self.device_type):
                for loop in find_nested_loops(scope):
                    self._inherit_clauses(loop, access_analysis, report)

    def _inherit_clauses(self, loop: acc.LoopOp, access_analysis: MemoryAccessAnalysis, report: PassReport) -> None:
        mode = get_loop_mode(loop, self.device_type)
        if mode is LoopParMode.SEQ:
            return
        updates = (
            access
            for access in access_analysis.get_nested_accesses(loop)
            if access.is_write and not isinstance(access.op, AtomicOp)
        )
        for storage, access in {access.storage: access for access in updates}.items():
            outer_clause = storage.allocating_op
            if not isinstance(outer_clause, acc.ReductionOp) or storage.is_allocated_in(loop):
                continue
            # Under a construct's reduction clause, an `auto` loop may read the partial result.
            if mode is LoopParMode.AUTO and not any(
                isinstance(use.operation, acc.LoopOp) for use in outer_clause.acc_var.uses
            ):
                continue
            clause = Builder.before(loop).insert(outer_clause.clone({outer_clause.var: outer_clause.acc_var}))
            redirect_uses_to_copy(loop, storage, clause.acc_var)
            extend_segment(loop, "reduction_operands", [clause.acc_var])
            report.emit_remark(loop, f"This loop takes part in the enclosing reduction of {format_variable(access)}")
