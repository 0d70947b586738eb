"""Apply the HLFIR lowering rules."""

from collections.abc import Iterable

from xdsl.dialects.acc import DeviceType
from xdsl.ir import Operation

from accforge.analysis.callees import CalleeResolver
from accforge.analysis.memory_access import MemoryAccessAnalysis
from accforge.ir.dialects.acc import ComputeRegionOp
from accforge.ir.symbols import SymbolTableCollection
from accforge.passes.fortran.hlfir import (
    assignments,
    constructors,
    control,
    expressions,
    forall,
    intrinsics,
    locations,
    raised_calls,
    rearranging,
    runtime_intrinsics,
    scalars,
    variables,
    where,
)
from accforge.passes.fortran.hlfir.lowering import LoweringState
from accforge.passes.fortran.kernel_bounds import pass_bounds_by_value
from accforge.passes.manager.base import PassReport

__all__ = [
    "assignments",
    "constructors",
    "control",
    "expressions",
    "forall",
    "intrinsics",
    "locations",
    "lower_hlfir",
    "raised_calls",
    "rearranging",
    "runtime_intrinsics",
    "scalars",
    "variables",
    "where",
]


def lower_hlfir(
    roots: Iterable[Operation], symbols: SymbolTableCollection, report: PassReport, *, on_device: bool
) -> None:
    access_analysis = MemoryAccessAnalysis(CalleeResolver(DeviceType.NVIDIA))
    for root in roots:
        state = LoweringState(access_analysis, symbols, report, on_device)
        state.lower_nested_ops(root)
        state.erase_dead_ops(root)
        if isinstance(root, ComputeRegionOp):
            pass_bounds_by_value(root)
