"""WHERE becomes loops over a stored mask, one loop nest for each assignment."""

from collections.abc import Sequence
from dataclasses import replace

from xdsl.dialects import arith
from xdsl.dialects.builtin import i1
from xdsl.ir import Block, Operation, Region, SSAValue

from accforge.ir.builder import Builder
from accforge.ir.diagnostics import create_op_error
from accforge.ir.dialects.fir import types as t
from accforge.ir.dialects.fir.control_ops import End
from accforge.ir.dialects.fir.variables import emit_convert
from accforge.ir.dialects.hlfir.ordered_ops import ElseWhere, ExactlyOnce, RegionAssign, Where, Yield
from accforge.passes.fortran.hlfir.assignments import assign_elements
from accforge.passes.fortran.hlfir.expressions import LazyArray, load_scalar_value, require_copyable
from accforge.passes.fortran.hlfir.loops import build_if_else
from accforge.passes.fortran.hlfir.lowering import (
    ArrayValue,
    LoweringState,
    erase_op,
    free_if_on_heap,
    register_rule,
    replace_op,
)
from accforge.passes.utils.index_math import Index
from accforge.passes.utils.region_utils import move_ops

_MASK_ELEMENT = t.LogicalType(1)


@register_rule(Where)
def _lower_where(state: LoweringState, op: Where, builder: Builder) -> None:
    _lower_masked_block(state, op, builder, None)
    erase_op(op)


def _lower_masked_block(state: LoweringState, op: Where, builder: Builder, outer_mask: ArrayValue | None) -> None:
    """`outer_mask` selects the elements that the enclosing constructs and the earlier branches leave to `op`."""
    condition, body = op.regions
    mask = outer_mask
    if condition.blocks:
        yield_op = inline_yield_region(state, condition, builder)
        local_mask = state.get_array(op, yield_op.operands[0], builder)
        mask = stored = state.materialize_array(
            builder, _combine_masks(outer_mask, local_mask, negate=False), _MASK_ELEMENT
        )
        inline_cleanup_region(state, yield_op, builder)
    if mask is None:
        raise create_op_error(op, "requires a non-empty mask region")
    for statement in list(body.ops):
        if isinstance(statement, ElseWhere):
            _lower_masked_block(state, statement, builder, _combine_masks(outer_mask, mask, negate=True))
        elif isinstance(statement, Where):
            _lower_masked_block(state, statement, builder, mask)
        elif isinstance(statement, RegionAssign):
            _lower_masked_assignment(state, statement, replace(builder, location=statement.location), mask)
        elif not isinstance(statement, End):
            raise state.create_unsupported_error(statement, f"'{statement.name}' inside WHERE")
    if condition.blocks:
        free_if_on_heap(builder, stored.base)


def _combine_masks(outer_mask: ArrayValue | None, local_mask: ArrayValue, *, negate: bool) -> ArrayValue:
    """`local_mask` is evaluated only where `outer_mask` is true."""

    def compute_element(builder: Builder, positions: Sequence[Index]) -> SSAValue:
        def emit_condition(inner: Builder) -> list[SSAValue]:
            value = emit_convert(inner, local_mask.emit_element(inner, positions), i1)
            return [inner.emit_value(arith.XOrIOp(value, inner.emit_constant(-1, i1))) if negate else value]

        if outer_mask is None:
            return emit_condition(builder)[0]
        is_selected = emit_convert(builder, outer_mask.emit_element(builder, positions), i1)
        return build_if_else(builder, is_selected, [i1], emit_condition, lambda inner: [inner.emit_constant(0, i1)])[0]

    return LazyArray(local_mask.extents, (), compute_element)


def require_intrinsic_assignment(state: LoweringState, op: RegionAssign, lhs: SSAValue) -> None:
    if op.regions[2].blocks:
        raise state.create_unsupported_error(op, "a user-defined assignment")
    require_copyable(state, op, lhs.type)
    if isinstance(t.get_scalar_type(lhs.type), t.CharacterType):
        raise state.create_unsupported_error(op, "a character assignment inside WHERE or FORALL")


def _lower_masked_assignment(state: LoweringState, op: RegionAssign, builder: Builder, mask: ArrayValue) -> None:
    terminators = [inline_yield_region(state, region, builder) for region in op.regions[:2]]
    rhs, lhs = (yield_op.operands[0] for yield_op in terminators)
    require_intrinsic_assignment(state, op, lhs)
    source = state.get_array(op, rhs, builder) if t.get_extents(rhs.type) else load_scalar_value(builder, rhs)
    assign_elements(state, op, builder, source, state.get_view(op, lhs, builder), mask)
    for yield_op in terminators:
        inline_cleanup_region(state, yield_op, builder)


def inline_yield_region(
    state: LoweringState, region: Region, builder: Builder, terminator_class: type[Operation] = Yield
) -> Operation:
    """Lower the ops of `region` and move them to `builder`. Return its `hlfir.yield`, which stays in the region."""
    yield_op = region.blocks[0].last_op if len(region.blocks) == 1 else None
    if not isinstance(yield_op, (Yield, terminator_class)):
        parent = region.parent_op()
        assert parent is not None
        raise state.create_unsupported_error(parent, "a vector subscript on the left of an assignment inside WHERE")
    while once := next((op for op in region.ops if isinstance(op, ExactlyOnce)), None):
        _inline_unmasked(state, once, yield_op)
    state.lower_region(region)
    move_ops([op for op in region.ops if op is not yield_op], builder)
    return yield_op


def _inline_unmasked(state: LoweringState, once: ExactlyOnce, yield_op: Operation) -> None:
    """Inline `once`. The enclosing region already runs exactly once, before the masked loops."""
    body, cleanup = once.regions[0], yield_op.regions[-1]
    if len(body.blocks) != 1 or not isinstance(result := body.block.last_op, Yield):
        raise state.create_unsupported_error(once, "a function reference with branches inside WHERE")
    move_ops([op for op in body.ops if op is not result], Builder.before(once))
    if cleanup_ops := _get_cleanup_ops(result):
        if not cleanup.blocks:
            cleanup.add_block(Block())
        terminator = next((op for op in cleanup.ops if isinstance(op, End)), None)
        move_ops(cleanup_ops, Builder(cleanup.block, terminator, once.location))
    replace_op(once, result.operands[0])


def _get_cleanup_ops(yield_op: Operation) -> list[Operation]:
    return [op for block in yield_op.regions[-1].blocks for op in block.ops if not isinstance(op, End)]


def inline_cleanup_region(state: LoweringState, yield_op: Operation, builder: Builder) -> None:
    state.lower_region(yield_op.regions[-1])
    move_ops(_get_cleanup_ops(yield_op), builder)
