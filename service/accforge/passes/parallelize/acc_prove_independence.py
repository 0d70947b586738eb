"""Decide each `auto` loop: `independent` where that is proved, else `seq` (OpenACC 3.3, section 2.9.7).

    acc.loop control(%i) = ... {                      acc.loop control(%i) = ... {
      %v = memref.load %x[%i - 1]             =>        ...
      memref.store %v, %x[%i]                         } seq
    } auto_

When the proof needs two arguments not to overlap, the construct gets `acc.check_overlap`, and
`acc-size-launches` tests that on the host.
"""

from dataclasses import dataclass

from xdsl.dialects import acc
from xdsl.dialects.acc import DeviceType, LoopParMode
from xdsl.dialects.builtin import UnitAttr
from xdsl.ir import Operation

from accforge.analysis.callees import CalleeResolver
from accforge.analysis.dependence import iter_conflicts
from accforge.analysis.gpu_dims import has_one_thread
from accforge.analysis.loop_tree import find_device_scopes, find_nested_loops
from accforge.analysis.loop_values import LoopValueAnalysis
from accforge.analysis.memory_access import MemoryAccessAnalysis
from accforge.analysis.overlap import CHECK_OVERLAP, MAX_ALIAS_PAIRS, is_testable_on_host
from accforge.ir.dialects.acc.loops import clear_loop_levels, get_loop_mode, set_loop_mode
from accforge.passes.manager.base import Pass, PassReport, define_option


@dataclass(frozen=True)
class ProveIndependence(Pass):
    """Turn each auto loop into an independent or a sequential one."""

    name = "acc-prove-independence"

    device_type: DeviceType = define_option(DeviceType.NONE, "The device type whose clauses apply.")

    def run(self, op: Operation, report: PassReport) -> None:
        access_analysis = MemoryAccessAnalysis(CalleeResolver(self.device_type))
        for scope in find_device_scopes(op):
            if has_one_thread(scope, self.device_type):
                continue
            for loop in find_nested_loops(scope):
                if get_loop_mode(loop, self.device_type) is not LoopParMode.AUTO:
                    continue
                reason = self._find_sequential_reason(loop, scope, access_analysis, report)
                if reason is not None:
                    clear_loop_levels(loop)
                    report.emit_remark(loop, f"Loop stays sequential: {reason}")
                set_loop_mode(loop, LoopParMode.SEQ if reason else LoopParMode.INDEPENDENT)

    def _find_sequential_reason(
        self, loop: acc.LoopOp, scope: Operation, access_analysis: MemoryAccessAnalysis, report: PassReport
    ) -> str | None:
        if not loop.step:
            return "it has no trip count, or a jump leaves it"
        may_alias_pairs = set()
        for conflict in iter_conflicts(LoopValueAnalysis(loop, access_analysis)):
            if not is_testable_on_host(conflict, scope):
                return str(conflict)
            may_alias_pairs.add(frozenset((conflict.write.storage, conflict.other.storage)))
            if len(may_alias_pairs) > MAX_ALIAS_PAIRS:
                return f"over {MAX_ALIAS_PAIRS} pairs of its arrays may overlap"
        if may_alias_pairs:
            scope.attributes[CHECK_OVERLAP] = UnitAttr()
        condition = ", unless its arrays overlap at run time" if may_alias_pairs else ""
        report.emit_remark(loop, f"Loop is independent{condition}")
        return None
