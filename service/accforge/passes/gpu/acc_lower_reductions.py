"""Combine the private copies of a reduction across threads and blocks (OpenACC 3.3, section 2.9.11).

    acc.reduction_combine_region %own into %sum {         %warp = ... gpu.shuffle down ...
      ... add ...                                  =>     %block = ... through shared memory ...
    } {acc.par_dims = [block_x, thread_x]}                scf.if (thread_id x == 0) { acc.atomic.update %sum }

The recipe's combiner defines the operation. An array is reduced elementwise.
"""

from dataclasses import dataclass

from xdsl.dialects.acc import DeviceType
from xdsl.ir import Operation

from accforge.analysis.callees import CalleeResolver
from accforge.analysis.memory_access import MemoryAccessAnalysis
from accforge.analysis.thread_groups import find_compute_regions
from accforge.ir.dialects.acc import ReductionCombineRegionOp
from accforge.passes.gpu.reductions import lower_combine
from accforge.passes.manager.base import Pass, PassReport, define_option


@dataclass(frozen=True)
class LowerReductions(Pass):
    """Turn each reduction into warp shuffles, a step through shared memory and one atomic update for each block."""

    name = "acc-lower-reductions"

    device_type: DeviceType = define_option(DeviceType.NONE, "The device type whose clauses apply.")

    def run(self, op: Operation, report: PassReport) -> None:
        access_analysis = MemoryAccessAnalysis(CalleeResolver(self.device_type))
        for region in find_compute_regions(op):
            for combine in [nested for nested in region.walk() if isinstance(nested, ReductionCombineRegionOp)]:
                lower_combine(combine, access_analysis)
