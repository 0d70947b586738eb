"""Map the loops over GPU dimensions to blocks and threads."""

from collections.abc import Callable

from xdsl.dialects import scf
from xdsl.ir import SSAValue

from accforge.analysis.loop_mapping import get_induction_variable_dims, needs_stride
from accforge.analysis.thread_groups import get_distributed_dims
from accforge.ir.builder import Builder
from accforge.ir.dialects import gpu
from accforge.ir.dialects.acc import ComputeRegionOp, ParDim, set_par_dims
from accforge.passes.gpu.gpu_primitives import emit_id, emit_launch_width
from accforge.passes.utils.index_math import IndexBuilder
from accforge.passes.utils.region_utils import erase_op, move_ops

Owner = gpu.LaunchOp | gpu.FuncOp | None


def get_dimension_id(owner: Owner, builder: Builder, dim: ParDim) -> SSAValue:
    if not isinstance(owner, gpu.LaunchOp):
        return emit_id(builder, dim)
    dimension_id: SSAValue = getattr(owner.thread_ids if dim.is_thread else owner.block_ids, dim.axis)
    return dimension_id


def map_loops(
    region: ComputeRegionOp, emit_id: Callable[[Builder, ParDim], SSAValue], *, assume_loops_fit: bool
) -> None:
    for loop in [op for op in region.walk() if isinstance(op, scf.ParallelOp) and get_distributed_dims(op)]:
        dims, builder = get_induction_variable_dims(loop), Builder.before(loop)
        if not assume_loops_fit and any(needs_stride(loop, axis, region) for axis in range(len(dims))):
            math = IndexBuilder(builder)
            for axis, dim in enumerate(dims):
                lower, step = loop.lowerBound[axis], loop.step[axis]
                loop.operands[axis] = math.materialize(math.add(math.multiply(emit_id(builder, dim), step), lower))
                loop.operands[2 * len(dims) + axis] = math.materialize(
                    math.multiply(emit_launch_width(builder, dim), step)
                )
            set_par_dims(loop, [ParDim.SEQUENTIAL])
            continue
        for variable, dim in zip(loop.body.block.args, dims, strict=True):
            variable.replace_all_uses_with(emit_id(builder, dim))
        move_ops(list(loop.body.block.ops)[:-1], builder)
        erase_op(loop)
