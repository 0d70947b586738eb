"""Make the body of a construct use the results of its clauses."""

from collections.abc import Iterable

from xdsl.dialects import acc
from xdsl.ir import Operation, SSAValue

from accforge.analysis.entities import get_equivalent_results
from accforge.analysis.visible_clauses import get_privatizing_entry_ops
from accforge.ir.dialects.acc.op_groups import DataEntryOp, PrivatizingOp
from accforge.ir.walk import walk_ops, walk_postorder
from accforge.passes.utils.region_utils import remap_operands


def use_clause_results(construct: Operation, clauses: Iterable[DataEntryOp]) -> None:
    """In the body, put each clause's result in place of its variable. The first clause on a variable wins."""
    mapping: dict[SSAValue, SSAValue] = {}
    for clause in clauses:
        for alias in get_equivalent_results(clause.var):
            if alias.type == clause.acc_var.type:
                mapping.setdefault(alias, clause.acc_var)
    if mapping:
        ops = walk_ops(construct.regions[0])
        remap_operands(
            [op for op in ops if not any(may_shadow_copy(op, mapping.get(used)) for used in op.operands)], mapping
        )


def may_shadow_copy(op: Operation, copy: SSAValue | None) -> bool:
    """Whether `op` is the `private` clause of a loop that also uses `copy`, an outer private copy, by its own name.

    Two clauses may take their type from one variable. If the inner one named `copy`, it would replace it in the loop.
    """
    if not isinstance(op, acc.PrivateOp) or copy is None or not isinstance(copy.owner, PrivatizingOp):
        return False
    loops = [use.operation for use in op.acc_var.uses if isinstance(use.operation, acc.LoopOp)]
    return any(loop.is_ancestor(use.operation) for loop in loops for use in copy.uses)


def use_clause_variables(construct: Operation, clauses: Iterable[DataEntryOp]) -> None:
    """The reverse of `use_clause_results`."""
    mapping: dict[SSAValue, SSAValue] = {
        entry.acc_var: entry.var for entry in clauses if entry.var.type == entry.acc_var.type
    }
    remap_operands(walk_ops(construct.regions[0]), mapping)


def use_private_copies(construct: Operation) -> None:
    """Make a compute construct and its loops use their private copies, inner loops first."""
    for op in walk_postorder(construct):
        if op is construct or isinstance(op, acc.LoopOp):
            use_clause_results(op, get_privatizing_entry_ops(op))
