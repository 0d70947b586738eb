"""Rules for `scf.if`, `scf.index_switch` and `scf.execute_region`."""

from xdsl.dialects import arith, scf
from xdsl.ir import Block, Operation, SSAValue

from accforge.ir.asm.standard.directives import get_integer_array
from accforge.ir.builder import Builder
from accforge.passes.optimize.patterns.constants import get_signed_constant
from accforge.passes.optimize.patterns.integers import match_bitwise_not
from accforge.passes.optimize.patterns.rewriter import PatternRewriter, get_terminator, is_empty
from accforge.passes.optimize.patterns.rules import register_pattern


def _get_terminators(op: Operation) -> list[Operation]:
    return [get_terminator(block) for region in op.regions for block in region.blocks]


def _is_defined_in(op: Operation, value: SSAValue) -> bool:
    """For a value that one of the op's own terminators uses."""
    return value.owner.parent_op() is op


@register_pattern("scf.if")
def simplify_constant_condition(op: scf.IfOp, rewriter: PatternRewriter) -> None:
    if (condition := get_signed_constant(op.cond)) is None:
        return
    if (taken := op.regions[not condition].first_block) is None:
        rewriter.erase(op)
    else:
        rewriter.replace_with_body(op, taken)


@register_pattern("scf.index_switch")
def simplify_constant_case(op: scf.IndexSwitchOp, rewriter: PatternRewriter) -> None:
    if (selector := get_signed_constant(op.arg)) is not None:
        cases = dict(zip(get_integer_array(op, "cases"), op.case_regions, strict=True))
        rewriter.replace_with_body(op, cases.get(selector, op.default_region).block)


@register_pattern("scf.execute_region")
def simplify_single_block_region(op: scf.ExecuteRegionOp, rewriter: PatternRewriter) -> None:
    block = op.region.first_block
    is_inlinable = block is op.region.last_block and not op.attributes and op.get_attr_or_prop("no_inline") is None
    if is_inlinable and block is not None and isinstance(block.last_op, scf.YieldOp):
        rewriter.replace_with_body(op, block)


@register_pattern("scf.if")
def simplify_negated_condition(op: scf.IfOp, rewriter: PatternRewriter) -> None:
    if op.false_region.first_block is not None and (condition := match_bitwise_not(op.cond)) is not None:
        op.set_regions(op.regions[::-1])
        rewriter.set_operands(op, [condition])


@register_pattern("scf.if", "scf.index_switch")
def simplify_unused_results(op: Operation, rewriter: PatternRewriter) -> None:
    used_indices = [result.index for result in op.results if result.first_use is not None]
    if len(used_indices) < len(op.results):
        for terminator in _get_terminators(op):
            rewriter.set_operands(terminator, [terminator.operands[index] for index in used_indices])
        rewriter.retain_results(op, used_indices, op.operands)


@register_pattern("scf.if")
def simplify_selected_results(op: scf.IfOp, rewriter: PatternRewriter) -> None:
    """A result that is one of two values from outside is an `arith.select`."""
    for result, *choices in zip(op.results, *(terminator.operands for terminator in _get_terminators(op)), strict=True):
        if result.first_use is not None and not any(_is_defined_in(op, value) for value in choices):
            rewriter.replace_uses([result], [rewriter.emit_value(arith.SelectOp(op.cond, *choices), op)])


@register_pattern("scf.if")
def simplify_empty_else(op: scf.IfOp, rewriter: PatternRewriter) -> None:
    if not op.results and (block := op.false_region.first_block) is not None and is_empty(block):
        op.false_region.erase_block(block)
        rewriter.notify_modified(op)


@register_pattern("scf.if")
def simplify_known_condition(op: scf.IfOp, rewriter: PatternRewriter) -> None:
    """Inside each branch the condition is a constant."""
    if op.cond.has_one_use():
        return
    for region, truth in zip(op.regions, (True, False), strict=True):
        rewriter.assume_condition(op.cond, truth, region.walk(), op)


def _is_simple_if(op: Operation | None) -> bool:
    return isinstance(op, scf.IfOp) and not op.results and not op.attributes


@register_pattern("scf.if")
def simplify_nested_conditions(op: scf.IfOp, rewriter: PatternRewriter) -> None:
    inner = op.true_region.block.first_op
    if not (isinstance(inner, scf.IfOp) and _is_simple_if(op) and _is_simple_if(inner)):
        return
    if isinstance(inner.next_op, scf.YieldOp) and not op.false_region.blocks and not inner.false_region.blocks:
        rewriter.set_operands(op, [rewriter.emit_value(arith.AndIOp(op.cond, inner.cond), op)])
        rewriter.replace_with_body(inner, inner.true_region.block)


@register_pattern("scf.if")
def simplify_adjacent_conditions(op: scf.IfOp, rewriter: PatternRewriter) -> None:
    """Merge an `scf.if` into the preceding one, if their conditions are equal or complementary."""
    previous = op.prev_op
    if not (isinstance(previous, scf.IfOp) and _is_simple_if(op) and _is_simple_if(previous)):
        return
    is_opposite = match_bitwise_not(op.cond) is previous.cond or match_bitwise_not(previous.cond) is op.cond
    if not is_opposite and op.cond is not previous.cond:
        return
    for source, target in zip(op.regions, previous.regions[:: -1 if is_opposite else 1], strict=True):
        if source.blocks:
            if not target.blocks:
                target.add_block(Block())
                Builder.at_end(target.block, op.location).insert(scf.YieldOp())
            rewriter.move_body(source.block, (), get_terminator(target.block))
    rewriter.erase(op)
