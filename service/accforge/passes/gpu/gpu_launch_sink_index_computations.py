"""Recompute cheap values inside a `gpu.launch`, so that its kernel needs no parameter for them.

    %c4 = arith.constant 4 : index
    gpu.launch ... { use(%c4) }

becomes

    gpu.launch ... { %c4 = arith.constant 4 : index; use(%c4) }

An op is copied only if that brings no new value into the kernel. The original stays.
"""

from dataclasses import dataclass

from xdsl.dialects import arith, memref
from xdsl.ir import Operation, OpResult, SSAValue
from xdsl.traits import ConstantLike

from accforge.analysis.live_in import collect_live_in_values
from accforge.analysis.memoization import RecursiveMemo
from accforge.ir.builder import Builder
from accforge.ir.dialects import gpu
from accforge.ir.walk import find_ops, walk_ops
from accforge.passes.manager.base import Pass, PassReport
from accforge.passes.utils.region_utils import remap_operands


@dataclass(frozen=True)
class GpuLaunchSinkIndexComputations(Pass):
    """Copy constants and index computations into each gpu.launch that uses them."""

    name = "gpu-launch-sink-index-computations"
    anchor = None

    def run(self, op: Operation, report: PassReport) -> None:
        for launch in find_ops(op, gpu.LaunchOp):
            _sink_into_launch(launch)


def _is_cheap(op: Operation) -> bool:
    is_constant = op.has_trait(ConstantLike, value_if_unregistered=False)
    return is_constant or isinstance(op, arith.ConstantOp | arith.SelectOp | arith.CmpiOp | memref.DimOp)


def _sink_into_launch(launch: gpu.LaunchOp) -> None:
    @RecursiveMemo
    def sink_value(value: SSAValue) -> bool:
        """Clone the definition of `value` into the launch if each operand is sunk or live-in.

        Return whether it was cloned.
        """
        if not (isinstance(value, OpResult) and _is_cheap(value.op)):
            return False
        if all(sink_value(operand) or operand in live_ins for operand in value.op.operands):
            builder.insert(value.op.clone(copies))
        return value in copies

    live_ins = dict.fromkeys(collect_live_in_values(launch.body))
    builder = Builder.at_start(launch.body.blocks[0], launch.location)
    copies: dict[SSAValue, SSAValue] = {}
    for value in live_ins:
        sink_value(value)
    remap_operands(walk_ops(launch.body), copies)
