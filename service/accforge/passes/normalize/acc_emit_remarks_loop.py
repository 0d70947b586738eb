"""Report how each loop of a compute region is mapped to the device (OpenACC 3.3, section 2.9).

scf.parallel ... {acc.par_dims = [block_x, thread_x]}
    =>    remark: !$acc loop gang(8), vector(128) ! blockidx.x threadidx.x

The IR does not change. Run it after `acc-compute-lowering`. A size is shown where the launch has a constant one.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.dialects import acc, scf
from xdsl.dialects.builtin import IntegerAttr
from xdsl.ir import Operation

from accforge.analysis.gpu_dims import VECTOR_DIM, get_constant_through_casts
from accforge.ir.dialects.acc import ComputeRegionOp, ParDim, get_par_dims
from accforge.ir.dialects.acc.attributes import COLLAPSE_COUNT, SPECIALIZED_ROUTINE, UNSTRUCTURED_INDEPENDENT_LOOP
from accforge.ir.walk import walk_postorder
from accforge.passes.manager.base import Pass, PassReport, define_option

_CONSTRUCT_OP_NAMES = (acc.ParallelOp.name, acc.KernelsOp.name, acc.SerialOp.name)
_LOOP_OP_NAMES = (scf.ParallelOp.name, scf.ForOp.name, scf.WhileOp.name, "scf.forall", acc.LoopOp.name)


@dataclass(frozen=True)
class EmitRemarksLoop(Pass):
    """Emit a remark with the levels and GPU dimensions of each loop in a compute region."""

    name = "acc-emit-remarks-loop"
    anchor = "func.func"
    is_read_only = True

    gpu_dim_separator: str = define_option(".", "The separator between `threadidx` or `blockidx` and the axis.")

    def run(self, op: Operation, report: PassReport) -> None:
        is_routine = SPECIALIZED_ROUTINE in op.attributes
        for region in walk_postorder(op):
            if isinstance(region, ComputeRegionOp) and (is_routine or region.origin.data in _CONSTRUCT_OP_NAMES):
                # A routine runs at whatever size its caller was launched with.
                self._report_loops(region, {} if is_routine else _get_constant_widths(region), report)

    def _report_loops(self, region: ComputeRegionOp, widths: dict[ParDim, int], report: PassReport) -> None:
        for op in walk_postorder(region.region):
            if (dims := _get_loop_dims(op)) is not None:
                report.emit_remark(op, self._format_directive(op, dims, widths))
            elif UNSTRUCTURED_INDEPENDENT_LOOP in op.attributes:
                report.emit_remark(op, "Loop is not parallelized: complex control flow prevents parallelization")

    def _format_directive(self, loop: Operation, dims: Sequence[ParDim], widths: dict[ParDim, int]) -> str:
        levels = (_get_level_name(dim) + (f"({widths[dim]})" if dim in widths else "") for dim in dims)
        text = f"!$acc loop {', '.join(levels)}"
        if isinstance(depth := loop.attributes.get(COLLAPSE_COUNT), IntegerAttr) and depth.value.data > 1:
            text += f" collapse({depth.value.data})"
        indices = [self._format_gpu_index(dim) for dim in dims if dim is not ParDim.SEQUENTIAL]
        return f"{text} ! {' '.join(indices)}" if indices else text

    def _format_gpu_index(self, dim: ParDim) -> str:
        return f"{'blockidx' if dim.is_block else 'threadidx'}{self.gpu_dim_separator or '.'}{dim.axis}"


def _get_constant_widths(region: ComputeRegionOp) -> dict[ParDim, int]:
    widths = ((dim, region.get_known_width(dim)) for dim in region.launch_dims if dim is not ParDim.SEQUENTIAL)
    return {dim: size for dim, width in widths if width and (size := get_constant_through_casts(width)) is not None}


def _get_loop_dims(op: Operation) -> Sequence[ParDim] | None:
    dims = get_par_dims(op) if op.name in _LOOP_OP_NAMES else None
    return (ParDim.SEQUENTIAL,) if dims is None and isinstance(op, scf.ForOp) else dims


def _get_level_name(dim: ParDim) -> str:
    if dim.is_thread:
        return "vector" if dim is VECTOR_DIM else "worker"
    return "gang" if dim.is_block else "sequential"
