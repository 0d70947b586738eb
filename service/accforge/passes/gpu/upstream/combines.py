"""Lower `acc.reduction_combine` and `acc.reduction_combine_region`, which add a partial result to a variable."""

from collections.abc import Mapping

from xdsl.dialects.builtin import i1
from xdsl.ir import SSAValue

from accforge.analysis.gpu_dims import GANG_DIMS
from accforge.analysis.thread_groups import get_constant_width
from accforge.ir.builder import Builder
from accforge.ir.diagnostics import create_unsupported_error
from accforge.ir.dialects.acc import ComputeRegionOp, ReductionCombineOp, ReductionCombineRegionOp, get_par_dims
from accforge.ir.interfaces import memory
from accforge.ir.interfaces.types import VariableModel, VariableTypeCategory, get_variable_model
from accforge.passes.gpu.combiners import extract_updates
from accforge.passes.gpu.reductions import emit_element_address, erase_update, update_atomically
from accforge.passes.gpu.upstream.operators import ReductionEmitter
from accforge.passes.gpu.upstream.privatization import Dims, get_enclosing_loop_dims
from accforge.passes.gpu.upstream.threads import ThreadInfo
from accforge.passes.utils.predication import build_guard, emit_compare
from accforge.passes.utils.region_utils import erase_op, inline_construct

CombineOp = ReductionCombineOp | ReductionCombineRegionOp


def has_multiple_blocks(region: ComputeRegionOp) -> bool:
    return any(get_constant_width(region, dim) != 1 for dim in GANG_DIMS)


def require_scalar_model(operator: ReductionEmitter, address: SSAValue) -> VariableModel:
    model = get_variable_model(address.type)
    if model is None or model.get_type_category(address) is not VariableTypeCategory.SCALAR:
        raise create_unsupported_error(
            operator.owner, f"not yet implemented: '{operator.owner.name}' on '{address.type}'"
        )
    return model


def get_combining_dims(op: CombineOp, thread_info: ThreadInfo) -> Dims:
    """Return the dimensions along which each thread has its own partial result or destination."""
    privatization = thread_info.privatization
    partial = privatization.get_private_dims(op.src).intersection(get_par_dims(op) or ()) | get_enclosing_loop_dims(op)
    return (privatization.get_private_dims(op.dest) & thread_info.dims) | (
        partial - privatization.get_reduction_dims(op.src)
    )


def lower_combine_op(op: CombineOp, thread_info: ThreadInfo, totals: Mapping[SSAValue, SSAValue]) -> None:
    """`totals` holds the block's result for a variable that all blocks share, which cannot be read back from it."""
    privatization, total = thread_info.privatization, totals.get(thread_info.privatization.get_variable(op.src))
    spans_blocks = has_multiple_blocks(thread_info.region) or any(dim.is_block for dim in get_par_dims(op) or ())
    is_contended = (spans_blocks and not privatization.is_private(op.dest)) or bool(
        (get_combining_dims(op, thread_info) & thread_info.dims) - privatization.get_private_dims(op.dest)
    )
    if isinstance(op, ReductionCombineRegionOp):
        _lower_region(op, thread_info, total, is_contended=is_contended)
        return
    builder, operator = Builder.before(op), ReductionEmitter(op, op.kind)
    model = require_scalar_model(operator, op.dest)
    partial = total or model.emit_load(builder, op.src)
    if is_contended:
        combine_atomically(builder, operator, partial, op.dest)
    else:
        model.emit_store(builder, operator.emit_combine(builder, model.emit_load(builder, op.dest), partial), op.dest)
    erase_op(op)


def combine_atomically(builder: Builder, operator: ReductionEmitter, value: SSAValue, address: SSAValue) -> None:
    if value.type == i1 and operator.kind in ("lor", "land"):
        # Only one value changes the result, so all writers write the same.
        absorbing_value = builder.emit_constant(int(operator.kind == "lor"), i1)
        writer = build_guard(builder, [emit_compare(builder, value, "eq", absorbing_value)])
        require_scalar_model(operator, address).emit_store(writer, absorbing_value, address)
    else:
        update_atomically(
            builder, address, value, lambda body_builder, old, new: operator.emit_combine(body_builder, new, old)
        )


def _lower_region(
    op: ReductionCombineRegionOp, thread_info: ThreadInfo, total: SSAValue | None, *, is_contended: bool
) -> None:
    if is_contended or total is not None:
        for update in extract_updates(op, thread_info.access_analysis):
            builder, stored = Builder.before(update.store), memory.get_element_access(update.store)
            assert stored is not None
            update_atomically(builder, emit_element_address(builder, stored), total or update.partial, update.combine)
            erase_update(update)
    inline_construct(op)
