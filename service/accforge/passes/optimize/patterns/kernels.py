"""Rules for `gpu`."""

from accforge.analysis.equivalence import compute_op_key
from accforge.ir.builder import INDEX
from accforge.ir.dialects import gpu
from accforge.passes.optimize.patterns.constants import get_signed_constant
from accforge.passes.optimize.patterns.rewriter import PatternRewriter
from accforge.passes.optimize.patterns.rules import register_pattern


@register_pattern("gpu.launch")
def simplify_id_in_unit_dimension(op: gpu.LaunchOp, rewriter: PatternRewriter) -> None:
    for index, size in zip((*op.block_ids, *op.thread_ids), (*op.grid_size, *op.block_size), strict=True):
        if index.first_use is not None and get_signed_constant(size) == 1:
            rewriter.replace_uses([index], [rewriter.emit_constant(0, INDEX, op)])


@register_pattern("gpu.barrier")
def simplify_repeated_barrier(op: gpu.BarrierOp, rewriter: PatternRewriter) -> None:
    following = op.next_op
    if isinstance(following, gpu.BarrierOp) and compute_op_key(following) == compute_op_key(op):
        rewriter.erase(op)
