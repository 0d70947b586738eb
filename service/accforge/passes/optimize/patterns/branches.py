"""Rules for `cf` and for indirect calls."""

from xdsl.dialects import arith, cf, func
from xdsl.dialects.builtin import DenseIntOrFPElementsAttr, IntegerType, SymbolRefAttr, VectorType
from xdsl.ir import Operation, SSAValue

from accforge.ir.builder import Builder
from accforge.passes.optimize.patterns.blocks import Branch, Edge, get_edges, set_edges
from accforge.passes.optimize.patterns.constants import as_signed, get_integer_width, get_signed_constant
from accforge.passes.optimize.patterns.rewriter import PatternRewriter, is_empty
from accforge.passes.optimize.patterns.rules import get_defining_op, register_pattern
from accforge.passes.utils.region_utils import move_ops


def _replace_with_branch(branch: Operation, edge: Edge, rewriter: PatternRewriter) -> None:
    others = [block for block in branch.successors if block is not edge[0]]
    rewriter.replace_with_new_op(branch, cf.BranchOp(edge[0], *edge[1]))
    # A target that no other branch reaches is dead, and must not count as a predecessor of its own targets.
    while others:
        block = others.pop()
        if block.first_use is None and (last := block.last_op) is not None and isinstance(last, Branch):
            targets = list(last.successors)
            others += targets
            rewriter.erase(last)
            rewriter.enqueue_ops(filter(None, (target.get_user_of_unique_use() for target in targets)))


@register_pattern("cf.assert")
def simplify_true_assertion(op: cf.AssertOp, rewriter: PatternRewriter) -> None:
    if get_signed_constant(op.arg):
        rewriter.erase(op)


@register_pattern("cf.br")
def simplify_only_predecessor(op: cf.BranchOp, rewriter: PatternRewriter) -> None:
    block, target = op.parent, op.successor
    if block is None or target is block or not target.has_one_use() or target.parent is None:
        return
    if any(value.owner is target for value in op.arguments):
        return
    rewriter.replace_uses(target.args, op.arguments)
    rewriter.erase(op)
    rewriter.enqueue_ops(filter(None, [target.last_op]))
    move_ops(target.ops, Builder.at_end(block, op.location))
    target.parent.erase_block(target)


@register_pattern("cf.cond_br")
def simplify_constant_branch(op: cf.ConditionalBranchOp, rewriter: PatternRewriter) -> None:
    if (condition := get_signed_constant(op.cond)) is not None:
        _replace_with_branch(op, get_edges(op)[not condition], rewriter)


def _forward_edge(edge: Edge) -> Edge:
    """Return the final target of `edge`, skipping blocks that only branch. In a cycle of such blocks, return `edge`."""
    (block, values), visited = edge, set()
    while is_empty(block) and isinstance(branch := block.last_op, cf.BranchOp):
        if block in visited:
            return edge
        visited.add(block)
        if any(use.operation is not branch for argument in block.args for use in argument.uses):
            break
        argument_values: dict[SSAValue, SSAValue] = dict(zip(block.args, values, strict=True))
        block, values = branch.successor, tuple(argument_values.get(value, value) for value in branch.arguments)
    return block, values


@register_pattern("cf.br", "cf.cond_br", "cf.switch")
def simplify_branch_to_branch(op: Branch, rewriter: PatternRewriter) -> None:
    current = get_edges(op)
    if (forwarded := list(map(_forward_edge, current))) != current:
        set_edges(op, forwarded, rewriter)


@register_pattern("cf.cond_br")
def simplify_same_target(op: cf.ConditionalBranchOp, rewriter: PatternRewriter) -> None:
    (target, if_true), (other, if_false) = get_edges(op)
    if target is other and (if_true == if_false or all(use.operation is op for use in target.uses)):
        pairs = zip(if_true, if_false, strict=True)
        values = tuple(a if a is b else rewriter.emit_value(arith.SelectOp(op.cond, a, b), op) for a, b in pairs)
        _replace_with_branch(op, (target, values), rewriter)


@register_pattern("cf.cond_br")
def simplify_known_branch_condition(op: cf.ConditionalBranchOp, rewriter: PatternRewriter) -> None:
    """In a block that only one side of the branch reaches, the condition is a constant."""
    for block, truth in ((op.then_block, True), (op.else_block, False)):
        if block.has_one_use() and block is not op.parent:
            rewriter.assume_condition(op.cond, truth, block.ops, op)


@register_pattern("cf.switch")
def simplify_needless_cases(op: cf.SwitchOp, rewriter: PatternRewriter) -> None:
    default, *targets = get_edges(op)
    cases: dict[int, Edge] = {}
    for label, edge in zip(op.case_values.get_values() if op.case_values else (), targets, strict=True):
        cases.setdefault(as_signed(int(label), get_integer_width(op.flag.type) or 64), edge)
    cases = {label: edge for label, edge in cases.items() if edge != default}
    if not cases:
        _replace_with_branch(op, default, rewriter)
    elif (flag := get_signed_constant(op.flag)) is not None:
        _replace_with_branch(op, cases.get(flag, default), rewriter)
    elif len(cases) < len(targets) and get_integer_width(op.flag.type) and isinstance(op.flag.type, IntegerType):
        labels = VectorType(op.flag.type, [len(cases)])
        op.properties["case_values"] = DenseIntOrFPElementsAttr.from_list(labels, list(cases))
        set_edges(op, [default, *cases.values()], rewriter)


@register_pattern("func.call_indirect")
def simplify_known_callee(op: Operation, rewriter: PatternRewriter) -> None:
    address = get_defining_op(op.operands[0], "func.constant")
    if address is not None and isinstance(callee := address.properties["value"], SymbolRefAttr):
        rewriter.replace_with_new_op(op, func.CallOp(callee, op.operands[1:], op.result_types))
